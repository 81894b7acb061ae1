/* Algorithms along one axis: scan, sort, permute and compact. */
#include "base/options.h"
#include "container/jagged.h"
#include "move/entries.h"
#include "steps.h"

#include <selvage/algorithm.h>

#include <inttypes.h>

static int64_t length_of(const selv_array *array) {
    return array->owned.hi[0];
}

static selv_status check_scalar(const selv_array *array, selv_member member, const selv_stream *stream,
                                const char *what, selvi_run *scalar) {
    const selv_status status = selvi_array_check_line(array, stream, what);
    return status ? status : selvi_element_scalar(&array->element, member, scalar);
}

static selv_status check_length(const selv_array *array, const char *what, int64_t length) {
    if (length_of(array) == length) return SELV_OK;
    return SELVI_INVALID("%s (\"%s\") has %" PRId64 " elements, where %" PRId64 " are needed", what,
                         array->name, length_of(array), length);
}

/* An inclusive scan is an exclusive one with a further element, read from its second. */
static selv_status scan(selvi_runner *runner, selv_column to, int64_t written, selv_column from,
                        int64_t count, selv_scan_kind kind) {
    static const selv_type widest[] = {SELV_TYPE_F64, SELV_TYPE_I64, SELV_TYPE_U64};
    const selv_type type = widest[selvi_kind_of(from.type)];
    selv_number *sums = NULL;
    selv_status status = SELVI_SCRATCH(runner, sums, count + 1);
    if (!status) status = selvi_runner_zero(runner, sums + count, sizeof *sums);
    if (!status) status = selvi_map_column(runner, selvi_list_column(sums, type), from, count);
    if (!status) status = selvi_scan(runner, sums, count + 1, selvi_kind_of(type));
    return status ? status : selvi_map_column(runner, to, selvi_list_column(sums + kind, type), written);
}

selv_status selv_array_scan(selv_array *to, selv_member to_member, const selv_array *from,
                            selv_member from_member, selv_scan_kind kind, selv_stream *stream) {
    selvi_run target, source;
    selv_array *near = NULL;
    selvi_runner runner = {0};
    selv_status status = check_scalar(to, to_member, stream, "to", &target);
    if (!status) status = check_scalar(from, from_member, stream, "from", &source);
    if (!status) status = selvi_check_range("kind", kind, SELV_SCAN_INCLUSIVE);
    if (!status && (kind || length_of(to) != length_of(from) + 1))
        status = check_length(to, "to", length_of(from));
    if (!status) status = selvi_array_check_writable(to, to_member, &to->owned);
    if (!status) status = selvi_array_runner(to, stream, &runner);
    if (!status) status = selvi_array_make_reachable(from, &runner, stream, &near);
    if (!status)
        status = scan(&runner, selvi_array_column(to, target), length_of(to),
                      selvi_array_column(near, source), length_of(from), kind);
    selv_array_release(near);
    return SELVI_RESULT(selvi_runner_close(&runner, status));
}

static selv_status check_reorder(const selv_array *array, const char *action) {
    const selv_status status = selvi_array_check_writable(array, SELV_WHOLE, NULL);
    if (!status && array->jagged && !array->jagged->rows.full)
        return SELVI_FAIL(SELV_ERR_STATE,
                          "%s \"%s\" would mix the unused places of its rows with their elements; call "
                          "selv_jagged_compact() first",
                          action, array->name);
    return status ? status : selvi_particles_check_reorder(array, action);
}

/* Where the two may share memory, the elements pass through a temporary array. */
static selv_status gather(selvi_runner *runner, selv_array *to, const selv_array *from, const int64_t *index,
                          int64_t count, selv_stream *stream) {
    const selvi_scalars scalars = selvi_array_bytes(to);
    if (!selvi_arrays_overlap(to, from))
        return selvi_gather_records(runner, selvi_array_records(to), selvi_array_records(from), scalars,
                                    index, count);
    selv_array *between = NULL;
    selv_status status = selvi_array_temporary(from, count, runner, stream, &between);
    if (!status)
        status = selvi_gather_records(runner, selvi_array_records(between), selvi_array_records(from),
                                      scalars, index, count);
    if (!status)
        status = selvi_gather_records(runner, selvi_array_records(to), selvi_array_records(between), scalars,
                                      NULL, count);
    selv_array_release(between);
    return status;
}

