/* The address rule of <selvage/view.h>, for planning: where the scalars of a box of elements lie. */
#ifndef SELVI_MOVE_SITE_H
#define SELVI_MOVE_SITE_H

#include "base/box.h"

#include <selvage/record.h>

/* Scalars of one type that follow each other in a record. */
typedef struct selvi_run {
    selv_type type;
    int32_t offset, count;
} selvi_run;

/* How a buffer of records is laid out. */
typedef struct selvi_storage {
    selv_layout layout;
    int64_t record_size, width; /* W: 1, SELV_TILE, or the padded length of an SoA buffer */
    int64_t origin, stride[SELV_MAX_AXES];
} selvi_storage;

/* The scalar s of the element n is at offset + s * step + n * lane, or where `tile` is not 0 at
 * offset + s * step + n / SELV_TILE * tile + n % SELV_TILE * lane. Slots' bases are aligned to 16 bytes. */
typedef struct selvi_site {
    uint32_t slot;
    bool packed; /* a message: the other side of a move decides the order of work */
    int64_t offset, step, lane, tile;
    int64_t first, stride[SELV_MAX_AXES]; /* n of the box's first cell, and along each axis */
} selvi_site;

int selvi_type_size(selv_type type);

/* Lays out the cells of `stored`; false if that overflows. */
bool selvi_storage_init(selvi_storage *storage, selv_layout layout, int64_t record_size,
                        const selv_box *stored, size_t *bytes);

static inline int64_t selvi_storage_number(const selvi_storage *storage, const int64_t at[]) {
    return storage->origin + at[0] * storage->stride[0] + at[1] * storage->stride[1] +
           at[2] * storage->stride[2];
}

selvi_site selvi_site_stored(const selvi_storage *storage, uint32_t slot, selvi_run run, const int64_t at[]);

/* A message holds a box scalar by scalar, axis 0 fastest, whatever the layouts at its ends. The site is
 * the next aligned one from `*end`, which moves past it. */
selvi_site selvi_site_packed(uint32_t slot, selvi_run run, const selv_box *box, int64_t *end);

#endif
