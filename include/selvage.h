/**
 * @file
 * Selvage without MPI: contexts, memory, records, arrays and kernels. It needs neither MPI nor vendor
 * headers. <selvage/mpi.h> adds grids and halo exchange.
 */
#ifndef SELVAGE_H
#define SELVAGE_H

#include <selvage/algorithm.h>
#include <selvage/array.h>
#include <selvage/atomic.h>
#include <selvage/base.h>
#include <selvage/context.h>
#include <selvage/jagged.h>
#include <selvage/kernel.h>
#include <selvage/loops.h>
#include <selvage/managed.h>
#include <selvage/memory.h>
#include <selvage/minmax.h>
#include <selvage/place.h>
#include <selvage/range.h>
#include <selvage/record.h>
#include <selvage/view.h>

#endif
