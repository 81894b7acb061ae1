/* Times the assignment of 256 ranks, each bound to the CPUs of one NUMA node, to a recorded node's GPUs. */
#include "options.h"
#include "require.h"
#include "timing.h"

enum { RANKS = 256, SAMPLES = 11 };

int main(int argc, char **argv) {
    static selv_planned_rank ranks[RANKS];
    static selv_placement places[RANKS];
    selv_topology *topology = NULL;
    double samples[SAMPLES];
    int gpus = 0, domains = 0;
    next_option(argc, argv, (const struct option[]){STANDARD_OPTIONS}, 1, "usage: place FILE.xml\n");
    check(selv_topology_load(argv[optind], &topology));
    check(selv_topology_count(topology, SELV_PIECE_GPU, &gpus));
    check(selv_topology_count(topology, SELV_PIECE_NUMA, &domains));
    for (int r = 0; r < RANKS; r++) {
        selv_piece_info domain = SELV_INIT(selv_piece_info);
        /* More to the first ones, so that some ranks have to be remote. */
        check(selv_topology_query(topology, SELV_PIECE_NUMA, r * r * domains / (RANKS * RANKS), &domain));
        ranks[r].cpus = *domain.cpus ? domain.cpus : NULL;
        places[r] = (selv_placement)SELV_INIT(selv_placement);
    }
    for (int n = 0; n < SAMPLES; n++) {
        const double start = seconds_now();
        check(selv_topology_place(topology, ranks, RANKS, places));
        samples[n] = seconds_now() - start;
    }
    for (int r = 0; gpus && r < RANKS; r++)
        require(places[r].sharers - RANKS / gpus <= 1 && !places[r].idle, "the loads are uneven");
    printf("ranks %d\ngpus %d\nmilliseconds %.2f\n", RANKS, gpus, 1e3 * median(samples, SAMPLES));
    return selv_topology_destroy(topology);
}
