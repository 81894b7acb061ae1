/* Arrays of grids as VTK's ImageData or OverlappingAMR. */
#include "base/options.h"
#include "io/vtk.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_ARRAYS = 4096, CORNERS = 2 * 3 };

/* The arrays whose grids have the same extents. The first of them decides the boxes. */
typedef struct level {
    const selv_array *first;
    size_t index; /* of that in the caller's list */
    selvi_io_members fields;
    /* The factor by which it is finer than the coarsest. VTK's AMR always has three axes, and hides a coarse
     * cell only if finer ones fill it. So on each axis that a level lacks, its cells are repeated so many
     * times. */
    int64_t refinement;
} level;

typedef SELVI_LIST(level) levels;

static const selvi_partition *partition_of(const selv_array *array) {
    return &selvi_grid_of(array)->partition;
}

static selv_status check_array(const selv_array *array, const selv_array *first, size_t index) {
    if (!array) return SELVI_INVALID("arrays[%zu] is NULL", index);
    if (!selvi_grid_of(array))
        return SELVI_INVALID("arrays[%zu] (\"%s\") belongs to no grid", index, array->name);
    if (array->footprint.axes > SELV_MAX_SPATIAL_AXES)
        return SELVI_INVALID("arrays[%zu] (\"%s\") has %d axes, but VTK takes at most %d", index, array->name,
                             array->footprint.axes, SELV_MAX_SPATIAL_AXES);
    if (array->footprint.axes != first->footprint.axes || array->staggered != first->staggered)
        return SELVI_INVALID(
            "arrays[%zu] (\"%s\") differs from arrays[0] in its %s; write it to another file", index,
            array->name, array->staggered != first->staggered ? "staggering" : "number of axes");
    SELVI_EACH_SPATIAL_AXIS(a) {
        if (partition_of(array)->extent[a] >= INT32_MAX)
            return SELVI_FAIL(SELV_ERR_OVERFLOW, "VTK takes fewer than 2^31 - 1 cells on an axis");
    }
    return SELV_OK;
}

static selv_status add_array(selvi_vtk *vtk, levels *all, const selv_array *array, size_t index) {
    size_t n = 0;
    while (n < all->count && memcmp(partition_of(all->at[n].first)->extent, partition_of(array)->extent,
                                    sizeof partition_of(array)->extent) != 0)
        n++;
    if (n == all->count && SELVI_PUSH(all, ((level){array, index, .refinement = 1}))) return SELV_ERR_MEMORY;
    return selvi_vtk_add_fields(vtk, &all->at[n].fields, array, "an array");
}

static int by_extents(const void *a, const void *b) {
    const int64_t *const ours = partition_of(((const level *)a)->first)->extent;
    const int64_t *const theirs = partition_of(((const level *)b)->first)->extent;
    int axis = 0;
    while (axis < SELV_MAX_AXES - 1 && ours[axis] == theirs[axis]) axis++;
    return SELVI_ORDER(ours[axis], theirs[axis]);
}

/* Gives a level the names of the fields of the next coarser one. */
static selv_status follow(const level *coarse, level *fine) {
    const int64_t ratio = partition_of(fine->first)->extent[0] / partition_of(coarse->first)->extent[0];
    bool same = coarse->fields.count == fine->fields.count;
    fine->refinement = coarse->refinement * ratio;
    SELVI_EACH_SPATIAL_AXIS(a) {

        if (a < coarse->first->footprint.axes &&
            partition_of(fine->first)->extent[a] != ratio * partition_of(coarse->first)->extent[a])
            return SELVI_INVALID("the grid of arrays[%zu] is neither that of arrays[%zu] nor finer by one "
                                 "whole factor on all axes",
                                 fine->index, coarse->index);
    }
    for (size_t f = 0; same && f < fine->fields.count; f++) {
        const selvi_io_member *const theirs = &coarse->fields.at[f];
        selvi_io_member *const ours = &fine->fields.at[f];
        same = selvi_element_same(&ours->array->element, &theirs->array->element);
        memcpy(ours->name, theirs->name, sizeof ours->name);
    }
    return same ? SELV_OK
                : SELVI_INVALID("the levels of arrays[%zu] and arrays[%zu] need arrays of the same records, "
                                "in the same order",
                                coarse->index, fine->index);
}

static bool is_image(const levels *all) {
    return all->count == 1 && !partition_of(all->at->first)->has_gaps;
}

