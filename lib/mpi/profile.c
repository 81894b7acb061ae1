/* The rows go up a binomial tree to rank 0, so that no rank holds more than one table. */
#include "mpi/profile.h"

#include "base/cleanup.h"

#include <stddef.h>

static void send_rows(const selvi_world *world, int parent) {
    const selvi_profile *const profile = world->context->profile;
    const selvi_profile_row last = {.calls = profile->incomplete};
    SELVI_EACH(row, &profile->rows)
        MPI_Send(row, sizeof *row, MPI_BYTE, parent, SELVI_TAG_PROFILE, world->comm);
    MPI_Send(&last, sizeof last, MPI_BYTE, parent, SELVI_TAG_PROFILE, world->comm);
}

static void receive_rows(const selvi_world *world, int child) {
    selvi_profile *const profile = world->context->profile;
    selvi_profile_row row = {.calls = 1};
    while (!MPI_Recv(&row, sizeof row, MPI_BYTE, child, SELVI_TAG_PROFILE, world->comm, MPI_STATUS_IGNORE) &&
           row.ranks)
        selvi_profile_merge(profile, &row);
    if (row.calls) profile->incomplete = true;
}

/* Ranks that do not all come here print their own. */
static void report(selvi_world *world) {
    const selvi_facts facts = selvi_facts_of("the profile at the end of the context");
    selvi_world *usable = NULL;
    if (world->context->profile->closed) return;
    selvi_profile_close(world->context);
    const bool together = !selvi_cleaning_up() && !selvi_world_for_collective(world->context, &usable) &&
                          !selvi_agree(world, SELV_OK, &facts);
    int step = 1;
    for (; together && step < world->ranks && !(world->rank & step); step *= 2) {
        if (world->rank + step < world->ranks) receive_rows(world, world->rank + step);
    }
    if (together && world->rank)
        send_rows(world, world->rank - step);
    else
        selvi_profile_print(world->context, together ? world->ranks : 1, stderr);
}

static void report_at_finalize(selvi_finalizer *finalizer) {
    report((selvi_world *)(void *)((char *)finalizer - offsetof(selvi_world, profile_finalizer)));
}

void selvi_world_start_profile(selvi_world *world) {
    if (world->context->profile) selvi_finalizer_add(&world->profile_finalizer, report_at_finalize);
}

void selvi_world_end_profile(selvi_world *world) {
    if (world->context->profile) report(world);
    selvi_finalizer_remove(&world->profile_finalizer);
}
