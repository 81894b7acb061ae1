/*
 * Tells ranks that wait in a collective call, an exchange or a send that another has destroyed its context,
 * or is finalising MPI.
 *
 * The rank that leaves starts one last agreement, and does not wait for it, since the others may leave much
 * later. That is completed by a later call, or else by MPI_Finalize().
 */
#ifndef SELVI_MPI_DEPARTURE_H
#define SELVI_MPI_DEPARTURE_H

#include "mpi/agree.h"

typedef struct selvi_departure selvi_departure;

struct selvi_world;

/* Reserves all that leaving `comm` will need. `world` has to last until the departure is released. */
selv_status selvi_departure_create(MPI_Comm comm, const struct selvi_world *world,
                                   selvi_departure **departure);

/* Starts the last agreement. With `needed` false there is none, since this rank has seen that of another. */
void selvi_departure_start(selvi_departure *departure, bool needed);

/* Gives up a departure that has started. Once it is complete, its communicator is freed if `frees` is set.
 * Accepts NULL. */
void selvi_departure_release(selvi_departure *departure, bool frees);

/* Moves all departures along, and says whether any is still under way. */
bool selvi_departures_poll(void);

#endif
