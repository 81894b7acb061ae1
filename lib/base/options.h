/* Reading a caller's option structs, and filling in its result structs. */
#ifndef SELVI_BASE_OPTIONS_H
#define SELVI_BASE_OPTIONS_H

#include "base/error.h"

#include <stdbool.h>

/* A copy of a caller's options, where NULL stands for all defaults. */
#define SELVI_OR_DEFAULTS(options) ((options) ? *(options) : (__typeof__(*(options))){0})

/* Hands a result struct to the caller, and gives a status. */
#define SELVI_WRITE(theirs, ours) ((theirs) ? (*(theirs) = *(ours), SELV_OK) : SELVI_GIVEN(theirs))

/* Fails unless 0 <= value <= most. */
selv_status selvi_check_range(const char *name, int64_t value, int64_t most);

#endif
