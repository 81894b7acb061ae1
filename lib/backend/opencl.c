/* The OpenCL back end: its table, copies, streams and events. A stream is an in-order command queue. */
#include "backend/opencl.h"

#include "backend/registry.h"
#include "base/arith.h"
#include "base/settings.h"

/* A driver may hold work back until it is flushed. */
static selv_status submit(selv_status status, cl_command_queue queue) {
    return status ? status : SELVI_CL(Flush, queue);
}

/* NVIDIA's driver does not keep the queue's order between copies that share ordinary host memory. So a copy
 * into such memory runs alone, as it does under CUDA. */
static selv_status copy(void *state, void *stream, void *to, const void *from, size_t bytes,
                        selv_route route) {
    selvi_opencl *const it = state;
    const bool alone = !it->fine_grained && (route == SELV_HOST_TO_HOST || route == SELV_DEVICE_TO_HOST) &&
                       !selvi_opencl_is_mapped(it, to);
    const selv_status status = alone ? SELVI_CL(Finish, stream) : SELV_OK;
    return submit(status ? status : SELVI_CL(EnqueueSVMMemcpy, stream, alone, to, from, bytes, 0, NULL, NULL),
                  stream);
}

/* NVIDIA's driver never finishes a fill of more than 2 GiB. */
enum { LONGEST_FILL = 1 << 30 };

static selv_status fill(SELV_UNUSED_ void *state, void *stream, void *to, unsigned char value, size_t bytes) {
    const uint64_t pattern = value * UINT64_C(0x0101010101010101);
    const size_t word = ((uintptr_t)to | bytes) % sizeof pattern ? 1 : sizeof pattern;
    selv_status status = SELV_OK;
    for (size_t done = 0; !status && done < bytes; done += LONGEST_FILL)
        status = SELVI_CL(EnqueueSVMMemFill, stream, (char *)to + done, &pattern, word,
                          SELVI_MIN(bytes - done, (size_t)LONGEST_FILL), 0, NULL, NULL);
    return submit(status, stream);
}

static selv_status synchronize(SELV_UNUSED_ void *state, void *stream) {
    return SELVI_CL(Finish, stream);
}

/* A queue that takes times is slower at each command. */
static selv_status stream_create(void *state, void **stream) {
    selvi_opencl *const it = state;
    selv_choice profile = SELV_AUTO;
    cl_int error = 0;
    selvi_setting_choice("SELV_PROFILE", SELV_AUTO, &profile);
    const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES,
                                              profile == SELV_YES ? CL_QUEUE_PROFILING_ENABLE : 0, 0};
    cl_command_queue queue =
        selvi_cl.CreateCommandQueueWithProperties(it->context, it->device, properties, &error);
    if (error) return selvi_opencl_status(error, "clCreateCommandQueueWithProperties");
    pthread_mutex_lock(&it->lock);
    const selv_status status = SELVI_PUSH(&it->queues, (void *)queue);
    pthread_mutex_unlock(&it->lock);
    if (status) selvi_cl.ReleaseCommandQueue(queue);
    if (!status) *stream = queue;
    return status;
}

static void stream_destroy(void *state, void *stream) {
    selvi_opencl *const it = state;
    pthread_mutex_lock(&it->lock);
    SELVI_EACH(queue, &it->queues) {
        if (*queue == stream) *queue = it->queues.at[--it->queues.count];
    }
    pthread_mutex_unlock(&it->lock);
    selvi_cl.ReleaseCommandQueue(stream);
}

/* OpenCL's events cannot be recorded again, so each record makes a new one. */
typedef struct marker {
    cl_event latest; /* or NULL */
} marker;

static selv_status event_create(SELV_UNUSED_ void *state, void **event) {
    marker *made = NULL;
    const selv_status status = SELVI_NEW(made, 1);
    *event = made;
    return status;
}

