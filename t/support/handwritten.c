#include "handwritten.h"

#include <selvage/gpu.h>

typedef SELV_FIXED_VIEW(selv_i32, SELV_AOS, int32_t) narrow_view;
typedef SELV_FIXED_VIEW(selv_i32, SELV_SOA, int64_t) wide_view;

#define VISITOR(name, View, Index)                                                                           \
    static SELV_GPU_KERNEL void name(View v, int nesting) {                                                  \
        const Index ni = (Index)SELV_EXTENT(v, 0), nj = (Index)SELV_EXTENT(v, 1);                            \
        if (nesting == 0)                                                                                    \
            SELV_THREADS_IN_GRID(Index, n, ni * nj) SELV_ATOMIC_ADD(&SELV_AT2(v, n % ni, n / ni, value), 1); \
        if (nesting == 1)                                                                                    \
            SELV_BLOCKS_IN_GRID(Index, j, nj)                                                                \
                SELV_THREADS_IN_BLOCK(Index, i, ni) SELV_ATOMIC_ADD(&SELV_AT2(v, i, j, value), 1);           \
        if (nesting == 2)                                                                                    \
            SELV_CLUSTERS_IN_GRID(Index, j, nj)                                                              \
                SELV_THREADS_IN_CLUSTER(Index, i, ni) SELV_ATOMIC_ADD(&SELV_AT2(v, i, j, value), 1);         \
        if (nesting == 3)                                                                                    \
            SELV_CLUSTERS_IN_GRID(Index, j, nj)                                                              \
                SELV_BLOCKS_IN_CLUSTER(Index, i, ni)                                                         \
                    SELV_THREADS_IN_BLOCK(Index, one, 1)                                                     \
                        SELV_ATOMIC_ADD(&SELV_AT2(v, i + one, j, value), 1);                                 \
    }
VISITOR(visit_narrow, narrow_view, int32_t)
VISITOR(visit_wide, wide_view, int64_t)

const char *compiled_for(void) {
#if defined(__HIP__)
    return "hip";
#elif defined(__CUDACC__)
    return "cuda";
#else
    return "cpu";
#endif
}

#if defined(__CUDACC__) && !defined(__HIP__)
/* On a card without clusters the launch has none. */
template <class View>
static selv_status launch_in_clusters(void (*kernel)(View, int), selv_stream *stream, shape launch, View v,
                                      int nesting) {
    cudaLaunchAttribute cluster = {};
    int possible = 0;
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {launch.cluster, 1, 1};
    cudaDeviceGetAttribute(&possible, cudaDevAttrClusterLaunch, 0);
    const cudaLaunchConfig_t config = {dim3(launch.blocks[0], launch.blocks[1], launch.blocks[2]),
                                       dim3(launch.threads[0], launch.threads[1], launch.threads[2]),
                                       0,
                                       (cudaStream_t)selv_stream_native(stream),
                                       &cluster,
                                       possible && launch.cluster > 1};
    return SELV_GPU_CHECK(cudaLaunchKernelEx(&config, kernel, v, nesting));
}
#define LAUNCH(kernel, v) launch_in_clusters(kernel, stream, launch, v, nesting)
#else
#define LAUNCH(kernel, v)                                                               \
    SELV_GPU_LAUNCH(kernel, dim3(launch.blocks[0], launch.blocks[1], launch.blocks[2]), \
                    dim3(launch.threads[0], launch.threads[1], launch.threads[2]), stream, v, nesting)
#endif

selv_status visit_by_hand(selv_stream *stream, selv_array *visits, int nesting, int wide,
                          SELV_UNUSED_ shape launch) {
    narrow_view narrow;
    wide_view all;
    selv_status status = SELV_MAKE_VIEW(visits, selv_i32, &narrow);
    if (!status) status = SELV_MAKE_VIEW(visits, selv_i32, &all);
    if (!status) status = selv_array_use(visits, stream);
    if (status) return status;
    return wide ? LAUNCH(visit_wide, all) : LAUNCH(visit_narrow, narrow);
}

static SELV_GPU_KERNEL void count_indices(SELV_VIEW(selv_i64) totals, int64_t count, int is_unsigned) {
    int64_t visits = 0, sum = 0;
    if (is_unsigned)
        SELV_THREADS_IN_GRID(uint32_t, i, (uint32_t)count) visits++, sum += i;
    if (!is_unsigned)
        SELV_THREADS_IN_GRID(int32_t, i, (int32_t)count) visits++, sum += i;
    SELV_ATOMIC_ADD(&SELV_AT1(totals, 0, value), visits);
    SELV_ATOMIC_ADD(&SELV_AT1(totals, 1, value), sum);
}

selv_status count_by_hand(selv_stream *stream, selv_array *totals, int64_t count, int is_unsigned) {
    SELV_VIEW(selv_i64) v;
    const selv_status status = SELV_MAKE_VIEW(totals, selv_i64, &v);
    return status ? status : SELV_GPU_LAUNCH(count_indices, 999, 255, stream, v, count, is_unsigned);
}

#define BUMPER(layout)                                                             \
    typedef SELV_FIXED_VIEW(cell, layout, int32_t) layout##_cells;                 \
    static SELV_GPU_KERNEL void bump_##layout(layout##_cells v) {                  \
        SELV_THREADS_IN_GRID(int, i, (int)SELV_EXTENT(v, 0)) {                     \
            cell c = SELV_LOAD1(cell, v, i);                                       \
            c.id++;                                                                \
            SELV_STORE1(cell, v, i, c);                                            \
        }                                                                          \
    }                                                                              \
    static selv_status start_##layout(selv_stream *stream, selv_array *cells) {    \
        layout##_cells v;                                                          \
        const selv_status status = SELV_MAKE_VIEW(cells, cell, &v);                \
        return status ? status : SELV_GPU_LAUNCH(bump_##layout, 3, 64, stream, v); \
    }
BUMPER(SELV_AOS)
BUMPER(SELV_SOA)
BUMPER(SELV_AOSOA)

selv_status bump_by_hand(selv_stream *stream, selv_array *cells, selv_layout layout) {
    return (layout == SELV_AOS   ? start_SELV_AOS
            : layout == SELV_SOA ? start_SELV_SOA
                                 : start_SELV_AOSOA)(stream, cells);
}

selv_status use_runtime(SELV_UNUSED_ int *copied) {
#if defined(__CUDACC__) || defined(__HIP__)
    int *pinned = NULL;
    selv_gpu_properties properties;
    selv_status status = SELV_GPU_CHECK(SELV_GPU_MALLOC_HOST((void **)&pinned, sizeof *pinned));
    if (!status) status = SELV_GPU_CHECK(SELV_GPU(DeviceGetAttribute)(pinned, SELV_GPU_MULTIPROCESSORS, 0));
    if (!status)
        status = SELV_GPU_CHECK(SELV_GPU(Memcpy)(copied, pinned, sizeof *pinned, SELV_GPU(MemcpyDefault)));
    if (!status) status = SELV_GPU_CHECK(SELV_GPU_FREE_HOST(pinned));
    return status ? status : SELV_GPU_CHECK(SELV_GPU(GetDeviceProperties)(&properties, 9999));
#else
    return SELV_ERR_UNAVAILABLE;
#endif
}

void leave_an_error(void) {
#if defined(__CUDACC__) || defined(__HIP__)
    selv_gpu_properties properties;
    (void)SELV_GPU(GetDeviceProperties)(&properties, 9999);
#endif
}
