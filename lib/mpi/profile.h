/* The profile of all ranks. */
#ifndef SELVI_MPI_PROFILE_H
#define SELVI_MPI_PROFILE_H

#include "mpi/world.h"

/* Has MPI_Finalize() print it, if the context lasts so long. */
void selvi_world_start_profile(selvi_world *world);

/* Collective. Prints it, unless that has been done. */
void selvi_world_end_profile(selvi_world *world);

#endif
