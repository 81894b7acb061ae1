/* Preloaded, it makes a rank that waits sleep. One that spins or only yields takes the time of the ranks that
 * it waits for, when those outnumber the cores. */
#include <dlfcn.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { YIELDS = 3, SAME_WAIT_NS = 20000, STEP_NS = 20000, LONGEST_NS = 1000000, SLACK_NS = 1000 };

static long long nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* The longer a wait has lasted, the longer it sleeps. */
int sched_yield(void) {
    static _Thread_local long long last;
    static _Thread_local long turn;
    if (!last) prctl(PR_SET_TIMERSLACK, SLACK_NS);
    turn = nanoseconds() - last > SAME_WAIT_NS ? 1 : turn + 1;
    const long pause = (turn - YIELDS) * STEP_NS;
    if (pause > 0)
        nanosleep(&(struct timespec){0, pause < LONGEST_NS ? pause : LONGEST_NS}, NULL);
    else
        syscall(SYS_sched_yield);
    last = nanoseconds();
    return 0;
}

/* MPICH has no setting that makes it yield. */
struct ucp_worker;
unsigned ucp_worker_progress(struct ucp_worker *worker);

unsigned ucp_worker_progress(struct ucp_worker *worker) {
    static unsigned (*progress)(struct ucp_worker *);
    if (!progress) *(void **)&progress = dlsym(RTLD_NEXT, "ucp_worker_progress");
    const unsigned events = progress(worker);
    if (!events) sched_yield();
    return events;
}
