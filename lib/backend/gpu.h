/* What the files of the CUDA and HIP back end share. */
#ifndef SELVI_BACKEND_GPU_H
#define SELVI_BACKEND_GPU_H

#include "backend/capabilities.h"
#include "base/error.h"
#include "vendor.h"

#include <selvage/backend.h>

typedef struct selvi_gpu {
    int index;
    void *context; /* the driver's, while the device is current; NULL if that is not known */
    bool borrowed; /* that was current already, and may be another runtime's, such as GNU OpenMP's */
    bool flushes;  /* a stream that waits can also flush the writes of other devices */
} selvi_gpu;

/* Makes the device current. Returns the one to restore, or -1 for none. */
int selvi_gpu_enter(const selvi_gpu *gpu);

/* Restores it, and turns the outcome of `call` into a status. */
selv_status selvi_gpu_leave(int previous, gpu_error error, const char *call);

/* A call of CUDA's driver, which is loaded at run time because login nodes lack it. NULL if it is missing. */
void *selvi_gpu_driver_symbol(const char *name);

extern const selvi_flag_ops selvi_gpu_flags;
extern const selvi_graph_ops selvi_gpu_graphs;

selv_status selvi_gpu_launch(void *state, void *stream, const selv_work *work);

/* Starts a function that selvi_gpu_compiler has loaded. The device is current. */
selv_status selvi_gpu_start_loaded(void *function, void *stream, const selv_blocks_ *tiles,
                                   const void *arguments);

/* NVRTC or hipRTC; see selvi_compiler. */
selv_status selvi_gpu_compile(void *state, const char *target, const char *source, const selv_file_ *files,
                              selvi_binary *binary, char **log);

void selvi_gpu_annotate(void *state, const char *name);

int selvi_gpu_has_hints(void *state);
selv_status selvi_gpu_prefetch(void *state, void *stream, selv_span pages, int location);
selv_status selvi_gpu_advise(void *state, selv_span pages, selv_advice advice, int location);
selv_status selvi_gpu_hints_query(void *state, selv_span pages, selv_hints *hints);

#endif
