#include "place/place.h"

#include "base/host.h"

typedef struct puzzle {
    SELVI_LIST(uint64_t) keys; /* the node's devices */
    selvi_locality *localities;
    int *costs, *choices;
} puzzle;

static size_t device_of(const puzzle *node, uint64_t key) {
    size_t d = 0;
    while (d < node->keys.count && node->keys.at[d] != key) d++;
    return d;
}

static selv_status list_devices(const selvi_claim *claims, size_t ranks, puzzle *node) {
    bool choice = false;
    if (SELVI_NEW(node->localities, ranks * SELVI_PLACE_DEVICES)) return SELV_ERR_MEMORY;
    for (size_t r = 0; r < ranks; r++) {
        choice |= claims[r].count > 1;
        for (int s = 0; s < claims[r].count; s++) {
            const uint64_t key = claims[r].sees[s].key;
            node->localities[r * SELVI_PLACE_DEVICES + (size_t)s] = SELVI_UNKNOWN;
            if (device_of(node, key) == node->keys.count && SELVI_PUSH(&node->keys, key))
                return SELV_ERR_MEMORY;
        }
    }
    if (choice) selvi_localities(claims, ranks, node->localities);
    return SELV_OK;
}

static selv_status solve(const selvi_claim *claims, size_t ranks, puzzle *node) {
    const size_t devices = node->keys.count;
    if (SELVI_NEW(node->costs, ranks * devices) || SELVI_NEW(node->choices, ranks)) return SELV_ERR_MEMORY;
    for (size_t i = 0; i < ranks * devices; i++) node->costs[i] = -1;
    for (size_t r = 0; r < ranks; r++) {
        for (int s = 0; s < claims[r].count; s++)
            node->costs[r * devices + device_of(node, claims[r].sees[s].key)] =
                node->localities[r * SELVI_PLACE_DEVICES + (size_t)s] != SELVI_LOCAL;
    }
    return selvi_assign(node->costs, ranks, devices, node->choices);
}

static selvi_verdict verdict_of(const selvi_claim *claims, size_t ranks, const puzzle *node, size_t r) {
    selvi_verdict verdict = {.index = -1, .locality = SELVI_UNKNOWN};
    for (int s = claims[r].count - 1; s >= 0; s--) {
        if ((int)device_of(node, claims[r].sees[s].key) != node->choices[r]) continue;
        verdict.index = claims[r].sees[s].index;
        verdict.locality = node->localities[r * SELVI_PLACE_DEVICES + (size_t)s];
    }
    for (size_t other = 0; other < ranks; other++)
        verdict.sharers += node->choices[other] == node->choices[r];
    return verdict;
}

selv_status selvi_place(const selvi_claim *claims, size_t ranks, selvi_verdict *verdicts) {
    puzzle node = {0};
    selv_status status = list_devices(claims, ranks, &node);
    if (!status) status = solve(claims, ranks, &node);
    for (size_t r = 0; !status && r < ranks; r++) verdicts[r] = verdict_of(claims, ranks, &node, r);
    free(node.keys.at);
    free(node.localities);
    free(node.costs);
    free(node.choices);
    return status;
}
