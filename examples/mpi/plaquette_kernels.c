/* This one file builds with cc, nvcc or hipcc. */
#include "plaquette_kernels.h"

#include <stdbool.h>

/* The next number of a SplitMix64 sequence, between -1 and 1. */
SELV_INLINE double drawn(uint64_t *state) {
    uint64_t x = *state += 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return (double)((x ^ x >> 31) >> 11) * 0x1p-52 - 1;
}

/* The matrix a b, or a times the adjoint of b. */
SELV_INLINE su3 product(const su3 a, const su3 b, bool adjoint) {
    su3 c;
    for (int row = 0; row < COLOURS; row++) {
        for (int column = 0; column < COLOURS; column++) {
            selv_complex sum = selv_complex_of(0, 0);
            for (int n = 0; n < COLOURS; n++) {
                const selv_complex factor = adjoint ? selv_complex_conj(b.at[column][n]) : b.at[n][column];
                sum = selv_complex_add(sum, selv_complex_mul(a.at[row][n], factor));
            }
            c.at[row][column] = sum;
        }
    }
    return c;
}

/* A random SU(2) matrix in the two colours other than `kept`. */
SELV_INLINE su3 rotation(uint64_t *state, int kept) {
    const int p = (kept + 1) % COLOURS, q = (kept + 2) % COLOURS;
    const double angle = 4 * drawn(state);
    const selv_complex a = selv_complex_polar(cos(angle), 4 * drawn(state));
    const selv_complex b = selv_complex_polar(sin(angle), 4 * drawn(state));
    su3 it;
    it.at[kept][kept] = selv_complex_of(1, 0);
    it.at[kept][p] = it.at[kept][q] = it.at[p][kept] = it.at[q][kept] = selv_complex_of(0, 0);
    it.at[p][p] = a;
    it.at[p][q] = b;
    it.at[q][p] = selv_complex_scale(selv_complex_conj(b), -1);
    it.at[q][q] = selv_complex_conj(a);
    return it;
}

/* Three such rotations can make any SU(3) matrix. */
SELV_KERNEL_4D(draw_gauge, (x, y, z, t), SELV_OUT(su3, gauge), SELV_ARG(int64_t, size)) {
    const int64_t plane = SELV_GLOBAL(gauge, 2, z) + size * SELV_GLOBAL(gauge, 3, t);
    uint64_t state = (uint64_t)(SELV_GLOBAL(gauge, 0, x) + size * (SELV_GLOBAL(gauge, 1, y) + size * plane));
    su3 it = rotation(&state, 0);
    for (int kept = 1; kept < COLOURS; kept++) it = product(it, rotation(&state, kept), false);
    SELV_STORE4(su3, gauge, x, y, z, t, it);
}

SELV_KERNEL_4D(transform_unit_field, (x, y, z, t), SELV_IN(su3, gauge), SELV_OUT(links, field)) {
    const su3 here = SELV_LOAD4(su3, gauge, x, y, z, t);
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        const su3 next = SELV_LOAD4(su3, gauge, x + (mu == 0), y + (mu == 1), z + (mu == 2), t + (mu == 3));
        SELV_STORE_MEMBER4(su3, field, x, y, z, t, toward[mu], product(here, next, true));
    }
}

/* The link toward `mu`, from the site that lies one step toward `step`, or with HERE from the site itself. */
#define LINK(step, mu)                                                                     \
    SELV_LOAD_MEMBER4(su3, field, x + ((step) == 0), y + ((step) == 1), z + ((step) == 2), \
                      t + ((step) == 3), toward[mu])
enum { HERE = -1 };

/* A plaquette goes out along one of the two paths to the opposite corner, and back along the other. */
SELV_KERNEL_4D(add_plaquettes, (x, y, z, t), SELV_IN(links, field), SELV_SUM(double, sum)) {
    for (int mu = 1; mu < DIRECTIONS; mu++) {
        for (int nu = 0; nu < mu; nu++) {
            const su3 out = product(LINK(HERE, mu), LINK(mu, nu), false);
            const su3 loop = product(out, product(LINK(HERE, nu), LINK(nu, mu), false), true);
            *sum += (loop.at[0][0].re + loop.at[1][1].re + loop.at[2][2].re) / COLOURS;
        }
    }
}
