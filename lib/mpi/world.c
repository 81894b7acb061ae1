#include "mpi/world.h"

#include "base/cleanup.h"
#include "base/options.h"
#include "mpi/departure.h"
#include "mpi/nccl.h"
#include "mpi/node.h"
#include "mpi/probe.h"
#include "mpi/profile.h"

#include <selvage/mpi.h>

selv_status selvi_world_of(const selv_context *context, selvi_world **world) {
    if (!context) return SELVI_GIVEN(context);
    *world = (selvi_world *)context->attachment;
    return *world ? SELV_OK
                  : SELVI_INVALID("the context has no MPI: create it with selv_context_create_mpi()");
}

selv_status selvi_world_for_collective(const selv_context *context, selvi_world **world) {
    const selv_status status = selvi_world_of(context, world);
    if (status) return status;
    (*world)->interrupted = false;
    if ((*world)->detached) return SELVI_FAIL(SELV_ERR_STATE, "the context has been destroyed");
    if ((*world)->abandoned)
        return SELVI_FAIL(SELV_ERR_STATE,
                          "the ranks were found in different calls, so the context can only be destroyed");
    return selvi_mpi_running() ? SELV_OK : SELVI_FAIL(SELV_ERR_STATE, "MPI has been finalised");
}

static bool is_free(const selvi_world *world, int value) {
    return value >= SELVI_OWN_TAGS && !(world->held[value / 8] >> value % 8 & 1);
}

static bool is_clean(const selvi_world *world, int value) {
    return is_free(world, value) && !(world->retired[value / 8] >> value % 8 & 1);
}

static selv_status no_tag_is_left(void) {
    return SELVI_FAIL(SELV_ERR_OVERFLOW, "a context can have %d exchanges, counting any that have broken",
                      SELVI_EXCHANGE_TAGS - SELVI_OWN_TAGS);
}

selv_status selvi_tag_peek(const selvi_world *world, int *value) {
    for (int step = 1; step <= SELVI_EXCHANGE_TAGS; step++) {
        *value = (world->last_tag + step) % SELVI_EXCHANGE_TAGS;
        if (is_free(world, *value)) return SELV_OK;
    }
    return no_tag_is_left();
}

selv_status selvi_tag_agree(const selvi_world *world, int *value) {
    int steps = 0;
    for (int agreed = -1; steps != agreed;) {
        agreed = steps;
        while (steps < SELVI_EXCHANGE_TAGS && !is_clean(world, (*value + steps) % SELVI_EXCHANGE_TAGS))
            steps++;
        if (SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, &steps, 1, MPI_INT, MPI_MAX, world->comm))
            return SELV_ERR_MPI;
    }
    *value = (*value + steps) % SELVI_EXCHANGE_TAGS;
    return steps < SELVI_EXCHANGE_TAGS ? SELV_OK : no_tag_is_left();
}

void selvi_tag_retire(selvi_world *world, int tag) {
    world->retired[tag / 8] |= (uint8_t)(1U << tag % 8);
}

static bool any_retired(const selvi_world *world) {
    for (size_t n = 0; n < SELVI_LENGTH(world->retired); n++) {
        if (world->retired[n]) return true;
    }
    return false;
}

void selvi_tag_reserve(selvi_world *world, int tag) {
    world->held[tag / 8] |= (uint8_t)(1U << tag % 8);
}

void selvi_tag_take(selvi_world *world, int tag) {
    selvi_tag_reserve(world, tag);
    world->held_count++;
    world->rounds[tag] = 0;
    world->last_tag = tag;
}

static void close_if_unused(selvi_world *world) {
    if (!world->detached || world->held_count) return;
    if (!selvi_inbox_close(&world->inbox) || world->abandoned) selvi_tag_retire(world, SELVI_TAG_CONTROL);
    selvi_node_unmap(world);
    if (world->query.serial && world->query_request != MPI_REQUEST_NULL && selvi_mpi_running())
        MPI_Request_free(&world->query_request);
    free(world->local_ranks);
    world->closed = true;
    /* MPI would hand its leftover messages to the next communicator that it makes. */
    selvi_departure_release(world->departure, !any_retired(world));
}

void selvi_tag_return(selvi_world *world, int tag) {
    world->held[tag / 8] &= (uint8_t) ~(1U << tag % 8);
    world->held_count--;
    close_if_unused(world);
}

static void detach(selvi_attachment *attachment, bool waits) {
    selvi_world *const world = (selvi_world *)attachment;
    selvi_world_end_profile(world, waits);
    if (world->ghost_fills) world->destroy_ghost_fills(world);
    /* The neighbours' streams may be waiting, and NCCL's own end is collective. */
    if (world->nccl && selvi_cleaning_up()) selvi_nccl_abort(world->nccl, selvi_mpi_running());
    world->detached = true;
    selvi_departure_start(world->departure, true);
    if (selvi_mpi_running()) MPI_Comm_free(&world->post);
    close_if_unused(world);
}

static void close_attachment(selvi_attachment *attachment) {
    selvi_nccl_close((selvi_world *)attachment);
}

