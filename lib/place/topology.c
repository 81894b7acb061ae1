/* What is near what. */
#include "place/topology.h"

#include "base/arith.h"
#include "base/options.h"

#include <string.h>
#include <strings.h>

selv_status selv_topology_destroy(selv_topology *topology) {
    if (!topology) return SELV_OK;
    SELVI_EACH(branch, &topology->branches) free(branch->text);
    free(topology->branches.at);
    free(topology->parts.at);
    free(topology->latencies);
    free(topology);
    return SELV_OK;
}

const selvi_part *selvi_topology_part(const selv_topology *topology, selv_piece_kind kind, int index) {
    SELVI_EACH(part, &topology->parts) {
        if (part->kind == (int)kind && !index--) return part;
    }
    return NULL;
}

static selv_status check_kind(const selv_topology *topology, selv_piece_kind kind) {
    return topology ? selvi_check_range("kind", kind, SELVI_PIECE_KINDS - 1) : SELVI_GIVEN(topology);
}

selv_status selv_topology_count(const selv_topology *topology, selv_piece_kind kind, int *count) {
    const selv_status status = count ? check_kind(topology, kind) : SELVI_GIVEN(count);
    if (status) return SELVI_RESULT(status);
    *count = 0;
    SELVI_EACH(part, &topology->parts) *count += part->kind == (int)kind;
    return SELV_OK;
}

selv_status selv_topology_query(const selv_topology *topology, selv_piece_kind kind, int index,
                                selv_piece_info *info) {
    const selv_status status = check_kind(topology, kind);
    if (status) return SELVI_RESULT(status);
    const selvi_part *const part = index < 0 ? NULL : selvi_topology_part(topology, kind, index);
    if (!part) return SELVI_RESULT(SELVI_INVALID("index is %d, and there is no such piece", index));
    const selv_piece_info ours = {
        .name = part->name, .pci_id = part->pci_id, .cpus = topology->branches.at[part->branch].text};
    return SELVI_RESULT(SELVI_WRITE(info, &ours));
}

/* Runtimes differ in letter case, and in how many digits the domain has. */
static const char *bare(const char *pci_id) {
    return pci_id + strspn(pci_id, "0");
}

const selvi_part *selvi_topology_find(const selv_topology *topology, const char *pci_id) {
    const size_t card = strcspn(bare(pci_id), ".");
    const selvi_part *first = NULL;
    SELVI_EACH(part, &topology->parts) {
        if (!*part->pci_id || !*pci_id || strncasecmp(bare(part->pci_id), bare(pci_id), card) != 0) continue;
        if (strcasecmp(bare(part->pci_id), bare(pci_id)) == 0) return part;
        if (strcmp(bare(part->pci_id) + card, ".0") == 0) first = part;
    }
    return first;
}

static bool overlap(const selvi_cpus *a, const selvi_cpus *b) {
    for (int w = 0; w < SELVI_CPU_WORDS; w++) {
        if (a->words[w] & b->words[w]) return true;
    }
    return false;
}

static int least_latency(const selv_topology *topology, const selvi_cpus *from, const selvi_cpus *to) {
    const size_t n = topology->domains;
    int least = topology->latencies ? SELVI_MOST_LATENCY : 0;
    for (size_t a = 0; topology->latencies && a < n; a++) {
        if (!overlap(from, selvi_part_cpus(topology, &topology->parts.at[a]))) continue;
        for (size_t b = 0; b < n; b++) {
            if (topology->latencies[a * n + b] < least &&
                overlap(to, selvi_part_cpus(topology, &topology->parts.at[b])))
                least = topology->latencies[a * n + b];
        }
    }
    return least;
}

/* NUMA latency first; then how high in the tree the two meet. */
int selvi_topology_distance(const selv_topology *topology, const selvi_part *part, const selvi_cpus *cpus) {
    const selvi_branch *const own = &topology->branches.at[part->branch], *shared = own;
    if (overlap(&own->cpus, cpus)) return 0;
    while (shared->parent >= 0 && !overlap(&shared->cpus, cpus))
        shared = &topology->branches.at[shared->parent];
    return least_latency(topology, cpus, &own->cpus) * (SELVI_MOST_LEVELS + 1) +
           SELVI_MIN(topology->depth - shared->depth, SELVI_MOST_LEVELS);
}

static int bridges_between(const selvi_part *gpu, const selvi_part *nic) {
    for (int up = 0; gpu && up < SELVI_MOST_LEVELS && gpu->bridges[up]; up++) {
        for (int down = 0; down < SELVI_MOST_LEVELS; down++) {
            if (nic->bridges[down] == gpu->bridges[up]) return up;
        }
    }
    return SELVI_MOST_LEVELS;
}

const selvi_part *selvi_topology_nic(const selv_topology *topology, const selvi_part *gpu,
                                     const selvi_cpus *cpus) {
    const selvi_part *best = NULL;
    int least = 0;
    SELVI_EACH(nic, &topology->parts) {
        if (nic->kind != SELV_PIECE_NIC || (best && nic->speed < best->speed)) continue;
        const int way = selvi_topology_distance(topology, nic, gpu ? selvi_part_cpus(topology, gpu) : cpus) *
                            (SELVI_MOST_LEVELS + 1) +
                        bridges_between(gpu, nic);
        if (best && nic->speed == best->speed && way >= least) continue;
        best = nic;
        least = way;
    }
    return best;
}
