/* Turns the caller's picks into runs of scalars. */
#include "exchange/packer.h"

/* Adds the pick's sides to `wanted`, which has an entry for each byte of the record. */
static selv_status apply_pick(const selvi_element *element, selv_pick pick, size_t index,
                              selv_sides *wanted) {
    selv_status status = selvi_element_member(element, &pick.member);
    if (!status) status = selvi_sides_read(&pick.sides, "sides");
    if (status) return SELVI_INVALID("options->picks[%zu]: %s", index, selvi_cause());
    for (size_t byte = 0; byte < pick.member.size; byte++) wanted[pick.member.offset + byte] |= pick.sides;
    return SELV_OK;
}

static selv_status add_runs(const selvi_runs *runs, uint32_t array, const selv_sides *wanted,
                            selvi_items *items) {
    SELVI_EACH(run, runs) {
        const int size = selvi_type_size(run->type);
        for (int32_t first = 0, end = 0; first < run->count; first = end) {
            const int32_t offset = run->offset + first * size;
            while (end < run->count && (!wanted || wanted[run->offset + end * size] == wanted[offset])) end++;
            const selvi_item item = {
                array, {run->type, offset, end - first}, wanted ? wanted[offset] : SELVI_ALL_SIDES};
            if (item.sides && SELVI_PUSH(items, item)) return SELV_ERR_MEMORY;
        }
    }
    return SELV_OK;
}

static selv_status pick_from(const selvi_element *element, uint32_t array,
                             const selv_exchange_options *options, bool combines, selvi_items *items) {
    selv_sides *wanted = NULL;
    selv_status status = SELV_OK;
    for (size_t p = 0; !status && p < options->pick_count; p++) {
        if (options->picks[p].array != array) continue;
        if (!wanted) status = SELVI_NEW(wanted, (size_t)element->size);
        if (!status) status = apply_pick(element, options->picks[p], p, wanted);
    }
    /* Unlisted bytes have no type, so an exchange that combines leaves them alone. */
    if (!status) status = add_runs(combines ? &element->runs : &element->all_runs, array, wanted, items);
    free(wanted);
    return status;
}

selv_status selvi_items_pick(selv_array *const *arrays, size_t count, const selv_exchange_options *options,
                             bool combines, selvi_items *items) {
    if (options->pick_count && !options->picks) return SELVI_GIVEN(options->picks);
    if (combines && options->picks && !options->pick_count)
        return SELVI_INVALID(
            "options->picks is given, but options->pick_count is 0, so all members would be accumulated");
    if (options->pick_count > INT32_MAX)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "options has 2^31 picks or more");
    for (size_t p = 0; p < options->pick_count; p++) {
        if (options->picks[p].array >= count)
            return SELVI_INVALID("options->picks[%zu] names array %zu of %zu", p, options->picks[p].array,
                                 count);
    }
    selv_status status = SELV_OK;
    for (uint32_t array = 0; !status && array < count; array++)
        status = pick_from(&arrays[array]->element, array, options, combines, items);
    return status;
}
