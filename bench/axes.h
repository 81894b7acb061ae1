/* The cases of bench/halo with four and six axes. */
#ifndef BENCH_AXES_H
#define BENCH_AXES_H

#include "../examples/mpi/plaquette_kernels.h"

/* The cells along each axis on a GPU, and the ghosts on three of the six axes. */
enum { LATTICE_SIDE = 32, PHASE_SIDE = 24, PHASE_GHOSTS = 3 };

typedef enum faces { AOS_LINKS, SOA_LINKS, LOWER_FLOATS, UPPER_FLOATS } faces;

#ifdef __cplusplus
extern "C" {
#endif
/* Hand-written kernels for those sizes. In SoA the scalars of a site lie `width` doubles apart. */
void gpu_fill_faces(void *stream, faces which, void *data, int64_t width, int words_a_thread);
void gpu_smooth_phase_space(void *stream, float *to, const float *from, int cells_a_thread);
#ifdef __cplusplus
}
#endif

/* Whole numbers, which depend on the indices in a periodic cube. The audits want them in the owned cells and
 * the faces, and zeros in the other ghosts. */
SELV_DECLARE_KERNEL(paint_links, SELV_OUT(links, field));
SELV_DECLARE_KERNEL(audit_links, SELV_IN(links, field), SELV_SUM(int64_t, wrong));
SELV_DECLARE_KERNEL(paint_phase_space, SELV_OUT(float, field));
SELV_DECLARE_KERNEL(audit_phase_space, SELV_IN(float, field), SELV_SUM(int64_t, wrong));

/* A 13-point stencil, and the cells that do not hold its result for the painted cube. */
SELV_DECLARE_KERNEL(smooth_phase_space, SELV_IN(float, from), SELV_OUT(float, to));
SELV_DECLARE_KERNEL(audit_smoothed_phase_space, SELV_IN(float, field), SELV_SUM(int64_t, wrong));

#endif
