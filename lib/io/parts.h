/* Where a rank's cells lie in a dataset. Pure geometry. */
#ifndef SELVI_IO_PARTS_H
#define SELVI_IO_PARTS_H

#include "grid/grid.h"
#include "io/metadata.h"

/* Cells of a dataset: `extent` of them from the cell `start` on, with these steps along the axes. */
typedef struct selvi_hyperslab {
    int64_t start, extent[SELV_MAX_AXES], stride[SELV_MAX_AXES];
} selvi_hyperslab;

/* A box of an array's cells that is not empty. */
typedef struct selvi_io_part {
    size_t box;     /* of the array's many */
    selv_box cells; /* in its local indices */
    selvi_hyperslab place;
    uint64_t index; /* of its first cell in the global shape, modulo 2^64 */
} selvi_io_part;

typedef SELVI_LIST(selvi_io_part) selvi_io_parts;

/* A dataset holds the global shape, or else a list of boxes one after another. All zero is empty. */
typedef struct selvi_cell_map {
    int axes;
    int64_t shape[SELV_MAX_AXES]; /* 1 beyond `axes` */
    bool listed;
    int64_t copies; /* of each of a grid's boxes, which follow each other */
    int64_t cells;  /* in the dataset */
    int64_t owned;  /* this rank's points of a grid, whether the dataset has them or not */
    selvi_io_parts parts;
} selvi_cell_map;

/* The number of a cell in a shape, modulo 2^64. */
uint64_t selvi_index_in(const int64_t shape[SELV_MAX_AXES], const int64_t at[SELV_MAX_AXES]);

/* The points of the whole grid of an array, as a map without parts. */
selvi_cell_map selvi_cell_map_of_grid(const selv_array *array);

/* Finds the parts of a grid's array. `boxes` is the dataset's list, or NULL. Cells that lie in none of them
 * are left out. */
selv_status selvi_cell_map_find_parts(selvi_cell_map *map, const selv_array *array, const selvi_boxes *boxes);

/* For an array of no grid, whose cells `own` start at `first` on the last axis of `length` cells. */
selv_status selvi_cell_map_of_stretch(selvi_cell_map *map, int axes, const selv_box *own, int64_t first,
                                      int64_t length);

/* The shape of a dataset of its cells. */
selvi_shape selvi_cell_map_shape(const selvi_cell_map *map, selv_type type, int64_t components);

/* Appends the points that all the grid's boxes own, box after box. */
selv_status selvi_list_points(const selv_grid *grid, unsigned staggered, selvi_boxes *points);

/* The cells of some parts. */
int64_t selvi_parts_cells(const selvi_io_part *parts, size_t count);

/* The cells that follow each other in the dataset from the start of each row. */
int64_t selvi_hyperslab_run(const selvi_hyperslab *slab);

/* The place in the dataset of its cell `n`, counted with axis 0 fastest. */
int64_t selvi_hyperslab_at(const selvi_hyperslab *slab, int64_t n);

/* Cuts the parts to at most `most` cells, so that none crosses a multiple of `window` cells of the dataset.
 */
selv_status selvi_cell_map_cut(selvi_cell_map *map, int64_t most, int64_t window);

#endif
