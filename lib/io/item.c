/* The start and the end of a call on one item. */
#include "base/options.h"
#include "io/file.h"

static const char *const kind_names[] = {"", "an array", "a swarm", "a jagged array", "numbers", "a text"};

static selv_status find_stored(selvi_item *item, selv_item_kind kind) {
    const selv_status status = selvi_file_find(item->file, item->name, &item->stored);
    if (status || item->stored->kind == kind) return status;
    return SELVI_INVALID("\"%s\" is %s in the file, and not %s", item->name, kind_names[item->stored->kind],
                         kind_names[kind]);
}

static selv_status check_writing(const selv_file *file) {
    if (!file->writing) return SELVI_FAIL(SELV_ERR_STATE, "the file is open for reading");
    return file->failure.status
               ? SELVI_FAIL(file->failure.status, "an earlier write has failed: %s", file->failure.cause)
               : SELV_OK;
}

selv_status selvi_item_open(selvi_item *item, selv_item_kind kind, const char *call) {
    const selv_file *const file = item->file;
    item->facts = selvi_facts_of(call);
    selv_status status = file ? selvi_world_for_collective(file->context, &item->world) : SELVI_GIVEN(file);
    if (!status) status = item->writing ? check_writing(file) : find_stored(item, kind);
    if (!status) status = selvi_check_name(item->name, "the name");
    if (status) return status;
    selvi_fact_hashed(&item->facts, "the file",
                      selvi_mix_text(0, file->writing ? file->output.partial : file->input.path));
    selvi_fact_hashed(&item->facts, "the name", selvi_mix_text(0, item->name));
    return SELV_OK;
}

selv_status selvi_item_close(selvi_item *item, selv_status status) {
    selvi_members_finish(&item->members);
    if (item->file && item->writing && !item->file->failure.status)
        item->file->failure = selvi_failure_of(status);
    return status;
}

selv_status selvi_item_add_array(selvi_item *item, const selv_array *array, const char *prefix,
                                 const char *what, const selv_stream *stream) {
    selv_status status = selvi_array_check_any_boxes(array, stream, what);
    if (status) return status;
    if (array->context != item->file->context)
        return SELVI_INVALID("%s and the file are of different contexts", what);
    status = (item->writing ? selvi_array_check_readable : selvi_array_check_writable)(
        array, SELV_WHOLE, array->boxes ? NULL : &array->owned);
    if (!status) status = selvi_members_add(&item->members, array, prefix);
    return status ? status : selvi_members_add_unlisted(&item->members, array, prefix);
}

selv_status selvi_item_pick(selvi_item *item, const selv_item_options *options, selv_distribution natural) {
    selv_item_options *const given = &item->options;
    *given = SELVI_OR_DEFAULTS(options);
    selv_status status = selvi_check_range("options->distribution", given->distribution, SELV_PARTITIONED);
    if (!given->distribution) given->distribution = natural;
    if (!given->distribution)
        return SELVI_INVALID(
            "\"%s\" belongs to no grid, so options->distribution has to say whether every rank has "
            "the same (SELV_REPLICATED) or a part (SELV_PARTITIONED)",
            item->members.count ? item->members.at->array->name : item->name);
    if (!status) status = selvi_members_pick(&item->members, given->members, given->member_count);
    selvi_fact_hashed(&item->facts, "options->distribution", given->distribution);
    selvi_fact_hashed(&item->facts, "the members", selvi_members_hash(&item->members));
    return status;
}
