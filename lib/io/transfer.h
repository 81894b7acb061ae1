/*
 * Moves members between the ranks' arrays and datasets.
 *
 * If the ranks' cells lie in long stretches of the file, each rank writes its own. Otherwise the transfer has
 * two phases: each rank is the aggregator of some windows of the dataset, collects their cells from the
 * owners, and writes one window at a time. Reading goes the other way.
 */
#ifndef SELVI_IO_TRANSFER_H
#define SELVI_IO_TRANSFER_H

#include "io/staging.h"
#include "mpi/sparse.h"

/* One part, as its aggregator knows it. */
typedef struct selvi_window_part {
    selvi_hyperslab place;
    int64_t round, rank, order;
} selvi_window_part;

typedef struct selvi_two_phases {
    int64_t window, rounds; /* the cells in a window, and the windows of each aggregator */
    char *values;           /* of one window */
    selvi_window_part *parts;
    size_t count;
    MPI_Request *requests;
} selvi_two_phases;

/* The caller sets the first four members, and zeroes the rest. */
typedef struct selvi_transfer {
    selvi_world *world;
    bool reading;
    bool replicated; /* every rank has all the cells */
    selvi_cell_map map;
    selvi_staging staging;
    selvi_two_phases phases;
    /* Collective. It adds this rank's cells to the dataset's checksum. Its status is this rank's alone. */
    selv_status (*run)(struct selvi_transfer *transfer, const selvi_io_member *member,
                       selvi_dataset *dataset);
} selvi_transfer;

/* Collective, and it fails on all ranks or on none. It is to be closed even then. */
selv_status selvi_transfer_open(selvi_transfer *transfer, selv_status status, const selvi_io_members *members,
                                selv_stream *stream);
void selvi_transfer_close(selvi_transfer *transfer);

/* How the cells of a grid's array, on all ranks, compare with those of a dataset. */
typedef struct selvi_cover {
    int64_t owned, shared;
    bool same;
} selvi_cover;

/* Collective. */
selv_status selvi_cell_map_count(const selvi_cell_map *map, const selvi_world *world, selvi_cover *cover);

/* Collective. Finds where this rank's `own` cells start if all ranks' follow each other, and the sum. */
selv_status selvi_join_ranks(const selvi_world *world, int64_t own, int64_t *first, int64_t *total);

/* The start of a rank's equal share of `total`, or with the number of ranks its end. */
static inline int64_t selvi_share_start(const selvi_world *world, int64_t total, int rank) {
    return total / world->ranks * rank + SELVI_MIN(total % world->ranks, rank);
}

#endif
