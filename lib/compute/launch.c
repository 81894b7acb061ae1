/* Launching a user's kernel: checks its arrays, makes their views, and queues the work. */
#include "compute/results.h"
#include "compute/variant.h"

#include <string.h>

enum { FEW_BOXES = 8, THREAD_CELLS = 2048 };

static bool is_jagged(const selv_parameter_ *parameter) {
    return parameter->access >= SELV_ACCESS_JAGGED_IN_;
}

const selv_array *selvi_call_array(const selv_call_ *call, size_t parameter) {
    const selv_parameter_ *const entry = &call->kernel->parameters[parameter];
    if (!entry->record || !call->objects[parameter]) return NULL;
    return is_jagged(entry) ? ((const selv_jagged *)call->objects[parameter])->flat
                            : call->objects[parameter];
}

static selv_status check_array(const selv_parameter_ *parameter, const selv_array *array,
                               const selv_context *context) {
    const selv_status status = selvi_array_check_reached(array, context, parameter->name);
    if (status) return status;
    if (parameter->access == SELV_ACCESS_NESTED_) {
        if (!array->inner)
            return SELVI_INVALID("%s (\"%s\") is not a nested array", parameter->name, array->name);
        if (array->inner_count && array->depth != parameter->depth)
            return SELVI_INVALID("%s (\"%s\") is nested %d deep, but the kernel takes %d", parameter->name,
                                 array->name, array->depth, parameter->depth);
        if (!array->leaf) return SELV_OK;
        array = array->leaf;
    }
    if (selvi_element_is(&array->element, parameter->record)) return SELV_OK;
    return SELVI_INVALID(
        "%s (\"%s\") holds %s, but the kernel takes %s%s", parameter->name, array->name, array->element.name,
        strcmp(array->element.name, parameter->record->name) ? "" : "another ", parameter->record->name);
}

/* An array of several members may be read in one and added to in another. */
static selv_status check_scatters(const selv_call_ *call) {
    const selv_parameter_ *const all = call->kernel->parameters;
    for (size_t p = 0; p < call->kernel->parameter_count; p++) {
        const selv_array *const target =
            all[p].access == SELV_ACCESS_SCATTER_ ? selvi_call_array(call, p) : NULL;
        for (size_t q = 0;
             target && selvi_element_single(&target->element) && q < call->kernel->parameter_count; q++) {
            const selv_array *const other = q == p ? NULL : selvi_call_array(call, q);
            if (other && (other == target || selvi_arrays_share_cells(other, target)))
                return SELVI_INVALID(
                    "the kernel scatters into %s (\"%s\"), so it cannot also use its cells as %s",
                    all[p].name, target->name, all[q].name);
        }
    }
    return SELV_OK;
}

selv_status selvi_call_check(const selv_call_ *call) {
    const selv_kernel_ *const kernel = call->kernel;
    if (!call->stream) return SELVI_INVALID("stream is NULL");
    selvi_recording_start_call(call->stream);
    selv_status status = SELV_OK;
    for (size_t p = 0; !status && p < kernel->parameter_count; p++) {
        if (kernel->parameters[p].record)
            status = check_array(&kernel->parameters[p], selvi_call_array(call, p), call->stream->context);
    }
    return status || !call->kernel->scatters ? status : check_scatters(call);
}

static selv_status bind(const selv_call_ *call) {
    selv_status status = SELV_OK;
    for (size_t p = 0; !status && p < call->kernel->parameter_count; p++) {
        const selv_parameter_ *const parameter = &call->kernel->parameters[p];
        const selv_array *const array = selvi_call_array(call, p);
        if (!array) continue;
        char *const argument = (char *)call->arguments + parameter->offset;
        *selvi_map_in(call->arguments, parameter) = array->view.map;
        *selvi_checks_in(call->arguments, parameter) = array->view.checks;
        if (is_jagged(parameter))
            ((selv_jagged_argument_ *)(void *)argument)->rows =
                selvi_rows_view(&((const selv_jagged *)call->objects[p])->rows);
        status = is_jagged(parameter) ? selvi_jagged_use(call->objects[p], call->stream)
                                      : selvi_array_use(array, call->stream);
    }
    return status;
}

/* A GPU does not look at them, and listing them takes an allocation. */
static selv_status list_spans(selvi_launch *launch) {
    const selv_call_ *const call = launch->call;
    selv_status status = SELV_OK;
    if (selvi_launch_has_blocks(launch)) return SELV_OK;
    for (size_t p = 0; p < call->kernel->parameter_count; p++) {
        const selv_array *const array = selvi_call_array(call, p);
        for (size_t slot = 0; !status && array && slot < array->storage.slots; slot++)
            status = SELVI_PUSH(&launch->runner.touched, array->spans[slot]);
    }
    return status;
}

