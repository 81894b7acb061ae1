/* Linear finite elements on triangles, for the operator 1 - Laplacian. */
#ifndef EXAMPLES_MPI_MESH_KERNELS_H
#define EXAMPLES_MPI_MESH_KERNELS_H

#include <selvage.h>

typedef struct {
    double at[2], x, y;
} node;
SELV_RECORD(node, SELV_F64(at), SELV_F64(x), SELV_F64(y));

/* Its corners run anticlockwise. */
typedef struct {
    int64_t corner[3];
} triangle;
SELV_RECORD(triangle, SELV_I64(corner));

/* Entries of a row that have one column add up. */
typedef struct {
    int64_t column;
    double value;
} entry;
SELV_RECORD(entry, SELV_I64(column), SELV_F64(value));

/* Appends each triangle's 3 x 3 entries to the rows of its corners. */
SELV_DECLARE_KERNEL(assemble, SELV_IN(triangle, triangles), SELV_IN(node, nodes),
                    SELV_JAGGED_INOUT(entry, matrix));
/* y = A x */
SELV_DECLARE_KERNEL(multiply, SELV_JAGGED_IN(entry, matrix), SELV_INOUT(node, nodes));

/* The entry that couples two corners of one triangle. */
SELV_INLINE double coupling(const node corners[3], int row, int column) {
    const double *const p = corners[0].at, *const q = corners[1].at, *const r = corners[2].at;
    const double area = ((q[0] - p[0]) * (r[1] - p[1]) - (r[0] - p[0]) * (q[1] - p[1])) / 2;
    double product = 0; /* of the sides opposite them */
    for (int a = 0; a < 2; a++)
        product += (corners[(row + 2) % 3].at[a] - corners[(row + 1) % 3].at[a]) *
                   (corners[(column + 2) % 3].at[a] - corners[(column + 1) % 3].at[a]);
    return product / (4 * area) + area / (row == column ? 6 : 12);
}

#endif
