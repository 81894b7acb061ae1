#include "rows.h"

#include "steps.h"

enum { GRAIN = 2048 };

SELVI_KERNEL(selvi_sent_rows_work, selvi_rows_job, "measuring rows", GRAIN) {
    job->starts[i] = i < job->entries ? selvi_row_used(&job->old, selvi_index_at(job->rows, i)) : 0;
}

SELVI_KERNEL(selvi_sent_elements_work, selvi_rows_job, "listing rows", GRAIN) {
    const int64_t entry = selvi_count_below(job->starts, job->entries, i + 1) - 1;
    job->stored[i] = job->old.start[selvi_index_at(job->rows, entry)] + i - job->starts[entry];
}

SELVI_KERNEL(selvi_row_sources_work, selvi_rows_job, "matching rows", GRAIN) {
    SELV_ATOMIC_MAX(&job->source[selvi_index_at(job->rows, i)], i + 1);
}

SELVI_KERNEL(selvi_new_rows_work, selvi_rows_job, "measuring rows", GRAIN) {
    const int64_t after = job->source[i];
    job->lengths[i] = after                ? job->starts[after] - job->starts[after - 1]
                      : i < job->old.count ? selvi_row_used(&job->old, i)
                                           : 0;
}

SELVI_KERNEL(selvi_new_elements_work, selvi_rows_job, "listing rows", GRAIN) {
    const int64_t row = selvi_count_below(job->new_starts, job->new_count, i + 1) - 1;
    const int64_t column = i - job->new_starts[row], after = job->source[row];
    job->stored[i] = after ? -1 : job->old.start[row] + column;
    job->listed[i] = after ? job->starts[after - 1] + column : -1;
}
