/*
 * Compiling at run time. Without a GPU the context is given a stand-in that counts, and that passes the text
 * to the vendor's compiler if the build has one; the kernels that then run are the compiled-in ones.
 */
#include "context/context.h"
#include "support/cells.h"
#include "support/embedded.h"

#include <selvage/mpi.h>

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static int loaded;
static bool real_compiler;

static selv_status stand_in_target(void *state, char target[SELVI_TARGET_SIZE]) {
    (void)state;
#ifdef SELVI_WITH_HIP
    snprintf(target, SELVI_TARGET_SIZE, "gfx90a");
#else
    snprintf(target, SELVI_TARGET_SIZE, "90");
#endif
    return SELV_OK;
}

static selv_status stand_in_compile(void *state, const char *target, const char *source,
                                    const selv_file_ *files, selvi_binary *image, char **log) {
#ifdef SELVI_WITH_GPU
    if (real_compiler) return selvi_gpu_compiler.compile(state, target, source, files, image, log);
#endif
    (void)state, (void)target, (void)files;
    if (strstr(source, "SELV_ENTRIES_(host_only")) {
        *log = strdup("host_only.c(6): strtol is undefined");
        return SELVI_FAIL(SELV_ERR_COMPILE, "%s", *log);
    }
    *image = (selvi_binary){strdup("\177ELF"), 4};
    return SELV_OK;
}

static selv_status stand_in_load(void *state, selvi_binary image, selvi_module *module) {
    (void)state;
    expect(image.size >= 4 && memcmp(image.bytes, "\177ELF", 4) == 0);
    *module = (selvi_module){&loaded, {&loaded, &loaded}};
    loaded++;
    return SELV_OK;
}

static void stand_in_unload(void *state, selvi_module module) {
    (void)state, (void)module;
    loaded--;
}

static selv_context_info counts(void) {
    selv_context_info info = SELV_INIT(selv_context_info);
    must(selv_context_query(ctx, &info));
    return info;
}

static void expect_raised(selv_array *array, int power, double weight, double shift) {
    must(raise_ids(stream, selv_array_owned(array), array, power, (weights){{weight, 0, 1}}, shift));
    cell *const cells = cells_in(array);
    for (int64_t n = 0; n < length_of(array); n++) {
        cell wanted = cell_of(n + 1);
        wanted.rho = (double)(power == 2 ? (n + 1) * (n + 1) : n + 1) + weight * wanted.tensor[0][0] +
                     wanted.tensor[0][2] + shift;
        expect(same_cell(&cells[n], &wanted));
    }
    free(cells);
}

static void the_host_compiles_nothing(void) {
    selv_array *const array = line_of((form){SELV_SOA, SELV_SPACE_DEVICE}, 1, 100), *value = NULL;
    int32_t got = 0;
    must(SELV_COMPILE_MPI(raise_ids, stream, array, 2, (weights){{0}}, 0));
    expect_raised(array, 2, 0.5, 3);
    must(selv_value_create(ctx, &SELV_ARRAY(.record = &selv_i32_record), &value));
    must(host_only(stream, value));
    must(selv_value_get(value, &got, stream));
    expect(got == 42 && counts().variants == 0);
    must(selv_array_release(array));
    must(selv_array_release(value));
}

static void variants_are_kept_by_value(void) {
    selv_array *const array = line_of((form){SELV_AOSOA, SELV_SPACE_DEVICE}, 1, 1000),
                      *const other = line_of((form){SELV_AOSOA, pinned_or(SELV_SPACE_DEVICE)}, 1, 77);
    const int64_t before = counts().compilations;
    expect_raised(array, 2, 0.5, 3);
    expect_raised(other, 2, 0.5, -8);
    expect(counts().compilations == before + 1);
    expect_raised(array, 1, 0.5, 3);
    expect_raised(array, 2, 0.25, 3);
    expect_raised(array, 2, 0.5, 0);
    expect(counts().compilations == before + 3);
    must(selv_array_convert(array, SELV_AOS, stream));
    must(SELV_COMPILE(raise_ids, stream, array, 2, (weights){{0.5, 0, 1}}, 0));
    expect(counts().compilations == before + 4);
    expect_raised(array, 2, 0.5, 1);
    expect(counts().compilations == before + 4 && counts().variants == counts().compilations);
    refused(SELV_COMPILE(raise_ids, stream, NULL, 2, (weights){{0}}, 0), SELV_ERR_ARGUMENT,
            "raise_ids: cells is NULL");
    must(selv_array_release(array));
    must(selv_array_release(other));
}

