/* The address rule of <selvage/view.h>, for planning: where the scalars of a box of elements lie. */
#ifndef SELVI_MOVE_STORAGE_H
#define SELVI_MOVE_STORAGE_H

#include "base/box.h"
#include "numbers.h"

/* Scalars of one type that follow each other in a record. */
typedef struct selvi_run {
    selv_type type;
    int32_t offset, count;
} selvi_run;

/* One of the buffers over which a record is spread. It holds the bytes of the record from `offset` to `end`.
 */
typedef struct selvi_buffer {
    int64_t offset, end;
    int64_t origin, stride[SELV_MAX_AXES]; /* in bytes */
    int64_t scalar_stride;                 /* 0 if the scalars lie as in the struct */
} selvi_buffer;

/* How records are laid out: in one buffer by the address rule, or as SELV_STRIDED in several. */
typedef struct selvi_storage {
    selv_layout layout;
    bool loose;                 /* a GPU must not take its bases to be aligned beyond their scalars */
    int64_t record_size, width; /* W: 1, SELV_TILE, or the padded length of an SoA buffer */
    int64_t origin, stride[SELV_MAX_AXES];
    /* If the buffer is for these cells alone: their count, and the end of their numbers with padding. Else
     * -1. */
    int64_t cells, end;
    selvi_buffer *buffers;
    size_t slots; /* the number of buffers */
} selvi_storage;

/* A column whose buffer is given later: its base is `offset` bytes into the buffer of `slot`. */
typedef struct selvi_slot_column {
    selv_column column;
    uint32_t slot;
    bool packed; /* it is in a message, so the other side of a move decides the order of work */
    bool loose;  /* the buffer need not be aligned to 16 bytes */
    int64_t offset;
} selvi_slot_column;

/* Whether there are gaps between its tiles, so that its elements are not a constant distance apart. */
static inline bool selvi_column_is_tiled(const selv_column *column) {
    return column->tile != SELV_TILE * column->lane;
}

static inline int32_t selvi_run_end(selvi_run run) {
    return run.offset + run.count * selvi_type_size(run.type);
}

/* What follows the first `count` scalars. */
static inline selvi_run selvi_run_after(selvi_run run, int32_t count) {
    return (selvi_run){run.type, run.offset + count * selvi_type_size(run.type), run.count - count};
}

/* The scalars that lie wholly in a member. There may be none. */
selvi_run selvi_run_within(selvi_run run, selv_member member);

/* Of a storage that has a list of buffers: the one that holds the run's first scalar, or NULL. */
const selvi_buffer *selvi_storage_buffer_of(const selvi_storage *storage, selvi_run run);

/* Whether the run's first scalar is stored. Adopted memory need not hold a record's unlisted bytes. */
static inline bool selvi_storage_holds(const selvi_storage *storage, selvi_run run) {
    return !storage->buffers || selvi_storage_buffer_of(storage, run);
}

/* The first of the scalars that lie in one buffer, or the first alone if it lies in none. NULL cuts nothing
 * off. */
static inline selvi_run selvi_run_clip(selvi_run run, const selvi_storage *storage) {
    if (!storage || !storage->buffers || !run.count) return run;
    const selvi_buffer *const buffer = selvi_storage_buffer_of(storage, run);
    return buffer ? selvi_run_within(run, selv_member_at(0, (size_t)buffer->end))
                  : (selvi_run){run.type, run.offset, 1};
}

/* `part` is each stretch of `run` in turn that lies in one buffer of both storages. */
#define SELVI_EACH_PART(part, run, one, other)                                                            \
    for (selvi_run rest_ = (run), part; (part = selvi_run_clip(selvi_run_clip(rest_, one), other)).count; \
         rest_ = selvi_run_after(rest_, part.count))

/* Lays out the cells of `stored`, each row's cell 0 at a multiple of `alignment`; false if that overflows. */
bool selvi_storage_init(selvi_storage *storage, selv_layout layout, int64_t record_size, int64_t alignment,
                        const selv_box *stored, size_t *bytes);

/* Gives a storage that selvi_storage_init() made room for `cells` cells; false if that overflows. */
bool selvi_storage_reserve(selvi_storage *storage, int64_t cells, size_t *bytes);

/* Whether a move that was planned for `planned` serves `other` too. */
bool selvi_storage_fits(const selvi_storage *planned, const selvi_storage *other);

/* As in selv_view. */
static inline int32_t selvi_storage_mask(const selvi_storage *storage) {
    return storage->layout == SELV_SOA ? -1 : (int32_t)storage->width - 1;
}

static inline int64_t selvi_storage_number(const selvi_storage *storage, const int64_t at[]) {
    int64_t number = storage->origin;
    SELVI_EACH_AXIS(a) number += at[a] * storage->stride[a];
    return number;
}

/* The number after that of the last cell of a box. */
static inline int64_t selvi_storage_end_of(const selvi_storage *storage, const selv_box *box) {
    int64_t last[SELV_MAX_AXES];
    SELVI_EACH_AXIS(a) last[a] = box->hi[a] - (a > 0);
    return selvi_storage_number(storage, last);
}

/* The run lies in one buffer, and the storage's first has the slot `slot`. */
selvi_slot_column selvi_stored_column(const selvi_storage *storage, uint32_t slot, selvi_run run,
                                      const int64_t at[]);

/* A message holds a box scalar by scalar, axis 0 fastest, whatever the layouts at its ends. The column is
 * the next aligned one from `*end`, which moves past it. */
selvi_slot_column selvi_packed_column(uint32_t slot, selvi_run run, const selv_box *box, int64_t *end);

#endif
