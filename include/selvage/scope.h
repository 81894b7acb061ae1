/**
 * @file
 * Less to type around calls: ending the program on a failure, and releasing handles at the end of a scope.
 *
 * @code
 * SELV_SCOPED(selv_array) *scratch = NULL;
 * SELV_TRY(selv_array_clone(u, NULL, &scratch));
 * @endcode
 */
#ifndef SELVAGE_SCOPE_H
#define SELVAGE_SCOPE_H

#include <selvage/array.h>
#include <selvage/context.h>
#include <selvage/graph.h>
#include <selvage/jagged.h>
#include <selvage/memory.h>

/**
 * Make a call that gives a selv_status. If it fails, print the file, the line and selv_error_message() to
 * standard error, and end the program with the exit status 1. While MPI is running, MPI_Abort() ends all
 * ranks.
 */
#define SELV_TRY(...) ((__VA_ARGS__) == SELV_OK ? (void)0 : selv_abort_(__FILE__, __LINE__))
SELV_API __attribute__((noreturn)) void selv_abort_(const char *file, int line);

/**
 * Write this in the place of a handle's type, to release or destroy the handle when its variable goes out of
 * scope. Start the variable as NULL, and set it to NULL again if the program releases the handle itself or
 * hands it on.
 *
 * It applies to each variable of the declaration, and they are released from the last to the first. Where
 * destroying is collective, all ranks have to leave the scope. The scope may end after MPI_Finalize(), as
 * that of main() does. A context that ends in this way leaves the table of SELV_PROFILE to MPI_Finalize().
 * A failure, such as that of a kernel that nothing has waited for, is printed to
 * standard error.
 *
 * @param type  selv_context, selv_stream, selv_event, selv_allocator, selv_array, selv_jagged or selv_graph.
 * With <selvage/mpi.h>, also selv_grid, selv_plan, selv_exchange or selv_swarm.
 */
#define SELV_SCOPED(type) __attribute__((cleanup(type##_leaves_scope_))) type

/**
 * Start releasing objects after a failure that the other ranks may not share. Until selv_cleanup_end(), each
 * call of this thread that destroys or releases an object is local, and cannot hang:
 *
 * - An exchange can be destroyed in flight, which leaves its ghosts unspecified. Neighbours that go on with a
 *   destroyed exchange get SELV_ERR_PEER.
 * - A call that waits for a stream gives the neighbours two seconds, counted from this call, to begin the
 *   rounds that are queued there. Then it breaks their exchanges.
 * - A context prints its own rank's profile, in place of that of all ranks.
 *
 * The handles of <selvage.hpp> do this while an exception unwinds the stack. Local and thread-safe, and the
 * calls may nest.
 */
SELV_API void selv_cleanup_begin(void);

/** End what selv_cleanup_begin() has started on this thread. Local and thread-safe. */
SELV_API void selv_cleanup_end(void);

SELV_API void selv_report_(selv_status status);
#define SELV_SCOPE_OF_(type, destroy)                        \
    static inline void type##_leaves_scope_(type **handle) { \
        selv_report_(destroy(*handle));                      \
    }
#ifndef SELV_RUN_TIME_
SELV_SCOPE_OF_(selv_context, selv_context_leave_)
SELV_SCOPE_OF_(selv_stream, selv_stream_destroy)
SELV_SCOPE_OF_(selv_event, selv_event_destroy)
SELV_SCOPE_OF_(selv_allocator, selv_allocator_destroy)
SELV_SCOPE_OF_(selv_array, selv_array_release)
SELV_SCOPE_OF_(selv_jagged, selv_jagged_release)
SELV_SCOPE_OF_(selv_graph, selv_graph_destroy)
#endif

#endif
