/* Turns claims into costs, and an assignment into verdicts with their reasons. */
#include "place/place.h"

#include "base/arith.h"

#include <stdio.h>

typedef struct gpu {
    uint64_t key;
    const selvi_part *part; /* NULL if the topology lacks it */
} gpu;

/* How one rank stands to one GPU. */
typedef struct link {
    const selvi_sighting *seen; /* NULL if it does not see it */
    selv_locality locality;
    int distance;
} link;

typedef struct puzzle {
    const selv_topology *topology;
    const char *problem;
    const selvi_claim *claims;
    size_t ranks;
    SELVI_LIST(gpu) gpus;
    link *links;
    int64_t *costs;
} puzzle;

/* An assignment, with what makes it good. */
typedef struct outcome {
    int *choices, *loads;
    int64_t unevenness;
    int remote, idle;
} outcome;

static size_t gpu_of(const puzzle *node, uint64_t key) {
    size_t d = 0;
    while (d < node->gpus.count && node->gpus.at[d].key != key) d++;
    return d;
}

static link *links_of(const puzzle *node, size_t rank) {
    return &node->links[rank * node->gpus.count];
}

static link link_between(const puzzle *node, const selvi_claim *claim, const selvi_sighting *seen,
                         const selvi_part *part) {
    if (!part || selvi_cpus_first(&claim->cpus) < 0) return (link){seen, SELV_LOCALITY_UNKNOWN, 0};
    const int distance = selvi_topology_distance(node->topology, part, &claim->cpus);
    return (link){seen, distance ? SELV_REMOTE : SELV_LOCAL, distance};
}

#define EACH_SIGHTING(claim, seen, node)                                                             \
    for (const selvi_claim *claim = (node)->claims; claim < (node)->claims + (node)->ranks; claim++) \
        for (const selvi_sighting *seen = claim->sees; seen < claim->sees + claim->count; seen++)

static selv_status survey(puzzle *node) {
    EACH_SIGHTING(claim, seen, node) {
        if (gpu_of(node, seen->key) < node->gpus.count) continue;
        const gpu found = {seen->key,
                           node->topology ? selvi_topology_find(node->topology, seen->pci_id) : NULL};
        if (SELVI_PUSH(&node->gpus, found)) return SELV_ERR_MEMORY;
    }
    const size_t pairs = node->ranks * node->gpus.count;
    if (SELVI_NEW(node->links, pairs) || SELVI_NEW(node->costs, pairs)) return SELV_ERR_MEMORY;
    EACH_SIGHTING(claim, seen, node) {
        const size_t d = gpu_of(node, seen->key);
        links_of(node, (size_t)(claim - node->claims))[d] =
            link_between(node, claim, seen, node->gpus.at ? node->gpus.at[d].part : NULL);
    }
    return SELV_OK;
}

/* One more local rank outweighs all distances. */
static int64_t cost_of(const puzzle *node, link way) {
    return way.locality == SELV_LOCAL ? 0 : (int64_t)node->ranks * SELVI_FARTHEST + 1 + way.distance;
}

/*
 * Which of its `equals` nearest GPUs a rank prefers, if it cannot see all who share them. There are `groups`
 * such sets on the node, and launchers deal ranks out to them in blocks or in turn. Stepping on once in each
 * common period gives the ranks of a set different GPUs either way.
 */
static int preference(int seat, int equals, int groups) {
    int period = equals;
    while (period % groups) period += equals;
    return (seat + (groups > 1 ? seat / period : 0)) % equals;
}

static void break_ties(const puzzle *node, const selvi_claim *claim, int64_t *costs) {
    int64_t least = INT64_MAX;
    int equals = 0;
    for (int s = 0; s < claim->count; s++) {
        const int64_t cost = costs[gpu_of(node, claim->sees[s].key)];
        if (cost >= 0 && cost < least) least = cost, equals = 0;
        equals += cost == least;
    }
    if (equals < 2) return;
    int turn = equals - preference(claim->seat, equals, SELVI_MAX(claim->count / equals, 1));
    for (int s = 0; s < claim->count; s++) {
        int64_t *const cost = &costs[gpu_of(node, claim->sees[s].key)];
        if (*cost == least) *cost += turn++ % equals;
    }
}

static void set_costs(const puzzle *node, bool keep_fixed) {
    const int64_t unit = (int64_t)node->ranks * SELVI_PLACE_DEVICES;
    for (size_t r = 0; r < node->ranks; r++) {
        const selvi_claim *const claim = &node->claims[r];
        int64_t *const costs = &node->costs[r * node->gpus.count];
        for (size_t d = 0; d < node->gpus.count; d++) {
            const link way = links_of(node, r)[d];
            const bool allowed =
                way.seen && (!keep_fixed || claim->fixed < 0 || way.seen->index == claim->fixed);
            costs[d] = allowed ? cost_of(node, way) * (claim->seat < 0 ? 1 : unit) : -1;
        }
        if (claim->seat >= 0) break_ties(node, claim, costs);
    }
}