static void release(cl_event event) {
    if (event) selvi_cl.ReleaseEvent(event);
}

static void event_destroy(SELV_UNUSED_ void *state, void *event) {
    release(((marker *)event)->latest);
    free(event);
}

static selv_status event_record(void *state, void *event, void *stream) {
    selvi_opencl *const it = state;
    cl_event made = NULL;
    const selv_status status = SELVI_CL(EnqueueMarkerWithWaitList, stream, 0, NULL, &made);
    if (status) return status;
    pthread_mutex_lock(&it->lock);
    release(((marker *)event)->latest);
    ((marker *)event)->latest = made;
    pthread_mutex_unlock(&it->lock);
    return SELVI_CL(Flush, stream);
}

/* The caller releases it. */
static cl_event latest_of(selvi_opencl *it, const marker *event) {
    pthread_mutex_lock(&it->lock);
    cl_event latest = event->latest;
    if (latest) selvi_cl.RetainEvent(latest);
    pthread_mutex_unlock(&it->lock);
    return latest;
}

static selv_status stream_wait(void *state, void *stream, void *event) {
    cl_event latest = latest_of(state, event);
    const selv_status status =
        latest ? SELVI_CL(EnqueueBarrierWithWaitList, stream, 1, &latest, NULL) : SELV_OK;
    release(latest);
    return status;
}

static selv_status event_test(void *state, void *event, int *complete) {
    cl_event latest = latest_of(state, event);
    cl_int stage = CL_COMPLETE;
    const selv_status status =
        latest ? SELVI_CL(GetEventInfo, latest, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof stage, &stage, NULL)
               : SELV_OK;
    release(latest);
    *complete = stage == CL_COMPLETE;
    return status || stage >= 0 ? status : selvi_opencl_status(stage, "queued work");
}

static selv_status event_synchronize(void *state, void *event) {
    cl_event latest = latest_of(state, event);
    const selv_status status = latest ? SELVI_CL(WaitForEvents, 1, &latest) : SELV_OK;
    release(latest);
    return status;
}

static selv_status time_of(const marker *event, cl_ulong *nanoseconds) {
    return SELVI_CL(GetEventProfilingInfo, event->latest, CL_PROFILING_COMMAND_END, sizeof *nanoseconds,
                    nanoseconds, NULL);
}

static selv_status time_between(SELV_UNUSED_ void *state, void *first, void *second, double *seconds) {
    cl_ulong start = 0, end = 0;
    selv_status status = time_of(first, &start);
    if (!status) status = time_of(second, &end);
    *seconds = (double)(end - start) / 1e9;
    return status;
}

static bool shares_host_memory(void *state) {
    return ((const selvi_opencl *)state)->fine_grained;
}

static const selvi_capabilities capabilities = {.timer = &(const selvi_timer_ops){event_create, time_between},
                                                .compiler = &selvi_opencl_compiler,
                                                .shares_host_memory = shares_host_memory,
                                                .thread_blocks = true,
                                                .device_tables = true,
                                                .vector_alignment = 16,
                                                .mpi_memory = SELVI_OPENCL_MEMORY};

const selv_backend selvi_opencl_backend = {
    .name = "opencl",
    .flags = SELV_BACKEND_PINNED | SELV_BACKEND_MANAGED,
    .capabilities_ = &capabilities,
    .allocate = selvi_opencl_allocate,
    .free = selvi_opencl_free,
    .copy = copy,
    .launch = selvi_opencl_launch,
    .device_count = selvi_opencl_count,
    .device_query = selvi_opencl_query,
    .open = selvi_opencl_open,
    .synchronize = synchronize,
    .fill = fill,
    .move = selvi_opencl_move,
    .memory_query = selvi_opencl_memory_query,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_wait = stream_wait,
    .event_create = event_create,
    .event_destroy = event_destroy,
    .event_record = event_record,
    .event_test = event_test,
    .event_synchronize = event_synchronize,
};
