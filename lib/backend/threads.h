/* How many OpenMP threads run host code. */
#ifndef SELVI_BACKEND_THREADS_H
#define SELVI_BACKEND_THREADS_H

#include <stdbool.h>

/* Notes OpenMP's default, which has to be done before the process is bound to other CPUs. */
void selvi_threads_init(void);

/* Sets the process's share of its node's CPUs. An estimate never replaces an exact figure. */
void selvi_threads_share(int cpus, bool exact);

/* For the calling thread: the share, unless OMP_NUM_THREADS or the program has set a number. */
int selvi_threads(void);

#endif
