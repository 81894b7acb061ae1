/* A square field as a PNG file. */
#ifndef EXAMPLES_MPI_PICTURE_H
#define EXAMPLES_MPI_PICTURE_H

#include <stdbool.h>
#include <stdio.h>

/* Whether the build has libpng. */
extern const bool can_write_pictures;

/* Blue for the lowest value, white for 0 and red for the highest. The first row is at the bottom. */
bool write_picture(FILE *file, const double *values, long size);

#endif
