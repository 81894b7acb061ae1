/* What SELV_TRY() calls. */
#include "mpi/agree.h"

#include <selvage/scope.h>

#include <stdio.h>
#include <stdlib.h>

void selv_abort_(const char *file, int line) {
    int rank = 0;
    fflush(stdout);
    if (selvi_mpi_running()) {
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        fprintf(stderr, "%s:%d: rank %d: %s\n", file, line, rank, selv_error_message());
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    } else {
        fprintf(stderr, "%s:%d: %s\n", file, line, selv_error_message());
    }
    exit(EXIT_FAILURE);
}
