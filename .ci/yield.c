/* Preloaded, it makes MPICH yield when idle, which it has no setting for. Ranks that outnumber the cores
 * crawl without it. */
#include <dlfcn.h>
#include <sched.h>

struct ucp_worker;
unsigned ucp_worker_progress(struct ucp_worker *worker);

unsigned ucp_worker_progress(struct ucp_worker *worker) {
    static unsigned (*progress)(struct ucp_worker *);
    if (!progress) *(void **)&progress = dlsym(RTLD_NEXT, "ucp_worker_progress");
    const unsigned events = progress(worker);
    if (!events) sched_yield();
    return events;
}
