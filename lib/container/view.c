/* Views, and the tables that those of strided memory need. */
#include "container/array.h"

void selvi_view_place(selv_view *view, const selv_array *array, const selvi_storage *storage,
                      const selvi_footprint *footprint) {
    selv_view_map_ *const map = &view->map;
    map->origin = storage->origin;
    view->checks.axes = (uint8_t)footprint->axes;
    SELVI_EACH_AXIS(a) {
        const int64_t extent = footprint->cells[a] + (array->staggered >> a & 1),
                      whole =
                          footprint->whole[a] ? footprint->whole[a] + (array->staggered >> a & 1) : extent;
        if (a) map->stride_from_1[a - 1] = extent == 1 && !array->ghost[a] ? 0 : storage->stride[a];
        view->checks.ghost[a] = array->ghost[a];
        if (a < SELV_LOWER_AXES_) {
            map->extent[a] = extent;
            map->global[a] = footprint->global[a];
            map->whole[a] = whole;
        } else {
            map->upper_extent[a - SELV_LOWER_AXES_] = (int32_t)extent;
            map->upper_global[a - SELV_LOWER_AXES_] = (int32_t)footprint->global[a];
            map->upper_whole[a - SELV_LOWER_AXES_] = (int32_t)whole;
        }
    }
}

void selvi_array_set_view(selv_array *array) {
    const selvi_storage *const storage = &array->storage;
    selv_view *const view = &array->view;
    view->map.base = (char *)array->spans->start;
    view->map.width = storage->width;
    view->map.mask = selvi_element_single(&array->element) ? -1 : selvi_storage_mask(storage);
    view->map.record_size = array->element.size;
    view->map.known = selvi_context_checks(array->context) ? SELV_CHECK_ : 0;
    const selvi_checks *const checks = &array->context->checks;
    view->checks.fault = selvi_array_space(array) == SELV_SPACE_DEVICE ? checks->device_fault : checks->fault;
    view->checks.label = array->label.number;
    view->checks.word_sizes = storage->layout == SELV_AOS ? NULL : array->word_sizes;
    selvi_view_place(view, array, storage, &array->footprint);
}

/* Outside AoS, an unlisted member is where a view looks for it only if it has the size of the word that
 * stores it. */
selv_status selvi_array_list_words(selv_array *array) {
    const selvi_element *const element = &array->element;
    uint8_t *sizes = NULL;
    if (!selvi_context_checks(array->context) || element->all_runs.count == element->runs.count)
        return SELV_OK;
    if (SELVI_NEW(sizes, (size_t)element->size)) return SELV_ERR_MEMORY;
    SELVI_EACH(run, &element->all_runs) {
        for (selvi_run rest = *run; rest.count; rest = selvi_run_after(rest, 1))
            sizes[rest.offset] = (uint8_t)selvi_type_size(rest.type);
    }
    const selv_status status =
        selvi_checks_keep_table(&array->context->checks, sizes, (size_t)element->size, &array->word_sizes);
    free(sizes);
    return status;
}

/* The caller's own kernels may still be using the views, rightly, so they are waited for. */
void selvi_array_invalidate_views(selv_array *array) {
    selvi_device *const device = &array->context->device;
    const uint32_t serial = atomic_exchange(&array->view_serial, 0);
    if (!serial) return;
    selvi_pending_follow(device, selvi_pending_now(device, array->streams), NULL);
    selvi_fault_mark_stale(array->context, serial);
}

selv_status selvi_array_take_fault(const selv_array *array) {
    const uint64_t faulty = array->context->checks.faulty_launch;
    while (array->parent) array = array->parent;
    return faulty && array->last_launch >= faulty ? selvi_fault_take(array->context) : SELV_OK;
}

/* Unlisted bytes that no buffer holds keep a NULL base. */
static void fill_table(const selv_array *array, selv_place_ *table) {
    static const int64_t first_cell[SELV_MAX_AXES] = {0};
    SELVI_EACH(run, &array->element.all_runs) {
        for (selvi_run rest = *run; rest.count; rest = selvi_run_after(rest, 1)) {
            if (!selvi_storage_holds(&array->storage, rest)) continue;
            const selv_column column = selvi_records_column(selvi_array_records(array), rest, first_cell);
            selv_place_ *const place = &table[rest.offset >> array->view.map.table_shift];
            place->base = column.base + column.first * column.lane;
            SELVI_EACH_AXIS(a) place->stride[a] = column.stride[a] * column.lane;
        }
    }
}

selv_status selvi_array_make_tables(selv_array *array) {
    selv_place_ *places = NULL;
    if (!array->storage.buffers) return SELV_OK;
    int smallest = sizeof(uint64_t);
    SELVI_EACH(run, &array->element.all_runs) smallest = SELVI_MIN(smallest, selvi_type_size(run->type));
    array->view.map.table_shift = (uint8_t)__builtin_ctz((unsigned)smallest);
    const size_t count = (size_t)(array->element.size >> array->view.map.table_shift);
    selv_status status = SELVI_NEW(places, count);
    if (!status) fill_table(array, places);
    for (int side = 0; !status && side <= array->context->device.can.device_tables; side++) {
        const void *table = NULL;
        status = selvi_table_create(array->context, side, places, count * sizeof *places, "tables of views",
                                    &table);
        array->view.map.table[side] = table;
    }
    free(places);
    return status;
}

void selvi_array_free_tables(selv_array *array) {
    for (int side = 0; side < 2; side++)
        selvi_table_free(array->context, side, array->view.map.table[side], array->streams);
}

static selv_status check_constants(const selv_array *array, size_t known) {
    static const char *const names[] = {"", "AoS", "SoA", "AoSoA", "strided"};
    const selv_layout layout = (selv_layout)(known & SELV_LAYOUT_BITS_);
    if (!layout) return SELVI_INVALID("the view's type names no layout");
    if (array->storage.layout != layout && (array->storage.buffers || !selvi_element_single(&array->element)))
        return SELVI_INVALID("\"%s\" is %s, but the view is for %s", array->name,
                             names[array->storage.layout], names[layout]);
    if (known & SELV_WIDE_ || !selvi_array_wide(array)) return SELV_OK;
    return SELVI_FAIL(SELV_ERR_OVERFLOW,
                      "\"%s\" has 2^31 elements or more, but the view is for 32-bit indices", array->name);
}

/* Handing out a serial is bookkeeping, so `const` does not forbid it. */
static uint32_t serial_of(const selv_array *array) {
    _Atomic uint32_t *const serial = &((selv_array *)array)->view_serial;
    if (!*serial)
        atomic_compare_exchange_strong(serial, &(uint32_t){0}, ++array->context->checks.last_serial);
    return *serial;
}

selv_status selvi_array_view(const selv_array *array, const selv_record *record, size_t known, bool checked,
                             selv_view *view) {
    selv_status status = array ? SELVI_GIVEN(view) : SELVI_GIVEN(array);
    if (!status) status = selvi_array_check_one_box(array);
    if (!status) status = selvi_array_check_record(array, record);
    if (!status && known) status = check_constants(array, known);
    if (status) return status;
    *view = array->view;
    if (checked) view->checks.serial = serial_of(array);
    return SELV_OK;
}

selv_status(selv_array_view)(const selv_array *array, const selv_record *record, selv_view *view) {
    return SELVI_RESULT(selvi_array_view(array, record, 0, false, view));
}

selv_status selv_array_view_(const selv_array *array, const selv_record *record, size_t known, int checked,
                             selv_view *view) {
    return selvi_name_call(known ? "SELV_MAKE_VIEW" : "selv_array_view",
                           selvi_array_view(array, record, known, checked, view));
}
