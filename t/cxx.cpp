// The headers as C++17, and the standard allocator. With nvcc it also runs Thrust on both sides.
#include "support/kernels.h"
#include "support/tap.h"

#include <selvage/allocator.hpp>
#include <selvage/backend.h>

#include <list>
#include <numeric>
#include <vector>

#ifdef __NVCC__
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#endif

template <class T> using vector = std::vector<T, selv::allocator<T>>;

SELV_KERNEL_1D(square, (i), SELV_ARG(int32_t *, values)) {
    values[i] *= values[i];
}

static selv_allocator *shared_memory() {
    return selv_context_allocator(ctx, ctx_info.managed ? SELV_SPACE_MANAGED : SELV_SPACE_PINNED);
}

static void vectors_reach_kernels() {
    vector<int32_t> values{selv::allocator<int32_t>(shared_memory(), stream)};
    for (int32_t n = 0; n < 1000; n++) values.push_back(n);
    must(square(stream, selv_range_1d(1000), values.data()));
    must(selv_stream_synchronize(stream));
    expect(std::accumulate(values.begin(), values.end(), 0) == 999 * 1000 * 1999 / 6);
    expect(info_of(shared_memory()).live == values.capacity() * sizeof(int32_t));
}

static vector<int32_t> early; // it is filled before there is a context, and outlives them all

static void default_vectors_are_managed() {
    vector<int32_t> late(1000, 3);
    selv_pointer_info found = SELV_INIT(selv_pointer_info);
    must(selv_pointer_query(ctx, late.data(), &found));
    expect(found.allocator == shared_memory() && late.get_allocator() == early.get_allocator());
    must(square(stream, selv_range_1d(1000), late.data()));
    if (ctx_info.managed) must(square(stream, selv_range_1d(3), early.data()));
    must(selv_stream_synchronize(stream));
    expect(late[999] == 9 && early[2] == (ctx_info.managed ? 25 : 5));
    // The kernel must not see the next owner's values.
    must(square(stream, selv_range_1d(1000), late.data()));
    late = vector<int32_t>();
    late.assign(1000, 2);
    must(selv_stream_synchronize(stream));
    expect(late[0] == 2);
}

static void allocators_rebind() {
    struct alignas(1024) wide {
        int value;
    };
    const selv::allocator<char> source(shared_memory());
    std::list<wide, selv::allocator<wide>> nodes(3, wide{7}, source);
    for (const wide &node : nodes) expect(reinterpret_cast<uintptr_t>(&node) % 1024 == 0 && node.value == 7);
    expect(nodes.get_allocator() == source &&
           source != selv::allocator<char>(selv_context_allocator(ctx, SELV_SPACE_HOST)));
}

static void failure_throws() {
    selv_allocator_options options = SELV_INIT(selv_allocator_options);
    selv_allocator *small = nullptr;
    options.space = SELV_SPACE_HOST;
    options.limit = 1 << 16;
    must(selv_allocator_create(ctx, &options, &small));
    {
        vector<double> values(10, 1.5, selv::allocator<double>(small));
        try {
            values.resize(1 << 20);
            expect(false);
        } catch (const std::bad_alloc &error) {
            expect(strstr(error.what(), "its limit is 65536 bytes") && values.size() == 10 &&
                   values[9] == 1.5);
        }
    }
    must(selv_allocator_destroy(small));
}

static void options_and_views_work() {
    selv_array_options options = SELV_INIT(selv_array_options);
    selv_array *array = nullptr;
    SELV_CONST_VIEW(cell) view;
    options.record = &cell_record;
    options.extent[0] = 40;
    options.space = SELV_SPACE_PINNED;
    must(selv_array_create(ctx, &options, &array));
    must(label_cells(stream, selv_array_owned(array), array, 0));
    must(selv_stream_synchronize(stream));
    must(selv_array_view(array, &cell_record, &view.view));
    expect(SELV_AT1(view, 39, u[1]) == 40 && SELV_MEMBER(cell, u[1]).offset == 24);
    must(selv_array_release(array));
}

#ifdef __NVCC__
static void thrust_runs_on_either_side() {
    vector<int> values(5000, 0, selv::allocator<int>(shared_memory(), stream));
    int *const first = values.data(), *const last = first + values.size();
    const auto device = thrust::cuda::par.on(static_cast<cudaStream_t>(selv_stream_native(stream)));
    std::iota(values.rbegin(), values.rend(), 1);
    thrust::sort(device, first, last);
    expect(values.front() == 1 && values.back() == 5000 &&
           thrust::reduce(thrust::host, first, last) == 5000 * 5001 / 2);
    thrust::sort(thrust::host, first, last, [](int a, int b) { return a > b; });
    expect(thrust::reduce(device, first, first + 2) == 9999);
}

static void thrust_needs_no_setting_up() {
    vector<int> values(5000);
    thrust::sequence(thrust::device, values.data(), values.data() + values.size());
    expect(values[4999] == 4999 &&
           thrust::reduce(thrust::device, values.data(), values.data() + 5000) == 4999 * 2500);
}

static void foreign_pointers_are_classified() {
    void *memory[3] = {};
    const selv_space spaces[] = {SELV_SPACE_DEVICE, SELV_SPACE_PINNED, SELV_SPACE_MANAGED};
    expect(!cudaMalloc(&memory[0], 64) && !cudaMallocHost(&memory[1], 64) &&
           !cudaMallocManaged(&memory[2], 64));
    for (int n = 0; n < 3; n++) {
        selv_pointer_info info = SELV_INIT(selv_pointer_info);
        must(selv_pointer_query(ctx, static_cast<char *>(memory[n]) + 9, &info));
        expect(info.space == spaces[n] && !info.allocator);
    }
    expect(!cudaFree(memory[0]) && !cudaFreeHost(memory[1]) && !cudaFree(memory[2]));
}
#endif

int main() try {
    early.assign(3, 5);
    start();
    test(vectors_reach_kernels, "a std::vector of shared memory works on the host and in a kernel");
    test(default_vectors_are_managed,
         "the default allocator gives managed memory, with or without a context");
    test(allocators_rebind, "the allocator rebinds, compares and aligns");
    test(failure_throws, "a failed allocation throws std::bad_alloc with the message, and loses nothing");
    test(options_and_views_work, "options and views work from C++");
#ifdef __NVCC__
    test_if(backend_is("cuda"), "needs a GPU", thrust_runs_on_either_side,
            "Thrust sorts and reduces the vector on the device and on the host");
    test_if(backend_is("cuda"), "needs a GPU", thrust_needs_no_setting_up,
            "it runs on a vector with the default allocator");
    test_if(backend_is("cuda"), "needs a GPU", foreign_pointers_are_classified,
            "the runtime's own pointers are traced to their space");
#endif
    return done();
} catch (const std::exception &error) {
    t_bail(__FILE__, __LINE__, error.what());
}
