#include "mpi/handshake.h"

#include <math.h>
#include <string.h>

/* A control message that has arrived and has not been taken. */
typedef struct selvi_kept_control {
    struct selvi_kept_control *next;
    selvi_control control;
} selvi_kept_control;

/* Where threads may call MPI at once, another may yet make the call that the neighbour waits for. */
selvi_wait selvi_wait_begin(selvi_world *world) {
    const double usual = 0.25, timeout = world->check_timeout > 0 ? world->check_timeout : INFINITY;
    int threading = MPI_THREAD_SINGLE;
    MPI_Query_thread(&threading);
    return (selvi_wait){.own = (uint64_t)world->rank << 32 | ++world->inbox.calls,
                        .passed = SELVI_NO_LABEL,
                        .deadline = selvi_seconds() + (threading == MPI_THREAD_MULTIPLE ? timeout : usual)};
}

static bool is_for(const selvi_control *control, selvi_endpoint reader) {
    return control->author.rank == reader.rank && control->author.tag == reader.tag &&
           control->author.sending != reader.sending;
}

/* A label is only an update to the request that it follows. The caller holds the lock. */
static void keep(selvi_inbox *inbox, selvi_kept_control *arrived) {
    const selvi_endpoint author = arrived->control.author;
    selvi_kept_control **link = &inbox->first;
    for (; *link; link = &(*link)->next) {
        if (arrived->control.kind == SELVI_CONTROL_LABEL &&
            is_for(&(*link)->control, (selvi_endpoint){author.rank, author.tag, !author.sending}))
            (*link)->control.label = arrived->control.label;
    }
    if (arrived->control.kind == SELVI_CONTROL_LABEL)
        free(arrived);
    else
        *link = arrived;
}

/* Without memory for a control message, it stays with MPI until the next time. */
selv_status selvi_inbox_collect(selvi_world *world) {
    selv_status status = SELV_OK;
    pthread_mutex_lock(&world->inbox.lock);
    for (int found = 1; !status && found;) {
        MPI_Status envelope;
        selvi_kept_control *arrived = NULL;
        status = SELVI_MPI(MPI_Iprobe, MPI_ANY_SOURCE, SELVI_TAG_CONTROL, world->comm, &found, &envelope);
        if (status || !found || SELVI_NEW(arrived, 1)) break;
        status = SELVI_MPI(MPI_Recv, &arrived->control, sizeof arrived->control, MPI_BYTE,
                           envelope.MPI_SOURCE, SELVI_TAG_CONTROL, world->comm, MPI_STATUS_IGNORE);
        keep(&world->inbox, arrived);
    }
    pthread_mutex_unlock(&world->inbox.lock);
    return status;
}

/* MPI need not buffer even a short message, so the neighbour's control messages are taken in meanwhile. */
selv_status selvi_control_send(selvi_world *world, selvi_endpoint from, selvi_control *control) {
    MPI_Request request = MPI_REQUEST_NULL;
    control->author.rank = world->rank;
    control->author.tag = from.tag;
    control->author.sending = from.sending;
    const size_t bytes = offsetof(selvi_control, failure.cause) + strlen(control->failure.cause) + 1;
    selv_status status = SELVI_MPI(MPI_Isend, control, (int)bytes, MPI_BYTE, from.rank, SELVI_TAG_CONTROL,
                                   world->comm, &request);
    for (int sent = 0; !status && !sent;) {
        status = SELVI_MPI(MPI_Test, &request, &sent, MPI_STATUS_IGNORE);
        if (!status && !sent) status = selvi_inbox_collect(world);
    }
    return status;
}

static bool take_if(selvi_inbox *inbox, const selvi_endpoint *reader, selvi_wait_label most,
                    selvi_control *control) {
    pthread_mutex_lock(&inbox->lock);
    selvi_kept_control **link = &inbox->first;
    while (*link &&
           !(reader ? is_for(&(*link)->control, *reader)
                    : (*link)->control.kind == SELVI_CONTROL_REQUEST && (*link)->control.label <= most))
        link = &(*link)->next;
    selvi_kept_control *const found = *link;
    if (found) *link = found->next;
    pthread_mutex_unlock(&inbox->lock);
    if (!found) return false;
    *control = found->control;
    free(found);
    return true;
}

bool selvi_control_take(selvi_world *world, selvi_endpoint reader, selvi_control *control) {
    return take_if(&world->inbox, &reader, 0, control);
}

void selvi_inbox_drop_requests(selvi_world *world, int rank) {
    selvi_inbox_collect(world);
    pthread_mutex_lock(&world->inbox.lock);
    for (selvi_kept_control **link = &world->inbox.first; *link;) {
        selvi_kept_control *const it = *link;
        if (it->control.author.rank != rank) {
            link = &it->next;
            continue;
        }
        *link = it->next;
        free(it);
    }
    pthread_mutex_unlock(&world->inbox.lock);
}

/* Each rank of the circle passes on its least label, so none has one above that which has gone round. Their
 * last labels may never be received, and so the communicator must not be freed. */
selv_status selvi_refuse_circle(selvi_world *world, selvi_wait_label label, selvi_wait *wait) {
    selv_status status = SELV_OK;
    for (selvi_control request;
         !status && !wait->has_refused && take_if(&world->inbox, NULL, label, &request);) {
        const selvi_endpoint answering = {request.author.rank, request.author.tag, !request.author.sending};
        selvi_tag_retire(world, SELVI_TAG_CONTROL);
        status = selvi_control_send(world, answering,
                                    &(selvi_control){.kind = SELVI_CONTROL_REFUSAL, .label = label});
    }
    wait->has_refused = true;
    return status;
}

/* The label of a rank that waits outside the circle comes twice: from that rank, and round the circle. */
selv_status selvi_wait_for_circle(selvi_world *world, selvi_endpoint waiting, selvi_wait *wait) {
    if (wait->has_refused || selvi_seconds() < wait->deadline) return SELV_OK;
    selvi_wait_label least = wait->own;
    bool twice = false, matched = false;
    pthread_mutex_lock(&world->inbox.lock);
    for (const selvi_kept_control *it = world->inbox.first; it; it = it->next) {
        matched |= is_for(&it->control, waiting);
        if (it->control.kind != SELVI_CONTROL_REQUEST || it->control.label > least) continue;
        twice = it->control.label == least;
        least = it->control.label;
    }
    pthread_mutex_unlock(&world->inbox.lock);
    if (matched || (!twice && least == wait->passed)) return SELV_OK;
    if (twice) return selvi_refuse_circle(world, least, wait);
    wait->passed = least;
    return selvi_control_send(world, waiting, &(selvi_control){.kind = SELVI_CONTROL_LABEL, .label = least});
}

bool selvi_inbox_close(selvi_inbox *inbox) {
    const bool clean = !inbox->first;
    for (selvi_kept_control *it = inbox->first, *next = NULL; it; it = next) {
        next = it->next;
        free(it);
    }
    pthread_mutex_destroy(&inbox->lock);
    return clean;
}
