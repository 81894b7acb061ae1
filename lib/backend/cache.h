/* Kernels that were compiled at run time, on disk. What fails in the cache costs only a compilation. */
#ifndef SELVI_BACKEND_CACHE_H
#define SELVI_BACKEND_CACHE_H

#include "backend/prelude.h"

#include <limits.h>

typedef struct selvi_digest {
    uint64_t words[2];
} selvi_digest;

void selvi_digest_add(selvi_digest *digest, const char *bytes, size_t size);

/* The folder that the environment names, or "" for none. */
void selvi_cache_find(char folder[PATH_MAX]);

/* One kernel on its way from source to a device. The caller fills in the first four members. */
typedef struct selvi_build {
    const selvi_compiler *compiler;
    void *state;
    const char *folder;
    selvi_source source;
    selvi_binary binary;
    char *log;     /* after SELV_ERR_COMPILE */
    bool compiled; /* the binary did not come from the cache */
} selvi_build;

/* The same on every rank that would compile the same. */
selv_status selvi_build_digest(const selvi_build *build, selvi_digest *digest);

/* Loads the binary from the cache, or else compiles and keeps it. Any number of processes may do this at
 * once. */
selv_status selvi_build_run(selvi_build *build, selvi_module *module);

void selvi_build_free(selvi_build *build);

#endif
