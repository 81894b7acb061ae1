/* Against a mock of another compiler's OpenMP or OpenACC, whose devices are those of `strict`. */
#include "support/capable.h"

enum { CELLS = 10, HOST_TYPE = 2, GPU_TYPE = 9, DEVICES = 4 };

static struct {
    bool is_openacc;
    int devices, device, type, queue_in_use;
    size_t present_slabs;
    const char *last_slab;
    selv_context *allocates_in;
    size_t mapped_from, mapped_to; /* the elements of `host` that have a copy */
    double host[CELLS], *copy;
} mock = {.devices = DEVICES, .type = GPU_TYPE};

static selv_context *gpu;

static void *copy_of(const double *address, bool is_openacc) {
    const size_t n = ((uintptr_t)address - (uintptr_t)mock.host) / sizeof *address;
    return is_openacc == mock.is_openacc && n >= mock.mapped_from && n < mock.mapped_to
               ? (char *)mock.copy + ((const char *)address - (const char *)mock.host)
               : NULL;
}

static void *allocate(size_t bytes) {
    void *block = NULL;
    must(selv_alloc(selv_context_allocator(mock.allocates_in, SELV_SPACE_DEVICE), bytes, NULL, NULL, &block));
    return block;
}

static void release(void *block) {
    must(selv_free(selv_context_allocator(mock.allocates_in, SELV_SPACE_DEVICE), block, NULL));
}

static int add_slab(const void *address, const void *copy, bool is_openacc) {
    expect(address == copy && is_openacc == mock.is_openacc);
    mock.present_slabs++;
    mock.last_slab = address;
    return 0;
}

#define MOCK(type, name, parameters, ...)                        \
    __attribute__((visibility("default"))) type name parameters; \
    type name parameters {                                       \
        __VA_ARGS__;                                             \
    }
MOCK(int, omp_get_num_devices, (void), return mock.devices)
MOCK(int, omp_get_initial_device, (void), return mock.devices)
MOCK(int, omp_get_default_device, (void), return mock.device)
MOCK(void, omp_set_default_device, (int device), mock.device = device)
MOCK(int, omp_target_is_present, (const void *address, int device),
     return device >= 0 && copy_of(address, false))
MOCK(void *, omp_get_mapped_ptr, (const void *address, SELV_UNUSED_ int device),
     return copy_of(address, false))
MOCK(void *, omp_target_alloc, (size_t bytes, SELV_UNUSED_ int device), return allocate(bytes))
MOCK(void, omp_target_free, (void *block, SELV_UNUSED_ int device), release(block))
MOCK(int, omp_target_associate_ptr,
     (const void *address, const void *copy, size_t bytes, size_t offset, int device),
     expect(bytes && !offset && device == 2);
     return add_slab(address, copy, false))
MOCK(int, omp_target_disassociate_ptr, (const void *address, int device),
     mock.present_slabs -= address && device == 2;
     return 0)
MOCK(void, acc_map_data, (void *address, void *copy, SELV_UNUSED_ size_t bytes),
     add_slab(address, copy, true))
MOCK(void, acc_unmap_data, (void *address), mock.present_slabs -= address != NULL)
MOCK(int, acc_get_device_type, (void), return mock.type)
MOCK(void, acc_set_device_type, (int type), mock.type = type)
MOCK(int, acc_get_num_devices, (int type), return type == GPU_TYPE ? mock.devices : 1)
MOCK(int, acc_get_device_num, (SELV_UNUSED_ int type), return mock.device)
MOCK(void, acc_set_device_num, (int device, int type), mock.device = device, mock.type = type)
MOCK(void *, acc_deviceptr, (const void *address), return copy_of(address, true))
MOCK(void *, acc_malloc, (size_t bytes), return allocate(bytes))
MOCK(void, acc_free, (void *block), release(block))
MOCK(void, acc_wait_all_async, (int queue), mock.queue_in_use = queue)

static selv_status use(selv_context *context) {
    return (mock.is_openacc ? selv_context_use_openacc : selv_context_use_openmp)(context);
}

static selv_status adopt(selv_context *context, selv_space space, selv_array **array) {
    const selv_buffer buffer = {.data = mock.host};
    return selv_array_create(context,
                             &SELV_ARRAY(.record = &selv_f64_record, .extent = {CELLS}, .space = space,
                                         .name = "mine",
                                         .adopt = &SELV_ADOPTION(.buffers = &buffer, .count = 1)),
                             array);
}

static void the_runtime_follows_the_context(void) {
    must(use(ctx));
    expect(mock.is_openacc ? mock.type == HOST_TYPE : mock.device == DEVICES);
    mock.type = GPU_TYPE;
    must(use(gpu));
    expect(mock.device == 2 && !has_live_blocks(gpu));
}

