/* Index plans, against a model that every rank works out for all ranks from the seed. */
#include "support/cells.h"

#include <selvage/mpi.h>

enum { MOST_RANKS = 8, MOST_OWNED = 60, MOST_GHOSTS = 50, MOST = MOST_OWNED + MOST_GHOSTS, TRIALS = 45 };

typedef struct part {
    int64_t owned, ghosts, length;
    int owner[MOST_GHOSTS];
    int64_t index[MOST_GHOSTS], place[MOST_GHOSTS];
} part;

static part parts[MOST_RANKS];
static selv_mpi_info mpi = SELV_INIT(selv_mpi_info);

/* Ghosts follow the owned elements in order, or lie anywhere after them, or anywhere at all. */
static void draw_parts(uint64_t seed) {
    const int64_t disorder = draw(&seed, 0, 2);
    for (int r = 0; r < ranks; r++) parts[r].owned = r && !draw(&seed, 0, 4) ? 0 : draw(&seed, 1, MOST_OWNED);
    for (part *p = parts; p < parts + ranks; p++) {
        p->ghosts = draw(&seed, 0, 4) ? draw(&seed, 1, MOST_GHOSTS) : 0;
        p->length = p->owned + p->ghosts;
        for (int64_t g = 0; g < p->ghosts; g++) {
            const bool continues =
                g && draw(&seed, 0, 3) && p->index[g - 1] + 1 < parts[p->owner[g - 1]].owned;
            do p->owner[g] = continues ? p->owner[g - 1] : (int)draw(&seed, 0, ranks - 1);
            while (!parts[p->owner[g]].owned);
            p->index[g] = continues ? p->index[g - 1] + 1 : draw(&seed, 0, parts[p->owner[g]].owned - 1);
            p->place[g] = disorder ? draw(&seed, disorder == 1 ? p->owned : 0, p->length - 1) : p->owned + g;
        }
    }
}

/* A list for each ghost, with the ranks in falling order. */
static selv_plan *plan_from_lists(void) {
    selv_list sends[MOST_RANKS * MOST_GHOSTS], receives[MOST_RANKS];
    int64_t places[MOST_RANKS][MOST_GHOSTS];
    size_t sent = 0;
    selv_plan *plan = NULL;
    for (int r = ranks - 1; r >= 0; r--) {
        selv_list *const list = &receives[ranks - 1 - r];
        *list = (selv_list){.rank = r, .indices = places[r]};
        for (int64_t g = 0; g < parts[rank].ghosts; g++) {
            if (parts[rank].owner[g] == r) places[r][list->count++] = parts[rank].place[g];
        }
        for (int64_t g = 0; g < parts[r].ghosts; g++) {
            if (parts[r].owner[g] == rank)
                sends[sent++] = (selv_list){.rank = r, .count = 1, .first = parts[r].index[g]};
        }
    }
    must(selv_plan_create_lists(
        ctx,
        &SELV_LISTS(.sends = sends, .send_count = sent, .receives = receives, .receive_count = (size_t)ranks),
        &plan));
    return plan;
}

static int64_t id_of(uint64_t seed, int owner, int64_t index) {
    const int64_t dense = (int64_t)owner * MOST_OWNED + index;
    return seed % 2 ? dense : (int64_t)((uint64_t)dense * 0x9e3779b97f4a7c15U);
}

static selv_plan *plan_for(uint64_t seed) {
    const part *const ours = &parts[rank];
    int64_t owned[MOST_OWNED], backwards[MOST_OWNED], ghosts[MOST_GHOSTS];
    selv_plan *plan = NULL;
    draw_parts(seed);
    if (seed % 3 == 0) return plan_from_lists();
    for (int64_t n = 0; n < ours->owned; n++)
        owned[n] = id_of(seed, rank, backwards[n] = ours->owned - 1 - n);
    for (int64_t g = 0; g < ours->ghosts; g++) ghosts[g] = id_of(seed, ours->owner[g], ours->index[g]);
    if (seed % 3 == 1)
        must(selv_plan_create_owners(ctx,
                                     &SELV_OWNERS(.ghost_count = ours->ghosts, .ranks = ours->owner,
                                                  .indices = ours->index, .places = ours->place),
                                     &plan));
    else
        must(selv_plan_create_ids(ctx,
                                  &SELV_IDS(.owned_count = ours->owned, .owned = owned,
                                            .owned_places = backwards, .ghost_count = ours->ghosts,
                                            .ghosts = ghosts, .ghost_places = ours->place),
                                  &plan));
    return plan;
}

