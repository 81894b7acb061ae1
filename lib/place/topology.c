/* Where the ranks run, and which CPUs are local to a device. */
#include "place/place.h"

#include <sched.h>

#ifdef SELVI_WITH_HWLOC
#include <hwloc.h>
#endif

void selvi_claim_cpus(selvi_claim *claim) {
    /* A rank whose binding cannot be read has no CPUs, and is as near to one device as to another. */
    sched_getaffinity(0, sizeof claim->cpus, (cpu_set_t *)(void *)claim->cpus);
}

#ifdef SELVI_WITH_HWLOC
/* By PCI id: a distribution's hwloc has no vendor plug-in, and so knows no CUDA or HIP ordinal. */
static selvi_locality locality_of(hwloc_topology_t topology, const selvi_claim *claim, const char *pci_id) {
    hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(topology, pci_id);
    if (!device) return SELVI_UNKNOWN;
    hwloc_const_cpuset_t near = hwloc_get_non_io_ancestor_obj(topology, device)->cpuset;
    for (int cpu = hwloc_bitmap_first(near); cpu >= 0 && cpu < SELVI_PLACE_CPUS;
         cpu = hwloc_bitmap_next(near, cpu)) {
        if (claim->cpus[cpu / 64] >> cpu % 64 & 1) return SELVI_LOCAL;
    }
    return SELVI_REMOTE;
}

void selvi_localities(const selvi_claim *claims, size_t ranks, selvi_locality *localities) {
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) != 0) return;
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    if (hwloc_topology_load(topology) == 0) {
        for (size_t r = 0; r < ranks; r++) {
            for (int s = 0; s < claims[r].count; s++)
                localities[r * SELVI_PLACE_DEVICES + (size_t)s] =
                    locality_of(topology, &claims[r], claims[r].sees[s].pci_id);
        }
    }
    hwloc_topology_destroy(topology);
}
#else
void selvi_localities(SELV_UNUSED_ const selvi_claim *claims, SELV_UNUSED_ size_t ranks,
                      SELV_UNUSED_ selvi_locality *localities) {
}
#endif
