/**
 * @file
 * Placement: which GPU a rank gets, and why.
 *
 * A node's ranks are given its GPUs with the most even loads; among those ways, with the most ranks whose
 * CPUs overlap those local to their GPU; and among those, with the least total distance. GPUs are matched to
 * the topology by PCI id. No device is ever hidden from a rank.
 *
 * CPU and GPU lists are text such as "0-7,16". Every call here is local.
 */
#ifndef SELVAGE_PLACE_H
#define SELVAGE_PLACE_H

#include <selvage/context.h>

typedef enum selv_locality { SELV_LOCALITY_UNKNOWN = 0, SELV_LOCAL = 1, SELV_REMOTE = 2 } selv_locality;

typedef struct selv_placement {
    int device; /**< as this rank numbers it, or in a plan the topology; -1 for no GPU */
    selv_locality locality;
    int distance; /**< 0 if local or unknown; it grows with NUMA latency, and only its order has a meaning */
    int sharers;  /**< the known ranks on that GPU, this one included */
    int idle;     /**< the GPUs that they see, and that none of them has */
    int poor;     /**< whether a free choice for the node would have been more even or more local */
    char pci_id[32];
    char nic[32];   /**< the network card nearest to the GPU, or else to the CPUs; or "" */
    char cpus[256]; /**< that the rank may run on; a longer list ends in "..." */
    char reason[512];
} selv_placement;

/**
 * Choose this process's GPU and make it current, before MPI_Init(), which some MPIs need. It goes by the
 * launcher's local rank and this rank's CPUs. Later contexts keep the choice, and selv_context_create_mpi()
 * notes if it was poor. `placement` may be NULL. For one thread, before others use the GPU.
 */
SELV_API selv_status selv_device_choose(const selv_context_options *options, selv_placement *placement);

/** Say where a context was placed. Thread-safe. */
SELV_API selv_status selv_context_placement(const selv_context *context, selv_placement *placement);

/** @name Planning, without a GPU or MPI
 * A topology does not change, so threads may share it. @{ */

typedef struct selv_topology selv_topology;

typedef enum selv_piece_kind { SELV_PIECE_GPU = 0, SELV_PIECE_NIC = 1, SELV_PIECE_NUMA = 2 } selv_piece_kind;

/** The strings last as long as the topology. */
typedef struct selv_piece_info {
    const char *name;
    const char *pci_id; /**< or "" */
    const char *cpus;   /**< that are local to it */
} selv_piece_info;

/** One rank of a plan. */
typedef struct selv_planned_rank {
    const char *cpus;    /**< by the operating system's numbers; NULL for a rank that is not bound */
    const char *visible; /**< GPUs by the topology's numbers; NULL for all, and "" for none */
} selv_planned_rank;

/**
 * Read a file from `lstopo --whole-io FILE.xml`, or with NULL this node. The caller destroys the topology.
 *
 * @retval SELV_ERR_ARGUMENT     the file is missing, cut short or not a topology
 * @retval SELV_ERR_UNAVAILABLE  it is too new for this hwloc, or the build has no hwloc
 */
SELV_API selv_status selv_topology_load(const char *path, selv_topology **topology);

/** Accepts NULL. */
SELV_API selv_status selv_topology_destroy(selv_topology *topology);

/** Count the pieces of a kind. GPUs are those fit for computing, numbered in the order of their PCI ids. */
SELV_API selv_status selv_topology_count(const selv_topology *topology, selv_piece_kind kind, int *count);

SELV_API selv_status selv_topology_query(const selv_topology *topology, selv_piece_kind kind, int index,
                                         selv_piece_info *info);

/** The most ranks in a plan. */
#define SELV_MAX_PLANNED_RANKS 4096

/** Place `count` ranks, and fill in as many placements. */
SELV_API selv_status selv_topology_place(const selv_topology *topology, const selv_planned_rank *ranks,
                                         size_t count, selv_placement *placements);

/** @} */
#endif
