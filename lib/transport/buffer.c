#include "transport/buffer.h"

selv_status selvi_buffer_allocate(selv_context *context, selvi_buffer_request request,
                                  selvi_message_buffer *buffer) {
    selv_allocator *const pool = &context->allocators[request.pool];
    const size_t page = selvi_page_size(),
                 needed = SELVI_MAX(selvi_round_up((size_t)request.bytes, page), page);
    selvi_request block = {
        .bytes = request.varies ? (size_t)1 << selvi_ceil_log2(needed) : needed,
        .options = {.name = request.name, .alignment = pool->ipc ? 0 : page, .zero = request.zero},
        .held = true};
    void *start = NULL;
    selv_status status = selvi_allocator_alloc(pool, &block, NULL, &start);
    if (status == SELV_ERR_MEMORY && block.bytes > needed) {
        block.bytes = needed;
        status = selvi_allocator_alloc(pool, &block, NULL, &start);
    }
    if (!status) *buffer = (selvi_message_buffer){pool, {start, (size_t)request.bytes}};
    return status;
}

void selvi_buffer_free(selvi_message_buffer *buffer, uint64_t streams) {
    if (buffer->pool) selvi_allocator_free(buffer->pool, buffer->span.start, streams, true);
    *buffer = (selvi_message_buffer){0};
}
