/*
 * The gather, which is the mover for lists of indices: a thread for each entry, which takes all its scalars.
 * A message holds entry after entry, so that the messages for several neighbours are consecutive parts of one
 * list.
 */
#ifndef SELVI_KERNELS_GATHER_H
#define SELVI_KERNELS_GATHER_H

#include "kernel.h"

#include <stdbool.h>

enum { SELVI_GATHER_FIELDS = 32 };

/* A selv_column of one axis with the stride 1. */
typedef struct selvi_line_column {
    char *base;
    int64_t first, lane, tile, step;
    selv_type type;
} selvi_line_column;

/* `count` words of each element, which are the column's scalar and those that follow it. */
typedef struct selvi_gather_field {
    selvi_line_column column;
    int32_t at; /* within an entry of a message */
    int16_t count;
    uint8_t word; /* its bytes; more than the type's if plain copies have been widened */
    int8_t axis;  /* if the words are coordinates of a position, that of the first; otherwise -1 */
} selvi_gather_field;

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
    double shift[SELV_MAX_SPATIAL_AXES], lo[SELV_MAX_SPATIAL_AXES], hi[SELV_MAX_SPATIAL_AXES];
    int64_t alike; /* those that follow with the same rank and shift, which must not get a second copy */
} selvi_periodic_image;

typedef enum selvi_gather_mode {
    SELVI_PACK,    /* from elements to entries */
    SELVI_UNPACK,  /* from entries to elements */
    SELVI_WITHIN,  /* between elements of the same arrays */
    SELVI_BETWEEN, /* between two arrays: the fields come in pairs, each source before its destination */
    SELVI_STRUCTS  /* the same for one pair of whole structs, with a thread for each word on axis 0, and the
                      entries on axis 1 */
} selvi_gather_mode;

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
    int64_t end;  /* of the entries that the launch covers */
    int32_t count;
    selvi_gather_field fields[SELVI_GATHER_FIELDS];
} selvi_gather_job;

/* Where an entry lies in its message, or NULL if it is skipped. */
SELV_INLINE char *selvi_gather_entry(const selvi_gather_job *job, int64_t entry) {
    const selvi_gather *const move = &job->move;
    if (!move->message_count) return move->message + entry * job->size;
    const int64_t which = selvi_count_below(move->message_table, move->message_count, entry + 1) - 1;
    char *const message = ((char *const *)(const void *)move->message_table)[move->message_count + which];
    return message ? message + (entry - move->message_table[which]) * job->size : message;
}

SELVI_DECLARE_WORK(selvi_gather_work, selvi_gather_job);

/* For the host. Does nothing, and says so, unless the job only packs or unpacks consecutive entries. */
SELV_EXTERN_C_ bool selvi_gather_by_fields(const selvi_gather_job *job, int64_t first, int64_t end);

#endif
