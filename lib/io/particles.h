/* A swarm's particles on their way from a file to the ranks that own them. */
#ifndef SELVI_IO_PARTICLES_H
#define SELVI_IO_PARTICLES_H

#include "io/file.h"
#include "particles/swarm.h"

/* Collective, for members that have been checked. It fails on all ranks or on none. */
selv_status selvi_particles_read(const selvi_item *item, selv_swarm *swarm, selv_stream *stream);

#endif
