/**
 * @file
 * Graphs: recording a stream's work once, and launching it any number of times.
 *
 * @code
 * selv_graph *steps = NULL;
 * selv_graph_begin(stream);
 * smooth(stream, selv_array_owned(u), u, v, 0.5);
 * smooth(stream, selv_array_owned(v), v, u, 0.5);
 * selv_graph_end(stream, &steps);
 * for (int n = 0; n < 1000; n++) selv_graph_launch(steps, stream);
 * selv_graph_destroy(steps);
 * @endcode
 *
 * A graph works on every back end and with every transport. Where it can be, a launch is one launch of a CUDA
 * or HIP graph. Otherwise the library replays the calls.
 *
 * These calls can be recorded:
 *
 * - Kernels and tasks, with any reductions into device, pinned or managed memory.
 * - selv_copy(), selv_fill(), selv_array_copy(), selv_array_copy_member(), selv_array_fill() and
 *   selv_array_zero(), on memory that the device can access. The two ends of a copy may not overlap.
 * - selv_exchange_begin(), selv_exchange_end(), selv_exchange_run(), selv_array_redistribute() and
 *   selv_allreduce().
 *
 * Any other call that is given a recording stream fails with SELV_ERR_STATE. It leaves no trace in the graph,
 * and the recording goes on.
 */
#ifndef SELVAGE_GRAPH_H
#define SELVAGE_GRAPH_H

#include <selvage/context.h>

/** Recorded work. */
typedef struct selv_graph selv_graph;

/** The result of selv_graph_query(). */
typedef struct selv_graph_info {
    int64_t launches;        /**< How often the graph has been launched. */
    int64_t native_launches; /**< How many of those were one launch of the back end's own graph. The others
                                replayed the calls. */
} selv_graph_info;

/**
 * Start recording. Until selv_graph_end(), work that is given to `stream` is kept and does not run.
 *
 * Each call is recorded with the arguments that it is given, and each round of an exchange with the arrays
 * that the exchange is bound to at that moment. selv_exchange_rebind() may be called in between.
 *
 * The call first waits for the work that is already queued on the stream. Local. One thread at a time may use
 * a recording stream.
 *
 * @retval SELV_ERR_STATE  the stream is recording already
 */
SELV_API selv_status selv_graph_begin(selv_stream *stream);

/**
 * Stop recording, and make a graph. The stream stops recording even if the call fails. What was recorded is
 * then dropped.
 *
 * The graph retains its context, and the arrays and exchanges that it uses. Memory that it knows only by a
 * pointer, such as the result of a reduction, has to last as long as it is launched.
 *
 * Local. The caller destroys the graph with selv_graph_destroy().
 *
 * @retval SELV_ERR_STATE  the stream is not recording; or an exchange was begun and not ended; or one of the
 * arrays has been resized or converted since it was recorded; or work was queued on the stream's native
 * handle
 */
SELV_API selv_status selv_graph_end(selv_stream *stream, selv_graph **graph);

/**
 * Queue the graph's work on any stream of its context. Launches of one graph run one after another, even on
 * different streams.
 *
 * The host waits only where the recorded calls themselves would, as for a message through MPI. Each exchange
 * is bound afterwards to the arrays that it had before the launch.
 *
 * Local, unless the graph holds a collective call. The other ranks may make their side of that from a graph
 * or directly. One thread per graph and per exchange in it.
 *
 * @retval SELV_ERR_STATE  one of its arrays has been resized, converted or migrated since it was recorded; or
 * one of its exchanges is in flight or broken; or `stream` is recording. Nothing has been queued.
 * @retval SELV_ERR_PEER   one of its exchanges has failed on a neighbouring rank. This, like any other
 * failure after work has been queued, breaks all of the graph's exchanges with other ranks.
 */
SELV_API selv_status selv_graph_launch(selv_graph *graph, selv_stream *stream);

/** Report how a graph has been launched. Local. One thread per graph. */
SELV_API selv_status selv_graph_query(const selv_graph *graph, selv_graph_info *info);

/**
 * Destroy a graph, and release what it retains. Launches that are queued still complete. NULL is accepted.
 *
 * Local, unless it is the last holder of an exchange. It then destroys that, which is collective.
 */
SELV_API selv_status selv_graph_destroy(selv_graph *graph);

#endif
