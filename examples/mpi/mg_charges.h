/* The right-hand side of NAS MG. */
#ifndef MG_CHARGES_H
#define MG_CHARGES_H

#include <selvage/mpi.h>

/* Sets `v`, which is zero, to +1 at the ten largest random draws of the grid and to -1 at the ten smallest.
 */
void place_charges(const selv_grid *grid, selv_array *v, selv_stream *stream);

#endif
