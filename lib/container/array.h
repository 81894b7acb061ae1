/* Arrays as the layers above see them. */
#ifndef SELVI_CONTAINER_ARRAY_H
#define SELVI_CONTAINER_ARRAY_H

#include "container/element.h"
#include "context/context.h"
#include "move/mover.h"

#include <selvage/array.h>

/* The cells that an array stands for. An axis that it lacks has one cell and nothing else. */
typedef struct selvi_footprint {
    int axes;
    int64_t cells[SELV_MAX_AXES], global[SELV_MAX_AXES];
    bool owns_last_point[SELV_MAX_AXES]; /* if the axis is staggered */
} selvi_footprint;

/* The move into an array from the last one of another layout or ghosts that was copied there. */
typedef struct selvi_conversion {
    selv_layout layout;
    selv_box stored;
    selvi_move move;
} selvi_conversion;

struct selv_array {
    selv_context *context;
    selv_allocator *allocator;
    char *name;
    selvi_element element;
    selvi_footprint footprint;
    int ghost[SELV_MAX_AXES];
    unsigned staggered; /* a bit for each axis */
    selv_box owned, stored;
    selvi_storage storage;
    selv_view view;
    selv_span memory;
    unsigned policy;
    selvi_conversion conversion;
    selv_array **inner; /* retained; NULL unless the array is nested */
    size_t inner_count;
    _Atomic uint64_t queues; /* that have been given work on it */
    selvi_refs refs;
};

/* `options` has been through SELVI_READ(); its axes and extents are not looked at. */
selv_status selvi_array_create(selv_context *context, const selv_array_options *options,
                               const selvi_footprint *footprint, selv_array **array);

static inline selv_space selvi_array_space(const selv_array *array) {
    return array->allocator->heap.info.space;
}

/* Notes that work on the array is about to be queued. It is bookkeeping, so `const` does not forbid it. */
static inline void selvi_array_touch(const selv_array *array, const selvi_queue *queue) {
    _Atomic uint64_t *const queues = &((selv_array *)array)->queues;
    if (queue->bit & ~atomic_load_explicit(queues, memory_order_relaxed)) atomic_fetch_or(queues, queue->bit);
}

static inline selv_status selvi_array_check_flat(const selv_array *array) {
    return array->inner ? SELVI_INVALID("\"%s\" is nested; work on its inner arrays", array->name) : SELV_OK;
}

/* selvi_array_touch() for a launch or an exchange, which also reaches inner arrays and applies prefetch
 * policies. */
selv_status selvi_array_use(const selv_array *array, selvi_queue *queue);

/* Fails unless the context's kernels can work on the array. The message starts with `what`. */
selv_status selvi_array_check_reached(const selv_array *array, const selv_context *context, const char *what);

/* selv_array_copy() for arrays that are known to match. */
selv_status selvi_array_copy(selv_array *to, const selv_array *from, selvi_queue *queue);

#endif
