/* Arrays of a grid in a checkpoint. A level that does not cover its grid is stored box after box. */
#ifndef SELVI_IO_LEVEL_H
#define SELVI_IO_LEVEL_H

#include "io/file.h"

/* Adds the item's lists of boxes, if it needs them, and fills in the map. Its status is this rank's alone. */
selv_status selvi_level_write(const selvi_item *item, const selv_array *array, selvi_cell_map *map);

/* Collective. Fills in the map for an array of the stored extents, and fails unless it has the stored cells.
 */
selv_status selvi_level_read(const selvi_item *item, const selv_array *array, selvi_cell_map *map);

#endif
