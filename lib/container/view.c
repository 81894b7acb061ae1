/* Views, and the tables that those of strided memory need. */
#include "container/array.h"

void selvi_array_set_view(selv_array *array) {
    const selvi_storage *const storage = &array->storage;
    selv_view *const view = &array->view;
    view->base = (char *)array->spans->start;
    view->origin = storage->origin;
    view->width = storage->width;
    view->mask = storage->layout == SELV_SOA ? -1 : storage->width - 1;
    view->record_size = array->element.size;
    view->known = selvi_context_checks(array->context) ? SELV_CHECK_ : 0;
    view->fault = array->context->checks.fault;
    view->label = array->label.number;
    view->word_sizes = storage->layout == SELV_AOS ? NULL : array->word_sizes;
    SELVI_EACH_AXIS(a) {
        view->stride[a] = storage->stride[a];
        view->extent[a] = array->stored.hi[a] - array->ghost[a];
        view->global[a] = array->footprint.global[a];
        view->ghost[a] = array->ghost[a];
    }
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
    array->context->checks.fault->stale[serial % SELV_STALE_SLOTS_] = serial;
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
            selv_place_ *const place = &table[rest.offset >> array->view.table_shift];
            place->base = column.base + column.first * column.lane;
            SELVI_EACH_AXIS(a) place->stride[a] = column.stride[a] * column.lane;
        }
    }
}

static selv_allocator *table_allocator(const selv_array *array, int side) {
    return side ? &array->context->allocators[SELVI_TABLES]
                : selvi_context_allocator(array->context, SELV_SPACE_HOST);
}

/* Even the host's table is a block of a pool, because queued work may read it after the array's release. */
selv_status selvi_array_make_tables(selv_array *array) {
    selvi_device *const device = &array->context->device;
    if (!array->storage.buffers) return SELV_OK;
    int smallest = sizeof(uint64_t);
    SELVI_EACH(run, &array->element.all_runs) smallest = SELVI_MIN(smallest, selvi_type_size(run->type));
    array->view.table_shift = __builtin_ctz((unsigned)smallest);
    const selvi_request request = {.bytes = (size_t)(array->element.size >> array->view.table_shift) *
                                            sizeof(selv_place_),
                                   .options = {.name = "tables of views", .zero = 1},
                                   .held = true};
    void *tables[] = {NULL, NULL};
    selv_status status = selvi_allocator_alloc(table_allocator(array, 0), &request, NULL, &tables[0]);
    if (!status) fill_table(array, tables[0]);
    if (!status && device->can.device_tables) {
        status = selvi_allocator_alloc(table_allocator(array, 1), &request, NULL, &tables[1]);
        if (!status)
            status =
                selvi_stream_copy(device->utility, tables[1], tables[0], request.bytes, SELV_HOST_TO_DEVICE);
        if (!status) status = selvi_stream_synchronize(device->utility);
    }
    for (int side = 0; side < 2; side++) array->view.table[side] = tables[side];
    return status;
}

void selvi_array_free_tables(selv_array *array) {
    for (int side = 0; side < 2; side++) {
        if (array->view.table[side])
            selvi_allocator_free(table_allocator(array, side), array->view.table[side], array->streams, true);
    }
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
    if (!status) status = selvi_array_check_record(array, record);
    if (!status && known) status = check_constants(array, known);
    if (status) return status;
    *view = array->view;
    if (checked) view->serial = serial_of(array);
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
