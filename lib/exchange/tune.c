/* Times the transports against each other. All ranks see the same times, those of the slowest, and so choose
 * alike. */
#include "exchange/round.h"

#include <string.h>

enum { WARM_ROUNDS = 2, TIMED_ROUNDS = 9 };

typedef struct tuning {
    selv_exchange *exchange;
    selv_stream *stream;
    selvi_facts facts;
    selvi_comm_state *best;
    double seconds;
    size_t timed;
    selvi_transport_set sets[SELVI_MOST_CANDIDATES]; /* that have been timed */
    char times[SELVI_REASON_SIZE];
} tuning;

static int by_value(const void *a, const void *b) {
    return SELVI_ORDER(*(const double *)a, *(const double *)b);
}

/* The ranks agree after each round, which also starts the next together. An exchange that must not be
 * repeated is timed without its unpacking. */
static selv_status time_rounds(tuning *it, double *seconds) {
    const selvi_exchange_spec *const spec = &it->exchange->spec;
    double rounds[TIMED_ROUNDS] = {0};
    selv_status status = SELV_OK;
    for (int round = -WARM_ROUNDS; !status && round < TIMED_ROUNDS; round++) {
        const double start = selvi_seconds();
        status = selvi_exchange_round(it->exchange, it->stream, !spec->op && !spec->plan->lists.overlap);
        if (!status) status = selvi_stream_synchronize(it->stream);
        if (round >= 0) rounds[round] = selvi_seconds() - start;
        status = selvi_agree(spec->world, status, &it->facts);
    }
    if (!status)
        status = SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, rounds, TIMED_ROUNDS, MPI_DOUBLE, MPI_MAX,
                           spec->world->comm);
    qsort(rounds, TIMED_ROUNDS, sizeof *rounds, by_value);
    *seconds = rounds[TIMED_ROUNDS / 2];
    return status;
}

/* Whether the ranks would use some transports that have not been timed together. */
static bool is_new(tuning *it, selvi_transport_set set) {
    for (size_t n = 0; n < it->timed; n++) {
        if (it->sets[n] == set) return false;
    }
    if (set) it->sets[it->timed++] = set;
    return set;
}

/* Leaves in `*trial` whichever is slower, of that and the best so far. A failed round breaks only the trial.
 */
static selv_status compare(tuning *it, selvi_comm_state **trial) {
    selvi_comm_state *const own = it->exchange->comm, *const best = it->best;
    selvi_transport_set set = selvi_channel_transports((*trial)->channel);
    double seconds = 0;
    selv_status status =
        SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, &set, 1, MPI_UNSIGNED, MPI_BOR, own->spec->world->comm);
    if (status || !is_new(it, set)) return status;
    it->exchange->comm = *trial;
    status = time_rounds(it, &seconds);
    it->exchange->comm = own;
    if (status) return status;
    selvi_append(it->times, sizeof it->times, "%s", best ? ", " : "");
    selvi_transport_set_describe(set, it->times, sizeof it->times);
    selvi_append(it->times, sizeof it->times, " %.1f us", 1e6 * seconds);
    if (best && seconds >= it->seconds) return SELV_OK;
    it->best = *trial;
    it->seconds = seconds;
    *trial = best;
    return SELV_OK;
}

static selv_status try_all(tuning *it) {
    selvi_exchange_spec *const spec = &it->exchange->spec;
    selvi_transport_choice candidates[SELVI_MOST_CANDIDATES];
    size_t count = 0;
    selv_status status = selvi_transport_candidates(spec->world, candidates, &count);
    for (size_t n = 0; !status && n < count; n++) {
        selvi_facts facts = it->facts;
        selvi_comm_state *trial = NULL;
        status = selvi_comm_state_create(spec, spec->world, &candidates[n], SELV_OK, &facts, &trial);
        if (!status) status = compare(it, &trial);
        selvi_comm_state_destroy(trial);
    }
    return status;
}

static selv_status tune(tuning *it) {
    selv_exchange *const exchange = it->exchange;
    const int64_t rounds = exchange->rounds;
    double seconds[SELVI_PHASES];
    memcpy(seconds, exchange->seconds, sizeof seconds);
    const selv_status status = try_all(it);
    exchange->rounds = rounds;
    memcpy(exchange->seconds, seconds, sizeof seconds);
    if (!status && it->best) {
        selvi_comm_state *const old = exchange->comm;
        selvi_transport_choice *const choice = &it->best->channel->options.choice;
        selvi_append(choice->reason, sizeof choice->reason, "it was the fastest of: %s", it->times);
        exchange->comm = it->best;
        it->best = old;
    }
    selvi_comm_state_destroy(it->best);
    return status;
}

selv_status selv_exchange_tune(selv_exchange *exchange, selv_stream *stream) {
    selvi_world *world = NULL;
    selv_status status =
        exchange ? selvi_world_for_collective(exchange->context, &world) : SELVI_GIVEN(exchange);
    if (status) return SELVI_RESULT(status);
    const bool forced = exchange->comm->channel->options.choice.forced;
    tuning it = {exchange, stream, .facts = selvi_facts_of(__func__)};
    selvi_fact_hashed(&it.facts, "the exchange", (uint64_t)exchange->comm->tag);
    selvi_fact_hashed(&it.facts, "whether its transport is forced", forced);
    status = selvi_exchange_check(exchange, false, stream);
    if (!status) status = selvi_recording_refuse(stream, NULL);
    status = selvi_agree(world, status ? status : selvi_stream_synchronize(stream), &it.facts);
    return SELVI_RESULT(status || forced ? status : tune(&it));
}
