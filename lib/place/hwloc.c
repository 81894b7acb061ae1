/* Reads a topology through hwloc. */
#include "base/arith.h"
#include "place/topology.h"

#ifdef SELVI_WITH_HWLOC
#include <hwloc.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { NVIDIA = 0x10de, AMD = 0x1002, INTEL = 0x8086, CRAY = 0x17db };
enum { VGA = 0x0300, THREE_D = 0x0302, DISPLAY = 0x0380, ACCELERATOR = 0x1200 };

int selvi_topology_version(void) {
    return (int)(hwloc_get_api_version() >> 16);
}

static selvi_cpus cpus_of(hwloc_const_cpuset_t theirs) {
    selvi_cpus ours;
    for (unsigned w = 0; w < SELVI_CPU_WORDS; w++) ours.words[w] = hwloc_bitmap_to_ith_ulong(theirs, w);
    return ours;
}

static selv_status branch_of(selv_topology *topology, hwloc_obj_t object, int *index) {
    enum { LONGEST_LIST = 3 * SELVI_MOST_CPUS };
    for (*index = 0; *index < (int)topology->branches.count; ++*index) {
        if (topology->branches.at[*index].identity == object->gp_index) return SELV_OK;
    }
    selvi_branch made = {cpus_of(object->cpuset), object->depth, -1, object->gp_index, NULL};
    char text[LONGEST_LIST];
    selv_status status = object->parent ? branch_of(topology, object->parent, &made.parent) : SELV_OK;
    selvi_cpus_format(&made.cpus, text, sizeof text);
    *index = (int)topology->branches.count;
    if (!status && !(made.text = selvi_strdup(text))) status = SELV_ERR_MEMORY;
    if (!status) status = SELVI_PUSH(&topology->branches, made);
    if (status) free(made.text);
    return status;
}

/* The first of the device's names in the operating system that starts with one of these. */
static const char *known_as(hwloc_obj_t device, const char *const *prefixes) {
    for (; *prefixes; prefixes++) {
        for (hwloc_obj_t child = device->io_first_child; child; child = child->next_sibling) {
            if (child->name && strncmp(child->name, *prefixes, strlen(*prefixes)) == 0) return child->name;
        }
    }
    return NULL;
}

/* Servers have a VGA adapter for their console, some with AMD's id; NVSwitches are bridges by their class. */
static bool computes(hwloc_obj_t device) {
    const struct hwloc_pcidev_attr_s *const pci = &device->attr->pcidev;
    const int kind = pci->class_id;
    if (kind != VGA && kind != THREE_D && kind != DISPLAY && kind != ACCELERATOR) return false;
    if (known_as(device, (const char *const[]){"cuda", "nvml", "rsmi", NULL})) return true;
    const bool before_compute = pci->device_id >= 0x3000 && pci->device_id < 0x6000;
    if (pci->vendor_id == AMD) return !before_compute;
    if (pci->vendor_id == INTEL) return kind != ACCELERATOR && (pci->bus || pci->domain);
    return pci->vendor_id == NVIDIA;
}

static void describe_nic(hwloc_obj_t device, selvi_part *part) {
    const struct hwloc_pcidev_attr_s *const pci = &device->attr->pcidev;
    const char *const rdma = known_as(device, (const char *const[]){"mlx", "hfi", "cxi", "qib", "efa", "rdma",
                                                                    "roce", "ibp", "bnxt_re", "irdma", NULL});
    const char *const name = rdma ? rdma : known_as(device, (const char *const[]){"", NULL});
    const bool fabric = pci->class_id == 0x0207 || pci->class_id == 0x0208 || pci->class_id == 0x0c06 ||
                        pci->vendor_id == CRAY;
    part->kind = SELV_PIECE_NIC;
    part->speed = fabric ? 2 : rdma != NULL;
    snprintf(part->name, sizeof part->name, "%s", name ? name : part->pci_id);
}

static void describe_gpu(hwloc_obj_t device, selvi_part *part) {
    const struct hwloc_pcidev_attr_s *const pci = &device->attr->pcidev;
    const char *model = NULL;
    for (hwloc_obj_t child = device->io_first_child; child && !model; child = child->next_sibling)
        model = hwloc_obj_get_info_by_name(child, "GPUModel");
    if (!model) model = hwloc_obj_get_info_by_name(device, "PCIDevice");
    part->kind = SELV_PIECE_GPU;
    if (model)
        snprintf(part->name, sizeof part->name, "%s", model);
    else
        snprintf(part->name, sizeof part->name, "%04x:%04x", pci->vendor_id, pci->device_id);
}

