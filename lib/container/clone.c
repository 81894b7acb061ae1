/* Arrays that are made like another. */
#include "base/options.h"
#include "container/array.h"

void selvi_array_copy_shape(const selv_array *array, selv_array_options *options) {
    SELVI_EACH_AXIS(a) {
        options->ghost[a] = array->ghost[a];
        options->staggered[a] = (int)(array->staggered >> a & 1);
    }
}

selv_array_options selvi_options_of_clone(const selv_array *original, const selv_clone_options *given) {
    const selv_layout inherited =
        original->storage.layout == SELV_STRIDED ? SELV_SOA : original->storage.layout;
    selv_array_options options = {.layout = given->layout ? given->layout : inherited,
                                  .space = given->space,
                                  .contents = given->contents,
                                  .policy = given->policy,
                                  .allocator = given->allocator,
                                  .stream = given->stream,
                                  .name = given->name ? given->name : original->name,
                                  .row_alignment = original->row_alignment};
    if (!options.allocator && (!options.space || options.space == selvi_array_space(original)))
        options.allocator = original->allocator;
    const selv_space space = options.allocator ? options.allocator->info.space : options.space;
    if (!options.policy && space == SELV_SPACE_MANAGED) options.policy = original->policy;
    if (options.policy == SELV_POLICY_NONE) options.policy = 0;
    selvi_array_copy_shape(original, &options);
    return options;
}

selv_status selvi_array_create_like(const selv_array *original, const selvi_clone_spec *like,
                                    selv_array **array) {
    const selv_array_options options = selvi_options_of_clone(original, &like->options);
    selv_context *const context = options.allocator ? options.allocator->context : original->context;
    selv_array *made = NULL;
    selv_status status =
        selvi_array_describe(context, &options, like->footprint ? like->footprint : &original->footprint,
                             &original->element, &made);
    if (!status) made->is_value = original->is_value;
    if (!status) status = selvi_array_allocate(made, &options, like->cells);
    return selvi_array_publish(status, made, array);
}

static selv_status fill_clone(selv_array *clone, const selv_array *original, selv_stream *stream) {
    if (stream) return selvi_array_copy(clone, original, stream);
    stream = clone->context->device.utility;
    selv_status status = selvi_device_synchronize(&original->context->device);
    if (!status) status = selvi_array_copy(clone, original, stream);
    return status ? status : selvi_stream_synchronize(stream);
}

selv_status selv_array_clone(const selv_array *original, const selv_clone_options *options,
                             selv_array **clone) {
    selvi_clone_spec like = {.options = SELVI_OR_DEFAULTS(options)};
    selv_array *made = NULL;
    selv_status status = original ? SELVI_GIVEN(clone) : SELVI_GIVEN(original);
    if (!status && original->inner) return SELVI_RESULT(selvi_nested_clone(original, &like.options, clone));
    const bool copied = !like.options.contents;
    if (copied) like.options.contents = SELV_CONTENTS_UNSET;
    if (!status && copied) status = selvi_array_check_unmapped(original);
    if (!status) status = selvi_array_create_like(original, &like, &made);
    if (!status && copied) status = fill_clone(made, original, like.options.stream);
    if (!status) selvi_particles_copy(made, original);
    /* An array that is only made like the positions may be meant for velocities. */
    if (!status && !copied && made->particles.role == SELVI_ROLE_POSITIONS)
        made->particles.role = SELVI_ROLE_UNKNOWN;
    return SELVI_RESULT(selvi_array_publish(status, made, clone));
}
