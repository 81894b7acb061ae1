/* A process's side of placement: what it requests, what it remembers, and the choice before MPI_Init(). */
#include "backend/registry.h"
#include "backend/threads.h"
#include "base/options.h"
#include "context/context.h"
#include "place/affinity.h"

/* The device that the process last got from Selvage. One that a context merely fell to does not last. */
static struct memory {
    const selv_backend *backend;
    int device, devices;
    char chooser[SELVI_REASON_SIZE]; /* "" unless it lasts */
} memory;
static pthread_mutex_t memory_lock = PTHREAD_MUTEX_INITIALIZER;

static void remember(const selvi_setup *setup, const char *chooser) {
    pthread_mutex_lock(&memory_lock);
    if (setup->backend != &selvi_cpu_backend && (*chooser || !*memory.chooser)) {
        memory = (struct memory){setup->backend, setup->device, setup->devices, ""};
        snprintf(memory.chooser, sizeof memory.chooser, "%s", chooser);
    }
    pthread_mutex_unlock(&memory_lock);
}

/* A context leaves its device current, which must not pass for the program's own choice. */
void selvi_setup_recall(selvi_setup *setup) {
    const selv_backend *const backend = setup->backend;
    const int current = backend->device_current ? backend->device_current(backend->user) : -1;
    pthread_mutex_lock(&memory_lock);
    const struct memory last = memory.backend == backend ? memory : (struct memory){.device = -1};
    pthread_mutex_unlock(&memory_lock);
    const bool own = current >= 0 && current < setup->devices && current != last.device;
    setup->keeps_current = own && current > 0;
    if (setup->device >= 0 || (!own && (!*last.chooser || last.devices != setup->devices))) return;
    setup->implicit = own && current == 0;
    setup->device = own ? current : last.device;
    snprintf(setup->chooser, sizeof setup->chooser, "%s",
             own ? "the program had chosen the device" : last.chooser);
}

/* Partitions that share a PCI id and have no UUID are told apart by their order. */
static uint64_t key_of(const selvi_place_request *request, const char *backend,
                       const selv_device_info *info) {
    uint64_t key = selvi_mix_text(selvi_mix_text(selvi_mix_text(0, backend), info->pci_id), info->uuid);
    for (int s = 0; s < request->count; s++) key += request->sees[s].key == key;
    return key;
}

selv_status selvi_setup_request(const selvi_setup *setup, const selvi_launcher *launcher,
                                selvi_place_request *request) {
    const int count =
        setup->backend == &selvi_cpu_backend ? 0 : SELVI_MIN(setup->devices, SELVI_PLACE_DEVICES);
    *request = (selvi_place_request){.cpus = selvi_cpus_own(),
                                     .fixed = count ? setup->device : -1,
                                     .implicit = count && setup->implicit,
                                     .node_rank = launcher->node_rank,
                                     .node_ranks = launcher->node_ranks};
    for (; request->count < count; request->count++) {
        const int device =
            request->count == count - 1 ? SELVI_MAX(request->count, setup->device) : request->count;
        selv_device_info info;
        const selv_status status = selvi_backend_describe(setup->backend, device, &info);
        if (status) return status;
        selvi_visible_device *const seen = &request->sees[request->count];
        *seen = (selvi_visible_device){.index = device, .key = key_of(request, setup->backend->name, &info)};
        snprintf(seen->pci_id, sizeof seen->pci_id, "%.19s", info.pci_id);
    }
    return SELV_OK;
}

static const char *bind_beside(const selvi_assignment *assignment) {
    if (selvi_cpus_first(&assignment->near) < 0)
        return "; it was not bound, since no CPUs are known to be beside its GPU";
    return selvi_cpus_bind(&assignment->near)
               ? "; it is now bound beside the device"
               : "; it was not bound, since it may not use the CPUs beside the device";
}

static void accept(selvi_setup *setup, const selvi_assignment *assignment) {
    selv_placement *const place = &setup->placement;
    *place = assignment->placement;
    setup->device = SELVI_MAX(place->device, 0);
    *place->reason = 0;
    if (place->device < 0) selvi_append(place->reason, sizeof place->reason, "%s; ", setup->backend_reason);
    if (assignment->released) {
        *setup->chooser = 0;
        selvi_append(place->reason, sizeof place->reason,
                     "device 0 was current, as some MPIs leave it, which counts as no choice; ");
    }
    if (place->device >= 0 && *setup->chooser)
        selvi_append(place->reason, sizeof place->reason, "%s; ", setup->chooser);
    selvi_append(place->reason, sizeof place->reason, "%s",
                 place->device < 0 ? "this rank uses no GPU" : assignment->placement.reason);
    if (setup->bind == SELV_YES && place->device >= 0)
        selvi_append(place->reason, sizeof place->reason, "%s", bind_beside(assignment));
    const selvi_cpus cpus = selvi_cpus_own(), near = selvi_cpus_both(&cpus, &assignment->near);
    selvi_cpus_format(&cpus, place->cpus, sizeof place->cpus);
    if (selvi_cpus_first(&near) < 0) return;
    place->locality = SELV_LOCAL;
    place->distance = 0;
}

