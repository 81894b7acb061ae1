/* What the files of the OpenCL back end share. */
#ifndef SELVI_BACKEND_OPENCL_H
#define SELVI_BACKEND_OPENCL_H

#include "backend/capabilities.h"
#include "base/host.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <pthread.h>

/* clang-format off */
#define SELVI_EACH_OPENCL_CALL(X) \
    X(GetPlatformIDs) X(GetDeviceIDs) X(GetDeviceInfo) X(CreateContext) X(ReleaseContext) \
    X(CreateCommandQueueWithProperties) X(ReleaseCommandQueue) X(Flush) X(Finish) X(SVMAlloc) X(SVMFree) \
    X(CreateBuffer) X(ReleaseMemObject) X(EnqueueMapBuffer) X(EnqueueUnmapMemObject) X(EnqueueSVMMemcpy) \
    X(EnqueueSVMMemFill) X(EnqueueMarkerWithWaitList) X(EnqueueBarrierWithWaitList) X(WaitForEvents) \
    X(GetEventInfo) X(GetEventProfilingInfo) X(RetainEvent) X(ReleaseEvent) X(CreateProgramWithSource) \
    X(CreateProgramWithBinary) X(BuildProgram) X(GetProgramInfo) X(GetProgramBuildInfo) X(ReleaseProgram) \
    X(CreateKernel) X(ReleaseKernel) X(GetKernelWorkGroupInfo) X(SetKernelArg) X(SetKernelExecInfo) \
    X(EnqueueNDRangeKernel)
/* clang-format on */

/* The loader's functions. They are set once a device has been found. */
#define SELVI_OPENCL_POINTER(name) __typeof__(cl##name) *name;
typedef struct selvi_opencl_calls {
    SELVI_EACH_OPENCL_CALL(SELVI_OPENCL_POINTER)
} selvi_opencl_calls;
extern selvi_opencl_calls selvi_cl;

selv_status selvi_opencl_load(void);

/* Turns the outcome of `call` into a status. */
selv_status selvi_opencl_status(cl_int error, const char *call);
#define SELVI_CL(name, ...) selvi_opencl_status(selvi_cl.name(__VA_ARGS__), "cl" #name)

typedef struct selvi_opencl_kernel {
    cl_kernel kernel;
    size_t most_threads;
    uint64_t declared; /* the device's `changes` when it was last told of the allocations */
} selvi_opencl_kernel;

/* One of the library's kernels, once it has been built. */
typedef struct selvi_opencl_own {
    const struct selv_own_kernel_ *kernel;
    selvi_module module;
} selvi_opencl_own;

/* Pinned memory on a device that shares none with the host. */
typedef struct selvi_opencl_mapping {
    void *memory;
    size_t bytes;
    cl_mem buffer;
} selvi_opencl_mapping;

/* It lasts as long as the process, and is the state of every context on the device. */
typedef struct selvi_opencl {
    cl_device_id device;
    selv_device_info info;
    bool is_gpu, fine_grained, reports_generic;
    size_t most_argument_bytes, largest_allocation;
    char options[128];        /* for its compiler */
    pthread_mutex_t building; /* guards the next three, and is taken before `lock` */
    cl_context context;       /* NULL until it is opened */
    cl_command_queue mapper;  /* maps and unmaps buffers */
    SELVI_LIST(selvi_opencl_own) own;
    pthread_mutex_t lock;           /* guards what follows, events, and the arguments of kernels */
    SELVI_LIST(void *) queues;      /* as the table's operations get them */
    SELVI_LIST(void *) allocations; /* of shared virtual memory, as the driver has returned them */
    SELVI_LIST(selvi_opencl_mapping) mappings;
    uint64_t changes; /* of `allocations` */
    size_t allocated;
    bool misaligns; /* the driver has returned memory that does not start a page */
} selvi_opencl;

/* Devices. */
selv_status selvi_opencl_count(void *user, int *count);
selv_status selvi_opencl_query(void *user, int device, selv_device_info *info);
selv_status selvi_opencl_open(void *user, int device, void **state);

/* Memory. */
selv_status selvi_opencl_allocate(void *state, selv_space space, size_t bytes, void **memory);
void selvi_opencl_free(void *state, selv_space space, void *memory, size_t bytes);
bool selvi_opencl_is_mapped(selvi_opencl *it, const void *memory);
selv_status selvi_opencl_memory_query(void *state, size_t *free_bytes, size_t *total_bytes);

/* Kernels. */
extern const selvi_compiler selvi_opencl_compiler;
/* With SELV_ERR_COMPILE, `*log` is the caller's to free(). The caller releases the program on success. */
selv_status selvi_opencl_build(const selvi_opencl *device, const char *source, cl_program *program,
                               char **log);
selv_status selvi_opencl_launch(void *state, void *stream, const selv_work *work);
selv_status selvi_opencl_move(void *state, void *stream, const selv_work *work);

/* The files of kernels/ and the headers that they include, as text. A NULL name ends the list. */
extern const selv_file_ selvi_own_sources[];

#endif
