/* Turns requests into costs, and an assignment into assignments with their reasons. */
#include "place/place.h"

#include "base/arith.h"

#include <stdio.h>
#include <string.h>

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

/* Which of the devices that ranks have already are kept. */
typedef enum keeping { KEEP_ALL, KEEP_EXPLICIT, KEEP_NONE } keeping;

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
    keeping keeps;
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

/* The node's GPUs that no rank sees. */
static int count_hidden(const model *node) {
    int all = 0;
    if (node->topology) selv_topology_count(node->topology, SELV_PIECE_GPU, &all);
    return SELVI_MAX(all - (int)node->gpus.count, 0);
}

static bool comes_before(const model *node, const link *links, size_t a, size_t b) {
    const selvi_part *const parts[] = {node->gpus.at[a].part, node->gpus.at[b].part};
    int cpus[2];
    for (int n = 0; n < 2; n++)
        cpus[n] = parts[n] ? selvi_cpus_first(selvi_part_cpus(node->topology, parts[n])) : -1;
    if (cpus[0] != cpus[1]) return cpus[0] < cpus[1];
    const int order = strcmp(links[a].seen->pci_id, links[b].seen->pci_id);
    return order ? order < 0 : links[a].seen->index < links[b].seen->index;
}

/* A GPU's position among those that a rank sees, in the order of their CPUs, which all ranks agree on. */
static int position_of(const model *node, const link *links, size_t d) {
    int position = 0;
    for (size_t other = 0; other < node->gpus.count; other++)
        position += links[other].seen && comes_before(node, links, other, d);
    return position;
}

/*
 * The positions from which a rank should choose if it cannot see the node's other ranks. They depend only on
 * its rank on the node, since that alone keeps the loads even whatever the binding is.
 *
 * A rank that sees only some GPUs has one of several `groups` of them, and launchers deal ranks out to those
 * in blocks or in turn. Stepping on once in each common period gives the ranks of a group different GPUs
 * either way.
 */
static int first_position(const model *node, const selvi_place_request *request, int *count) {
    const int64_t gpus = request->count, rank = request->node_rank, ranks = request->node_ranks;
    const int64_t groups = ((int64_t)node->gpus.count + count_hidden(node)) / gpus;
    *count = 1;
    if (groups == 1 && ranks) {
        *count = (int)SELVI_MAX((rank + 1) * gpus / ranks - rank * gpus / ranks, 1);
        return (int)(rank * gpus / ranks);
    }
    int64_t period = gpus;
    while (period % groups) period += gpus;
    return (int)((rank + (groups > 1 ? rank / period : 0)) % gpus);
}

/* Each step beyond a rank's own positions outweighs all locality. Ranks that fill all GPUs evenly by
 * themselves need none. */
static int64_t detour_of(const model *node, size_t rank, size_t d) {
    const selvi_place_request *const request = &node->requests[rank];
    if (request->node_rank < 0 || node->ranks % node->gpus.count == 0) return 0;
    int count = 0;
    const int first = first_position(node, request, &count);
    const int steps = (position_of(node, links_of(node, rank), d) - first + request->count) % request->count;
    return SELVI_MAX(steps - count + 1, 0) * (int64_t)node->ranks *
           (((int64_t)node->ranks + 1) * SELVI_FARTHEST + 2);
}

/* A rank that cannot see the others takes an implicit device for a choice only if a program that goes by the
 * local rank would have made it. */
static bool is_fixed(const selvi_place_request *request, keeping keeps) {
    if (request->fixed < 0 || keeps == KEEP_NONE) return false;
    return !request->implicit ||
           (keeps == KEEP_ALL && (request->node_rank < 0 || request->node_rank % request->count == 0));
}

static void set_costs(const model *node, keeping keeps) {
    for (size_t r = 0; r < node->ranks; r++) {
        const selvi_place_request *const request = &node->requests[r];
        for (size_t d = 0; d < node->gpus.count; d++) {
            const link way = links_of(node, r)[d];
            const bool allowed = way.seen && (!is_fixed(request, keeps) || way.seen->index == request->fixed);
            node->costs[r * node->gpus.count + d] = allowed ? cost_of(node, way) + detour_of(node, r, d) : -1;
        }
    }
}

static void forget(outcome *found) {
    free(found->choices);
    free(found->loads);
}

