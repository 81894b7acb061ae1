/* Getting arrays ready for work. */
#include "container/array.h"
#include "memory/hints.h"

/* A policy reaches all the arrays within the one that has it. */
static selv_status use(const selv_array *array, unsigned policy, selv_stream *stream) {
    const bool prefetched = (policy | array->policy) & SELV_POLICY_PREFETCH &&
                            selvi_array_space(array) == SELV_SPACE_MANAGED && !stream->recording;
    selv_status status = SELV_OK;
    selvi_array_touch(array, stream);
    for (size_t slot = 0; !status && prefetched && slot < array->storage.slots; slot++)
        status = selvi_prefetch_here(stream, array->spans[slot]);
    for (size_t i = 0; !status && i < array->inner_count; i++)
        status = use(array->inner[i], policy | array->policy, stream);
    return status;
}

selv_status selvi_array_use(const selv_array *array, selv_stream *stream) {
    return use(array, 0, stream);
}

selv_status selv_array_use(const selv_array *array, selv_stream *stream) {
    const selv_status status =
        array ? selvi_stream_check(stream, array->context, "the array") : SELVI_GIVEN(array);
    return SELVI_RESULT(status ? status : selvi_array_use(array, stream));
}

selv_status selvi_array_use_in(const selv_array *array, selvi_runner *runner) {
    selv_status status = runner->stream ? selvi_array_use(array, runner->stream) : SELV_OK;
    for (size_t slot = 0; !status && slot < array->storage.slots; slot++)
        status = SELVI_PUSH(&runner->touched, array->spans[slot]);
    return status;
}

selv_status selvi_array_runner(const selv_array *array, selv_stream *stream, selvi_runner *runner) {
    const selv_status status = selvi_runner_open(runner, array->context, stream, selvi_array_space(array));
    return status ? status : selvi_array_use_in(array, runner);
}

selv_status selvi_array_make_reachable(const selv_array *array, selvi_runner *runner, selv_stream *stream,
                                       selv_array **near) {
    if (selvi_runner_reaches(runner, selvi_array_space(array))) {
        selv_array_retain(*near = (selv_array *)array);
        return selvi_array_use_in(array, runner);
    }
    const selvi_clone_spec like = {{.space = runner->stream ? SELV_SPACE_DEVICE : SELV_SPACE_HOST,
                                    .contents = SELV_CONTENTS_UNSET,
                                    .stream = stream},
                                   NULL,
                                   0};
    selv_status status = selvi_array_create_like(array, &like, near);
    if (!status) status = selvi_array_copy(*near, array, stream);
    /* The host goes on at once, and the caller may free host memory as soon as the call returns. */
    if (!status) status = selvi_stream_synchronize(stream);
    return status ? status : selvi_array_use_in(*near, runner);
}

/* The copy comes from the context's own pool, since an arena would not get it back. */
selv_status selvi_array_set_apart(const selv_array *from, const selv_array *to, selv_stream *stream,
                                  selv_array **apart) {
    if (to == from || !selvi_arrays_overlap(to, from)) return selv_array_retain(*apart = (selv_array *)from);
    const selvi_clone_spec like = {
        .options = {.contents = SELV_CONTENTS_UNSET,
                    .policy = SELV_POLICY_NONE,
                    .allocator = selvi_context_allocator(stream->context, selvi_array_space(from)),
                    .stream = stream}};
    const selv_status status = selvi_array_create_like(from, &like, apart);
    return status ? status : selvi_array_copy(*apart, from, stream);
}

selv_status selvi_array_temporary(const selv_array *like, int64_t cells, selvi_runner *runner,
                                  selv_stream *stream, selv_array **array) {
    const selvi_footprint footprint = selvi_footprint_line(cells);
    const selv_array_options options = {.layout = like->storage.buffers ? SELV_SOA : like->storage.layout,
                                        .space = runner->stream ? SELV_SPACE_DEVICE : SELV_SPACE_HOST,
                                        .contents = SELV_CONTENTS_UNSET,
                                        .stream = runner->stream ? stream : NULL,
                                        .name = "scratch"};
    selv_status status = selvi_array_describe(like->context, &options, &footprint, &like->element, array);
    if (!status) status = selvi_array_allocate(*array, &options, 0);
    return status ? status : selvi_array_use_in(*array, runner);
}

selv_status selvi_numbers_create(selvi_runner *runner, int64_t count, const char *name, selv_array **array) {
    const selvi_footprint footprint = selvi_footprint_line(count);
    const selv_array_options options = {.record = &selv_i64_record,
                                        .layout = SELV_AOS,
                                        .space = runner->stream ? SELV_SPACE_DEVICE : SELV_SPACE_HOST,
                                        .contents = SELV_CONTENTS_UNSET,
                                        .stream = runner->stream,
                                        .name = name};
    const selv_status status = selvi_array_create(runner->context, &options, &footprint, array);
    return status ? status : selvi_array_use_in(*array, runner);
}

selv_status selvi_numbers_copy(selvi_runner *runner, const void *words, int64_t count, const char *name,
                               selv_array **array) {
    const selv_status status = selvi_numbers_create(runner, count, name, array);
    return status ? status
                  : selvi_runner_copy(runner, selvi_numbers(*array), words, (size_t)count * sizeof(int64_t));
}
