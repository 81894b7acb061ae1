/* The library's kernels run over three indices. Over a box with more axes, the third numbers its planes. */
#ifndef SELVI_KERNELS_PLANES_H
#define SELVI_KERNELS_PLANES_H

#include <selvage/backend.h>

/* The indices on the axes from 2 on. */
typedef struct selvi_plane {
    int64_t k, l, m, n;
} selvi_plane;

/* The plane with this number in a box of these extents, counted with axis 2 fastest. */
SELV_INLINE selvi_plane selvi_plane_at(const int64_t extent[SELV_MAX_AXES], int64_t number) {
    selvi_plane plane = {number, 0, 0, 0};
    if (plane.k < extent[2]) return plane;
    plane.l = plane.k / extent[2], plane.k %= extent[2];
    if (plane.l < extent[3]) return plane;
    plane.m = plane.l / extent[3], plane.l %= extent[3];
    plane.n = plane.m / extent[4], plane.m %= extent[4];
    return plane;
}

/* As selv_column_at(), for the cell (i, j) of a plane. */
SELV_INLINE char *selvi_column_in(const selv_column *column, int64_t i, int64_t j, selvi_plane plane) {
    const int64_t *const stride = column->stride;
    int64_t n = column->first + i * stride[0] + j * stride[1] + plane.k * stride[2];
    if (plane.l | plane.m | plane.n) n += plane.l * stride[3] + plane.m * stride[4] + plane.n * stride[5];
    return column->base + (n >> SELV_TILE_BITS_) * column->tile + (n & (SELV_TILE - 1)) * column->lane;
}

#endif
