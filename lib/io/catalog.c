/* What a checkpoint holds. Rank 0 lists it once, so that every later question is local. */
#include "base/options.h"
#include "io/file.h"

#include <string.h>

const char *selvi_kind_word(selv_item_kind kind) {
    return kind == SELV_ITEM_ARRAY ? "array" : kind == SELV_ITEM_SWARM ? "swarm" : "jagged";
}

const selvi_object *selvi_catalog_object(const selvi_catalog *catalog, const char *item, const char *member) {
    SELVI_EACH(object, &catalog->objects) {
        if (strcmp(object->item, item) == 0 && strcmp(object->member, member) == 0) return object;
    }
    return NULL;
}

static selv_item_info describe_values(const selvi_object *dataset) {
    const selvi_shape *const shape = &dataset->shape;
    if (shape->text_bytes)
        return (selv_item_info){dataset->item, SELV_ITEM_TEXT, 1, .extent = {shape->text_bytes - 1}};
    return (selv_item_info){dataset->item, shape->type && shape->axes <= 1 ? SELV_ITEM_NUMBERS : 0, 1,
                            .extent = {shape->axes ? shape->extent[0] : 1}, .type = shape->type};
}

/* Its kind is 0 if the attributes make no sense. */
static selv_item_info describe_group(const selvi_object *group) {
    selv_item_info info = {.name = group->item, .axes = group->axes};
    bool valid = group->axes > 0 && group->dropped >= 0;
    for (int a = 0; a < group->axes; a++) {
        valid &= group->extent[a] >= 0 && group->extent[a] <= SELVI_MAX_INDEX;
        info.extent[a] = group->extent[a];
        info.staggered[a] = group->staggered[a] != 0;
    }
    for (selv_item_kind kind = SELV_ITEM_ARRAY; valid && kind <= SELV_ITEM_JAGGED; kind++) {
        if (strcmp(group->kind, selvi_kind_word(kind)) == 0) info.kind = kind;
    }
    memcpy(info.lo, group->lo, sizeof group->lo);
    memcpy(info.hi, group->hi, sizeof group->hi);
    info.box_count = info.kind == SELV_ITEM_ARRAY;
    return info;
}

/* The datasets whose names start with a dot are the format's own. They come first. */
static void describe_members(const selvi_object *datasets, size_t count, selv_item_info *item,
                             selv_member_info *members) {
    int axes = item->axes;
    item->members = members;
    for (const selvi_object *dataset = datasets; dataset < datasets + count; dataset++) {
        if (strcmp(dataset->member, ".boxes") != 0) continue;
        item->box_count = dataset->shape.extent[0];
        axes = 1;
    }
    for (const selvi_object *dataset = datasets; dataset < datasets + count; dataset++) {
        const selvi_shape *const shape = &dataset->shape;
        if (*dataset->member != '.' && dataset->has_checksum)
            members[item->member_count++] = (selv_member_info){dataset->member, shape->type,
                                                               shape->axes > axes ? shape->extent[axes] : 1};
    }
}

static selv_status describe_items(selvi_catalog *catalog, const selvi_raw_file *file) {
    const selvi_object *const objects = catalog->objects.at;
    const size_t count = catalog->objects.count;
    if (SELVI_NEW(catalog->items, count) || SELVI_NEW(catalog->members, count)) return SELV_ERR_MEMORY;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        selv_item_info *const item = &catalog->items[catalog->item_count++];
        while (end < count && *objects[end].member) end++;
        *item = (*objects[first].kind ? describe_group : describe_values)(&objects[first]);
        if (!item->kind)
            return SELVI_FAIL(SELV_ERR_FORMAT,
                              "\"%.400s\" is damaged: the description of \"%s\" has been altered", file->path,
                              item->name);
        describe_members(objects + first + 1, end - first - 1, item, catalog->members + first);
    }
    return SELV_OK;
}

selv_status selvi_catalog_load(selvi_catalog *catalog, selvi_world *world, const selvi_raw_file *file,
                               const selvi_facts *facts) {
    selvi_objects *const objects = &catalog->objects;
    selv_status status = world->rank ? SELV_OK : selvi_metadata_list(file, &catalog->version, objects);
    if (objects->count > INT_MAX / sizeof *objects->at)
        status = SELVI_FAIL(SELV_ERR_OVERFLOW, "\"%.400s\" has too many datasets", file->path);
    int64_t head[] = {catalog->version, status ? 0 : (int64_t)objects->count};
    const selv_status sent = SELVI_MPI(MPI_Bcast, head, 2, MPI_INT64_T, 0, world->comm);
    catalog->version = head[0];
    if (!status) status = sent;
    if (!status && world->rank) status = SELVI_NEW(objects->at, objects->count = (size_t)head[1]);
    status = selvi_agree(world, status, facts);
    if (status) return status;
    status = SELVI_MPI(MPI_Bcast, objects->at, (int)(objects->count * sizeof *objects->at), MPI_BYTE, 0,
                       world->comm);
    return selvi_agree(world, status ? status : describe_items(catalog, file), facts);
}

void selvi_catalog_finish(selvi_catalog *catalog) {
    free(catalog->objects.at);
    free(catalog->items);
    free(catalog->members);
}

static selv_status check_reading(const selv_file *file) {
    if (!file) return SELVI_GIVEN(file);
    return file->writing
               ? SELVI_FAIL(SELV_ERR_STATE, "the file is being written; close it, and open it to read it")
               : SELV_OK;
}

selv_status selvi_file_find(const selv_file *file, const char *name, const selv_item_info **info) {
    char known[SELVI_CAUSE_SIZE / 3] = "";
    const selv_status status = check_reading(file);
    if (status || !name) return status ? status : SELVI_GIVEN(name);
    for (size_t n = 0; n < file->catalog.item_count; n++) {
        *info = &file->catalog.items[n];
        if (strcmp((*info)->name, name) == 0) return SELV_OK;
        selvi_append(known, sizeof known, "%s\"%s\"", n ? ", " : "", (*info)->name);
    }
    return SELVI_INVALID("\"%.200s\" has no item \"%.255s\"; it has %s", file->input.path, name,
                         *known ? known : "none");
}

selv_status selv_file_find(const selv_file *file, const char *name, selv_item_info *info) {
    const selv_item_info *found = NULL;
    const selv_status status = selvi_file_find(file, name, &found);
    return SELVI_RESULT(status ? status : SELVI_WRITE(info, found));
}

selv_status selv_file_query(const selv_file *file, selv_file_info *info) {
    const selv_status status = check_reading(file);
    if (status) return SELVI_RESULT(status);
    const selv_file_info ours = {(int)file->catalog.version, file->catalog.items, file->catalog.item_count};
    return SELVI_RESULT(SELVI_WRITE(info, &ours));
}
