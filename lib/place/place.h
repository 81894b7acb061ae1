/* The choice of a GPU for each rank of a node: a function of topology, bindings and visible devices. */
#ifndef SELVI_PLACE_PLACE_H
#define SELVI_PLACE_PLACE_H

#include "place/topology.h"

/* Eight cards of eight partitions, twice. A rank's further devices can be named, but are not chosen. */
enum { SELVI_PLACE_DEVICES = 128 };

typedef struct selvi_visible_device {
    int index;       /* as the rank numbers it */
    char pci_id[20]; /* or "" */
    uint64_t key;    /* the same for every rank that sees this device */
} selvi_visible_device;

/* What one rank brings. Plain bytes, so that it can be gathered. */
typedef struct selvi_place_request {
    selvi_cpus cpus; /* none if they are not known */
    int fixed;       /* the index of the device that it must get, or -1 */
    /* `fixed` is device 0, and has only been found current. Some MPIs leave it so, in every rank. */
    bool implicit;
    /* If the node may have other ranks than those that ask, the launcher's figures. Otherwise -1 and 0. */
    int node_rank, node_ranks;
    int count;
    selvi_visible_device sees[SELVI_PLACE_DEVICES];
} selvi_place_request;

/* The placement lacks its `cpus`, and its reason says nothing of why a device was fixed. */
typedef struct selvi_assignment {
    selv_placement placement;
    selvi_cpus near; /* to its GPU; none if they are not known */
    bool sees_all;   /* the node has no GPU that is hidden from all who have asked */
    bool released;   /* its implicit device has been taken for no choice */
} selvi_assignment;

/* Without a topology, `problem` says why there is none. */
selv_status selvi_place(const selv_topology *topology, const char *problem,
                        const selvi_place_request *requests, size_t ranks, selvi_assignment *assignments);

/* The same on this node, whose topology is read only if some device has a PCI id. */
selv_status selvi_place_here(const selvi_place_request *requests, size_t ranks,
                             selvi_assignment *assignments);

/*
 * Gives each rank a device: the most even loads first, then the least total cost. `costs` is indexed by
 * [rank * devices + device], and is negative where the rank cannot use the device. A rank that can use
 * none gets -1.
 */
selv_status selvi_assign(const int64_t *costs, size_t ranks, size_t devices, int *choices);

#endif
