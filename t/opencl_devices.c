/* OpenCL devices of other kinds, and drivers that fail. The real driver plays them, as the argument says. */
#include "backend/opencl.h"
#include "context/context.h"
#include "memory/internal.h"
#include "support/checked.h"
#include "support/dialect.h"
#include "support/reducing_kernels.h"
#include "support/sums.h"
#include "support/transfers.h"

static const char *role;
static selvi_opencl_calls real;

static bool plays(const char *word) {
    return strstr(role, word);
}

static cl_int list_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices,
                           cl_uint *count) {
    if (type != (plays("gpu") ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU)) return CL_DEVICE_NOT_FOUND;
    return real.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, devices, count);
}

static cl_int describe(cl_device_id device, cl_device_info query, size_t size, void *value, size_t *written) {
    static const cl_uint address[] = {0, 0x3b, 0, 1};
    if (query == 0x410f && plays("gpu")) return memcpy(value, address, sizeof address), CL_SUCCESS;
    const cl_int error = real.GetDeviceInfo(device, query, size, value, written);
    if (query == CL_DEVICE_NAME && plays("named")) snprintf(value, size, "Abacus 9");
    if (query == CL_DEVICE_EXTENSIONS && plays("gpu")) selvi_append(value, size, " cl_khr_pci_bus_info");
    if (query == CL_DEVICE_TYPE) *(cl_ulong *)value = plays("gpu") ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
    if (query == CL_DEVICE_SVM_CAPABILITIES && plays("coarse"))
        *(cl_ulong *)value = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
    if ((query == CL_DEVICE_DOUBLE_FP_CONFIG || query == CL_DEVICE_EXTENSIONS) && plays("weak"))
        memset(value, 0, size);
    if (query == CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT) *(cl_bool *)value = !plays("specific");
    return error;
}

/* A runtime on the CPU would let a kernel use pinned memory. Long jobs of the library's have parts that are
 * not set. */
static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    for (size_t n = 0; ctx && (!index || (index == 1 && size <= 64)) && n < size; n += sizeof(char *)) {
        const char *pointer = NULL;
        memcpy(&pointer, (const char *)value + n, sizeof pointer);
        expect(selvi_slab_index_allocator(pointer) != &ctx->allocators[SELVI_PINNED_MESSAGES]);
    }
    return real.SetKernelArg(kernel, index, size, value);
}

/* Each call that can fail counts down, and fails at 0. */
static long countdown = -1;

#define FAILING(name, Result, failure, parameters, ...)          \
    static Result failing_##name parameters {                    \
        return countdown-- ? real.name(__VA_ARGS__) : (failure); \
    }
#define REFUSAL (*error = CL_OUT_OF_RESOURCES, NULL)
FAILING(SVMAlloc, void *, NULL, (cl_context c, cl_svm_mem_flags f, size_t n, cl_uint a), c, f, n, a)
FAILING(CreateBuffer, cl_mem, REFUSAL, (cl_context c, cl_mem_flags f, size_t n, void *p, cl_int *error), c, f,
        n, p, error)
FAILING(CreateCommandQueueWithProperties, cl_command_queue, REFUSAL,
        (cl_context c, cl_device_id d, const cl_queue_properties *p, cl_int *error), c, d, p, error)
FAILING(CreateKernel, cl_kernel, REFUSAL, (cl_program p, const char *n, cl_int *error), p, n, error)
FAILING(SetKernelExecInfo, cl_int, CL_OUT_OF_RESOURCES,
        (cl_kernel k, cl_kernel_exec_info i, size_t n, const void *p), k, i, n, p)
FAILING(EnqueueNDRangeKernel, cl_int, CL_OUT_OF_RESOURCES,
        (cl_command_queue q, cl_kernel k, cl_uint d, const size_t *o, const size_t *g, const size_t *l,
         cl_uint n, const cl_event *w, cl_event *e),
        q, k, d, o, g, l, n, w, e)
