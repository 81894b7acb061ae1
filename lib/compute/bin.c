/* Binning: a stable sort of indices by cell, and the rows that it falls into. */
#include "base/options.h"
#include "container/jagged.h"
#include "steps.h"

#include <selvage/algorithm.h>

#include <inttypes.h>
#include <math.h>

static selv_status read_cells(const selv_bin_options *options, selvi_cells_job *job, int64_t *total) {
    while (job->axes < SELV_MAX_SPATIAL_AXES && options->cells[job->axes]) job->axes++;
    *total = 1;
    if (job->axes == SELV_MAX_SPATIAL_AXES && options->cells[job->axes])
        return SELVI_INVALID("options->cells[%d] is set, but bins have at most %d axes", job->axes,
                             job->axes);
    for (int a = 0; a < SELV_AXIS_SLOTS; a++) {
        if (a < job->axes ? options->cells[a] < 0 : options->cells[a] || !a)
            return SELVI_INVALID("options->cells[%d] is %" PRId64, a, options->cells[a]);
        if (a >= job->axes) continue;
        if (!selvi_scale(total, job->cells[a] = options->cells[a]) || *total > SELVI_MAX_INDEX - 2)
            return SELVI_FAIL(SELV_ERR_OVERFLOW, "options->cells makes too many cells");
    }
    return SELV_OK;
}

static selv_status read_position(const selv_array *array, const selv_bin_options *options,
                                 selvi_cells_job *job, selvi_run *run) {
    for (int a = 0; a < job->axes; a++) {
        job->lo[a] = options->lo[a];
        job->hi[a] = options->hi[a];
        if (!(job->lo[a] < job->hi[a] && isfinite(job->hi[a] - job->lo[a])))
            return SELVI_INVALID(
                "on axis %d, options->lo is %g and options->hi is %g, which has to be larger", a, job->lo[a],
                job->hi[a]);
    }
    return selvi_array_position(array, options->position, job->axes, run);
}

static selv_status read_options(const selv_array *array, const selv_bin_options *options,
                                selvi_cells_job *job, int64_t *cells) {
    selv_bin_options given = SELVI_OR_DEFAULTS(options);
    selvi_run run;
    selv_status status = read_cells(&given, job, cells);
    if (status) return status;
    const bool by_position = given.position.size || given.lo[0] != 0 || given.hi[0] != 0;
    if (by_position && given.cell.size) return SELVI_INVALID("options gives both a position and a cell");
    status = by_position ? read_position(array, &given, job, &run)
                         : selvi_element_scalar(&array->element, given.cell, &run);
    if (status) return status;
    if (!by_position && selvi_kind_of(run.type) == SELVI_REAL)
        return SELVI_INVALID("options->cell is not an integer");
    if (!by_position) job->axes = 0, job->cells[0] = *cells;
    job->column = selvi_records_column(selvi_array_records(array), run, array->owned.lo);
    job->count = array->owned.hi[0];
    return SELV_OK;
}

static selv_status sort_by_cell(selvi_runner *runner, selvi_cells_job *job, int64_t cells) {
    if (SELVI_SCRATCH(runner, job->pairs.keys, job->count) ||
        SELVI_SCRATCH(runner, job->pairs.values, job->count) || SELVI_SCRATCH(runner, job->bad, 1))
        return selvi_runner_refusal(runner);
    selv_status status = selvi_runner_zero(runner, job->bad, sizeof *job->bad);
    if (!status) status = selvi_runner_run(runner, selvi_cells_work(job), selvi_box_line(job->count));
    return status ? status
                  : selvi_sort(runner, &job->pairs, job->count, (int)selvi_ceil_log2((uint64_t)cells + 1));
}

static selv_status fill_rows(selvi_runner *runner, const selvi_cells_job *job, const selv_array *flat,
                             const selvi_rows *rows) {
    const selvi_starts_job starts = {(const int64_t *)job->pairs.keys, job->count,
                                     selvi_numbers(rows->offsets)};
    int64_t bad = 0;
    selv_status status = selvi_array_use_in(flat, runner);
    if (!status) status = selvi_rows_use_in(rows, runner);
    if (!status)
        status = selvi_runner_run(runner, selvi_starts_work(&starts), selvi_box_line(rows->count + 1));
    if (!status)
        status = selvi_map_column(runner, selvi_list_column(selvi_numbers(flat), SELV_TYPE_I64),
                                  selvi_list_column(job->pairs.values, SELV_TYPE_I64), job->count);
    if (!status) status = selvi_runner_copy(runner, &bad, job->bad, sizeof bad);
    if (status || !bad) return status;
    return SELVI_INVALID("the element %" PRId64 " has %s", job->count - bad,
                         job->axes ? "a position that is NaN" : "a cell out of range");
}

selv_status selv_array_bin(const selv_array *array, const selv_bin_options *options, selv_stream *stream,
                           selv_jagged **bins) {
    selvi_cells_job job = {0};
    selvi_rows rows = {.full = true};
    selv_status status = bins ? selvi_array_check_line(array, stream, "array") : SELVI_GIVEN(bins);
    if (!status) status = read_options(array, options, &job, &rows.count);
    if (status) return SELVI_RESULT(status);
    selvi_runner runner;
    selv_array *flat = NULL;
    status = selvi_array_runner(array, stream, &runner);
    const selvi_footprint footprint = selvi_footprint_line(rows.capacity = job.count);
    const selv_array_options like = {.record = &selv_i64_record,
                                     .layout = SELV_AOS,
                                     .space = selvi_array_space(array),
                                     .contents = SELV_CONTENTS_UNSET,
                                     .stream = runner.stream ? stream : NULL,
                                     .name = "bins"};
    if (!status) status = selvi_array_create(array->context, &like, &footprint, &flat);
    if (!status) status = selvi_rows_allocate(&rows, flat, like.stream);
    if (!status) status = sort_by_cell(&runner, &job, rows.count);
    if (!status) status = fill_rows(&runner, &job, flat, &rows);
    if (!status) status = selvi_jagged_assemble(flat, &rows, bins);
    selvi_rows_finish(&rows);
    selv_array_release(flat);
    return SELVI_RESULT(selvi_runner_close(&runner, status));
}
