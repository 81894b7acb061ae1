/* The profile of all ranks. */
#ifndef SELVI_MPI_PROFILE_H
#define SELVI_MPI_PROFILE_H

#include "mpi/world.h"

typedef struct selvi_report selvi_report;

/* Collective. Has MPI_Finalize() print what has not been printed by then. */
void selvi_world_start_profile(selvi_world *world);

/* If it `waits`, it is collective, and prints the table. Otherwise it leaves that to MPI_Finalize(). */
void selvi_world_end_profile(selvi_world *world, bool waits);

#endif
