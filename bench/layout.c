/* Times kernels through views beside raw ones, changes of layout beside a copy, and specialised kernels. */
#include "layout_kernels.h"
#include "race.h"

#include <string.h>

static const char *const layouts[] = {"", "aos", "soa", "aosoa"};

enum { RADIUS = 8 };

struct bench {
    setup at;
    selv_array *arrays[3];
    selv_jagged *jagged;
    raw_call raw;
};

static selv_array *new_array(const bench *on, const selv_record *record, selv_layout layout) {
    selv_array *array = NULL;
    check(selv_array_create(
        on->at.context, &SELV_ARRAY(.record = record, .extent = {on->at.count}, .layout = layout), &array));
    return array;
}

static uint64_t hash_of(const bench *on, const selv_array *array, bool tracers) {
    uint64_t hash = 0;
    check((tracers ? digest_tracers : digest)(on->at.stream, selv_array_owned(array), array, &hash));
    return hash;
}

static void through_views(const bench *on) {
    selv_array *const p = on->arrays[0];
    const selv_box inner = {{STENCIL_ROW}, {on->at.count - STENCIL_ROW}};
    switch (on->raw.does) {
    case DRIFT: check(drift(on->at.stream, selv_array_owned(p), p, on->raw.factor)); break;
    case IONISE: check(ionise(on->at.stream, selv_array_owned(p), p, on->raw.factor)); break;
    case STENCIL: check(stencil(on->at.stream, selv_range_box(1, inner), p)); break;
    default: check(sum_rows(on->at.stream, selv_jagged_rows(on->jagged), on->jagged));
    }
}

static void on_pointers(const bench *on) {
#ifdef BENCH_WITH_GPU
    if (on->at.gpu) raw_on_gpu(&on->raw, selv_stream_native(on->at.stream));
#endif
    if (!on->at.gpu) raw_on_cpu(&on->raw);
}

/* Rows of 1 to 15 elements. */
static selv_jagged *rows_over(const bench *on, selv_array *flat) {
    int64_t *const sizes = calloc((size_t)on->at.count, sizeof *sizes), rows = 0;
    selv_jagged *jagged = NULL;
    require(sizes, "out of memory");
    for (int64_t left = on->at.count; left; left -= sizes[rows++]) {
        const int64_t size = 1 + (int64_t)(((uint64_t)rows * 0x9e3779b97f4a7c15U) >> 40) % 15;
        sizes[rows] = size < left ? size : left;
    }
    check(selv_jagged_create_over(flat, &SELV_ROWS(.count = rows, .sizes = sizes), on->at.stream, &jagged));
    free(sizes);
    return jagged;
}

static uint64_t result_of(const bench *on, method kernel) {
    check(seed(on->at.stream, selv_array_owned(on->arrays[0]), on->arrays[0]));
    kernel(on);
    return hash_of(on, on->arrays[0], false);
}

/* Gives the time of `ionise`. */
static double time_views(bench on, selv_layout layout) {
    static const char *const jobs[] = {"drift", "ionise", "stencil", "sum_rows"};
    double microseconds[JOBS][2];
    SELV_JAGGED_VIEW(particle) v;
    on.arrays[0] = new_array(&on, &particle_record, layout);
    on.jagged = rows_over(&on, on.arrays[0]);
    check(selv_jagged_view(on.jagged, &particle_record, &v.view, &v.rows));
    for (job does = DRIFT; does < JOBS; does++) {
        on.raw = (raw_call){does,
                            layout,
                            &SELV_AT1(v, 0, x[0]),
                            does == SUM_ROWS ? SELV_ROW_COUNT(v) : on.at.count,
                            &SELV_AT1(v, 0, x[1]) - &SELV_AT1(v, 0, x[0]),
                            v.rows.start,
                            0.5};
        require(result_of(&on, through_views) == result_of(&on, on_pointers),
                "views and raw pointers disagree");
        race(&on.at, &on, through_views, on_pointers, microseconds[does]);
        report(jobs[does], layouts[layout], microseconds[does]);
    }
    check(selv_jagged_release(on.jagged));
    check(selv_array_release(on.arrays[0]));
    return microseconds[IONISE][0];
}

