/* Chooses the instance of a kernel. If a small table is all that stands in the way of a fast one, the kernel
 * gets a copy of the table in the layout of its other arrays. */
#include "compute/variant.h"
#include "transpose.h"

#include <string.h>

/* A table is copied if it has at most a byte for each index of the range. On a GPU the copy is a launch, and
 * the general instance is seldom much slower, so the kernel has to be a long one. */
enum { SMALL_TABLE = 4096, LONG_ON_GPU = 128 << 20 };

/* A single scalar has the same address in every layout, and inner arrays bring their own. */
static bool has_layout(const selv_array *array) {
    return array && (array->storage.layout == SELV_STRIDED ||
                     !(array->inner || selvi_element_single(&array->element)));
}

/* One struct is also an SoA array whose members have one place each. */
static bool fits(const selv_array *array, selv_layout layout) {
    if (!has_layout(array) || array->storage.layout == layout) return true;
    return layout == SELV_SOA && array->storage.layout == SELV_AOS && !array->boxes &&
           !array->storage.origin && selvi_box_volume(&array->stored) == 1;
}

static const selv_array *largest_array(const selv_call_ *call) {
    const selv_array *largest = NULL;
    for (size_t p = 0; p < call->kernel->parameter_count; p++) {
        const selv_array *const array = selvi_call_array(call, p);
        if (has_layout(array) && (!largest || array->spans->bytes > largest->spans->bytes)) largest = array;
    }
    return largest;
}

/* Whether the kernel could write to the table after all. */
static bool may_be_written(const selv_call_ *call, const selv_array *table) {
    for (size_t p = 0; p < call->kernel->parameter_count; p++) {
        const selv_parameter_ *const one = &call->kernel->parameters[p];
        const selv_array *const array = selvi_call_array(call, p);
        const char *pointer = NULL;
        if (one->is_pointer) memcpy(&pointer, (const char *)call->arguments + one->offset, sizeof pointer);
        if (pointer && selvi_spans_overlap((selv_span){pointer, 1}, *table->spans)) return true;
        if (!array || one->access == SELV_ACCESS_IN_ || one->access == SELV_ACCESS_JAGGED_IN_) continue;
        if (array->inner || array == table || selvi_arrays_overlap(array, table)) return true;
    }
    return false;
}

static bool is_worth_copying(const selvi_launch *launch, size_t p, const selv_array *largest) {
    const selv_array *const table = selvi_call_array(launch->call, p);
    const bool is_long = selvi_launch_has_blocks(launch)
                             ? launch->cells >= LONG_ON_GPU / largest->element.size
                             : launch->cells >= SMALL_TABLE / 4;
    return is_long && launch->call->kernel->parameters[p].access == SELV_ACCESS_IN_ &&
           table->ownership == SELVI_OWN && !table->boxes && table->element.size <= SELVI_TRANSPOSED_RECORD &&
           table->storage.end * table->element.size <= SELVI_MAX(launch->cells, SMALL_TABLE) &&
           !may_be_written(launch->call, table);
}

static selv_status copy_table(selvi_launch *launch, size_t p, selv_layout layout) {
    const selv_array *const table = selvi_call_array(launch->call, p);
    selv_view_map_ *const view = selvi_map_in(launch->call->arguments, &launch->call->kernel->parameters[p]);
    selvi_storage storage;
    selv_span span = {NULL, 0};
    selvi_storage_init(&storage, layout, table->element.size, table->row_alignment, &table->stored,
                       &span.bytes);
    if (!(span.start = view->base = selvi_runner_scratch(&launch->runner, 1, span.bytes)))
        return selvi_runner_refusal(&launch->runner);
    view->width = storage.width;
    view->mask = selvi_storage_mask(&storage);
    return selvi_copy_box(&launch->runner, (selvi_records){&storage, &span}, selvi_array_records(table),
                          selvi_array_bytes(table), &table->stored, NULL);
}

static selv_status unify_layouts(selvi_launch *launch) {
    const selv_call_ *const call = launch->call;
    const selv_array *const largest = largest_array(call);
    const selv_layout layout = largest ? largest->storage.layout : SELV_SOA;
    const bool may_copy = !selvi_variant_is_needed(call) && !call->kernel->checked;
    bool strided = false, mixed = false;
    for (size_t p = 0; p < call->kernel->parameter_count; p++) {
        const selv_array *const array = selvi_call_array(call, p);
        strided |= array && array->storage.layout == SELV_STRIDED;
        mixed = mixed || (!fits(array, layout) && !(may_copy && is_worth_copying(launch, p, largest)));
    }
    launch->instance = strided ? SELV_GENERAL_INSTANCE_ : mixed ? SELV_MIXED_INSTANCE_ : (int)layout;
    selv_status status = SELV_OK;
    for (size_t p = 0; !status && !strided && !mixed && p < call->kernel->parameter_count; p++) {
        if (!fits(selvi_call_array(call, p), layout)) status = copy_table(launch, p, layout);
    }
    return status;
}

static bool can_run(const selvi_launch *launch) {
    const selv_call_ *const call = launch->call;
    if (!selvi_launch_has_blocks(launch))
        return launch->instance == SELV_AOS || !call->kernel->needs_avx2 || selvi_host_has_avx2();
    for (size_t p = 0; p < call->kernel->parameter_count; p++) {
        if (selvi_call_array(call, p) && selvi_array_wide(selvi_call_array(call, p))) return false;
    }
    return launch->instance < SELV_GPU_INSTANCES_;
}

selv_status selvi_launch_choose_instance(selvi_launch *launch) {
    const selv_kernel_ *const kernel = launch->call->kernel;
    const selv_status status = unify_layouts(launch);
    if (!can_run(launch)) launch->instance = SELV_GENERAL_INSTANCE_;
    if (selvi_context_checks(launch->runner.context)) launch->instance = SELV_CHECKING_INSTANCE_;
    launch->part.kernel = kernel;
    launch->part.run = launch->work.run = kernel->host[launch->instance];
    if (launch->instance < SELV_GPU_INSTANCES_)
        memcpy(launch->work.gpu_, kernel->gpu[launch->instance], sizeof launch->work.gpu_);
    return status;
}

const char *selvi_launch_instance_name(const selvi_launch *launch) {
    static const char *const names[SELV_HOST_INSTANCES_] = {"general", "aos",   "soa",
                                                            "aosoa",   "mixed", "checking"};
    return selvi_variant_is_needed(launch->call) ? "run-time" : names[launch->instance];
}
