#include "compute/results.h"

#include <inttypes.h>
#include <string.h>

enum { LARGEST_RESULT = 256 };

void selvi_total_load(const selv_parameter_ *parameter, char *totals, const void *result) {
    char *const total = totals + parameter->total_offset;
    if (parameter->type == parameter->total_type)
        memcpy(total, result, parameter->size);
    else
        selvi_store(total, parameter->total_type, selvi_load(result, parameter->type), SELVI_REAL);
}

void selvi_total_store(const selv_parameter_ *parameter, const char *totals, void *result) {
    const char *const total = totals + parameter->total_offset;
    if (parameter->type == parameter->total_type)
        memcpy(result, total, parameter->size);
    else
        selvi_store(result, parameter->type, selvi_load(total, parameter->total_type), SELVI_REAL);
}

static int64_t count_of(const selv_call_ *call, const selv_parameter_ *parameter) {
    return selvi_parameter_has_total(parameter) ? 1 : selvi_sums_in(call->arguments, parameter)->count_;
}

static selv_status check_place(const selv_call_ *call, size_t p) {
    const selv_parameter_ *const one = &call->kernel->parameters[p];
    const int64_t count = count_of(call, one);
    if (count < 0 || count > SELV_MAX_SUMS)
        return SELVI_FAIL(count < 0 ? SELV_ERR_ARGUMENT : SELV_ERR_OVERFLOW,
                          "%s has %" PRId64 " sums, not 0 to %d; SELV_SCATTER() takes any number", one->name,
                          count, SELV_MAX_SUMS);
    if (count && !call->objects[p]) return SELVI_INVALID("%s is NULL", one->name);
    const size_t bytes = (size_t)count * one->size;
    return bytes > sizeof(selv_number) ? selvi_check_block(call->objects[p], bytes, call->stream, one->name)
                                       : SELV_OK;
}

static selv_status sort(const selv_call_ *call, size_t p, selvi_results *results) {
    selvi_device *const device = call->stream->device;
    const selv_parameter_ *const one = &call->kernel->parameters[p];
    selv_space space = SELV_SPACE_HOST;
    const bool reached = selvi_pointer_reached(device, call->objects[p], &space);
    if (call->stream->recording && space == SELV_SPACE_HOST)
        return selvi_recording_refuse(call->stream,
                                      "a reduction's result is in ordinary host memory, not in device "
                                      "memory such as selv_value_address() gives");
    if (!reached && space != SELV_SPACE_HOST && selvi_pointer_check_device(device, call->objects[p]))
        return SELVI_INVALID("%s: %s", one->name, selvi_cause());
    if (!reached || (call->range && call->range->all_ranks_)) {
        results->on_host |= (uint64_t)1 << p;
        results->in_stream |= (uint64_t)(space != SELV_SPACE_HOST) << p;
        results->sum_count += selvi_parameter_has_total(one) ? 0 : count_of(call, one);
    } else if (selvi_parameter_has_total(one)) {
        memcpy((char *)call->arguments + one->offset, &call->objects[p], sizeof *call->objects);
    }
    return SELV_OK;
}

selv_status selvi_results_prepare(const selv_call_ *call, selvi_results *results) {
    const selv_kernel_ *const kernel = call->kernel;
    selv_status status = SELV_OK;
    for (size_t p = 0; !status && p < kernel->parameter_count; p++) {
        const selv_parameter_ *const one = &kernel->parameters[p];
        if (!selvi_parameter_reduces(one)) continue;
        if (one->access < SELV_ACCESS_CUSTOM_)
            selvi_store((char *)call->arguments + kernel->totals_offset + one->total_offset, one->total_type,
                        selvi_identity((selv_op)one->access, one->total_type),
                        selvi_kind_of(one->total_type));
        results->can_fault |= one->access == SELV_ACCESS_SUMS_;
        status = check_place(call, p);
        if (!status && count_of(call, one)) status = sort(call, p, results);
    }
    return status || !results->sum_count ? status : SELVI_NEW(results->sums, (size_t)results->sum_count);
}

/* Between the program's result and plain host memory. */
static selv_status copy_result(const selv_call_ *call, const selvi_results *results, size_t p, char *ours,
                               bool out) {
    const selv_parameter_ *const one = &call->kernel->parameters[p];
    char *const theirs = (char *)call->objects[p];
    selvi_runner runner = {call->stream->context, results->in_stream >> p & 1 ? call->stream : NULL,
                           .refusal = SELV_OK};
    return selvi_runner_copy(&runner, out ? theirs : ours, out ? ours : theirs,
                             (size_t)count_of(call, one) * one->size);
}

static selv_status add_earlier_sums(const selv_call_ *call, const selvi_results *results, size_t p,
                                    selv_number *sums) {
    const selv_parameter_ *const one = &call->kernel->parameters[p];
    char *const earlier = selvi_calloc((size_t)count_of(call, one), one->size);
    const selv_status status = earlier ? copy_result(call, results, p, earlier, false) : SELV_ERR_MEMORY;
    for (size_t n = 0; !status && n < (size_t)count_of(call, one); n++)
        sums[n] = selvi_fold(SELV_OP_SUM, selvi_kind_of(one->type),
                             selvi_load(earlier + n * one->size, one->type), sums[n]);
    free(earlier);
    return status;
}

selv_status selvi_results_accumulate(const selv_call_ *call, const selvi_results *results) {
    const selv_kernel_ *const kernel = call->kernel;
    _Alignas(SELVI_ARGUMENT_ALIGNMENT) char earlier[kernel->totals_size], result[LARGEST_RESULT];
    selv_status status = SELV_OK;
    int64_t sums = 0;
    memcpy(earlier, (const char *)call->arguments + kernel->totals_offset, sizeof earlier);
    for (size_t p = 0; !status && p < kernel->parameter_count; p++) {
        const selv_parameter_ *const one = &kernel->parameters[p];
        if (!(results->on_host >> p & 1)) continue;
        if (!selvi_parameter_has_total(one)) {
            status = add_earlier_sums(call, results, p, results->sums + sums);
            sums += count_of(call, one);
        } else if (!(status = copy_result(call, results, p, result, false))) {
            selvi_total_load(one, earlier, result);
        }
    }
    kernel->combine(earlier, results->totals);
    memcpy(results->totals, earlier, sizeof earlier);
    return status;
}

/* In place, since no result is wider than its number. */
static char *narrowed(const selv_parameter_ *parameter, selv_number *sums, int64_t count) {
    for (size_t n = 0; n < (size_t)count; n++) {
        selv_number wide, narrow;
        memcpy(&wide, &sums[n], sizeof wide);
        selvi_store(&narrow, parameter->type, wide, selvi_kind_of(parameter->type));
        memcpy((char *)sums + n * parameter->size, &narrow, parameter->size);
    }
    return (char *)sums;
}

selv_status selvi_results_deliver(const selv_call_ *call, const selvi_results *results) {
    _Alignas(selv_number) char result[LARGEST_RESULT];
    selv_status status = SELV_OK;
    int64_t sums = 0;
    for (size_t p = 0; !status && p < call->kernel->parameter_count; p++) {
        const selv_parameter_ *const one = &call->kernel->parameters[p];
        if (!(results->on_host >> p & 1)) continue;
        if (selvi_parameter_has_total(one)) {
            selvi_total_store(one, results->totals, result);
            status = copy_result(call, results, p, result, true);
        } else {
            status =
                copy_result(call, results, p, narrowed(one, results->sums + sums, count_of(call, one)), true);
            sums += count_of(call, one);
        }
    }
    return status;
}
