/* A space-filling curve through a lattice of any size. It halves the longest axis again and again, and visits
 * the lower half first. On a cube of 2^n places that is the Z-order curve. */
#ifndef SELVI_GRID_CURVE_H
#define SELVI_GRID_CURVE_H

#include "base/box.h"

/* The lattice has fewer than 2^31 places. */
int32_t selvi_curve_number(const int parts[SELV_MAX_AXES], const int coords[SELV_MAX_AXES]);
void selvi_curve_coords(const int parts[SELV_MAX_AXES], int32_t number, int coords[SELV_MAX_AXES]);

#endif
