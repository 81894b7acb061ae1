// By CUB or rocPRIM. Each is instantiated once, on 64-bit words, which keeps the library small.
#include "primitives.h"
#include "vendor.h"

#ifdef __HIP__
#include <cstring>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>
#include <rocprim/iterator/counting_iterator.hpp>
#include <rocprim/iterator/transform_iterator.hpp>
namespace iterators = rocprim;
#else
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/version.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
namespace iterators = thrust;
#endif

namespace {

struct loader {
    selv_column column;
    int64_t row, rows;
    bool flat, narrow;

    template <class Index> __host__ __device__ const char *locate(Index n) const {
        const Index line = n / (Index)row, plane = line / (Index)rows;
        return selv_column_at(&column, n - line * (Index)row, line - plane * (Index)rows, plane);
    }

    __host__ __device__ uint64_t operator()(int64_t n) const {
        const char *const at = flat     ? selv_column_at(&column, n, 0, 0)
                               : narrow ? locate((uint32_t)n)
                                        : locate(n);
        return selvi_load(at, column.type).u64;
    }
};

struct folder {
    selv_op op;
    selv_type type;

    __host__ __device__ uint64_t operator()(uint64_t a, uint64_t b) const {
        selv_number x, y;
        x.u64 = a;
        y.u64 = b;
        return selvi_fold(op, selvi_kind_of(type), x, y).u64;
    }
};

// Before its version 2.8, some of CUB's counts are ints.
bool too_many([[maybe_unused]] int64_t count) {
#if !defined(__HIP__) && CUB_VERSION < 200800
    return count > INT32_MAX;
#else
    return false;
#endif
}

// CUB and rocPRIM report the thread's last error as their own, even a harmless one that the program or MPI
// has left. An error that has ruined the device comes back anyway.
void forget_last_error() {
    (void)GPU(GetLastError)();
}

} // namespace

int selvi_reduce_start(void *stream, const selv_column *column, const int64_t *extent, selv_op op,
                       selv_number *result, selv_scratch *scratch) {
    const int64_t count = extent[0] * extent[1] * extent[2];
    if (too_many(count)) return GPU(ErrorNotSupported);
    forget_last_error();
    const loader load = {*column, extent[0], extent[1], count == extent[0], count <= UINT32_MAX};
    const auto values =
        iterators::make_transform_iterator(iterators::make_counting_iterator<int64_t>(0), load);
    const uint64_t identity = selvi_identity(op, column->type).u64;
    const folder fold = {op, column->type};
#ifdef __HIP__
    return rocprim::reduce(scratch->start, scratch->bytes, values, &result->u64, identity, count, fold,
                           static_cast<gpu_stream>(stream));
#else
    return cub::DeviceReduce::Reduce(scratch->start, scratch->bytes, values, &result->u64, count, fold,
                                     identity, static_cast<gpu_stream>(stream));
#endif
}

int selvi_scan_start(void *stream, uint64_t *values, int64_t count, selv_scratch *scratch) {
    if (too_many(count)) return GPU(ErrorNotSupported);
    forget_last_error();
#ifdef __HIP__
    return rocprim::exclusive_scan(scratch->start, scratch->bytes, values, values, uint64_t{0}, count,
                                   rocprim::plus<uint64_t>(), static_cast<gpu_stream>(stream));
#else
    return cub::DeviceScan::ExclusiveSum(scratch->start, scratch->bytes, values, values, count,
                                         static_cast<gpu_stream>(stream));
#endif
}

int selvi_sort_start(void *stream, selv_pairs to, selv_pairs from, int64_t count, int bits,
                     selv_scratch *scratch) {
    if (too_many(count)) return GPU(ErrorNotSupported);
    forget_last_error();
#ifdef __HIP__
    if (count > UINT32_MAX) return hipErrorNotSupported;
    return rocprim::radix_sort_pairs(scratch->start, scratch->bytes, from.keys, to.keys, from.values,
                                     to.values, static_cast<unsigned>(count), 0, bits,
                                     static_cast<gpu_stream>(stream));
#else
    return cub::DeviceRadixSort::SortPairs(scratch->start, scratch->bytes, from.keys, to.keys, from.values,
                                           to.values, count, 0, bits, static_cast<gpu_stream>(stream));
#endif
}