static selv_status check_order(const selv_array *array, const selv_array *order, const selv_stream *stream) {
    selv_status status = selvi_array_check_line(order, stream, "order");
    if (!status) status = selvi_array_check_record(order, &selv_i64_record);
    if (!status && (order == array || selvi_arrays_overlap(order, array)))
        status = SELVI_INVALID("order is the array itself, or shares its memory");
    if (!status) status = selvi_array_check_writable(order, SELV_WHOLE, NULL);
    return status ? status : check_length(order, "order", length_of(array));
}

/* The indices go by way of a temporary array, because `order` may be in any space, and are written last. */
static selv_status apply_order(selvi_runner *runner, selv_array *array, const int64_t *index,
                               selv_array *order, selv_stream *stream) {
    const int64_t count = length_of(array);
    selv_array *between = NULL;
    selv_status status = order ? selvi_array_temporary(order, count, runner, stream, &between) : SELV_OK;
    if (!status && order)
        status = selvi_map_column(runner, selvi_array_column(between, *order->element.runs.at),
                                  selvi_list_column(index, SELV_TYPE_I64), count);
    if (!status) status = gather(runner, array, array, index, count, stream);
    if (!status && order) status = selvi_array_copy(order, between, stream);
    selv_array_release(between);
    return status;
}

selv_status selv_array_sort(selv_array *array, selv_member key, selv_array *order, selv_stream *stream) {
    selvi_run scalar;
    selv_status status = check_scalar(array, key, stream, "array", &scalar);
    if (!status && order) status = check_order(array, order, stream);
    if (!status) status = check_reorder(array, "sorting");
    if (status) return SELVI_RESULT(status);
    const int64_t count = length_of(array);
    selvi_keys_job job = {selvi_array_column(array, scalar), {NULL, NULL}};
    selvi_runner runner;
    status = selvi_array_runner(array, stream, &runner);
    if (!status) status = SELVI_SCRATCH(&runner, job.pairs.keys, count);
    if (!status) status = SELVI_SCRATCH(&runner, job.pairs.values, count);
    if (!status) status = selvi_runner_run(&runner, selvi_keys_work(&job), array->owned);
    if (!status) status = selvi_sort(&runner, &job.pairs, count, 8 * selvi_type_size(scalar.type));
    if (!status) status = apply_order(&runner, array, job.pairs.values, order, stream);
    if (!status) selvi_particles_reorder(array);
    return SELVI_RESULT(selvi_runner_close(&runner, status));
}

/* Also gives the largest index. As unsigned numbers, negative indices are large ones. */
static selv_status read_indices(selvi_runner *runner, selv_column order, int64_t count, int64_t end,
                                int64_t **index, int64_t *largest) {
    selv_number *theirs = NULL, most = {0};
    if (SELVI_SCRATCH(runner, *index, count) || SELVI_SCRATCH(runner, theirs, 1))
        return selvi_runner_refusal(runner);
    const selv_column list = selvi_list_column(*index, SELV_TYPE_U64);
    selv_status status = selvi_map_column(runner, list, order, count);
    if (!status) status = selvi_reduce(runner, &list, selvi_box_line(count), SELV_OP_MAX, theirs);
    if (!status) status = selvi_runner_copy(runner, &most, theirs, sizeof most);
    *largest = most.i64;
    if (status || most.u64 < (uint64_t)end) return status;
    return SELVI_INVALID("order holds the index %" PRId64 ", but from has %" PRId64 " elements", most.i64,
                         end);
}

