/* What SELV_TRY() calls. Fortran's selv_try gives no file. */
#include "mpi/agree.h"

#include <selvage/scope.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

void selv_abort_(const char *file, int line) {
    int rank = 0;
    char place[PATH_MAX] = "";
    if (file) snprintf(place, sizeof place, "%s:%d: ", file, line);
    fflush(stdout);
    if (selvi_mpi_running()) {
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        fprintf(stderr, "%srank %d: %s\n", place, rank, selv_error_message());
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    } else {
        fprintf(stderr, "%s%s\n", place, selv_error_message());
    }
    exit(EXIT_FAILURE);
}
