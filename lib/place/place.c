/* Turns requests into costs, and an assignment into assignments with their reasons. */
#include "place/place.h"

#include "base/arith.h"

#include <stdio.h>

typedef struct gpu {
    uint64_t key;
    const selvi_part *part; /* NULL if the topology lacks it */
} gpu;

/* How one rank stands to one GPU. */
typedef struct link {
    const selvi_visible_device *seen; /* NULL if it does not see it */
    selv_locality locality;
    int distance;
} link;

typedef struct model {
    const selv_topology *topology;
    const char *problem;
    const selvi_place_request *requests;
    size_t ranks;
    SELVI_LIST(gpu) gpus;
    link *links;
    int64_t *costs;
} model;

/* An assignment, with what makes it good. */
typedef struct outcome {
    int *choices, *loads;
    int64_t unevenness;
    int remote, idle;
} outcome;

static size_t gpu_of(const model *node, uint64_t key) {
    size_t d = 0;
    while (d < node->gpus.count && node->gpus.at[d].key != key) d++;
    return d;
}

static link *links_of(const model *node, size_t rank) {
    return &node->links[rank * node->gpus.count];
}

static link link_between(const model *node, const selvi_place_request *request,
                         const selvi_visible_device *seen, const selvi_part *part) {
    if (!part || selvi_cpus_first(&request->cpus) < 0) return (link){seen, SELV_LOCALITY_UNKNOWN, 0};
    const int distance = selvi_topology_distance(node->topology, part, &request->cpus);
    return (link){seen, distance ? SELV_REMOTE : SELV_LOCAL, distance};
}

#define EACH_VISIBLE(request, seen, node)                                                                   \
    for (const selvi_place_request *request = (node)->requests; request < (node)->requests + (node)->ranks; \
         request++)                                                                                         \
        for (const selvi_visible_device *seen = request->sees; seen < request->sees + request->count; seen++)

static selv_status list_gpus(model *node) {
    EACH_VISIBLE(request, seen, node) {
        if (gpu_of(node, seen->key) < node->gpus.count) continue;
        const gpu found = {seen->key,
                           node->topology ? selvi_topology_find(node->topology, seen->pci_id) : NULL};
        if (SELVI_PUSH(&node->gpus, found)) return SELV_ERR_MEMORY;
    }
    const size_t pairs = node->ranks * node->gpus.count;
    if (SELVI_NEW(node->links, pairs) || SELVI_NEW(node->costs, pairs)) return SELV_ERR_MEMORY;
    EACH_VISIBLE(request, seen, node) {
        const size_t d = gpu_of(node, seen->key);
        links_of(node, (size_t)(request - node->requests))[d] =
            link_between(node, request, seen, node->gpus.at ? node->gpus.at[d].part : NULL);
    }
    return SELV_OK;
}

/* One more local rank outweighs all distances. */
static int64_t cost_of(const model *node, link way) {
    return way.locality == SELV_LOCAL ? 0 : (int64_t)node->ranks * SELVI_FARTHEST + 1 + way.distance;
}

/*
 * Which of its `equals` nearest GPUs a rank prefers, if it cannot see all who share them. There are `groups`
 * such sets on the node, and launchers deal ranks out to them in blocks or in turn. Stepping on once in each
 * common period gives the ranks of a set different GPUs either way.
 */
static int preference(int node_rank, int equals, int groups) {
    int period = equals;
    while (period % groups) period += equals;
    return (node_rank + (groups > 1 ? node_rank / period : 0)) % equals;
}

static void break_ties(const model *node, const selvi_place_request *request, int64_t *costs) {
    int64_t least = INT64_MAX;
    int equals = 0;
    for (int s = 0; s < request->count; s++) {
        const int64_t cost = costs[gpu_of(node, request->sees[s].key)];
        if (cost >= 0 && cost < least) least = cost, equals = 0;
        equals += cost == least;
    }
    if (equals < 2) return;
    int turn = equals - preference(request->node_rank, equals, SELVI_MAX(request->count / equals, 1));
    for (int s = 0; s < request->count; s++) {
        int64_t *const cost = &costs[gpu_of(node, request->sees[s].key)];
        if (*cost == least) *cost += turn++ % equals;
    }
}