static void convert(const bench *on) {
    check(selv_array_copy(on->arrays[1], on->arrays[0], on->at.stream));
}

/* Between arrays of one layout this is the vendor's copy, or memcpy(). */
static void copy(const bench *on) {
    check(selv_array_copy(on->arrays[2], on->arrays[0], on->at.stream));
}

static void time_conversion(bench on, bool tracers, selv_layout from, selv_layout to) {
    const selv_record *const record = tracers ? &tracer_record : &particle_record;
    double microseconds[2];
    char how[32];
    for (int n = 0; n < 3; n++) on.arrays[n] = new_array(&on, record, n == 1 ? to : from);
    check((tracers ? seed_tracers : seed)(on.at.stream, selv_array_owned(on.arrays[0]), on.arrays[0]));
    race(&on.at, &on, convert, copy, microseconds);
    require(hash_of(&on, on.arrays[0], tracers) == hash_of(&on, on.arrays[1], tracers),
            "a conversion is wrong");
    snprintf(how, sizeof how, "%s-%s", layouts[from], layouts[to]);
    report(tracers ? "convert_mixed" : "convert_doubles", how, microseconds);
    for (int n = 0; n < 3; n++) check(selv_array_release(on.arrays[n]));
}

static selv_range blurred_part(const bench *on) {
    return selv_range_box(1, (selv_box){{RADIUS}, {on->at.count - RADIUS}});
}

static void specialised(const bench *on) {
    check(blur_specialised(on->at.stream, blurred_part(on), on->arrays[0], on->arrays[1], RADIUS));
}

static void generic(const bench *on) {
    check(blur_generic(on->at.stream, blurred_part(on), on->arrays[0], on->arrays[2], RADIUS));
}

static void time_constants(bench on) {
    selv_reduction sums[2] = {{.op = SELV_OP_SUM}, {.op = SELV_OP_SUM}};
    double microseconds[2];
    for (int n = 0; n < 3; n++) on.arrays[n] = new_array(&on, &selv_f64_record, SELV_SOA);
    check(selv_array_fill(on.arrays[0], NULL, &(double){3}, on.at.stream));
    const double start = seconds_now();
    check(SELV_COMPILE(blur_specialised, on.at.stream, on.arrays[0], on.arrays[1], RADIUS));
    const double compiling = seconds_now() - start;
    race(&on.at, &on, specialised, generic, microseconds);
    for (int n = 0; n < 2; n++) check(selv_array_reduce(on.arrays[1 + n], NULL, &sums[n], 1, on.at.stream));
    require(sums[0].real > 0 && sums[0].real == sums[1].real, "the specialised kernel is wrong");
    report("blur", "radius-8", microseconds);
    if (on.at.gpu) printf("compile_ms %.0f\n", 1e3 * compiling);
    for (int n = 0; n < 3; n++) check(selv_array_release(on.arrays[n]));
}

static void time_all(setup at) {
    const bench on = {.at = at};
    double ionising[SELV_AOSOA + 1];
    heading("kernels, in microseconds", "views", "raw");
    for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++)
        ionising[layout] = time_views(on, layout);
    heading("one member from another", "soa", "aos");
    report("ionise", "soa-against-aos", (double[]){ionising[SELV_SOA], ionising[SELV_AOS]});
    heading("changes of layout", "conversion", "copy");
    for (int pair = 0; pair < 2 * 3 * 3; pair++) {
        const selv_layout from = SELV_AOS + pair / 3 % 3, to = SELV_AOS + pair % 3;
        if (from != to) time_conversion(on, pair >= 9, from, to);
    }
    heading("constants", "specialised", "generic");
    time_constants(on);
}

int main(int argc, char **argv) {
    return run_races(argc, argv, "usage: layout" RACE_USAGE, time_all);
}
