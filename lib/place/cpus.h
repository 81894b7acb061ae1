/* Sets of CPUs, by the operating system's numbers. */
#ifndef SELVI_PLACE_CPUS_H
#define SELVI_PLACE_CPUS_H

#include "base/error.h"

#include <stdbool.h>

enum { SELVI_MOST_CPUS = 8192, SELVI_CPU_WORDS = SELVI_MOST_CPUS / 64 };

/* As the kernel's cpu_set_t. It also serves for sets of GPUs. */
typedef struct selvi_cpus {
    unsigned long words[SELVI_CPU_WORDS];
} selvi_cpus;

static inline bool selvi_cpus_has(const selvi_cpus *set, int cpu) {
    return set->words[cpu / 64] >> cpu % 64 & 1;
}

static inline void selvi_cpus_add(selvi_cpus *set, int cpu) {
    set->words[cpu / 64] |= 1UL << cpu % 64;
}

/* -1 for an empty set. */
int selvi_cpus_first(const selvi_cpus *set);
selvi_cpus selvi_cpus_both(const selvi_cpus *a, const selvi_cpus *b);

/* Reads a list such as "0-7,16", or a hexadecimal mask as Slurm or hwloc writes it, whose members must be in
 * `all`. They are called `what` in messages. It needs hwloc, as does every topology that a list could refer
 * to. */
selv_status selvi_cpus_parse(const char *text, const selvi_cpus *all, const char *what, selvi_cpus *set);

/* Ends in "..." if it does not fit. */
void selvi_cpus_format(const selvi_cpus *set, char *text, size_t size);

#endif
