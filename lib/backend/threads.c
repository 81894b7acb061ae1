#include "backend/threads.h"

#include "base/arith.h"
#include "base/settings.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#ifdef _OPENMP
#include <omp.h>
#endif

static atomic_int share = INT_MAX;
static atomic_bool share_is_exact;

void selvi_threads_share(int cpus, bool exact) {
    if (exact) share_is_exact = true;
    if (exact || !share_is_exact) share = SELVI_MAX(cpus, 1);
}

#ifdef _OPENMP
/* What OpenMP gives a program that has set nothing; -1 if OMP_NUM_THREADS is set, and 0 until it is known. */
static atomic_int usual;

void selvi_threads_init(void) {
    if (!usual)
        usual = strtol(selvi_setting_text("OMP_NUM_THREADS").text, NULL, 10) > 0 ? -1 : omp_get_num_procs();
}

int selvi_threads(void) {
    const int most = omp_get_max_threads(), ours = share;
    return most == usual ? SELVI_MIN(most, ours) : most;
}
#else
void selvi_threads_init(void) {
}

int selvi_threads(void) {
    return 1;
}
#endif
