/* Changing an array's storage: its layout, its extents and its capacity. */
#include "base/options.h"
#include "container/array.h"

#include <inttypes.h>

static void settle(selv_array *array) {
    selvi_array_set_boxes(array);
    selvi_array_set_view(array);
    selvi_array_invalidate_views(array);
    selvi_move_destroy(&array->conversion.move);
    array->generation++;
}

static selv_status zero_boxes(const selv_array *array, const selv_box *boxes, int count,
                              selv_stream *stream) {
    if (!count) return SELV_OK;
    selvi_runner runner;
    selv_status status = selvi_array_runner(array, stream, &runner);
    for (int b = 0; !status && b < count; b++)
        status =
            selvi_map_fill(&runner, selvi_array_records(array), selvi_array_bytes(array), &boxes[b], NULL);
    return selvi_runner_close(&runner, status);
}

/* Lists the ghosts of an array that it would own with the cells `owned`. */
static int ghosts_within(const selv_array *array, const selv_box *owned, selv_box boxes[SELVI_SHELL_BOXES]) {
    const selv_box both = selvi_box_overlap(owned, &array->stored);
    return selvi_box_shell(&both, &array->owned, boxes);
}

/* The array takes the memory of a new one, which is released with the old. */
static selv_status reallocate(selv_array *array, selvi_clone_spec like, selv_stream *stream) {
    selv_array *other = NULL;
    like.options.stream = stream;
    selv_status status = selvi_array_create_like(array, &like, &other);
    if (!status) status = selvi_array_copy(other, array, stream);
    selv_box ghosts[SELVI_SHELL_BOXES];
    if (!status) status = zero_boxes(other, ghosts, ghosts_within(array, &other->owned, ghosts), stream);
    if (!status) {
        selvi_array_invalidate_views(array);
        const selv_span old = *array->spans;
        *array->spans = *other->spans;
        *other->spans = old;
        other->streams = atomic_exchange(&array->streams, other->streams);
        struct selvi_many_boxes *const boxes = array->boxes;
        array->boxes = other->boxes;
        other->boxes = boxes;
        array->storage = other->storage;
        array->capacity = other->capacity;
        array->footprint = other->footprint;
        settle(array);
    }
    selv_array_release(other);
    return status;
}

static selv_status check_call(const selv_array *array, const selv_stream *stream) {
    const selv_status status = selvi_array_check_any_boxes(array, stream, "array");
    return status ? status : selvi_array_check_movable(array, 0);
}

selv_status selvi_array_convert(selv_array *array, selv_layout layout, selv_stream *stream) {
    if (layout == SELV_LAYOUT_AUTO) layout = selvi_array_resolve_layout(array, layout);
    if (layout < SELV_AOS || layout > SELV_AOSOA)
        return SELVI_INVALID("layout is %d, not AoS, SoA or AoSoA", (int)layout);
    if (layout == array->storage.layout) return SELV_OK;
    return reallocate(
        array, (selvi_clone_spec){{.layout = layout, .contents = SELV_CONTENTS_UNSET}, NULL, array->capacity},
        stream);
}

selv_status selv_array_convert(selv_array *array, selv_layout layout, selv_stream *stream) {
    const selv_status status = check_call(array, stream);
    return SELVI_RESULT(status ? status : selvi_array_convert(array, layout, stream));
}

static selv_status reserve(selv_array *array, int64_t cells, selv_stream *stream) {
    if (cells <= array->capacity) return SELV_OK;
    return reallocate(array, (selvi_clone_spec){{.contents = SELV_CONTENTS_UNSET}, NULL, cells}, stream);
}

selv_status selv_array_reserve(selv_array *array, int64_t cells, selv_stream *stream) {
    selv_status status = check_call(array, stream);
    if (!status && array->boxes)
        status = SELVI_FAIL(SELV_ERR_STATE, "\"%s\" has the boxes of its grid, and cannot grow", array->name);
    if (!status) status = selvi_check_range("cells", cells, INT64_MAX);
    return SELVI_RESULT(status ? status : reserve(array, cells, stream));
}

