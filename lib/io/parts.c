#include "io/parts.h"

#include "grid/cover.h"

#include <string.h>

static int64_t extent_of(const selv_box *box, int axis) {
    return box->hi[axis] - box->lo[axis];
}

uint64_t selvi_index_in(const int64_t shape[SELV_MAX_AXES], const int64_t at[SELV_MAX_AXES]) {
    uint64_t index = 0;
    for (int a = SELV_MAX_AXES - 1; a >= 0; a--) index = index * (uint64_t)shape[a] + (uint64_t)at[a];
    return index;
}

/* Appends the cells `cells` of a stored box that starts at the cell `start` of the dataset. Both are in
 * global indices, and `origin` is the local index 0. */
static selv_status add_part(selvi_cell_map *map, size_t box, const int64_t origin[SELV_MAX_AXES],
                            const selv_box *cells, const selv_box *stored, int64_t start) {
    selvi_io_part part = {
        box, selvi_box_moved(*cells, origin, -1), {.start = start}, selvi_index_in(map->shape, cells->lo)};
    if (selvi_box_empty(cells)) return SELV_OK;
    SELVI_EACH_AXIS(a) {
        part.place.extent[a] = extent_of(cells, a);
        part.place.stride[a] = a ? part.place.stride[a - 1] * extent_of(stored, a - 1) : 1;
        part.place.start += (cells->lo[a] - stored->lo[a]) * part.place.stride[a];
    }
    return SELVI_PUSH(&map->parts, part);
}

static selv_box whole_shape(const selvi_cell_map *map) {
    selv_box all = {{0}, {0}};
    memcpy(all.hi, map->shape, sizeof map->shape);
    return all;
}

selvi_cell_map selvi_cell_map_of_grid(const selv_array *array) {
    const selvi_partition *const partition = &selvi_grid_of(array)->partition;
    selvi_cell_map map = {.axes = partition->axes, .copies = 1};
    SELVI_EACH_AXIS(a)
        map.shape[a] = partition->extent[a] + (array->staggered >> a & 1 && !partition->period[a]);
    return map;
}

/* The boxes of a dataset, and the cell at which each starts. */
typedef struct stored_boxes {
    selvi_box_tree tree;
    int64_t *starts;
} stored_boxes;

static selv_status index_boxes(stored_boxes *stored, selvi_cell_map *map, const selv_box *boxes,
                               size_t count) {
    selv_status status = selvi_box_tree_init(&stored->tree, map->axes, (int64_t)count);
    if (!status) status = SELVI_NEW(stored->starts, count);
    for (size_t n = 0; !status && n < count; n++) {
        int64_t cells = map->copies;
        SELVI_EACH_AXIS(a) {
            if (!selvi_scale(&cells, extent_of(&boxes[n], a)) || cells > SELVI_MAX_INDEX - map->cells)
                return SELVI_FAIL(SELV_ERR_OVERFLOW, "the array has too many cells for a file");
        }
        selvi_box_tree_set(&stored->tree, (int64_t)n, &boxes[n]);
        stored->starts[n] = map->cells;
        map->cells += cells;
    }
    return status ? status : selvi_box_tree_build(&stored->tree);
}

static selv_status add_overlaps(selvi_cell_map *map, const stored_boxes *stored, size_t box,
                                const int64_t origin[SELV_MAX_AXES], const selv_box *points) {
    selvi_box_numbers found = {0};
    map->owned += map->copies * selvi_box_volume(points);
    selv_status status = selvi_box_tree_find(&stored->tree, points, false, &found);
    SELVI_EACH(number, &found) {
        const selv_box theirs = selvi_box_tree_box(&stored->tree, *number),
                       both = selvi_box_overlap(points, &theirs);
        for (int64_t n = 0; !status && n < map->copies; n++)
            status = add_part(map, box, origin, &both, &theirs,
                              stored->starts[*number] + n * selvi_box_volume(&theirs));
    }
    free(found.at);
    return status;
}

selv_status selvi_cell_map_find_parts(selvi_cell_map *map, const selv_array *array,
                                      const selvi_boxes *boxes) {
    const selv_grid *const grid = selvi_grid_of(array);
    const selv_box all = whole_shape(map);
    stored_boxes stored = {0};
    selvi_boxes points = {0};
    map->listed = boxes;
    /* Below a gap a box owns its last points even on a periodic axis. */
    for (int a = 0; boxes && a < map->axes; a++)
        map->shape[a] = grid->partition.extent[a] + (array->staggered >> a & 1);
    selv_status status = index_boxes(&stored, map, boxes ? boxes->at : &all, boxes ? boxes->count : 1);
    for (size_t n = 0; !status && n < grid->own.count; n++) {
        const selv_box own = selvi_grid_own_box(grid, n);
        points.count = 0;
        status =
            selvi_partition_points(&grid->partition, &own, array->staggered, grid->partition.period, &points);
        for (size_t p = 0; !status && p < points.count; p++)
            status = add_overlaps(map, &stored, n, own.lo, &points.at[p]);
    }
    free(points.at);
    free(stored.starts);
    selvi_box_tree_finish(&stored.tree);
    return status;
}

