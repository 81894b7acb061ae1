/* Re-neighbouring: particles that wrap in place, and ghost plans that are renewed with their exchanges. */
#include "support/cells.h"
#include "support/kernels.h"
#include "support/ring.h"

#include <math.h>

enum { MOST = 40000 };

static long collectives;

int MPI_Iallreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                   MPI_Request *request) {
    collectives++;
    return PMPI_Iallreduce(from, to, count, type, op, comm, request);
}

int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    collectives++;
    return PMPI_Allreduce(from, to, count, type, op, comm);
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm) {
    collectives++;
    return PMPI_Bcast(buffer, count, type, root, comm);
}

/* Each rank has a unit cube, in a ring along axis 0. */
typedef struct gas {
    selv_array *atoms;
    selv_swarm *swarm;
    selv_plan *plan;
    selv_exchange *halos[2]; /* forward, and the reverse sum of rho */
} gas;

static cell seen[MOST], before[MOST];

static int64_t read_all(const gas *it, cell *cells) {
    must(selv_array_export(it->atoms, NULL, cells, stream));
    return length_of(it->atoms);
}

static void write_all(const gas *it) {
    must(selv_array_import(it->atoms, NULL, seen, stream));
}

static int64_t owned(const gas *it) {
    return selv_swarm_owned(it->swarm).box.hi[0];
}

static gas open_gas(selv_context *context, int64_t count, selv_layout layout, selv_transport transport) {
    gas it = {0};
    selv_grid *grid = NULL;
    uint64_t seed = (uint64_t)rank;
    for (int64_t i = 0; i < count; i++) {
        seen[i] = (cell){.id = rank * count + i};
        for (int a = 0; a < 3; a++) seen[i].u[a] = (double)draw(&seed, 0, 1023) / 1024 + (a ? 0 : rank);
    }
    must(selv_grid_create(
        context, &SELV_GRID(.extent = {ranks, 1, 1}, .periodic = {1, 1, 1}, .ranks = {ranks, 1, 1}), &grid));
    must(selv_array_create(
        context, &SELV_ARRAY(.record = &cell_record, .extent = {count}, .layout = layout, .structs = seen),
        &it.atoms));
    must(selv_swarm_create(
        context, &it.atoms, 1,
        &SELV_SWARM(.grid = grid, .position = SELV_MEMBER(cell, u), .transport = transport), &it.swarm));
    must(selv_swarm_add_ghosts(it.swarm, 0.05, stream, &it.plan));
    must(selv_exchange_create(it.plan, &it.atoms, 1, &SELV_EXCHANGE(.transport = transport), &it.halos[0]));
    must(selv_exchange_create(it.plan, &it.atoms, 1,
                              &SELV_EXCHANGE(.picks = &(selv_pick){.member = SELV_MEMBER(cell, rho)},
                                             .pick_count = 1, .reverse = SELV_OP_SUM, .transport = transport),
                              &it.halos[1]));
    must(selv_grid_destroy(grid));
    return it;
}

static void close_gas(const gas *it) {
    for (int n = 0; n < 2; n++) must(selv_exchange_destroy(it->halos[n]));
    must(selv_plan_destroy(it->plan));
    must(selv_swarm_destroy(it->swarm));
    must(selv_array_release(it->atoms));
}

