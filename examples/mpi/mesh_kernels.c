#include "mesh_kernels.h"

SELV_KERNEL_1D(assemble, (t), SELV_IN(triangle, triangles), SELV_IN(node, nodes),
               SELV_JAGGED_INOUT(entry, matrix)) {
    const triangle it = SELV_LOAD1(triangle, triangles, t);
    node corners[3];
    for (int c = 0; c < 3; c++) corners[c] = SELV_LOAD1(node, nodes, it.corner[c]);
    for (int n = 0; n < 9; n++) {
        const int64_t row = it.corner[n / 3], place = SELV_APPEND(matrix, row);
        if (place < 0) continue;
        SELV_AT_ROW(matrix, row, place, column) = it.corner[n % 3];
        SELV_AT_ROW(matrix, row, place, value) = coupling(corners, n / 3, n % 3);
    }
}

SELV_KERNEL_1D(multiply, (row), SELV_JAGGED_IN(entry, matrix), SELV_INOUT(node, nodes)) {
    double sum = 0;
    for (int64_t n = 0; n < SELV_ROW_SIZE(matrix, row); n++)
        sum += SELV_AT_ROW(matrix, row, n, value) * SELV_AT1(nodes, SELV_AT_ROW(matrix, row, n, column), x);
    SELV_AT1(nodes, row, y) = sum;
}