static selv_status duplicate(MPI_Comm comm, selvi_world *world) {
    int inter = 0;
    if (!selvi_mpi_running())
        return SELVI_FAIL(SELV_ERR_STATE, "MPI is not initialised, or has been finalised");
    if (comm == MPI_COMM_NULL) return SELVI_INVALID("comm is MPI_COMM_NULL");
    MPI_Comm_test_inter(comm, &inter);
    if (inter) return SELVI_INVALID("comm is an intercommunicator");
    if (SELVI_MPI(MPI_Comm_dup, comm, &world->comm)) return SELV_ERR_MPI;
    MPI_Comm_set_errhandler(world->comm, MPI_ERRORS_RETURN);
    if (SELVI_MPI(MPI_Comm_dup, world->comm, &world->post)) {
        MPI_Comm_free(&world->comm);
        return SELV_ERR_MPI;
    }
    MPI_Comm_rank(world->comm, &world->rank);
    MPI_Comm_size(world->comm, &world->ranks);
    return SELV_OK;
}

/* A rank that has found no GPU would hold up all the others, in silence. */
static selv_status compare_backends(selvi_world *world, const selvi_setup *setup) {
    const bool on_host = setup->backend->flags & SELV_BACKEND_HOST_MEMORY;
    int first = on_host ? world->ranks : world->rank;
    const selv_status status =
        SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, world->comm);
    world->any_device = first < world->ranks;
    if (status || !world->any_device || !on_host || setup->backend_named) return status;
    return SELVI_FAIL(SELV_ERR_MISMATCH,
                      "rank %d has a GPU, but this rank would run on the CPU, because %s; if that is meant, "
                      "set SELV_BACKEND=cpu for it",
                      first, setup->backend_reason);
}

/* Threads that exchange at once may queue their waits and signals in different orders on two ranks. That
 * deadlocks if their streams share a queue of the hardware. */
static bool streams_signal(const selvi_device *device, selv_choice choice) {
    int threading = MPI_THREAD_MULTIPLE;
    MPI_Query_thread(&threading);
    if (!device->can.flags || choice) return device->can.flags && choice == SELV_YES;
    return device->can.flags->by_default && threading != MPI_THREAD_MULTIPLE;
}

static selv_status open_on_node(selvi_world *world, selvi_setup *setup, const selvi_facts *facts,
                                selv_context **context) {
    MPI_Comm node = MPI_COMM_NULL;
    const selvi_failure mixed = selvi_failure_of(compare_backends(world, setup));
    selv_status status = selvi_node_open(world, &node);
    if (!status) status = selvi_place_on_node(world, node, setup);
    if (!status) status = selvi_failure_raise(&mixed);
    if (!status) status = selvi_context_open(setup, context);
    if (!status) (*context)->flag_pages.attaches = streams_signal(&(*context)->device, setup->stream_ordered);
    if (!status) status = selvi_setup_select(setup);
    status = selvi_agree(world, status, facts);
    if (!status) status = selvi_decide_awareness(world, setup->backend, setup->gpu_aware_mpi);
    if (!status) status = selvi_probe_node(world, *context, node);
    if (node != MPI_COMM_NULL) MPI_Comm_free(&node);
    return status;
}

static selv_status open_everywhere(selvi_world *world, const selv_context_options *options,
                                   selv_status status, selv_context **context) {
    selvi_facts facts = selvi_facts_of("selv_context_create_mpi");
    selvi_setup setup = {0};
    if (!status) status = selvi_setup_read(options, &setup);
    world->checked = setup.check == SELV_YES;
    world->check_timeout = setup.check_timeout;
    selvi_fact_hashed(&facts, "SELV_CHECK", world->checked);
    selvi_fact_hashed(&facts, "SELV_PROFILE", setup.profile == SELV_YES);
    status = selvi_agree(world, status, &facts);
    return status ? status : open_on_node(world, &setup, &facts, context);
}

selv_status selv_context_create_mpi(MPI_Comm comm, const selv_context_options *options,
                                    selv_context **context) {
    selvi_world world = {.attachment = {detach, close_attachment}}, *kept = NULL;
    selv_context *made = NULL;
    selv_status status = duplicate(comm, &world);
    if (status) return SELVI_RESULT(status);
    status = context ? SELVI_NEW(kept, 1) : SELVI_GIVEN(context);
    if (!status) status = selvi_departure_create(world.comm, kept, &world.departure);
    status = open_everywhere(&world, options, status, &made);
    if (status) {
        SELVI_RESULT(status);
        selvi_context_release(made);
        selvi_departure_start(world.departure, false);
        selvi_departure_release(world.departure, false);
        MPI_Comm_free(&world.comm);
        MPI_Comm_free(&world.post);
        free(world.local_ranks);
        free(kept);
        return status;
    }
    *kept = world;
    kept->context = made;
    pthread_mutex_init(&kept->inbox.lock, NULL);
    made->attachment = &kept->attachment;
    selvi_world_start_profile(kept);
    selvi_context_list(made);
    *context = made;
    return SELV_OK;
}

selv_status selv_context_query_mpi(const selv_context *context, selv_mpi_info *info) {
    selvi_world *world = NULL;
    const selv_status status = selvi_world_of(context, &world);
    if (status) return SELVI_RESULT(status);
    const selv_mpi_info ours = {.rank = world->rank,
                                .ranks = world->ranks,
                                .node_rank = world->node_rank,
                                .node_ranks = world->node_ranks,
                                .node_leader = world->local_ranks[0].rank,
                                .gpu_aware = world->gpu_aware,
                                .gpu_aware_reason = world->gpu_aware_reason};
    return SELVI_RESULT(SELVI_WRITE(info, &ours));
}
