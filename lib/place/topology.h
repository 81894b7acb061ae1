/* A node's CPUs and PCI devices, in plain structs. Only their making needs hwloc. */
#ifndef SELVI_PLACE_TOPOLOGY_H
#define SELVI_PLACE_TOPOLOGY_H

#include "base/host.h"
#include "place/cpus.h"

#include <selvage/place.h>

enum { SELVI_PIECE_KINDS = SELV_PIECE_NUMA + 1, SELVI_OTHER_DEVICE = -1, SELVI_MOST_LEVELS = 15 };

/* The CPUs below an object of hwloc's tree, with those of the objects above it. */
typedef struct selvi_branch {
    selvi_cpus cpus;
    int depth, parent; /* the latter is -1 at the root */
    uint64_t identity;
    char *text;
} selvi_branch;

typedef struct selvi_part {
    int kind; /* a selv_piece_kind, or SELVI_OTHER_DEVICE */
    char pci_id[20], name[64];
    int branch;
    int speed;                           /* of a network card: 2 for a fabric, 1 with RDMA, else 0 */
    uint64_t bridges[SELVI_MOST_LEVELS]; /* above it, the nearest first; then zeros */
} selvi_part;

struct selv_topology {
    selvi_cpus cpus;
    int depth;
    SELVI_LIST(selvi_branch) branches;
    SELVI_LIST(selvi_part) parts; /* the NUMA nodes first, and then the devices by PCI id */
    size_t domains;
    int *latencies; /* between the NUMA nodes; or NULL */
};

/* Fills in a zeroed topology from an XML file, or with NULL from this node. */
selv_status selvi_topology_read(selv_topology *topology, const char *path);

/* The major version of the XML that this hwloc writes. */
int selvi_topology_version(void);

selv_status selvi_topology_load(const char *path, selv_topology **topology);

/* NULL past the last. */
const selvi_part *selvi_topology_part(const selv_topology *topology, selv_piece_kind kind, int index);

/* A function that is not there counts as its card's first: that is how partitions are numbered. */
const selvi_part *selvi_topology_find(const selv_topology *topology, const char *pci_id);

static inline const selvi_cpus *selvi_part_cpus(const selv_topology *topology, const selvi_part *part) {
    return &topology->branches.at[part->branch].cpus;
}

/* 0 if some of the CPUs are local to it; else up to SELVI_FARTHEST. */
enum { SELVI_MOST_LATENCY = 4095, SELVI_FARTHEST = (SELVI_MOST_LATENCY + 1) * (SELVI_MOST_LEVELS + 1) };
int selvi_topology_distance(const selv_topology *topology, const selvi_part *part, const selvi_cpus *cpus);

/* The nearest of the fastest kind of network card: to `gpu`, or with NULL to the CPUs. NULL if there is none.
 */
const selvi_part *selvi_topology_nic(const selv_topology *topology, const selvi_part *gpu,
                                     const selvi_cpus *cpus);

#endif