static selv_status solve(const puzzle *node, bool keep_fixed, outcome *found) {
    if (SELVI_NEW(found->choices, node->ranks) || SELVI_NEW(found->loads, node->gpus.count))
        return SELV_ERR_MEMORY;
    set_costs(node, keep_fixed);
    const selv_status status = selvi_assign(node->costs, node->ranks, node->gpus.count, found->choices);
    found->idle = (int)node->gpus.count;
    for (size_t r = 0; !status && r < node->ranks; r++) {
        const int d = found->choices[r];
        if (d < 0) continue;
        found->idle -= !found->loads[d];
        found->unevenness += 2 * found->loads[d]++ + 1;
        found->remote += links_of(node, r)[d].locality == SELV_REMOTE;
    }
    return status;
}

static bool sees_a_local_one(const puzzle *node, size_t rank) {
    bool found = false;
    for (size_t d = 0; d < node->gpus.count; d++) found |= links_of(node, rank)[d].locality == SELV_LOCAL;
    return found;
}

static void explain(const puzzle *node, size_t rank, const gpu *chosen, selv_placement *place) {
    const selvi_claim *const claim = &node->claims[rank];
    const bool free_choice = claim->fixed < 0 && claim->count > 1;
#define SAY(...) selvi_append(place->reason, sizeof place->reason, __VA_ARGS__)
    SAY("device %d ", place->device);
    if (claim->fixed < 0 && claim->count == 1) SAY("is the only one visible, and ");
    if (place->locality == SELV_LOCAL) SAY("is local to this rank's CPUs");
    if (place->locality == SELV_REMOTE)
        SAY("is remote from this rank's CPUs%s", !free_choice ? ""
                                                 : sees_a_local_one(node, rank)
                                                     ? ", to keep the loads even"
                                                     : ", as all that it sees are");
    if (!place->locality)
        SAY("%s, since %.200s", free_choice ? "follows from an even spread" : "has no known place",
            !*place->pci_id   ? "it has no PCI id"
            : !node->topology ? node->problem
            : chosen->part    ? "this rank's CPUs are not known"
                              : "hwloc does not list its PCI id");
    if (place->sharers > 1) SAY("; %d ranks share it", place->sharers);
    if (place->idle && claim->seat < 0)
        SAY("; %d other%s idle", place->idle, place->idle == 1 ? " is" : "s are");
    if (place->poor)
        SAY("; the devices that were chosen beforehand are a poor choice, and Selvage's own would be more "
            "even or more local");
}

static void pronounce(const puzzle *node, const outcome *found, bool poor, size_t rank,
                      selvi_verdict *verdict) {
    const int d = found->choices[rank];
    const gpu *const chosen = d < 0 || !node->gpus.at ? NULL : &node->gpus.at[d];
    selv_placement *const place = &verdict->placement;
    *verdict = (selvi_verdict){
        .placement = {.device = -1, .idle = found->idle, .poor = poor, .reason = "this rank sees no GPU"}};
    const selvi_part *const nic =
        node->topology
            ? selvi_topology_nic(node->topology, chosen ? chosen->part : NULL, &node->claims[rank].cpus)
            : NULL;
    if (nic) snprintf(place->nic, sizeof place->nic, "%.31s", nic->name);
    if (!chosen) return;
    const link way = links_of(node, rank)[d];
    place->device = way.seen->index;
    place->locality = way.locality;
    place->distance = way.distance;
    place->sharers = found->loads[d];
    *place->reason = 0;
    snprintf(place->pci_id, sizeof place->pci_id, "%s", way.seen->pci_id);
    if (node->topology && chosen->part) verdict->near = *selvi_part_cpus(node->topology, chosen->part);
    explain(node, rank, chosen, place);
}

selv_status selvi_place(const selv_topology *topology, const char *problem, const selvi_claim *claims,
                        size_t ranks, selvi_verdict *verdicts) {
    puzzle node = {.topology = topology, .problem = problem, .claims = claims, .ranks = ranks};
    outcome kept = {0}, unbound = {0};
    bool fixed = false;
    for (size_t r = 0; r < ranks; r++) fixed |= claims[r].fixed >= 0;
    selv_status status = survey(&node);
    if (!status) status = solve(&node, true, &kept);
    if (!status && fixed) status = solve(&node, false, &unbound);
    const bool poor = fixed && (unbound.unevenness < kept.unevenness || unbound.remote < kept.remote);
    for (size_t r = 0; !status && r < ranks; r++) pronounce(&node, &kept, poor, r, &verdicts[r]);
    void *const blocks[] = {node.gpus.at, node.links,      node.costs,   kept.choices,
                            kept.loads,   unbound.choices, unbound.loads};
    for (size_t n = 0; n < SELVI_LENGTH(blocks); n++) free(blocks[n]);
    return status;
}

selv_status selvi_place_here(const selvi_claim *claims, size_t ranks, selvi_verdict *verdicts) {
    selv_topology *topology = NULL;
    char problem[SELVI_CAUSE_SIZE] = "";
    bool wanted = false;
    for (size_t r = 0; r < ranks; r++) wanted |= claims[r].count && *claims[r].sees->pci_id;
    if (wanted && selvi_topology_load(NULL, &topology))
        snprintf(problem, sizeof problem, "%s", selvi_cause());
    const selv_status status = selvi_place(topology, problem, claims, ranks, verdicts);
    selv_topology_destroy(topology);
    return status;
}
