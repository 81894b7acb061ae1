/* Failures that no caller is left to handle: those of SELV_TRY() and of the end of a scope. */
#include "base/cleanup.h"
#include "mpi/agree.h"

#include <selvage/scope.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static void print_failure(const char *place) {
    int rank = 0;
    fflush(stdout);
    if (selvi_mpi_running()) {
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        fprintf(stderr, "%srank %d: %s\n", place, rank, selv_error_message());
    } else {
        fprintf(stderr, "%s%s\n", place, selv_error_message());
    }
}

/* Fortran's selv_try gives no file. */
void selv_abort_(const char *file, int line) {
    char place[PATH_MAX] = "";
    if (file) snprintf(place, sizeof place, "%s:%d: ", file, line);
    print_failure(place);
    if (selvi_mpi_running()) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

void selv_report_(selv_status status) {
    if (status && !selvi_cleaning_up()) print_failure("");
}
