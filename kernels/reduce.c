#include "reduce.h"

#include "planes.h"

SELVI_KERNEL(selvi_reduce_work, selvi_reduce_job, "a reduction", 1) {
    const selv_column column = job->column;
    const int64_t width = job->extent[0], height = job->extent[1], step = job->step;
    const int64_t planes = job->extent[2] * job->extent[3] * job->extent[4] * job->extent[5];
    const selv_op op = job->op;
    selv_number total = selvi_identity(op, column.type);
    for (int64_t x = i * job->spacing, y = 0, z = 0, left = job->share; left;) {
        y += x / width, x %= width;
        z += y / height, y %= height;
        if (z >= planes) break;
        const selvi_plane plane = selvi_plane_at(job->extent, z);
        for (; x < width && left; x += step, left--)
            total = selvi_fold(op, selvi_kind_of(column.type), total,
                               selvi_load(selvi_column_in(&column, x, y, plane), column.type));
    }
    job->partials[i] = total;
}