static void all_kinds_of_parameters_work(void) {
    selv_array *const flat = line_of((form){SELV_SOA, SELV_SPACE_DEVICE}, 3, 29), *longest = NULL;
    selv_jagged *rows = NULL;
    double roots = 0, least = 0;
    int32_t got = 0;
    must(selv_jagged_create_over(flat, &SELV_ROWS(.count = 4, .sizes = (int64_t[]){0, 4, 16, 9}), stream,
                                 &rows));
    must(selv_value_create(ctx, &SELV_ARRAY(.record = &selv_i32_record), &longest));
    must(measure_rows(stream, selv_jagged_rows(rows), rows, longest, &roots, &least));
    must(selv_value_get(longest, &got, stream));
    expect(roots == 9 && least == 3 && got == 16);
    must(selv_jagged_release(rows));
    must(selv_array_release(flat));
    must(selv_array_release(longest));
}

static void teams_and_scatters_work(void) {
    SELV_SCOPED(selv_array) *cells = line_of((form){SELV_AOSOA, SELV_SPACE_DEVICE}, 4, 95), *total = NULL;
    int64_t counts[3];
    selv_extremum least;
    double sum = 0;
    must(selv_value_create(ctx, &SELV_ARRAY(.record = &selv_f64_record), &total));
    must(survey_teams(stream, selv_range_1d(0), cells, 3, counts, &least, total));
    expect(!counts[1] && least.at[0] == INT64_MAX);
    must(survey_teams(stream, selv_array_owned(cells), cells, 3, counts, &least, total));
    must(selv_value_get(total, &sum, stream));
    expect(counts[0] == 31 && counts[1] == 32 && counts[2] == 32 && least.value == 4 && !least.at[0] &&
           sum == 95 * 51);
}

static const selvi_compiler *compiler;
static const char *scratch;

/* The compilations of a new context, in which all ranks ask for one variant at once. */
static int64_t compilations_with_cache(const char *folder, int power) {
    selv_context *const first = ctx;
    char path[PATH_MAX];
    snprintf(path, sizeof path, " %s/%s\t", scratch, folder);
    setenv("SELV_CACHE", "yes", 1);
    setenv("SELV_CACHE_DIR", path, 1);
    must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &ctx));
    ctx->device.can.compiler = compiler;
    stream = selv_context_stream(ctx);
    selv_array *const array = line_of((form){SELV_SOA, SELV_SPACE_DEVICE}, 1, 100);
    expect_raised(array, power, 0.5, 3);
    int64_t compilations = counts().compilations;
    must(selv_array_release(array));
    must(selv_context_destroy(ctx));
    stream = selv_context_stream(ctx = first);
    MPI_Allreduce(MPI_IN_PLACE, &compilations, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return compilations;
}

static size_t find_cached(char path[PATH_MAX]) {
    glob_t found;
    snprintf(path, PATH_MAX, "%s/new/a b/*", scratch);
    const size_t count = glob(path, 0, NULL, &found) ? 0 : found.gl_pathc;
    if (count) snprintf(path, PATH_MAX, "%s", *found.gl_pathv);
    globfree(&found);
    return count;
}

static void damage(const char *path, int how) {
    FILE *const file = how ? NULL : fopen(path, "r+b");
    if (file) expect(!fseek(file, 18, SEEK_SET) && fputc('?', file) != EOF && !fclose(file));
    if (how == 1 || how == 2) expect(!truncate(path, how == 1 ? 19 : 0));
    if (how == 3) expect(!unlink(path) && !mkfifo(path, S_IRWXU));
}

