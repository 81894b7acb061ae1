/* The state of a thread between selv_cleanup_begin() and selv_cleanup_end(). */
#ifndef SELVI_BASE_CLEANUP_H
#define SELVI_BASE_CLEANUP_H

#include <stdbool.h>

/* How long a rank that is releasing its objects waits for the others. */
enum { SELVI_PATIENCE_SECONDS = 2 };

bool selvi_cleaning_up(void);

/* Whether it is, and has given the other ranks long enough to catch up. */
bool selvi_cleanup_is_overdue(void);

#endif
