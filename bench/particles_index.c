/*
 * Fills ghosts of 8 members from lists, with the library and with one fused gather and one fused scatter. The
 * list p goes to the p-th next of the other ranks; with one rank, through a buffer to itself.
 */
#include "particles.h"

enum { SPARSITY = 20, WARM_UP = 5, TURN = 10 };

/* An array for each member. The ghosts follow the owned elements, list by list. */
typedef struct cloud {
    int lists, length, owned; /* `length` is that of a list */
    int64_t *sent;
    selv_array *members[MEMBERS];
    selv_exchange *exchange;
    gathering by_hand[2];
    consignment goods;
} cloud;

static int peer_of(const bench *it, int list, int way) {
    const int hops = it->ranks > 1 ? 1 + list % (it->ranks - 1) : 0;
    return (it->rank + (way == SEND ? hops : it->ranks - hops)) % it->ranks;
}

static double value_of(const cloud *own, int rank, int member, int64_t index) {
    return (double)(((int64_t)rank * MEMBERS + member) * own->owned + index);
}

static void open_selvage(const bench *it, cloud *own) {
    selv_list lists[2][MOST_LISTS];
    selv_plan *plan = NULL;
    for (int p = 0; p < own->lists; p++) {
        const int64_t first = (int64_t)p * own->length;
        lists[SEND][p] =
            (selv_list){peer_of(it, p, SEND), .count = own->length, .indices = own->sent + first};
        lists[RECEIVE][p] =
            (selv_list){peer_of(it, p, RECEIVE), .count = own->length, .first = own->owned + first};
    }
    check_collective(
        selv_plan_create_lists(it->context,
                               &SELV_LISTS(.sends = lists[SEND], .send_count = (size_t)own->lists,
                                           .receives = lists[RECEIVE], .receive_count = (size_t)own->lists),
                               &plan));
    check_collective(
        selv_exchange_create(plan, own->members, MEMBERS, &SELV_EXCHANGE(.buffer_self = 1), &own->exchange));
    check(selv_plan_destroy(plan));
}

static void open_baseline(const bench *it, cloud *own) {
    const size_t ghosts = (size_t)own->lists * (size_t)own->length;
    int *const indices = allocate(ghosts, sizeof *indices);
    own->goods = consignment_open(it, ghosts * MEMBERS * sizeof(double));
    for (int way = SEND; way <= RECEIVE; way++) {
        for (size_t n = 0; n < ghosts; n++)
            indices[n] = way == SEND ? (int)own->sent[n] : own->owned + (int)n;
        gathering *const job = &own->by_hand[way];
        int *const on_device = block(it->device, ghosts * sizeof *indices);
        job->indices = on_device;
        job->lists = own->lists;
        job->length = own->length;
        check(selv_copy(on_device, indices, ghosts * sizeof *indices, it->stream));
        check(selv_stream_synchronize(it->stream));
        for (int rank = 0, end = 0; rank < it->ranks; rank++) {
            own->goods.first[way][rank] = end * (int)sizeof(double);
            for (int p = 0; p < own->lists; p++) {
                if (peer_of(it, p, way) != rank) continue;
                job->place[p] = end;
                end += MEMBERS * own->length;
            }
            own->goods.bytes[way][rank] = end * (int)sizeof(double) - own->goods.first[way][rank];
        }
    }
    free(indices);
}

/* Each list is in rising order, and has one element at random from each of equal stretches of the owned ones.
 */
static cloud open_cloud(const bench *it, int lists) {
    cloud own = {lists, .owned = (int)(it->count / 5)};
    const int stretch = SPARSITY * lists;
    own.length = own.owned / stretch;
    own.sent = allocate((size_t)lists * (size_t)own.length, sizeof *own.sent);
    for (int64_t n = 0; n < (int64_t)lists * own.length; n++)
        own.sent[n] = n % own.length * stretch + ((uint32_t)(n * n * 2654435761U) >> 12) % stretch;
    for (int m = 0; m < MEMBERS; m++) {
        selv_array_info info = SELV_INIT(selv_array_info);
        check(selv_array_create(
            it->context, &SELV_ARRAY(.record = &selv_f64_record, .extent = {own.owned + lists * own.length}),
            &own.members[m]));
        check(selv_array_query(own.members[m], &info));
        own.by_hand[SEND].members[m] = own.by_hand[RECEIVE].members[m] = info.data;
    }
    open_selvage(it, &own);
    if (it->gpu) open_baseline(it, &own);
    return own;
}

static void exchange(const bench *it, const cloud *own, bool by_hand) {
    if (!by_hand) check(selv_exchange_run(own->exchange, it->stream));
#ifdef BENCH_WITH_GPU
    for (int way = SEND; by_hand && way <= RECEIVE; way++) {
        gpu_gather(selv_stream_native(it->stream), &own->by_hand[way],
                   (double *)(void *)own->goods.device[it->ranks > 1 ? way : SEND], way == RECEIVE);
        if (way == SEND && it->ranks > 1) consign(it, &own->goods);
    }
#endif
}

static void verify(const bench *it, const cloud *own, bool by_hand) {
    const int ghosts = own->lists * own->length;
    double *const values = allocate((size_t)own->owned + (size_t)ghosts, sizeof *values);
    for (int m = 0; m < MEMBERS; m++) {
        for (int n = 0; n < own->owned + ghosts; n++)
            values[n] = n < own->owned ? value_of(own, it->rank, m, n) : -1;
        check(selv_array_import(own->members[m], NULL, values, it->stream));
    }
    exchange(it, own, by_hand);
    for (int m = 0; m < MEMBERS; m++) {
        check(selv_array_export(own->members[m], NULL, values, it->stream));
        for (int n = 0; n < ghosts; n++) {
            if (values[own->owned + n] !=
                value_of(own, peer_of(it, n / own->length, RECEIVE), m, own->sent[n]))
                die("verification failed");
        }
    }
    free(values);
}

void time_index_exchange(bench given, int lists) {
    const bench it = bench_open(given);
    const cloud own = open_cloud(&it, lists);
    const long repeats = TURN * it.repeats;
    double *const samples = allocate(2 * (size_t)repeats, sizeof *samples), times[2];
    char test[16];
    snprintf(test, sizeof test, "%d-lists", lists);
    for (int by_hand = 0; by_hand <= it.gpu; by_hand++) verify(&it, &own, by_hand);
    for (long turn = 0; turn < repeats; turn += TURN) {
        for (int by_hand = 0; by_hand <= it.gpu; by_hand++) {
            for (long n = -WARM_UP; n < TURN; n++) {
                const double start = start_timing(&it);
                exchange(&it, &own, by_hand);
                samples[by_hand * repeats + turn + (n < 0 ? 0 : n)] = stop_timing(&it, start);
            }
        }
    }
    for (int by_hand = 0; by_hand <= it.gpu; by_hand++) {
        times[by_hand] = microseconds(samples + by_hand * repeats, repeats);
        print_row(test, by_hand ? "fused" : "selvage", times[by_hand], "us", times[0]);
    }
    check(selv_exchange_destroy(own.exchange));
    for (int m = 0; m < MEMBERS; m++) check(selv_array_release(own.members[m]));
    consignment_close(&own.goods);
    free(own.sent);
    free(samples);
    bench_close(&it);
}
