// The baselines for many boxes. They know that all boxes are equal, and have their size as a constant.
#include "boxes.h"
#include "vendor.h"

namespace {

constexpr int threads = 256;

static_assert(GHOSTS * sizeof(double) == sizeof(double2), "the ghosts at the end of a row are one word");

// A thread for each 16 bytes, box after box: first the two faces across axis 0 together, and then whole ghost
// rows.
template <int n> __global__ void fill(const cubes shape, double *data) {
    constexpr int side = n + 2 * GHOSTS, row = side / 2, ends = 2 * n * n, rows = side * side - n * n;
    const int word = static_cast<int>(blockIdx.x * threads + threadIdx.x), line = (word - ends) / row;
    int i = (word - ends) % row, j = line % side, k = line / side;
    if (word < ends) {
        i = word % 2 * (row - 1);
        j = GHOSTS + word / 2 % n;
        k = GHOSTS + word / 2 / n;
    } else if (line >= rows) {
        return;
    } else if (k >= 2 * GHOSTS) {
        const int rest = line - 2 * GHOSTS * side, layer = rest % (2 * GHOSTS);
        j = layer < GHOSTS ? layer : layer + n;
        k = GHOSTS + rest / (2 * GHOSTS);
    } else if (k >= GHOSTS) {
        k += n;
    }
    const int x = (i == row - 1) - !i, y = (j >= n + GHOSTS) - (j < GHOSTS),
              z = (k >= n + GHOSTS) - (k < GHOSTS);
    const int owner = shape.around[27 * blockIdx.y + 13 + x + 3 * y + 9 * z];
    reinterpret_cast<double2 *>(data + blockIdx.y * shape.stride)[i + row * (j + side * k)] =
        reinterpret_cast<const double2 *>(
            data + owner * shape.stride)[i - x * n / 2 + row * (j - y * n + side * (k - z * n))];
}

// Each thread marches along axis 2, and keeps its column in registers.
// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): offsets within a box fit 32 bits
template <int n, int depth>
__global__ void smooth(int64_t stride, double *__restrict__ to, const double *__restrict__ from) {
    constexpr int side = n + 2 * GHOSTS, plane = side * side;
    const int column = static_cast<int>(blockIdx.x * threads + threadIdx.x);
    const int64_t first = blockIdx.z * stride + GHOSTS + column % n + side * (GHOSTS + column / n) +
                          plane * (GHOSTS + blockIdx.y * depth);
#pragma unroll
    for (int k = 0; k < depth; k++) {
        const double *const at = from + first + k * plane;
        to[first + k * plane] = at[-1] + at[1] + at[-side] + at[side] + at[-plane] + at[plane] - 6 * at[0];
    }
}

// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)

template <int n> auto smoother(int depth) {
    return depth == 1 ? smooth<n, 1> : smooth<n, 8>;
}

} // namespace

void gpu_fill_cubes(void *stream, const cubes *shape, double *data) {
    const int n = shape->n, side = n + 2 * GHOSTS, words = (side * side * side - n * n * n) / 2;
    const auto kernel = n == 32 ? fill<32> : n == 64 ? fill<64> : fill<256>;
    kernel<<<dim3((words + threads - 1) / threads, shape->count), threads, 0,
             static_cast<GPU(Stream_t)>(stream)>>>(*shape, data);
}

void gpu_smooth_cubes(void *stream, const cubes *shape, double *to, const double *from, int cells_a_thread) {
    const int n = shape->n;
    const auto kernel = n == 32   ? smoother<32>(cells_a_thread)
                        : n == 64 ? smoother<64>(cells_a_thread)
                                  : smoother<256>(cells_a_thread);
    kernel<<<dim3(n * n / threads, n / cells_a_thread, shape->count), threads, 0,
             static_cast<GPU(Stream_t)>(stream)>>>(shape->stride, to, from);
}
