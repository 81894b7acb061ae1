/* Placing ranks that are only described, on a topology's own GPUs. */
#include "base/options.h"
#include "place/place.h"

#include <stdio.h>

static selv_status read_rank(const selv_topology *topology, const selv_planned_rank *rank, int gpus,
                             selvi_claim *claim) {
    selvi_cpus all = {{0}}, visible;
    for (int g = 0; g < gpus; g++) selvi_cpus_add(&all, g);
    *claim = (selvi_claim){.cpus = topology->cpus, .fixed = -1, .seat = -1};
    selv_status status =
        rank->cpus ? selvi_cpus_parse(rank->cpus, &topology->cpus, "CPU", &claim->cpus) : SELV_OK;
    if (!status && selvi_cpus_first(&claim->cpus) < 0) status = SELVI_INVALID("the CPU list is empty");
    if (!status && rank->visible) status = selvi_cpus_parse(rank->visible, &all, "GPU", &visible);
    for (int g = 0; !status && g < gpus; g++) {
        if (rank->visible && !selvi_cpus_has(&visible, g)) continue;
        selvi_sighting *const seen = &claim->sees[claim->count++];
        *seen = (selvi_sighting){.index = g, .key = (uint64_t)g};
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
    selvi_claim *claims = NULL;
    selvi_verdict *verdicts = NULL;
    int gpus = 0;
    selv_status status = check_call(topology, ranks, count, placements, &gpus);
    if (!status) status = SELVI_NEW(claims, count);
    if (!status) status = SELVI_NEW(verdicts, count);
    for (size_t r = 0; !status && r < count; r++) {
        status = read_rank(topology, &ranks[r], gpus, &claims[r]);
        if (status) selvi_set_cause("rank %zu: %s", r, selvi_cause());
    }
    if (!status) status = selvi_place(topology, "", claims, count, verdicts);
    for (size_t r = 0; !status && r < count; r++) {
        placements[r] = verdicts[r].placement;
        selvi_cpus_format(&claims[r].cpus, placements[r].cpus, sizeof placements[r].cpus);
    }
    free(claims);
    free(verdicts);
    return SELVI_RESULT(status);
}
