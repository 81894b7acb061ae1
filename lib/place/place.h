/* The choice of a GPU for each rank of a node: a function of topology, bindings and visible devices. */
#ifndef SELVI_PLACE_PLACE_H
#define SELVI_PLACE_PLACE_H

#include "base/error.h"

#include <stdbool.h>

enum { SELVI_PLACE_DEVICES = 64, SELVI_PLACE_CPUS = 4096 };

typedef struct selvi_sighting {
    int index;       /* as the rank numbers it */
    uint64_t key;    /* the same for every rank that sees this device */
    char pci_id[20]; /* or "" */
} selvi_sighting;

/* What one rank brings. Plain bytes, so that it can be gathered. */
typedef struct selvi_claim {
    uint64_t cpus[SELVI_PLACE_CPUS / 64]; /* by the operating system's numbers */
    int count;
    selvi_sighting sees[SELVI_PLACE_DEVICES];
} selvi_claim;

typedef enum selvi_locality { SELVI_LOCAL, SELVI_UNKNOWN, SELVI_REMOTE } selvi_locality;

typedef struct selvi_verdict {
    int index;   /* -1 for a rank that sees none */
    int sharers; /* the ranks on that device, this one included */
    selvi_locality locality;
} selvi_verdict;

/* Writes the CPUs that the calling thread may run on. */
void selvi_claim_cpus(selvi_claim *claim);

/* Reads the node's topology only if there is a choice to make. */
selv_status selvi_place(const selvi_claim *claims, size_t ranks, selvi_verdict *verdicts);

/* Writes where each device that a rank sees lies, at [rank * DEVICES + sighting], if hwloc can tell. */
void selvi_localities(const selvi_claim *claims, size_t ranks, selvi_locality *localities);

/*
 * Gives each rank a device: the most even loads first, then the least total cost. `costs` is indexed by
 * [rank * devices + device], and is negative where the rank cannot use the device. A rank that can use
 * none gets -1.
 */
selv_status selvi_assign(const int *costs, size_t ranks, size_t devices, int *choices);

#endif
