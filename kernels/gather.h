/*
 * The mover for lists of indices: a thread for each entry, which takes all its scalars. A message holds entry
 * after entry, so that the messages for several peers are stretches of one list.
 */
#ifndef SELVI_KERNELS_GATHER_H
#define SELVI_KERNELS_GATHER_H

#include "kernel.h"

enum { SELVI_LIST_FIBRES = 32 };

/* `count` words of each element. Those of the element i start at base + n / SELV_TILE * tile + n % SELV_TILE
 * * lane, with n = first + i. */
typedef struct selvi_fibre {
    char *base;
    int64_t first, lane, tile, step;
    int32_t at; /* within an entry of a message */
    int16_t count;
    uint8_t word;
    uint8_t type; /* of the words, if they are combined or shifted */
    int8_t axis;  /* if the words are coordinates of a position, that of the first; else -1 */
} selvi_fibre;

/* The entry i is `of[i]`, or without a list `first + i`. A negative one is skipped. */
typedef struct selvi_indices {
    const int64_t *of;
    int64_t first;
} selvi_indices;

SELV_INLINE int64_t selvi_index_at(selvi_indices indices, int64_t i) {
    return indices.of ? indices.of[i] : indices.first + i;
}

/* A periodic image of this rank's particles, and the box in which another rank wants it. */
typedef struct selvi_periodic_image {
    double shift[SELV_MAX_AXES], lo[SELV_MAX_AXES], hi[SELV_MAX_AXES];
} selvi_periodic_image;

typedef enum selvi_gather_mode { SELVI_PACK, SELVI_UNPACK, SELVI_WITHIN } selvi_gather_mode;

typedef struct selvi_gather {
    selvi_gather_mode mode;
    selv_op op;
    /* If not 0, `to` has this many entries and is sorted. One thread then takes all that are equal, in order.
     */
    int64_t sorted;
    selvi_indices to, from;
    /* One message; or `message_count` first entries and then as many addresses, where 0 skips those entries.
     */
    char *message;
    const int64_t *message_table;
    int64_t message_count;
    const int64_t *image_of; /* each entry */
    const selvi_periodic_image *images;
} selvi_gather;

typedef struct selvi_gather_job {
    selvi_gather move;
    int64_t size; /* of an entry */
    int32_t count;
    selvi_fibre fibres[SELVI_LIST_FIBRES];
} selvi_gather_job;

SELVI_DECLARE_WORK(selvi_gather_work, selvi_gather_job);

#endif
