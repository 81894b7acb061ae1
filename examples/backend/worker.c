/* A back end of one's own. Its heap is addressable only while its thread works, like a real device's. */
#include "worker.h"

#include <selvage/backend.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 1 << 16, PAGES = 1 << 15 };
static const size_t heap_bytes = (size_t)PAGE * PAGES;

/* A launch, or with no work a copy. */
typedef struct job {
    struct job *next;
    selv_work *work;
    void *to;
    const void *from;
    size_t bytes;
} job;

typedef struct worker {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    job *head, *tail;
    uint64_t queued, done;
    bool closing, taken[PAGES];
    char *heap;
} worker;

static void *work(void *state) {
    worker *const w = state;
    pthread_mutex_lock(&w->lock);
    while (w->head || !w->closing) {
        job *const next = w->head;
        if (!next) {
            pthread_cond_wait(&w->changed, &w->lock);
            continue;
        }
        w->head = next->next;
        pthread_mutex_unlock(&w->lock);
        mprotect(w->heap, heap_bytes, PROT_READ | PROT_WRITE);
        if (next->work)
            selv_work_run(next->work);
        else
            memcpy(next->to, next->from, next->bytes);
        mprotect(w->heap, heap_bytes, PROT_NONE);
        selv_work_destroy(next->work);
        free(next);
        pthread_mutex_lock(&w->lock);
        w->done++;
        pthread_cond_broadcast(&w->changed);
    }
    pthread_mutex_unlock(&w->lock);
    return NULL;
}

static selv_status push(worker *w, job what) {
    job *const next = malloc(sizeof *next);
    if (!next) {
        selv_work_destroy(what.work);
        return selv_backend_fail(SELV_ERR_MEMORY, "the worker cannot queue a job");
    }
    *next = what;
    pthread_mutex_lock(&w->lock);
    *(w->head ? &w->tail->next : &w->head) = next;
    w->tail = next;
    w->queued++;
    pthread_cond_broadcast(&w->changed);
    pthread_mutex_unlock(&w->lock);
    return SELV_OK;
}

static selv_status worker_launch(void *state, void *queue, const selv_work *given) {
    (void)queue;
    selv_work *kept = NULL;
    const selv_status status = selv_work_copy(given, &kept);
    return status ? status : push(state, (job){.work = kept});
}

static selv_status worker_copy(void *state, void *queue, void *to, const void *from, size_t bytes,
                               selv_route route) {
    (void)queue, (void)route;
    return push(state, (job){.to = to, .from = from, .bytes = bytes});
}

static selv_status worker_synchronize(void *state, void *queue) {
    (void)queue;
    worker *const w = state;
    pthread_mutex_lock(&w->lock);
    for (const uint64_t goal = w->queued; w->done < goal;) pthread_cond_wait(&w->changed, &w->lock);
    pthread_mutex_unlock(&w->lock);
    return SELV_OK;
}

/* First fit, by pages. Selvage pools above this, so it is seldom called. */
static selv_status worker_allocate(void *state, selv_space space, size_t bytes, void **memory) {
    (void)space;
    worker *const w = state;
    const size_t pages = (bytes + PAGE - 1) / PAGE;
    size_t end = 0, run = 0;
    pthread_mutex_lock(&w->lock);
    while (end < PAGES && run < pages) run = w->taken[end++] ? 0 : run + 1;
    if (run == pages) memset(&w->taken[end - pages], true, pages);
    pthread_mutex_unlock(&w->lock);
    if (run < pages) return selv_backend_fail(SELV_ERR_MEMORY, "the worker's heap is full");
    *memory = w->heap + (end - pages) * PAGE;
    return SELV_OK;
}

static void worker_free(void *state, selv_space space, void *memory, size_t bytes) {
    (void)space;
    worker *const w = state;
    pthread_mutex_lock(&w->lock);
    memset(&w->taken[((char *)memory - w->heap) / PAGE], false, (bytes + PAGE - 1) / PAGE);
    pthread_mutex_unlock(&w->lock);
}

static selv_status worker_open(void *user, int device, void **state) {
    (void)user, (void)device;
    worker *const w = calloc(1, sizeof *w);
    if (!w) return selv_backend_fail(SELV_ERR_MEMORY, "the host has no memory for a worker");
    w->heap = mmap(NULL, heap_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    pthread_mutex_init(&w->lock, NULL);
    pthread_cond_init(&w->changed, NULL);
    if (w->heap != MAP_FAILED && pthread_create(&w->thread, NULL, work, w) == 0) {
        *state = w;
        return SELV_OK;
    }
    if (w->heap != MAP_FAILED) munmap(w->heap, heap_bytes);
    free(w);
    return selv_backend_fail(SELV_ERR_DEVICE, "the worker cannot start");
}

static void worker_close(void *state) {
    worker *const w = state;
    pthread_mutex_lock(&w->lock);
    w->closing = true;
    pthread_cond_broadcast(&w->changed);
    pthread_mutex_unlock(&w->lock);
    pthread_join(w->thread, NULL);
    munmap(w->heap, heap_bytes);
    free(w);
}

selv_status worker_register(void) {
    return selv_backend_register(&SELV_BACKEND(.name = "worker", .allocate = worker_allocate,
                                               .free = worker_free, .copy = worker_copy,
                                               .launch = worker_launch, .open = worker_open,
                                               .close = worker_close, .synchronize = worker_synchronize));
}
