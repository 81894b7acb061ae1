/* Placing ranks that are only described, on a topology's own GPUs. */
#include "base/options.h"
#include "place/place.h"

#include <stdio.h>

static selv_status read_rank(const selv_topology *topology, const selv_planned_rank *rank, int gpus,
                             selvi_place_request *request) {
    selvi_cpus all = {{0}}, visible;
    for (int g = 0; g < gpus; g++) selvi_cpus_add(&all, g);
    *request = (selvi_place_request){.cpus = topology->cpus, .fixed = -1, .node_rank = -1};
    selv_status status =
        rank->cpus ? selvi_cpus_parse(rank->cpus, &topology->cpus, "CPU", &request->cpus) : SELV_OK;
    if (!status && selvi_cpus_first(&request->cpus) < 0) status = SELVI_INVALID("the CPU list is empty");
    if (!status && rank->visible) status = selvi_cpus_parse(rank->visible, &all, "GPU", &visible);
    for (int g = 0; !status && g < gpus; g++) {
        if (rank->visible && !selvi_cpus_has(&visible, g)) continue;
        selvi_visible_device *const seen = &request->sees[request->count++];
        *seen = (selvi_visible_device){.index = g, .key = (uint64_t)g};
        snprintf(seen->pci_id, sizeof seen->pci_id, "%s",
                 selvi_topology_part(topology, SELV_PIECE_GPU, g)->pci_id);
    }
    return status;
}

static selv_status check_call(const selv_topology *topology, const selv_planned_rank *ranks, size_t count,
                              const selv_placement *placements, int *gpus) {
    const selv_status status = selv_topology_count(topology, SELV_PIECE_GPU, gpus);
    if (status) return status;
    if (*gpus > SELVI_PLACE_DEVICES)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "the node has more than %d GPUs", SELVI_PLACE_DEVICES);
    if (count > SELV_MAX_PLANNED_RANKS)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "a plan can have %d ranks", SELV_MAX_PLANNED_RANKS);
    return !count ? SELV_OK : ranks ? SELVI_GIVEN(placements) : SELVI_GIVEN(ranks);
}

selv_status selv_topology_place(const selv_topology *topology, const selv_planned_rank *ranks, size_t count,
                                selv_placement *placements) {
    selvi_place_request *requests = NULL;
    selvi_assignment *assignments = NULL;
    int gpus = 0;
    selv_status status = check_call(topology, ranks, count, placements, &gpus);
    if (!status) status = SELVI_NEW(requests, count);
    if (!status) status = SELVI_NEW(assignments, count);
    for (size_t r = 0; !status && r < count; r++) {
        status = read_rank(topology, &ranks[r], gpus, &requests[r]);
        if (status) selvi_set_cause("rank %zu: %s", r, selvi_cause());
    }
    if (!status) status = selvi_place(topology, "", requests, count, assignments);
    for (size_t r = 0; !status && r < count; r++) {
        placements[r] = assignments[r].placement;
        selvi_cpus_format(&requests[r].cpus, placements[r].cpus, sizeof placements[r].cpus);
    }
    free(requests);
    free(assignments);
    return SELVI_RESULT(status);
}