static void the_cache_spares_a_second_start(void) {
    char path[PATH_MAX];
    real_compiler = false;
    expect(compilations_with_cache("new/a b", 2) >= 1 && find_cached(path) == 1);
    expect(compilations_with_cache("new/a b", 2) == 0);
    for (int how = 0; how < 4; how++) {
        if (!rank) damage(path, how);
        expect(compilations_with_cache("new/a b", 2) >= 1);
        expect(compilations_with_cache("new/a b", 2) == 0);
    }
    expect(compilations_with_cache("new/a b", 1) >= 1 && find_cached(path) == 2);
    for (int round = 0; round < 2; round++)
        expect(compilations_with_cache(path + strlen(scratch), 2) == ranks);
}

static void one_rank_compiles_for_all(void) {
    selv_array *const array = line_of((form){SELV_SOA, SELV_SPACE_DEVICE}, 1, 100L * rank);
    const selv_context_info before = counts();
    const double weight = rank == 2 ? 7 : 9;
    for (int round = 0; round < 2; round++)
        must(SELV_COMPILE_MPI(raise_ids, stream, array, 1, (weights){{weight, 0, 1}}, 0));
    expect_raised(array, 1, weight, 2);
    expect(counts().variants == before.variants + 1 &&
           counts().compilations == before.compilations + (rank == 0 || rank == 2));
    refused(SELV_COMPILE_MPI(raise_ids, stream, rank ? array : NULL, 1, (weights){{0}}, 0), SELV_ERR_ARGUMENT,
            "cells is NULL");
    must(selv_array_release(array));
}

static void an_error_gives_the_log(void) {
    selv_array *value = NULL;
    char log[8000] = "";
    must(selv_value_create(ctx, &SELV_ARRAY(.record = &selv_i32_record), &value));
    refused(SELV_COMPILE_MPI(host_only, stream, value), SELV_ERR_COMPILE, "strtol");
    must(selv_context_compile_log(ctx, log, sizeof log));
    expect(strstr(log, "host_only.c(6)") || strstr(log, "host_only.c:6"));
    refused(host_only(stream, value), SELV_ERR_COMPILE, "strtol");
    must(selv_array_release(value));
}

static void the_hosts_variables_are_refused(void) {
    SELV_SCOPED(selv_array) *value = NULL;
    must(selv_value_create(ctx, &SELV_ARRAY(.record = &selv_i32_record), &value));
    refused(read_global(stream, value), SELV_ERR_COMPILE, "setting");
}

static void records_are_compared(void) {
    selv_array *value = NULL;
    must(selv_value_create(ctx, &SELV_ARRAY(.record = &two_faced_record), &value));
    refused(set_first(stream, value), SELV_ERR_COMPILE,
            "two_faced.first is laid out differently on the device");
    must(selv_array_release(value));
}

int main(int argc, char **argv) {
    static selvi_compiler stand_in = {
        "", "1", stand_in_target, stand_in_compile, stand_in_load, stand_in_unload};
    setenv("SELV_CACHE", "no", 1);
    start_mpi(&argc, &argv);
    const bool gpu = ctx->device.can.compiler;
    test_if(!gpu, "this is a GPU", the_host_compiles_nothing,
            "on a host back end the compiled-in kernel runs");
    if (!gpu) ctx->device.can.compiler = &stand_in;
#ifdef SELVI_WITH_GPU
    real_compiler = backend_is("cpu");
    stand_in.prelude = selvi_gpu_compiler.prelude;
#endif
    test(variants_are_kept_by_value, "a kernel is compiled once for each layout and set of constants");
    test(all_kinds_of_parameters_work,
         "rows, atomics, reductions and the C library's mathematics work in such a kernel");
    test(one_rank_compiles_for_all, "one rank compiles for all that need the same");
    test(an_error_gives_the_log, "a compile error gives every rank the log, with the file's own lines");
    test_if(gpu || real_compiler, "needs the vendor's compiler", records_are_compared,
            "a record that differs on the device is refused");
    test_if(gpu || real_compiler, "needs the vendor's compiler", the_hosts_variables_are_refused,
            "a kernel that reads a variable of the host's is refused");
    compiler = ctx->device.can.compiler;
    scratch = argv[1];
    test(teams_and_scatters_work, "teams, scatters and arrays of sums work in such a kernel");
    test(the_cache_spares_a_second_start,
         "a second start compiles nothing, and a damaged or unwritable cache costs a compilation");
    const int status = done();
    return status || loaded;
}
