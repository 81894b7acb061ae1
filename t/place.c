#include "place/place.h"
#include "place/affinity.h"
#include "place/launcher.h"
#include "support/tap.h"

enum { MOST_RANKS = 6, MOST_DEVICES = 4 };

/* Balance outweighs any cost; an assignment that is not allowed gets -1. */
static long score(const int64_t *costs, int count, int devices, const int *choices) {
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
        int64_t costs[MOST_RANKS * MOST_DEVICES] = {0};
        int choices[MOST_RANKS] = {0}, ways = 1;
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

static selv_topology *node;

static selv_piece_info piece(selv_piece_kind kind, int index) {
    selv_piece_info info = SELV_INIT(selv_piece_info);
    must(selv_topology_query(node, kind, index, &info));
    return info;
}

static selv_placement place_one(const char *cpus, int gpu) {
    char visible[16];
    selv_placement place = SELV_INIT(selv_placement);
    snprintf(visible, sizeof visible, "%d", gpu);
    must(selv_topology_place(node, &(selv_planned_rank){.cpus = cpus, .visible = gpu < 0 ? "" : visible}, 1,
                             &place));
    return place;
}

/* Loads outweigh remote ranks, and those outweigh distances. Locality is worked out here from the lists. */
static long judge(selv_placement (*ways)[16], int count, const int *choices) {
    long total = 0, loads[16] = {0};
    for (int r = 0; r < count; r++) {
        const selv_placement *const way = &ways[r][choices[r]];
        if (way->device < 0) return INT64_MAX;
        total += (1L << 40) * (2 * loads[choices[r]]++ + 1) + (1L << 30) * (way->locality == SELV_REMOTE) +
                 way->distance;
    }
    return total;
}

static void draw_rank(uint64_t *seed, int gpus, bool masked, char cpus[32], char visible[64],
                      selv_placement ways[16]) {
    selvi_cpus own = {{0}}, near;
    for (int n = (int)draw(seed, 1, 2); n;) {
        const int cpu = (int)draw(seed, 0, 511);
        if (selvi_cpus_has(&node->cpus, cpu)) selvi_cpus_add(&own, cpu), n--;
    }
    selvi_cpus_format(&own, cpus, 32);
    *visible = 0;
    for (int g = 0; g < gpus; g++) {
        const bool seen = !masked || draw(seed, 0, 1) || (g == gpus - 1 && !*visible);
        ways[g] = place_one(cpus, seen ? g : -1);
        if (!seen) continue;
        selvi_append(visible, 64, "%s%d", *visible ? "," : "", g);
        must(selvi_cpus_parse(piece(SELV_PIECE_GPU, g).cpus, &node->cpus, "CPU", &near));
        near = selvi_cpus_both(&near, &own);
        expect((ways[g].locality == SELV_LOCAL) == (selvi_cpus_first(&near) >= 0) &&
               !ways[g].distance == (ways[g].locality == SELV_LOCAL));
    }
}

static void plans_are_optimal(void) {
    static selv_placement ways[MOST_RANKS][16], got[MOST_RANKS];
    uint64_t seed = 8;
    int gpus = 0;
    must(selv_topology_count(node, SELV_PIECE_GPU, &gpus));
    for (int trial = 0; gpus && trial < 100; trial++) {
        const int count = (int)draw(&seed, 1, gpus > 8 ? 4 : gpus > 4 ? 5 : MOST_RANKS);
        char cpus[MOST_RANKS][32], visible[MOST_RANKS][64];
        selv_planned_rank described[MOST_RANKS] = {{0}};
        int choices[MOST_RANKS] = {0}, all = 1;
        for (int r = 0; r < count; r++, all *= gpus) {
            draw_rank(&seed, gpus, trial % 2, cpus[r], visible[r], ways[r]);
            described[r] = (selv_planned_rank){.cpus = cpus[r], .visible = visible[r]};
            got[r] = (selv_placement)SELV_INIT(selv_placement);
        }
        long best = INT64_MAX;
        for (int way = 0; way < all; way++) {
            for (int r = 0, rest = way; r < count; r++, rest /= gpus) choices[r] = rest % gpus;
            if (judge(ways, count, choices) < best) best = judge(ways, count, choices);
        }
        must(selv_topology_place(node, described, (size_t)count, got));
        for (int r = 0; r < count; r++) choices[r] = got[r].device;
        expect(judge(ways, count, choices) == best);
    }
}

/* In the made-up node the CPUs 0 and 2 have the GPUs 2 and 3, and the CPUs 1 and 3 the GPUs 0 and 1. */
static void distances_and_network_cards(void) {
    expect(place_one("4", 2).distance < place_one("4", 0).distance &&
           place_one("4", 0).distance < place_one("0", 0).distance);
    expect(strcmp(place_one("0", 2).nic, "mlx5_0") == 0 && strcmp(place_one("0", 3).nic, "mlx5_1") == 0);
    expect(strcmp(place_one("0", 0).nic, "mlx5_2") == 0 && strcmp(place_one("7", -1).nic, "mlx5_2") == 0);
    expect(strcmp(piece(SELV_PIECE_NUMA, 3).cpus, "5,7") == 0);
    refused(selv_topology_query(node, SELV_PIECE_GPU, 4, &(selv_piece_info)SELV_INIT(selv_piece_info)),
            SELV_ERR_ARGUMENT, "index is 4");
}

static selvi_place_request claim_of(int cpu, int node_rank, const char *const *pci_ids) {
    selvi_place_request claim = {.fixed = -1, .node_rank = node_rank};
    for (int n = 0; n < 8; n++) claim.cpus.words[0] |= (unsigned long)(cpu < 0 || n == cpu) << n;
    for (; *pci_ids; pci_ids++, claim.count++) {
        claim.sees[claim.count] = (selvi_visible_device){.index = claim.count};
        snprintf(claim.sees[claim.count].pci_id, sizeof claim.sees->pci_id, "%s", *pci_ids);
        for (const char *c = *pci_ids; *c; c++)
            claim.sees[claim.count].key = hash(claim.sees[claim.count].key, (uint64_t)*c);
    }
    return claim;
}

static const char *const four[] = {"0001:81:00.0", "0001:91:00.0", "0000:81:00.0", "0000:82:00.0", NULL};

static void devices_match_by_pci_id(void) {
    static selvi_place_request claims[4];
    static selvi_assignment got[4];
    /* The ranks number the same cards differently; one sees a card that hwloc lacks, and one a partition. */
    claims[0] = claim_of(0, -1, (const char *const[]){"0000:81:00.0", "0001:81:00.0", NULL});
    claims[1] = claim_of(1, -1, (const char *const[]){"0001:81:00.0", "0000:81:00.0", NULL});
    claims[2] = claim_of(1, -1, (const char *const[]){"0000:55:00.0", NULL});
    claims[3] = claim_of(3, -1, (const char *const[]){"0001:91:00.0", "00000000:82:00.3", NULL});
    must(selvi_place(node, "", claims, 4, got));
    for (int r = 0; r < 4; r++)
        expect(got[r].placement.device == (r != 2) &&
               got[r].placement.locality == (r == 2 ? SELV_LOCALITY_UNKNOWN : SELV_LOCAL));
    expect(got[0].placement.idle == 1 && strstr(got[2].placement.reason, "hwloc does not list") &&
           strstr(got[0].placement.reason, "1 other is idle"));
    must(selvi_place(NULL, "it is on strike", claims, 2, got));
    expect(got[0].placement.device == 0 && got[1].placement.device == 0 &&
           strstr(got[1].placement.reason,
                  "loads even, and is at an unknown distance from this rank's CPUs, since it is on strike"));
}

static selvi_place_request whole_node_claim(void) {
    selvi_place_request claim = {.fixed = -1};
    for (const selvi_part *gpu; (gpu = selvi_topology_part(node, SELV_PIECE_GPU, claim.count));
         claim.count++) {
        claim.sees[claim.count] = (selvi_visible_device){claim.count, .key = (uint64_t)claim.count};
        memcpy(claim.sees[claim.count].pci_id, gpu->pci_id, sizeof gpu->pci_id);
    }
    return claim;
}

static void place_alone_at_random(uint64_t *seed) {
    selvi_place_request claim = whole_node_claim();
    int loads[SELVI_PLACE_DEVICES] = {0}, least = INT32_MAX, most = 0, domains = 0;
    const int count = (int)draw(seed, 1, 2L * claim.count), crowded = (int)draw(seed, 0, 1);
    must(selv_topology_count(node, SELV_PIECE_NUMA, &domains));
    claim.node_ranks = draw(seed, 0, 1) ? count : 0;
    for (claim.node_rank = 0; claim.node_rank < count; claim.node_rank++) {
        selvi_assignment got;
        claim.cpus = *selvi_part_cpus(
            node, selvi_topology_part(node, SELV_PIECE_NUMA, crowded ? 0 : (int)draw(seed, 0, domains - 1)));
        must(selvi_place(node, "", &claim, 1, &got));
        loads[got.placement.device]++;
    }
    for (int d = 0; d < claim.count; d++)
        least = loads[d] < least ? loads[d] : least, most = loads[d] > most ? loads[d] : most;
    expect(most - least <= 1);
}

static void lone_ranks_spread_evenly(void) {
    uint64_t seed = 14;
    for (int trial = 0; trial < 60 && whole_node_claim().count; trial++) place_alone_at_random(&seed);
}

/* In blocks over the sockets, with half, one and two ranks for each GPU. */
static void lone_ranks_are_local(void) {
    for (int count = 2; count <= 8; count *= 2) {
        for (int r = 0; r < count; r++) {
            selvi_place_request claim = claim_of(r / (count / 2), r, four);
            selvi_assignment got;
            claim.node_ranks = count;
            must(selvi_place(node, "", &claim, 1, &got));
            expect(got.placement.locality == SELV_LOCAL);
        }
    }
}

/* Each sees the two GPUs of its socket, and the ranks are dealt out in blocks or in turn. */
static void lone_ranks_share_what_they_see(void) {
    for (int in_turn = 0; in_turn < 2; in_turn++) {
        int used = 0;
        for (int r = 0; r < 4; r++) {
            const int socket = in_turn ? r % 2 : r / 2;
            selvi_place_request claim =
                claim_of(socket, r, (const char *const[]){four[2L * socket], four[2L * socket + 1], NULL});
            selvi_assignment got;
            claim.node_ranks = 4;
            must(selvi_place(node, "", &claim, 1, &got));
            used |= 1 << (2 * socket + got.placement.device);
        }
        expect(used == 15);
    }
}

static void hidden_gpus_are_named(void) {
    static selvi_place_request claims[2];
    static selvi_assignment got[2];
    claims[0] = claims[1] = claim_of(0, -1, (const char *const[]){four[0], NULL});
    must(selvi_place(node, "", claims, 2, got));
    expect(strstr(got[1].placement.reason, "2 ranks share it; the node has 3 more that no rank can see"));
}

static void launchers_are_asked_in_order(void) {
    static const char *const names[] = {
        "SLURM_LOCALID",   "JSM_NAMESPACE_LOCAL_RANK",  "FLUX_TASK_LOCAL_ID",        "PALS_LOCAL_RANKID",
        "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK"};
    for (size_t n = 0; n < LENGTH(names); n++) unsetenv(names[n]);
    expect(selvi_launcher_read().node_rank == -1);
    for (int n = 0; n < (int)LENGTH(names); n++) {
        setenv(names[n], "x", 1);
        expect(selvi_launcher_read().node_rank == n - 1);
        setenv(names[n], (char[]){(char)('0' + n), 0}, 1);
        const selvi_launcher found = selvi_launcher_read();
        expect(found.node_rank == n && found.source && strcmp(found.source, names[n]) == 0);
    }
    for (size_t n = 1; n < LENGTH(names); n++) unsetenv(names[n]);
}

static void slurm_gives_the_tasks_of_a_node(void) {
    static const int tasks[] = {4, 4, 3, 12, 12, 12, 0};
    setenv("SLURM_LOCALID", "0", 1);
    setenv("SLURM_STEP_TASKS_PER_NODE", "4(x2),3,12(x3)", 1);
    for (int n = 0; n < (int)LENGTH(tasks); n++) {
        setenv("SLURM_NODEID", (char[]){(char)('0' + n), 0}, 1);
        expect(selvi_launcher_read().node_ranks == tasks[n]);
    }
}

static void cpus_are_shared_out(void) {
    const selvi_cpus sets[] = {{{0xfff}}, {{0xfff}}, {{0xfff}}, {{0xf000, 0xf}}, {{0, 0x3}}};
    expect(selvi_cpus_share(&sets[0], sets, 5) == 4 && selvi_cpus_share(&sets[3], sets, 5) == 7 &&
           selvi_cpus_share(&sets[4], sets, 5) == 1);
}

/* With two arguments the topology is a real node's, of which nothing more is known. */
int main(int argc, char **argv) {
#ifdef SELVI_WITH_HWLOC
    must(selv_topology_load(argv[1], &node));
#else
    (void)argv;
#endif
    const char *const why = "built without hwloc";
    test_if(node, why, plans_are_optimal,
            "plans for random bindings and visible GPUs equal a brute-force optimum");
    test_if(node, why, lone_ranks_spread_evenly,
            "ranks that decide alone load the GPUs evenly, however they are bound");
    if (argc == 2) {
        test(assignments_are_optimal, "the assignment of devices equals a brute-force optimum");
        test_if(node, why, distances_and_network_cards,
                "distance follows NUMA latency, and the network card is the nearest fast one");
        test_if(node, why, devices_match_by_pci_id,
                "devices are matched by their whole PCI id, and without a topology are spread");
        test_if(node, why, lone_ranks_are_local, "if they are bound in blocks, their GPUs are local");
        test_if(node, why, lone_ranks_share_what_they_see,
                "if they see only their socket's GPUs, they take different ones");
        test_if(node, why, hidden_gpus_are_named,
                "ranks that share a GPU are told of those that none of them sees");
        test(cpus_are_shared_out, "each CPU is divided among the ranks that may run on it");
        test(launchers_are_asked_in_order, "each launcher's local rank is read, and Slurm's last");
        test(slurm_gives_the_tasks_of_a_node, "Slurm's list of tasks is read for each node");
    }
    must(selv_topology_destroy(node));
    return done();
}
