/* The public calls on blocks and raw pointers. */
#include "base/options.h"
#include "context/context.h"
#include "memory/hints.h"

static inline selv_status check_order(const selv_allocator *allocator, selv_stream *stream) {
    if (!allocator) return SELVI_GIVEN(allocator);
    return stream ? selvi_stream_check(stream, allocator->context, "the allocator") : SELV_OK;
}

selv_status selv_alloc(selv_allocator *allocator, size_t bytes, const selv_block_options *options,
                       selv_stream *stream, void **block) {
    const selvi_request request = {.bytes = bytes, .options = SELVI_OR_DEFAULTS(options)};
    selv_status status = check_order(allocator, stream);
    if (!status) status = SELVI_GIVEN(block);
    if (!status && bytes) status = selvi_allocator_alloc(allocator, &request, stream, block);
    if (!status && !bytes) *block = NULL;
    return SELVI_RESULT(status);
}

selv_status selv_free(selv_allocator *allocator, void *block, selv_stream *stream) {
    selv_status status = check_order(allocator, stream);
    if (!status && block) status = selvi_allocator_free(allocator, block, stream ? stream->bit : 0, false);
    return SELVI_RESULT(status);
}

selv_status selv_realloc(selv_allocator *allocator, size_t bytes, selv_stream *stream, void **block) {
    selv_status status = check_order(allocator, stream);
    if (!status) status = SELVI_GIVEN(block);
    if (status) return SELVI_RESULT(status);
    if (!*block) return SELVI_RESULT(selv_alloc(allocator, bytes, NULL, stream, block));
    if (bytes) return SELVI_RESULT(selvi_allocator_realloc(allocator, bytes, stream, block));
    status = selv_free(allocator, *block, stream);
    if (!status) *block = NULL;
    return SELVI_RESULT(status);
}

selv_status selvi_check_block(const void *start, size_t bytes, selv_stream *stream, const char *name) {
    selv_pointer_info found = {0};
    if (!stream) return SELVI_GIVEN(stream);
    selvi_recording_start_call(stream);
    if (!bytes) return SELV_OK;
    if (!start) return SELVI_INVALID("%s is NULL", name);
    if (bytes > SELVI_MAX_INDEX) return SELVI_FAIL(SELV_ERR_OVERFLOW, "bytes is %zu, more than 2^56", bytes);
    if (!selvi_pointer_describe(stream->device, start, &found)) return SELV_OK;
    const size_t used = (size_t)((const char *)start - (const char *)found.block);
    return used + bytes <= found.bytes
               ? SELV_OK
               : SELVI_INVALID("the %zu bytes at %s run past the end of their block of %zu", bytes, name,
                               found.bytes);
}

selv_status selv_copy(void *to, const void *from, size_t bytes, selv_stream *stream) {
    selv_status status = selvi_check_block(to, bytes, stream, "to");
    if (status || !bytes) return SELVI_RESULT(status);
    status = selvi_check_block(from, bytes, stream, "from");
    if (!status && ((uintptr_t)to - (uintptr_t)from < bytes || (uintptr_t)from - (uintptr_t)to < bytes))
        status = SELVI_INVALID("to and from overlap");
    return SELVI_RESULT(status ? status : selvi_copy(stream, to, from, bytes));
}

selv_status selv_fill(void *to, unsigned char value, size_t bytes, selv_stream *stream) {
    const selv_status status = selvi_check_block(to, bytes, stream, "to");
    return SELVI_RESULT(status || !bytes ? status : selvi_fill(stream, to, value, bytes));
}

selv_status selv_pointer_query(selv_context *context, const void *pointer, selv_pointer_info *info) {
    const selv_status status = context ? SELVI_GIVEN(pointer) : SELVI_GIVEN(context);
    if (status) return SELVI_RESULT(status);
    selv_pointer_info ours = {0};
    ours.allocator = selvi_pointer_describe(&context->device, pointer, &ours);
    return SELVI_RESULT(SELVI_WRITE(info, &ours));
}

selv_status selv_prefetch(const void *start, size_t bytes, int location, selv_stream *stream) {
    const selv_status status = selvi_stream_check(stream, stream ? stream->context : NULL, "the memory");
    return SELVI_RESULT(status ? status : selvi_prefetch(stream, (selv_span){start, bytes}, location));
}

selv_status selv_advise(selv_context *context, const void *start, size_t bytes, selv_advice advice,
                        int location) {
    if (!context) return SELVI_RESULT(SELVI_GIVEN(context));
    return SELVI_RESULT(selvi_advise(&context->device, (selv_span){start, bytes}, advice, location));
}

selv_status selv_hints_query(selv_context *context, const void *start, size_t bytes, selv_hints *hints) {
    selv_hints ours;
    selv_status status = SELVI_GIVEN(context);
    if (!status) status = selvi_hints_query(&context->device, (selv_span){start, bytes}, &ours);
    return SELVI_RESULT(status ? status : SELVI_WRITE(hints, &ours));
}

typedef struct kept_block {
    selvi_dependency base;
    selv_allocator *allocator;
    bool held;
} kept_block;

static void release_block(selvi_dependency *dependency, uint64_t streams) {
    const kept_block *const it = (kept_block *)dependency;
    selvi_allocator_free(it->allocator, dependency->object, streams, it->held);
}

void selvi_stream_free(const selv_stream *stream, selv_allocator *allocator, void *block, bool held) {
    static const selvi_dependency_ops ops = {.release = release_block};
    kept_block *const kept =
        stream->recording
            ? (kept_block *)selvi_recording_add_dependency(stream->recording, sizeof *kept, &ops, block)
            : NULL;
    if (kept)
        *kept = (kept_block){kept->base, allocator, held};
    else
        selvi_allocator_free(allocator, block, stream->bit, held);
}
