#include "container/mapped.h"

#include "context/directives.h"

static bool is_programs_host_memory(const selv_array *array, const void *address) {
    selv_pointer_info found = {0};
    selvi_pointer_describe(&array->context->device, address, &found);
    return !found.block && found.space <= SELV_SPACE_PINNED;
}

selv_status selvi_mapped_follow(const selv_array *array, selv_span *buffer) {
    const char *const first = buffer->start, *const last = first + buffer->bytes - 1;
    if (selvi_array_space(array) != SELV_SPACE_DEVICE || !array->context->device.can.openacc_stream ||
        !is_programs_host_memory(array, first) || !selvi_directives_map(first + buffer->bytes / 2))
        return SELV_OK;
    const char *const copy = selvi_directives_copy_of(first);
    if (!copy || selvi_directives_copy_of(last) != copy + buffer->bytes - 1)
        return SELVI_INVALID(
            "the directives give no device address for all of its %zu bytes. Map it in one piece with "
            "its ghost layers, or pass the address from use_device_ptr",
            buffer->bytes);
    buffer->start = copy;
    return SELV_OK;
}

selv_status selvi_array_check_mapping(const selv_array *array) {
    if (!selvi_directives_map(array->mappable_cell)) return SELV_OK;
    if (!array->context->device.can.openacc_stream)
        return SELVI_INVALID(
            "OpenMP or OpenACC has mapped \"%s\" to a device, which the back end %s cannot reach. Call "
            "selv_context_use_openmp() or _openacc() before mapping, or adopt the host's copy with the "
            "space SELV_SPACE_HOST",
            array->name, array->context->device.ops->name);
    return SELVI_INVALID(
        "OpenMP or OpenACC has mapped \"%s\", so its copy on the host may be stale. Adopt it after "
        "mapping it, with the space SELV_SPACE_DEVICE, or SELV_SPACE_HOST if that copy is meant",
        array->name);
}

/* The middle, since a program may map its owned cells alone. */
selv_status selvi_mapped_watch(selv_array *array, const selv_array_options *options) {
    const selv_space named = options->allocator ? options->allocator->info.space : options->space;
    const selv_span first = *array->spans;
    if (named == SELV_SPACE_HOST || named == SELV_SPACE_PINNED || !first.bytes ||
        !is_programs_host_memory(array, first.start))
        return SELV_OK;
    array->mappable_cell = (const char *)first.start + first.bytes / 2;
    return selvi_array_check_mapping(array);
}