/* The probe of the test before has left one slab. */
static void slabs_are_present_while_they_are_held(void) {
    selv_allocator *const pool = selv_context_allocator(gpu, SELV_SPACE_MANAGED);
    void *block = NULL, *pinned = NULL;
    must(use(gpu));
    expect(mock.present_slabs == 1);
    must(selv_alloc(pool, 100, NULL, NULL, &block));
    must(selv_alloc(selv_context_allocator(gpu, SELV_SPACE_PINNED), 100, NULL, NULL, &pinned));
    expect(mock.present_slabs == 2 && mock.last_slab == block);
    must(selv_free(pool, block, NULL));
    must(selv_free(selv_context_allocator(gpu, SELV_SPACE_PINNED), pinned, NULL));
    must(selv_allocator_trim(pool, 0));
    expect(mock.present_slabs == 1);
}

static void a_runtime_without_that_gpu_is_refused(void) {
    selv_stream *none = NULL;
    mock.devices = 2;
    refused(use(gpu), SELV_ERR_UNAVAILABLE, "has 2 devices; build the program with offloading");
    mock.devices = DEVICES;
    mock.allocates_in = ctx;
    refused(use(gpu), SELV_ERR_UNAVAILABLE, "let both see the same GPUs");
    mock.allocates_in = gpu;
    refused(selv_stream_wrap_openacc(gpu, 5, &none), SELV_ERR_UNAVAILABLE, "acc_get_mock_stream");
    expect(mock.queue_in_use == 5 && !none);
}

static void the_space_selects_the_copy(void) {
    selv_array *array = NULL;
    selv_strided_member found;
    refused(adopt(gpu, SELV_SPACE_DEVICE, &array), SELV_ERR_ARGUMENT, "is host memory");
    mock.mapped_to = CELLS;
    for (selv_space space = SELV_SPACE_HOST; space <= SELV_SPACE_DEVICE; space += 2) {
        must(adopt(gpu, space, &array));
        must(selv_array_query_member(array, SELV_WHOLE, &found));
        expect(found.space == space && found.data == (space == SELV_SPACE_HOST ? mock.host : mock.copy));
        must(selv_array_zero(array, selv_context_stream(gpu)));
        must(selv_array_release(array));
    }
    refused(adopt(gpu, SELV_SPACE_DEFAULT, &array), SELV_ERR_ARGUMENT,
            "mapped \"mine\", so its copy on the host");
    refused(adopt(ctx, SELV_SPACE_DEVICE, &array), SELV_ERR_ARGUMENT, "strict cannot reach");
    mock.mapped_from = 1;
    refused(adopt(gpu, SELV_SPACE_DEVICE, &array), SELV_ERR_ARGUMENT, "in one piece");
    refused(adopt(gpu, SELV_SPACE_DEFAULT, &array), SELV_ERR_ARGUMENT, "may be stale");
    mock.mapped_from = mock.mapped_to = 0;
}

static void a_later_mapping_is_found(void) {
    selv_stream *const on = selv_context_stream(gpu);
    selv_array *array = NULL, *slice = NULL, *other = NULL, *none = NULL;
    selv_reduction sum = {.op = SELV_OP_SUM};
    must(adopt(gpu, SELV_SPACE_DEFAULT, &array));
    must(selv_array_slice(array, &SELV_BOX(.hi = {2}), &slice));
    must(selv_array_clone(array, NULL, &other));
    mock.mapped_to = CELLS;
    refused(selv_array_reduce(array, NULL, &sum, 1, on), SELV_ERR_ARGUMENT, "may be stale");
    refused(selv_array_copy(other, array, on), SELV_ERR_ARGUMENT, "may be stale");
    refused(selv_array_clone(array, NULL, &none), SELV_ERR_ARGUMENT, "may be stale");
    refused(selv_array_zero(slice, on), SELV_ERR_ARGUMENT, "may be stale");
    mock.mapped_to = 0;
    must(selv_array_zero(slice, on));
    must(selv_array_release(slice));
    must(selv_array_release(other));
    must(selv_array_release(array));
}

int main(int argc, char **argv) {
    selv_backend table = selvi_strict_backend;
    static selvi_capabilities can;
    can = *table.capabilities_;
    can.openacc_stream = "acc_get_mock_stream";
    table.name = "shared";
    mock.is_openacc = argc > 1 && strcmp(argv[1], "openacc") == 0;
    start();
    register_with(&table, &can);
    must(selv_context_create(&SELV_CONTEXT(.backend = "shared", .device = SELV_DEVICE_INDEX(2)), &gpu));
    mock.allocates_in = gpu;
    test(the_runtime_follows_the_context, "the directives get the context's GPU, or the host if it has none");
    test(slabs_are_present_while_they_are_held,
         "device and managed memory is present for as long as a pool holds it");
    test(a_runtime_without_that_gpu_is_refused,
         "directives that lack that GPU, or number it otherwise, are refused");
    mock.copy = allocate(sizeof mock.host);
    test(the_space_selects_the_copy,
         "the space says which copy of mapped memory is adopted, and has to be given");
    test(a_later_mapping_is_found,
         "host memory that is mapped after its adoption is refused while it is mapped");
    release(mock.copy);
    must(selv_context_destroy(gpu));
    return done();
}
