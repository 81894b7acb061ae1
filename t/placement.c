/*
 * Placement as a program sees it, on the made-up node, whose GPUs a plain back end pretends to have. The
 * ranks run on its CPUs 0 and 1. A process remembers its device, so each case is a run of its own, on four
 * ranks.
 */
#include "support/plain_backend.h"
#include "support/tap.h"

#include <selvage/mpi.h>

#include <sched.h>

static const char *const pci_ids[] = {"0000:81:00.0", "0000:82:00.0", "0001:81:00.0", "0001:91:00.0"};
static int current = -1;
static const char *scene;
static selv_placement early = SELV_INIT(selv_placement);

static bool in(const char *name) {
    return strcmp(scene, name) == 0;
}

static selv_status count_devices(void *user, int *count) {
    (void)user;
    *count = 4;
    return SELV_OK;
}

/* As two cards of two partitions each, which only their order tells apart. */
static selv_status query_device(void *user, int device, selv_device_info *info) {
    (void)user;
    snprintf(info->pci_id, sizeof info->pci_id, "%s", pci_ids[in("partitions") ? device / 2 * 2 : device]);
    return SELV_OK;
}

static int current_device(void *user) {
    (void)user;
    return current;
}

static selv_status select_device(void *user, int device) {
    (void)user;
    current = device;
    return SELV_OK;
}

/* As an MPI that finds no two ranks to share memory. */
int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *node) {
    return in("useless") ? PMPI_Comm_split(comm, key, 0, node)
                         : PMPI_Comm_split_type(comm, type, key, info, node);
}

static bool run_on(int first, int last) {
    cpu_set_t set;
    CPU_ZERO(&set);
    for (int cpu = first; cpu <= last; cpu++) CPU_SET(cpu, &set);
    return sched_setaffinity(0, sizeof set, &set) == 0 && sched_getaffinity(0, sizeof set, &set) == 0 &&
           CPU_COUNT(&set) == last - first + 1;
}

static selv_placement placed_on(MPI_Comm comm, selv_choice bind) {
    selv_context *context = NULL;
    selv_placement place = SELV_INIT(selv_placement);
    selv_context_info info = SELV_INIT(selv_context_info);
    must(selv_context_create_mpi(comm, &SELV_CONTEXT(.backend = "cards", .bind = bind), &context));
    must(selv_context_placement(context, &place));
    must(selv_context_query(context, &info));
    expect(info.device == place.device && strstr(info.reason, place.reason));
    must(selv_context_destroy(context));
    return place;
}

static void expect_all_different(int device) {
    int used = 1 << device;
    MPI_Allreduce(MPI_IN_PLACE, &used, 1, MPI_INT, MPI_BOR, MPI_COMM_WORLD);
    expect(used == 15);
}

static void expect_even(selv_placement place, selv_locality locality) {
    expect_all_different(place.device);
    expect(place.locality == locality && *place.nic && place.sharers == 1 && current == place.device);
}

static selv_placement placed_in_groups(int colour) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, colour, 0, &comm);
    const selv_placement place = placed_on(comm, SELV_AUTO);
    MPI_Comm_free(&comm);
    return place;
}

/* With all ranks on the first socket, two of the GPUs are remote. */
static selv_locality crowded_locality(selv_placement place) {
    return place.device < 2 ? SELV_REMOTE : SELV_LOCAL;
}

static void whole(void) {
    selv_context *plain_context = NULL;
    must(selv_context_create(&SELV_CONTEXT(.backend = "cards"), &plain_context));
    current = 0; /* as a GPU's context leaves it */
    const selv_placement place = placed_on(MPI_COMM_WORLD, SELV_AUTO);
    expect_even(place, SELV_LOCAL);
    expect(placed_on(MPI_COMM_SELF, SELV_AUTO).device == place.device);
    must(selv_context_destroy(plain_context));
}

static void by_default(void) {
    const selv_placement place = placed_on(MPI_COMM_WORLD, SELV_AUTO);
    expect_even(place, SELV_LOCAL);
    expect(!place.poor);
}

static void crowded(void) {
    const selv_placement place = placed_on(MPI_COMM_WORLD, SELV_AUTO);
    expect_even(place, crowded_locality(place));
    if (place.locality == SELV_REMOTE) expect(strstr(place.reason, "to keep the loads even"));
}

static void split(void) {
    const selv_placement place = placed_in_groups(in("split-crowded") ? rank / 3 : rank);
    expect_even(place, crowded_locality(place));
}

static void only_some(void) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2 ? MPI_UNDEFINED : 0, 0, &comm);
    if (comm == MPI_COMM_NULL) return;
    expect(placed_on(comm, SELV_AUTO).sharers == 1);
    setenv("SELV_DEVICE", "1", 1);
    expect(strstr(placed_on(comm, SELV_AUTO).reason, "2 ranks share it; 3 others are idle"));
    MPI_Comm_free(&comm);
}

static void program(void) {
    if (rank == 0) current = 0;
    const selv_placement place = placed_on(MPI_COMM_WORLD, SELV_AUTO);
    expect_even(place, rank == 0 || (rank % 2 && place.device >= 2) ? SELV_REMOTE : SELV_LOCAL);
    expect(place.poor && (rank || (place.device == 0 && strstr(place.reason, "the program had chosen"))));
}

