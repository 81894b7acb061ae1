#include "mpi/departure.h"

#include "mpi/stall.h"

#include <string.h>

typedef enum departure_state { PRESENT, LEAVING, LEFT } departure_state;

struct selvi_departure {
    selvi_departure *next;
    departure_state state;
    bool released, frees;
    bool gone; /* this rank sends no more, which exchanges that outlive their context may still do */
    MPI_Comm comm;
    const selvi_world *world;
    int count_tag;
    selvi_agreement agreement;
    uint32_t rounds[SELVI_EXCHANGE_TAGS]; /* the world's, once this rank is gone */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static selvi_departure *first;
static int keyval = MPI_KEYVAL_INVALID;

static void start(selvi_departure *it) {
    const selvi_facts facts = {.leaving = true};
    it->count_tag = selvi_count_tag(it->world->agreements);
    it->state = selvi_agreement_start(&it->agreement, it->comm, SELV_OK, &facts) ? LEFT : LEAVING;
}

static void keep_last_rounds(selvi_departure *it) {
    if (!it->gone && it->state == LEAVING) memcpy(it->rounds, it->world->rounds, sizeof it->rounds);
    it->gone = true;
}

/* A rank that migrates joins the agreement only once its counts have been taken. */
static void advance(selvi_departure *it) {
    MPI_Message message = MPI_MESSAGE_NULL;
    int over = 1, found = 0;
    int64_t count = 0;
    MPI_Test(&it->agreement.request, &over, MPI_STATUS_IGNORE);
    if (over) it->state = LEFT;
    if (!over) MPI_Improbe(MPI_ANY_SOURCE, it->count_tag, it->comm, &found, &message, MPI_STATUS_IGNORE);
    if (found) MPI_Mrecv(&count, 1, MPI_INT64_T, &message, MPI_STATUS_IGNORE);
    if (!over && it->gone && selvi_stall_answer_when_gone(it->comm, it->rounds)) it->frees = false;
}

bool selvi_departures_poll(void) {
    bool any = false;
    pthread_mutex_lock(&lock);
    for (selvi_departure **link = &first; *link;) {
        selvi_departure *const it = *link;
        if (it->state == LEAVING) advance(it);
        any |= it->state == LEAVING;
        if (it->state == LEFT && it->released) {
            *link = it->next;
            if (it->frees) MPI_Comm_free(&it->comm);
            MPI_Free_mem(it);
        } else {
            link = &it->next;
        }
    }
    pthread_mutex_unlock(&lock);
    return any;
}

/* MPI_Finalize() calls this first, while all of MPI still works. Contexts may outlive it, and then touch no
 * departure. */
static int leave_all(SELV_UNUSED_ MPI_Comm comm, SELV_UNUSED_ int key, SELV_UNUSED_ void *value,
                     SELV_UNUSED_ void *extra) {
    pthread_mutex_lock(&lock);
    for (selvi_departure *it = first; it; it = it->next) {
        if (it->state == PRESENT) start(it);
        keep_last_rounds(it);
    }
    pthread_mutex_unlock(&lock);
    while (selvi_departures_poll()) continue;
    return MPI_SUCCESS;
}

selv_status selvi_departure_create(MPI_Comm comm, const selvi_world *world, selvi_departure **departure) {
    selvi_departure *made = NULL;
    selv_status status = SELV_OK;
    pthread_mutex_lock(&lock);
    if (keyval == MPI_KEYVAL_INVALID) {
        status = SELVI_MPI(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, leave_all, &keyval, NULL);
        if (!status) status = SELVI_MPI(MPI_Comm_set_attr, MPI_COMM_SELF, keyval, NULL);
    }
    if (!status) status = SELVI_MPI(MPI_Alloc_mem, sizeof *made, MPI_INFO_NULL, &made);
    if (!status) {
        *made = (selvi_departure){first, PRESENT, .comm = comm, .world = world};
        *departure = first = made;
    }
    pthread_mutex_unlock(&lock);
    return status;
}

void selvi_departure_start(selvi_departure *departure, bool needed) {
    if (!departure || !selvi_mpi_running()) return;
    pthread_mutex_lock(&lock);
    if (departure->state == PRESENT && needed) start(departure);
    if (departure->state == PRESENT) departure->state = LEFT;
    pthread_mutex_unlock(&lock);
}

void selvi_departure_release(selvi_departure *departure, bool frees) {
    if (!departure || !selvi_mpi_running()) return;
    pthread_mutex_lock(&lock);
    keep_last_rounds(departure);
    departure->released = true;
    departure->frees = frees;
    pthread_mutex_unlock(&lock);
    selvi_departures_poll();
}
