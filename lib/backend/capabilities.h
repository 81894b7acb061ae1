/* The part of a back end's table that is not public: what a GPU's back end can do, and what it needs. All
 * zero is a back end that runs host code. */
#ifndef SELVI_BACKEND_CAPABILITIES_H
#define SELVI_BACKEND_CAPABILITIES_H

#include "backend/compiler.h"

#include <selvage/backend.h>

#include <stdbool.h>

/* The kinds of device memory about which an MPI can be asked. */
typedef enum selvi_mpi_memory { SELVI_OTHER_MEMORY, SELVI_CUDA_MEMORY, SELVI_ROCM_MEMORY } selvi_mpi_memory;

typedef struct selv_capabilities_ {
    const selvi_compiler *compiler; /* or NULL */
    /* Fails for a vendor's stream that cannot be wrapped. NULL if the back end's streams are not a vendor's.
     */
    selv_status (*check_native_stream)(const void *native);
    /* For selvi_device_enter() and selvi_device_leave(). NULL if threads have no current device. */
    int (*enter)(void *state);
    void (*leave)(int previous);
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
