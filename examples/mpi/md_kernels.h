/* Lennard-Jones atoms in reduced units, and the kernels that pair and move them. */
#ifndef EXAMPLES_MPI_MD_KERNELS_H
#define EXAMPLES_MPI_MD_KERNELS_H

#include <selvage.h>

typedef struct {
    double x[3], v[3], f[3];
    int64_t id;
} atom;
SELV_RECORD(atom, SELV_F64(x), SELV_F64(v), SELV_F64(f), SELV_I64(id));

typedef struct triple {
    double of[3];
} triple;

/* The cells into which the atoms are binned. None is narrower than `reach`. */
typedef struct binning {
    int64_t cells[3];
    double lo[3], hi[3], reach;
} binning;

/* How the pairs are shared out among threads. */
typedef struct pairing {
    int lanes; /* the threads for each atom, since one would leave most of a GPU idle */
    /* Whether a pair is listed with both its atoms. That doubles the arithmetic, but spares a GPU the atomic
     * updates of the other atom, and the reverse exchange. Otherwise it is listed once over all ranks. */
    int full;
} pairing;

/* The atoms from the id `first` on of an fcc crystal, each with a velocity drawn from its position. */
SELV_DECLARE_KERNEL(crystallise, SELV_OUT(atom, atoms), SELV_ARG(int64_t, first), SELV_ARG(int64_t, cells),
                    SELV_ARG(double, spacing), SELV_SUM(double, px), SELV_SUM(double, py),
                    SELV_SUM(double, pz), SELV_SUM(double, squares));
SELV_DECLARE_KERNEL(rescale, SELV_INOUT(atom, atoms), SELV_ARG(triple, drift), SELV_ARG(double, factor));

/* These two run over lanes by atoms. */
SELV_DECLARE_KERNEL(find_pairs, SELV_IN(atom, atoms), SELV_JAGGED_IN(selv_i64, bins), SELV_ARG(binning, in),
                    SELV_JAGGED_INOUT(selv_i32, pairs), SELV_ARG(pairing, way));
SELV_DECLARE_KERNEL(add_forces, SELV_INOUT(atom, atoms), SELV_JAGGED_IN(selv_i32, pairs),
                    SELV_ARG(double, cutoff), SELV_ARG(pairing, way));
/* The sums of the pair energy, of r.f, of v^2 and of the pairs. Each listed one counts as `share` of a pair.
 */
SELV_DECLARE_KERNEL(survey, SELV_IN(atom, atoms), SELV_JAGGED_IN(selv_i32, pairs), SELV_ARG(double, cutoff),
                    SELV_ARG(double, share), SELV_SUM(double, energy), SELV_SUM(double, virial),
                    SELV_SUM(double, squares), SELV_SUM(double, listed));
/* Accelerates for the time `kick`, and then moves for the time `drift`. */
SELV_DECLARE_KERNEL(advance, SELV_INOUT(atom, atoms), SELV_ARG(double, kick), SELV_ARG(double, drift));

#endif
