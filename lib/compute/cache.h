/* Kernels that were compiled at run time, on disk. Whatever fails here costs only a compilation, so nothing
 * has a status. */
#ifndef SELVI_COMPUTE_CACHE_H
#define SELVI_COMPUTE_CACHE_H

#include "backend/compiler.h"

#include <stdbool.h>

typedef struct selvi_digest {
    uint64_t words[2];
} selvi_digest;

void selvi_digest_add(selvi_digest *digest, const char *bytes, size_t size);

/* Whether the folder has an intact binary of this user's for the key. If so, the caller frees its bytes. */
bool selvi_cache_read(const char *folder, selvi_digest key, selvi_binary *binary);

/* Any number of processes may do this at once. */
void selvi_cache_write(const char *folder, selvi_digest key, selvi_binary binary);

#endif
