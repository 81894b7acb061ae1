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
static int current = -1, seat;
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

static void check_scene(void) {
    MPI_Comm comm = MPI_COMM_NULL;
    selv_context *plain_context = NULL;
    MPI_Comm_split(MPI_COMM_WORLD, in("split") ? rank / 3 : in("alone") ? rank : 0, 0, &comm);
    if (in("program") && rank == 0) current = 0;
    if (in("setting") && rank == 0) setenv("SELV_DEVICE", "3", 1);
    if (in("whole")) must(selv_context_create(&SELV_CONTEXT(.backend = "cards"), &plain_context));
    if (in("whole")) current = 0; /* as a GPU's context leaves it */
    const selv_placement place = placed_on(comm, in("bind") ? SELV_YES : SELV_AUTO);
    const bool remote =
        in("crowded") ? place.device < 2 : in("program") && (rank == 0 || (rank % 2 && place.device >= 2));
    if (in("early-crowded")) {
        expect(place.device == early.device && place.device >= 2 && place.sharers == 2 && place.idle == 2 &&
               place.poor && strstr(place.reason, "poor choice"));
    } else {
        expect_all_different(place.device);
        expect(place.locality == (remote ? SELV_REMOTE : SELV_LOCAL) && place.poor == in("program") &&
               *place.nic && place.sharers == 1);
    }
    if (in("crowded") && remote) expect(strstr(place.reason, "to keep the loads even"));
    if (in("program") && rank == 0)
        expect(place.device == 0 && strstr(place.reason, "the program had chosen"));
    if (in("setting") && rank == 0) expect(place.device == 3 && strstr(place.reason, "SELV_DEVICE"));
    if (in("early"))
        expect(place.device == early.device && current == early.device &&
               strstr(place.reason, "selv_device_choose() went by"));
    if (in("bind"))
        expect(sched_getcpu() == (place.device < 2) && place.cpus[0] == '0' + (place.device < 2) &&
               strstr(place.reason, "now bound"));
    if (in("whole")) {
        current = place.device;
        expect(placed_on(MPI_COMM_SELF, SELV_AUTO).device == place.device);
    }
    must(selv_context_destroy(plain_context));
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv) {
    selv_backend cards = plain_backend("cards");
    cards.device_count = count_devices, cards.device_query = query_device;
    cards.device_current = current_device, cards.device_select = select_device;
    must(selv_backend_register(&cards));
    scene = argv[1];
    const char *const launched = getenv("OMPI_COMM_WORLD_LOCAL_RANK") ? getenv("OMPI_COMM_WORLD_LOCAL_RANK")
                                                                      : getenv("MPI_LOCALRANKID");
    seat = launched ? (int)strtol(launched, NULL, 10) : 0;
    int possible = launched && run_on(0, 1);
    const int cpu = strstr(scene, "crowded") ? 0 : seat % 2;
    if (possible && !in("bind")) run_on(cpu, cpu);
    setenv("HWLOC_XMLFILE", argv[2], 1);
    if (strstr(scene, "early")) must(selv_device_choose(&SELV_CONTEXT(.backend = "cards"), &early));
    unsetenv("HWLOC_XMLFILE"); /* or MPI would take the made-up node for its own */
    start_mpi(&argc, &argv);
    MPI_Allreduce(MPI_IN_PLACE, &possible, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    setenv("HWLOC_XMLFILE", argv[2], 1);
    test_if(possible, "needs the CPUs 0 and 1, and Open MPI or MPICH", check_scene, argv[3]);
    return done();
}
