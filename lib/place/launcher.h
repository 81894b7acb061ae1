/* What the job's launcher tells a process about its node, through the environment. */
#ifndef SELVI_PLACE_LAUNCHER_H
#define SELVI_PLACE_LAUNCHER_H

#include "place/cpus.h"

typedef struct selvi_launcher {
    int node_rank;      /* or -1 */
    int node_ranks;     /* or 0 */
    const char *source; /* the variable that gave `node_rank` */
    const char *masks;  /* the CPUs of all the node's ranks, if the launcher says; otherwise NULL */
} selvi_launcher;

selvi_launcher selvi_launcher_read(void);

/* The CPUs of a rank of the node, from `masks`. It fails if they cannot be read. */
selv_status selvi_launcher_cpus(const selvi_launcher *launcher, int node_rank, selvi_cpus *cpus);

#endif
