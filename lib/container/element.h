/* An array's own copy of its record, checked and flattened. */
#ifndef SELVI_CONTAINER_ELEMENT_H
#define SELVI_CONTAINER_ELEMENT_H

#include "base/host.h"
#include "move/copy.h"

typedef SELVI_LIST(selvi_run) selvi_runs;

/* A field of the record, by the hash of its name. */
typedef struct selvi_named_field {
    uint64_t name;
    size_t offset, size;
} selvi_named_field;

/* The scalars of one field, which is not a struct. Within a nested struct the name is like "corner.x". It is
 * empty if a field has no name, or if it does not fit. */
typedef struct selvi_named_run {
    char name[116];
    selvi_run run;
} selvi_named_run;

typedef struct selvi_element {
    char name[64];
    int32_t size;
    uint64_t identity; /* of the record's name and fields */
    selvi_runs runs;   /* the listed scalars, by offset, in runs that are as long as can be */
    /* The same runs, and unsigned words over the bytes that no field covers. Copies move all of these. */
    selvi_runs all_runs;
    SELVI_LIST(selvi_named_field) fields; /* empty unless SELV_RECORD() made the record */
    SELVI_LIST(selvi_named_run) names;    /* in the order of the record's fields */
} selvi_element;

/* Hashes the identifier with which a designator such as "u[2]" or "corner.x" starts. */
uint64_t selvi_field_hash(const char *designator);

/* `element` comes zeroed, and is to be finished even if these fail. */
selv_status selvi_element_init(selvi_element *element, const selv_record *record, int components);
selv_status selvi_element_copy(selvi_element *element, const selvi_element *original);
void selvi_element_finish(selvi_element *element);

/* Whether a view of `record` may be put on it. */
bool selvi_element_is(const selvi_element *element, const selv_record *record);
bool selvi_element_same(const selvi_element *a, const selvi_element *b);

/* Equal for two elements if selvi_element_same() holds. */
static inline uint64_t selvi_element_hash(const selvi_element *element) {
    return selvi_mix(element->identity, element->size);
}

/* Whether it has scalars of this type and no other bytes. */
bool selvi_element_consists_of(const selvi_element *element, selv_type type);

/* Checks that a member is of this record, covers some listed scalars and cuts none; the member 0 becomes the
 * whole record. */
selv_status selvi_element_member(const selvi_element *element, selv_member *member);

/* The same for a member whose values are to lie densely, as in an array of it. */
selv_status selvi_element_dense_member(const selvi_element *element, selv_member *member);

/* The one type of a checked member's scalars if they fill it. Otherwise SELV_TYPE_RECORD. */
selv_type selvi_element_member_type(const selvi_element *element, selv_member member);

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

/* The same with the member's unlisted bytes, for a copy that changes no type. */
static inline selvi_scalars selvi_element_bytes(const selvi_element *element, selv_member member) {
    return (selvi_scalars){element->all_runs.at, element->all_runs.count,
                           selvi_element_scalars(element, member).member};
}

int32_t selvi_scalars_count(selvi_scalars scalars);

/* Whether the record is one scalar, which has the same address in every layout. */
static inline bool selvi_element_single(const selvi_element *element) {
    return element->size == selvi_type_size(element->runs.at[0].type);
}

#endif
