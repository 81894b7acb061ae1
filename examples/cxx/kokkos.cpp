// Heat on a periodic plate. The Views and the loops are Kokkos's own, and Selvage fills the ghosts.
#include <Kokkos_Core.hpp>
#include <selvage.hpp>

#include <cmath>
#include <cstdio>
#include <string>

constexpr int side = 64, steps = 10;
constexpr double w = 0.1, quarter_turn = 1.5707963267948966;

// It returns the value of this rank's first cell.
static double solve(const selv::context &context, const selv::grid &grid) {
    const selv_box own = grid.query().box;
    const int64_t i0 = own.lo[0], j0 = own.lo[1], ni = own.hi[0] - i0, nj = own.hi[1] - j0;
    const Kokkos::MDRangePolicy<Kokkos::Rank<2>> cells({int64_t{1}, int64_t{1}}, {ni + 1, nj + 1});
    Kokkos::View<double **> u("u", ni + 2, nj + 2), v("v", ni + 2, nj + 2);
    auto now = selv::adopt(grid, u, SELV_ARRAY(.ghost = {1, 1}));
    auto next = selv::adopt(grid, v, SELV_ARRAY(.ghost = {1, 1}));
    Kokkos::parallel_for(
        "start", cells, KOKKOS_LAMBDA(int64_t i, int64_t j) {
            u(i, j) = cos(quarter_turn * double(i0 + i - 1)) * cos(quarter_turn * double(j0 + j - 1));
        });
    for (int step = 0; step < steps; step++, std::swap(u, v), std::swap(now, next)) {
        Kokkos::fence();
        now.fill_ghosts(context.stream());
        context.stream().synchronize();
        Kokkos::parallel_for(
            "diffuse", cells, KOKKOS_LAMBDA(int64_t i, int64_t j) {
                v(i, j) = (1 - 4 * w) * u(i, j) + w * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1));
            });
    }
    return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), u)(1, 1);
}

int main(int argc, char **argv) try {
    MPI_Init(&argc, &argv);
    const selv::context context(MPI_COMM_WORLD);
    // Kokkos takes the GPU that Selvage has chosen. All its versions read this option.
    std::string device = "--kokkos-device-id=" + std::to_string(context.query().device);
    char *arguments[] = {argv[0], device.data(), nullptr};
    int count = 2;
    const Kokkos::ScopeGuard kokkos(count, arguments);
    const double corner =
        solve(context, selv::grid(context, SELV_GRID(.extent = {side, side}, .periodic = {1, 1})));
    if (context.query_mpi().rank == 0) std::printf("corner %f\n", corner); // (1 - 4 w)^steps
    return MPI_Finalize();
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return MPI_Abort(MPI_COMM_WORLD, 1);
}
