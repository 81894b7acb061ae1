#include "place/place.h"
#include "support/tap.h"

enum { MOST_RANKS = 6, MOST_DEVICES = 4 };

/* Balance outweighs any cost; an assignment that is not allowed gets -1. */
static long score(const int *costs, int count, int devices, const int *choices) {
    long total = 0, loads[MOST_DEVICES] = {0};
    for (int r = 0; r < count; r++) {
        bool sees_any = false;
        for (int d = 0; d < devices; d++) sees_any |= costs[r * devices + d] >= 0;
        if (!sees_any) continue;
        if (choices[r] < 0 || costs[r * devices + choices[r]] < 0) return -1;
        total += costs[r * devices + choices[r]] + 1000 * (2 * loads[choices[r]]++ + 1);
    }
    return total;
}

static void assignments_are_optimal(void) {
    uint64_t seed = 3;
    for (int trial = 0; trial < 500; trial++) {
        const int count = (int)draw(&seed, 1, MOST_RANKS), devices = (int)draw(&seed, 1, MOST_DEVICES);
        int costs[MOST_RANKS * MOST_DEVICES] = {0}, choices[MOST_RANKS] = {0}, ways = 1;
        for (int c = 0; c < count * devices; c++) costs[c] = (int)draw(&seed, -(trial % 2), 3);
        for (int r = 0; r < count; r++) ways *= devices;
        long best = -1;
        for (int way = 0; way < ways; way++) {
            for (int r = 0, rest = way; r < count; r++, rest /= devices) choices[r] = rest % devices;
            const long tried = score(costs, count, devices, choices);
            if (tried >= 0 && (best < 0 || tried < best)) best = tried;
        }
        must(selvi_assign(costs, (size_t)count, (size_t)devices, choices));
        expect(score(costs, count, devices, choices) == best);
    }
}

/* In the recorded node, the CPUs 0 and 1 are beside the card 0000:81, and 2 and 3 beside 0000:01. */
static void place(const uint64_t *cpus, size_t count, selvi_verdict *verdicts) {
    static selvi_claim claims[4];
    for (size_t r = 0; r < count; r++)
        claims[r] = (selvi_claim){
            .cpus = {cpus[r]}, .count = 2, .sees = {{0, 10, "0000:01:00.0"}, {1, 11, "0000:81:00.0"}}};
    must(selvi_place(claims, count, verdicts));
}

static void ranks_get_the_card_beside_them(void) {
    selvi_verdict got[4];
    place((uint64_t[]){1, 2, 4, 8}, 4, got);
    for (int r = 0; r < 4; r++)
        expect(got[r].index == (r < 2) && got[r].locality == SELVI_LOCAL && got[r].sharers == 2);
    place((uint64_t[]){1, 2}, 2, got);
    expect(got[0].index != got[1].index && got[0].locality != got[1].locality);
}

int main(void) {
#ifdef SELVI_WITH_HWLOC
    const bool hwloc = true;
#else
    const bool hwloc = false;
#endif
    test(assignments_are_optimal, "the assignment of devices equals a brute-force optimum");
    test_if(hwloc, "built without hwloc", ranks_get_the_card_beside_them,
            "ranks get the card beside their CPUs, unless that is unbalanced");
    return done();
}
