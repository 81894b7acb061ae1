/* Reductions with places, operators and many results, added to earlier ones and over all ranks. */
#include "support/cells.h"
#include "support/reducing_kernels.h"

#include <selvage/mpi.h>

#include <math.h>

enum { NI = 61, NJ = 47, NK = 23, LEVELS = 97 };

typedef struct outcome {
    selv_extremum least, most;
    hull fives;
    int sign;
    float total, profile[NK];
    int32_t counts[LEVELS];
    double inexact[2];
} outcome;

static selv_grid *grid;
static selv_plan *plan;
static selv_array *field;
static outcome wanted = {{INFINITY, {0}}, {-1, {0}}, {{99, 99, 99}, {0}, 0}, .sign = 1};

static void count_serially(void) {
    for (int64_t n = 0; n < (int64_t)NI * NJ * NK; n++) {
        const int64_t at[] = {n % NI, n / NI % NJ, n / NI / NJ}, level = level_of(at[0], at[1], at[2]);
        const selv_extremum here = {(double)level, {at[0], at[1], at[2]}};
        if (here.value < wanted.least.value) wanted.least = here;
        if (here.value > wanted.most.value) wanted.most = here;
        for (int a = 0; level == 5 && a < 3; a++) {
            wanted.fives.lo[a] = (int16_t)fmin(wanted.fives.lo[a], (double)at[a]);
            wanted.fives.hi[a] = (int16_t)fmax(wanted.fives.hi[a], (double)at[a]);
        }
        wanted.fives.cells = (int16_t)(wanted.fives.cells + (level == 5));
        wanted.sign *= level % 2 ? -1 : 1;
        wanted.total += (float)level;
        wanted.profile[at[2]] += (float)level;
        wanted.counts[level]++;
        wanted.inexact[0] += 1 / (1 + here.value);
    }
}

static void open_field(int64_t most) {
    must(selv_grid_create(ctx, &SELV_GRID(.extent = {NI, NJ, NK}, .max_box = {most, most, most}), &grid));
    must(selv_plan_create_halo(grid, &SELV_HALO(.width = {2, 1, 1}), &plan));
    must(selv_grid_array_create(grid, &SELV_ARRAY(.record = &selv_f64_record), &field));
    must(set_levels(stream, selv_array_owned(field), field));
}

static void close_field(void) {
    must(selv_array_release(field));
    must(selv_plan_destroy(plan));
    must(selv_grid_destroy(grid));
}

static void reduce(selv_range range, outcome *to) {
    must(extremes(stream, range, field, &to->least, &to->most));
    must(own_operators(stream, range, field, &to->sign, &to->fives, &to->total));
    must(histograms(stream, range, field, LEVELS, NK, to->counts, to->profile, to->inexact));
}

static bool is_at(const selv_extremum *a, const selv_extremum *b) {
    return a->value == b->value && memcmp(a->at, b->at, sizeof a->at) == 0;
}

static void expect_right(const outcome *got) {
    expect(is_at(&got->least, &wanted.least) && is_at(&got->most, &wanted.most));
    expect(memcmp(&got->fives, &wanted.fives, sizeof(hull)) == 0 && got->sign == wanted.sign &&
           got->total == wanted.total);
    expect(memcmp(got->counts, wanted.counts, sizeof got->counts) == 0 &&
           fabs(got->inexact[0] / wanted.inexact[0] - 1) < 1e-12);
    for (int k = 0; k < NK; k++) expect(got->profile[k] == wanted.profile[k]);
}

static outcome *outcome_in(selv_space space) {
    void *block = NULL;
    must(selv_alloc(selv_context_allocator(ctx, space), sizeof(outcome), NULL, NULL, &block));
    must(selv_fill(block, 0x55, sizeof(outcome), stream));
    return block;
}

static outcome fetched(const outcome *from) {
    outcome got;
    must(selv_copy(&got, from, sizeof got, stream));
    must(selv_stream_synchronize(stream));
    return got;
}

/* One rank alone needs no collective, and then the device writes what it can reach. */
static void core_and_rim_add_up(void) {
    for (int64_t most = 0; most <= 16; most += 16) {
        open_field(most);
        for (selv_space space = SELV_SPACE_HOST; space <= SELV_SPACE_DEVICE; space = usable(space + 1)) {
            const selv_range rim = selv_range_accumulate(selv_plan_rim(plan));
            outcome *const results = outcome_in(space);
            reduce(selv_plan_core(plan), results);
            reduce(ranks > 1 ? selv_range_all_ranks(rim) : rim, results);
            const outcome got = fetched(results);
            expect_right(&got);
            must(selv_free(selv_context_allocator(ctx, space), results, stream));
        }
        close_field();
    }
}

