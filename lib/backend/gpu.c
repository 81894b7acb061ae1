/* The CUDA and HIP back end: devices, memory, streams and events. */
#include "backend/gpu.h"

#include "backend/registry.h"
#include "base/arith.h"
#include "base/host.h"
#include "move.h"
#include "primitives.h"

#include <ctype.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#ifdef SELVI_WITH_HIP
static bool thread_has_device(void **context) {
    *context = NULL;
    return true;
}

static void make_context_current(SELV_UNUSED_ void *context) {
}
#else
void *selvi_gpu_driver_symbol(const char *name) {
    void *const driver = dlopen("libcuda.so.1", RTLD_LAZY);
    return driver ? dlsym(driver, name) : NULL;
}

/* The runtime reports device 0 for a thread that chose none, and "restoring" that would build a context on
 * it, for every rank of the node. Only the driver can tell. */
static int (*get_current_context)(void **context), (*set_current_context)(void *context);

static void find_driver(void) {
    *(void **)&get_current_context = selvi_gpu_driver_symbol("cuCtxGetCurrent");
    *(void **)&set_current_context = selvi_gpu_driver_symbol("cuCtxSetCurrent");
}

static void make_context_current(void *context) {
    set_current_context(context);
}

static bool thread_has_device(void **context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_driver);
    *context = NULL;
    return !get_current_context || (get_current_context(context) == 0 && *context);
}
#endif

int selvi_gpu_enter(const selvi_gpu *gpu) {
    int previous = -1;
    void *context = NULL;
    const bool has_device = thread_has_device(&context);
    if (context && context == gpu->context) return -1;
    if (has_device && GPU(GetDevice)(&previous) == GPU(Success) && previous == gpu->index && !gpu->borrowed)
        return -1;
    /* A failure shows in the call that follows. */
    if (gpu->borrowed)
        make_context_current(gpu->context);
    else
        (void)GPU(SetDevice)(gpu->index);
    return previous;
}

selv_status selvi_gpu_leave(int previous, gpu_error error, const char *call) {
    if (previous >= 0) (void)GPU(SetDevice)(previous);
    if (error == GPU(Success)) return SELV_OK;
    (void)GPU(GetLastError)(); /* or the program's next check of its own would find it */
    return SELVI_FAIL(error == GPU(ErrorMemoryAllocation) ? SELV_ERR_MEMORY : SELV_ERR_DEVICE, "%s: %s", call,
                      GPU(GetErrorString)(error));
}

/* One runtime call, in a function where `previous` is what selvi_gpu_enter() gave. */
#define CALL(name, ...) selvi_gpu_leave(previous, GPU(name)(__VA_ARGS__), GPU_NAME #name)

/* As opposed to a GPU that is there, but whose driver is too old or is failing. */
static bool means_no_gpu(gpu_error error) {
#ifdef SELVI_WITH_HIP
    return error == hipErrorNoDevice || error == hipErrorInvalidDevice;
#else
    int driver = 0;
    return error == cudaErrorNoDevice || error == cudaErrorStubLibrary ||
           (error == cudaErrorInsufficientDriver && cudaDriverGetVersion(&driver) == cudaSuccess && !driver);
#endif
}

static selv_status gpu_count(SELV_UNUSED_ void *user, int *count) {
    const gpu_error error = GPU(GetDeviceCount)(count);
    const bool none = means_no_gpu(error);
    const selv_status status = selvi_gpu_leave(-1, error, GPU_NAME "GetDeviceCount");
    return !status ? SELV_OK : none ? SELV_ERR_UNAVAILABLE : SELV_ERR_DEVICE;
}

static selv_status gpu_query(SELV_UNUSED_ void *user, int device, selv_device_info *info) {
    const int previous = -1;
    gpu_properties properties;
    selv_status status = CALL(GetDeviceProperties, &properties, device);
    if (!status) status = CALL(DeviceGetPCIBusId, info->pci_id, (int)sizeof info->pci_id, device);
    if (status) return status;
    for (char *c = info->pci_id; *c; c++) *c = (char)tolower((unsigned char)*c);
    snprintf(info->name, sizeof info->name, "%s", properties.name);
    info->memory = properties.totalGlobalMem;
#if !defined(SELVI_WITH_HIP) || HIP_VERSION_MAJOR >= 6
    for (size_t i = 0; i < sizeof properties.uuid.bytes; i++)
        selvi_append(info->uuid, sizeof info->uuid, "%02x", (unsigned char)properties.uuid.bytes[i]);
#endif
    return SELV_OK;
}

/* HIP cannot tell a thread that chose device 0 from one that chose none. */
static int gpu_current(SELV_UNUSED_ void *user) {
    const int previous = -1;
    int device = -1;
    void *context = NULL;
    if (!thread_has_device(&context) || CALL(GetDevice, &device)) return -1;
#ifdef SELVI_WITH_HIP
    if (!device) return -1;
#endif
    return device;
}

