/* What the tests of checkpoints share. The first argument of their programs is a folder that all ranks see.
 */
#ifndef T_SUPPORT_FILES_H
#define T_SUPPORT_FILES_H

#include "cells.h"
#include "random_grid.h"

extern const char *folder;

/* The last four results stay valid. */
const char *path_of(const char *name);

selv_file *created(const char *name);
selv_file *opened(const char *name);

#define REPLICATED (&SELV_ITEM(.distribution = SELV_REPLICATED))
#define PARTITIONED (&SELV_ITEM(.distribution = SELV_PARTITIONED))

/* Sets each owned point of a grid's array of cells to cell_of() `salt` plus its place in the grid, and every
 * other stored point to that of `rest`. */
void number_points(const random_grid *on, selv_array *array, int64_t salt, int64_t rest);
bool has_numbered_points(const random_grid *on, selv_array *array, int64_t salt, int64_t rest);

/* The bytes of a file, which the caller frees. */
char *bytes_of(const char *name, size_t *size);
void store_bytes(const char *name, const char *bytes, size_t size);

/* Those in the folder whose names start like this. */
int count_files(const char *start);

#endif