/* The script compares the printed bits between numbers of threads. */
static void all_ranks_get_the_same_bits(void) {
    outcome first, again, *const device = outcome_in(SELV_SPACE_DEVICE);
    open_field(0);
    reduce(selv_range_all_ranks(selv_array_owned(field)), &first);
    expect_right(&first);
    for (int round = 0; round < 3; round++) {
        reduce(ranks > 1 || round ? selv_range_all_ranks(selv_array_owned(field)) : selv_array_owned(field),
               device);
        again = fetched(device);
        MPI_Bcast(again.inexact, 2, MPI_DOUBLE, ranks - 1, MPI_COMM_WORLD);
        expect(again.inexact[0] == first.inexact[0] && again.inexact[1] == first.inexact[1]);
    }
    if (!rank) printf("# bits %a %a\n", first.inexact[0], first.inexact[1]);
    must(selv_free(selv_context_allocator(ctx, SELV_SPACE_DEVICE), device, stream));
    close_field();
}

static void a_graph_accumulates(void) {
    outcome *const results = outcome_in(SELV_SPACE_DEVICE), direct;
    selv_graph *graph = NULL;
    open_field(0);
    reduce(selv_array_owned(field), &direct);
    must(selv_graph_begin(stream));
    reduce(selv_plan_core(plan), results);
    refused(
        extremes(stream, selv_range_all_ranks(selv_plan_rim(plan)), field, &results->least, &results->most),
        SELV_ERR_STATE, "selv_allreduce");
    reduce(selv_range_accumulate(selv_plan_rim(plan)), results);
    must(selv_graph_end(stream, &graph));
    for (int round = 0; round < 2; round++) must(selv_graph_launch(graph, stream));
    const outcome got = fetched(results);
    expect(is_at(&got.most, &direct.most) && got.total == direct.total &&
           got.profile[1] == direct.profile[1] && memcmp(got.counts, direct.counts, sizeof got.counts) == 0);
    must(selv_graph_destroy(graph));
    must(selv_free(selv_context_allocator(ctx, SELV_SPACE_DEVICE), results, stream));
    close_field();
}

static void nothing_and_nans(void) {
    outcome got;
    must(selv_array_create(
        ctx, &SELV_ARRAY(.record = &selv_f64_record, .extent = {9000, 2}, .fill = &(double){INFINITY}),
        &field));
    reduce(selv_range_3d(0, 1, 1), memset(&got, 1, sizeof got));
    expect(got.least.value == INFINITY && got.most.value == -INFINITY && got.most.at[0] == INT64_MAX &&
           got.sign == 1 && got.fives.hi[0] == -1 && !got.counts[5] && got.profile[NK - 1] == 0);
    must(extremes(stream, selv_array_owned(field), field, &got.least, &got.most));
    expect(is_at(&got.least, &(selv_extremum){INFINITY, {0}}));
    must(selv_array_set(field, (int64_t[]){3, 1}, &(double){NAN}, stream));
    if (rank == ranks - 1) must(selv_array_set(field, (int64_t[]){8000, 0}, &(double){NAN}, stream));
    must(extremes(stream, selv_range_all_ranks(selv_array_owned(field)), field, &got.least, &got.most));
    expect(isnan(got.least.value) && isnan(got.most.value) && got.least.at[0] == 8000 && got.most.at[1] == 0);
    must(selv_array_release(field));
}

static void mistakes_are_refused(void) {
    outcome got, *const small = outcome_in(SELV_SPACE_DEVICE);
    open_field(0);
    const selv_range own = selv_array_owned(field), all = selv_range_all_ranks(own);
    must(histograms(stream, own, field, LEVELS, 0, got.counts, NULL, got.inexact));
    refused(histograms(stream, own, field, LEVELS - 1, NK, got.counts, got.profile, got.inexact),
            SELV_ERR_BOUNDS, "the number 96, but there are 96 sums");
    refused(histograms(stream, own, field, -1, NK, got.counts, got.profile, got.inexact), SELV_ERR_ARGUMENT,
            "counts has -1 sums");
    refused(histograms(stream, own, field, SELV_MAX_SUMS + 1, NK, got.counts, got.profile, got.inexact),
            SELV_ERR_OVERFLOW, "65536");
    refused(histograms(stream, own, field, 999, NK, small->counts, got.profile, got.inexact),
            SELV_ERR_ARGUMENT, "past the end");
    refused(extremes(stream, all, field, rank ? &got.least : NULL, &got.most), SELV_ERR_ARGUMENT,
            "least is NULL");
    if (ranks > 1) {
        refused(histograms(stream, all, field, LEVELS, rank ? NK : 0, got.counts, got.profile, got.inexact),
                SELV_ERR_MISMATCH, "numbers of sums");
        refused(rank ? extremes(stream, all, field, &got.least, &got.most)
                     : own_operators(stream, all, field, &got.sign, &got.fives, &got.total),
                SELV_ERR_MISMATCH, "the kernel");
    }
    reduce(all, &got);
    expect_right(&got);
    must(selv_free(selv_context_allocator(ctx, SELV_SPACE_DEVICE), small, stream));
    close_field();
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    count_serially();
    test(core_and_rim_add_up,
         "places, operators and arrays of sums add up over core, rim, boxes and ranks, in any memory");
    test(all_ranks_get_the_same_bits, "all ranks get the same bits each time, wherever the results go");
    test(a_graph_accumulates, "a graph accumulates afresh in each launch");
    test(nothing_and_nans, "an empty range gives the identities, and the first NaN is the extreme");
    test(mistakes_are_refused, "a sum out of range, a wrong count and ranks that differ are refused");
    return done();
}