FAILING(EnqueueSVMMemcpy, cl_int, CL_OUT_OF_RESOURCES,
        (cl_command_queue q, cl_bool b, void *t, const void *f, size_t s, cl_uint n, const cl_event *w,
         cl_event *e),
        q, b, t, f, s, n, w, e)
FAILING(EnqueueSVMMemFill, cl_int, CL_OUT_OF_RESOURCES,
        (cl_command_queue q, void *t, const void *p, size_t z, size_t s, cl_uint n, const cl_event *w,
         cl_event *e),
        q, t, p, z, s, n, w, e)

/* This driver reads `relay` as soon as a copy from it is queued. */
static int64_t relay;

static cl_int copy(cl_command_queue queue, cl_bool blocks, void *to, const void *from, size_t bytes,
                   cl_uint count, const cl_event *after, cl_event *event) {
    static int64_t staged;
    if (from == &relay) staged = relay, from = &staged;
    return failing_EnqueueSVMMemcpy(queue, blocks, to, from, bytes, count, after, event);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    void (*notify)(cl_program, void *), void *user) {
    return real.BuildProgram(program, count, devices, plays("old") ? "-cl-std=CL1.2" : options, notify, user);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
selv_status __real_selvi_opencl_load(void), __wrap_selvi_opencl_load(void);

selv_status __wrap_selvi_opencl_load(void) {
    const selv_status status = __real_selvi_opencl_load();
    real = selvi_cl;
    selvi_cl.GetDeviceIDs = list_devices;
    selvi_cl.GetDeviceInfo = describe;
    selvi_cl.BuildProgram = build;
    selvi_cl.EnqueueSVMMemcpy = copy;
    selvi_cl.SetKernelArg = set_argument;
#define REPLACE(name) selvi_cl.name = failing_##name
    REPLACE(SVMAlloc), REPLACE(CreateBuffer), REPLACE(CreateCommandQueueWithProperties),
        REPLACE(CreateKernel);
    REPLACE(SetKernelExecInfo), REPLACE(EnqueueNDRangeKernel), REPLACE(EnqueueSVMMemFill);
    return status;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Prints what a context gets by default and on request, for the script. */
static int report_choices(void) {
    for (int named = 0; named < 2; named++) {
        SELV_SCOPED(selv_context) *context = NULL;
        selv_context_info info = SELV_INIT(selv_context_info);
        selv_device_info device = SELV_INIT(selv_device_info);
        if (selv_context_create(&SELV_CONTEXT(.backend = named ? "opencl" : "auto"), &context) ||
            selv_context_query(context, &info) || selv_device_query(info.backend, info.device, &device))
            printf("%s: refused: %s\n", named ? "named" : "default", selv_error_message());
        else
            printf("%s: %s [%s] %s\n", named ? "named" : "default", info.backend, device.pci_id, info.reason);
    }
    return 0;
}

static void shared_spaces_are_refused(void) {
    selv_array *array = NULL;
    void *block = NULL;
    expect(!ctx_info.managed);
    refused(
        selv_array_create(
            ctx, &SELV_ARRAY(.record = &selv_f64_record, .extent = {4}, .space = SELV_SPACE_PINNED), &array),
        SELV_ERR_UNAVAILABLE, "has no pinned memory");
    refused(selv_alloc(selv_context_allocator(ctx, SELV_SPACE_MANAGED), 8, NULL, NULL, &block),
            SELV_ERR_UNAVAILABLE, "has no managed memory");
    refused(selv_managed_alloc(8, 0, &block), SELV_ERR_UNAVAILABLE, "has no managed memory");
}

static void faults_reach_the_host(void) {
    SELV_SCOPED(selv_array) *cells = NULL;
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &cell_record, .extent = {4}, .name = "few"), &cells));
    for (int64_t i = 4; i < 6; i++) {
        refused(poke(stream, cells, i, 0, 0), SELV_ERR_BOUNDS,
                i == 4 ? "(4, 0, 0) is outside \"few\"" : "(5, 0, 0)");
        must(poke(stream, cells, 3, 0, 0));
    }
}

