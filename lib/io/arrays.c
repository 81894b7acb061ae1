/* Writing and reading arrays and single values. */
#include "io/level.h"

#include <inttypes.h>

static bool is_replicated(const selvi_item *item) {
    return item->options.distribution == SELV_REPLICATED;
}

static int last_axis(const selv_array *array) {
    return array->footprint.axes - 1;
}

static uint64_t hash_shape(const selvi_item *item, const selv_array *array) {
    const selv_grid *const grid = selvi_grid_of(array);
    const selv_box own = selvi_array_own_box(array);
    uint64_t hash = selvi_mix(array->staggered, array->footprint.axes);
    if (grid) return selvi_mix(hash, (int64_t)grid->hash);
    for (int a = 0; a < last_axis(array) + is_replicated(item); a++) hash = selvi_mix(hash, own.hi[a]);
    return hash;
}

static selv_status start(selvi_item *item, const selv_array *array, const selv_item_options *options,
                         const selv_stream *stream, const char *call) {
    selv_status status = selvi_item_open(item, SELV_ITEM_ARRAY, call);
    if (!status) status = selvi_item_add_array(item, array, NULL, "array", stream);
    if (!status)
        status = selvi_item_pick(item, options,
                                 selvi_grid_of(array) ? SELV_PARTITIONED
                                 : array->is_value    ? SELV_REPLICATED
                                                      : SELV_DISTRIBUTION_DEFAULT);
    if (!status && selvi_grid_of(array) && is_replicated(item))
        status = SELVI_INVALID("\"%s\" is divided by its grid, so it cannot be SELV_REPLICATED", array->name);
    if (!status) selvi_fact_hashed(&item->facts, "the array's grid or extents", hash_shape(item, array));
    return selvi_item_agree(item, status);
}

/* Collective, for an array of no grid. Its status is this rank's alone. */
static selv_status map_stretch(const selvi_item *item, const selv_array *array, selvi_cell_map *map) {
    const selv_box own = selvi_array_own_box(array);
    int64_t first = 0, length = own.hi[last_axis(array)];
    const selv_status status =
        is_replicated(item) ? SELV_OK : selvi_join_ranks(item->world, length, &first, &length);
    return status ? status : selvi_cell_map_of_stretch(map, array->footprint.axes, &own, first, length);
}

static selv_status describe(const selvi_item *item, const selv_array *array, const selvi_cell_map *map) {
    const selv_grid *const grid = selvi_grid_of(array);
    const int axes = array->footprint.axes;
    int64_t extent[SELV_MAX_AXES], staggered[SELV_MAX_AXES];
    SELVI_EACH_AXIS(a) {
        staggered[a] = array->staggered >> a & 1;
        extent[a] = grid ? grid->partition.extent[a] : SELVI_MAX(map->shape[a] - staggered[a], 0);
    }
    const selv_status status = selvi_item_write_group(item, SELV_ITEM_ARRAY, axes, extent);
    return status ? status
                  : selvi_output_attribute(&item->file->output, item->name, "staggered", SELV_TYPE_I64, axes,
                                           staggered);
}

static selv_status write_array(const selvi_item *item, const selv_array *array, selv_stream *stream) {
    selvi_transfer transfer = {item->world, .replicated = is_replicated(item)};
    selv_status status = selvi_grid_of(array) ? SELV_OK : map_stretch(item, array, &transfer.map);
    if (!status) status = describe(item, array, &transfer.map);
    if (!status && selvi_grid_of(array)) status = selvi_level_write(item, array, &transfer.map);
    status = selvi_transfer_open(&transfer, status, &item->members, stream);
    if (!status) status = selvi_item_write_members(item, SELV_OK, &transfer, false);
    selvi_transfer_close(&transfer);
    return status;
}

selv_status selv_file_write(selv_file *file, const char *name, const selv_array *array,
                            const selv_item_options *options, selv_stream *stream) {
    selvi_item item = {file, name, .writing = true};
    const selv_status status = start(&item, array, options, stream, __func__);
    return SELVI_RESULT(selvi_item_close(&item, status ? status : write_array(&item, array, stream)));
}

static selv_status check_axes(const selvi_item *item, const selv_array *array) {
    const selv_item_info *const stored = item->stored;
    if (stored->axes != array->footprint.axes)
        return SELVI_INVALID("\"%s\" has %d ax%cs in the file, but the array has %d", item->name,
                             stored->axes, stored->axes == 1 ? 'i' : 'e', array->footprint.axes);
    for (int a = 0; a < stored->axes; a++) {
        if (stored->staggered[a] != (int)(array->staggered >> a & 1))
            return SELVI_INVALID("on axis %d \"%s\" is %sstaggered in the file, unlike the array", a,
                                 item->name, stored->staggered[a] ? "" : "not ");
    }
    if (selvi_grid_of(array) || !selvi_catalog_object(&item->file->catalog, item->name, ".boxes"))
        return SELV_OK;
    return SELVI_INVALID(
        "\"%s\" does not cover its grid, so only an array of a grid with its boxes can read it", item->name);
}