/* The ghosts follow their owners' small move, and each adds its own id to its owner. */
static void check_exchanges(const gas *it, int round) {
    const int64_t length = read_all(it, before), own = owned(it);
    double balance = 0;
    memcpy(seen, before, (size_t)length * sizeof *seen);
    for (int64_t i = 0; i < own; i++) seen[i].u[1] += 1.0 / 4096, seen[i].rho = (double)(seen[i].id + round);
    write_all(it);
    must(selv_exchange_run(it->halos[0], stream));
    read_all(it, seen);
    for (int64_t i = own; i < length; i++)
        expect(seen[i].id == before[i].id && seen[i].rho == (double)(seen[i].id + round) &&
               seen[i].u[0] == before[i].u[0] && seen[i].u[1] == before[i].u[1] + 1.0 / 4096);
    for (int64_t i = 0; i < length; i++) seen[i].rho = i >= own;
    write_all(it);
    must(selv_exchange_run(it->halos[1], stream));
    read_all(it, seen);
    for (int64_t i = 0; i < length; i++)
        balance += (i < own ? 1 : -1) * seen[i].rho * (double)(seen[i].id + 1);
    MPI_Allreduce(MPI_IN_PLACE, &balance, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    expect(balance == 0);
}

/* In every third round all particles crowd into the first rank, so that links come and go. */
static void stir(const gas *it, int round) {
    uint64_t seed = hash((uint64_t)round, (uint64_t)rank);
    read_all(it, seen);
    for (int64_t i = 0; i < owned(it); i++) {
        for (int a = 0; a < 3; a++) seen[i].u[a] += (double)draw(&seed, -2048, 2048) / 1024;
        if (round % 3 == 2) seen[i].u[0] = 0.5;
    }
    write_all(it);
}

static void renew_in(selv_context *context, selv_layout layout, selv_transport transport) {
    selv_stream *const usual = stream;
    stream = selv_context_stream(context);
    const gas it = open_gas(context, 200, layout, transport);
    for (int round = 0; round < 5; round++) {
        stir(&it, round);
        const long earlier = collectives;
        must(selv_swarm_migrate(it.swarm, stream));
        must(selv_swarm_renew_ghosts(it.swarm, round % 2 ? 0.6 : 0.1, it.plan, it.halos, 2, stream));
        expect(collectives - earlier == 4);
        expect(rank || length_of(it.atoms) > owned(&it));
        check_exchanges(&it, round);
    }
    close_gas(&it);
    stream = usual;
}

static void exchanges_follow_the_ghosts(void) {
    selv_context *checked = NULL;
    int turn = 0;
    EACH_TRANSPORT(transport) renew_in(ctx, (selv_layout)(SELV_AOS + turn++ % 2), transport);
    must(selv_context_create_mpi(MPI_COMM_WORLD, &SELV_CONTEXT(.check = SELV_YES), &checked));
    renew_in(checked, SELV_AOSOA, SELV_TRANSPORT_AUTO);
    must(selv_context_destroy(checked));
}

static void what_is_left_out_stays_stale(void) {
    const gas it = open_gas(ctx, 200, SELV_SOA, SELV_TRANSPORT_AUTO);
    selv_graph *graph = NULL;
    must(selv_graph_begin(stream));
    must(selv_exchange_run(it.halos[0], stream));
    must(selv_graph_end(stream, &graph));
    must(selv_swarm_renew_ghosts(it.swarm, 0.2, it.plan, it.halos, 1, stream));
    refused(selv_graph_launch(graph, stream), SELV_ERR_STATE, "record the graph again");
    refused(selv_exchange_run(it.halos[1], stream), SELV_ERR_STATE, "renewed without this exchange");
    refused(selv_exchange_rebind(it.halos[1], &it.atoms, 1), SELV_ERR_STATE, "renewed without this exchange");
    must(selv_swarm_renew_ghosts(it.swarm, 0.3, it.plan, it.halos, 2, stream));
    check_exchanges(&it, 1);
    must(selv_graph_destroy(graph));
    close_gas(&it);
}

static void mistakes_change_nothing(void) {
    const gas other = open_gas(ctx, 9, SELV_AOS, SELV_TRANSPORT_AUTO),
              it = open_gas(ctx, 200, SELV_AOS, SELV_TRANSPORT_AUTO);
    selv_exchange *const twice[] = {it.halos[0], it.halos[0]},
                         *const swapped[] = {it.halos[!rank], it.halos[!!rank]}, *foreign = NULL;
    selv_array *clone = NULL;
    must(selv_array_clone(it.atoms, NULL, &clone));
    must(selv_exchange_create(it.plan, &clone, 1, NULL, &foreign));
    refused(selv_swarm_renew_ghosts(it.swarm, 0.2, other.plan, NULL, 0, stream), SELV_ERR_ARGUMENT,
            "not a ghost plan of this swarm");
    refused(selv_swarm_renew_ghosts(it.swarm, 0.2, it.plan, other.halos, 1, stream), SELV_ERR_ARGUMENT,
            "of another plan");
    refused(selv_swarm_renew_ghosts(it.swarm, 0.2, it.plan, twice, rank ? 1 : 2, stream), SELV_ERR_ARGUMENT,
            "are the same");
    refused(selv_swarm_renew_ghosts(it.swarm, 0.2, it.plan, &foreign, 1, stream), SELV_ERR_ARGUMENT,
            "not one of the swarm's arrays");
    if (ranks > 1)
        refused(selv_swarm_renew_ghosts(it.swarm, 0.2, it.plan, swapped, 2, stream), SELV_ERR_MISMATCH,
                "their order");
    check_exchanges(&it, 1);
    must(selv_exchange_destroy(foreign));
    must(selv_array_release(clone));
    close_gas(&it);
    close_gas(&other);
}

static bool are_alike(const cell *a, const cell *b) {
    return a->id == b->id && a->u[0] == b->u[0] && a->u[1] == b->u[1] && a->u[2] == b->u[2];
}

/* More wrap than the first call has room to note. The last rank's bad particle first fails the migration. */
static void wrapping_keeps_the_place(void) {
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) {
        const gas it = open_gas(ctx, 6000, layout, SELV_TRANSPORT_AUTO);
        const int64_t length = read_all(&it, before), own = owned(&it);
        selv_swarm_info info = SELV_INIT(selv_swarm_info);
        memcpy(seen, before, sizeof seen);
        for (int64_t i = 0; i < own; i++) seen[i].u[i % 3] += (double)((i % 5 - 2) * (i % 3 ? 1 : ranks));
        const cell last = seen[own - 1];
        if (rank == ranks - 1) seen[own - 1].u[1] = INFINITY;
        write_all(&it);
        refused(selv_swarm_migrate(it.swarm, stream), SELV_ERR_ARGUMENT, "not finite");
        cell *const after = t_calloc(MOST, sizeof *after);
        expect(read_all(&it, after) == length);
        for (int64_t i = 0; i < length; i++) expect(are_alike(&after[i], &seen[i]));
        must(selv_array_set(it.atoms, (int64_t[]){own - 1}, &last, stream));
        must(selv_swarm_migrate(it.swarm, stream));
        must(selv_swarm_query(it.swarm, &info));
        expect(read_all(&it, after) == own && !info.sent && !info.received);
        for (int64_t i = 0; i < own; i++) expect(are_alike(&after[i], &before[i]));
        free(after);
        close_gas(&it);
    }
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    test(exchanges_follow_the_ghosts,
         "a migration and a renewal take four collectives, and the exchanges serve the new ghosts");
    test(what_is_left_out_stays_stale,
         "an exchange that a renewal leaves out is refused, and so is an old graph");
    test(mistakes_change_nothing, "a renewal that is refused leaves the plan and its exchanges working");
    test(wrapping_keeps_the_place,
         "a particle that wraps onto its own rank keeps its index, and a failed migration wraps none");
    return done();
}