static int64_t number_of(int round, int owner, int64_t index) {
    return 1 + index + MOST * (owner + (int64_t)MOST_RANKS * round);
}

/* The number that each of our elements has after a forward exchange. */
static void forward_numbers(int round, int64_t *numbers) {
    const part *const ours = &parts[rank];
    for (int64_t n = 0; n < ours->length; n++) numbers[n] = number_of(round, rank, n);
    for (int r = 0; r < ranks; r++) {
        for (int64_t g = 0; g < ours->ghosts; g++) {
            if (ours->owner[g] == r) numbers[ours->place[g]] = number_of(round, r, ours->index[g]);
        }
    }
}

static selv_exchange_options options_for(uint64_t seed) {
    const selv_transport transports[] = {SELV_TRANSPORT_AUTO, SELV_TRANSPORT_STAGED,
                                         mpi.gpu_aware ? SELV_TRANSPORT_DIRECT : SELV_TRANSPORT_AUTO};
    return SELV_EXCHANGE(.transport = transports[hash(seed, 1) % 3], .deferred = hash(seed, 2) % 2);
}

static void run_round(selv_exchange *exchange, selv_array *array, int round) {
    cell *const cells = cells_from(number_of(round, rank, 0), parts[rank].length);
    must(selv_array_import(array, NULL, cells, stream));
    must(selv_exchange_run(exchange, stream));
    free(cells);
}

static void ghosts_get_their_owners_values(void) {
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        uint64_t own = hash(seed, (uint64_t)rank);
        const bool picked = hash(seed, 3) % 2;
        const selv_pick picks[] = {{.member = SELV_MEMBER(cell, id)},
                                   {.member = SELV_MEMBER(cell, u[1])},
                                   {.member = SELV_MEMBER(cell, flag)}};
        selv_exchange_options options = options_for(seed);
        selv_plan *const plan = plan_for(seed);
        selv_array *const array = line_of(random_form(&own), 1, parts[rank].length);
        selv_exchange *exchange = NULL;
        options.picks = picks;
        options.pick_count = picked ? LENGTH(picks) : 0;
        must(selv_exchange_create(plan, &array, 1, &options, &exchange));
        must(selv_plan_destroy(plan));
        for (int round = 0; round < 3; round++) {
            int64_t numbers[MOST];
            run_round(exchange, array, round);
            forward_numbers(round, numbers);
            cell *const got = cells_in(array);
            for (int64_t n = 0; n < parts[rank].length; n++) {
                const cell source = cell_of(numbers[n]);
                cell wanted = picked ? cell_of(number_of(round, rank, n)) : source;
                wanted.id = source.id, wanted.u[1] = source.u[1], wanted.flag = source.flag;
                expect(same_cell(&got[n], &wanted));
            }
            free(got);
        }
        must(selv_exchange_destroy(exchange));
        must(selv_array_release(array));
    }
}

#define FOLD(total, next)                                                                \
    (total = op == SELV_OP_SUM                       ? (__typeof__(total))(total + next) \
             : (op == SELV_OP_MIN) == (next < total) ? next                              \
                                                     : total)

static void fold(selv_op op, cell *total, cell next) {
    FOLD(total->flag, next.flag);
    FOLD(total->rho, next.rho);
    FOLD(total->id, next.id);
    for (int n = 0; n < 3; n++) FOLD(total->u[n], next.u[n]);
    for (int n = 0; n < 6; n++) FOLD(total->tensor[n / 3][n % 3], next.tensor[n / 3][n % 3]);
    for (int n = 0; n < 2; n++)
        FOLD(total->corner[n].x, next.corner[n].x), FOLD(total->corner[n].y, next.corner[n].y);
}

/* The doubles are sevenths, so their sums have the model's bits only in the model's order. */
static void ghosts_fold_into_their_owners(void) {
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        uint64_t own = hash(seed, (uint64_t)rank + 9);
        selv_exchange_options options = options_for(seed);
        selv_plan *const plan = plan_for(seed);
        selv_array *const array = line_of(random_form(&own), 1, parts[rank].length);
        selv_exchange *exchange = NULL;
        options.reverse = (selv_op)(SELV_OP_SUM + hash(seed, 4) % 5 % 3);
        must(selv_exchange_create(plan, &array, 1, &options, &exchange));
        for (int round = 0; round < 2; round++) {
            run_round(exchange, array, round);
            cell *const wanted = cells_from(number_of(round, rank, 0), parts[rank].length), *const got =
                                                                                                cells_in(
                                                                                                    array);
            for (int r = 0; r < ranks; r++) {
                for (int64_t g = 0; g < parts[r].ghosts; g++) {
                    if (parts[r].owner[g] == rank)
                        fold(options.reverse, &wanted[parts[r].index[g]],
                             cell_of(number_of(round, r, parts[r].place[g])));
                }
            }
            for (int64_t n = 0; n < parts[rank].length; n++) expect(same_cell(&got[n], &wanted[n]));
            free(wanted);
            free(got);
        }
        must(selv_exchange_destroy(exchange));
        must(selv_plan_destroy(plan));
        must(selv_array_release(array));
    }
}

