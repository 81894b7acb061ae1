#include "mpi/handshake.h"

#include <math.h>
#include <string.h>

/* A note that has arrived and has not been taken. */
typedef struct selvi_kept_note {
    struct selvi_kept_note *next;
    selvi_note note;
} selvi_kept_note;

/* Where threads may call MPI at once, another may yet make the call that the peer waits for. */
selvi_wait selvi_wait_begin(selvi_world *world) {
    const double usual = 0.25, timeout = world->check_timeout > 0 ? world->check_timeout : INFINITY;
    int threading = MPI_THREAD_SINGLE;
    MPI_Query_thread(&threading);
    return (selvi_wait){.own = (uint64_t)world->rank << 32 | ++world->notes.calls,
                        .passed = SELVI_NO_LABEL,
                        .patience = selvi_seconds() + (threading == MPI_THREAD_MULTIPLE ? timeout : usual)};
}

static bool is_for(const selvi_note *note, selvi_endpoint reader) {
    return note->author.peer == reader.peer && note->author.tag == reader.tag &&
           note->author.sending != reader.sending;
}

/* A label is only an update to the request that it follows. The caller holds the lock. */
static void keep(selvi_notes *notes, selvi_kept_note *arrived) {
    const selvi_endpoint author = arrived->note.author;
    selvi_kept_note **link = &notes->first;
    for (; *link; link = &(*link)->next) {
        if (arrived->note.kind == SELVI_NOTE_LABEL &&
            is_for(&(*link)->note, (selvi_endpoint){author.peer, author.tag, !author.sending}))
            (*link)->note.label = arrived->note.label;
    }
    if (arrived->note.kind == SELVI_NOTE_LABEL)
        free(arrived);
    else
        *link = arrived;
}

/* Without memory for a note, it stays with MPI until the next time. */
selv_status selvi_notes_collect(selvi_world *world) {
    selv_status status = SELV_OK;
    pthread_mutex_lock(&world->notes.lock);
    for (int found = 1; !status && found;) {
        MPI_Status envelope;
        selvi_kept_note *arrived = NULL;
        status = SELVI_MPI(MPI_Iprobe, MPI_ANY_SOURCE, SELVI_TAG_NOTES, world->comm, &found, &envelope);
        if (status || !found || SELVI_NEW(arrived, 1)) break;
        status = SELVI_MPI(MPI_Recv, &arrived->note, sizeof arrived->note, MPI_BYTE, envelope.MPI_SOURCE,
                           SELVI_TAG_NOTES, world->comm, MPI_STATUS_IGNORE);
        keep(&world->notes, arrived);
    }
    pthread_mutex_unlock(&world->notes.lock);
    return status;
}

/* MPI need not buffer even a short message, so the peer's notes are taken in meanwhile. */
selv_status selvi_note_send(selvi_world *world, selvi_endpoint from, selvi_note *note) {
    MPI_Request request = MPI_REQUEST_NULL;
    note->author.peer = world->rank;
    note->author.tag = from.tag;
    note->author.sending = from.sending;
    const size_t bytes = offsetof(selvi_note, failure.cause) + strlen(note->failure.cause) + 1;
    selv_status status =
        SELVI_MPI(MPI_Isend, note, (int)bytes, MPI_BYTE, from.peer, SELVI_TAG_NOTES, world->comm, &request);
    for (int sent = 0; !status && !sent;) {
        status = SELVI_MPI(MPI_Test, &request, &sent, MPI_STATUS_IGNORE);
        if (!status && !sent) status = selvi_notes_collect(world);
    }
    return status;
}

static bool take_if(selvi_notes *notes, const selvi_endpoint *reader, selvi_wait_label most,
                    selvi_note *note) {
    pthread_mutex_lock(&notes->lock);
    selvi_kept_note **link = &notes->first;
    while (*link && !(reader ? is_for(&(*link)->note, *reader)
                             : (*link)->note.kind == SELVI_NOTE_REQUEST && (*link)->note.label <= most))
        link = &(*link)->next;
    selvi_kept_note *const found = *link;
    if (found) *link = found->next;
    pthread_mutex_unlock(&notes->lock);
    if (!found) return false;
    *note = found->note;
    free(found);
    return true;
}

bool selvi_note_take(selvi_world *world, selvi_endpoint reader, selvi_note *note) {
    return take_if(&world->notes, &reader, 0, note);
}

/* Each rank of the circle passes on its least label, so none has one above that which has gone round. Their
 * last labels may never be received, and so the communicator must not be freed. */
selv_status selvi_refuse_circle(selvi_world *world, selvi_wait_label label, selvi_wait *wait) {
    selv_status status = SELV_OK;
    for (selvi_note request;
         !status && !wait->has_refused && take_if(&world->notes, NULL, label, &request);) {
        const selvi_endpoint answering = {request.author.peer, request.author.tag, !request.author.sending};
        selvi_tag_spoil(world, SELVI_TAG_NOTES);
        status = selvi_note_send(world, answering, &(selvi_note){.kind = SELVI_NOTE_REFUSAL, .label = label});
    }
    wait->has_refused = true;
    return status;
}

/* The label of a rank that waits outside the circle comes twice: from that rank, and round the circle. */
selv_status selvi_wait_for_circle(selvi_world *world, selvi_endpoint waiting, selvi_wait *wait) {
    if (wait->has_refused || selvi_seconds() < wait->patience) return SELV_OK;
    selvi_wait_label least = wait->own;
    bool twice = false, matched = false;
    pthread_mutex_lock(&world->notes.lock);
    for (const selvi_kept_note *it = world->notes.first; it; it = it->next) {
        matched |= is_for(&it->note, waiting);
        if (it->note.kind != SELVI_NOTE_REQUEST || it->note.label > least) continue;
        twice = it->note.label == least;
        least = it->note.label;
    }
    pthread_mutex_unlock(&world->notes.lock);
    if (matched || (!twice && least == wait->passed)) return SELV_OK;
    if (twice) return selvi_refuse_circle(world, least, wait);
    wait->passed = least;
    return selvi_note_send(world, waiting, &(selvi_note){.kind = SELVI_NOTE_LABEL, .label = least});
}

bool selvi_notes_close(selvi_notes *notes) {
    const bool clean = !notes->first;
    for (selvi_kept_note *it = notes->first, *next = NULL; it; it = next) {
        next = it->next;
        free(it);
    }
    pthread_mutex_destroy(&notes->lock);
    return clean;
}