void selvi_setup_accept(selvi_setup *setup, const selvi_assignment *assignment) {
    accept(setup, assignment);
    remember(setup, *setup->chooser ? "" : "an earlier context chose the device");
}

selv_status selvi_setup_select(const selvi_setup *setup) {
    const selv_backend *const backend = setup->backend;
    return backend->device_select && !setup->keeps_current
               ? backend->device_select(backend->user, setup->device)
               : SELV_OK;
}

/* Turns the first request into one for each rank of the node, which are taken to see the same devices. Every
 * rank then solves the same problem. */
static bool add_other_ranks(const selvi_launcher *launcher, selvi_place_request *requests) {
    for (int r = launcher->node_ranks - 1; r >= 0; r--) {
        selvi_cpus cpus;
        if (selvi_launcher_cpus(launcher, r, &cpus)) return false;
        requests[r] = requests[0];
        requests[r].cpus = cpus;
        requests[r].node_rank = -1;
    }
    return true;
}

static selv_status place_alone(selvi_setup *setup, const selvi_launcher *launcher, bool with_topology) {
    const bool all_known =
        launcher->masks && setup->device < 0 && launcher->node_ranks <= SELV_MAX_PLANNED_RANKS;
    size_t count = all_known ? (size_t)launcher->node_ranks : 1;
    selvi_place_request *requests = NULL;
    selvi_assignment *assignments = NULL;
    selv_status status = SELVI_NEW(requests, count);
    if (!status) status = SELVI_NEW(assignments, count);
    if (!status) status = selvi_setup_request(setup, launcher, requests);
    if (!status && all_known && !add_other_ranks(launcher, requests)) count = 1;
    if (!status)
        status = with_topology ? selvi_place_here(requests, count, assignments)
                               : selvi_place(NULL, "a context without MPI does not read the topology",
                                             requests, count, assignments);
    const selvi_assignment *const own = status ? NULL : &assignments[count > 1 ? launcher->node_rank : 0];
    if (own && count > 1 && !own->sees_all) /* so the others may see other GPUs */
        status = place_alone(
            setup, &(selvi_launcher){launcher->node_rank, launcher->node_ranks, launcher->source, NULL},
            with_topology);
    else if (own)
        accept(setup, own);
    free(requests);
    free(assignments);
    return status;
}

selv_status selvi_setup_place_alone(selvi_setup *setup) {
    if (setup->device < 0)
        snprintf(setup->chooser, sizeof setup->chooser, "a context without MPI uses the first device");
    setup->device = SELVI_MAX(setup->device, 0);
    const selv_status status = place_alone(setup, &(selvi_launcher){0}, setup->bind == SELV_YES);
    if (status) return status;
    remember(setup, "");
    selvi_threads_share(selvi_cpus_estimate_share(selvi_launcher_read().node_ranks), false);
    return SELV_OK;
}

static void name_launcher(selvi_setup *setup, const selvi_launcher *launcher) {
    if (*setup->chooser) return;
    if (launcher->source)
        snprintf(setup->chooser, sizeof setup->chooser, "selv_device_choose() went by %s=%d",
                 launcher->source, launcher->node_rank);
    else
        snprintf(setup->chooser, sizeof setup->chooser,
                 "selv_device_choose() found no launcher's local rank");
}

selv_status selv_device_choose(const selv_context_options *options, selv_placement *placement) {
    selvi_launcher launcher = selvi_launcher_read();
    selvi_setup setup;
    if (!launcher.source) launcher = (selvi_launcher){.node_ranks = 1};
    selv_status status = selvi_setup_read(options, &setup);
    if (status) return SELVI_RESULT(status);
    name_launcher(&setup, &launcher);
    status = place_alone(&setup, &launcher, true);
    name_launcher(&setup, &launcher); /* if an implicit device has been released */
    setup.keeps_current = false;
    if (!status) status = selvi_setup_select(&setup);
    if (!status) remember(&setup, setup.chooser);
    return SELVI_RESULT(status || !placement ? status : SELVI_WRITE(placement, &setup.placement));
}

selv_status selv_context_placement(const selv_context *context, selv_placement *placement) {
    return SELVI_RESULT(context ? SELVI_WRITE(placement, &context->placement) : SELVI_GIVEN(context));
}
