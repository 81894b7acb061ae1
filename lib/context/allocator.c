/* The public calls on an allocator as a whole. */
#include "base/options.h"
#include "context/context.h"

selv_allocator *selvi_allocator_retain(selv_allocator *allocator) {
    selvi_refs_take(allocator->built_in ? &allocator->context->refs : &allocator->refs);
    return allocator;
}

void selvi_allocator_release(selv_allocator *allocator) {
    if (!allocator) return;
    selv_context *const context = allocator->context;
    if (!allocator->built_in) {
        if (!selvi_refs_drop(&allocator->refs)) return;
        if (context->profile && allocator->name) selvi_profile_add_pool(allocator);
        selvi_allocator_close(allocator);
        free(allocator);
    }
    selvi_context_release(context);
}

selv_allocator *selv_context_allocator(selv_context *context, selv_space space) {
    return context && (unsigned)space <= SELV_SPACE_MANAGED ? selvi_context_allocator(context, space) : NULL;
}

selv_status selv_allocator_create(selv_context *context, const selv_allocator_options *options,
                                  selv_allocator **allocator) {
    selv_allocator_options given = SELVI_OR_DEFAULTS(options);
    selv_allocator *made = NULL;
    selv_status status = SELVI_GIVEN(context);
    if (!status) status = SELVI_GIVEN(allocator);
    if (!status) status = SELVI_NEW(made, 1);
    if (status) return SELVI_RESULT(status);
    made->context = selvi_context_retain(context);
    made->refs = 1;
    status = SELVI_RESULT(selvi_allocator_open(&context->allocator_list, &given, made));
    if (status)
        selvi_allocator_release(made);
    else
        *allocator = made;
    return status;
}

selv_status selv_allocator_destroy(selv_allocator *allocator) {
    if (allocator && allocator->built_in)
        return SELVI_RESULT(SELVI_INVALID("the allocator is the context's own"));
    selvi_allocator_release(allocator);
    return SELV_OK;
}

selv_status selv_allocator_query(selv_allocator *allocator, selv_allocator_info *info) {
    if (!allocator) return SELVI_RESULT(SELVI_GIVEN(allocator));
    const selv_allocator_info ours = selvi_allocator_info(allocator);
    return SELVI_RESULT(SELVI_WRITE(info, &ours));
}

selv_status selv_allocator_set_limit(selv_allocator *allocator, size_t bytes) {
    return SELVI_RESULT(allocator ? selvi_allocator_set_limit(allocator, bytes) : SELVI_GIVEN(allocator));
}

selv_status selv_allocator_reserve(selv_allocator *allocator, size_t bytes) {
    return SELVI_RESULT(allocator ? selvi_allocator_reserve(allocator, bytes) : SELVI_GIVEN(allocator));
}

/* A program has no handle on the pools for messages, so they are trimmed with the context's pool for their
 * space. */
selv_status selv_allocator_trim(selv_allocator *allocator, size_t keep) {
    if (!allocator) return SELVI_RESULT(SELVI_GIVEN(allocator));
    selv_allocator *const own = allocator->context->allocators;
    selv_status status = selvi_allocator_trim(allocator, keep);
    keep -= SELVI_MIN(keep, selvi_allocator_info(allocator).reserved);
    for (int n = SELVI_DEVICE_MESSAGES; !status && allocator->built_in && n < SELVI_OWN_ALLOCATORS; n++) {
        if (own[n].info.space != allocator->info.space || &own[n] == allocator) continue;
        status = selvi_allocator_trim(&own[n], keep);
        keep -= SELVI_MIN(keep, selvi_allocator_info(&own[n]).reserved);
    }
    return SELVI_RESULT(status);
}

selv_status selv_allocator_report(selv_allocator *allocator, FILE *file) {
    const selv_status status = allocator ? SELVI_GIVEN(file) : SELVI_GIVEN(allocator);
    return SELVI_RESULT(status ? status : selvi_allocator_report(allocator, file));
}

selv_status selv_context_report(selv_context *context, FILE *file) {
    const selv_status status = context ? SELVI_GIVEN(file) : SELVI_GIVEN(context);
    return SELVI_RESULT(status ? status : selvi_allocators_report(&context->allocator_list, file));
}

selv_status selv_arena_mark(selv_allocator *arena, size_t *mark) {
    const selv_status status = arena ? SELVI_GIVEN(mark) : SELVI_GIVEN(arena);
    return SELVI_RESULT(status ? status : selvi_allocator_mark(arena, mark));
}

selv_status selv_arena_rewind(selv_allocator *arena, size_t mark, selv_stream *stream) {
    selv_status status = SELVI_GIVEN(arena);
    if (!status && stream) status = selvi_stream_check(stream, arena->context, "the arena");
    if (!status) status = selvi_allocator_rewind(arena, mark, stream ? stream->bit : 0);
    return SELVI_RESULT(status);
}
