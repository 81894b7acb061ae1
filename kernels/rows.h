/* The steps of an exchange of jagged rows. An entry is one row of a plan's list. */
#ifndef SELVI_KERNELS_ROWS_H
#define SELVI_KERNELS_ROWS_H

#include "gather.h"

typedef struct selvi_rows_job {
    selv_rows_view old;
    selvi_indices rows; /* of each entry */
    int64_t entries;
    int64_t *starts;  /* each entry's length, and after a scan where it starts in the messages; one more than
                         entries */
    int64_t *source;  /* for each new row, 1 + the last entry that fills it, or 0 */
    int64_t *lengths; /* of the new rows */
    const int64_t *new_starts;
    int64_t new_count;
    int64_t *stored,
        *listed; /* for each element, its place in the old flat array, and in the messages; or -1 */
} selvi_rows_job;

/* Sending: over the entries and one more, sets `starts` to lengths; over the elements, sets `stored`. */
SELVI_DECLARE_WORK(selvi_sent_rows_work, selvi_rows_job);
SELVI_DECLARE_WORK(selvi_sent_elements_work, selvi_rows_job);

/* Receiving: over the entries, sets `source`; over the new rows, `lengths`; over their elements, `stored` and
 * `listed`. */
SELVI_DECLARE_WORK(selvi_row_sources_work, selvi_rows_job);
SELVI_DECLARE_WORK(selvi_new_rows_work, selvi_rows_job);
SELVI_DECLARE_WORK(selvi_new_elements_work, selvi_rows_job);

#endif