static selv_status add_device(selv_topology *topology, hwloc_topology_t tree, hwloc_obj_t device) {
    const struct hwloc_pcidev_attr_s *const pci = &device->attr->pcidev;
    selvi_part part = {.kind = SELVI_OTHER_DEVICE};
    snprintf(part.pci_id, sizeof part.pci_id, "%04x:%02x:%02x.%x", pci->domain, pci->bus, pci->dev,
             pci->func);
    if (computes(device)) describe_gpu(device, &part);
    if (pci->class_id >> 8 == 0x02 || pci->class_id == 0x0c06) describe_nic(device, &part);
    int level = 0;
    for (hwloc_obj_t up = device->parent; !up->cpuset && level < SELVI_MOST_LEVELS; up = up->parent)
        part.bridges[level++] = up->gp_index + 1;
    const selv_status status = branch_of(topology, hwloc_get_non_io_ancestor_obj(tree, device), &part.branch);
    return status ? status : SELVI_PUSH(&topology->parts, part);
}

static selv_status add_domain(selv_topology *topology, hwloc_obj_t node) {
    selvi_part part = {.kind = SELV_PIECE_NUMA};
    hwloc_obj_t holder = node;
    while (holder->depth < 0) holder = holder->parent;
    snprintf(part.name, sizeof part.name, "NUMA %u", node->os_index);
    const selv_status status = branch_of(topology, holder, &part.branch);
    topology->domains++;
    return status ? status : SELVI_PUSH(&topology->parts, part);
}

static selv_status read_latencies(selv_topology *topology, hwloc_topology_t tree) {
    struct hwloc_distances_s *matrix = NULL;
    unsigned count = 1;
    if (hwloc_distances_get_by_type(tree, HWLOC_OBJ_NUMANODE, &count, &matrix,
                                    HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0) ||
        !count)
        return SELV_OK;
    const size_t n = topology->domains;
    const selv_status status = matrix->nbobjs == n ? SELVI_NEW(topology->latencies, n * n) : SELV_OK;
    for (size_t at = 0; topology->latencies && at < n * n; at++)
        topology->latencies[matrix->objs[at / n]->logical_index * n + matrix->objs[at % n]->logical_index] =
            (int)SELVI_MIN(matrix->values[at], SELVI_MOST_LATENCY);
    hwloc_distances_release(tree, matrix);
    return status;
}

/* A longer id has a larger domain. */
static int by_pci_id(const void *left, const void *right) {
    const char *const a = ((const selvi_part *)left)->pci_id, *const b = ((const selvi_part *)right)->pci_id;
    return strlen(a) != strlen(b) ? SELVI_ORDER(strlen(a), strlen(b)) : strcmp(a, b);
}

static selv_status copy_tree(selv_topology *topology, hwloc_topology_t tree) {
    selv_status status = SELV_OK;
    topology->cpus = cpus_of(hwloc_topology_get_topology_cpuset(tree));
    topology->depth = hwloc_topology_get_depth(tree);
    for (hwloc_obj_t node = NULL;
         !status && (node = hwloc_get_next_obj_by_type(tree, HWLOC_OBJ_NUMANODE, node));)
        status = add_domain(topology, node);
    for (hwloc_obj_t device = NULL; !status && (device = hwloc_get_next_pcidev(tree, device));)
        status = add_device(topology, tree, device);
    if (!status && topology->parts.at)
        qsort(topology->parts.at + topology->domains, topology->parts.count - topology->domains,
              sizeof(selvi_part), by_pci_id);
    return status ? status : read_latencies(topology, tree);
}

/* CPUs that a cgroup withholds still say where a GPU is. The vendors' plug-ins would start their runtimes. */
static void configure(hwloc_topology_t tree) {
    static const char *const plugins[] = {"cuda", "nvml", "rsmi", "opencl", "levelzero", "gl"};
    hwloc_topology_set_flags(tree, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_io_types_filter(tree, HWLOC_TYPE_FILTER_KEEP_ALL);
    for (size_t n = 0; n < SELVI_LENGTH(plugins); n++)
        hwloc_topology_set_components(tree, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, plugins[n]);
}

selv_status selvi_topology_read(selv_topology *topology, const char *path) {
    hwloc_topology_t tree = NULL;
    if (hwloc_topology_init(&tree) != 0)
        return SELVI_FAIL(SELV_ERR_MEMORY, "hwloc cannot start: %s", strerror(errno));
    configure(tree);
    selv_status status = SELV_OK;
    if ((path && hwloc_topology_set_xml(tree, path) != 0) || hwloc_topology_load(tree) != 0)
        status = path ? SELVI_INVALID("hwloc cannot read it")
                      : SELVI_FAIL(SELV_ERR_UNAVAILABLE, "hwloc cannot read this node: %s", strerror(errno));
    if (!status) status = copy_tree(topology, tree);
    hwloc_topology_destroy(tree);
    return status;
}
#else
int selvi_topology_version(void) {
    return INT32_MAX;
}

selv_status selvi_topology_read(SELV_UNUSED_ selv_topology *topology, SELV_UNUSED_ const char *path) {
    return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "Selvage was configured without hwloc");
}
#endif
