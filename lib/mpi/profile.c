/* The rows go up a binomial tree to rank 0, so that no rank holds more than one table. */
#include "mpi/profile.h"

#include "base/cleanup.h"

/* It outlives its context, unless all ranks have printed the table together. */
struct selvi_report {
    selvi_finalizer finalizer;
    MPI_Comm comm;
    selvi_world *world; /* NULL once the context has been destroyed */
    selvi_profile_table table;
};

static void send_rows(const selvi_report *it, int parent) {
    const selvi_profile_row last = {.calls = it->table.incomplete, .sum = it->table.ranks};
    SELVI_EACH(row, &it->table.rows) MPI_Send(row, sizeof *row, MPI_BYTE, parent, 0, it->comm);
    MPI_Send(&last, sizeof last, MPI_BYTE, parent, 0, it->comm);
}

static void receive_rows(selvi_report *it, int child) {
    selvi_profile_row row = {.calls = 1};
    while (!MPI_Recv(&row, sizeof row, MPI_BYTE, child, 0, it->comm, MPI_STATUS_IGNORE) && row.ranks)
        selvi_profile_merge(&it->table, &row);
    it->table.incomplete |= row.calls;
    it->table.ranks += (int)row.sum;
}

/* Collective. Frees the report. */
static void print_together(selvi_report *it) {
    int rank = 0, ranks = 1, step = 1;
    MPI_Comm_rank(it->comm, &rank);
    MPI_Comm_size(it->comm, &ranks);
    for (; step < ranks && !(rank & step); step *= 2) {
        if (rank + step < ranks) receive_rows(it, rank + step);
    }
    if (rank) send_rows(it, rank - step);
    if (!rank && it->table.ranks) selvi_profile_print(&it->table);
    if (it->world) it->world->report = NULL;
    selvi_finalizer_remove(&it->finalizer);
    MPI_Comm_free(&it->comm);
    free(it->table.rows.at);
    free(it);
}

static bool all_ranks_come(selvi_world *world) {
    const selvi_facts facts = selvi_facts_of("the profile at the end of the context");
    selvi_world *usable = NULL;
    return !selvi_world_for_collective(world->context, &usable) && !selvi_agree(world, SELV_OK, &facts);
}

/* Other ranks may be destroying their contexts, and then wait for the agreement. */
static void print_at_finalize(selvi_finalizer *finalizer) {
    selvi_report *const it = (selvi_report *)finalizer;
    if (it->world) {
        it->table = selvi_profile_close(it->world->context);
        all_ranks_come(it->world);
    }
    print_together(it);
}

void selvi_world_start_profile(selvi_world *world) {
    selvi_report *made = NULL;
    if (!world->context->profile) return;
    int ready = !SELVI_NEW(made, 1) && !selvi_finalizer_add(&made->finalizer, print_at_finalize);
    if (!MPI_Allreduce(MPI_IN_PLACE, &ready, 1, MPI_INT, MPI_LAND, world->comm) && ready && made &&
        !MPI_Comm_dup(world->comm, &made->comm)) {
        made->world = world;
        made->table.backend = world->context->device.ops->name;
        world->report = made;
        return;
    }
    if (made) selvi_finalizer_remove(&made->finalizer);
    free(made);
}

/* A failure may end the job before MPI_Finalize(), so a rank that knows of one prints its own rows. */
void selvi_world_end_profile(selvi_world *world, bool waits) {
    selvi_report *const it = world->report;
    if (it) it->world = NULL;
    world->report = NULL;
    if (it && !selvi_cleaning_up()) {
        it->table = selvi_profile_close(world->context);
        if (waits && all_ranks_come(world))
            print_together(it);
        else if (waits)
            selvi_profile_print(&it->table);
    } else if (world->context->profile && !world->context->profile->closed) {
        selvi_profile_table own = selvi_profile_close(world->context);
        selvi_profile_print(&own);
    }
}
