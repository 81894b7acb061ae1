/* Arrays whose elements are arrays. What is stored is the inner arrays' views, which never change. */
#include "base/options.h"
#include "container/array.h"

typedef SELV_VIEW_TYPE_(char, 0, ) stored_view;

static const selv_field words = {"view", SELV_TYPE_U64, 0, sizeof(stored_view), NULL};
static const selv_record record = {
    .name = "nested arrays", .size = sizeof(stored_view), .field_count = 1, .fields = &words};

static selv_status check_inner(const selv_context *context, selv_array *const *inner, size_t count,
                               const selv_array **leaf) {
    if (count > SELVI_MAX_INDEX) return SELVI_FAIL(SELV_ERR_OVERFLOW, "%zu arrays are too many", count);
    selv_status status = count ? SELVI_GIVEN(inner) : SELV_OK;
    for (size_t i = 0; !status && i < count; i++) {
        char what[32];
        snprintf(what, sizeof what, "inner[%zu]", i);
        status = selvi_array_check_reached(inner[i], context, what);
        if (!status) status = selvi_array_check_one_box(inner[i]);
        if (status) break;
        const selv_array *const own = inner[i]->inner ? inner[i]->leaf : inner[i];
        if (inner[i]->depth != inner[0]->depth || inner[i]->depth == SELV_MAX_NESTING)
            status = SELVI_INVALID("%s is nested %d deep; all must be alike, and under %d", what,
                                   inner[i]->depth, SELV_MAX_NESTING);
        else if (own && *leaf && !selvi_element_same(&own->element, &(*leaf)->element))
            status = SELVI_INVALID("%s holds another record than those before it", what);
        if (own) *leaf = own;
    }
    return status;
}

static selv_status complete_options(selv_array_options *options) {
    bool shaped = options->record || options->components || options->axes || options->layout ||
                  options->contents || options->fill || options->structs || options->members ||
                  options->adopt || options->row_alignment;
    for (int a = 0; a < SELV_AXIS_SLOTS; a++)
        shaped |= options->extent[a] || options->ghost[a] || options->staggered[a];
    options->record = &record;
    options->layout = SELV_AOS;
    options->contents = SELV_CONTENTS_UNSET;
    return shaped
               ? SELVI_INVALID(
                     "options gives a record, shape, layout or contents, which a nested array cannot choose")
               : SELV_OK;
}

/* A checked view that is asked for an inner array that is not there gets the empty one after the last. */
static selv_status hold(selv_array *outer, selv_array *const *inner, size_t count, selv_stream *given) {
    selv_stream *const stream = given ? given : outer->context->device.utility;
    stored_view *views = NULL;
    outer->inner = selvi_calloc(count, sizeof(selv_array *));
    selv_status status = outer->inner ? SELVI_NEW(views, count + 1) : SELV_ERR_MEMORY;
    for (size_t i = 0; !status && i < count; i++) {
        outer->inner[outer->inner_count++] = selvi_array_pin(inner[i]);
        views[i].view = inner[i]->view;
    }
    if (!status)
        views[count].view = (selv_view){
            {.base = outer->view.map.base + count * sizeof *views, .known = outer->view.map.known},
            {.fault = outer->view.checks.fault, .axes = SELV_MAX_AXES}};
    if (!status) status = selvi_copy(stream, outer->view.map.base, views, outer->spans->bytes);
    if (!status) status = selvi_stream_synchronize(stream);
    free(views);
    return status;
}

selv_status selv_array_create_nested(selv_context *context, selv_array *const *inner, size_t count,
                                     const selv_array_options *options, selv_array **array) {
    const selvi_footprint footprint = selvi_footprint_line((int64_t)count);
    selv_array_options given = SELVI_OR_DEFAULTS(options);
    const selv_array *leaf = NULL;
    selv_array *made = NULL;
    selv_status status = context ? SELVI_GIVEN(array) : SELVI_GIVEN(context);
    if (!status) status = check_inner(context, inner, count, &leaf);
    if (!status) status = complete_options(&given);
    if (!status) status = selvi_array_describe(context, &given, &footprint, NULL, &made);
    if (!status) status = selvi_array_allocate(made, &given, (int64_t)count + 1);
    if (!status) status = hold(made, inner, count, given.stream);
    if (status) {
        selv_array_release(made);
        return SELVI_RESULT(status);
    }
    made->depth = 1 + (count ? inner[0]->depth : 0);
    made->leaf = leaf;
    *array = made;
    return SELV_OK;
}

selv_status selv_array_inner(const selv_array *nested, int64_t i, selv_array **inner) {
    selv_status status = nested ? SELVI_GIVEN(inner) : SELVI_GIVEN(nested);
    if (!status && !nested->inner) status = SELVI_INVALID("\"%s\" is not a nested array", nested->name);
    if (!status && (uint64_t)i >= nested->inner_count)
        status = SELVI_INVALID("i is %" PRId64 ", but \"%s\" has %zu inner arrays", i, nested->name,
                               nested->inner_count);
    return SELVI_RESULT(status ? status : selv_array_retain(*inner = nested->inner[i]));
}

selv_status selvi_nested_clone(const selv_array *original, const selv_clone_options *options,
                               selv_array **clone) {
    const selv_array_options like = selvi_options_of_clone(original, options);
    const selv_array_options outer = {.space = like.space,
                                      .policy = like.policy,
                                      .allocator = like.allocator,
                                      .stream = like.stream,
                                      .name = like.name};
    selv_clone_options each = *options;
    selv_array **const inner = selvi_calloc(original->inner_count, sizeof(selv_array *));
    selv_status status = inner ? SELV_OK : SELV_ERR_MEMORY;
    each.name = NULL;
    for (size_t i = 0; !status && i < original->inner_count; i++)
        status = selv_array_clone(original->inner[i], &each, &inner[i]);
    if (!status)
        status = selv_array_create_nested(like.allocator ? like.allocator->context : original->context, inner,
                                          original->inner_count, &outer, clone);
    for (size_t i = 0; inner && i < original->inner_count; i++) selv_array_release(inner[i]);
    free(inner);
    return status;
}
