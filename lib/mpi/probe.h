/*
 * Tests of mappings with real data. Behind an IOMMU or PCIe access control, a mapping of another GPU's memory
 * may open, and then drop all that is written to it.
 */
#ifndef SELVI_MPI_PROBE_H
#define SELVI_MPI_PROBE_H

#include "mpi/world.h"

/* Some bytes that are unlikely to be there already. */
typedef struct selvi_probe {
    uint8_t bytes[8];
    int count; /* 0 if none have been written */
} selvi_probe;

/* Writes a new probe at the start of a span, as packing would, by a kernel. It waits for that. */
selv_status selvi_probe_write(selv_context *context, selv_span mapped, selvi_probe *probe);

/* For the memory's owner. */
selv_status selvi_probe_read(selv_context *context, const char *start, const selvi_probe *probe,
                             bool *arrived);

/* Collective, once the context is open and MPI's awareness is known. A GPU-aware MPI maps device memory
 * between the ranks of a node too, and aborts if it cannot. So each rank tries one mapping, and if any fails,
 * the node's ranks get `staged` for each other. */
selv_status selvi_probe_node(selvi_world *world, selv_context *context, MPI_Comm node);

#endif
