/* An array's own copy of its record, checked and flattened. */
#ifndef SELVI_CONTAINER_ELEMENT_H
#define SELVI_CONTAINER_ELEMENT_H

#include "base/host.h"
#include "move/copy.h"

typedef struct selvi_element {
    char name[64];
    int32_t size;
    uint64_t identity;          /* of the record's name and fields */
    SELVI_LIST(selvi_run) runs; /* by offset, and as long as can be */
} selvi_element;

/* `element` comes zeroed, and is to be finished even if these fail. */
selv_status selvi_element_init(selvi_element *element, const selv_record *record, int components);
selv_status selvi_element_copy(selvi_element *element, const selvi_element *original);
void selvi_element_finish(selvi_element *element);

/* Whether a view of `record` may be put on it. */
bool selvi_element_is(const selvi_element *element, const selv_record *record);
bool selvi_element_same(const selvi_element *a, const selvi_element *b);

/* Checks that a member covers some whole scalars and cuts none; the member 0 becomes the whole record. */
selv_status selvi_element_member(const selvi_element *element, selv_member *member);

/* The same for a member that has to be one scalar. */
selv_status selvi_element_scalar(const selvi_element *element, selv_member member, selvi_run *scalar);

/* The same for one that starts with a float or a double for each axis. The message starts with `what`. */
selv_status selvi_element_position(const selvi_element *element, selv_member member, int axes,
                                   const char *what, selvi_run *position);

/* Of a member that has been checked. */
static inline selvi_scalars selvi_element_scalars(const selvi_element *element, selv_member member) {
    return (selvi_scalars){element->runs.at, element->runs.count,
                           member.size ? member : selv_member_at(0, (size_t)element->size)};
}

int32_t selvi_scalars_count(selvi_scalars scalars);

/* Whether the record is one scalar, which has the same address in every layout. */
static inline bool selvi_element_single(const selvi_element *element) {
    return element->size == selvi_type_size(element->runs.at[0].type);
}

#endif
