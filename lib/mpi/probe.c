#include "mpi/probe.h"

#include "map.h"
#include "move/runner.h"

#include <string.h>
#include <unistd.h>

/* No byte is 0 or 0xff, which fresh memory holds. */
static selvi_probe new_probe(size_t room) {
    selvi_probe probe = {.count = (int)SELVI_MIN(room, sizeof probe.bytes)};
    uint64_t hash = selvi_mix((uint64_t)getpid(), (int64_t)(1e9 * selvi_seconds()));
    for (int n = 0; n < probe.count; n++) probe.bytes[n] = (uint8_t)(1 + (hash = selvi_mix(hash, n)) % 254);
    return probe;
}

selv_status selvi_probe_write(selv_context *context, selv_span mapped, selvi_probe *probe) {
    const selvi_probe made = new_probe(mapped.bytes);
    const selvi_map_field field = {
        {.base = (char *)mapped.start, .step = 1}, {.step = 1}, made.count, .word = 1};
    selvi_map_job job = {{1, 1, 1, 1, 1, 1}, 1, .fields = {field}};
    for (int n = 0; n < made.count; n++) job.values[n] = made.bytes[n];
    selvi_runner runner = {context, context->device.utility, .touched = {&mapped, 1, 0}};
    selv_status status = selvi_runner_run(&runner, selvi_map_work(&job), selvi_box_line(1));
    if (!status) status = selvi_stream_synchronize(runner.stream);
    if (!status) *probe = made;
    return status;
}

selv_status selvi_probe_read(selv_context *context, const char *start, const selvi_probe *probe,
                             bool *arrived) {
    uint8_t found[sizeof probe->bytes] = {0};
    selv_stream *const stream = context->device.utility;
    selv_status status = selvi_stream_copy(stream, found, start, (size_t)probe->count, SELV_DEVICE_TO_HOST);
    if (!status) status = selvi_stream_synchronize(stream);
    *arrived = memcmp(found, probe->bytes, (size_t)probe->count) == 0;
    return status;
}

/* What a rank passes to its neighbours in the node's ring. */
typedef struct offer {
    uint64_t backend; /* 0 if it has nothing to map */
    selv_share_key key;
    selvi_probe probe;
} offer;

static selv_status pass(MPI_Comm node, const selvi_world *world, int step, const offer *ours, offer *theirs) {
    const int ranks = world->node_ranks;
    return SELVI_MPI(MPI_Sendrecv, ours, sizeof *ours, MPI_BYTE, (world->node_rank + ranks + step) % ranks, 0,
                     theirs, sizeof *theirs, MPI_BYTE, (world->node_rank + ranks - step) % ranks, 0, node,
                     MPI_STATUS_IGNORE);
}

static selv_status write_through_mapping(selv_context *context, const selv_share_key *key,
                                         selvi_probe *probe) {
    const selvi_device *const device = &context->device;
    void *start = NULL;
    selv_status status = device->ops->map(device->state, key, selvi_page_size(), &start);
    if (status) return status;
    status = selvi_probe_write(context, (selv_span){start, selvi_page_size()}, probe);
    device->ops->unmap(device->state, start, selvi_page_size());
    return status;
}

/* Gives MPI's status. `*trouble` is what went wrong with this rank's part. */
static selv_status try_ring(const selvi_world *world, selv_context *context, MPI_Comm node,
                            selv_status *trouble) {
    const selvi_device *const device = &context->device;
    offer ours, theirs;
    void *page = NULL;
    bool arrived = true;
    memset(&ours, 0, sizeof ours);
    if (device->ops->share && !selvi_host_reaches(device, SELV_SPACE_DEVICE)) {
        *trouble = device->ops->share(device->state, selvi_page_size(), &page, &ours.key);
        if (!*trouble) ours.backend = selvi_mix_text(0, device->ops->name);
    }
    selv_status status = pass(node, world, 1, &ours, &theirs);
    if (!status && ours.backend && theirs.backend == ours.backend)
        *trouble = write_through_mapping(context, &theirs.key, &ours.probe);
    if (!status) status = pass(node, world, -1, &ours, &theirs);
    if (!status && !*trouble && theirs.probe.count)
        *trouble = selvi_probe_read(context, page, &theirs.probe, &arrived);
    if (!*trouble && !arrived) *trouble = SELVI_FAIL(SELV_ERR_DEVICE, SELVI_LOST_WRITES);
    if (ours.backend) device->ops->unshare(device->state, page, selvi_page_size(), &ours.key);
    return status;
}

/* Gives all ranks of a communicator the reason of the lowest that has one. */
static selv_status spread_reason(MPI_Comm comm, char reason[SELVI_REASON_SIZE]) {
    int first = 0;
    MPI_Comm_rank(comm, &first);
    if (!*reason) first = INT32_MAX;
    const selv_status status = SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm);
    return status || first == INT32_MAX
               ? status
               : SELVI_MPI(MPI_Bcast, reason, SELVI_REASON_SIZE, MPI_CHAR, first, comm);
}

selv_status selvi_probe_node(selvi_world *world, selv_context *context, MPI_Comm node) {
    if (!world->gpu_aware || !world->any_device) return SELV_OK;
    char reason[SELVI_REASON_SIZE] = "";
    selv_status trouble = SELV_OK,
                status = world->node_ranks > 1 ? try_ring(world, context, node, &trouble) : SELV_OK;
    if (trouble) selvi_append(reason, sizeof reason, "on rank %d, %s", world->rank, selvi_cause());
    if (!status) status = spread_reason(node, reason);
    for (int n = 0; *reason && n < world->node_ranks; n++)
        world->local_ranks[n].staged = n != world->node_rank;
    if (!status && world->node_ranks < world->ranks) status = spread_reason(world->comm, reason);
    if (status || !*reason) return status;
    world->stages_on_node = true;
    selvi_append(
        world->gpu_aware_reason, sizeof world->gpu_aware_reason,
        ", but some ranks of a node cannot map each other's memory, so their messages are staged (%s)",
        reason);
    return SELV_OK;
}
