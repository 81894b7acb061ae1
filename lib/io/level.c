#include "io/level.h"

#include <inttypes.h>
#include <string.h>

/* Each box is its lower and then its upper corner. */
static selv_status write_boxes(const selvi_item *item, const char *name, int axes, const selvi_boxes *boxes) {
    const selvi_shape shape = {SELV_TYPE_I64, 3, .extent = {(int64_t)boxes->count, 2, axes}};
    const size_t bytes = (size_t)axes * sizeof(int64_t);
    char path[SELVI_OBJECT_PATH], *corners = NULL;
    if (SELVI_NEW(corners, 2 * boxes->count * bytes)) return SELV_ERR_MEMORY;
    for (size_t n = 0; n < boxes->count; n++) {
        memcpy(corners + 2 * n * bytes, boxes->at[n].lo, bytes);
        memcpy(corners + (2 * n + 1) * bytes, boxes->at[n].hi, bytes);
    }
    selvi_item_path(item, name, path);
    const selv_status status = selvi_output_values(&item->file->output, path, &shape, corners, true);
    free(corners);
    return status;
}

static selv_status write_grid_boxes(const selvi_item *item, const selvi_partition *partition) {
    selvi_boxes boxes = {0};
    selv_status status = SELV_OK;
    for (int32_t number = 0; !status && number < partition->count; number++)
        status = SELVI_PUSH(&boxes, selvi_partition_box(partition, number));
    if (!status) status = write_boxes(item, ".boxes", partition->axes, &boxes);
    free(boxes.at);
    return status;
}

selv_status selvi_level_write(const selvi_item *item, const selv_array *array, selvi_cell_map *map) {
    const selv_grid *const grid = selvi_grid_of(array);
    selvi_boxes points = {0};
    *map = selvi_cell_map_of_grid(array);
    if (!grid->partition.has_gaps) return selvi_cell_map_find_parts(map, array, NULL);
    selv_status status = selvi_list_points(grid, array->staggered, &points);
    if (!status && !grid->rank) status = write_grid_boxes(item, &grid->partition);
    if (!status && !grid->rank && array->staggered) status = write_boxes(item, ".points", map->axes, &points);
    if (!status) status = selvi_cell_map_find_parts(map, array, &points);
    free(points.at);
    return status;
}

static bool take_box(const selv_item_info *stored, const char *corners, selv_box *box) {
    const size_t bytes = (size_t)stored->axes * sizeof(int64_t);
    bool inside = true;
    *box = selvi_box_line(1);
    memcpy(box->lo, corners, bytes);
    memcpy(box->hi, corners + bytes, bytes);
    for (int a = 0; a < stored->axes; a++)
        inside &= box->lo[a] >= 0 && box->lo[a] <= box->hi[a] &&
                  box->hi[a] <= stored->extent[a] + stored->staggered[a];
    return inside;
}

static selv_status read_boxes(const selvi_item *item, selv_status status, const char *name,
                              selvi_boxes *boxes) {
    const selvi_object *const stored =
        status ? NULL : selvi_catalog_object(&item->file->catalog, item->name, name);
    const selvi_shape shape = stored ? stored->shape : (selvi_shape){0};
    char *corners = NULL;
    if (!status && (shape.type != SELV_TYPE_I64 || shape.axes != 3 || shape.extent[1] != 2 ||
                    shape.extent[2] != item->stored->axes || shape.extent[0] > SELVI_MOST_BOXES))
        status = selvi_item_damaged(item, name, "is not a list of boxes");
    if (!status) status = SELVI_NEW(boxes->at, boxes->count = (size_t)shape.extent[0]);
    status = selvi_still_failed(status, selvi_item_read_values(item, status, name, &corners));
    for (size_t n = 0; !status && n < boxes->count; n++) {
        if (!take_box(item->stored, corners + 2 * n * (size_t)shape.extent[2] * sizeof(int64_t),
                      &boxes->at[n]))
            status = selvi_item_damaged(item, name, "has a box outside its grid");
    }
    free(corners);
    return status;
}

static bool has_gaps(const selvi_item *item) {
    return selvi_catalog_object(&item->file->catalog, item->name, ".boxes");
}

/* Collective. Each of the array's points has to be in the file, and there may be no others. */
static selv_status check_cover(const selvi_item *item, selv_status status, const selvi_cell_map *map) {
    selvi_cover cover = {0};
    status = selvi_item_agree(item, status);
    if (!status) status = selvi_cell_map_count(map, item->world, &cover);
    if (status || cover.same) return status;
    return SELVI_INVALID("\"%s\" covers %" PRId64 " cells in the file and the array %" PRId64
                         ", of which %" PRId64 " are the same; selv_file_read_boxes() gives the stored boxes",
                         item->name, map->cells, cover.owned, cover.shared);
}

selv_status selvi_level_read(const selvi_item *item, const selv_array *array, selvi_cell_map *map) {
    selvi_boxes points = {0};
    *map = selvi_cell_map_of_grid(array);
    selv_status status = has_gaps(item)
                             ? read_boxes(item, SELV_OK, array->staggered ? ".points" : ".boxes", &points)
                             : SELV_OK;
    if (!status) {
        status = selvi_cell_map_find_parts(map, array, has_gaps(item) ? &points : NULL);
        status = check_cover(item, status, map);
    }
    free(points.at);
    return status;
}

selv_status selv_file_read_boxes(selv_file *file, const char *name, selv_box *boxes, int64_t count) {
    selvi_item item = {file, name, .writing = false};
    selvi_boxes read = {0};
    selv_status status = selvi_item_open(&item, SELV_ITEM_ARRAY, __func__);
    if (!status && count != item.stored->box_count)
        status = SELVI_INVALID("count is %" PRId64 ", but the box_count of \"%s\" is %" PRId64, count, name,
                               item.stored->box_count);
    if (!status && count) status = SELVI_GIVEN(boxes);
    status = selvi_item_agree(&item, status);
    if (!status && has_gaps(&item)) {
        status = read_boxes(&item, SELV_OK, ".boxes", &read);
        for (size_t n = 0; !status && n < read.count; n++)
            boxes[n] = selvi_box_reported(read.at[n], item.stored->axes);
    } else if (!status) {
        *boxes = selvi_box_reported(selvi_box_line(1), item.stored->axes);
        memcpy(boxes->hi, item.stored->extent, (size_t)item.stored->axes * sizeof(int64_t));
    }
    free(read.at);
    return SELVI_RESULT(selvi_item_close(&item, status));
}
