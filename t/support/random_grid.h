/* A grid that is divided in any of the ways that there are, and a plain list of its boxes. */
#ifndef T_SUPPORT_RANDOM_GRID_H
#define T_SUPPORT_RANDOM_GRID_H

#include "tap.h"

#include <selvage/mpi.h>

enum { MOST_RANKS = 8, MOST_BOXES = 27 };

typedef struct random_grid {
    int axes, periodic[3];
    int64_t extent[3];
    /* The rest is drawn. */
    selv_context *context;
    selv_grid *grid;
    bool many_boxes;
    int count, own_count, own[MOST_BOXES]; /* the numbers of this rank's */
    selv_box_info boxes[MOST_BOXES];
} random_grid;

/* Draws the first three members. */
random_grid random_shape(uint64_t *seed);

/* Collective. The caller destroys the grid. */
void random_division(uint64_t *seed, random_grid *it, selv_context *context, MPI_Comm comm);

/* The same for a grid of these options, which also sets the first three members. */
random_grid chosen_division(const selv_grid_options *options, selv_context *context);

/* The number of the box that owns a point or its periodic image, or -1. If `local` is not NULL, it gets the
 * point's indices in that box. */
int box_with(const random_grid *it, const int64_t point[3], const int staggered[3], int64_t local[3]);

/* Whether a box owns the point at these local indices. */
bool box_owns(const random_grid *it, int number, const int64_t local[3], const int staggered[3]);

size_t cells_of(const selv_box *box);
void index_of(const selv_box *box, size_t cell, int64_t index[3]);

/* The cells that one of this rank's boxes stores, and the same as structs. The caller frees those. */
selv_box stored_in(const selv_array *array, int box);
void *export_box(selv_array *array, int box, selv_stream *on);
void import_box(selv_array *array, int box, const void *structs, selv_stream *on);

#endif
