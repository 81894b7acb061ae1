/* Jagged arrays as the layers above see them. */
#ifndef SELVI_CONTAINER_JAGGED_H
#define SELVI_CONTAINER_JAGGED_H

#include "container/array.h"

#include <selvage/jagged.h>

/* Both arrays are selv_i64, in the flat array's space. All zero is none. */
typedef struct selvi_rows {
    int64_t count, capacity;
    bool full;
    selv_array *offsets;
    selv_array
        *append_counts; /* the appends that were dropped; unless the rows are full, then those to each row */
    /* The dropped appends that the program has been told of, or has made room for. Emptying the rows forgets
     * only these. */
    int64_t handled;
} selvi_rows;

struct selv_jagged {
    selv_array *flat; /* retained and pinned */
    selvi_rows rows;
    selvi_refs refs;
};

enum { SELVI_JAGGED_ARRAYS = 3 };

static inline selv_array *selvi_jagged_array(const selv_jagged *jagged, int which) {
    return which == 0 ? jagged->flat : which == 1 ? jagged->rows.offsets : jagged->rows.append_counts;
}

/* Zeroed arrays for `rows->count` rows that are `full` or not, beside `flat`. To be finished even on failure.
 */
selv_status selvi_rows_allocate(selvi_rows *rows, const selv_array *flat, selv_stream *stream);
void selvi_rows_finish(selvi_rows *rows);
selv_rows_view selvi_rows_view(const selvi_rows *rows);

/* Checks a caller's rows, lays them out beside `flat`, and waits. */
selv_status selvi_rows_build(selvi_rows *rows, const selv_rows *given, const selv_array *flat,
                             selv_stream *stream);

/* The same for rows whose lengths a runner reaches. `rows->count` and `rows->full` are set. */
selv_status selvi_rows_measure(selvi_rows *rows, const int64_t *lengths, const selv_array *flat,
                               selvi_runner *runner, selv_stream *stream);

/* The same for rows that have been allocated, and whose offsets hold their lengths. */
selv_status selvi_rows_sum(selvi_rows *rows, selv_stream *stream);

/* Copies to the host the sizes of `count` rows from `first` on, and `count` + 1 offsets. It waits. */
selv_status selvi_rows_read(const selvi_rows *rows, int64_t first, int64_t count, int64_t *offsets,
                            int64_t *sizes, selv_stream *stream);

/* Reads the count of dropped appends, and waits. */
selv_status selvi_rows_read_dropped(const selvi_rows *rows, int64_t *dropped, selv_stream *stream);

/* Gives `to`, which may be `from`, the count of dropped appends of `from`, and rows without appends. If the
 * elements are gone, as `emptied` says, the count loses those that were handled. */
selv_status selvi_rows_carry_dropped(const selvi_rows *to, const selvi_rows *from, bool emptied,
                                     selv_stream *stream);

/* Lets a runner work on the rows' numbers. */
selv_status selvi_rows_use_in(const selvi_rows *rows, selvi_runner *runner);

/* A jagged array that retains `flat` and takes over `rows`, if this succeeds. */
selv_status selvi_jagged_assemble(selv_array *flat, selvi_rows *rows, selv_jagged **jagged);

/* Puts `given->contents` into a flat array that has the rows' capacity. */
selv_status selvi_rows_import(const selv_rows *given, selv_array *flat, selv_stream *stream);

/* Fails unless `jagged` is given, and `stream` is of its context. */
selv_status selvi_jagged_check(const selv_jagged *jagged, const selv_stream *stream);

/* selvi_array_use() for each of its arrays. */
selv_status selvi_jagged_use(const selv_jagged *jagged, selv_stream *stream);

/* Gives each row's size and start as MPI's counts and displacements, with `per_element` items in an element.
 * It waits. */
selv_status selvi_jagged_count_rows(const selv_jagged *jagged, int per_element, int *counts,
                                    int *displacements, selv_stream *stream);

/* Changing the rows in two steps. The second cannot fail; it leaves the old rows in `rows`. */
selv_status selvi_jagged_prepare(selv_jagged *jagged, int64_t capacity, selv_stream *stream);
void selvi_jagged_commit(selv_jagged *jagged, selvi_rows *rows);

#endif