static int64_t row_size(int64_t number) {
    return (int64_t)(hash((uint64_t)number, 5) % 9) / 2 * (number % 17 ? 1 : 20);
}

static void check_rows(const selv_jagged *jagged, int64_t rows) {
    selv_jagged_info info = SELV_INIT(selv_jagged_info);
    int64_t numbers[MOST] = {0}, sizes[MOST], at = 0;
    forward_numbers(0, numbers);
    must(selv_jagged_query(jagged, &info));
    if (!expect(info.rows == rows && info.full)) return;
    must(selv_jagged_sizes(jagged, sizes, stream));
    cell *const got = cells_in(selv_jagged_flat(jagged));
    for (int64_t n = 0; n < rows; n++) {
        const bool unfilled = n >= parts[rank].owned && numbers[n] == number_of(0, rank, n);
        expect(sizes[n] == (unfilled ? 0 : row_size(numbers[n])));
        for (int64_t c = 0; c < sizes[n]; c++) expect(is_cell(&got[at++], 100 * numbers[n] + c));
    }
    expect(at == info.room);
    free(got);
}

static void rows_travel_with_their_lengths(void) {
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        uint64_t own = hash(seed, (uint64_t)rank + 19);
        selv_plan *const plan = plan_for(seed);
        const form as = random_form(&own);
        int64_t sizes[MOST_OWNED], rows = parts[rank].owned;
        const void *contents[MOST_OWNED];
        selv_jagged *jagged = NULL;
        for (int64_t n = 0; n < rows; n++)
            contents[n] = cells_from(100 * number_of(0, rank, n), sizes[n] = row_size(number_of(0, rank, n)));
        must(selv_jagged_create(ctx, &SELV_ROWS(.count = rows, .sizes = sizes, .row_structs = contents),
                                &SELV_ARRAY(.record = &cell_record, .layout = as.layout, .space = as.space),
                                &jagged));
        for (int64_t n = 0; n < rows; n++) free((void *)contents[n]);
        if (seed % 2) must(selv_jagged_make_room(jagged, 2, stream));
        for (int64_t g = 0; g < parts[rank].ghosts; g++)
            rows = parts[rank].place[g] < rows ? rows : parts[rank].place[g] + 1;
        must(selv_jagged_exchange(jagged, plan, stream));
        check_rows(jagged, rows);
        must(selv_jagged_release(jagged));
        must(selv_plan_destroy(plan));
    }
}

/* Each rank's first half fills the second half of the next. */
static selv_plan *ring_of(int64_t half) {
    const selv_list send = {.rank = (rank + 1) % ranks, .count = half},
                    receive = {.rank = (rank + ranks - 1) % ranks, .count = half, .first = half};
    selv_plan *plan = NULL;
    must(selv_plan_create_lists(
        ctx, &SELV_LISTS(.sends = &send, .send_count = 1, .receives = &receive, .receive_count = 1), &plan));
    return plan;
}

static void check_run(const selv_plan *plan, int64_t half, selv_layout layout, int components,
                      selv_transport transport, bool in_place) {
    const size_t scalars = (size_t)(half * components);
    float *const values = t_calloc(2 * scalars, sizeof *values);
    selv_array *arrays[2];
    selv_exchange *exchange = NULL;
    selv_peer_info peer = SELV_INIT(selv_peer_info);
    for (int n = 0; n < 2; n++)
        must(selv_array_create(ctx,
                               &SELV_ARRAY(.record = &selv_f32_vector_record, .components = components,
                                           .extent = {2 * half}, .layout = layout),
                               &arrays[n]));
    must(selv_exchange_create(plan, arrays, 1, &SELV_EXCHANGE(.transport = transport), &exchange));
    for (int round = 0; round < 3; round++) {
        for (size_t n = 0; n < 2 * scalars; n++) values[n] = (float)(n + (size_t)(rank + 10 * round));
        must(selv_array_import(arrays[round % 2], NULL, values, stream));
        must(selv_exchange_rebind(exchange, &arrays[round % 2], 1));
        must(selv_exchange_run(exchange, stream));
        must(selv_array_export(arrays[round % 2], NULL, values, stream));
        for (size_t n = 0; n < scalars; n++)
            expect(values[scalars + n] == (float)(n + (size_t)((rank + ranks - 1) % ranks + 10 * round)));
    }
    must(selv_exchange_peer_query(exchange, 0, &peer));
    expect(peer.sends_in_place == (in_place && peer.send_bytes) &&
           peer.receives_in_place == (in_place && peer.receive_bytes));
    must(selv_exchange_destroy(exchange));
    for (int n = 0; n < 2; n++) must(selv_array_release(arrays[n]));
    free(values);
}

