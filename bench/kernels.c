/* Times kernels with tables, with two layouts, with scatters, with teams and with larger reductions. */
#include "kernels_kernels.h"
#include "race.h"

#include <math.h>

static const char *const layouts[] = {"", "aos", "soa", "aosoa"};
static const material steel = {0.5, 3};

enum { PARTICLES_IN_A_CELL = 16 };

struct bench {
    setup at;
    selv_array *from, *to, *table, *other_table;
    raw_call raw;
    double *total; /* of a reduction */
};

static selv_array *new_array(const setup *at, selv_array_options options) {
    selv_array *array = NULL;
    check(selv_array_create(at->context, &options, &array));
    return array;
}

static void release(const bench *on) {
    selv_array *const arrays[] = {on->from, on->to, on->table, on->other_table};
    for (int n = 0; n < 4; n++) check(selv_array_release(arrays[n]));
}

static raw_array raw_particles(const selv_array *array) {
    SELV_VIEW(particle) v;
    selv_array_info info = SELV_INIT(selv_array_info);
    check(SELV_MAKE_VIEW(array, particle, &v));
    check(selv_array_query(array, &info));
    return (raw_array){&SELV_AT1(v, 0, x[0]), &SELV_AT1(v, 0, x[1]) - &SELV_AT1(v, 0, x[0]), info.layout};
}

static raw_array raw_field(const selv_array *array) {
    SELV_VIEW(double) v;
    check(SELV_MAKE_VIEW(array, double, &v));
    return (raw_array){&SELV_AT(v, 0, 0, 0), &SELV_AT(v, 0, 1, 0) - &SELV_AT(v, 0, 0, 0), SELV_SOA};
}

static void on_pointers(const bench *on) {
#ifdef BENCH_WITH_GPU
    if (on->at.gpu) raw_on_gpu(&on->raw, selv_stream_native(on->at.stream));
#endif
    if (!on->at.gpu) raw_on_cpu(&on->raw);
}

static double result_of(const bench *on, method kernel) {
    double sum = 0;
    check(selv_array_zero(on->to, on->at.stream));
    kernel(on);
    check(
        (on->raw.does == SCALE ? digest : plain_sum)(on->at.stream, selv_array_owned(on->to), on->to, &sum));
    return sum;
}

static void compare(const bench *on, const char *what, const char *how, method ours, method theirs) {
    double microseconds[2];
    require(result_of(on, ours) > 0 && result_of(on, ours) == result_of(on, theirs), "two kernels disagree");
    race(&on->at, on, ours, theirs, microseconds);
    report(what, how, microseconds);
}

static void with_arguments(const bench *on) {
    check(scale_by_arguments(on->at.stream, selv_array_owned(on->to), on->from, on->to, steel));
}

static void with_value(const bench *on) {
    check(scale_by_value(on->at.stream, selv_array_owned(on->to), on->from, on->to, on->table));
}

static void with_table(const bench *on) {
    check(scale_by_table(on->at.stream, selv_array_owned(on->to), on->from, on->to, on->table));
}

static void with_other_table(const bench *on) {
    check(scale_by_table(on->at.stream, selv_array_owned(on->to), on->from, on->to, on->other_table));
}

static bench particles_in(setup at, selv_layout from, selv_layout to) {
    bench on = {at,
                new_array(&at, SELV_ARRAY(.record = &particle_record, .extent = {at.count}, .layout = from)),
                new_array(&at, SELV_ARRAY(.record = &particle_record, .extent = {at.count}, .layout = to)),
                .table = NULL};
    on.raw = (raw_call){SCALE, raw_particles(on.from), raw_particles(on.to), at.count, 0, steel};
    check(place(at.stream, selv_array_owned(on.from), on.from, 9));
    return on;
}

static void time_tables(setup at, selv_layout layout) {
    bench on = particles_in(at, layout, layout);
    selv_array_options table = SELV_ARRAY(.record = &material_record, .fill = &steel);
    check(selv_value_create(at.context, &table, &on.table));
    compare(&on, "value_vs_arguments", layouts[layout], with_value, with_arguments);
    check(selv_array_release(on.table));
    table.extent[0] = MATERIALS;
    table.layout = layout;
    on.other_table = new_array(&at, table);
    table.layout = layout == SELV_AOS ? SELV_SOA : SELV_AOS;
    on.table = new_array(&at, table);
    compare(&on, "table_vs_same_layout", layouts[layout], with_table, with_other_table);
    compare(&on, "table_vs_arguments", layouts[layout], with_table, with_arguments);
    release(&on);
}

