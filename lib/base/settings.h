/* Environment variables. Blanks around a value and its letter case do not matter. */
#ifndef SELVI_BASE_SETTINGS_H
#define SELVI_BASE_SETTINGS_H

#include "base/error.h"

typedef struct selvi_setting {
    char text[80];
} selvi_setting;

/* A variable's value. It is "" if the variable is unset, empty or `auto`, and the readers below then leave
 * their output alone. */
selvi_setting selvi_setting_text(const char *name);

/* The same at any length, within the environment. */
const char *selvi_setting_span(const char *name, size_t *length);

/* The part of a text between the white space at its ends. */
const char *selvi_trim(const char *text, size_t *length);

/* One of `count` words. */
selv_status selvi_setting_word(const char *name, const char *const *words, size_t count, int *index);

/* `option` if it is set, and otherwise the variable: yes, no, or one of their usual synonyms. */
selv_status selvi_setting_choice(const char *name, selv_choice option, selv_choice *choice);

/* A whole number from 0 to `most`, with no unit. */
selv_status selvi_setting_number(const char *name, int64_t most, int64_t *number);

/* A size such as 4096, 2G, 2GB, 2GiB or 1.5G. Every unit is a power of 1024. */
selv_status selvi_setting_bytes(const char *name, int64_t *bytes);

/* A time such as 90, 90s, 2.5m or 1h. */
selv_status selvi_setting_seconds(const char *name, double *seconds);

#endif