static selv_status check_range(const selv_kernel_ *kernel, const selv_range *range) {
    if (range->axes < 1 || range->count < 0 || (range->count > 1 && !range->boxes))
        return SELVI_INVALID("the range is not valid: %s",
                             !range->axes && range->refusal_ ? range->refusal_
                                                             : "was it asked of a NULL or an unfit object?");
    if (range->axes > SELV_MAX_AXES) return selvi_check_axes("the range", range->axes);
    if (range->axes > SELVI_MAX(kernel->axes, 1) ||
        (kernel->axes > SELV_LOWER_AXES_ && range->axes < kernel->axes))
        return SELVI_INVALID("the range has %d axes, the kernel %d", range->axes, kernel->axes);
    return SELV_OK;
}

/* Leaves out those that are empty. */
static selv_status read_boxes(const selv_range *range, selv_box *boxes, selvi_launch *launch) {
    for (int b = 0; b < range->count; b++) {
        selv_box *const box = &boxes[launch->work.box_count];
        const selv_status status =
            selvi_box_read(range->boxes ? &range->boxes[b] : &range->box, range->axes, box);
        if (status) return status;
        const int64_t cells = selvi_box_volume(box);
        launch->work.box_count += cells > 0;
        launch->cells = SELVI_MIN(launch->cells + SELVI_MIN(cells, SELVI_MAX_INDEX), SELVI_MAX_INDEX);
    }
    return SELV_OK;
}

selv_status selvi_launch_wrap(selvi_launch *launch, void (*run)(const void *, const selv_box *),
                              const void *header, size_t more) {
    selv_work *const work = &launch->work;
    char *const all =
        selvi_aligned(SELVI_ARGUMENT_ALIGNMENT, SELVI_ARGUMENT_ALIGNMENT + work->arguments_size + more);
    if (!all) return SELV_ERR_MEMORY;
    launch->header = SELVI_ARGUMENT_ALIGNMENT;
    memcpy(all, header, launch->header);
    memcpy(all + launch->header, work->arguments, work->arguments_size);
    work->run = run;
    work->arguments = all;
    work->arguments_size += launch->header + more;
    return SELV_OK;
}

static selvi_launch launch_of(const selv_call_ *call) {
    const selv_kernel_ *const kernel = call->kernel;
    const bool on_gpu = call->stream->device->can.thread_blocks;
    return (selvi_launch){call,
                          {.name = kernel->name,
                           .arguments = call->arguments,
                           .arguments_size = on_gpu ? kernel->gpu_arguments_size : kernel->arguments_size,
                           .grain = THREAD_CELLS,
                           .gpu_backend_ = kernel->gpu_backend,
                           .gpu_shape_ = {.warps = (uint8_t)(kernel->threads / SELV_LANES_)},
                           .gpu_axes_ = kernel->axes > SELV_LOWER_AXES_ ? kernel->axes : 0,
                           .gpu_tile_ = selvi_kernel_has_teams(kernel) ? kernel->tile : NULL},
                          .runner = {call->stream->context, call->stream, .refusal = SELV_OK}};
}

/* Turns the range into the work's boxes, for which there is room. */
static selv_status cover(selvi_launch *launch, const selv_range *range) {
    const bool teams = selvi_kernel_has_teams(launch->call->kernel);
    selv_work *const work = &launch->work;
    selv_status status = range->many_ ? selvi_range_cells(range, &launch->cells)
                                      : read_boxes(range, (selv_box *)work->boxes, launch);
    if (!status && work->box_count > 1)
        status = selvi_check_boxes_apart(launch->runner.context, work->boxes, work->box_count);
    if (!status && teams) status = selvi_launch_place_scratch(launch);
    if (!status) status = selvi_launch_choose_instance(launch);
    if (status) return status;
    if (range->many_) return selvi_launch_over_boxes(launch);
    if (selvi_launch_has_blocks(launch))
        launch->tiles = selvi_ceil_div(launch->cells, SELV_TILE_THREADS_);
    else if (work->gpu_axes_)
        return selvi_launch_over_line(launch);
    return teams ? selvi_launch_over_tiles(launch) : SELV_OK;
}

static selv_status queue_work(selvi_launch *launch, const selvi_results *results) {
    const selv_kernel_ *const kernel = launch->call->kernel;
    selv_work *const work = &launch->work;
    if (kernel->totals_size > 1) return selvi_launch_reducing(launch, results);
    if (!work->box_count) return SELV_OK;
    if (kernel->scatters && !selvi_launch_has_blocks(launch)) return selvi_launch_in_chunks(launch, 0);
    work->touched = launch->runner.touched.at;
    work->touched_count = launch->runner.touched.count;
    return selvi_stream_launch(launch->runner.stream, work);
}

