/* A host buffer of bounded size through which the values of a member pass, densely, between arrays and a
 * file. */
#ifndef SELVI_IO_STAGING_H
#define SELVI_IO_STAGING_H

#include "io/members.h"
#include "io/parts.h"

/* In bytes. Tests lower them, to reach every path with small arrays. */
typedef struct selvi_io_limits {
    int64_t host_batch;   /* of the staging buffer; it stays in a cache from packing to writing */
    int64_t device_batch; /* the same for device memory, where each batch costs a launch and a wait */
    int64_t window;       /* that an aggregator collects before it writes */
    int64_t long_run;     /* a stretch of the file that a rank may as well write by itself */
    int64_t particles;    /* of one member, for the particles that a rank reads and sends at a time */
} selvi_io_limits;

extern selvi_io_limits selvi_io_limit;

/* All zero is closed. */
typedef struct selvi_staging {
    selv_stream *stream;
    int64_t bytes;
    char *values;
    char *on_device; /* as many bytes, if some member lies where the host does not work on it */
} selvi_staging;

/* The size that suits these members. It holds at least one cell of each. */
int64_t selvi_staging_size(const selvi_io_members *members);

/* Waits for the stream. It is to be closed even if this fails. */
selv_status selvi_staging_open(selvi_staging *staging, const selvi_io_members *members, int64_t bytes,
                               selv_stream *stream);
void selvi_staging_close(selvi_staging *staging);

/* How many of these parts, and at least one, make the next batch. */
size_t selvi_staging_batch(const selvi_staging *staging, const selvi_io_member *member,
                           const selvi_io_part *parts, size_t count);

/* Copies the cells of a batch into the buffer, part after part, or with `unpacking` out of it. It waits. */
selv_status selvi_staging_copy(const selvi_staging *staging, const selvi_io_member *member,
                               const selvi_io_part *parts, size_t count, bool unpacking);

/* The same for `count` elements of an array of one axis. */
selv_status selvi_staging_copy_line(const selvi_staging *staging, const selvi_io_member *member,
                                    int64_t first, int64_t count, bool unpacking);

#endif
