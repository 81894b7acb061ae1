/* Buffers for messages. They have pools of their own, whose slabs last, because MPI caches its registrations
 * of slabs. */
#ifndef SELVI_TRANSPORT_BUFFER_H
#define SELVI_TRANSPORT_BUFFER_H

#include "context/context.h"

/* All zero is none. */
typedef struct selvi_message_buffer {
    selv_allocator *pool;
    selv_span span;
} selvi_message_buffer;

typedef struct selvi_buffer_request {
    int pool; /* one of the context's own allocators */
    int64_t bytes;
    const char *name;
    bool varies; /* the size will differ from call to call, so it is rounded up to a power of two if memory
                    allows */
    bool zero;   /* for a buffer whose padding is sent */
} selvi_buffer_request;

static inline int selvi_message_pool(bool on_host) {
    return on_host ? SELVI_PINNED_MESSAGES : SELVI_DEVICE_MESSAGES;
}

/* The buffer is idle, as MPI needs it to be, and has whole pages, since that is how MPI registers memory. */
selv_status selvi_buffer_allocate(selv_context *context, selvi_buffer_request request,
                                  selvi_message_buffer *buffer);

/* `streams` is the set that may still be using it. */
void selvi_buffer_free(selvi_message_buffer *buffer, uint64_t streams);

#endif