selv_status selvi_cell_map_of_stretch(selvi_cell_map *map, int axes, const selv_box *own, int64_t first,
                                      int64_t length) {
    int64_t origin[SELV_MAX_AXES] = {0};
    *map = (selvi_cell_map){.axes = axes};
    SELVI_EACH_AXIS(a) map->shape[a] = a == axes - 1 ? length : own->hi[a];
    origin[axes - 1] = first;
    const selv_box all = whole_shape(map), cells = selvi_box_moved(*own, origin, 1);
    map->cells = 1;
    SELVI_EACH_AXIS(a) {
        if (!selvi_scale(&map->cells, map->shape[a]))
            return SELVI_FAIL(SELV_ERR_OVERFLOW, "the array has too many cells for a file");
    }
    return add_part(map, 0, origin, &cells, &all, 0);
}

selvi_shape selvi_cell_map_shape(const selvi_cell_map *map, selv_type type, int64_t components) {
    selvi_shape shape = {.type = type};
    if (map->listed) shape.extent[shape.axes++] = map->cells;
    for (int a = map->axes - 1; !map->listed && a >= 0; a--) shape.extent[shape.axes++] = map->shape[a];
    if (components > 1) shape.extent[shape.axes++] = components;
    return shape;
}

selv_status selvi_list_points(const selv_grid *grid, unsigned staggered, selvi_boxes *points) {
    const selvi_partition *const partition = &grid->partition;
    selv_status status = SELV_OK;
    for (int32_t number = 0; !status && number < partition->count; number++) {
        const selv_box box = selvi_partition_box(partition, number);
        status = selvi_partition_points(partition, &box, staggered, partition->period, points);
    }
    return status;
}

int64_t selvi_parts_cells(const selvi_io_part *parts, size_t count) {
    int64_t cells = 0;
    for (size_t p = 0; p < count; p++) cells += selvi_box_volume(&parts[p].cells);
    return cells;
}

int64_t selvi_hyperslab_run(const selvi_hyperslab *slab) {
    int64_t run = 1;
    for (int a = 0; a < SELV_MAX_AXES && (slab->stride[a] == run || slab->extent[a] == 1); a++)
        run *= slab->extent[a];
    return run;
}

int64_t selvi_hyperslab_at(const selvi_hyperslab *slab, int64_t n) {
    int64_t place = slab->start;
    SELVI_EACH_AXIS(a) {
        place += n % slab->extent[a] * slab->stride[a];
        n /= slab->extent[a];
    }
    return place;
}

/* How many of its cells lie before the cell `end` of the dataset, which is beyond its first. */
static int64_t cells_before(const selvi_io_part *part, int64_t end) {
    int64_t rest = end - part->place.start, cells = 0, layer = selvi_box_volume(&part->cells);
    for (int a = SELV_MAX_AXES - 1; a >= 0; a--) {
        const int64_t whole = SELVI_MIN(rest / part->place.stride[a], part->place.extent[a]);
        layer /= part->place.extent[a];
        cells += whole * layer;
        if (whole == part->place.extent[a]) break;
        rest -= whole * part->place.stride[a];
    }
    return cells;
}

static selvi_io_part piece_of(const selvi_cell_map *map, const selvi_io_part *part, int64_t first,
                              int64_t most) {
    selvi_io_part piece = *part;
    int64_t skipped[SELV_MAX_AXES];
    piece.cells = selvi_box_piece(&part->cells, first, most);
    piece.place.start = selvi_hyperslab_at(&part->place, first);
    SELVI_EACH_AXIS(a) {
        piece.place.extent[a] = extent_of(&piece.cells, a);
        skipped[a] = piece.cells.lo[a] - part->cells.lo[a];
    }
    piece.index += selvi_index_in(map->shape, skipped);
    return piece;
}

selv_status selvi_cell_map_cut(selvi_cell_map *map, int64_t most, int64_t window) {
    const selvi_io_parts whole = map->parts;
    selv_status status = SELV_OK;
    map->parts = (selvi_io_parts){0};
    SELVI_EACH(part, &whole) {
        for (int64_t done = 0; !status && done < selvi_box_volume(&part->cells);) {
            const int64_t end = (selvi_hyperslab_at(&part->place, done) / window + 1) * window;
            const selvi_io_part piece =
                piece_of(map, part, done, SELVI_MIN(most, cells_before(part, end) - done));
            status = SELVI_PUSH(&map->parts, piece);
            done += selvi_box_volume(&piece.cells);
        }
    }
    free(whole.at);
    return status;
}