static selv_status list_levels(selvi_vtk *vtk, selv_array *const *arrays, size_t count, levels *all) {
    uint64_t hash = 0;
    selv_status status =
        count ? selvi_check_range("count", (int64_t)count, MOST_ARRAYS) : SELVI_INVALID("count is 0");
    if (!status) status = SELVI_GIVEN(arrays);
    for (size_t i = 0; !status && i < count; i++) {
        status = check_array(arrays[i], arrays[0], i);
        if (!status) status = add_array(vtk, all, arrays[i], i);
        if (!status) hash = selvi_mix(hash + arrays[i]->staggered, (int64_t)selvi_grid_of(arrays[i])->hash);
    }
    if (status || !all->at) return status;
    qsort(all->at, all->count, sizeof *all->at, by_extents);
    for (size_t n = 1; !status && n < all->count; n++) status = follow(&all->at[n - 1], &all->at[n]);
    SELVI_EACH(one, all) {
        if (!status)
            status = selvi_members_pick(&one->fields, vtk->options.members, vtk->options.member_count);
    }
    selvi_fact_hashed(&vtk->facts, "the arrays' grids", hash);
    selvi_fact_hashed(&vtk->facts, "the fields", selvi_members_hash(&all->at->fields));
    if (status || is_image(all) || !arrays[0]->staggered) return status;
    return SELVI_INVALID("\"%s\" is staggered, which VTK's AMR cannot show", arrays[0]->name);
}

/* Collective. Writes the fields of one array, which has to have the cells of the level. */
static selv_status write_array(selvi_vtk *vtk, const char *group, const level *one, const selvi_boxes *boxes,
                               const selvi_io_members *fields) {
    const selv_array *const array = fields->at->array;
    selvi_transfer transfer = {vtk->world, .map = selvi_cell_map_of_grid(one->first)};
    selvi_cover cover = {0};
    for (int a = transfer.map.axes; a < 3; a++) transfer.map.copies *= one->refinement;
    selv_status status = selvi_cell_map_find_parts(&transfer.map, array, boxes);
    status = selvi_transfer_open(&transfer, status, fields, vtk->stream);
    if (!status) status = selvi_cell_map_count(&transfer.map, vtk->world, &cover);
    if (!status && !cover.same)
        status = SELVI_INVALID("\"%s\" and \"%s\" are of one level, but do not cover the same cells",
                               array->name, one->first->name);
    for (size_t f = 0; !status && f < fields->count; f++)
        status = selvi_vtk_write_field(vtk, SELV_OK, group, &transfer, &fields->at[f]);
    selvi_transfer_close(&transfer);
    return status;
}

static selv_status write_level(selvi_vtk *vtk, selv_status status, const char *parent, const level *one,
                               const selvi_boxes *boxes) {
    char group[SELVI_NAME_SIZE];
    snprintf(group, sizeof group, "%.64s/CellData", parent);
    if (!status) status = selvi_output_group(&vtk->output, group);
    status = selvi_agree(vtk->world, status, &vtk->facts);
    for (size_t first = 0, end = 1; !status && first < one->fields.count; first = end++) {
        while (end < one->fields.count && one->fields.at[end].array == one->fields.at[first].array) end++;
        status =
            write_array(vtk, group, one, boxes, &(selvi_io_members){one->fields.at + first, end - first, 0});
    }
    return status ? status : selvi_vtk_mark_vectors(vtk, group, &one->fields);
}

static selv_status set_vector(selvi_vtk *vtk, const char *path, const char *name, const double values[3]) {
    return selvi_output_attribute(&vtk->output, path, name, SELV_TYPE_F64, 3, values);
}

