/* A rank's own boxes of a grid, and their core, rim and boundary. */
#include "grid/cover.h"
#include "grid/grid.h"

selv_box selvi_core_of(const selvi_footprint *box, const int low[SELV_MAX_AXES],
                       const int high[SELV_MAX_AXES]) {
    selv_box core = {{0}, {0}};
    SELVI_EACH_AXIS(a) {
        core.lo[a] = low[a];
        core.hi[a] = SELVI_MAX(low[a], box->cells[a] - high[a]);
    }
    return core;
}

/* Appends the parts of `points` that no box of `rank` owns. All are in the local indices of `box`. */
static selv_status list_uncovered(const selv_grid *grid, const selvi_footprint *box, selv_box points,
                                  unsigned staggered, int rank, selvi_boxes *parts) {
    const size_t first = parts->count;
    points = selvi_box_moved(points, box->global, 1);
    const selv_status status = selvi_partition_uncovered(&grid->partition, &points, staggered, rank, parts);
    for (size_t n = first; n < parts->count; n++)
        parts->at[n] = selvi_box_moved(parts->at[n], box->global, -1);
    return status;
}

/* Takes the core to each end in turn, if its stencil then still reaches only this rank's cells. */
static selv_status widen_core(const selv_grid *grid, const selvi_footprint *box, const selv_range_rule_ *rule,
                              selv_box *core) {
    selvi_boxes foreign = {0};
    selv_status status = SELV_OK;
    for (int end = 0; !status && end < 2 * grid->own.axes; end++) {
        selv_box wider = *core;
        if (end % 2)
            wider.hi[end / 2] = box->cells[end / 2];
        else
            wider.lo[end / 2] = 0;
        foreign.count = 0;
        status =
            list_uncovered(grid, box, selvi_box_grown(wider, rule->low, rule->high), 0, grid->rank, &foreign);
        if (!foreign.count) *core = wider;
    }
    free(foreign.at);
    return status;
}

/* Appends the points that a box owns, less `core`. */
static selv_status list_owned(const selv_grid *grid, size_t index, unsigned staggered, const selv_box *core,
                              selvi_boxes *parts) {
    const selv_box box = selvi_grid_own_box(grid, index);
    const size_t first = parts->count;
    const selv_status status =
        selvi_partition_points(&grid->partition, &box, staggered, grid->partition.period, parts);
    for (size_t n = first; n < parts->count; n++) parts->at[n] = selvi_box_moved(parts->at[n], box.lo, -1);
    return status || selvi_box_empty(core) ? status : selvi_boxes_subtract(parts, first, core);
}

static selv_status list_cells(const selvi_box_set *set, const selv_range_rule_ *rule, size_t index,
                              selvi_boxes *parts) {
    const selv_grid *const grid = (const selv_grid *)set;
    const selvi_footprint *const box = &set->footprints[index];
    const unsigned staggered = (unsigned)rule->staggered;
    selv_box grown = selvi_footprint_grown(box, staggered, rule->low, rule->high);
    if (rule->kind >= SELVI_SIDE)
        grown = selvi_footprint_beyond(box, staggered, grown, rule->kind - SELVI_SIDE);
    const selv_box cells = selvi_footprint_owned(box, 0);
    selv_box core = selvi_core_of(box, rule->low, rule->high);
    if ((rule->kind == SELVI_WIDE_CORE || rule->kind == SELVI_WIDE_RIM) && widen_core(grid, box, rule, &core))
        return SELV_ERR_MEMORY;
    switch (SELVI_MIN(rule->kind, SELVI_SIDE)) {
    case SELVI_OWNED: return list_owned(grid, index, staggered, &(selv_box){{0}, {0}}, parts);
    case SELVI_SIDE:
    case SELVI_GROWN: return selvi_box_empty(&grown) ? SELV_OK : SELVI_PUSH(parts, grown);
    case SELVI_RIM:
    case SELVI_WIDE_RIM: return list_owned(grid, index, staggered, &core, parts);
    case SELVI_BOUNDARY: return list_uncovered(grid, box, grown, staggered, SELVI_ANY_RANK, parts);
    default:
        core = selvi_box_overlap(&core, &cells);
        return selvi_box_empty(&core) ? SELV_OK : SELVI_PUSH(parts, core);
    }
}

