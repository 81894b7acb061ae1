/* The least that a back end can be, with counters, and a switch that makes a call fail. */
#ifndef T_SUPPORT_PLAIN_BACKEND_H
#define T_SUPPORT_PLAIN_BACKEND_H

#include <selvage/backend.h>

typedef struct plain_counts {
    long allocations, frees, launches, copies[4]; /* the last by route */
    long fail_in;                                 /* if positive, the call that many from now fails */
    int only_allocations;                         /* are counted down to that */
    size_t bytes_to_host;
} plain_counts;

extern plain_counts plain;

selv_backend plain_backend(const char *name);

#endif
