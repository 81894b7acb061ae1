/* The part of a back end's table that is not public: what a GPU's back end can do, and what it needs. All
 * zero is a back end that runs host code. */
#ifndef SELVI_BACKEND_CAPABILITIES_H
#define SELVI_BACKEND_CAPABILITIES_H

#include "backend/compiler.h"
#include "backend/flags.h"

#include <selvage/backend.h>

#include <stdbool.h>

/* The kinds of device memory about which an MPI can be asked. */
typedef enum selvi_mpi_memory {
    SELVI_OTHER_MEMORY,
    SELVI_CUDA_MEMORY,
    SELVI_ROCM_MEMORY,
    SELVI_OPENCL_MEMORY
} selvi_mpi_memory;

/* Native graphs. Between `begin` and `end` or `cancel`, a stream keeps its work in place of running it. */
typedef struct selvi_graph_ops {
    selv_status (*begin)(void *state, void *stream);
    selv_status (*end)(void *state, void *stream, void **graph);
    bool (*cancel)(void *state, void *stream); /* says whether nothing was queued */
    selv_status (*launch)(void *state, void *stream, void *graph);
    void (*destroy)(void *state, void *graph); /* launches that are queued still complete */
    /* Whether the program itself is capturing the stream. NULL if it has no way to. */
    bool (*is_capturing)(void *state, void *stream);
} selvi_graph_ops;

/* Events that take the time. They are recorded, tested and destroyed like any other. */
typedef struct selvi_timer_ops {
    selv_status (*create)(void *state, void **event);
    selv_status (*between)(void *state, void *first, void *second, double *seconds);
} selvi_timer_ops;

typedef struct selv_capabilities_ {
    const selvi_timer_ops *timer;   /* NULL if the back end runs host code, which can read a clock */
    const selvi_compiler *compiler; /* or NULL */
    const selvi_flag_ops *flags;    /* or NULL */
    const selvi_graph_ops *graphs;  /* or NULL */
    const char *nccl_library;       /* the file with NCCL's calls for this back end's streams, or NULL */
    /* The OpenACC function that gives a queue's stream. NULL if the program's directives cannot use the
     * device. */
    const char *openacc_stream;
    /* As `event_test`, for all of a stream's work. It is needed with `flags`, or with streams and NCCL. */
    selv_status (*stream_test)(void *state, void *stream, int *complete);
    /* Fails for a vendor's stream that cannot be wrapped. NULL if the back end's streams are not a vendor's.
     */
    selv_status (*check_native_stream)(const void *native);
    /* For selvi_device_enter() and selvi_device_leave(). NULL if threads have no current device. */
    int (*enter)(void *state);
    void (*leave)(int previous);
    /* Whether kernels and the host can use the same memory. If not, there is no managed memory, and pinned
     * memory serves only the library's copies. NULL if they always can. */
    bool (*shares_host_memory)(void *state);
    bool thread_blocks;    /* kernels run as blocks of threads, each of which takes one task and reduces by
                              itself */
    bool device_tables;    /* kernels cannot read host memory, so a view's table needs a copy on the device */
    bool shared_addresses; /* all its devices can copy from each other's pointers */
    size_t vector_alignment; /* that its wide loads need; 0 if they need none */
    selvi_mpi_memory mpi_memory;
} selvi_capabilities;

static inline selvi_capabilities selvi_capabilities_of(const selv_backend *backend) {
    return backend->capabilities_ ? *backend->capabilities_ : (selvi_capabilities){0};
}

#endif
