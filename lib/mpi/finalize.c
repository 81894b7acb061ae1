#include "mpi/finalize.h"

#include "mpi/agree.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static selvi_finalizer ring = {&ring, &ring, NULL};
static int keyval = MPI_KEYVAL_INVALID;

static selvi_finalizer *newest(void) {
    pthread_mutex_lock(&lock);
    selvi_finalizer *const found = ring.next == &ring ? NULL : ring.next;
    pthread_mutex_unlock(&lock);
    return found;
}

static int run_all(SELV_UNUSED_ MPI_Comm comm, SELV_UNUSED_ int key, SELV_UNUSED_ void *value,
                   SELV_UNUSED_ void *extra) {
    for (selvi_finalizer *it = NULL; (it = newest());) {
        void (*const run)(selvi_finalizer *) = it->run;
        selvi_finalizer_remove(it);
        run(it);
    }
    return MPI_SUCCESS;
}

selv_status selvi_finalizer_add(selvi_finalizer *finalizer, void (*run)(selvi_finalizer *finalizer)) {
    selv_status status = SELV_OK;
    pthread_mutex_lock(&lock);
    if (keyval == MPI_KEYVAL_INVALID) {
        status = SELVI_MPI(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, run_all, &keyval, NULL);
        if (!status) status = SELVI_MPI(MPI_Comm_set_attr, MPI_COMM_SELF, keyval, NULL);
    }
    if (!status) {
        *finalizer = (selvi_finalizer){ring.next, &ring, run};
        ring.next->previous = finalizer;
        ring.next = finalizer;
    }
    pthread_mutex_unlock(&lock);
    return status;
}

void selvi_finalizer_remove(selvi_finalizer *finalizer) {
    if (!finalizer->run) return;
    pthread_mutex_lock(&lock);
    finalizer->previous->next = finalizer->next;
    finalizer->next->previous = finalizer->previous;
    pthread_mutex_unlock(&lock);
    *finalizer = (selvi_finalizer){0};
}
