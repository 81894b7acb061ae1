/* Single values: arrays of one element. */
#include "base/options.h"
#include "container/array.h"

selv_status selv_value_create(selv_context *context, const selv_array_options *options, selv_array **value) {
    const selvi_footprint footprint = selvi_footprint_line(1);
    selv_array_options given = SELVI_OR_DEFAULTS(options);
    selv_status status = SELVI_GIVEN(context);
    if (!status) status = SELVI_GIVEN(value);
    for (int a = 0; !status && a < SELV_AXIS_SLOTS; a++) {
        if (given.axes || given.layout || given.extent[a] || given.ghost[a] || given.staggered[a])
            status = SELVI_INVALID("options gives a shape or a layout, which a single value cannot choose");
    }
    if (status) return SELVI_RESULT(status);
    if (!given.adopt) given.layout = SELV_AOS;
    status = selvi_array_create(context, &given, &footprint, value);
    if (!status) (*value)->is_value = true;
    return SELVI_RESULT(status);
}

static selv_status copy_value(const selv_array *value, const void *element, bool in, selv_stream *stream) {
    selv_status status = selvi_array_check(value, stream, "value");
    if (!status) status = SELVI_GIVEN(element);
    if (!status && selvi_box_volume(&value->owned) != 1)
        status = SELVI_INVALID("\"%s\" is not a single value", value->name);
    return status ? status
                  : selvi_array_copy_for_caller(value, SELV_WHOLE, &value->owned, element, in, stream);
}

selv_status selv_value_get(const selv_array *value, void *element, selv_stream *stream) {
    return SELVI_RESULT(copy_value(value, element, false, stream));
}

selv_status selv_value_set(selv_array *value, const void *element, selv_stream *stream) {
    return SELVI_RESULT(copy_value(value, element, true, stream));
}

/* Work that is given only the address is not seen, so the value counts as used on every stream. */
void *selv_value_address(const selv_array *value) {
    if (!value || value->inner || value->boxes || selvi_box_volume(&value->owned) != 1) return NULL;
    if (value->context->stream->bit) selvi_array_touch(value, &(selv_stream){.bit = UINT64_MAX});
    return selvi_array_structs(value, &value->owned);
}
