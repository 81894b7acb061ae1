#include "place/affinity.h"

#include "base/arith.h"

#include <ctype.h>
#include <dirent.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#ifdef _OPENMP
#include <omp.h>
#endif

static selvi_cpus cpus_of(pid_t thread) {
    selvi_cpus set = {{0}};
    sched_getaffinity(thread, sizeof set, (cpu_set_t *)(void *)&set);
    return set;
}

/* OMP_PROC_BIND confines the first thread to one place as the program starts. The places still cover all its
 * CPUs. */
static void add_openmp_places(SELV_UNUSED_ selvi_cpus *set) {
#ifdef _OPENMP
    for (int place = 0; omp_get_proc_bind() != omp_proc_bind_false && place < omp_get_num_places(); place++) {
        int cpus[SELVI_MOST_CPUS];
        const int count = omp_get_place_num_procs(place);
        if (count <= SELVI_MOST_CPUS) omp_get_place_proc_ids(place, cpus);
        for (int n = 0; count <= SELVI_MOST_CPUS && n < count; n++) {
            if (cpus[n] < SELVI_MOST_CPUS) selvi_cpus_add(set, cpus[n]);
        }
    }
#endif
}

selvi_cpus selvi_cpus_own(void) {
    selvi_cpus own = cpus_of(0);
    add_openmp_places(&own);
    return own;
}

static bool move_thread(pid_t thread, const selvi_cpus *to) {
    return sched_setaffinity(thread, sizeof *to, (const cpu_set_t *)(const void *)to) == 0;
}

static bool bind_thread(pid_t thread, const selvi_cpus *near) {
    const selvi_cpus own = cpus_of(thread), kept = selvi_cpus_both(&own, near);
    return move_thread(thread, selvi_cpus_first(&kept) < 0 ? near : &kept);
}

bool selvi_cpus_bind(const selvi_cpus *near) {
    if (!bind_thread(0, near)) return false;
    DIR *const threads = opendir("/proc/self/task");
    for (const struct dirent *entry = NULL; threads && (entry = readdir(threads));) {
        if (isdigit((unsigned char)*entry->d_name)) bind_thread((pid_t)strtol(entry->d_name, NULL, 10), near);
    }
    if (threads) closedir(threads);
    return true;
}

int selvi_cpus_share(const selvi_cpus *own, const selvi_cpus *sets, size_t count) {
    double share = 1e-6; /* for rounding */
    for (int w = 0; w < SELVI_CPU_WORDS; w++) {
        for (unsigned long rest = own->words[w]; rest; rest &= rest - 1) {
            int sharers = 0;
            for (size_t n = 0; n < count; n++)
                sharers += selvi_cpus_has(&sets[n], 64 * w + __builtin_ctzl(rest));
            share += 1.0 / SELVI_MAX(sharers, 1);
        }
    }
    return (int)share;
}

static int count_of(selvi_cpus set) {
    return selvi_cpus_share(&set, &set, 1);
}

/* A thread that asks for every CPU is given those that its cgroup allows. */
static selvi_cpus cpus_of_job(void) {
    const selvi_cpus before = cpus_of(0);
    selvi_cpus all;
    memset(&all, 0xff, sizeof all);
    if (selvi_cpus_first(&before) < 0 || !move_thread(0, &all)) return before;
    all = cpus_of(0);
    move_thread(0, &before);
    return all;
}

int selvi_cpus_estimate_share(int node_ranks) {
    const int own = count_of(selvi_cpus_own());
    if (node_ranks < 2) return own;
    const int even = count_of(cpus_of_job()) / node_ranks;
    return SELVI_MIN(own, even);
}
