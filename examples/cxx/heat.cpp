// The README's program in C++: it heats one cell of a periodic grid, and lets the heat spread.
#include <selvage.hpp>

#include <array>
#include <cstdio>

struct cell {
    double t;
    std::array<double, 2> flux;
};
SELV_RECORD(cell, SELV_F64(t), SELV_F64(flux));

int main(int argc, char **argv) try {
    MPI_Init(&argc, &argv);
    const selv::context context(MPI_COMM_WORLD);
    const selv::grid grid(context, SELV_GRID(.extent = {256, 256}, .periodic = {1, 1}));
    selv::array<cell> now(grid, SELV_ARRAY(.ghost = {1, 1}, .layout = SELV_LAYOUT_AUTO)), next = now.clone();
    double total = 0;
    for (int step = 0; step < 100; step++, std::swap(now, next)) {
        now.fill_ghosts(context.stream());
        selv::parallel_for(
            "diffuse", context.stream(), selv_range_all_ranks(now.owned()),
            SELV_LAMBDA(int64_t i, int64_t j, selv::view<const cell> u, selv::view<cell> v, double &heat) {
                const double source = u.global(0, i) == 0 && u.global(1, j) == 0;
                v(i, j).t = source + (u(i - 1, j).t + u(i + 1, j).t + u(i, j - 1).t + u(i, j + 1).t) / 4;
                heat += v(i, j).t;
            },
            now, next, selv::sum_into(&total));
    }
    std::printf("heat %f\n", total); // 100, since none is lost
    return MPI_Finalize();
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return MPI_Abort(MPI_COMM_WORLD, 1);
}