static selv_status check_extent(const selv_array *array, int axis, int64_t extent) {
    if (array->footprint.on_grid)
        return SELVI_FAIL(SELV_ERR_STATE, "\"%s\" has the extents of its grid", array->name);
    if (extent >= 0 && extent <= SELVI_MAX_INDEX) return SELV_OK;
    return SELVI_FAIL(extent < 0 ? SELV_ERR_ARGUMENT : SELV_ERR_OVERFLOW, "extent[%d] is %" PRId64, axis,
                      extent);
}

/* The storage at another length of the last axis, with the capacity that it needs; false if that is too much.
 */
static bool storage_at(const selv_array *array, int64_t length, selvi_storage *storage) {
    const int last = array->footprint.axes - 1;
    selv_box stored = array->stored;
    size_t bytes = 0;
    stored.hi[last] += length - array->footprint.cells[last];
    return selvi_storage_init(storage, array->storage.layout, array->element.size, array->row_alignment,
                              &stored, &bytes);
}

/* Growing by half keeps the cost for each cell constant. Where memory is short, what is needed will do. */
static selv_status grow(selv_array *array, int64_t length, selv_stream *stream) {
    selvi_storage storage;
    if (!storage_at(array, length, &storage))
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "the extent %" PRId64 " is too large", length);
    const int64_t needed = storage.end, generous = array->capacity + array->capacity / 2;
    if (needed <= array->capacity) return SELV_OK;
    const selv_status status = reserve(array, SELVI_MAX(needed, generous), stream);
    return status == SELV_ERR_MEMORY && generous > needed ? reserve(array, needed, stream) : status;
}

selv_status selvi_array_prepare_length(selv_array *array, int64_t length, long own_pins,
                                       selv_stream *stream) {
    if (length == array->footprint.cells[0]) return SELV_OK;
    selv_status status = selvi_array_check_movable(array, own_pins);
    if (!status) status = check_extent(array, 0, length);
    return status ? status : grow(array, length, stream);
}

void selvi_array_set_length(selv_array *array, int64_t length) {
    const int last = array->footprint.axes - 1;
    if (length == array->footprint.cells[last]) return;
    selvi_particles_resize(array, length);
    const int64_t width = array->storage.width;
    storage_at(array, length, &array->storage);
    array->storage.width = width;
    array->footprint.cells[last] = length;
    array->footprint.whole[last] = 0;
    settle(array);
}

static selv_status resize_last_axis(selv_array *array, int64_t length, selv_stream *stream) {
    const int last = array->footprint.axes - 1;
    const int64_t growth = length - array->footprint.cells[last];
    selv_box owned = array->owned, added = array->stored, zeroed[SELVI_SHELL_BOXES + 1];
    owned.hi[last] += growth;
    added.lo[last] = added.hi[last];
    added.hi[last] += growth;
    int count = ghosts_within(array, &owned, zeroed);
    if (!selvi_box_empty(&added)) zeroed[count++] = added;
    selv_status status = selvi_particles_check_length(array, length);
    if (!status) status = grow(array, length, stream);
    if (!status) status = zero_boxes(array, zeroed, count, stream);
    if (!status) selvi_array_set_length(array, length);
    return status;
}

selv_status selv_array_resize(selv_array *array, const int64_t *extent, selv_stream *stream) {
    selv_status status = check_call(array, stream);
    if (!status) status = SELVI_GIVEN(extent);
    if (status) return SELVI_RESULT(status);
    selvi_footprint footprint = array->footprint;
    const int last = footprint.axes - 1;
    bool same_strides = true;
    for (int a = 0; !status && a <= last; a++) {
        status = check_extent(array, a, extent[a]);
        same_strides &= a == last || extent[a] == footprint.cells[a];
        footprint.cells[a] = extent[a];
        footprint.whole[a] = 0;
    }
    if (!status) status = selvi_array_check_axes(array, extent);
    if (status) return SELVI_RESULT(status);
    return SELVI_RESULT(
        same_strides
            ? resize_last_axis(array, extent[last], stream)
            : reallocate(array, (selvi_clone_spec){{.contents = SELV_CONTENTS_ZERO}, &footprint, 0}, stream));
}
