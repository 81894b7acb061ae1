/* The steps that algorithms take before and after a scan or a sort. Each runs over one axis. */
#ifndef SELVI_KERNELS_STEPS_H
#define SELVI_KERNELS_STEPS_H

#include "kernel.h"

/* Keys that sort as unsigned numbers of the column's width, with their indices. */
typedef struct selvi_keys_job {
    selv_column column;
    selv_pairs pairs;
} selvi_keys_job;
SELVI_DECLARE_WORK(selvi_keys_work, selvi_keys_job);

/* Over `count` + 1 indices, the first turns flags into 0 and 1. After a scan, the second lists the 1s. */
typedef struct selvi_flags_job {
    selv_column column;
    int64_t count;
    uint64_t *places;
    int64_t *kept;
} selvi_flags_job;
SELVI_DECLARE_WORK(selvi_flags_work, selvi_flags_job);
SELVI_DECLARE_WORK(selvi_kept_work, selvi_flags_job);

/* A scan in a fixed order, with an index for each chunk: first their sums, and then their running sums. */
enum { SELVI_SCAN_CHUNK = 128 };
typedef struct selvi_chunks_job {
    selv_number *values, *sums; /* the latter is NULL for a single chunk */
    int64_t count;
    selvi_kind kind;
} selvi_chunks_job;
SELVI_DECLARE_WORK(selvi_chunk_sums_work, selvi_chunks_job);
SELVI_DECLARE_WORK(selvi_chunk_scan_work, selvi_chunks_job);

SELV_INLINE int64_t selvi_row_wanted(const selv_rows_view *rows, int64_t row) {
    return rows->full ? rows->start[row + 1] - rows->start[row] : rows->wanted[row];
}

SELV_INLINE int64_t selvi_row_used(const selv_rows_view *rows, int64_t row) {
    const int64_t capacity = rows->start[row + 1] - rows->start[row], wanted = selvi_row_wanted(rows, row);
    return wanted < capacity ? wanted : capacity;
}

/* A jagged array's new capacity for each row. `capacity[count + 1]` comes 0, and gets `count` less the first
 * bad row.
 */
typedef enum selvi_measure { SELVI_CAPACITY_GIVEN, SELVI_CAPACITY_USED, SELVI_CAPACITY_WANTED } selvi_measure;
typedef struct selvi_capacity_job {
    selvi_measure measure;
    selv_column given; /* may have no base */
    selv_rows_view old;
    int64_t count, more, most;
    int64_t *capacity, *sizes; /* the latter may be NULL; it gets the old rows' sizes */
} selvi_capacity_job;
SELVI_DECLARE_WORK(selvi_capacity_work, selvi_capacity_job);

/* Over a jagged array's counts of appends. The first, of those that were dropped, is carried over; the rest
 * become 0. */
typedef struct selvi_dropped_job {
    int64_t *to;
    const int64_t *from;
    int64_t forgotten;
} selvi_dropped_job;
SELVI_DECLARE_WORK(selvi_dropped_work, selvi_dropped_job);

/* For each place of the new rows, the flat index of its old element, or -1. */
typedef struct selvi_sources_job {
    selv_rows_view old;
    const int64_t *start;
    int64_t *index;
} selvi_sources_job;
SELVI_DECLARE_WORK(selvi_sources_work, selvi_sources_job);

/* The cell of each element, as its key. `*bad` comes 0, and gets `count` less the first element that has
 * none. */
typedef struct selvi_cells_job {
    selv_column column;
    int64_t count;
    int axes; /* 0 if the column holds the cell itself */
    int64_t cells[SELV_MAX_SPATIAL_AXES];
    double lo[SELV_MAX_SPATIAL_AXES], hi[SELV_MAX_SPATIAL_AXES];
    selv_pairs pairs;
    int64_t *bad;
} selvi_cells_job;
SELVI_DECLARE_WORK(selvi_cells_work, selvi_cells_job);

/* For each key, where it starts among sorted ones. */
typedef struct selvi_starts_job {
    const int64_t *keys;
    int64_t count;
    int64_t *start;
} selvi_starts_job;
SELVI_DECLARE_WORK(selvi_starts_work, selvi_starts_job);

#endif