selv_status selv_array_permute(selv_array *to, const selv_array *from, const selv_array *order,
                               selv_stream *stream) {
    selvi_run scalar;
    selv_status status = selvi_array_check_line(to, stream, "to");
    if (!status) status = selvi_array_check_line(from, stream, "from");
    if (!status) status = check_scalar(order, SELV_WHOLE, stream, "order", &scalar);
    if (!status && selvi_kind_of(scalar.type) == SELVI_REAL)
        status = SELVI_INVALID("order does not hold integers");
    if (!status) status = selvi_array_check_same_record(to, from);
    if (!status) status = check_length(order, "order", length_of(to));
    /* An array of no swarm that is only written may take ghosts, as a copy that is sorted by cell does. */
    if (!status)
        status = to->particles.swarms || to->parent || selvi_arrays_overlap(to, from)
                     ? check_reorder(to, "permuting")
                     : selvi_array_check_writable(to, SELV_WHOLE, NULL);
    if (status || !length_of(to)) return SELVI_RESULT(status);
    selv_array *source = NULL, *indices = NULL;
    int64_t *index = NULL, largest = 0;
    selvi_runner runner;
    status = selvi_array_runner(to, stream, &runner);
    if (!status) status = selvi_array_make_reachable(order, &runner, stream, &indices);
    if (!status)
        status = read_indices(&runner, selvi_array_column(indices, scalar), length_of(to), length_of(from),
                              &index, &largest);
    const bool takes_ghosts = from->particles.shuffled || largest >= selvi_array_own_length(from);
    if (!status && takes_ghosts && to->particles.swarms)
        status = selvi_particles_check_no_ghosts(from, "filling a swarm's array from");
    if (!status) status = selvi_array_make_reachable(from, &runner, stream, &source);
    if (!status) status = gather(&runner, to, source, index, length_of(to), stream);
    if (!status) selvi_particles_reorder(to);
    if (!status) to->particles.ghosts = 0, to->particles.shuffled = takes_ghosts;
    selv_array_release(source);
    selv_array_release(indices);
    return SELVI_RESULT(selvi_runner_close(&runner, status));
}

static selv_status list_kept(selvi_runner *runner, selvi_flags_job *job, int64_t *count) {
    selv_status status = SELVI_SCRATCH(runner, job->places, job->count + 1);
    if (!status) status = selvi_runner_run(runner, selvi_flags_work(job), selvi_box_line(job->count + 1));
    if (!status) status = selvi_scan(runner, (selv_number *)job->places, job->count + 1, SELVI_UNSIGNED);
    if (!status) status = selvi_runner_copy(runner, count, job->places + job->count, sizeof *count);
    if (!status) status = SELVI_SCRATCH(runner, job->kept, *count);
    return status ? status : selvi_runner_run(runner, selvi_kept_work(job), selvi_box_line(job->count));
}

selv_status selv_array_compact(selv_array *array, const selv_array *flags, selv_member flag, int64_t *kept,
                               selv_stream *stream) {
    selvi_run scalar;
    selv_status status = selvi_array_check_line(array, stream, "array");
    if (!status) status = check_scalar(flags, flag, stream, "flags", &scalar);
    if (!status) status = check_length(flags, "flags", length_of(array));
    if (!status) status = check_reorder(array, "compacting");
    if (status) return SELVI_RESULT(status);
    const bool resized = selvi_array_takes_any_length(array);
    selvi_flags_job job = {.count = length_of(array)};
    selv_array *near = NULL;
    int64_t count = 0;
    selvi_runner runner = {0};
    if (resized) status = selvi_array_check_movable(array, 0);
    if (!status) status = selvi_array_runner(array, stream, &runner);
    if (!status) status = selvi_array_make_reachable(flags, &runner, stream, &near);
    if (!status) job.column = selvi_array_column(near, scalar);
    if (!status) status = list_kept(&runner, &job, &count);
    if (!status && count < job.count) status = gather(&runner, array, array, job.kept, count, stream);
    if (!status && count < job.count) selvi_particles_reorder(array);
    if (!status && resized) selvi_array_set_length(array, count);
    if (!status && kept) *kept = count;
    selv_array_release(near);
    return SELVI_RESULT(selvi_runner_close(&runner, status));
}
