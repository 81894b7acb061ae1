/**
 * @file
 * Sharing a GPU with the OpenMP target or OpenACC directives of the program.
 *
 * These calls find the program's own directive runtime when they run, so Selvage need not be built with the
 * same compiler.
 *
 * @code
 * selv_stream *queue;
 * selv_context_use_openacc(ctx);
 * selv_stream_wrap_openacc(ctx, 1, &queue); // the work of async(1)
 * @endcode
 *
 * Each of them has two more effects. The context's device and managed memory counts as present, so the
 * program's loops use it with no clause and no copy. And each call on selv_context_stream() waits for its own
 * work, as a loop without `nowait` or `async` does, so the two run in the order of the program. No other
 * thread may be using that stream during these calls.
 *
 * Memory that the directives have mapped has two copies, so the `space` option has to say which one an array
 * adopts. With SELV_SPACE_DEVICE it is the device's copy, which the library looks up from the host's address.
 * With SELV_SPACE_HOST it is the host's. Without either, the host's address is refused with
 * SELV_ERR_ARGUMENT: by the adoption, or if it is mapped only later, by each call that reads or writes the
 * array.
 *
 * @see selv_array_query_member(), for using Selvage's arrays in the program's loops
 */
#ifndef SELVAGE_DIRECTIVES_H
#define SELVAGE_DIRECTIVES_H

#include <selvage/base.h>

/**
 * Make the context's GPU the default device of OpenMP. If the back end is not a GPU's, such as `cpu`, the
 * host becomes the default device. Make the call before mapping any data.
 *
 * Local. Like omp_set_default_device(), it applies to the calling thread and to the tasks that it starts.
 *
 * @retval SELV_ERR_UNAVAILABLE  the context has a GPU, and the program's OpenMP cannot use that one
 */
SELV_API selv_status selv_context_use_openmp(selv_context *context);

/**
 * Make the context's GPU the current device of OpenACC. If the back end is not a GPU's, such as `cpu`, the
 * host becomes the current device. Make the call before mapping any data.
 *
 * Local. Like acc_set_device_num(), it applies to the calling thread.
 *
 * @retval SELV_ERR_UNAVAILABLE  the context has a GPU, and the program's OpenACC cannot use that one
 */
SELV_API selv_status selv_context_use_openacc(selv_context *context);

/**
 * Create a stream that is the same as an OpenACC queue, so that Selvage's work and the program's `async`
 * loops run in the order in which they are queued. The call includes selv_context_use_openacc().
 *
 * If the back end is not a GPU's, each call on the stream waits for its own work instead.
 *
 * Local. The caller destroys the stream with selv_stream_destroy(), before any acc_shutdown().
 *
 * @param queue  the argument of the `async` clauses, from 0
 */
SELV_API selv_status selv_stream_wrap_openacc(selv_context *context, int queue, selv_stream **stream);

#endif
