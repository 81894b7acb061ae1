/* Times the transports against each other. All ranks see the same times, those of the slowest, and so choose
 * alike. */
#include "exchange/exchange.h"

#include <string.h>

enum { WARM_ROUNDS = 2, TIMED_ROUNDS = 9 };

typedef struct contest {
    selv_exchange *exchange;
    selv_stream *stream;
    selvi_facts facts;
    selvi_rig *best;
    double seconds;
    bool any_link, any_mpi; /* on any rank, in the rig that was timed last */
    char times[SELVI_REASON_SIZE];
} contest;

static int by_value(const void *a, const void *b) {
    return SELVI_ORDER(*(const double *)a, *(const double *)b);
}

/* The ranks agree after each round, which also starts the next together. */
static selv_status time_rig(contest *it, double *seconds) {
    selvi_world *const world = it->exchange->world;
    struct {
        double rounds[TIMED_ROUNDS], any_link, any_mpi;
    } found = {{0}, 0, 0};
    selv_status status = SELV_OK;
    for (int round = -WARM_ROUNDS; !status && round < TIMED_ROUNDS; round++) {
        const double start = selvi_seconds();
        status = selvi_exchange_round(it->exchange, it->stream);
        if (!status) status = selvi_stream_synchronize(it->stream);
        if (round >= 0) found.rounds[round] = selvi_seconds() - start;
        status = selvi_agree(world, status, &it->facts);
    }
    SELVI_EACH(peer, &it->exchange->rig->peers) {
        if (peer->rank != world->rank)
            *(peer->transport == SELV_TRANSPORT_PEER ? &found.any_link : &found.any_mpi) = 1;
    }
    if (!status)
        status = SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, &found, TIMED_ROUNDS + 2, MPI_DOUBLE, MPI_MAX,
                           world->comm);
    qsort(found.rounds, TIMED_ROUNDS, sizeof *found.rounds, by_value);
    *seconds = found.rounds[TIMED_ROUNDS / 2];
    it->any_link = found.any_link != 0;
    it->any_mpi = found.any_mpi != 0;
    return status;
}

/* A failed round breaks only the rig that is being tried. */
static selv_status try_carrier(contest *it, selvi_carrier carrier) {
    selv_exchange *const exchange = it->exchange;
    selvi_rig *const own = exchange->rig, *loser = NULL;
    selvi_facts facts = it->facts;
    double seconds = 0;
    selv_status status =
        selvi_rig_create(&exchange->spec, exchange->world, &carrier, SELV_OK, &facts, &loser);
    if (status) return status;
    exchange->rig = loser;
    status = time_rig(it, &seconds);
    if (!status && (it->any_link || (it->any_mpi && !carrier.linked))) {
        const char *const by_mpi = !it->any_mpi ? "" : carrier.staged ? "staged" : "direct";
        selvi_append(it->times, sizeof it->times, "%s %s%s%s %.1f us", it->best ? "," : "",
                     it->any_link ? "peer" : "", it->any_link && *by_mpi ? " and " : "", by_mpi,
                     1e6 * seconds);
        if (!it->best || seconds < it->seconds) {
            loser = it->best;
            it->best = exchange->rig;
            it->seconds = seconds;
        }
    }
    exchange->rig = own;
    exchange->phase = SELVI_IDLE;
    exchange->failure = SELV_OK;
    selvi_exchange_unrig(exchange, loser);
    return status;
}

/* Where all peers are linked, how MPI would carry messages makes no difference. */
static selv_status try_all(contest *it, bool stages) {
    const bool aware = it->exchange->world->gpu_aware;
    selv_status status = SELV_OK;
    for (int linked = 1; !status && linked >= 0; linked--) {
        status = try_carrier(it, (selvi_carrier){.linked = linked, .staged = !aware, .tuned = true});
        if (!status && aware && stages && it->any_mpi && it->any_link == linked)
            status = try_carrier(it, (selvi_carrier){.linked = linked, .staged = true, .tuned = true});
    }
    return status;
}

static selv_status tune(contest *it) {
    selv_exchange *const exchange = it->exchange;
    const int64_t rounds = exchange->rounds;
    double seconds[SELVI_CLOCKS];
    int stages = !selvi_host_reaches(&exchange->context->device, SELV_SPACE_DEVICE);
    memcpy(seconds, exchange->seconds, sizeof seconds);
    exchange->dry = exchange->spec.reverse || exchange->spec.plan->lists.overlap;
    selv_status status =
        SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, &stages, 1, MPI_INT, MPI_MAX, exchange->world->comm);
    if (!status) status = try_all(it, stages);
    exchange->dry = false;
    exchange->rounds = rounds;
    memcpy(exchange->seconds, seconds, sizeof seconds);
    if (!status && it->best) {
        selvi_rig *const old = exchange->rig;
        exchange->rig = it->best;
        it->best = old;
        selvi_append(exchange->rig->carrier.reason, sizeof old->carrier.reason, "it was the fastest of:%s",
                     it->times);
    }
    selvi_exchange_unrig(exchange, it->best);
    return status;
}

selv_status selv_exchange_tune(selv_exchange *exchange, selv_stream *stream) {
    selvi_world *world = NULL;
    selv_status status =
        exchange ? selvi_world_for_collective(exchange->context, &world) : SELVI_GIVEN(exchange);
    if (status) return SELVI_RESULT(status);
    contest it = {.exchange = exchange, .facts = selvi_facts_of(__func__)};
    selvi_fact_hashed(&it.facts, "the exchange", (uint64_t)exchange->rig->tag);
    selvi_fact_hashed(&it.facts, "whether its transport is forced",
                      exchange->rig->carrier.forced != SELV_TRANSPORT_AUTO);
    status = selvi_exchange_check(exchange, SELVI_IDLE, stream);
    if (!status) status = selvi_stream_synchronize(it.stream = stream);
    status = selvi_agree(world, status, &it.facts);
    return SELVI_RESULT(status || exchange->rig->carrier.forced ? status : tune(&it));
}
