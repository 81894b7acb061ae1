/* How the scalars of listed elements lie in a message, and the gathers that move them. */
#ifndef SELVI_MOVE_ENTRIES_H
#define SELVI_MOVE_ENTRIES_H

#include "gather.h"
#include "move/copy.h"

/* A field whose base is still an offset into a slot. */
typedef struct selvi_entry_field {
    selvi_gather_field field;
    uint32_t slot;
    int64_t offset;
} selvi_entry_field;

/* An entry holds its scalars in the order in which they were added, each aligned, whatever their layouts. All
 * zero is empty. */
typedef struct selvi_entry_layout {
    SELVI_LIST(selvi_entry_field) fields;
    int64_t end, alignment, payload;
} selvi_entry_layout;

/* The storage has one axis, and its first buffer the slot `slot`. Scalars of `position` are marked for
 * shifting. */
selv_status selvi_entries_add(selvi_entry_layout *layout, const selvi_storage *storage, uint32_t slot,
                              selvi_run run, selvi_run position);

/* The bytes of an entry. */
static inline int64_t selvi_entries_size(const selvi_entry_layout *layout) {
    return layout->end ? (int64_t)selvi_round_up((size_t)layout->end, (size_t)layout->alignment) : 0;
}

/* Whether consecutive elements lie in one slot as their entries would in a message; and where the element 0
 * does. */
bool selvi_entries_lie_in_place(const selvi_entry_layout *layout, uint32_t *slot, int64_t *offset);

/* Moves the entries from `first` to `end`, in one launch for each SELVI_GATHER_FIELDS runs of scalars.
 * Messages are aligned to 16 bytes. */
selv_status selvi_entries_run(const selvi_entry_layout *layout, selvi_runner *runner, const selv_span *slots,
                              selvi_gather move, int64_t first, int64_t end);

/* to[i] = from[index[i]] along axis 0, for whole records, unless the index is negative. NULL is i. */
selv_status selvi_gather_records(selvi_runner *runner, selvi_records to, selvi_records from,
                                 selvi_scalars scalars, const int64_t *index, int64_t count);

#endif