static int64_t common_divisor(int64_t a, int64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

static uint64_t hash_boxes(const selv_grid *grid, const int64_t extent[SELV_MAX_AXES],
                           const int64_t unit[SELV_MAX_AXES]) {
    uint64_t hash = (uint64_t)grid->partition.count;
    SELVI_EACH_AXIS(a) hash = selvi_mix(hash, extent[a] / unit[a]);
    for (size_t n = 0; n < grid->own.count; n++) {
        const selvi_footprint *const box = &grid->own.footprints[n];
        hash = selvi_mix(hash, grid->numbers.at[n]);
        SELVI_EACH_AXIS(a)
            hash = selvi_mix(selvi_mix(hash, box->global[a] / unit[a]), box->cells[a] / unit[a]);
    }
    return hash;
}

static void hash_own(selv_grid *grid) {
    const selvi_partition *const partition = &grid->partition;
    selvi_box_set *const own = &grid->own;
    int64_t unit[SELV_MAX_AXES];
    SELVI_EACH_AXIS(a) unit[a] = 1;
    own->places = hash_boxes(grid, unit, unit);
    SELVI_EACH_AXIS(a) {
        own->ancestry = selvi_mix(own->ancestry, partition->parts[a]);
        unit[a] = partition->extent[a];
        for (size_t n = 0; n < own->count; n++)
            unit[a] = common_divisor(own->footprints[n].global[a],
                                     common_divisor(own->footprints[n].cells[a], unit[a]));
    }
    own->proportions = hash_boxes(grid, partition->extent, unit);
    if (selvi_partition_is_list(partition)) own->ancestry = own->proportions;
}

selv_status selvi_grid_find_own(selv_grid *grid) {
    const selvi_partition *const partition = &grid->partition;
    selvi_box_set *const own = &grid->own;
    if (selvi_partition_boxes_of(partition, grid->rank, &grid->numbers) ||
        SELVI_NEW(own->footprints, grid->numbers.count))
        return SELV_ERR_MEMORY;
    own->axes = partition->axes;
    own->many_boxes = partition->many_boxes;
    own->count = grid->numbers.count;
    own->list = list_cells;
    grid->footprint = (selvi_footprint){.axes = own->axes, .on_grid = true};
    SELVI_EACH_AXIS(a) {
        grid->footprint.whole[a] = partition->extent[a];
        grid->footprint.periodic |= (unsigned)(partition->period[a] != 0) << a;
    }
    for (size_t n = 0; n < own->count; n++) {
        const selv_box box = selvi_partition_box(partition, grid->numbers.at[n]);
        selvi_footprint *const footprint = &own->footprints[n];
        *footprint = grid->footprint;
        SELVI_EACH_AXIS(a) {
            footprint->cells[a] = box.hi[a] - box.lo[a];
            footprint->global[a] = box.lo[a];
            footprint->owns_last_point[a] = selvi_owns_last_point(partition, &box, a);
        }
        own->cells = SELVI_MIN(own->cells + selvi_box_volume(&box), SELVI_MAX_INDEX);
    }
    if (!own->many_boxes) grid->footprint = *own->footprints;
    grid->footprint.set = own;
    grid->hash = selvi_partition_hash(partition);
    hash_own(grid);
    return SELV_OK;
}

size_t selvi_grid_index_of(const selv_grid *grid, int32_t number) {
    size_t index = 0;
    for (size_t end = grid->numbers.count; end - index > 1;) {
        const size_t middle = index + (end - index) / 2;
        *(grid->numbers.at[middle] <= number ? &index : &end) = middle;
    }
    return index;
}
