/* What callers configure: structs that carry their size, and SELV_* environment variables. */
#ifndef SELVI_BASE_OPTIONS_H
#define SELVI_BASE_OPTIONS_H

#include "base/error.h"

#include <stdbool.h>

selv_status selvi_struct_read(void *ours, size_t size, const void *theirs, const char *name);
selv_status selvi_struct_write(void *theirs, const void *ours, size_t size, const char *name);

/* Copies a caller's struct of any release into ours. NULL, and what an older one lacks, read as zero. */
#define SELVI_READ(ours, theirs) selvi_struct_read(ours, sizeof *(1 ? (ours) : (theirs)), theirs, #theirs)

/* The same for a struct with a member `reserved`, which has to be 0 if a later release is to use it. */
#define SELVI_READ_RESERVED(ours, theirs) \
    selvi_check_reserved(SELVI_READ(ours, theirs), &(ours)->reserved, #theirs)
selv_status selvi_check_reserved(selv_status status, const int *reserved, const char *name);

/* Copies as much of a result as the caller's struct has room for. */
#define SELVI_WRITE(theirs, ours) selvi_struct_write(theirs, ours, sizeof *(1 ? (ours) : (theirs)), #theirs)

/* Fails unless 0 <= value <= most. */
selv_status selvi_check_range(const char *name, int64_t value, int64_t most);

/* A variable's text, or NULL if it is unset or empty. The readers below then leave their output alone. */
const char *selvi_setting(const char *name);

/* One of `count` words, in any letter case. */
selv_status selvi_setting_word(const char *name, const char *const *words, size_t count, int *index);

/* `option` if it is set, else the variable: yes, no or auto, with their usual synonyms. */
selv_status selvi_setting_choice(const char *name, selv_choice option, selv_choice *choice);

/* A whole number up to `most`, which may end in K, M or G for a power of 1024. */
selv_status selvi_setting_number(const char *name, int64_t most, int64_t *number);

#endif
