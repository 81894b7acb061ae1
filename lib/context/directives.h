/* The program's OpenMP target or OpenACC runtime. */
#ifndef SELVI_CONTEXT_DIRECTIVES_H
#define SELVI_CONTEXT_DIRECTIVES_H

#include <stdbool.h>

/* Whether it keeps a separate copy of this host address on the calling thread's device. */
bool selvi_directives_map(const void *address);

/* The address of that copy, or NULL. */
void *selvi_directives_copy_of(const void *address);

#endif
