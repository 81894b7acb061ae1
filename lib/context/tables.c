/* Tables that the library works out on the host, and that kernels read. */
#include "context/context.h"

#include <string.h>

static selv_allocator *allocator_of(selv_context *context, bool on_device) {
    return on_device ? &context->allocators[SELVI_TABLES] : selvi_context_allocator(context, SELV_SPACE_HOST);
}

selv_status selvi_table_create(selv_context *context, bool on_device, const void *contents, size_t bytes,
                               const char *name, const void **table) {
    const selvi_request request = {.bytes = SELVI_MAX(bytes, 1), .options = {.name = name}, .held = true};
    selv_stream *const stream = on_device ? context->device.utility : NULL;
    void *block = NULL;
    selv_status status = selvi_allocator_alloc(allocator_of(context, on_device), &request, stream, &block);
    if (!status && bytes && !stream) memcpy(block, contents, bytes);
    if (!status && bytes && stream)
        status = selvi_stream_copy(stream, block, contents, bytes, SELV_HOST_TO_DEVICE);
    if (!status && stream) status = selvi_stream_synchronize(stream);
    if (status)
        selvi_table_free(context, on_device, block, stream ? stream->bit : 0);
    else
        *table = block;
    return status;
}

void selvi_table_free(selv_context *context, bool on_device, const void *table, uint64_t streams) {
    if (table) selvi_allocator_free(allocator_of(context, on_device), table, streams, true);
}
