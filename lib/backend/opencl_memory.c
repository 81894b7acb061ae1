/* Device memory is coarse-grained shared virtual memory, and pinned and managed memory are fine-grained. */
#include "backend/opencl.h"
#include "base/arith.h"

static bool is_mapping(const selvi_opencl *it, selv_space space) {
    return space == SELV_SPACE_PINNED && !it->fine_grained;
}

/* The driver pins a buffer that stays mapped, and so copies to it at full speed. */
static selv_status map_buffer(selvi_opencl *it, size_t bytes, void **memory) {
    cl_command_queue queue = it->mapper;
    cl_int error = 0;
    selvi_opencl_mapping made = {
        NULL, bytes, selvi_cl.CreateBuffer(it->context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &error)};
    if (error) return selvi_opencl_status(error, "clCreateBuffer");
    made.memory = selvi_cl.EnqueueMapBuffer(queue, made.buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                            0, NULL, NULL, &error);
    const selv_status status =
        error ? selvi_opencl_status(error, "clEnqueueMapBuffer") : SELVI_PUSH(&it->mappings, made);
    if (status) selvi_cl.ReleaseMemObject(made.buffer);
    if (!status) *memory = made.memory;
    return status;
}

static selv_status take_shared(selvi_opencl *it, selv_space space, size_t bytes, void **memory) {
    const cl_svm_mem_flags grain = space == SELV_SPACE_DEVICE ? 0 : CL_MEM_SVM_FINE_GRAIN_BUFFER;
    *memory = selvi_cl.SVMAlloc(it->context, CL_MEM_READ_WRITE | grain, bytes, 0);
    if (!*memory) return SELVI_FAIL(SELV_ERR_MEMORY, "clSVMAlloc has refused %zu bytes", bytes);
    const selv_status status = SELVI_PUSH(&it->allocations, *memory);
    if (status) selvi_cl.SVMFree(it->context, *memory);
    it->changes++;
    return status;
}

static bool lies_at(const void *start, const void *memory) {
    return selvi_round_up((uintptr_t)start, selvi_page_size()) == (uintptr_t)memory || start == memory;
}

static void unmap_buffer(selvi_opencl *it, const void *memory) {
    SELVI_EACH(one, &it->mappings) {
        if (!lies_at(one->memory, memory)) continue;
        selvi_cl.EnqueueUnmapMemObject(it->mapper, one->buffer, one->memory, 0, NULL, NULL);
        selvi_cl.Finish(it->mapper);
        selvi_cl.ReleaseMemObject(one->buffer);
        *one = it->mappings.at[--it->mappings.count];
        return;
    }
}

/* Every queued kernel has been told that it may use the allocation. */
static void give_shared(selvi_opencl *it, const void *memory) {
    SELVI_EACH(queue, &it->queues) selvi_cl.Finish(*queue);
    SELVI_EACH(one, &it->allocations) {
        if (!lies_at(*one, memory)) continue;
        selvi_cl.SVMFree(it->context, *one);
        *one = it->allocations.at[--it->allocations.count];
        it->changes++;
        return;
    }
}

static void give(selvi_opencl *it, selv_space space, const void *memory) {
    (is_mapping(it, space) ? unmap_buffer : give_shared)(it, memory);
}

/* Drivers for CPUs refuse to align to a page, and a GPU's would round a padded size up by megabytes. */
static selv_status take_pages(selvi_opencl *it, selv_space space, size_t bytes, void **memory) {
    const size_t page = selvi_page_size(), padded = bytes + (it->misaligns ? page : 0);
    void *start = NULL;
    const selv_status status =
        is_mapping(it, space) ? map_buffer(it, padded, &start) : take_shared(it, space, padded, &start);
    if (status) return status;
    *memory = (char *)start + -(uintptr_t)start % page;
    if (*memory == start || it->misaligns) return SELV_OK;
    give(it, space, start);
    it->misaligns = true;
    return take_pages(it, space, bytes, memory);
}

/* A driver may take memory only at its first use, and fail there. */
static selv_status check_room(const selvi_opencl *it, selv_space space, size_t bytes) {
    const size_t left = it->info.memory - it->allocated;
    if (bytes > it->largest_allocation)
        return SELVI_FAIL(SELV_ERR_MEMORY, "the device's driver allows %zu bytes in one allocation",
                          it->largest_allocation);
    return space == SELV_SPACE_DEVICE && bytes > left
               ? SELVI_FAIL(SELV_ERR_MEMORY, "the device has %zu bytes left", left)
               : SELV_OK;
}

selv_status selvi_opencl_allocate(void *state, selv_space space, size_t bytes, void **memory) {
    selvi_opencl *const it = state;
    pthread_mutex_lock(&it->lock);
    selv_status status = check_room(it, space, bytes);
    if (!status) status = take_pages(it, space, bytes, memory);
    if (!status && space == SELV_SPACE_DEVICE) it->allocated += bytes;
    pthread_mutex_unlock(&it->lock);
    return status;
}

void selvi_opencl_free(void *state, selv_space space, void *memory, size_t bytes) {
    selvi_opencl *const it = state;
    pthread_mutex_lock(&it->lock);
    give(it, space, memory);
    if (space == SELV_SPACE_DEVICE) it->allocated -= bytes;
    pthread_mutex_unlock(&it->lock);
}

bool selvi_opencl_is_mapped(selvi_opencl *it, const void *memory) {
    bool found = false;
    pthread_mutex_lock(&it->lock);
    SELVI_EACH(one, &it->mappings) found |= (uintptr_t)memory - (uintptr_t)one->memory < one->bytes;
    pthread_mutex_unlock(&it->lock);
    return found;
}

/* OpenCL does not say what other processes hold. */
selv_status selvi_opencl_memory_query(void *state, size_t *free_bytes, size_t *total_bytes) {
    selvi_opencl *const it = state;
    pthread_mutex_lock(&it->lock);
    *total_bytes = it->info.memory;
    *free_bytes = it->info.memory - it->allocated;
    pthread_mutex_unlock(&it->lock);
    return SELV_OK;
}
