/* What each MPI says about GPU memory. A wrong yes is a crash, so any doubt is a no. */
#ifndef SELVI_MPI_VENDORS_H
#define SELVI_MPI_VENDORS_H

#include "context/context.h"

typedef struct selvi_answer {
    bool aware;
    char reason[SELVI_REASON_SIZE - 32];
} selvi_answer;

selvi_answer selvi_answer_of(bool aware, const char *source);

/* Whether this process's MPI takes that kind of memory. */
selvi_answer selvi_ask_mpi(selvi_mpi_memory memory);

#endif
