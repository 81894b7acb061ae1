/* NIST's Lennard-Jones configurations: a line of three box edges, one of the count, and `index x y z` for
 * each atom. */
#ifndef EXAMPLES_MPI_MD_INPUT_H
#define EXAMPLES_MPI_MD_INPUT_H

#include "md_kernels.h"

#include <stdbool.h>

typedef struct configuration {
    double edges[3];
    int64_t count;
    atom *atoms; /* for the caller to free, also after a failure */
    char error[1024];
} configuration;

bool read_configuration(const char *path, configuration *read);

/* A whole word as a finite decimal number, whose exponent may be marked by E or D. */
bool read_real(const char *word, double *value);

#endif