/* The driver's context if this thread has one on the device, or else NULL. */
static void *context_on(int device) {
    int current = -1;
    void *context = NULL;
    return thread_has_device(&context) && context && !GPU(GetDevice)(&current) && current == device ? context
                                                                                                    : NULL;
}

/* Setting the device would replace the context of a directive runtime, which its kernels need. */
static selv_status gpu_select(SELV_UNUSED_ void *user, int device) {
    const int previous = -1;
    const selv_status status = context_on(device) ? SELV_OK : CALL(SetDevice, device);
    return status ? status : CALL(Free, NULL);
}

static selv_status gpu_open(SELV_UNUSED_ void *user, int device, void **state) {
    void *const found = context_on(device);
    const int previous = selvi_gpu_enter(&(selvi_gpu){.index = device});
    gpu_error error = found ? GPU(Success) : GPU(SetDevice)(device);
    selvi_gpu *gpu = NULL;
    void *context = NULL;
    if (!error) error = GPU(Free)(NULL);
    thread_has_device(&context);
    selv_status status = selvi_gpu_leave(previous, error, "starting the GPU");
    if (!status) status = SELVI_NEW(gpu, 1);
    if (status) return status;
    *gpu = (selvi_gpu){.index = device, .context = context, .borrowed = found};
    *state = gpu;
    return SELV_OK;
}

static gpu_error allocate_managed(void **memory, size_t bytes, SELV_UNUSED_ int device) {
    const gpu_error error = GPU(MallocManaged)(memory, bytes, GPU(MemAttachGlobal));
#ifdef SELVI_WITH_HIP
    /* On an MI250X floating-point atomics are lost on fine-grained memory. Other cards may refuse this. */
    if (!error && hipMemAdvise(*memory, bytes, hipMemAdviseSetCoarseGrain, device)) (void)hipGetLastError();
#endif
    return error;
}

static selv_status gpu_allocate(void *state, selv_space space, size_t bytes, void **memory) {
    const selvi_gpu *const gpu = state;
    const int previous = selvi_gpu_enter(gpu);
    if (space == SELV_SPACE_DEVICE) return CALL(Malloc, memory, bytes);
    if (space == SELV_SPACE_PINNED)
        return selvi_gpu_leave(previous, GPU_PINNED_ALLOC(memory, bytes), "pinning");
    return selvi_gpu_leave(previous, allocate_managed(memory, bytes, gpu->index), GPU_NAME "MallocManaged");
}

static void gpu_free(void *state, selv_space space, void *memory, SELV_UNUSED_ size_t bytes) {
    const int previous = selvi_gpu_enter(state);
    selvi_gpu_leave(previous, space == SELV_SPACE_PINNED ? GPU_PINNED_FREE(memory) : GPU(Free)(memory),
                    "freeing");
}

typedef GPU(IpcMemHandle_t) ipc_handle;
_Static_assert(sizeof(ipc_handle) <= sizeof(selv_share_key), "a key holds a handle");

/* A smaller allocation would share its mapping with others of the process. */
static selv_status gpu_share(void *state, size_t bytes, void **memory, selv_share_key *key) {
    enum { MAPPING = 2 << 20 };
    ipc_handle handle;
    selv_status status = gpu_allocate(state, SELV_SPACE_DEVICE, selvi_round_up(bytes, MAPPING), memory);
    if (status) return status;
    const int previous = selvi_gpu_enter(state);
    status = CALL(IpcGetMemHandle, &handle, *memory);
    if (status) gpu_free(state, SELV_SPACE_DEVICE, *memory, bytes);
    if (!status) memcpy(key, &handle, sizeof handle);
    return status;
}

static void gpu_unshare(void *state, void *memory, size_t bytes, SELV_UNUSED_ const selv_share_key *key) {
    gpu_free(state, SELV_SPACE_DEVICE, memory, bytes);
}

static selv_status gpu_map(void *state, const selv_share_key *key, SELV_UNUSED_ size_t bytes, void **memory) {
    const int previous = selvi_gpu_enter(state);
    ipc_handle handle;
    memcpy(&handle, key, sizeof handle);
    return CALL(IpcOpenMemHandle, memory, handle, GPU(IpcMemLazyEnablePeerAccess));
}

static void gpu_unmap(void *state, void *memory, SELV_UNUSED_ size_t bytes) {
    const int previous = selvi_gpu_enter(state);
    CALL(IpcCloseMemHandle, memory);
}

static selv_status gpu_memory_query(void *state, size_t *free_bytes, size_t *total_bytes) {
    const int previous = selvi_gpu_enter(state);
    return CALL(MemGetInfo, free_bytes, total_bytes);
}

