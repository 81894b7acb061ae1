/* Before the port: the halo exchange is written by hand. */
#include "problem.h"

static void exchange(const plate *p, int now) {
    MPI_Datatype faces[2];
    MPI_Type_contiguous(p->n[1], MPI_DOUBLE, &faces[0]);
    MPI_Type_vector(p->n[0], 1, p->n[1] + 2, MPI_DOUBLE, &faces[1]);
    for (int d = 0; d < 2; d++) {
        const int n = p->n[d], di = d == 0, dj = d == 1;
        int below = 0, above = 0;
        MPI_Type_commit(&faces[d]);
        MPI_Cart_shift(p->cart, d, 1, &below, &above);
        MPI_Sendrecv(&AT(p, now, 0, 0), 1, faces[d], below, 0, &AT(p, now, n * di, n * dj), 1, faces[d],
                     above, 0, p->cart, MPI_STATUS_IGNORE);
        MPI_Sendrecv(&AT(p, now, (n - 1) * di, (n - 1) * dj), 1, faces[d], above, 0, &AT(p, now, -di, -dj), 1,
                     faces[d], below, 0, p->cart, MPI_STATUS_IGNORE);
        MPI_Type_free(&faces[d]);
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    plate p = plate_open();
    double squares = 0;
    for (int step = 0; step < STEPS; step++) {
        exchange(&p, step % 2);
        squares = plate_sweep(&p, step % 2);
    }
    plate_close(&p, squares);
    return MPI_Finalize();
}