static void set_costs(const model *node, bool keep_fixed) {
    const int64_t unit = (int64_t)node->ranks * SELVI_PLACE_DEVICES;
    for (size_t r = 0; r < node->ranks; r++) {
        const selvi_place_request *const request = &node->requests[r];
        int64_t *const costs = &node->costs[r * node->gpus.count];
        for (size_t d = 0; d < node->gpus.count; d++) {
            const link way = links_of(node, r)[d];
            const bool allowed =
                way.seen && (!keep_fixed || request->fixed < 0 || way.seen->index == request->fixed);
            costs[d] = allowed ? cost_of(node, way) * (request->node_rank < 0 ? 1 : unit) : -1;
        }
        if (request->node_rank >= 0) break_ties(node, request, costs);
    }
}

static selv_status solve(const model *node, bool keep_fixed, outcome *found) {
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

static bool sees_a_local_one(const model *node, size_t rank) {
    bool found = false;
    for (size_t d = 0; d < node->gpus.count; d++) found |= links_of(node, rank)[d].locality == SELV_LOCAL;
    return found;
}

static void explain(const model *node, size_t rank, const gpu *chosen, selv_placement *place) {
    const selvi_place_request *const request = &node->requests[rank];
    const bool free_choice = request->fixed < 0 && request->count > 1;
#define SAY(...) selvi_append(place->reason, sizeof place->reason, __VA_ARGS__)
    SAY("device %d ", place->device);
    if (request->fixed < 0 && request->count == 1) SAY("is the only one visible, and ");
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
    if (place->idle && request->node_rank < 0)
        SAY("; %d other%s idle", place->idle, place->idle == 1 ? " is" : "s are");
    if (place->poor)
        SAY("; the devices that were chosen beforehand are a poor choice, and Selvage's own would be more "
            "even or more local");
}

static void write_assignment(const model *node, const outcome *found, bool poor, size_t rank,
                             selvi_assignment *assignment) {
    const int d = found->choices[rank];
    const gpu *const chosen = d < 0 || !node->gpus.at ? NULL : &node->gpus.at[d];
    selv_placement *const place = &assignment->placement;
    *assignment = (selvi_assignment){
        .placement = {.device = -1, .idle = found->idle, .poor = poor, .reason = "this rank sees no GPU"}};
    const selvi_part *const nic =
        node->topology
            ? selvi_topology_nic(node->topology, chosen ? chosen->part : NULL, &node->requests[rank].cpus)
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
    if (node->topology && chosen->part) assignment->near = *selvi_part_cpus(node->topology, chosen->part);
    explain(node, rank, chosen, place);
}

selv_status selvi_place(const selv_topology *topology, const char *problem,
                        const selvi_place_request *requests, size_t ranks, selvi_assignment *assignments) {
    model node = {.topology = topology, .problem = problem, .requests = requests, .ranks = ranks};
    outcome kept = {0}, unbound = {0};
    bool fixed = false;
    for (size_t r = 0; r < ranks; r++) fixed |= requests[r].fixed >= 0;
    selv_status status = list_gpus(&node);
    if (!status) status = solve(&node, true, &kept);
    if (!status && fixed) status = solve(&node, false, &unbound);
    const bool poor = fixed && (unbound.unevenness < kept.unevenness || unbound.remote < kept.remote);
    for (size_t r = 0; !status && r < ranks; r++) write_assignment(&node, &kept, poor, r, &assignments[r]);
    void *const blocks[] = {node.gpus.at, node.links,      node.costs,   kept.choices,
                            kept.loads,   unbound.choices, unbound.loads};
    for (size_t n = 0; n < SELVI_LENGTH(blocks); n++) free(blocks[n]);
    return status;
}

selv_status selvi_place_here(const selvi_place_request *requests, size_t ranks,
                             selvi_assignment *assignments) {
    selv_topology *topology = NULL;
    char problem[SELVI_CAUSE_SIZE] = "";
    bool wanted = false;
    for (size_t r = 0; r < ranks; r++) wanted |= requests[r].count && *requests[r].sees->pci_id;
    if (wanted && selvi_topology_load(NULL, &topology))
        snprintf(problem, sizeof problem, "%s", selvi_cause());
    const selv_status status = selvi_place(topology, problem, requests, ranks, assignments);
    selv_topology_destroy(topology);
    return status;
}
