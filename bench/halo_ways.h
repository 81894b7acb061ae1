/* Verifies and times several ways of doing one thing to an array on one rank. */
#ifndef BENCH_HALO_WAYS_H
#define BENCH_HALO_WAYS_H

#include "boxes.h"
#include "halo.h"

typedef struct subject {
    const problem *task;
    int64_t side;
    void (*paint)(const struct subject *it, selv_range range); /* that part of `field` */
    selv_array *field, *result;
    selv_exchange *exchange;
    int turns;   /* of a transposition */
    cubes shape; /* of many boxes */
} subject;

/* `audit` counts the wrong cells after one `run`. It is NULL for a yardstick. */
typedef struct way {
    const char *name;
    void (*run)(const subject *it);
    int64_t (*audit)(const subject *it);
    bool needs_gpu;
} way;

void run_exchange(const subject *it);
selv_array_info about(const selv_array *array);

/* The ways, which end with one without a name, take turns. Each run follows one of its own, which is not
 * timed. The rows are named KIND-NUMBER. */
void race_ways(const subject *it, const char *kind, long number, const way *ways, long repeats, bool tsv);

void release_subject(const subject *it);

#endif
