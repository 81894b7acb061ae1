/* What the files of bench/plan share. */
#ifndef BENCH_PLAN_H
#define BENCH_PLAN_H

#include <selvage/mpi.h>

/* The job that a context on MPI_COMM_SELF passes for. */
extern int pretended_ranks;
extern const selv_box *pretended_boxes; /* of all its ranks, if they give their own */

/* Passes for a Cartesian communicator of that job, with this shape and with its ranks in another order. */
MPI_Comm pretend_cart(const int dims[3]);

/* Prints the times of the calls whose cost depends on the number of ranks, as medians of up to 5 repeats. */
void time_growth(size_t repeats);

/* The same for grids of many boxes. With one repeat it leaves out the slowest. */
void time_regridding(size_t repeats);

#define TIME(seconds, call)                  \
    do {                                     \
        const double start_ = seconds_now(); \
        call;                                \
        (seconds) = seconds_now() - start_;  \
    } while (0)

#endif
