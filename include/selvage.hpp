/**
 * @file
 * Selvage for C++17: owning handles, exceptions, typed arrays, and loops with lambdas.
 *
 * This header includes all of <selvage/mpi.h>. Each handle converts to the C pointer, so every C call and
 * every kernel's launcher takes it, and selv::check() turns their statuses into exceptions. Unless its
 * comment says otherwise, a member function has the contract of the C call that it is named after.
 *
 * Include it before any SELV_RECORD() whose struct a selv::array is to hold.
 *
 * - <selvage/cxx/handle.hpp>: exceptions, and what all handles do.
 * - <selvage/cxx/context.hpp>: contexts, streams, events, allocators and graphs.
 * - <selvage/cxx/array.hpp> and <selvage/cxx/adopt.hpp>: arrays, with memory of their own or of the
 * program's.
 * - <selvage/cxx/parallel_for.hpp> and <selvage/cxx/view.hpp>: loops, and how they reach the elements.
 * - <selvage/cxx/exchange.hpp>: grids, plans, exchanges and swarms.
 * - <selvage/cxx/file.hpp> and <selvage/cxx/message.hpp>: checkpoints, and arrays in the program's MPI calls.
 * - <selvage/allocator.hpp>: an allocator for standard containers.
 */
#ifndef SELVAGE_HPP
#define SELVAGE_HPP

#include <selvage/allocator.hpp>
#include <selvage/cxx/adopt.hpp>
#include <selvage/cxx/array.hpp>
#include <selvage/cxx/context.hpp>
#include <selvage/cxx/exchange.hpp>
#include <selvage/cxx/file.hpp>
#include <selvage/cxx/message.hpp>
#include <selvage/cxx/parallel_for.hpp>

#endif
