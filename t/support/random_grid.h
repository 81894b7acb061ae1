/* A grid that is divided in any of the ways that there are, and a plain list of its boxes. */
#ifndef T_SUPPORT_RANDOM_GRID_H
#define T_SUPPORT_RANDOM_GRID_H

#include "tap.h"

#include <selvage/mpi.h>

enum { AXES = SELV_MAX_AXES, MOST_RANKS = 8, MOST_BOXES = 27 };

typedef struct random_grid {
    int axes, periodic[AXES];
    int64_t extent[AXES];
    /* The rest is drawn. */
    selv_context *context;
    selv_grid *grid;
    bool many_boxes;
    int count, own_count, own[MOST_BOXES]; /* the numbers of this rank's */
    selv_box_info boxes[MOST_BOXES];
} random_grid;

/* Draws the first three members, for up to three axes. */
random_grid random_shape(uint64_t *seed);

/* The same, but each fifth trial has 4, 5 and 6 short axes in turn. */
random_grid shape_of_trial(uint64_t *seed, uint64_t trial);

/* A number from 0 to `most`, or with more than three axes one that keeps the arrays small. */
int draw_layers(uint64_t *seed, const random_grid *on, int most);

/* Collective. The caller destroys the grid. */
void random_division(uint64_t *seed, random_grid *it, selv_context *context, MPI_Comm comm);

/* The same for a grid of these options, which also sets the first three members. */
random_grid chosen_division(const selv_grid_options *options, selv_context *context);

/* The number of the box that owns a point or its periodic image, or -1. If `local` is not NULL, it gets the
 * point's indices in that box. */
int box_with(const random_grid *it, const int64_t point[AXES], const int staggered[AXES],
             int64_t local[AXES]);

/* Whether a box owns the point at these local indices. */
bool box_owns(const random_grid *it, int number, const int64_t local[AXES], const int staggered[AXES]);

/* All boxes here have one cell on the axes that they lack. */
selv_box domain_of(const random_grid *it);
size_t cells_of(const selv_box *box);
void index_of(const selv_box *box, size_t cell, int64_t index[AXES]);

/* The cells that one of this rank's boxes stores, and the same as structs. The caller frees those. */
selv_box stored_in(const selv_array *array, int box);
void *export_box(selv_array *array, int box, selv_stream *on);
void import_box(selv_array *array, int box, const void *structs, selv_stream *on);

#endif
