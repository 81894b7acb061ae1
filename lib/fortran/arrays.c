/* Creating arrays, and pointing at them. */
#include "fortran/bridge.h"

#include "container/array.h"
#include "grid/grid.h"

static selv_buffer buffer_of(const selv_fortran_array_options_ *given) {
    selv_buffer buffer = {given->memory, .scalar_stride = given->components && given->layout != SELV_AOS
                                                              ? selvi_type_size(given->type)
                                                              : 0};
    for (int a = 0; a < SELVI_MIN(given->axes, SELV_AXIS_SLOTS); a++)
        buffer.scalar_stride *= given->extent[a] + 2 * (int64_t)given->ghost[a] + given->staggered[a];
    return buffer;
}

selv_status selv_fortran_array_(selv_context *context, const selv_grid *grid,
                                const selv_fortran_array_options_ *given, const char *name,
                                selv_array **array) {
    selv_array_options options =
        SELV_ARRAY(.record = selv_ready_made_record_(given->type, given->components),
                   .components = given->components, .axes = given->axes,
                   .layout = given->adopts ? SELV_LAYOUT_DEFAULT : given->layout, .space = given->space,
                   .policy = given->policy, .allocator = given->allocator, .name = *name ? name : NULL);
    const char *const call = given->adopts ? "selv_array_adopt"
                             : grid        ? "selv_grid_array_create"
                                           : "selv_array_create";
    if (!options.record)
        return selv_fortran_refuse_(call, "the type is none of SELV_TYPE_F32, _F64, _I32 and _I64");
    if (given->axes < 0 || (grid && given->axes && given->axes != grid->footprint.axes))
        return selv_fortran_refuse_(call, "ghost and staggered need an entry for each axis");
    if (selvi_check_axes("the array", given->axes)) return selvi_name_call(call, SELV_ERR_ARGUMENT);
    for (int a = 0; a < SELV_AXIS_SLOTS; a++) {
        options.extent[a] = given->extent[a];
        options.ghost[a] = given->ghost[a];
        options.staggered[a] = given->staggered[a];
    }
    const selv_buffer buffer = given->adopts ? buffer_of(given) : (selv_buffer){0};
    const selv_adoption adoption = SELV_ADOPTION(.buffers = &buffer, .count = 1);
    if (given->adopts) options.adopt = &adoption;
    return selvi_name_call(call, grid ? selv_grid_array_create(grid, &options, array)
                                      : selv_array_create(context, &options, array));
}

selv_status selv_fortran_resize_(selv_array *array, int axes, const int64_t *extent, selv_stream *stream) {
    return array && axes != array->footprint.axes
               ? selv_fortran_refuse_("selv_array_resize", "extent needs an entry for each axis")
               : selv_array_resize(array, extent, stream);
}

selv_status selvi_fortran_member(const selv_array *array, int component, selv_member *member) {
    if (!array) return SELVI_GIVEN(array);
    const selvi_run run = *array->element.runs.at;
    const size_t size = (size_t)selvi_type_size(run.type);
    if (!selvi_element_consists_of(&array->element, run.type))
        return SELVI_INVALID("\"%s\" has scalars of several types, so only C can name them", array->name);
    if (component < 0 || component > run.count)
        return SELVI_INVALID("component is outside 1 to %d", run.count);
    *member = component ? selv_member_at((size_t)(component - 1) * size, size)
                        : selv_member_at(0, (size_t)array->element.size);
    return SELV_OK;
}

selv_status selv_fortran_member_(const selv_array *array, int component, selv_strided_member *info) {
    selv_member member = SELV_WHOLE;
    const selv_status status = selvi_fortran_member(array, component, &member);
    return selvi_name_call("selv_array_query_member",
                           status ? status : selv_array_query_member(array, member, info));
}

/* A pointer is one strided list, which is given bounds. */
static selv_status check_pointer(const char *name, const selv_strided_member *it, selv_type type, int rank,
                                 int component) {
    const bool whole = rank == it->axes + 1 && !component;
    if (it->type != type) return SELVI_INVALID("\"%s\" does not consist of the pointer's type", name);
    if (whole && it->stride[0] != it->components * it->component_stride)
        return SELVI_INVALID("\"%s\" is not AoS, so a pointer reaches one component at a time", name);
    if (!whole && rank != it->axes)
        return SELVI_INVALID("the pointer has the rank %d, but \"%s\" has %d axes", rank, name, it->axes);
    if (!whole && it->components > 1)
        return SELVI_INVALID("component is missing, or outside 1 to %d", (int)it->components);
    for (int a = 1; it->data && a < it->axes; a++) {
        if (it->stride[a] != it->stride[a - 1] * it->extent[a - 1])
            return SELVI_INVALID("\"%s\" is padded, which a pointer cannot describe", name);
    }
    return SELV_OK;
}

selv_status selv_fortran_pointer_(const selv_array *array, selv_type type, int rank, int component,
                                  void **data, int64_t *step, int64_t *first, int64_t *last) {
    static int64_t nothing; /* an empty pointer is associated all the same */
    selv_strided_member it = {0};
    selv_status status = selv_fortran_member_(array, component, &it);
    if (status == SELV_ERR_UNAVAILABLE)
        status = SELVI_INVALID("\"%s\" is tiled or split, which a pointer cannot describe", array->name);
    if (!status) status = check_pointer(array->name, &it, type, rank, component);
    if (status) return selvi_name_call("selv_array_pointer", status);
    const int whole = rank - it.axes;
    *data = it.data ? it.data : &nothing;
    *step = (whole ? it.component_stride : it.stride[0]) / selvi_type_size(type);
    first[0] = 1;
    last[0] = it.components;
    for (int a = 0; a < it.axes; a++) {
        first[whole + a] = 1 - it.ghost[a];
        last[whole + a] = it.extent[a] - it.ghost[a];
    }
    return SELV_OK;
}
