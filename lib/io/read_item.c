/* Matching an item's members with its datasets, reading them, and comparing their checksums. */
#include "io/file.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_BROADCAST = 1 << 30 };

selv_status selvi_item_damaged(const selvi_item *item, const char *member, const char *cause) {
    return SELVI_FAIL(SELV_ERR_FORMAT, "\"%.200s\" is damaged: \"%.200s%s%.200s\" %s", item->file->input.path,
                      item->name, *member ? "/" : "", member, cause);
}

static const selvi_object *object_of(const selvi_item *item, const char *member) {
    return selvi_catalog_object(&item->file->catalog, item->name, member);
}

static selv_status check_readable(const selvi_item *item, const char *member) {
    const selvi_object *const stored = object_of(item, member);
    if (!stored) return selvi_item_damaged(item, member, "is missing");
    if (!stored->has_checksum) return selvi_item_damaged(item, member, "has no checksum");
    if (!stored->shape.type)
        return selvi_item_damaged(item, member, "has a type or a shape that Selvage does not write");
    if (stored->is_contiguous) return SELV_OK;
    return SELVI_FAIL(SELV_ERR_FORMAT,
                      "\"%.400s\" has been compressed or cut into chunks; make a plain copy with "
                      "h5repack -f NONE -l CONTI",
                      item->file->input.path);
}

static selv_status refuse_missing(const selvi_item *item, const char *member) {
    char known[SELVI_CAUSE_SIZE / 4] = "";
    for (size_t m = 0; m < item->stored->member_count; m++)
        selvi_append(known, sizeof known, "%s%s", m ? ", " : "", item->stored->members[m].name);
    return SELVI_INVALID(
        "\"%.200s\" has no member \"%.200s\" in the file, only %s; options->members can pick those to read%s",
        item->name, member, known,
        item->stored->kind == SELV_ITEM_SWARM ? ", and a swarm's later arrays are found by their names" : "");
}

selv_status selvi_item_check_member(const selvi_item *item, const selvi_cell_map *map,
                                    const selvi_io_member *member) {
    const selvi_object *const stored = object_of(item, member->name);
    if (!stored && member->unlisted) return SELV_OK;
    if (!stored && *member->name != '.') return refuse_missing(item, member->name);
    const selv_status status = check_readable(item, member->name);
    if (status || !stored) return status;
    const selvi_shape *const shape = &stored->shape, cells = selvi_cell_map_shape(map, member->type, 1);
    if (shape->axes < cells.axes || shape->axes > cells.axes + 1 ||
        memcmp(shape->extent, cells.extent, (size_t)cells.axes * sizeof *cells.extent) != 0)
        return selvi_item_damaged(item, member->name, "does not have the shape of its item");
    const int64_t components = shape->axes > cells.axes ? shape->extent[cells.axes] : 1;
    if (shape->type == member->type && components == member->components) return SELV_OK;
    return SELVI_INVALID("the member \"%s\" of \"%s\" is %" PRId64 " x %s in the file, but %" PRId64
                         " x %s in the array",
                         member->name, item->name, components, selvi_type_name(shape->type),
                         member->components, selvi_type_name(member->type));
}

selv_status selvi_item_check_members(const selvi_item *item, const selvi_cell_map *map) {
    selv_status status = SELV_OK;
    for (size_t m = 0; !status && m < item->members.count; m++)
        status = selvi_item_check_member(item, map, &item->members.at[m]);
    return status;
}

selvi_dataset selvi_item_dataset(const selvi_item *item, const selvi_io_member *member) {
    const selvi_object *const stored = object_of(item, member->name);
    return (selvi_dataset){&item->file->input, stored ? stored->offset : SELVI_NOWHERE, member->type,
                           .components = member->components};
}

static selv_status compare(const selvi_item *item, const char *member, selvi_checksum ours) {
    const selvi_object *const stored = object_of(item, member);
    if (!stored || (ours.ordered == stored->checksum.ordered &&
                    (!stored->has_both_checksums || ours.unordered == stored->checksum.unordered)))
        return SELV_OK;
    return selvi_item_damaged(item, member, "does not have the checksum that was written");
}

selv_status selvi_item_verify(const selvi_item *item, selv_status status, const selvi_io_member *member,
                              selvi_checksum ours, bool replicated) {
    status = selvi_item_agree(item, status);
    if (status) return status;
    if (!replicated)
        status = SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, &ours, 2, MPI_UINT64_T, MPI_SUM, item->world->comm);
    return selvi_item_agree(item, status ? status : compare(item, member->name, ours));
}

selv_status selvi_item_read_members(const selvi_item *item, selvi_transfer *transfer,
                                    const selvi_io_members *members) {
    selv_status status = SELV_OK;
    for (size_t m = 0; !status && m < members->count; m++) {
        selvi_dataset dataset = selvi_item_dataset(item, &members->at[m]);
        status = transfer->run(transfer, &members->at[m], &dataset);
        status = selvi_item_verify(item, status, &members->at[m], dataset.checksum, transfer->replicated);
    }
    return status;
}

static selv_status read_whole(const selvi_item *item, const selvi_object *stored, char *values,
                              int64_t bytes) {
    selvi_dataset dataset = {&item->file->input, stored->offset, stored->shape.type, .components = 1};
    const selv_status status = selvi_dataset_read(&dataset, 0, values, bytes / selvi_type_size(dataset.type));
    return status ? status : compare(item, stored->member, dataset.checksum);
}

selv_status selvi_item_read_values(const selvi_item *item, selv_status status, const char *member,
                                   char **values) {
    int64_t bytes = 0;
    if (!status) status = check_readable(item, member);
    const selvi_object *const stored = status ? NULL : object_of(item, member);
    if (stored) selvi_shape_bytes(&stored->shape, &bytes);
    if (!status) status = SELVI_NEW(*values, (size_t)bytes);
    if (!status && stored && !item->world->rank) status = read_whole(item, stored, *values, bytes);
    status = selvi_item_agree(item, status);
    for (int64_t done = 0; !status && done < bytes; done += LONGEST_BROADCAST)
        status = SELVI_MPI(MPI_Bcast, *values + done, (int)SELVI_MIN(bytes - done, LONGEST_BROADCAST),
                           MPI_BYTE, 0, item->world->comm);
    return status;
}
