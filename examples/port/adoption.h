/* The first step of the port: Selvage learns the decomposition and the arrays. The C index j is its axis 0.
 */
#ifndef EXAMPLES_PORT_ADOPTION_H
#define EXAMPLES_PORT_ADOPTION_H

#include "../common.h"
#include "problem.h"

typedef struct adoption {
    selv_context *context;
    selv_plan *plan;
    selv_array *u[2];
} adoption;

static inline adoption adopt(const plate *p) {
    const selv_box own = {{p->first[1], p->first[0]}, {p->first[1] + p->n[1], p->first[0] + p->n[0]}};
    selv_grid *grid = NULL;
    adoption it = {0};
    check(selv_context_create_mpi(p->cart, NULL, &it.context));
    check(selv_grid_create(it.context, &SELV_GRID(.extent = {NJ, NI}, .box = &own), &grid));
    check(selv_plan_create_halo(grid, &SELV_HALO(.width = {1, 1}, .sides = SELV_SIDES_FACES), &it.plan));
    for (int level = 0; level < 2; level++) {
        const selv_adoption memory =
            SELV_ADOPTION(.buffers = &(selv_buffer){.data = p->u[level]}, .count = 1);
        check(selv_grid_array_create(grid,
                                     &SELV_ARRAY(.record = &selv_f64_record, .extent = {p->n[1], p->n[0]},
                                                 .ghost = {1, 1}, .adopt = &memory),
                                     &it.u[level]));
    }
    check(selv_grid_destroy(grid));
    return it;
}

static inline void give_back(const adoption *it) {
    for (int level = 0; level < 2; level++) check(selv_array_release(it->u[level]));
    check(selv_plan_destroy(it->plan));
    check(selv_context_destroy(it->context));
}

#endif