static void runs_are_not_packed(void) {
    const bool takes = ranks > 1 && mpi.gpu_aware && !backend_is("strict");
    const selv_transport direct = mpi.gpu_aware ? SELV_TRANSPORT_DIRECT : SELV_TRANSPORT_STAGED;
    selv_plan *const plan = ring_of(333);
    check_run(plan, 333, SELV_SOA, 1, direct, takes);
    check_run(plan, 333, SELV_AOSOA, 1, direct, takes);
    check_run(plan, 333, SELV_AOS, 5, direct, takes);
    check_run(plan, 333, SELV_SOA, 5, direct, false);
    check_run(plan, 333, rank % 2 ? SELV_AOS : SELV_AOSOA, 3, direct, takes && rank % 2);
    must(selv_plan_destroy(plan));
}

static void long_messages_are_staged_in_parts(void) {
    selv_plan *const plan = ring_of(100003);
    check_run(plan, 100003, SELV_SOA, 5, SELV_TRANSPORT_STAGED, false);
    must(selv_plan_destroy(plan));
}

/* They have more runs of scalars than one launch takes. */
static void many_arrays_travel_together(void) {
    enum { ARRAYS = 40, HALF = 9 };
    selv_plan *const plan = ring_of(HALF);
    selv_array *arrays[ARRAYS],
        *whole = line_of((form){SELV_AOSOA, SELV_SPACE_DEVICE}, 1000L * rank - 28, 2 * HALF + 40);
    selv_exchange *exchange = NULL;
    must(selv_array_slice(whole, &(selv_box){{29}, {29 + 2 * HALF}}, &arrays[0]));
    for (int n = 1; n < ARRAYS; n++)
        arrays[n] =
            line_of((form){SELV_AOS + n % 3, SELV_SPACE_DEVICE}, 1000L * rank + 20L * n + 1, 2L * HALF);
    must(selv_exchange_create(plan, arrays, ARRAYS, NULL, &exchange));
    must(selv_exchange_run(exchange, stream));
    must(selv_exchange_destroy(exchange));
    for (int n = 0; n < ARRAYS; n++) {
        cell *const got = cells_in(arrays[n]);
        for (int e = 0; e < 2 * HALF; e++)
            expect(is_cell(&got[e],
                           1000L * (e < HALF ? rank : (rank + ranks - 1) % ranks) + 20L * n + 1 + e % HALF));
        free(got);
        must(selv_array_release(arrays[n]));
    }
    must(selv_array_release(whole));
    must(selv_plan_destroy(plan));
}

#define refused_lists(status, words, ...) \
    refused(selv_plan_create_lists(ctx, &SELV_LISTS(__VA_ARGS__), &plan), status, words)

