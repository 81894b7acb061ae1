/* Prefetch and advice on CUDA 12 and 13, and on HIP. */
#include "backend/gpu.h"
#include "base/host.h"

#ifdef SELVI_WITH_HIP
#define CONCURRENT_ACCESS hipDeviceAttributeConcurrentManagedAccess
typedef hipMemoryAdvise gpu_advice;
typedef hipMemRangeAttribute gpu_attribute;
#else
#define CONCURRENT_ACCESS cudaDevAttrConcurrentManagedAccess
typedef enum cudaMemoryAdvise gpu_advice;
typedef enum cudaMemRangeAttribute gpu_attribute;
#endif

enum { MOST_PROCESSORS = 65 };

#if !defined(SELVI_WITH_HIP) && CUDART_VERSION >= 13000
static struct cudaMemLocation place(int location) {
    if (location == SELV_LOCATION_HOST) return (struct cudaMemLocation){.type = cudaMemLocationTypeHost};
    return (struct cudaMemLocation){.type = cudaMemLocationTypeDevice, .id = location};
}
#define PREFETCH(pages, location, stream) \
    cudaMemPrefetchAsync((pages).start, (pages).bytes, place(location), 0, stream)
#else
static int place(int location) {
    return location == SELV_LOCATION_HOST ? GPU(CpuDeviceId) : location;
}
#define PREFETCH(pages, location, stream) \
    GPU(MemPrefetchAsync)((pages).start, (pages).bytes, place(location), stream)
#endif

static int location_of(int id) {
    return id == GPU(CpuDeviceId) ? SELV_LOCATION_HOST : id < 0 ? SELV_LOCATION_NONE : id;
}

int selvi_gpu_has_hints(void *state) {
    int concurrent = 0;
    const gpu_error error =
        GPU(DeviceGetAttribute)(&concurrent, CONCURRENT_ACCESS, ((const selvi_gpu *)state)->index);
    return !selvi_gpu_leave(-1, error, "asking for managed access") && concurrent;
}

selv_status selvi_gpu_prefetch(void *state, void *stream, selv_span pages, int location) {
    const int previous = selvi_gpu_enter(state);
    return selvi_gpu_leave(previous, PREFETCH(pages, location, stream), GPU_NAME "MemPrefetchAsync");
}

selv_status selvi_gpu_advise(void *state, selv_span pages, selv_advice advice, int location) {
    static const gpu_advice theirs[] = {
        [SELV_ADVISE_READ_MOSTLY] = GPU(MemAdviseSetReadMostly),
        [SELV_UNADVISE_READ_MOSTLY] = GPU(MemAdviseUnsetReadMostly),
        [SELV_ADVISE_PREFERRED_LOCATION] = GPU(MemAdviseSetPreferredLocation),
        [SELV_UNADVISE_PREFERRED_LOCATION] = GPU(MemAdviseUnsetPreferredLocation),
        [SELV_ADVISE_ACCESSED_BY] = GPU(MemAdviseSetAccessedBy),
        [SELV_UNADVISE_ACCESSED_BY] = GPU(MemAdviseUnsetAccessedBy),
    };
    const int previous = selvi_gpu_enter(state);
    const gpu_error error = GPU(MemAdvise)(pages.start, pages.bytes, theirs[advice], place(location));
    return selvi_gpu_leave(previous, error, GPU_NAME "MemAdvise");
}

static gpu_error read_attribute(selv_span pages, gpu_attribute attribute, int *values, size_t count) {
    return GPU(MemRangeGetAttribute)(values, count * sizeof *values, attribute, pages.start, pages.bytes);
}

selv_status selvi_gpu_hints_query(void *state, selv_span pages, selv_hints *hints) {
    const selvi_gpu *const gpu = state;
    int preferred = 0, prefetched = 0, readers[MOST_PROCESSORS];
    const int previous = selvi_gpu_enter(gpu);
    gpu_error error = read_attribute(pages, GPU(MemRangeAttributeReadMostly), &hints->read_mostly, 1);
    if (!error) error = read_attribute(pages, GPU(MemRangeAttributePreferredLocation), &preferred, 1);
    if (!error) error = read_attribute(pages, GPU(MemRangeAttributeLastPrefetchLocation), &prefetched, 1);
    if (!error) error = read_attribute(pages, GPU(MemRangeAttributeAccessedBy), readers, MOST_PROCESSORS);
    hints->preferred_location = location_of(preferred);
    hints->last_prefetch = location_of(prefetched);
    for (size_t i = 0; !error && i < MOST_PROCESSORS; i++) {
        hints->accessed_by_host |= location_of(readers[i]) == SELV_LOCATION_HOST;
        hints->accessed_by_device |= readers[i] == gpu->index;
    }
    return selvi_gpu_leave(previous, error, GPU_NAME "MemRangeGetAttribute");
}
