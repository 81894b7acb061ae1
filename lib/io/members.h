/* The members of arrays as files have them: all the scalars of one name, densely. */
#ifndef SELVI_IO_MEMBERS_H
#define SELVI_IO_MEMBERS_H

#include "container/array.h"
#include "io/metadata.h"

typedef struct selvi_io_member {
    char name[SELVI_NAME_SIZE];
    const selv_array *array;
    selvi_runs runs; /* of one type; a member of an array of structs has several */
    selv_type type;
    int64_t components; /* any beyond those of the runs are written as zeros */
    bool unlisted;      /* it is the words of one size among the bytes that the record does not list */
} selvi_io_member;

typedef SELVI_LIST(selvi_io_member) selvi_io_members;

static inline int64_t selvi_io_member_bytes(const selvi_io_member *member) {
    return member->components * selvi_type_size(member->type);
}

/* Such as "int32". */
const char *selvi_type_name(selv_type type);

/* Fails unless a file can have an item or a member of this name. The message starts with `what`. */
selv_status selvi_check_name(const char *name, const char *what);

/* Appends the listed members of an array. With a `prefix` they are called PREFIX.MEMBER. */
selv_status selvi_members_add(selvi_io_members *members, const selv_array *array, const char *prefix);
selv_status selvi_members_add_unlisted(selvi_io_members *members, const selv_array *array,
                                       const char *prefix);

/* Calls a member PREFIX.NAME, or NAME if `prefix` is NULL. */
selv_status selvi_member_rename(selvi_io_member *member, const char *prefix, const char *name);

/* The first of that name, or NULL. */
const selvi_io_member *selvi_members_find(const selvi_io_members *members, const char *name);

/* Checks that the names differ, and keeps the members that a caller's options pick; with no picks, all. */
selv_status selvi_members_pick(selvi_io_members *members, const char *const *picks, size_t count);

/* The bytes of the largest in one cell, and at least 1. */
int64_t selvi_members_widest(const selvi_io_members *members);

uint64_t selvi_members_hash(const selvi_io_members *members);
void selvi_members_finish(selvi_io_members *members);

#endif
