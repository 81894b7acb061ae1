#include "exchange/array_set.h"

static selv_status check_one(const selv_context *context, selv_array *const *arrays, size_t i) {
    if (!arrays[i]) return SELVI_INVALID("arrays[%zu] is NULL", i);
    if (arrays[i]->context != context)
        return SELVI_INVALID("arrays[%zu] (\"%s\") is of another context", i, arrays[i]->name);
    for (size_t j = 0; j < i; j++) {
        if (arrays[i] == arrays[j])
            return SELVI_INVALID("arrays[%zu] and arrays[%zu] are the same array", j, i);
    }
    return selvi_array_check_flat(arrays[i]);
}

selv_status selvi_array_set_check(const selv_context *context, selv_array *const *arrays, size_t count,
                                  bool *on_host) {
    if (count < 1 || count > SELV_MAX_EXCHANGE_ARRAYS)
        return SELVI_INVALID("count is %zu, outside 1 to %d", count, SELV_MAX_EXCHANGE_ARRAYS);
    if (!arrays) return SELVI_GIVEN(arrays);
    const selv_array *for_host = NULL, *for_device = NULL;
    for (size_t i = 0, slots = 0; i < count; i++) {
        const selv_status status = check_one(context, arrays, i);
        if (status) return status;
        if ((slots += arrays[i]->storage.slots) > SELV_MAX_EXCHANGE_ARRAYS)
            return SELVI_INVALID("the arrays have more than %d buffers", SELV_MAX_EXCHANGE_ARRAYS);
        if (!selvi_device_reaches(&context->device, selvi_array_space(arrays[i]))) for_host = arrays[i];
        if (!selvi_host_reaches(&context->device, selvi_array_space(arrays[i]))) for_device = arrays[i];
    }
    *on_host = for_host;
    if (!for_host || !for_device) return SELV_OK;
    return SELVI_INVALID(
        "\"%s\" is in host memory and \"%s\" in device memory, so that neither side reaches both",
        for_host->name, for_device->name);
}

void selvi_array_set_facts(selv_array *const *arrays, size_t count, selvi_facts *facts) {
    uint64_t records = 0, names = 0, order = 0;
    for (size_t i = 0; i < count; i++) {
        records = selvi_mix(records, (int64_t)selvi_element_hash(&arrays[i]->element));
        names += selvi_mix_text(0, arrays[i]->name);
        order = selvi_mix_text(order, arrays[i]->name);
    }
    selvi_fact(facts, "the number of arrays", (int64_t)count);
    selvi_fact_hashed(facts, "the arrays' records", records);
    /* Ranks are free to name their arrays differently. */
    selvi_fact_if(facts, names, "the order of the arrays, which have the same names on all of them", order);
}
