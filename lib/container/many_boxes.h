/*
 * Arrays on a grid of many boxes.
 *
 * With memory of its own, such an array is one line of elements in which each box has a stretch. Its
 * `storage`, `owned` and `stored` are those of that line, so whatever treats all elements alike needs to know
 * nothing of the boxes. With adopted memory the line is empty, and each box is an adopted array.
 */
#ifndef SELVI_CONTAINER_MANY_BOXES_H
#define SELVI_CONTAINER_MANY_BOXES_H

#include "container/array.h"

typedef struct selvi_box_memory {
    selvi_storage storage;
    selv_array *adopted; /* or NULL */
} selvi_box_memory;

typedef struct selvi_many_boxes {
    const selv_view *views[2]; /* of each box, for the host and for a GPU */
    selvi_box_memory of[];
} selvi_many_boxes;

/* The steps of creation for own memory, before and after it is allocated; and for adopted memory. */
selv_status selvi_boxes_lay_out(selv_array *array, selv_layout layout);
selv_status selvi_boxes_make_views(selv_array *array);
selv_status selvi_boxes_adopt(selv_array *array, const selv_array_options *options);
void selvi_boxes_finish(selv_array *array);

/* These three take any array. One without many boxes has only the box 0. */
static inline selvi_records selvi_box_records(const selv_array *array, size_t box) {
    if (!array->boxes) return selvi_array_records(array);
    const selvi_box_memory *const memory = &array->boxes->of[box];
    return (selvi_records){&memory->storage, (memory->adopted ? memory->adopted : array)->spans};
}

/* As selvi_stored_column(). All the boxes of an array share its one slot. */
selvi_slot_column selvi_box_column(const selv_array *array, size_t box, uint32_t slot, selvi_run run,
                                   const int64_t at[]);

/* The caller releases `*one`. */
selv_status selvi_array_box(const selv_array *array, size_t box, selv_array **one);

/* For arrays of the same boxes: whether a cell has the same element number in both lines. */
bool selvi_boxes_lie_alike(const selv_array *a, const selv_array *b);

/* The same, or both are adopted and a move that was planned for the one serves the other. */
bool selvi_boxes_fit(const selv_array *planned, const selv_array *other);

/* As selvi_map_fill() for all cells, selvi_map_convert() for those that both arrays store, and selvi_reduce()
 * for the owned ones. The runner reaches the arrays. */
selv_status selvi_boxes_fill(selvi_runner *runner, const selv_array *array, selvi_scalars scalars,
                             const void *value);
selv_status selvi_boxes_convert(selvi_runner *runner, const selv_array *to, selvi_scalars to_scalars,
                                const selv_array *from, selvi_scalars from_scalars);
selv_status selvi_boxes_reduce(selvi_runner *runner, const selv_array *array, selvi_run scalar, selv_op op,
                               selv_number *result);

#endif
