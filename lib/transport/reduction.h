/* Reductions over all ranks that a stream carries out by itself. They need the transport `nccl`. */
#ifndef SELVI_TRANSPORT_REDUCTION_H
#define SELVI_TRANSPORT_REDUCTION_H

#include "mpi/world.h"

/* Says whether the context has them: it does once an exchange uses `nccl`, or if SELV_TRANSPORT names that.
 * The first call is collective. */
selv_status selvi_reduction_choose(selvi_world *world, bool *on_stream);

/* Before a native graph that holds some: fails if they cannot complete. */
selv_status selvi_reduction_begin(selvi_world *world);

/* Queues one in place, of doubles or else of signed integers. */
selv_status selvi_reduction_queue(selvi_world *world, selv_number *values, size_t count, bool real,
                                  selv_op op, selv_stream *stream);

/* Has the stream watched, or after a failure tells the other ranks. It returns `status`. */
selv_status selvi_reduction_end(selvi_world *world, selv_stream *stream, selv_status status);

#endif
