#include "steps.h"

#include <selvage/algorithm.h>

enum { GRAIN = 4096 };

SELV_INLINE uint64_t real_key(const void *at, selv_type type, uint64_t sign) {
    const double x = selvi_load(at, type).f64;
    const uint64_t bits = selvi_load(at, type == SELV_TYPE_F32 ? SELV_TYPE_U32 : SELV_TYPE_U64).u64;
    if (x > 0) return bits | sign;
    return x < 0 ? ~bits : x == 0 ? sign : ~(uint64_t)0;
}

SELVI_KERNEL(selvi_keys_work, selvi_keys_job, "making keys", GRAIN) {
    const selv_type type = job->column.type;
    const selvi_kind kind = selvi_kind_of(type);
    const uint64_t sign = (uint64_t)1 << (8 * selvi_type_size(type) - 1);
    const char *const at = selv_column_at(&job->column, i, 0, 0);
    const uint64_t key = kind == SELVI_REAL ? real_key(at, type, sign)
                                            : selvi_load(at, type).u64 ^ (kind == SELVI_SIGNED ? sign : 0);
    job->pairs.keys[i] = key & (sign | (sign - 1));
    job->pairs.values[i] = i;
}

SELV_INLINE int is_set(const selv_column *column, int64_t i) {
    const selv_number flag = selvi_load(selv_column_at(column, i, 0, 0), column->type);
    return selvi_kind_of(column->type) == SELVI_REAL ? flag.f64 != 0 : flag.u64 != 0;
}

SELVI_KERNEL(selvi_flags_work, selvi_flags_job, "reading flags", GRAIN) {
    job->places[i] = i < job->count && is_set(&job->column, i);
}

SELVI_KERNEL(selvi_kept_work, selvi_flags_job, "listing what is kept", GRAIN) {
    if (job->places[i + 1] != job->places[i]) job->kept[job->places[i]] = i;
}

SELV_INLINE int64_t chunk_end(const selvi_chunks_job *job, int64_t chunk) {
    return (chunk + 1) * SELVI_SCAN_CHUNK < job->count ? (chunk + 1) * SELVI_SCAN_CHUNK : job->count;
}

SELVI_KERNEL(selvi_chunk_sums_work, selvi_chunks_job, "a scan", GRAIN / SELVI_SCAN_CHUNK) {
    selv_number sum = selvi_identity(SELV_OP_SUM, SELV_TYPE_U64);
    for (int64_t n = i * SELVI_SCAN_CHUNK, end = chunk_end(job, i); n < end; n++)
        sum = selvi_fold(SELV_OP_SUM, job->kind, sum, job->values[n]);
    job->sums[i] = sum;
}

SELVI_KERNEL(selvi_chunk_scan_work, selvi_chunks_job, "a scan", GRAIN / SELVI_SCAN_CHUNK) {
    selv_number sum = job->sums ? job->sums[i] : selvi_identity(SELV_OP_SUM, SELV_TYPE_U64);
    for (int64_t n = i * SELVI_SCAN_CHUNK, end = chunk_end(job, i); n < end; n++) {
        const selv_number next = job->values[n];
        job->values[n] = sum;
        sum = selvi_fold(SELV_OP_SUM, job->kind, sum, next);
    }
}

SELV_INLINE int64_t measure(const selvi_capacity_job *job, int64_t row) {
    if (job->measure == SELVI_CAPACITY_USED) return selvi_row_used(&job->old, row);
    if (job->measure == SELVI_CAPACITY_WANTED) return selvi_row_wanted(&job->old, row);
    return job->given.base ? selvi_load(selv_column_at(&job->given, row, 0, 0), job->given.type).i64 : 0;
}

SELVI_KERNEL(selvi_capacity_work, selvi_capacity_job, "measuring rows", GRAIN) {
    const int64_t length = measure(job, i);
    const int valid = length >= 0 && length <= job->most - job->more;
    job->capacity[i] = valid ? length + job->more : 0;
    if (!valid) SELV_ATOMIC_MAX(&job->capacity[job->count + 1], job->count - i);
    if (job->sizes) job->sizes[i] = selvi_row_used(&job->old, i);
}

SELVI_KERNEL(selvi_dropped_work, selvi_dropped_job, "emptying rows", GRAIN) {
    job->to[i] = i ? 0 : *job->from - job->forgotten;
}

SELVI_KERNEL(selvi_sources_work, selvi_sources_job, "moving rows", GRAIN) {
    const int64_t row = selvi_count_below(job->start, job->old.count, i + 1) - 1;
    const int64_t column = i - job->start[row];
    job->index[i] = column < selvi_row_used(&job->old, row) ? job->old.start[row] + column : -1;
}

SELVI_KERNEL(selvi_cells_work, selvi_cells_job, "finding cells", GRAIN) {
    const char *const at = selv_column_at(&job->column, i, 0, 0);
    int64_t cell = job->axes ? 0 : selvi_load(at, job->column.type).i64;
    int valid = job->axes || (cell >= 0 && cell < job->cells[0]);
    for (int a = job->axes - 1; a >= 0; a--) {
        const double x = selvi_load(at + a * job->column.step, job->column.type).f64;
        valid &= x <= job->hi[a] || x >= job->lo[a];
        cell = cell * job->cells[a] + selv_bin_of(x, job->lo[a], job->hi[a], job->cells[a]);
    }
    if (!valid) SELV_ATOMIC_MAX(job->bad, job->count - i);
    job->pairs.keys[i] = valid ? (uint64_t)cell : 0;
    job->pairs.values[i] = i;
}

SELVI_KERNEL(selvi_starts_work, selvi_starts_job, "finding rows", GRAIN / 8) {
    job->start[i] = selvi_count_below(job->keys, job->count, i);
}
