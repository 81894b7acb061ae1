/* Compiling and loading kernels at run time, for the back ends that can. */
#ifndef SELVI_BACKEND_COMPILER_H
#define SELVI_BACKEND_COMPILER_H

#include <selvage/kernel.h>

enum { SELVI_TARGET_SIZE = 64 };

/* Plain bytes, which any rank with the same target can load. Release `bytes` with free(). */
typedef struct selvi_binary {
    char *bytes;
    size_t size;
} selvi_binary;

typedef struct selvi_module {
    void *handle, *functions[SELV_LAUNCHERS_]; /* one of the latter may be NULL */
} selvi_module;

typedef struct selvi_compiler {
    const char *prelude; /* source that defines what this compiler lacks of <stddef.h> and <assert.h> */
    const char *version; /* tells its binaries apart from those of other builds, without loading it */
    selv_status (*target)(void *state, char target[SELVI_TARGET_SIZE]);
    /* With SELV_ERR_COMPILE, `*log` is the caller's to free(). */
    selv_status (*compile)(void *state, const char *target, const char *source, const selv_file_ *files,
                           selvi_binary *binary, char **log);
    selv_status (*load)(void *state, selvi_binary binary, selvi_module *module);
    void (*unload)(void *state, selvi_module module);
} selvi_compiler;

#ifdef SELVI_WITH_GPU
extern const selvi_compiler selvi_gpu_compiler;
#endif

#endif
