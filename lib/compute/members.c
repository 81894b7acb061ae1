/* Algorithms on members of arrays of any shape: fill, copy and reduce. */
#include "base/options.h"
#include "compute/reduce.h"
#include "container/jagged.h"
#include "container/many_boxes.h"

selv_status selv_array_fill(selv_array *array, const selv_part *part, const void *value,
                            selv_stream *stream) {
    selv_part given = SELVI_OR_DEFAULTS(part);
    selv_status status = selvi_array_check_recordable(array, stream, "array");
    if (!status) status = SELVI_GIVEN(value);
    if (status) return SELVI_RESULT(status);
    selv_box box = array->stored;
    selvi_runner runner = {0};
    status = selvi_element_member(&array->element, &given.member);
    if (!status) status = selvi_array_read_box(array, given.box, &box);
    if (!status) status = selvi_array_check_writable(array, given.member, &box);
    if (!status) status = selvi_array_runner(array, stream, &runner);
    const selvi_scalars scalars = selvi_element_bytes(&array->element, given.member);
    if (!status)
        status = array->boxes ? selvi_boxes_fill(&runner, array, scalars, value)
                              : selvi_map_fill(&runner, selvi_array_records(array), scalars, &box, value);
    return SELVI_RESULT(selvi_runner_close(&runner, status));
}

static selv_status check_pairing(const selv_array *to, selv_member *to_member, const selv_array *from,
                                 selv_member *from_member) {
    selv_status status = selvi_element_member(&to->element, to_member);
    if (!status) status = selvi_element_member(&from->element, from_member);
    if (!status) status = selvi_array_check_same_extents(to, from);
    if (status) return status;
    const int32_t written = selvi_scalars_count(selvi_element_scalars(&to->element, *to_member));
    const int32_t read = selvi_scalars_count(selvi_element_scalars(&from->element, *from_member));
    if (written != read)
        return SELVI_INVALID("to_member has %d scalars, and from_member has %d", written, read);
    if (to == from && to_member->offset != from_member->offset &&
        to_member->offset < from_member->offset + from_member->size &&
        from_member->offset < to_member->offset + to_member->size)
        return SELVI_INVALID("the two members overlap");
    return SELV_OK;
}

/* The scalars of `member`. Its unlisted bytes have a partner only in the same member of the same record. */
static selvi_scalars paired(const selv_array *array, selv_member member, const selv_array *other,
                            selv_member others) {
    const bool same = selvi_element_same(&array->element, &other->element) &&
                      member.offset == others.offset && member.size == others.size;
    return (same ? selvi_element_bytes : selvi_element_scalars)(&array->element, member);
}

selv_status selv_array_copy_member(selv_array *to, selv_member to_member, const selv_array *from,
                                   selv_member from_member, selv_stream *stream) {
    selv_array *apart = NULL, *near = NULL;
    selvi_runner runner = {0};
    selv_status status = selvi_array_check_recordable(to, stream, "to");
    if (!status) status = selvi_array_check_recordable(from, stream, "from");
    if (!status) status = check_pairing(to, &to_member, from, &from_member);
    if (status) return SELVI_RESULT(status);
    const selv_box box = selvi_box_overlap(&to->stored, &from->stored);
    const bool copies_elements =
        to_member.size == (size_t)to->element.size && selvi_element_same(&to->element, &from->element);
    status = selvi_array_check_writable(to, to_member, &box);
    if (!status) status = selvi_array_check_readable(from, from_member, &box);
    if (!status && copies_elements) status = selvi_particles_check_copy(to, from);
    if (!status) status = selvi_array_set_apart(from, to, stream, &apart);
    if (!status) status = selvi_array_runner(to, stream, &runner);
    if (!status) status = selvi_array_make_reachable(apart, &runner, stream, &near);
    const selvi_scalars written = paired(to, to_member, from, from_member),
                        read = paired(from, from_member, to, to_member);
    if (!status)
        status = to->boxes ? selvi_boxes_convert(&runner, to, written, near, read)
                           : selvi_map_convert(&runner, selvi_array_records(to), written,
                                               selvi_array_records(near), read, &box);
    if (!status && copies_elements) selvi_particles_copy(to, from);
    selv_array_release(near);
    selv_array_release(apart);
    return SELVI_RESULT(selvi_runner_close(&runner, status));
}

