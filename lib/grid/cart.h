/* Reading a Cartesian communicator. MPI's calls that compare or translate whole groups may take quadratic
 * time, so none is used. */
#ifndef SELVI_GRID_CART_H
#define SELVI_GRID_CART_H

#include "grid/partition.h"
#include "mpi/world.h"

/* Fills in the partition, with only this rank's entry of `place_of`. The caller then gathers the others. */
selv_status selvi_cart_read(MPI_Comm cart, const selvi_world *world, selv_grid_options options,
                            selvi_partition *partition);

/* Fills in `rank_at`, and makes this rank's part of the check that all have given the same communicator. */
selv_status selvi_cart_finish(MPI_Comm cart, const selvi_world *world, selv_order order,
                              selvi_partition *partition);

#endif
