/* selvage-place: shows which GPU each rank of a node would get, without a GPU or MPI. */
#include "place.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: selvage-place [--topology FILE.xml] (--cpus LISTS | --ranks N) [--visible LISTS]\n"
    "                     [--tsv | --slurm] [--svg FILE]\n"
    "  --topology  from lstopo --whole-io FILE.xml, or - for standard input; the default is this node\n"
    "  --cpus      the CPUs of each rank, with colons between ranks: 0-7:8-15:16,18 or 0xff:0xff00\n"
    "  --ranks     that many ranks, not bound\n"
    "  --visible   the GPUs that each rank sees, numbered by PCI id from 0; one list serves all\n"
    "  --tsv       print rank, PCI id and locality, with tabs\n"
    "  --slurm     print the matching options of srun\n"
    "  --svg       draw the node and the plan; - is standard output\n"
    "  -h, --help  print this text\n"
    "  --version   print the version\n";

typedef struct settings {
    char *topology, *cpus, *ranks, *visible, *svg;
    bool tsv, slurm;
} settings;

static _Noreturn void fail(int code, const char *what, const char *why) {
    fprintf(stderr, "selvage-place: %s%s%s\n", what, *why ? ": " : "", why);
    if (code == 2) fputs(usage, stderr);
    exit(code);
}

/* The name of the library's call would mean nothing to the user. */
void check(selv_status status) {
    if (status) fail(EXIT_FAILURE, strchr(selv_error_message(), ' ') + 1, "");
}

static void set_once(char **setting, const char *name) {
    if (*setting) fail(2, name, "it is given twice");
    *setting = optarg;
}

static settings read_arguments(int argc, char **argv) {
    static const struct option options[] = {
        {"topology", required_argument, NULL, 'x'}, {"cpus", required_argument, NULL, 'c'},
        {"ranks", required_argument, NULL, 'n'},    {"visible", required_argument, NULL, 'g'},
        {"svg", required_argument, NULL, 'p'},      {"tsv", no_argument, NULL, 't'},
        {"slurm", no_argument, NULL, 's'},          {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},        {0}};
    settings given = {0};
    for (int option = 0; (option = getopt_long_only(argc, argv, ":", options, NULL)) != -1;) {
        if (option == 'h') exit(fputs(usage, stdout) < 0);
        if (option == 'V') exit(printf("Selvage %s\n", selv_version()) < 0);
        if (option == ':') fail(2, argv[optind - 1], "it needs a value");
        if (option == '?') fail(2, argv[optind - 1], "there is no such option");
        if (option == 'x') set_once(&given.topology, "--topology");
        if (option == 'c') set_once(&given.cpus, "--cpus");
        if (option == 'n') set_once(&given.ranks, "--ranks");
        if (option == 'g') set_once(&given.visible, "--visible");
        if (option == 'p') set_once(&given.svg, "--svg");
        given.tsv |= option == 't';
        given.slurm |= option == 's';
    }
    if (optind < argc) fail(2, argv[optind], "there is no such option");
    if (!given.cpus == !given.ranks) fail(2, "give either --cpus or --ranks", "");
    if (given.tsv && given.slurm) fail(2, "give only one of --tsv and --slurm", "");
    if ((given.tsv || given.slurm) && given.svg && strcmp(given.svg, "-") == 0)
        fail(2, "--svg -", "standard output is needed for --tsv or --slurm");
    /* Slurm has commas between the masks of ranks, and hwloc inside one mask. */
    if (given.cpus && strstr(given.cpus, ",0x") && !strchr(given.cpus, ':'))
        fail(EXIT_FAILURE, "--cpus",
             "put colons between the masks of ranks, or write the mask of a single rank without commas");
    return given;
}

static size_t count_lists(const char *lists) {
    size_t count = 1;
    for (; (lists = strchr(lists, ':')); lists++) count++;
    return count;
}

static size_t count_ranks(const settings *given) {
    char *end = NULL;
    const long count = given->cpus ? (long)count_lists(given->cpus) : strtol(given->ranks, &end, 10);
    if (count >= 1 && count <= SELV_MAX_PLANNED_RANKS && (!end || !end[strspn(end, " \t\r\n")]))
        return (size_t)count;
    fail(EXIT_FAILURE, given->cpus ? "--cpus" : "--ranks", "the number of ranks must be from 1 to 4096");
}

