/* The code that is ported: Jacobi sweeps on u[i][j], with fixed values beyond the edges. This part stays as
 * it is. */
#ifndef EXAMPLES_PORT_PROBLEM_H
#define EXAMPLES_PORT_PROBLEM_H

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { NI = 61, NJ = 47, STEPS = 200 };

/* This rank has n[0] x n[1] cells from the cell first[] on, and a layer of ghosts. */
typedef struct plate {
    MPI_Comm cart;
    int n[2], first[2];
    double *u[2];
} plate;

#define AT(p, level, i, j) (p)->u[level][((i) + 1) * ((p)->n[1] + 2) + (j) + 1]

static inline plate plate_open(void) {
    const int extent[] = {NI, NJ};
    int ranks = 0, parts[] = {0, 0}, periodic[] = {0, 0}, place[2];
    plate p;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 2, parts);
    MPI_Cart_create(MPI_COMM_WORLD, 2, parts, periodic, 0, &p.cart);
    MPI_Cart_get(p.cart, 2, parts, periodic, place);
    for (int d = 0; d < 2; d++) {
        p.first[d] = extent[d] * place[d] / parts[d];
        p.n[d] = extent[d] * (place[d] + 1) / parts[d] - p.first[d];
    }
    for (int level = 0; level < 2; level++) {
        p.u[level] = (double *)calloc((size_t)(p.n[0] + 2) * (size_t)(p.n[1] + 2), sizeof(double));
        if (!p.u[level]) abort();
        for (int i = p.first[0] - 1; i <= p.first[0] + p.n[0]; i++) {
            for (int j = p.first[1] - 1; j <= p.first[1] + p.n[1]; j++) {
                if (i < 0 || i >= NI || j < 0 || j >= NJ)
                    AT(&p, level, i - p.first[0], j - p.first[1]) = 1 + 0.01 * i + 0.001 * j * j;
            }
        }
    }
    return p;
}

/* From the level `now` to the other. Returns the sum of the squared changes. */
static inline double plate_sweep(const plate *p, int now) {
    double squares = 0;
    for (int i = 0; i < p->n[0]; i++) {
        for (int j = 0; j < p->n[1]; j++) {
            AT(p, !now, i, j) = 0.25 * (AT(p, now, i - 1, j) + AT(p, now, i + 1, j) + AT(p, now, i, j - 1) +
                                        AT(p, now, i, j + 1));
            squares += pow(AT(p, !now, i, j) - AT(p, now, i, j), 2);
        }
    }
    return squares;
}

static inline void plate_close(plate *p, double squares) {
    int rank = 0;
    MPI_Comm_rank(p->cart, &rank);
    MPI_Allreduce(MPI_IN_PLACE, &squares, 1, MPI_DOUBLE, MPI_SUM, p->cart);
    if (!rank) printf("residual %.11f\n", sqrt(squares));
    MPI_Comm_free(&p->cart);
    free(p->u[0]);
    free(p->u[1]);
}

#endif
