#include "reduce.h"

SELVI_KERNEL(selvi_reduce_work, selvi_reduce_job, "a reduction", 1) {
    const selv_column column = job->column;
    const int64_t width = job->extent[0], height = job->extent[1], step = job->step;
    const selv_op op = job->op;
    selv_number total = selvi_identity(op, column.type);
    for (int64_t x = i * job->spacing, y = 0, z = 0, left = job->share; left;) {
        y += x / width, x %= width;
        z += y / height, y %= height;
        if (z >= job->extent[2]) break;
        for (; x < width && left; x += step, left--)
            total = selvi_fold(op, selvi_kind_of(column.type), total,
                               selvi_load(selv_column_at(&column, x, y, z), column.type));
    }
    job->partials[i] = total;
}