static void make_plan(plan *made, settings given) {
    made->count = count_ranks(&given);
    selv_planned_rank *const ranks = calloc(made->count, sizeof *ranks);
    made->places = calloc(made->count, sizeof *made->places);
    if (!ranks || !made->places) fail(EXIT_FAILURE, strerror(errno), "");
    const size_t lists = given.visible ? count_lists(given.visible) : 1;
    if (lists != 1 && lists != made->count)
        fail(EXIT_FAILURE, "--visible", "it needs one list, or one for each rank");
    for (size_t r = 0; r < made->count; r++) {
        ranks[r].cpus = strsep(&given.cpus, ":");
        ranks[r].visible = lists == 1 ? given.visible : strsep(&given.visible, ":");
        made->places[r] = (selv_placement)SELV_INIT(selv_placement);
    }
    check(selv_topology_place(made->topology, ranks, made->count, made->places));
    free(ranks);
}

static const char *locality_of(const selv_placement *place) {
    return place->device < 0 ? "-" : place->locality == SELV_LOCAL ? "local" : "remote";
}

static void print_tsv(const plan *made) {
    puts("rank\tpci_id\tlocality");
    for (size_t r = 0; r < made->count; r++)
        printf("%zu\t%s\t%s\n", r, made->places[r].device < 0 ? "-" : made->places[r].pci_id,
               locality_of(&made->places[r]));
}

static void print_slurm(const plan *made) {
    for (size_t r = 0; r < made->count; r++) {
        if (made->places[r].device < 0)
            fail(EXIT_FAILURE, "--slurm", "a rank gets no GPU, which map_gpu cannot say");
    }
    for (size_t r = 0; r < made->count; r++)
        printf("%s%d", r ? "," : "--gpu-bind=map_gpu:", made->places[r].device);
    puts(
        " --gres-flags=allow-task-sharing"); /* or a cgroup hides the GPUs whose memory the rank has to map */
}

static void print_table(const plan *made) {
    int width = (int)strlen("CPUs");
    for (size_t r = 0; r < made->count; r++) {
        if ((int)strlen(made->places[r].cpus) > width) width = (int)strlen(made->places[r].cpus);
    }
    printf("%4s  %-*s  %-12s  %-8s  %-12s  %s\n", "rank", width, "CPUs", "GPU", "locality", "network",
           "reason");
    for (size_t r = 0; r < made->count; r++) {
        const selv_placement *const place = &made->places[r];
        printf("%4zu  %-*s  %-12s  %-8s  %-12s  %s\n", r, width, place->cpus,
               place->device < 0 ? "-" : place->pci_id, locality_of(place), *place->nic ? place->nic : "-",
               place->reason);
    }
    if (!count_of(made, SELV_PIECE_GPU)) puts("The topology has no GPU for computing.");
    for (int g = 0; g < count_of(made, SELV_PIECE_GPU); g++) {
        const selv_piece_info gpu = piece_of(made, SELV_PIECE_GPU, g);
        printf("%sGPU %d: %s, %s, local to CPUs %s%s\n", g ? "" : "\n", g, gpu.pci_id, gpu.name, gpu.cpus,
               load_of(made, g) ? "" : "; idle");
    }
}

int main(int argc, char **argv) {
    const settings given = read_arguments(argc, argv);
    const bool drawn_here = given.svg && strcmp(given.svg, "-") == 0;
    plan made = {0};
    check(selv_topology_load(
        given.topology && strcmp(given.topology, "-") == 0 ? "/dev/stdin" : given.topology, &made.topology));
    if (given.topology && !count_of(&made, SELV_PIECE_GPU) && !count_of(&made, SELV_PIECE_NIC))
        fputs("selvage-place: the file has no GPU and no network card; if the node has, export it again with "
              "lstopo --whole-io\n",
              stderr);
    make_plan(&made, given);
    if (!drawn_here) (given.tsv ? print_tsv : given.slurm ? print_slurm : print_table)(&made);
    FILE *const picture = drawn_here ? stdout : given.svg ? fopen(given.svg, "w") : NULL;
    if (picture) draw(&made, picture);
    if (given.svg && (!picture || fflush(picture) != 0 || ferror(picture)))
        fail(EXIT_FAILURE, given.svg, strerror(errno));
    if (picture && !drawn_here) fclose(picture);
    if (fflush(stdout) != 0) fail(EXIT_FAILURE, "standard output", strerror(errno));
    free(made.places);
    return selv_topology_destroy(made.topology);
}