/* For a file that was compiled with checks, the launch waits. A checking back end must not, since a wait
 * would hide a synchronisation that the program lacks; its launches report what earlier ones have left. */
static selv_status queue_checked_work(selvi_launch *launch, const selvi_results *results) {
    const selv_call_ *const call = launch->call;
    selv_context *const context = call->stream->context;
    const bool checks = selvi_context_checks(context);
    selv_status status = checks ? selvi_fault_take(context) : SELV_OK;
    if (!status && checks && launch->work.box_count) status = selvi_check_pointers(call);
    if (!status) status = queue_work(launch, results);
    if (!status && call->kernel->checked) status = selvi_fault_fetch(call->stream);
    if (!status && call->kernel->checked && !call->stream->recording)
        status = selvi_stream_synchronize(call->stream);
    else if (!status && checks)
        status = selvi_stream_signature(call);
    return status ? status : selvi_fault_take(context);
}

static struct selvi_interval *begin_profile(const selvi_launch *launch) {
    const selv_call_ *const call = launch->call;
    selvi_profile_key key = {.kind = SELVI_KERNEL_ROW};
    selvi_append(key.name, sizeof key.name, "%s", call->kernel->name);
    selvi_append(key.instance, sizeof key.instance, "%s", selvi_launch_instance_name(launch));
    for (size_t p = 0; p < call->kernel->parameter_count; p++)
        selvi_array_add_to_key(selvi_call_array(call, p), &key);
    return selvi_profile_begin(call->stream, &key, 1);
}

static selv_status queue(selvi_launch *launch, const selvi_results *results) {
    const selv_call_ *const call = launch->call;
    const selvi_device *const device = call->stream->device;
    const bool checked = call->kernel->checked || selvi_context_checks(device->context);
    const bool runs = launch->work.box_count || call->kernel->totals_size > 1;
    selv_status status = runs ? selvi_variant_get(call, &launch->work.gpu_functions_) : SELV_OK;
    if (status) return status;
    struct selvi_interval *const interval = device->context->profile ? begin_profile(launch) : NULL;
    if (device->ops->annotate) device->ops->annotate(device->state, call->kernel->name);
    status = (checked ? queue_checked_work : queue_work)(launch, results);
    if (device->ops->annotate) device->ops->annotate(device->state, NULL);
    if (interval) selvi_profile_end(call->stream, interval, status);
    return status;
}

static selv_status launch(const selv_call_ *call, const selv_range *range, selvi_results *results) {
    selv_status status = selvi_call_check(call);
    if (!status) status = check_range(call->kernel, range);
    if (!status && range->all_ranks_ && call->stream->recording)
        status = selvi_recording_refuse(call->stream, "a launch over all ranks waits; use selv_allreduce()");
    if (!status) status = selvi_call_check_boxes(call, range);
    if (!status && call->kernel->totals_size > 1) status = selvi_results_prepare(call, results);
    if (!status) status = bind(call);
    if (status) return status;
    selv_box few_boxes[FEW_BOXES], *boxes = few_boxes;
    selvi_launch it = launch_of(call);
    if (range->count > FEW_BOXES) status = SELVI_NEW(boxes, (size_t)range->count);
    it.work.boxes = boxes;
    if (!status) status = list_spans(&it);
    if (!status) status = cover(&it, range);
    if (!status) status = queue(&it, results);
    if (it.work.arguments != call->arguments) free((void *)it.work.arguments);
    if (boxes != few_boxes) free(boxes);
    return selvi_runner_close(&it.runner, status);
}

selv_status selv_launch_(const selv_call_ *call) {
    static const selv_range once = {1, 1, .box = {{0}, {1}}};
    const selv_range *const range = call->range ? call->range : &once;
    _Alignas(SELVI_ARGUMENT_ALIGNMENT) char totals[call->kernel->totals_size];
    selvi_results results = {.totals = totals};
    memset(totals, 0, sizeof totals);
    selv_status status = launch(call, range, &results);
    if (!status && results.can_fault && !call->stream->recording)
        status = selvi_fault_take(call->stream->context);
    if (!status && results.on_host && range->accumulates_) status = selvi_results_accumulate(call, &results);
    if (range->all_ranks_) status = range->all_ranks_->combine(call, &results, status);
    if (!status && results.on_host) status = selvi_results_deliver(call, &results);
    free(results.sums);
    return selvi_name_call(call->kernel->name, status);
}
