/*
 * A minimum-cost assignment by successive shortest paths. Each new rank takes the least loaded device that
 * it can reach, directly or by a chain of placed ranks that each move over to another device.
 */
#include "base/host.h"
#include "place/place.h"

typedef struct stop {
    int load;
    int64_t distance; /* the cheapest way to make room here; INT64_MAX if there is none */
    size_t rank;      /* that would arrive */
} stop;

static bool relax(const int64_t *costs, size_t devices, size_t rank, int64_t spent, stop *stops) {
    bool improved = false;
    for (size_t d = 0; d < devices; d++) {
        const int64_t cost = costs[rank * devices + d];
        if (cost < 0 || spent + cost >= stops[d].distance) continue;
        stops[d].distance = spent + cost;
        stops[d].rank = rank;
        improved = true;
    }
    return improved;
}

static void find_paths(const int64_t *costs, size_t devices, size_t added_rank, const int *choices,
                       stop *stops) {
    for (size_t d = 0; d < devices; d++) stops[d].distance = INT64_MAX;
    for (bool improved = relax(costs, devices, added_rank, 0, stops); improved;) {
        improved = false;
        for (size_t rank = 0; rank < added_rank; rank++) {
            const int from = choices[rank];
            if (from < 0 || stops[from].distance == INT64_MAX) continue;
            improved |= relax(costs, devices, rank,
                              stops[from].distance - costs[rank * devices + (size_t)from], stops);
        }
    }
}

static int best_stop(const stop *stops, size_t devices) {
    int best = -1;
    for (int d = 0; d < (int)devices; d++) {
        if (stops[d].distance == INT64_MAX) continue;
        if (best < 0 || stops[d].load < stops[best].load ||
            (stops[d].load == stops[best].load && stops[d].distance < stops[best].distance))
            best = d;
    }
    return best;
}

selv_status selvi_assign(const int64_t *costs, size_t ranks, size_t devices, int *choices) {
    stop *stops = NULL;
    if (SELVI_NEW(stops, devices)) return SELV_ERR_MEMORY;
    for (size_t rank = 0; rank < ranks; rank++) {
        choices[rank] = -1;
        find_paths(costs, devices, rank, choices, stops);
        int device = best_stop(stops, devices);
        if (device >= 0) stops[device].load++;
        while (device >= 0) {
            const int vacated = choices[stops[device].rank];
            choices[stops[device].rank] = device;
            device = vacated;
        }
    }
    free(stops);
    return SELV_OK;
}