#ifdef SELVI_WITH_HIP
typedef hipPointerAttribute_t pointer_attributes;
#else
typedef struct cudaPointerAttributes pointer_attributes;
#endif

static int gpu_device_of(void *state, const void *pointer) {
    const int previous = selvi_gpu_enter(state);
    pointer_attributes found;
    return CALL(PointerGetAttributes, &found, pointer) ? -1 : found.device;
}

static selv_space gpu_classify(void *state, const void *pointer) {
    const int previous = selvi_gpu_enter(state);
    pointer_attributes found;
    if (CALL(PointerGetAttributes, &found, pointer)) return SELV_SPACE_HOST;
#if defined(SELVI_WITH_HIP) && HIP_VERSION_MAJOR < 6
    if (found.isManaged) return SELV_SPACE_MANAGED;
    return found.memoryType == hipMemoryTypeHost ? SELV_SPACE_PINNED : SELV_SPACE_DEVICE;
#else
    switch (found.type) {
    case GPU(MemoryTypeHost): return SELV_SPACE_PINNED;
    case GPU(MemoryTypeDevice): return SELV_SPACE_DEVICE;
    case GPU(MemoryTypeManaged): return SELV_SPACE_MANAGED;
    default: return SELV_SPACE_HOST;
    }
#endif
}

static selv_status gpu_copy(void *state, void *stream, void *to, const void *from, size_t bytes,
                            SELV_UNUSED_ selv_route route) {
    const int previous = selvi_gpu_enter(state);
    return CALL(MemcpyAsync, to, from, bytes, GPU(MemcpyDefault), stream);
}

static selv_status gpu_fill(void *state, void *stream, void *to, unsigned char value, size_t bytes) {
    const int previous = selvi_gpu_enter(state);
    return CALL(MemsetAsync, to, value, bytes, stream);
}

static selv_status gpu_move(void *state, void *stream, const selv_work *work) {
    const int previous = selvi_gpu_enter(state);
    const selv_work move = selvi_move_on_device(work->arguments);
    return selvi_gpu_leave(previous,
                           (gpu_error)move.gpu_[SELV_FOR_ONE_BOX_](stream, &move.gpu_shape_, move.arguments),
                           "launching a move");
}

static selv_status gpu_reduce(void *state, void *stream, const selv_column *column, const int64_t *extent,
                              selv_op op, selv_number *result, selv_scratch *scratch) {
    const int previous = selvi_gpu_enter(state);
    return selvi_gpu_leave(
        previous, (gpu_error)selvi_reduce_start(stream, column, extent, op, result, scratch), "reducing");
}

static selv_status gpu_scan(void *state, void *stream, uint64_t *values, int64_t count,
                            selv_scratch *scratch) {
    const int previous = selvi_gpu_enter(state);
    return selvi_gpu_leave(previous, (gpu_error)selvi_scan_start(stream, values, count, scratch), "scanning");
}

static selv_status gpu_sort(void *state, void *stream, selv_pairs to, selv_pairs from, int64_t count,
                            int bits, selv_scratch *scratch) {
    const int previous = selvi_gpu_enter(state);
    return selvi_gpu_leave(previous, (gpu_error)selvi_sort_start(stream, to, from, count, bits, scratch),
                           "sorting");
}

static selv_status gpu_synchronize(void *state, void *stream) {
    const int previous = selvi_gpu_enter(state);
    return CALL(StreamSynchronize, stream);
}

static selv_status gpu_stream_create(void *state, void **stream) {
    const int previous = selvi_gpu_enter(state);
    gpu_stream made = NULL;
    const selv_status status = CALL(StreamCreateWithFlags, &made, GPU(StreamNonBlocking));
    *stream = made;
    return status;
}

static void gpu_stream_destroy(void *state, void *stream) {
    const int previous = selvi_gpu_enter(state);
    CALL(StreamDestroy, stream);
}

static selv_status gpu_stream_wait(void *state, void *stream, void *event) {
    const int previous = selvi_gpu_enter(state);
    return CALL(StreamWaitEvent, stream, event, 0);
}

static selv_status gpu_event_create(void *state, void **event) {
    const int previous = selvi_gpu_enter(state);
    gpu_event made = NULL;
    const selv_status status = CALL(EventCreateWithFlags, &made, GPU(EventDisableTiming));
    *event = made;
    return status;
}

static selv_status gpu_timer_create(void *state, void **event) {
    const int previous = selvi_gpu_enter(state);
    gpu_event made = NULL;
    const selv_status status = CALL(EventCreate, &made);
    *event = made;
    return status;
}