static selv_status read_reductions(const selv_array *array, const selv_reduction *reductions, size_t count,
                                   selvi_reduce_result *results) {
    for (size_t r = 0; r < count; r++) {
        selv_status status = selvi_element_scalar(&array->element, reductions[r].member, &results[r].scalar);
        if (!status && (reductions[r].op < SELV_OP_SUM || reductions[r].op > SELV_OP_MAX))
            status = SELVI_INVALID("op is %d, not a sum, min or max", (int)reductions[r].op);
        if (status) return SELVI_INVALID("reductions[%zu]: %s", r, selvi_cause());
        results[r].op = reductions[r].op;
        results[r].value = selvi_identity(results[r].op, results[r].scalar.type);
    }
    return SELV_OK;
}

static selv_status reduce_box(const selv_array *array, const selv_box *box, selvi_reduce_result *results,
                              size_t count, selv_stream *stream) {
    selv_number *theirs = NULL, *ours = NULL;
    selvi_runner runner;
    selv_status status = selvi_array_runner(array, stream, &runner);
    if (!status) status = SELVI_NEW(ours, count);
    if (!status) status = SELVI_SCRATCH(&runner, theirs, (int64_t)count);
    for (size_t r = 0; !status && r < count; r++) {
        if (array->boxes) {
            status = selvi_boxes_reduce(&runner, array, results[r].scalar, results[r].op, &theirs[r]);
            continue;
        }
        const selv_column column =
            selvi_records_column(selvi_array_records(array), results[r].scalar, box->lo);
        status = selvi_reduce(&runner, &column, *box, results[r].op, &theirs[r]);
    }
    if (!status) status = selvi_runner_copy(&runner, ours, theirs, count * sizeof *ours);
    for (size_t r = 0; !status && r < count; r++) results[r].value = ours[r];
    free(ours);
    return selvi_runner_close(&runner, status);
}

/* The unused places of rows hold no elements, so they are left out by way of a compacted copy. */
static selv_status reduce_rows(const selv_jagged *jagged, selvi_reduce_result *results, size_t count,
                               selv_stream *stream) {
    const selv_clone_options options = {
        .allocator = selvi_context_allocator(stream->context, selvi_array_space(jagged->flat)),
        .stream = stream};
    selv_jagged *copy = NULL;
    selv_status status = selv_jagged_clone(jagged, &options, &copy);
    if (!status) status = selv_jagged_compact(copy, stream);
    if (!status && !selvi_box_empty(&copy->flat->owned))
        status = reduce_box(copy->flat, &copy->flat->owned, results, count, stream);
    selv_jagged_release(copy);
    return status;
}

selv_status selvi_results_compute(const selv_array *array, const selv_box *given,
                                  const selv_reduction *reductions, size_t count, selv_stream *stream,
                                  selvi_reduce_result **results) {
    selv_status status = selvi_array_check_any_boxes(array, stream, "array");
    if (!status && count > SELVI_MOST_REDUCTIONS)
        status = SELVI_INVALID("count is %zu, over %d", count, SELVI_MOST_REDUCTIONS);
    if (!status && count) status = SELVI_GIVEN(reductions);
    if (status) return status;
    selv_box box = selvi_array_own_box(array);
    status = selvi_array_read_box(array, given, &box);
    if (!status) status = SELVI_NEW(*results, count);
    if (!status) status = read_reductions(array, reductions, count, *results);
    for (size_t r = 0; !status && r < count; r++)
        status = selvi_array_check_readable(array, reductions[r].member, &box);
    if (status || (array->boxes ? !array->footprint.set->cells : selvi_box_empty(&box))) return status;
    status = !given && array->jagged && !array->jagged->rows.full
                 ? reduce_rows(array->jagged, *results, count, stream)
                 : reduce_box(array, &box, *results, count, stream);
    return status ? status : selvi_array_take_fault(array);
}

void selvi_results_copy_out(const selvi_reduce_result *results, selv_reduction *reductions, size_t count) {
    for (size_t r = 0; r < count; r++) {
        const selvi_kind kind = selvi_kind_of(results[r].scalar.type);
        reductions[r].real = SELVI_AS(double, results[r].value, kind);
        reductions[r].integer = kind == SELVI_REAL ? 0 : results[r].value.i64;
    }
}

selv_status selv_array_reduce(const selv_array *array, const selv_box *box, selv_reduction *reductions,
                              size_t count, selv_stream *stream) {
    selvi_reduce_result *results = NULL;
    const selv_status status = selvi_results_compute(array, box, reductions, count, stream, &results);
    if (!status) selvi_results_copy_out(results, reductions, count);
    free(results);
    return SELVI_RESULT(status);
}
