// Loops with lambdas, the records of C++ structs, and adopted containers.
#include "support/throws.hpp"

#include <complex>
#include <memory>

#if defined(__NVCC__) && __has_include(<cuda/std/mdspan>)
#include <cuda/std/mdspan>
#define HAS_MDSPAN 1
#else
#define HAS_MDSPAN 0
#endif

namespace physics {
struct vec {
    float x, y;
};
SELV_RECORD(vec, SELV_F32(x), SELV_F32(y));

struct site {
    std::complex<double> psi;
    std::array<std::array<double, 2>, 3> m;
    std::array<std::complex<float>, 2> pair;
    vec corner[2];
    int16_t site_id; // and padding
};
SELV_RECORD(site, SELV_COMPLEX(psi), SELV_F64(m), SELV_COMPLEXF(pair), SELV_STRUCT(vec, corner),
            SELV_I16(site_id));
} // namespace physics

using physics::site;
using selv::view;

static const selv_layout layouts[] = {SELV_AOS, SELV_SOA, SELV_AOSOA};

static SELV_KERNEL_1D(copy_backwards, (i), SELV_IN(physics::site, from), SELV_OUT(physics::site, to)) {
    SELV_STORE1(physics::site, to, i, SELV_LOAD1(physics::site, from, SELV_EXTENT(from, 0) - 1 - i));
    SELV_AT1(to, i, m[2][1]) += 1;
}

static void label(const selv::array<site> &sites) {
    selv::parallel_for(
        "label", stream, sites.owned(),
        SELV_LAMBDA(int64_t i, view<site> s) {
            const auto x = static_cast<double>(i);
            const auto it = s(i);
            it.psi = std::complex<double>(x, 1);
            it.psi *= std::complex<double>(0, 1);
            it.psi += 2 * it.psi;
            it.m[0] = {x, 2 * x};
            it.m[2] = it.m[1] = it.m[0];
            it.m[1][1] = 7;
            it.pair[1].imag() = 5;
            it.pair[0] = it.pair[1] * it.pair[1] - it.pair[1];
            it.corner[1] = physics::vec{3, static_cast<float>(x)};
            it.corner[0].y = it.corner[1].x;
            it.site_id = static_cast<int16_t>(i);
        },
        sites);
}

static bool has_label(const site &it, double x, double added) {
    return it.psi == std::complex<double>(-3, 3 * x) && it.m[0][1] == 2 * x && it.m[1][0] == x &&
           it.m[1][1] == 7 && it.m[2][1] == 2 * x + added && it.pair[0] == std::complex<float>(-25, -5) &&
           it.corner[0].y == 3 && it.corner[1].y == x && it.site_id == x;
}

static void members_work_in_every_layout() {
    for (const selv_layout first : layouts) {
        for (const selv_layout second : layouts) {
            const selv::array<site> a(ctx, SELV_ARRAY(.extent = {70}, .layout = first));
            const selv::array<site> b(ctx, SELV_ARRAY(.extent = {70}, .layout = second));
            label(a);
            selv::check(copy_backwards(stream, a.owned(), a, b));
            selv::parallel_for(
                "copy", stream, a.owned(),
                SELV_LAMBDA(int64_t i, view<const site> from, const view<site> &to) { to(i) = from(69 - i); },
                b, a);
            const std::vector<site> there = b.to_vector(stream), back = a.to_vector(stream);
            for (int i = 0; i < 70; i++) expect(has_label(there[69 - i], i, 1) && has_label(back[i], i, 1));
        }
    }
}

static void members_are_strided_unless_tiled() {
    for (const selv_layout layout : layouts) {
        const selv::array<site> a(ctx, SELV_ARRAY(.extent = {5, 3}, .ghost = {1, 2}, .layout = layout,
                                                  .space = SELV_SPACE_PINNED, .row_alignment = 4));
        throws(a.query_member(), SELV_ERR_ARGUMENT, "several types");
        if (layout == SELV_AOSOA) {
            throws(a.query_member(SELV_MEMBER(site, m)), SELV_ERR_UNAVAILABLE, "AoSoA");
            continue;
        }
        const selv_strided_member m = a.query_member(SELV_MEMBER(physics::site, m));
        const view<site> v = a.view();
        expect(m.type == SELV_TYPE_F64 && m.space == SELV_SPACE_PINNED && m.axes == 2 && m.components == 6);
        expect(m.extent[0] == 7 && m.extent[1] == 7 && m.ghost[1] == 2 && m.data == &v(-1, -2).m[0][0]);
        expect(static_cast<char *>(m.data) + 5 * m.stride[0] + 3 * m.stride[1] + 3 * m.component_stride ==
               reinterpret_cast<char *>(&v(4, 1).m[1][1]));
    }
}