static selv_status gpu_time_between(void *state, void *first, void *second, double *seconds) {
    const int previous = selvi_gpu_enter(state);
    float milliseconds = 0;
    const selv_status status = CALL(EventElapsedTime, &milliseconds, first, second);
    *seconds = milliseconds / 1e3;
    return status;
}

static void gpu_event_destroy(void *state, void *event) {
    const int previous = selvi_gpu_enter(state);
    CALL(EventDestroy, event);
}

static selv_status gpu_event_record(void *state, void *event, void *stream) {
    const int previous = selvi_gpu_enter(state);
    return CALL(EventRecord, event, stream);
}

static selv_status finish_query(int previous, gpu_error error, const char *call, int *complete) {
    *complete = error == GPU(Success);
#if defined(SELVI_WITH_HIP) && HIP_VERSION_MAJOR < 7
    if (error == hipErrorNotReady) (void)hipGetLastError(); /* these versions keep it as an error */
#endif
    return selvi_gpu_leave(previous, error == GPU(ErrorNotReady) ? GPU(Success) : error, call);
}

static selv_status gpu_event_test(void *state, void *event, int *complete) {
    const int previous = selvi_gpu_enter(state);
    return finish_query(previous, GPU(EventQuery)(event), GPU_NAME "EventQuery", complete);
}

static selv_status gpu_stream_test(void *state, void *stream, int *complete) {
    const int previous = selvi_gpu_enter(state);
    return finish_query(previous, GPU(StreamQuery)(stream), GPU_NAME "StreamQuery", complete);
}

static selv_status gpu_event_synchronize(void *state, void *event) {
    const int previous = selvi_gpu_enter(state);
    return CALL(EventSynchronize, event);
}

/* 2 is the handle of the per-thread stream, in CUDA and in HIP. Another thread could not record an event on
 * it. */
static selv_status gpu_check_native_stream(const void *native) {
    return (uintptr_t)native == 2
               ? SELVI_INVALID("the per-thread default stream cannot be wrapped; create a stream")
               : SELV_OK;
}

static int gpu_make_current(void *state) {
    return selvi_gpu_enter(state);
}

static void gpu_restore_current(int previous) {
    selvi_gpu_leave(previous, GPU(Success), "");
}

static const selvi_capabilities gpu_capabilities = {
    .timer = &(const selvi_timer_ops){gpu_timer_create, gpu_time_between},
    .enter = gpu_make_current,
    .leave = gpu_restore_current,
    .compiler = &selvi_gpu_compiler,
    .flags = &selvi_gpu_flags,
    .graphs = &selvi_gpu_graphs,
    .stream_test = gpu_stream_test,
    .check_native_stream = gpu_check_native_stream,
    .thread_blocks = true,
    .device_tables = true,
    .shared_addresses = true,
    .vector_alignment = 16,
#ifdef SELVI_WITH_HIP
    .mpi_memory = SELVI_ROCM_MEMORY,
    .nccl_library = "librccl.so.1",
    .openacc_stream = "acc_get_hip_stream",
#else
    .mpi_memory = SELVI_CUDA_MEMORY,
    .nccl_library = "libnccl.so.2",
    .openacc_stream = "acc_get_cuda_stream",
#endif
};

const selv_backend selvi_gpu_backend = {
    .name = GPU_NAME,
    .flags = SELV_BACKEND_PINNED | SELV_BACKEND_MANAGED,
    .capabilities_ = &gpu_capabilities,
    .allocate = gpu_allocate,
    .free = gpu_free,
    .copy = gpu_copy,
    .launch = selvi_gpu_launch,
    .device_count = gpu_count,
    .device_query = gpu_query,
    .device_current = gpu_current,
    .device_select = gpu_select,
    .open = gpu_open,
    .close = free,
    .synchronize = gpu_synchronize,
    .fill = gpu_fill,
    .move = gpu_move,
    .memory_query = gpu_memory_query,
    .classify = gpu_classify,
    .device_of = gpu_device_of,
    .stream_create = gpu_stream_create,
    .stream_destroy = gpu_stream_destroy,
    .stream_wait = gpu_stream_wait,
    .event_create = gpu_event_create,
    .event_destroy = gpu_event_destroy,
    .event_record = gpu_event_record,
    .event_test = gpu_event_test,
    .event_synchronize = gpu_event_synchronize,
    .has_hints = selvi_gpu_has_hints,
    .prefetch = selvi_gpu_prefetch,
    .advise = selvi_gpu_advise,
    .hints_query = selvi_gpu_hints_query,
    .reduce = gpu_reduce,
    .scan = gpu_scan,
    .sort = gpu_sort,
    .share = gpu_share,
    .unshare = gpu_unshare,
    .map = gpu_map,
    .unmap = gpu_unmap,
    .annotate = selvi_gpu_annotate,
};
