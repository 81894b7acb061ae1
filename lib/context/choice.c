/* A process's side of placement: what it requests, what it remembers, and the choice before MPI_Init(). */
#include "backend/registry.h"
#include "base/options.h"
#include "context/context.h"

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
    const struct memory last = memory.backend == backend && memory.devices == setup->devices
                                   ? memory
                                   : (struct memory){.device = -1};
    pthread_mutex_unlock(&memory_lock);
    const bool own = current >= 0 && current < setup->devices && current != last.device;
    if (!own && !*last.chooser) return;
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

selv_status selvi_setup_request(const selvi_setup *setup, int node_rank, selvi_place_request *request) {
    const int count =
        setup->backend == &selvi_cpu_backend ? 0 : SELVI_MIN(setup->devices, SELVI_PLACE_DEVICES);
    *request = (selvi_place_request){
        .cpus = selvi_cpus_own(), .fixed = count ? setup->device : -1, .node_rank = node_rank};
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

static selv_status place_alone(selvi_setup *setup, int node_rank, bool with_topology) {
    selvi_place_request *request = NULL;
    selvi_assignment assignment;
    selv_status status = SELVI_NEW(request, 1);
    if (!status) status = selvi_setup_request(setup, node_rank, request);
    if (!status)
        status = with_topology ? selvi_place_here(request, 1, &assignment)
                               : selvi_place(NULL, "a context without MPI does not read the topology",
                                             request, 1, &assignment);
    if (!status) accept(setup, &assignment);
    free(request);
    return status;
}

selv_status selvi_setup_place_alone(selvi_setup *setup) {
    if (setup->device < 0) snprintf(setup->chooser, sizeof setup->chooser, "the first device is taken");
    setup->device = SELVI_MAX(setup->device, 0);
    const selv_status status = place_alone(setup, 0, setup->bind == SELV_YES);
    if (!status) remember(setup, "");
    return status;
}

selv_status selv_device_choose(const selv_context_options *options, selv_placement *placement) {
    const char *source = NULL;
    const int node_rank = selvi_launcher_rank(&source);
    selvi_setup setup;
    selv_status status = selvi_setup_read(options, &setup);
    if (status) return SELVI_RESULT(status);
    if (!*setup.chooser && node_rank >= 0)
        snprintf(setup.chooser, sizeof setup.chooser, "selv_device_choose() went by %s=%d", source,
                 node_rank);
    else if (!*setup.chooser)
        snprintf(setup.chooser, sizeof setup.chooser, "selv_device_choose() found no launcher's local rank");
    status = place_alone(&setup, SELVI_MAX(node_rank, 0), true);
    if (!status && setup.backend->device_select)
        status = setup.backend->device_select(setup.backend->user, setup.device);
    if (!status) remember(&setup, setup.chooser);
    return SELVI_RESULT(status || !placement ? status : SELVI_WRITE(placement, &setup.placement));
}

selv_status selv_context_placement(const selv_context *context, selv_placement *placement) {
    return SELVI_RESULT(context ? SELVI_WRITE(placement, &context->placement) : SELVI_GIVEN(context));
}