static selv_status solve(const model *node, keeping keeps, outcome *found) {
    forget(found);
    *found = (outcome){.keeps = keeps};
    if (SELVI_NEW(found->choices, node->ranks) || SELVI_NEW(found->loads, node->gpus.count))
        return SELV_ERR_MEMORY;
    set_costs(node, keeps);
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

/* Several ranks that were found on one GPU, while another is idle, have not chosen it. */
static bool crowd_by_default(const model *node, const outcome *found) {
    for (size_t r = 0; found->idle && r < node->ranks; r++) {
        for (size_t other = 0; node->requests[r].implicit && other < r; other++) {
            if (node->requests[other].implicit && found->choices[other] == found->choices[r]) return true;
        }
    }
    return false;
}

static bool sees_a_local_one(const model *node, size_t rank) {
    bool found = false;
    for (size_t d = 0; d < node->gpus.count; d++) found |= links_of(node, rank)[d].locality == SELV_LOCAL;
    return found;
}

#define SAY(...) selvi_append(place->reason, sizeof place->reason, __VA_ARGS__)

static void explain_sharing(const model *node, const selvi_place_request *request, selv_placement *place) {
    const int hidden = count_hidden(node);
    if (place->sharers > 1) SAY("; %d ranks share it", place->sharers);
    if (place->idle && (request->node_rank < 0 || place->sharers > 1))
        SAY("; %d other%s idle%s", place->idle, place->idle == 1 ? " is" : "s are",
            request->node_rank < 0 ? "" : ", as far as this context's ranks go");
    if (place->sharers > 1 && hidden) SAY("; the node has %d more that no rank can see", hidden);
    if (place->poor)
        SAY("; the devices that were chosen beforehand are a poor choice, and Selvage's own would be more "
            "even or more local");
}

static void explain(const model *node, size_t rank, const gpu *chosen, bool fixed, selv_placement *place) {
    const selvi_place_request *const request = &node->requests[rank];
    const bool free_choice = !fixed && request->count > 1;
    SAY("device %d ", place->device);
    if (!fixed && request->count == 1) SAY("is the only one visible, and ");
    if (place->locality == SELV_LOCAL) SAY("is local to this rank's CPUs");
    if (place->locality == SELV_REMOTE)
        SAY("is remote from this rank's CPUs%s", !free_choice ? ""
                                                 : sees_a_local_one(node, rank)
                                                     ? ", to keep the loads even"
                                                     : ", as all that it sees are");
    if (!place->locality)
        SAY("%s an unknown distance from this rank's CPUs, since %.200s",
            free_choice ? "keeps the loads even, and is at" : "is at",
            !*place->pci_id   ? "it has no PCI id"
            : !node->topology ? node->problem
            : chosen->part    ? "this rank's CPUs are not known"
                              : "hwloc does not list its PCI id");
    explain_sharing(node, request, place);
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
    const bool fixed = is_fixed(&node->requests[rank], found->keeps);
    assignment->sees_all = !count_hidden(node);
    assignment->released = node->requests[rank].implicit && !fixed;
    explain(node, rank, chosen, fixed, place);
}

selv_status selvi_place(const selv_topology *topology, const char *problem,
                        const selvi_place_request *requests, size_t ranks, selvi_assignment *assignments) {
    model node = {.topology = topology, .problem = problem, .requests = requests, .ranks = ranks};
    outcome kept = {0}, unbound = {0};
    bool fixed = false;
    for (size_t r = 0; r < ranks; r++) fixed |= requests[r].fixed >= 0;
    selv_status status = list_gpus(&node);
    if (!status) status = solve(&node, KEEP_ALL, &kept);
    if (!status && crowd_by_default(&node, &kept)) status = solve(&node, KEEP_EXPLICIT, &kept);
    if (!status && fixed) status = solve(&node, KEEP_NONE, &unbound);
    /* Ranks that are only a part of the node cannot tell what is best for it. */
    const bool poor = fixed && requests->node_rank < 0 &&
                      (unbound.unevenness < kept.unevenness || unbound.remote < kept.remote);
    for (size_t r = 0; !status && r < ranks; r++) write_assignment(&node, &kept, poor, r, &assignments[r]);
    forget(&kept);
    forget(&unbound);
    free(node.gpus.at);
    free(node.links);
    free(node.costs);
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
