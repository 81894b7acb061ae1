/* The figures that SELV_PROFILE asks for. Whatever fails here costs only a figure, so nothing has a status.
 */
#ifndef SELVI_CONTEXT_PROFILE_H
#define SELVI_CONTEXT_PROFILE_H

#include "backend/device.h"
#include "base/host.h"

typedef enum selvi_profile_kind {
    SELVI_KERNEL_ROW,
    SELVI_EXCHANGE_ROW,
    SELVI_POOL_ROW,
    SELVI_UNUSED_NAME_ROW
} selvi_profile_kind;

/* What has a row of the table. Unused bytes are 0. */
typedef struct selvi_profile_key {
    selvi_profile_kind kind;
    char name[64], instance[12], layouts[256];
} selvi_profile_key;

/* Plain data, which can be sent. The amounts are seconds, or for a pool bytes. */
typedef struct selvi_profile_row {
    selvi_profile_key key;
    int64_t calls; /* the most of any rank */
    int ranks;     /* that have this row; 0 until the profile has been closed */
    double least, sum, most;
} selvi_profile_row;

typedef SELVI_LIST(selvi_profile_row) selvi_profile_rows;

/* The finished rows of some ranks. It needs no context. */
typedef struct selvi_profile_table {
    selvi_profile_rows rows;
    const char *backend;
    int ranks;
    bool incomplete;
} selvi_profile_table;

typedef struct selvi_profile {
    pthread_mutex_t lock;
    selvi_profile_rows rows;
    struct selvi_interval *first, **end, *spare; /* the intervals that have not been read yet, oldest first */
    size_t unread;
    atomic_bool incomplete, closed;
} selvi_profile;

selv_status selvi_profile_create(selvi_profile **profile);
/* Accepts NULL. The device is idle. */
void selvi_profile_destroy(selvi_profile *profile, selvi_device *device);

/* Time the work that is queued or recorded on the stream between these two. The first may give NULL, which
 * the second accepts. `status` is that of the work. */
struct selvi_interval *selvi_profile_begin(selv_stream *stream, const selvi_profile_key *key, int64_t calls);
void selvi_profile_end(selv_stream *stream, struct selvi_interval *it, selv_status status);

/* Notes the peak of an allocator, before it is destroyed. */
void selvi_profile_add_pool(selv_allocator *allocator);

/* Waits for the device, and gives this rank's rows. Later work is not timed. */
selvi_profile_table selvi_profile_close(selv_context *context);

/* Takes in another rank's row. */
void selvi_profile_merge(selvi_profile_table *table, const selvi_profile_row *row);

/* The row with this key, which is added if need be. NULL if that fails. */
selvi_profile_row *selvi_profile_row_of(selvi_profile_rows *rows, const selvi_profile_key *key);

/* Prints it to standard error, and leaves it empty. */
void selvi_profile_print(selvi_profile_table *table);

#endif
