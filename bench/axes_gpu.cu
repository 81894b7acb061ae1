// The baselines for four and six axes. They have every size as a constant.
#include "axes.h"
#include "vendor.h"

namespace {

constexpr int threads = 256;

// An array as `outer` copies of a cube, whose cells are `inner` words. Each axis of the cube has ghosts,
// and so the faces are of one size.
template <class Word, int inner, int axes, int n, int ghosts, int outer> struct cube {
    using word = Word;
    static constexpr int faces = axes, side = n + 2 * ghosts;

    static constexpr unsigned face_words() {
        unsigned words = inner * 2 * ghosts * outer;
        for (int a = 1; a < axes; a++) words *= n;
        return words;
    }

    // Where a word of the two faces across an axis lies, and how far off its source is.
    template <int across>
    static __device__ Word *locate(Word *data, unsigned stride, unsigned rest, int *source) {
        unsigned offset = rest % inner, step = inner;
        rest /= inner;
#pragma unroll
        for (int a = 0; a < axes; a++, step *= side) {
            const unsigned count = a == across ? 2 * ghosts : n, at = rest % count;
            if (a == across) *source = (at < ghosts ? n : -n) * static_cast<int>(step);
            offset += step * (a != across ? at + ghosts : at < ghosts ? at : at + n);
            rest /= count;
        }
        return data + (offset + rest * stride);
    }
};

template <class Cube, unsigned words, int each, int across>
__device__ void fill_across(typename Cube::word *data, unsigned stride) {
    typename Cube::word values[each], *to[each];
    const unsigned first = blockIdx.x * threads * each + threadIdx.x;
    static_assert(words % (threads * each) == 0, "no block is partial");
#pragma unroll
    for (int n = 0; n < each; n++) {
        int source = 0;
        to[n] = Cube::template locate<across>(data, stride, first + n * threads, &source);
        values[n] = to[n][source];
    }
#pragma unroll
    for (int n = 0; n < each; n++) *to[n] = values[n];
}

template <class Cube, unsigned words, int each>
__global__ void fill(typename Cube::word *data, unsigned stride) {
    if (blockIdx.y == 0) fill_across<Cube, words, each, 0>(data, stride);
    if (blockIdx.y == 1) fill_across<Cube, words, each, 1>(data, stride);
    if (blockIdx.y == 2) fill_across<Cube, words, each, 2>(data, stride);
    if (blockIdx.y == 3) fill_across<Cube, words, each, Cube::faces - 1>(data, stride);
}

template <class Cube> void start_fill(void *stream, void *data, int64_t stride, int each) {
    constexpr unsigned words = Cube::face_words();
    const auto kernel = each == 1 ? fill<Cube, words, 1> : fill<Cube, words, 4>;
    kernel<<<dim3(words / threads / each, Cube::faces), threads, 0, static_cast<GPU(Stream_t)>(stream)>>>(
        static_cast<typename Cube::word *>(data), static_cast<unsigned>(stride));
}

constexpr int n = PHASE_SIDE, side = n + 2;

// A block is a tile of whole rows, and marches `depth` cells along axis 5 with its columns in registers.
template <int j, int k, int l, int m, int depth>
__global__ __launch_bounds__(n *j *k *l *m) void smooth(float *__restrict__ to,
                                                        const float *__restrict__ from) {
    constexpr int tile[] = {n, j, k, l, m, 1};
    unsigned thread = threadIdx.x, block = blockIdx.x;
    int first = 0, step[6];
#pragma unroll
    for (int a = 0; a < 6; a++) {
        const unsigned cells = a < 5 ? tile[a] : depth;
        step[a] = a ? step[a - 1] * side : 1;
        first += step[a] * static_cast<int>(1 + thread % tile[a] + block % (n / cells) * cells);
        thread /= tile[a];
        block /= n / cells;
    }
    const float *at = from + first;
    float below = at[-step[5]], here = *at;
    to += first;
#pragma unroll 4
    for (int done = 0; done < depth; done++, at += step[5], to += step[5]) {
        const float above = at[step[5]];
        float sum = below + above - 12 * here;
#pragma unroll
        for (int a = 0; a < 5; a++) sum += at[-step[a]] + at[step[a]];
        *to = sum;
        below = here;
        here = above;
    }
}

template <int j, int k, int l, int m, int depth>
void start_smooth(void *stream, float *to, const float *from) {
    smooth<j, k, l, m, depth><<<n / j *(n / k) * (n / l) * (n / m) * (n / depth), n * j * k * l * m, 0,
                                static_cast<GPU(Stream_t)>(stream)>>>(to, from);
}

} // namespace

void gpu_fill_faces(void *stream, faces which, void *data, int64_t width, int words_a_thread) {
    constexpr int doubles = sizeof(links) / sizeof(double), plain = n * n * n, wide = n + 2 * PHASE_GHOSTS;
    if (which == AOS_LINKS)
        start_fill<cube<double2, doubles / 2, 4, LATTICE_SIDE, 1, 1>>(stream, data, 0, words_a_thread);
    if (which == SOA_LINKS)
        start_fill<cube<double, 1, 4, LATTICE_SIDE, 1, doubles>>(stream, data, width, words_a_thread);
    if (which == LOWER_FLOATS)
        start_fill<cube<float, 1, 3, n, PHASE_GHOSTS, plain>>(stream, data, int64_t{wide} * wide * wide,
                                                              words_a_thread);
    if (which == UPPER_FLOATS)
        start_fill<cube<float4, plain / 4, 3, n, PHASE_GHOSTS, 1>>(stream, data, 0, words_a_thread);
}

// Of 52 shapes of block and depths, the marching one here was the fastest on an H100.
void gpu_smooth_phase_space(void *stream, float *to, const float *from, int cells_a_thread) {
    (cells_a_thread == 1 ? start_smooth<24, 1, 1, 1, 1> : start_smooth<8, 2, 2, 1, 4>)(stream, to, from);
}
