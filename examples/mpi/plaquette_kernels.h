/* The kernels of a gauge field on a lattice of four axes. */
#ifndef EXAMPLES_MPI_PLAQUETTE_KERNELS_H
#define EXAMPLES_MPI_PLAQUETTE_KERNELS_H

#include <selvage/complex.h>

enum { DIRECTIONS = 4, PLANES = 6, COLOURS = 3 };

typedef struct su3 {
    selv_complex at[COLOURS][COLOURS];
} su3;
SELV_RECORD(su3, SELV_COMPLEX(at));

/* The links from a site to the next one in each direction. */
typedef struct links {
    su3 toward[DIRECTIONS];
} links;
SELV_RECORD(links, SELV_STRUCT(su3, toward));

/* A random SU(3) matrix that depends only on the site's place in the lattice. */
SELV_DECLARE_KERNEL(draw_gauge, SELV_OUT(su3, gauge), SELV_ARG(int64_t, size));

/* The unit field after a gauge transformation. It reads the upper ghosts of `gauge`. */
SELV_DECLARE_KERNEL(transform_unit_field, SELV_IN(su3, gauge), SELV_OUT(links, field));

/* Adds up a third of the real trace of each plaquette. It reads the upper ghosts of `field`. */
SELV_DECLARE_KERNEL(add_plaquettes, SELV_IN(links, field), SELV_SUM(double, sum));

#endif