static void reductions_cover_many_boxes_and_ranks() {
    const selv::grid grid(ctx, SELV_GRID(.extent = {40, 6, 4}, .periodic = {1, 0, 0}, .max_box = {10, 3, 0}));
    const selv::array<double[]> u(grid,
                                  SELV_ARRAY(.components = 3, .ghost = {1, 0, 0}, .layout = SELV_AOSOA));
    selv::parallel_for(
        "number", stream, u.owned(),
        SELV_LAMBDA(int i, int j, int k, view<double[]> v) {
            for (int q = 0; q < v(i, j, k).size(); q++)
                v(i, j, k)[q] = static_cast<double>(q * v.global(0, i));
        },
        u);
    u.fill_ghosts(stream);
    float sum = 0;
    double least = 0;
    int8_t most = 0;
    const float small = 1.F / (1 << 20);
    selv::parallel_for(
        "survey", stream, selv_range_all_ranks(u.owned()),
        SELV_LAMBDA(int64_t i, int64_t j, int64_t k, float &s, view<const double[]> v, double &lo,
                    int8_t &hi) {
            s += v.global(0, i) + v.global(1, j) + k ? small : 32; // a float alone would lose the small terms
            lo = selv_minimum(lo, v(i + 1, j, k)[2] - v(i, j, k)[2]);
            if (v.global_extent(0) > hi) hi = static_cast<int8_t>(v.global_extent(0));
        },
        selv::sum_into(&sum), u, selv::min_into(&least), selv::max_into(&most));
    expect(sum == static_cast<float>(32 + 959. * small) && least == -78 && most == 40);
}

static void scatters_and_rows_work() {
    const selv::array<std::array<int32_t, 2>> bins(ctx, SELV_ARRAY(.extent = {4}));
    const selv::jagged<uint8_t> rows(ctx, SELV_ROWS(.count = 4, .each = 30, .empty = 1));
    selv::parallel_for(
        "bin", stream, selv_range_1d(100),
        SELV_LAMBDA(int64_t i, selv::scatter_view<std::array<int32_t, 2>> b, selv::jagged_view<uint8_t> r) {
            b(i % 4)[0] += 1;
            b(i % 4)[1] -= static_cast<int32_t>(i);
            r(i % 4, r.append(i % 4)) = static_cast<uint8_t>(i);
        },
        bins, rows);
    int64_t sum = 0;
    selv::parallel_for(
        "add up", stream, rows.rows(),
        SELV_LAMBDA(int64_t row, selv::jagged_view<const uint8_t> r, int64_t & s) {
            for (int64_t n = 0; n < r.size(row); n++) s += r(row, n);
        },
        rows, selv::sum_into(&sum));
    expect(sum == 4950 && (bins.get_element({1}, stream) == std::array<int32_t, 2>{25, -1225}));
}

// It owns its factor, as a body that captures a Kokkos View does.
struct scale {
    std::shared_ptr<double> owner;
    const double *factor;
    SELV_HOST_DEVICE void operator()(int64_t i, view<double> v) const {
        v(i) *= *factor;
    }
};

static void add(const char *name, const selv::array<double> &u, const selv_range &range, double amount) {
    selv::parallel_for(
        name, stream, range, SELV_LAMBDA(int64_t i, view<double> v) { v(i) += amount; }, u);
}

