/* The sweep of the ported program. */
#ifndef EXAMPLES_PORT_JACOBI_KERNELS_H
#define EXAMPLES_PORT_JACOBI_KERNELS_H

#include <selvage.h>

SELV_DECLARE_KERNEL(relax, SELV_IN(selv_f64, u), SELV_OUT(selv_f64, v));
SELV_DECLARE_KERNEL(compare, SELV_IN(selv_f64, u), SELV_IN(selv_f64, v), SELV_SUM(double, squares));

#endif