static void time_two_layouts(setup at, selv_layout from, selv_layout to) {
    const bench on = particles_in(at, from, to);
    char how[32];
    snprintf(how, sizeof how, "%s-%s", layouts[from], layouts[to]);
    compare(&on, "two_layouts", how, with_arguments, on_pointers);
    release(&on);
}

static void scattering(const bench *on) {
    check(deposit(on->at.stream, selv_array_owned(on->from), on->from, on->to));
}

static void with_atomics(const bench *on) {
    check(deposit_atomically(on->at.stream, selv_array_owned(on->from), on->from, on->to));
}

static void time_deposit(setup at) {
    const int64_t side = (int64_t)cbrt((double)at.count / PARTICLES_IN_A_CELL);
    bench on = {
        at, new_array(&at, SELV_ARRAY(.record = &particle_record, .extent = {at.count})),
        new_array(&at, SELV_ARRAY(.record = &selv_f64_record, .extent = {side + 1, side + 1, side + 1})),
        .table = NULL};
    on.raw = (raw_call){DEPOSIT, raw_particles(on.from), raw_field(on.to), at.count, 0, steel};
    check(place(at.stream, selv_array_owned(on.from), on.from, side));
    compare(&on, "deposit", "scatter", scattering, on_pointers);
    compare(&on, "deposit", "atomics", with_atomics, on_pointers);
    release(&on);
}

static void in_teams(const bench *on) {
    check(tiled_stencil(on->at.stream, selv_array_owned(on->to), on->from, on->to));
}

static void summing(const bench *on) {
    check(plain_sum(on->at.stream, selv_array_owned(on->from), on->from, on->total));
}

static void locating(const bench *on) {
    selv_extremum least;
    check(least_with_place(on->at.stream, selv_array_owned(on->from), on->from, &least));
    require(least.value == (double)((least.at[0] * least.at[0] + 3 * least.at[1] + 7) % BINS),
            "a place is wrong");
}

static void profiling(const bench *on) {
    double sums[BINS], total = 0;
    check(profile(on->at.stream, selv_array_owned(on->from), on->from, sums));
    for (int n = 0; n < BINS; n++) total += sums[n];
    require(total == *on->total, "a profile is wrong");
}

static void counting(const bench *on) {
    int64_t counts[BINS], total = 0;
    check(histogram(on->at.stream, selv_array_owned(on->from), on->from, counts));
    for (int n = 0; n < BINS; n++) total += n * counts[n];
    require((double)total == *on->total, "a histogram is wrong");
}

static void time_fields(setup at) {
    static const struct {
        const char *name;
        method run;
    } reductions[] = {{"minloc", locating}, {"profile", profiling}, {"histogram", counting}};
    const int64_t row = at.count >= 1 << 22 ? 4096 : 128;
    const selv_array_options field =
        SELV_ARRAY(.record = &selv_f64_record, .extent = {row, at.count / row}, .ghost = {1, 1});
    double total = 0, microseconds[2];
    bench on = {at, new_array(&at, field), new_array(&at, field), .total = &total};
    on.raw = (raw_call){STENCIL, raw_field(on.from), raw_field(on.to), row, at.count / row, steel};
    check(ripple(at.stream, selv_array_stored(on.from), on.from));
    compare(&on, "stencil", "teams", in_teams, on_pointers);
    heading("reductions", "this", "a sum");
    summing(&on);
    for (size_t n = 0; n < sizeof reductions / sizeof *reductions; n++) {
        race(&at, &on, reductions[n].run, summing, microseconds);
        report("reduction", reductions[n].name, microseconds);
    }
    release(&on);
}

static void time_all(setup at) {
    heading("small arrays of another layout", "with", "without");
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) time_tables(at, layout);
    heading("kernels, in microseconds", "views", "raw");
    for (int pair = 0; pair < 3 * 3; pair++) {
        if (pair / 3 != pair % 3) time_two_layouts(at, SELV_AOS + pair / 3, SELV_AOS + pair % 3);
    }
    time_deposit(at);
    time_fields(at);
}

int main(int argc, char **argv) {
    return run_races(argc, argv, "usage: kernels" RACE_USAGE, time_all);
}