static void results_reach_the_host(void) {
    SELV_SCOPED(selv_array) *levels = NULL;
    int32_t counts[2] = {0};
    double inexact[2] = {0};
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_f64_record, .extent = {5, 4, 3}), &levels));
    must(selv_array_fill(levels, NULL, &(double){1}, stream));
    const selv_range all = selv_range_all_ranks(selv_array_owned(levels));
    refused(histograms(stream, all, levels, 1, 0, counts, NULL, inexact), SELV_ERR_BOUNDS,
            "there are 1 sums");
    must(histograms(stream, all, levels, 2, 0, counts, NULL, inexact));
    expect(counts[0] == 0 && counts[1] == 60 * ranks && inexact[0] == 30 * ranks);
    reduce_each_type();
    reduce_in_a_graph();
}

static void copies_keep_their_order(void) {
    enum { SLOW = 1 << 24 };
    selv_allocator *const device = selv_context_allocator(ctx, SELV_SPACE_DEVICE);
    int64_t *words = NULL, arrived = 0;
    must(selv_alloc(device, SLOW, NULL, stream, (void **)&words));
    must(selv_fill(words, 0xff, SLOW, stream));
    must(selv_copy(&relay, words, sizeof relay, stream));
    must(selv_copy(words + 1, &relay, sizeof relay, stream));
    must(selv_copy(&arrived, words + 1, sizeof relay, stream));
    must(selv_stream_synchronize(stream));
    expect(arrived == -1);
    must(selv_free(device, words, stream));
}

static selv_status live_once(double *sum) {
    static const long_list list = {{1, 2, 4}};
    selv_context *context = NULL;
    selv_array *array = NULL;
    selv_status status = selv_context_create(NULL, &context);
    selv_stream *const on = selv_context_stream(context);
    if (!status)
        status = selv_array_create(context, &SELV_ARRAY(.record = &selv_f64_record, .extent = {3}), &array);
    if (!status) status = selv_array_fill(array, NULL, &(double){1}, on);
    if (!status) status = add_list(on, selv_array_owned(array), list, sum);
    selv_array_release(array);
    selv_context_destroy(context);
    return status;
}

static void each_call_may_fail(void) {
    const selvi_opencl *const device = ctx->device.state;
    const size_t allocations = device->allocations.count, mappings = device->mappings.count,
                 queues = device->queues.count;
    long trial = 0;
    for (bool injected = true; injected; trial++) {
        double sum = 0;
        countdown = trial;
        const selv_status status = live_once(&sum);
        injected = countdown < 0;
        countdown = -1;
        expect(status ? injected && (status == SELV_ERR_DEVICE || status == SELV_ERR_MEMORY) : sum == 7);
        expect(device->allocations.count == allocations && device->mappings.count == mappings &&
               device->queues.count == queues);
    }
    expect(trial > 10);
}

static void messages_are_staged(void) {
    selv_mpi_info mpi = SELV_INIT(selv_mpi_info);
    ring r = ring_open(ctx, 8, ALL_AROUND, true);
    must(selv_context_query_mpi(ctx, &mpi));
    expect(!mpi.gpu_aware && ring_fills(&r, stream));
    ring_close(&r);
    migrate_ids(ctx, SELV_TRANSPORT_AUTO);
    exchange_rows(ctx);
    shift_round_the_ring(ctx);
    broadcast_ids(ctx);
}

int main(int argc, char **argv) {
    role = argv[1];
    if (!plays("coarse")) return report_choices();
    start_mpi(&argc, &argv);
    test(shared_spaces_are_refused, "without fine-grained memory, pinned and managed memory are refused");
    test(faults_reach_the_host, "a wrong access is still reported, once");
    test(results_reach_the_host, "so are the results of reductions");
    test(copies_keep_their_order, "a copy from host memory sees what the copy before it has put there");
    test(messages_are_staged, "messages are staged, whatever SELV_GPU_AWARE_MPI says");
    test(each_call_may_fail, "a failure of any call of the driver's is an error, and leaks nothing");
    return done();
}