static void graphs_keep_their_bodies() {
    const selv::array<double> u(ctx, SELV_ARRAY(.extent = {9}));
    std::weak_ptr<double> watcher;
    selv::graph steps(stream, [&] {
        add("add", u, u.owned(), 1);
#ifndef SELV_GPU_COMPILER_
        const auto factor = std::allocate_shared<double>(selv::allocator<double>(), 3);
        watcher = factor;
        selv::parallel_for("scale", stream, u.owned(), scale{factor, factor.get()}, u);
#endif
    });
    const bool scales = !watcher.expired();
    for (int n = 0; n < 2; n++) steps.launch(stream);
    steps.reset();
    expect(u.get_element({8}, stream) == (scales ? 12 : 2) && watcher.expired());
#ifndef SELV_GPU_COMPILER_
    expect(scales);
#endif
    throws(selv::graph(stream, [&] { u.to_vector(stream); }), SELV_ERR_STATE, "recorded");
    add("add", u, u.owned(), 1);
    expect(u.get_element({8}, stream) == (scales ? 13 : 3));
}

static void mistakes_name_the_loop() {
    const selv::array<double> u(ctx, SELV_ARRAY(.extent = {9}, .name = "mine"));
    throws(add("first", {}, u.owned(), 1), SELV_ERR_ARGUMENT, "first: argument 1 is NULL");
    throws(add(std::string("second").c_str(), u, selv_range_2d(2, 2), 1), SELV_ERR_ARGUMENT,
           "second: the range has 2");
    throws(add(nullptr, u, u.owned(), 1), SELV_ERR_ARGUMENT, "name is NULL");
    if (!backend_is("strict")) return;
    throws((add("third", u, selv_range_1d(10), 1), selv::check(selv_stream_synchronize(stream))),
           SELV_ERR_BOUNDS, "\"mine\"");
}

// As much of an mdspan as an adoption reads.
template <size_t dimensions> struct span_of {
    double *first;
    std::array<size_t, dimensions> extents, strides;
    static constexpr size_t rank() {
        return dimensions;
    }
    double *data_handle() const {
        return first;
    }
    size_t extent(size_t d) const {
        return extents.at(d);
    }
    size_t stride(size_t d) const {
        return strides.at(d);
    }
};

using span = span_of<3>;
using managed = std::vector<double, selv::allocator<double>>;

// Each rank has 3 x 2 cells, and one ghost layer on axis 0. A cell's second component starts as its global i.
template <class Span>
static void exchange_components(const selv::grid &grid, const managed &memory, const Span &cells) {
    const selv::array<double[]> u = selv::adopt_components(grid, cells, SELV_ARRAY(.ghost = {1, 0}));
    selv::parallel_for(
        "number", stream, u.owned(),
        SELV_LAMBDA(int64_t i, int64_t j, view<double[]> v) {
            v(i, j)[1] = static_cast<double>(v.global(0, i));
        },
        u);
    u.fill_ghosts(stream);
    must(selv_stream_synchronize(stream));
    expect(memory[cells.stride(1) + cells.stride(2)] == 3 * rank_below() + 2 && memory[0] == 0);
    expect(memory[4 * cells.stride(0) + cells.stride(2)] == 3 * rank_above());
}

static void strided_memory_is_adopted() {
    const selv::grid grid(
        ctx, SELV_GRID(.extent = {3 * int64_t{ranks}, 2}, .periodic = {1, 0}, .ranks = {ranks, 1}));
    for (const std::array<size_t, 3> &strides : {std::array<size_t, 3>{1, 6, 12}, {4, 2, 1}, {2, 10, 1}}) {
        managed memory(24);
        exchange_components(grid, memory, span{memory.data(), {5, 2, 2}, strides});
    }
    managed memory(20);
#if HAS_MDSPAN
    exchange_components(grid, memory,
                        cuda::std::mdspan<double, cuda::std::dextents<size_t, 3>>(memory.data(), 5, 2, 2));
#endif
    throws(selv::adopt_components(grid, span{memory.data(), {5, 2, 2}, {1, 5, 10}}), SELV_ERR_ARGUMENT,
           "the shape 5 x 2, but this rank's cells and their ghosts need 3 x 2");
    throws(selv::adopt(ctx, span{memory.data(), {5, 2, 2}, {1, 0, 5}}), SELV_ERR_ARGUMENT, "stride[1]");
}