static selv_status check_extent(const selvi_item *item, const char *whose, int axis, int64_t extent) {
    if (extent == item->stored->extent[axis]) return SELV_OK;
    return SELVI_INVALID("on axis %d \"%s\" has %" PRId64 " cells in the file, but %s %" PRId64, axis,
                         item->name, item->stored->extent[axis], whose, extent);
}

/* A staggered axis has one point less if it is periodic. */
static selv_status check_points(const selvi_item *item, const selvi_cell_map *map) {
    const selv_item_info *const stored = item->stored;
    const selvi_object *const dataset =
        stored->member_count ? selvi_catalog_object(&item->file->catalog, item->name, stored->members->name)
                             : NULL;
    for (int a = 0; dataset && stored->box_count == 1 && dataset->shape.axes >= map->axes && a < map->axes;
         a++) {
        const int64_t points = dataset->shape.extent[map->axes - 1 - a];
        if (stored->staggered[a] && llabs(points - map->shape[a]) == 1 && !map->listed)
            return SELVI_INVALID(
                "the staggered axis %d of \"%s\" is %speriodic in the file, unlike the array's", a,
                item->name, points < map->shape[a] ? "" : "not ");
    }
    return SELV_OK;
}

static selv_status map_grid(const selvi_item *item, const selv_array *array, selvi_cell_map *map) {
    selv_status status = SELV_OK;
    for (int a = 0; !status && a <= last_axis(array); a++)
        status = check_extent(item, "the array's grid has", a, selvi_grid_of(array)->partition.extent[a]);
    return status ? status : selvi_level_read(item, array, map);
}

/* Collective. Says whether the array is to take its extents from the file. */
static selv_status is_empty_everywhere(const selvi_item *item, const selv_array *array, int *empty) {
    *empty = selvi_box_empty(&array->owned) && array->ownership == SELVI_OWN && !array->staggered;
    return SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, empty, 1, MPI_INT, MPI_MIN, item->world->comm);
}

/* The map of the cells that an empty array will have. */
static selv_status map_share(const selvi_item *item, selv_box *own, selvi_cell_map *map) {
    const selvi_world *const world = item->world;
    const int last = item->stored->axes - 1;
    const int64_t length = item->stored->extent[last];
    const int64_t first = is_replicated(item) ? 0 : selvi_share_start(world, length, world->rank);
    *own = selvi_box_line(1);
    for (int a = 0; a <= last; a++) own->hi[a] = item->stored->extent[a];
    if (!is_replicated(item)) own->hi[last] = selvi_share_start(world, length, world->rank + 1) - first;
    return selvi_cell_map_of_stretch(map, last + 1, own, first, length);
}

static selv_status map_same_shape(const selvi_item *item, const selv_array *array, selvi_cell_map *map) {
    selv_status status = map_stretch(item, array, map);
    for (int a = 0; !status && a <= last_axis(array); a++)
        status = check_extent(item,
                              a == last_axis(array) && !is_replicated(item) ? "the ranks' parts add up to"
                                                                            : "the array has",
                              a, map->shape[a] - (array->staggered >> a & 1));
    return status;
}

static selv_status read_array(const selvi_item *item, selv_array *array, selv_stream *stream) {
    selvi_transfer transfer = {item->world, true, .replicated = is_replicated(item)};
    selv_box share = {{0}, {0}};
    int resizes = 0;
    selv_status status = check_axes(item, array);
    if (!status && !selvi_grid_of(array)) status = is_empty_everywhere(item, array, &resizes);
    if (!status)
        status = resizes ? map_share(item, &share, &transfer.map)
                         : (selvi_grid_of(array) ? map_grid : map_same_shape)(item, array, &transfer.map);
    if (!status) status = check_points(item, &transfer.map);
    if (!status) status = selvi_item_check_members(item, &transfer.map);
    if (!status && resizes) status = selvi_array_check_movable(array, 0);
    status = selvi_item_agree(item, status);
    if (!status)
        status =
            selvi_transfer_open(&transfer, resizes ? selv_array_resize(array, share.hi, stream) : SELV_OK,
                                &item->members, stream);
    if (!status) status = selvi_item_read_members(item, &transfer, &item->members);
    selvi_transfer_close(&transfer);
    return status;
}

selv_status selv_file_read(selv_file *file, const char *name, selv_array *array,
                           const selv_item_options *options, selv_stream *stream) {
    selvi_item item = {file, name, .writing = false};
    const selv_status status = start(&item, array, options, stream, __func__);
    return SELVI_RESULT(selvi_item_close(&item, status ? status : read_array(&item, array, stream)));
}
