/* Builds MPI datatypes of any size, which stay a plain count of a predefined type for as long as they can. */
#ifndef SELVI_MPI_PATTERN_H
#define SELVI_MPI_PATTERN_H

#include "base/host.h"
#include "mpi/agree.h"

#include <selvage/mpi.h>

/* `count` of `type` from `start`. Each call takes over the patterns it is given, and passes a failure on. */
typedef struct selvi_pattern {
    selv_status status;
    char *start;
    MPI_Datatype type;
    int64_t count, bytes; /* the latter of all its data */
    bool derived, gaps;
} selvi_pattern;

MPI_Datatype selvi_mpi_type(selv_type type);

/* With SELV_TYPE_RECORD, bytes. */
selvi_pattern selvi_pattern_of(const void *start, selv_type type, int64_t count);

/* `count` items of a derived type, each of `size` bytes. */
selvi_pattern selvi_pattern_of_items(const void *start, int64_t size, int64_t count);

selvi_pattern selvi_pattern_repeat(selvi_pattern one, int64_t times, int64_t stride);

/* One after the other. There is at least one. */
selvi_pattern selvi_pattern_join(selvi_pattern *parts, size_t count);

/* Blocks of scalars, at offsets in bytes from `start`. There is at least one. */
selvi_pattern selvi_pattern_list(const void *start, selv_type type, const int *lengths,
                                 const MPI_Aint *offsets, size_t count);

/* As a single item, of which the next lies `stride` bytes on. */
selvi_pattern selvi_pattern_space(selvi_pattern one, int64_t stride);

/* Commits it, and fills in all but `usable`. */
selv_status selvi_pattern_commit(selvi_pattern whole, selv_message *message);

#endif
