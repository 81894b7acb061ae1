/* An array's own copy of its record, checked and flattened. */
#ifndef SELVI_CONTAINER_ELEMENT_H
#define SELVI_CONTAINER_ELEMENT_H

#include "base/host.h"
#include "move/site.h"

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

#endif
