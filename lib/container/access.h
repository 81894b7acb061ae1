/* Uses of an array that last from one call to another, so that a call which would disturb one can be refused.
 */
#ifndef SELVI_CONTAINER_ACCESS_H
#define SELVI_CONTAINER_ACCESS_H

#include "base/box.h"

#include <selvage/array.h>

typedef enum selvi_access_kind {
    SELVI_FORWARD_EXCHANGE,
    SELVI_REVERSE_EXCHANGE,
    SELVI_COPY_SOURCE,
    SELVI_COPY_TARGET,
    SELVI_SEND_BUFFER,
    SELVI_WRITTEN_BUFFER
} selvi_access_kind;

/* Boxes are in the indices of `array`, which may be a slice. If that has many boxes, their upper corners
 * count from the end of each box's cells. */
typedef struct selvi_access {
    selvi_access_kind kind;
    const selv_array *array;
    const selv_member *members;
    size_t member_count;
    selv_box cells;  /* that are in use */
    selv_box spared; /* those among them that may still be written */
    bool
        scattered; /* only some of `cells` are in use, so only a write to all of them is sure to disturb it */
    struct selvi_access *next;
} selvi_access;

/* Fails if one of these cannot go on beside an access that has begun. Two exchanges in the same direction
 * can, and so can a forward exchange and a copy of owned cells. */
selv_status selvi_accesses_check(const selvi_access *accesses, size_t count);

/* They are of one context, and have to stay where they are until they end. */
void selvi_accesses_begin(selvi_access *accesses, size_t count);
void selvi_accesses_end(selvi_access *accesses, size_t count);

/* Fails if writing a member in a box would disturb an access. A NULL box is all stored cells. */
selv_status selvi_array_check_writable(const selv_array *array, selv_member member, const selv_box *box);

/* Fails if a member in a box may hold old values, since a copy or MPI is bringing new ones. */
selv_status selvi_array_check_readable(const selv_array *array, selv_member member, const selv_box *box);

#endif