static void two_choices(void) {
    current = 1;
    setenv("SELV_DEVICE", "2", 1);
    expect(placed_on(MPI_COMM_WORLD, SELV_AUTO).device == 2 && current == 1);
}

static void left_by_mpi(void) {
    current = 0;
    const selv_placement place = placed_on(MPI_COMM_WORLD, SELV_AUTO);
    expect_even(place, SELV_LOCAL);
    expect(!place.poor && strstr(place.reason, "counts as no choice") &&
           !strstr(place.reason, "the program"));
}

/* Only the first rank could have chosen device 0 by its number. */
static void left_by_mpi_alone(void) {
    current = 0;
    const selv_placement place = placed_in_groups(rank);
    expect(current == place.device && !strstr(place.reason, "counts as no choice") == !rank);
    expect(place.device == ((int[]){0, 3, 0, 1})[rank]);
}

static void setting(void) {
    current = 0;
    if (rank == 0) setenv("SELV_DEVICE", "3", 1);
    const selv_placement place = placed_on(MPI_COMM_WORLD, SELV_AUTO);
    expect_even(place, SELV_LOCAL);
    if (rank == 0) expect(place.device == 3 && strstr(place.reason, "SELV_DEVICE"));
}

static void chosen_early(void) {
    const selv_placement place = placed_on(MPI_COMM_WORLD, SELV_AUTO);
    const bool local = in("early-crowded") ? place.device >= 2 : in("early-slurm") || rank == 0 || rank == 3;
    expect_even(place, local ? SELV_LOCAL : SELV_REMOTE);
    expect(place.device == early.device && strstr(place.reason, "selv_device_choose() went by"));
    expect(place.poor == in("early") && !strstr(place.reason, "poor choice") == !place.poor);
}

static void bound(void) {
    const selv_placement place = placed_on(MPI_COMM_WORLD, SELV_YES);
    expect_even(place, SELV_LOCAL);
    expect(sched_getcpu() == (place.device < 2) && place.cpus[0] == '0' + (place.device < 2) &&
           strstr(place.reason, "now bound"));
}

static const struct {
    const char *name;
    void (*check)(void);
} scenes[] = {{"whole", whole},
              {"crowded", crowded},
              {"partitions", by_default},
              {"useless", by_default},
              {"split-crowded", split},
              {"alone-crowded", split},
              {"some", only_some},
              {"program", program},
              {"two", two_choices},
              {"mpi", left_by_mpi},
              {"mpi-alone", left_by_mpi_alone},
              {"setting", setting},
              {"early", chosen_early},
              {"early-crowded", chosen_early},
              {"early-slurm", chosen_early},
              {"bind", bound}};

/* The launcher's variable is put aside while Slurm's stand in for it. */
static void choose_under_slurm(const char *variable) {
    const char *const given = getenv(variable);
    char *const number = strdup(given ? given : "");
    setenv("SLURM_LOCALID", number, 1), setenv("SLURM_NODEID", "1", 1),
        setenv("SLURM_STEP_TASKS_PER_NODE", "4(x2)", 1);
    setenv("SLURM_CPU_BIND_TYPE", "mask_cpu:", 1), setenv("SLURM_CPU_BIND_LIST", "0x01,0x02", 1);
    unsetenv(variable);
    must(selv_device_choose(&SELV_CONTEXT(.backend = "cards"), &early));
    setenv(variable, number, 1);
    free(number);
}

int main(int argc, char **argv) {
    selv_backend cards = plain_backend("cards");
    cards.device_count = count_devices, cards.device_query = query_device;
    cards.device_current = current_device, cards.device_select = select_device;
    must(selv_backend_register(&cards));
    scene = argv[1];
    const char *const variable =
        getenv("OMPI_COMM_WORLD_LOCAL_RANK") ? "OMPI_COMM_WORLD_LOCAL_RANK" : "MPI_LOCALRANKID";
    const char *const launched = getenv(variable);
    int possible = launched && run_on(0, 1);
    const int cpu = !launched || strstr(scene, "crowded") ? 0 : (int)strtol(launched, NULL, 10) % 2;
    if (possible && !in("bind")) run_on(cpu, cpu);
    setenv("HWLOC_XMLFILE", argv[2], 1);
    if (launched && in("early-slurm"))
        choose_under_slurm(variable);
    else if (strstr(scene, "early"))
        must(selv_device_choose(&SELV_CONTEXT(.backend = "cards"), &early));
    unsetenv("HWLOC_XMLFILE"); /* or MPI would take the made-up node for its own */
    start_mpi(&argc, &argv);
    MPI_Allreduce(MPI_IN_PLACE, &possible, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    setenv("HWLOC_XMLFILE", argv[2], 1);
    for (size_t n = 0; n < LENGTH(scenes); n++) {
        if (in(scenes[n].name))
            test_if(possible, "needs the CPUs 0 and 1, and Open MPI or MPICH", scenes[n].check, argv[3]);
    }
    return done();
}