/* A staggered value is a cell around its point, so the image starts half a cell earlier. */
static selv_status write_image(selvi_vtk *vtk, const level *only) {
    static const double direction[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    const selvi_cell_map map = selvi_cell_map_of_grid(only->first);
    int64_t extent[CORNERS] = {0};
    double origin[3];
    SELVI_EACH_SPATIAL_AXIS(a) {
        extent[2 * a + 1] = a < map.axes ? map.shape[a] : 0;
        origin[a] =
            vtk->options.origin[a] - (only->first->staggered >> a & 1 ? vtk->options.spacing[a] / 2 : 0);
    }
    selv_status status =
        selvi_output_attribute(&vtk->output, SELVI_VTK_ROOT, "WholeExtent", SELV_TYPE_I64, CORNERS, extent);
    if (!status) status = set_vector(vtk, SELVI_VTK_ROOT, "Origin", origin);
    if (!status) status = set_vector(vtk, SELVI_VTK_ROOT, "Spacing", vtk->options.spacing);
    if (!status)
        status =
            selvi_output_attribute(&vtk->output, SELVI_VTK_ROOT, "Direction", SELV_TYPE_F64, 9, direction);
    return write_level(vtk, status, SELVI_VTK_ROOT, only, NULL);
}

/* VTK's boxes include their last cell. */
static selv_status write_boxes(selvi_vtk *vtk, const char *group, const level *one, const selvi_boxes *boxes,
                               const selv_box *coarsest) {
    const selvi_shape shape = {SELV_TYPE_I32, 2, .extent = {(int64_t)boxes->count, CORNERS}};
    char path[SELVI_NAME_SIZE];
    int32_t(*corners)[3][2] = NULL;
    if (vtk->world->rank) return SELV_OK;
    if (SELVI_NEW(corners, boxes->count)) return SELV_ERR_MEMORY;
    for (size_t n = 0; n < boxes->count; n++) {
        SELVI_EACH_SPATIAL_AXIS(a) {
            const int64_t start = coarsest->lo[a] * one->refinement;
            corners[n][a][0] = (int32_t)(boxes->at[n].lo[a] - start);
            corners[n][a][1] =
                (int32_t)((a < one->first->footprint.axes ? boxes->at[n].hi[a] : one->refinement) - start -
                          1);
        }
    }
    snprintf(path, sizeof path, "%.64s/AMRBox", group);
    const selv_status status = selvi_output_values(&vtk->output, path, &shape, corners, false);
    free(corners);
    return status;
}

static selv_status describe_level(selvi_vtk *vtk, const char *group, const level *one) {
    static const char *const empty[] = {"PointData", "FieldData"};
    char path[SELVI_NAME_SIZE];
    double spacing[3];
    SELVI_EACH_SPATIAL_AXIS(a) spacing[a] = vtk->options.spacing[a] / (double)one->refinement;
    selv_status status = selvi_output_group(&vtk->output, group);
    for (size_t e = 0; !status && e < SELVI_LENGTH(empty); e++) {
        snprintf(path, sizeof path, "%.64s/%s", group, empty[e]);
        status = selvi_output_group(&vtk->output, path);
    }
    return status ? status : set_vector(vtk, group, "Spacing", spacing);
}

/* The smallest box around a level's cells. It is empty if there are none. */
static selv_box hull_of(const level *one) {
    selv_box hull = {{0}, {0}};
    for (int32_t number = 0; number < partition_of(one->first)->count; number++) {
        const selv_box box = selvi_partition_box(partition_of(one->first), number);
        if (!selvi_box_empty(&box)) hull = selvi_box_empty(&hull) ? box : selvi_box_hull(hull, &box);
    }
    return hull;
}

static bool is_empty(const level *one) {
    const selv_box hull = hull_of(one);
    return selvi_box_empty(&hull);
}

/* VTK wants the origin at the corner of the coarsest level's boxes, and no finest level without boxes. */
static selv_status write_levels(selvi_vtk *vtk, const levels *all) {
    const selv_box coarsest = hull_of(all->at);
    size_t count = all->count;
    double origin[3];
    while (count > 1 && is_empty(&all->at[count - 1])) count--;
    SELVI_EACH_SPATIAL_AXIS(a)
    origin[a] = vtk->options.origin[a] + (double)coarsest.lo[a] * vtk->options.spacing[a];
    selv_status status =
        selvi_agree(vtk->world, set_vector(vtk, SELVI_VTK_ROOT, "Origin", origin), &vtk->facts);
    for (size_t n = 0; !status && n < count; n++) {
        char group[64];
        selvi_boxes boxes = {0};
        snprintf(group, sizeof group, SELVI_VTK_ROOT "/Level%zu", n);
        status = selvi_list_points(selvi_grid_of(all->at[n].first), 0, &boxes);
        if (!status) status = describe_level(vtk, group, &all->at[n]);
        if (!status) status = write_boxes(vtk, group, &all->at[n], &boxes, &coarsest);
        status = write_level(vtk, status, group, &all->at[n], &boxes);
        free(boxes.at);
    }
    return status;
}

selv_status selv_vtk_write(const char *path, selv_array *const *arrays, size_t count,
                           const selv_vtk_options *options, selv_stream *stream) {
    selvi_vtk vtk = {0};
    levels all = {0};
    selv_status status = selvi_vtk_open(&vtk, options, stream, __func__);
    if (!status) status = list_levels(&vtk, arrays, count, &all);
    const bool image = !status && is_image(&all);
    status = selvi_still_failed(status,
                                selvi_vtk_create(&vtk, status, path, image ? "ImageData" : "OverlappingAMR"));
    if (!status) status = image ? write_image(&vtk, all.at) : write_levels(&vtk, &all);
    SELVI_EACH(one, &all) selvi_members_finish(&one->fields);
    free(all.at);
    return SELVI_RESULT(selvi_vtk_close(&vtk, status));
}
