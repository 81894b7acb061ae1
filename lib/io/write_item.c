/* Writing an item's group, and the dataset of each member. */
#include "io/file.h"

void selvi_item_path(const selvi_item *item, const char *member, char path[SELVI_OBJECT_PATH]) {
    snprintf(path, SELVI_OBJECT_PATH, "%s/%s", item->name, member);
}

selv_status selvi_item_write_group(const selvi_item *item, selv_item_kind kind, int axes,
                                   const int64_t *extent) {
    selvi_output *const output = &item->file->output;
    selv_status status = selvi_output_group(output, item->name);
    if (!status) status = selvi_output_text_attribute(output, item->name, "kind", selvi_kind_word(kind));
    return status ? status
                  : selvi_output_attribute(output, item->name, "extent", SELV_TYPE_I64, axes, extent);
}

/* Runs the transfer, and gives all ranks the checksum of the whole dataset. */
static selv_status run(const selvi_item *item, selvi_transfer *transfer, const selvi_io_member *member,
                       selvi_dataset *dataset) {
    char values[SELVI_CAUSE_SIZE];
    selvi_facts facts = item->facts;
    if (transfer->replicated && item->world->rank) dataset->offset = SELVI_NOWHERE;
    selv_status status = transfer->run(transfer, member, dataset);
    if (!status) status = selvi_array_take_fault(member->array);
    snprintf(values, sizeof values,
             "the member %s of \"%s\"; if each has its own part, write it as SELV_PARTITIONED",
             member->unlisted ? "that the record does not list" : member->name, item->name);
    if (transfer->replicated) selvi_fact_hashed(&facts, values, dataset->checksum.ordered);
    status = selvi_agree(item->world, status, &facts);
    if (status || transfer->replicated) return status;
    return SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, &dataset->checksum, 2, MPI_UINT64_T, MPI_SUM,
                     item->world->comm);
}

static selv_status write_checksums(selvi_output *output, const char *path, selvi_checksum sum,
                                   bool unordered) {
    const selv_status status = selvi_output_attribute(output, path, "checksum", SELV_TYPE_U64, 0,
                                                      unordered ? &sum.unordered : &sum.ordered);
    return status || !unordered
               ? status
               : selvi_output_attribute(output, path, "ordered_checksum", SELV_TYPE_U64, 0, &sum.ordered);
}

selv_status selvi_item_write_member(const selvi_item *item, selv_status status, selvi_transfer *transfer,
                                    const selvi_io_member *member, bool unordered) {
    selvi_output *const output = &item->file->output;
    const selvi_shape shape = selvi_cell_map_shape(&transfer->map, member->type, member->components);
    char path[SELVI_OBJECT_PATH];
    selvi_dataset dataset;
    selvi_item_path(item, member->name, path);
    status = selvi_output_dataset(output, status, path, &shape, member->components, &dataset);
    if (!status) status = run(item, transfer, member, &dataset);
    return status ? status
                  : selvi_item_agree(item, write_checksums(output, path, dataset.checksum, unordered));
}

/* Unlisted bytes are mostly padding. A first pass that writes nothing finds out whether they are all zero. */
static selv_status write_unlisted(const selvi_item *item, selvi_transfer *transfer,
                                  const selvi_io_member *member, bool unordered) {
    selvi_dataset trial = {.offset = SELVI_NOWHERE, .type = member->type, .components = member->components};
    const selv_status status = run(item, transfer, member, &trial);
    if (status || !(trial.checksum.ordered | trial.checksum.unordered)) return status;
    return selvi_item_write_member(item, SELV_OK, transfer, member, unordered);
}

selv_status selvi_item_write_members(const selvi_item *item, selv_status status, selvi_transfer *transfer,
                                     bool unordered) {
    status = selvi_item_agree(item, status);
    SELVI_EACH(member, &item->members) {
        if (status) break;
        status = member->unlisted ? write_unlisted(item, transfer, member, unordered)
                                  : selvi_item_write_member(item, SELV_OK, transfer, member, unordered);
    }
    return status;
}
