// From C++: sums a vector of pinned memory over all ranks.
#include <selvage/allocator.hpp>
#include <selvage/mpi.h>

#include <cstdio>
#include <stdexcept>
#include <vector>

int main(int argc, char **argv) try {
    MPI_Init(&argc, &argv);
    selv_context *context = nullptr;
    auto options = SELV_INIT(selv_context_options);
    options.pool = SELV_YES;
    if (selv_context_create_mpi(MPI_COMM_WORLD, &options, &context))
        throw std::runtime_error(selv_error_message());
    {
        const selv::allocator<int> pinned(selv_context_allocator(context, SELV_SPACE_PINNED));
        std::vector<int, selv::allocator<int>> ones(3, 1, pinned);
        MPI_Allreduce(MPI_IN_PLACE, ones.data(), 3, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        std::printf("ranks %d\n", ones[2]);
    }
    selv_context_destroy(context);
    return MPI_Finalize();
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return MPI_Abort(MPI_COMM_WORLD, 1);
}
