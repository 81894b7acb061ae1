/**
 * @file
 * Memory, containers and kernels for simulations on CPUs and GPUs.
 *
 * This header includes every part of Selvage that needs neither MPI nor a GPU vendor's headers.
 * <selvage/mpi.h> adds grids, halo exchange and particles. Start with <selvage/base.h>, which states the
 * conventions that all calls follow.
 *
 * - <selvage/context.h>: devices, contexts, streams and events.
 * - <selvage/place.h>: which GPU each rank gets.
 * - <selvage/memory.h> and <selvage/managed.h>: allocators, raw memory, and hints for managed memory.
 * - <selvage/record.h>: the description of an array's element.
 * - <selvage/array.h> and <selvage/jagged.h>: the containers.
 * - <selvage/algorithm.h>: fills, reductions, scans, sorting and binning.
 * - <selvage/kernel.h>, <selvage/range.h> and <selvage/view.h>: kernels that run in any layout on any back
 *   end.
 * - <selvage/reduction.h>, <selvage/scatter.h> and <selvage/team.h>: kernels that reduce, that add to shared
 * places, and that work in teams.
 * - <selvage/scope.h>: ending the program on a failure, and handles that release themselves.
 * - <selvage/graph.h>: recording a stream's work, to launch it many times.
 * - <selvage/directives.h>: sharing a GPU with OpenMP target and OpenACC.
 * - <selvage/atomic.h>, <selvage/minmax.h> and <selvage/loops.h>: helpers for the bodies
 * of kernels.
 *
 * Include <selvage/complex.h> separately for complex numbers, <selvage/gpu.h> for hand-written CUDA or HIP
 * kernels, and <selvage/backend.h> to write a back end. <selvage.hpp> is the interface for C++.
 */
#ifndef SELVAGE_H
#define SELVAGE_H

#include <selvage/algorithm.h>
#include <selvage/array.h>
#include <selvage/atomic.h>
#include <selvage/base.h>
#include <selvage/context.h>
#include <selvage/directives.h>
#include <selvage/graph.h>
#include <selvage/jagged.h>
#include <selvage/kernel.h>
#include <selvage/loops.h>
#include <selvage/managed.h>
#include <selvage/memory.h>
#include <selvage/minmax.h>
#include <selvage/place.h>
#include <selvage/range.h>
#include <selvage/record.h>
#include <selvage/reduction.h>
#include <selvage/scatter.h>
#include <selvage/scope.h>
#include <selvage/team.h>
#include <selvage/view.h>

#endif