static void bad_lists_fail_everywhere(void) {
    const int last = rank == ranks - 1;
    const int64_t mine = rank, twice = last ? 0 : rank, nobodys = last ? 77 : 0;
    selv_plan *plan = NULL;
    refused_lists(SELV_ERR_ARGUMENT, "options->sends[0] names rank 99", .sends = &(selv_list){.rank = 99},
                  .send_count = last);
    refused_lists(SELV_ERR_ARGUMENT, "options->receives[0] has the index -4 at 1",
                  .receives = &(selv_list){.count = 2, .indices = (int64_t[]){3, -4}}, .receive_count = last);
    refused_lists(SELV_ERR_ARGUMENT, "has a count of -1", .sends = &(selv_list){.count = -1},
                  .send_count = last);
    refused_lists(SELV_ERR_ARGUMENT, "options->sends is NULL", .send_count = last);
    refused_lists(SELV_ERR_MISMATCH, "sends 3 elements to rank 0, which receives 0",
                  .sends = &(selv_list){.count = 3}, .send_count = last);
    refused_lists(SELV_ERR_MISMATCH, "rank 0 sends 0 elements to rank", .receives = &(selv_list){.count = 3},
                  .receive_count = last);
    refused(selv_plan_create_owners(ctx, &SELV_OWNERS(.ghost_count = last, .ranks = &ranks, .indices = &mine),
                                    &plan),
            SELV_ERR_ARGUMENT, "options->ranks[0] names rank");
    refused(selv_plan_create_owners(ctx, &SELV_OWNERS(.ghost_count = last, .ranks = &rank), &plan),
            SELV_ERR_ARGUMENT, "options->indices is NULL");
    refused(
        selv_plan_create_ids(
            ctx, &SELV_IDS(.owned_count = 1, .owned = &mine, .ghost_count = 1, .ghosts = &nobodys), &plan),
        SELV_ERR_ARGUMENT, "nobody owns the id 77");
    refused(selv_plan_create_ids(ctx, &SELV_IDS(.owned_count = 1 + last, .owned = (int64_t[]){twice, twice}),
                                 &plan),
            SELV_ERR_ARGUMENT, "the id 0 is owned twice");
    refused(selv_plan_create_ids(ctx, &SELV_IDS(.owned_count = -last), &plan), SELV_ERR_ARGUMENT,
            "options->owned_count");
    if (ranks > 1)
        refused(last ? selv_plan_create_ids(ctx, NULL, &plan) : selv_plan_create_lists(ctx, NULL, &plan),
                SELV_ERR_MISMATCH, "which collective call");
    expect(!plan);
}

static void bad_uses_fail_everywhere(void) {
    const int last = rank == ranks - 1;
    selv_plan *const plan = ring_of(4), *const other = ring_of(4);
    selv_array *const array = line_of((form){SELV_SOA, SELV_SPACE_DEVICE}, 1, 8),
                      *const brief = line_of((form){SELV_SOA, SELV_SPACE_DEVICE}, 1, 8 - last);
    selv_exchange *exchange = NULL;
    selv_jagged *jagged = NULL;
    refused(selv_exchange_create(plan, &brief, 1, NULL, &exchange), SELV_ERR_ARGUMENT,
            "arrays[0] has 7 elements, the plan names the index 7");
    refused(selv_exchange_create(
                plan, &array, 1,
                &SELV_EXCHANGE(.picks = &(selv_pick){.sides = SELV_SIDES_FACES}, .pick_count = 1), &exchange),
            SELV_ERR_ARGUMENT, "names sides");
    if (ranks > 1)
        refused(selv_exchange_create(last ? other : plan, &array, 1, NULL, &exchange), SELV_ERR_MISMATCH,
                "the plan");
    must(selv_jagged_create(ctx, &SELV_ROWS(.count = 4 - last, .each = 1),
                            &SELV_ARRAY(.record = &cell_record), &jagged));
    refused(selv_jagged_exchange(jagged, plan, stream), SELV_ERR_ARGUMENT,
            "has 3 rows, the plan sends the row 3");
    refused(selv_jagged_exchange(last ? NULL : jagged, plan, stream), SELV_ERR_ARGUMENT, "jagged is NULL");
    expect(!exchange && selv_jagged_rows(jagged).box.hi[0] == 4 - last && !selv_plan_core(plan).axes &&
           !selv_plan_rim_of(plan, array).axes);
    must(selv_jagged_release(jagged));
    must(selv_array_release(array));
    must(selv_array_release(brief));
    must(selv_plan_destroy(plan));
    must(selv_plan_destroy(other));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    must(selv_context_query_mpi(ctx, &mpi));
    test(ghosts_get_their_owners_values,
         "plans from lists, owners and ids fill ghosts, in any layout and space");
    test(ghosts_fold_into_their_owners,
         "sums, minima and maxima have the bits of the stated order, with repeated indices");
    test(rows_travel_with_their_lengths, "jagged rows travel with their lengths, and the array grows");
    test(runs_are_not_packed,
         "a message that is one stretch of an array goes to MPI as it lies, also after rebinding");
    test(long_messages_are_staged_in_parts, "a long staged message arrives whole");
    test(many_arrays_travel_together, "forty arrays, a slice among them, travel together");
    test(bad_lists_fail_everywhere, "a bad rank, index, count or id on one rank is an error on all");
    test(bad_uses_fail_everywhere, "so are arrays that are too short, and different plans");
    return done();
}
