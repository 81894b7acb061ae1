/**
 * @file
 * Placement, which decides the GPU that each rank gets.
 *
 * selv_context_create_mpi() assigns the GPUs of a node to its ranks by three criteria, in this order:
 *
 * - The ranks are spread over the GPUs as evenly as possible.
 * - As many ranks as possible are local to their GPU. A rank is local if it may run on a CPU that is attached
 *   to that GPU.
 * - The total distance between the ranks and their GPUs is as small as possible.
 *
 * GPUs are matched to the node's hwloc topology by their PCI ids. No device is ever hidden from a rank.
 *
 * Lists of CPUs and GPUs are text, such as "0-7,16". Every call in this header is local.
 */
#ifndef SELVAGE_PLACE_H
#define SELVAGE_PLACE_H

#include <selvage/context.h>

/** Whether a rank may run on a CPU that is attached to its GPU (local) or not (remote). */
typedef enum selv_locality { SELV_LOCALITY_UNKNOWN = 0, SELV_LOCAL = 1, SELV_REMOTE = 2 } selv_locality;

/** The GPU that a rank was given, and why. */
typedef struct selv_placement {
    /**
     * The GPU's index among the devices that this rank sees, or -1 if it has no GPU. In the results of
     * selv_topology_place() it is the GPU's index in the topology.
     */
    int device;
    selv_locality locality;
    /**
     * How far the rank is from its GPU, or 0 if it is local or that is unknown. The number grows with NUMA
     * latency and has no unit, so use it only for comparisons.
     */
    int distance;
    int sharers; /**< The ranks that are known to use this GPU, including this one. */
    int idle;    /**< The GPUs that the known ranks can see, but that none of them uses. */
    /**
     * Whether the node's placement would have been more even or more local if the library had been free to
     * choose every rank's GPU.
     */
    int poor;
    char pci_id[32]; /**< The PCI address of the GPU. */
    char nic[32]; /**< The network card nearest to the GPU, or to the rank's CPUs if it has no GPU, or "". */
    char cpus[256];   /**< The CPUs that the rank may run on. A list that does not fit ends in "...". */
    char reason[512]; /**< Why this GPU was chosen, in words. */
} selv_placement;

/**
 * Choose this process's GPU and make it current, before MPI_Init(). Some MPIs need the GPU to be chosen that
 * early.
 *
 * The GPUs are dealt out evenly, in the order of their CPUs, by the node-local rank that the launcher puts
 * into the environment. Later contexts keep it. It is made without seeing the other ranks, so
 * selv_context_create_mpi() marks the placement as `poor` if a better one existed.
 *
 * Local. Call it from one thread, before other threads use the GPU.
 *
 * @param placement  receives the choice and its reason. It may be NULL.
 */
SELV_API selv_status selv_device_choose(const selv_context_options *options, selv_placement *placement);

/** Report which GPU a context was given, and why. Local and thread-safe. */
SELV_API selv_status selv_context_placement(const selv_context *context, selv_placement *placement);

/**
 * @name Planning a placement without a GPU or MPI
 * These calls work out the placement for a recorded node, as the tool `selvage-place` does. Every call in
 * this group is local. A topology never changes, so threads may share it until it is destroyed.
 * @{
 */

/** The CPUs, NUMA nodes, GPUs and network cards of one node. */
typedef struct selv_topology selv_topology;

/** A kind of hardware in a topology: a GPU, a network card or a NUMA node. */
typedef enum selv_piece_kind { SELV_PIECE_GPU = 0, SELV_PIECE_NIC = 1, SELV_PIECE_NUMA = 2 } selv_piece_kind;

/** The result of selv_topology_query(). Its strings are borrowed, and last as long as the topology. */
typedef struct selv_piece_info {
    const char *name;
    const char *pci_id; /**< The PCI address, or "" if there is none. */
    const char *cpus;   /**< The CPUs that are local to this piece of hardware. */
} selv_piece_info;

/** One rank for selv_topology_place() to place. */
typedef struct selv_planned_rank {
    /**
     * The CPUs that the rank is bound to, by the operating system's numbers. NULL means that it is not bound.
     */
    const char *cpus;
    /**
     * The GPUs that the rank can see, by their indices in the topology. NULL means all of them, and "" means
     * none.
     */
    const char *visible;
} selv_planned_rank;

/**
 * Load the topology of a node. The caller destroys it with selv_topology_destroy().
 *
 * @param path  a file written by `lstopo --whole-io FILE.xml`, or NULL for the node that this process runs on
 * @retval SELV_ERR_ARGUMENT     the file is missing, is cut short, or is not a topology that hwloc can read
 * @retval SELV_ERR_UNAVAILABLE  the file is too new for this version of hwloc, or the library was built
 *                               without hwloc
 */
SELV_API selv_status selv_topology_load(const char *path, selv_topology **topology);

/** Destroy a topology. No other thread may be using it. NULL is accepted. */
SELV_API selv_status selv_topology_destroy(selv_topology *topology);

/**
 * Count a topology's GPUs, network cards or NUMA nodes. Only GPUs that are fit for computing count, and they
 * are numbered from 0 in the order of their PCI ids.
 */
SELV_API selv_status selv_topology_count(const selv_topology *topology, selv_piece_kind kind, int *count);

/** Describe one GPU, network card or NUMA node of a topology. `index` counts from 0 within its kind. */
SELV_API selv_status selv_topology_query(const selv_topology *topology, selv_piece_kind kind, int index,
                                         selv_piece_info *info);

/** The most ranks that selv_topology_place() accepts. */
#define SELV_MAX_PLANNED_RANKS 4096

/** Assign the GPUs of a topology to `count` ranks, and write a placement for each into `placements`. */
SELV_API selv_status selv_topology_place(const selv_topology *topology, const selv_planned_rank *ranks,
                                         size_t count, selv_placement *placements);

/** @} */
#endif
