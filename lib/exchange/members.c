/* Turns the caller's picks into runs of scalars. */
#include "exchange/packer.h"

#include <string.h>

/* Adds the pick's sides to `wanted`, which has an entry for each scalar of the runs. */
static selv_status apply_pick(const selv_array *array, const selvi_runs *runs, selv_pick pick, size_t index,
                              selvi_sides *wanted) {
    selvi_sides sides;
    selv_status status = selvi_element_member(&array->element, &pick.member);
    if (!status)
        status = selvi_sides_read((selvi_given_sides){pick.sides, pick.offsets, pick.offset_count},
                                  array->footprint.axes, "", &sides);
    if (status) return SELVI_INVALID("options->picks[%zu]: %s", index, selvi_cause());
    SELVI_EACH(run, runs) {
        for (selvi_run rest = *run; rest.count; rest = selvi_run_after(rest, 1), wanted++) {
            if ((size_t)rest.offset - pick.member.offset < pick.member.size) selvi_sides_join(wanted, &sides);
        }
    }
    return SELV_OK;
}

static selv_status add_runs(const selvi_runs *runs, uint32_t array, const selvi_sides *wanted,
                            selvi_items *items) {
    SELVI_EACH(run, runs) {
        for (int32_t first = 0, end = 0; first < run->count; first = end) {
            while (end < run->count && (!wanted || memcmp(&wanted[end], &wanted[first], sizeof *wanted) == 0))
                end++;
            const selvi_item item = {array,
                                     {run->type, selvi_run_after(*run, first).offset, end - first},
                                     wanted ? wanted[first] : selvi_all_sides()};
            if (selvi_sides_have(&item.sides, SELVI_CENTRE) && SELVI_PUSH(items, item))
                return SELV_ERR_MEMORY;
        }
        if (wanted) wanted += run->count;
    }
    return SELV_OK;
}

/* Unlisted bytes have no type, so an exchange that combines leaves them alone. */
static selv_status pick_from(const selv_array *array, uint32_t index, const selv_exchange_options *options,
                             bool combines, selvi_items *items) {
    const selvi_runs *const runs = combines ? &array->element.runs : &array->element.all_runs;
    selvi_sides *wanted = NULL;
    size_t scalars = 0;
    selv_status status = SELV_OK;
    SELVI_EACH(run, runs) scalars += (size_t)run->count;
    for (size_t p = 0; !status && p < options->pick_count; p++) {
        if (options->picks[p].array != index) continue;
        if (!wanted) status = SELVI_NEW(wanted, scalars);
        if (!status) status = apply_pick(array, runs, options->picks[p], p, wanted);
    }
    if (!status) status = add_runs(runs, index, wanted, items);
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
        status = pick_from(arrays[array], array, options, combines, items);
    return status;
}