static void vectors_are_borrowed_or_kept() {
    const selv::grid grid(
        ctx, SELV_GRID(.extent = {3 * int64_t{ranks}, 2}, .periodic = {1, 0}, .ranks = {ranks, 1}));
    std::vector<std::complex<float>> plane(10, {1.F * static_cast<float>(rank), 1});
    selv::adopt(grid, plane, SELV_ARRAY(.ghost = {1, 0}), SELV_ORDER_C).fill_ghosts(stream);
    must(selv_stream_synchronize(stream));
    expect(plane[1].real() == static_cast<float>(rank_below()) &&
           plane[2].real() == static_cast<float>(rank));
    throws(selv::adopt(grid, std::move(plane)), SELV_ERR_ARGUMENT,
           "has 10 values, but this rank's cells and their ghosts have 6");
    expect(plane.size() == 10); // NOLINT(*-use-after-move,*.Move): a failed adoption gives it back
    const selv::array<double> kept = selv::adopt(ctx, managed(12, 2), SELV_ARRAY(.ghost = {1}));
    add("add", kept, kept.owned(), 1);
    expect(kept.to_vector(stream) == std::vector<double>(10, 3));
    expect(selv::adopt_components(ctx, std::vector<int>(6), SELV_ARRAY(.components = 2))
               .owned_shape()
               .elements == 3);
    expect(selv::adopt(ctx, std::vector<int>()).to_vector(stream).empty());
}

// The memory is in the order of C, with two components last.
static void loops_take_six_indices() {
    managed memory(240);
    const span_of<7> cells{memory.data(), {3, 2, 2, 1, 2, 5, 2}, {80, 40, 20, 20, 10, 2, 1}};
    const auto adopted = selv::adopt_components(ctx, cells);
    for (const selv_layout layout : layouts) {
        const selv::array<physics::vec> f(
            ctx, SELV_ARRAY(.extent = {3, 2, 2, 1, 2, 5}, .ghost = {0, 0, 0, 0, 0, 1}, .layout = layout));
        int64_t visits = 0;
        selv::parallel_for(
            "number", stream, f.stored(),
            SELV_LAMBDA(int64_t i, int64_t j, int64_t k, int64_t l, int64_t m, int64_t n,
                        view<physics::vec> v) {
                v(i, j, k, l, m, n).y =
                    static_cast<float>(n + v.extent(5) * (m + 2 * (l + k + 2 * (j + 2 * i))) + layout);
            },
            f);
        selv::parallel_for(
            "shift", stream, f.owned(),
            SELV_LAMBDA(int64_t i, int64_t j, int64_t k, int64_t l, int64_t m, int64_t n,
                        view<const physics::vec> v, view<double[]> out, int64_t & count) {
                out(i, j, k, l, m, n)[1] = v(i, j, k, l, m, n + 1).y;
                count++;
            },
            f, adopted, selv::sum_into(&visits));
        must(selv_stream_synchronize(stream));
        for (size_t n = 0; n < 120; n++)
            expect(visits == 120 && memory[2 * n] == 0 &&
                   memory[2 * n + 1] == static_cast<double>(n + 1 + layout));
    }
    throws(selv::adopt(ctx, cells), SELV_ERR_ARGUMENT, "7 axes, but Selvage takes 1 to 6");
}

int main(int argc, char **argv) try {
    start_mpi(&argc, &argv);
    test(members_work_in_every_layout,
         "a struct in a namespace, with std::array and std::complex, works in every pair of layouts");
    test(members_are_strided_unless_tiled, "a member is an address and strides, unless the layout is tiled");
    test(reductions_cover_many_boxes_and_ranks, "loops run over many boxes, and reduce over all ranks");
    test(scatters_and_rows_work, "loops scatter, and append to rows and read them");
    test(graphs_keep_their_bodies,
         "a graph keeps the bodies of its loops, and an exception ends its recording");
    test(mistakes_name_the_loop, "a mistake throws with the name of the loop");
    test(strided_memory_is_adopted,
         "anything with extents and strides is adopted, in any order of its dimensions");
    test(loops_take_six_indices, "loops and views take six indices, in every layout and in adopted memory");
    test(vectors_are_borrowed_or_kept, "a vector is borrowed or kept, and has to have the right size");
    must(selv_context_destroy(std::exchange(ctx, nullptr))); // with the buffers of fill_ghosts()
    return done();
} catch (const std::exception &error) {
    t_bail(__FILE__, __LINE__, error.what());
}
