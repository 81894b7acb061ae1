/* Reports the mistakes that checked views and the `strict` back end have noted. */
#include "backend/watchdog.h"
#include "base/box.h"
#include "context/context.h"

#include <inttypes.h>
#include <string.h>

void selvi_label_add(selv_context *context, selvi_label *label, const char *name) {
    selvi_checks *const checks = &context->checks;
    pthread_mutex_lock(&checks->lock);
    *label = (selvi_label){checks->labels.next, &checks->labels, name, ++checks->last_label};
    label->next->previous = label->previous->next = label;
    pthread_mutex_unlock(&checks->lock);
}

void selvi_label_remove(selv_context *context, selvi_label *label) {
    if (!label->name) return;
    pthread_mutex_lock(&context->checks.lock);
    label->next->previous = label->previous;
    label->previous->next = label->next;
    pthread_mutex_unlock(&context->checks.lock);
}

static const char *name_of(const selvi_checks *checks, uint32_t number) {
    for (const selvi_label *label = checks->labels.next; label != &checks->labels; label = label->next) {
        if (label->number == number) return label->name;
    }
    return "(released)";
}

/* As "(1, 0, 2)", with `plus` added to each index. */
static const char *describe_index(const selv_fault_ *fault, const int64_t *index, int64_t plus,
                                  char text[SELVI_BOX_TEXT]) {
    *text = 0;
    for (int a = 0; a < selvi_reported_axes((int)fault->axes); a++)
        selvi_append(text, SELVI_BOX_TEXT, "%s%" PRId64, a ? ", " : "(", index[a] + plus);
    selvi_append(text, SELVI_BOX_TEXT, ")");
    return text;
}

static void describe(const selv_fault_ *fault, const char *name) {
    const int64_t *const n = fault->numbers;
    char texts[3][SELVI_BOX_TEXT];
    switch (fault->kind) {
    case SELV_FAULT_INDEX_:
        selvi_set_cause("the index %s is outside \"%s\", whose first cell is %s and last %s",
                        describe_index(fault, n, 0, texts[0]), name,
                        describe_index(fault, fault->lo, 0, texts[1]),
                        describe_index(fault, fault->hi, -1, texts[2]));
        break;
    case SELV_FAULT_AXES_:
        selvi_set_cause("an accessor with %d %s, such as SELV_AT%d, was used on \"%s\", which has %d %s",
                        (int)n[0], n[0] == 1 ? "index" : "indices", (int)n[0], name, (int)fault->axes,
                        fault->axes == 1 ? "axis" : "axes");
        break;
    case SELV_FAULT_MEMBER_:
        selvi_set_cause("the scalar at byte %" PRId64 " is outside the %" PRId64
                        " bytes of an element of \"%s\"",
                        n[0], fault->record_size, name);
        break;
    case SELV_FAULT_UNLISTED_:
        selvi_set_cause("the member at byte %" PRId64 " of \"%s\" is not listed in its record, so only AoS "
                        "stores it where a view looks for it",
                        n[0], name);
        break;
    case SELV_FAULT_ROW_:
        selvi_set_cause("the row %" PRId64 " is outside \"%s\", which has %" PRId64, n[0], name, n[1]);
        break;
    case SELV_FAULT_COLUMN_:
        selvi_set_cause("the column %" PRId64 " is outside the row %" PRId64 " of \"%s\", which has %" PRId64,
                        n[0], n[1], name, n[2]);
        break;
    case SELV_FAULT_SUM_:
        selvi_set_cause("SELV_ADD_TO() was given the number %" PRId64 ", but there are %" PRId64 " sums",
                        n[0], n[1]);
        break;
    case SELV_FAULT_SCRATCH_:
        selvi_set_cause("a team wrote outside the %" PRId64 " elements of its scratch memory %s", n[1],
                        fault->parameter);
        break;
    case SELV_FAULT_STALE_:
        selvi_set_cause("a view of \"%s\" was used after the array had been resized, converted or released: "
                        "make the view again",
                        name);
        break;
    case SELV_FAULT_SHARED_:
        selvi_set_cause(
            "\"%s\" is shared by all the boxes of the range, but is accessed at their local indices; "
            "use SELV_GLOBAL(), or create it on the range's grid",
            name);
        break;
    default:
        selvi_set_cause("cells of \"%s\" that an exchange was sending were written between "
                        "selv_exchange_begin() and selv_exchange_end()",
                        name);
    }
}

selv_status selvi_fault_fetch(selv_stream *stream) {
    const selvi_checks *const checks = &stream->context->checks;
    if (checks->device_fault == checks->fault) return SELV_OK;
    return selvi_stream_copy(stream, checks->fetched, &checks->device_fault->kind, sizeof *checks->fetched,
                             SELV_DEVICE_TO_HOST);
}

void selvi_fault_mark_stale(selv_context *context, uint32_t serial) {
    const selvi_checks *const checks = &context->checks;
    const uint32_t slot = serial % SELV_STALE_SLOTS_;
    checks->fault->stale[slot] = serial;
    if (checks->device_fault != checks->fault &&
        !selvi_stream_copy(context->device.utility, &checks->device_fault->stale[slot],
                           &checks->fault->stale[slot], sizeof serial, SELV_HOST_TO_DEVICE))
        selvi_stream_drain(context->device.utility);
}

/* The device is idle. */
static selv_status move_to_host(selvi_checks *checks, selv_stream *utility) {
    selv_status status = selvi_stream_copy(utility, checks->fault, checks->device_fault,
                                           offsetof(selv_fault_, spare), SELV_DEVICE_TO_HOST);
    if (!status)
        status = selvi_stream_fill(utility, SELV_SPACE_DEVICE, checks->device_fault, 0,
                                   sizeof checks->fault->kind);
    *checks->fetched = 0;
    return status ? status : selvi_stream_drain(utility);
}

selv_status selvi_fault_take(selv_context *context) {
    selvi_checks *const checks = &context->checks;
    if (context->device.watchdogs.failed || !selvi_fault_noted(context))
        return selvi_watchdogs_take_failure(&context->device);
    /* The work that is writing the rest of the note may be another stream's. */
    selv_status status = selvi_device_synchronize(&context->device);
    if (!status && *checks->fetched && !checks->fault->kind)
        status = move_to_host(checks, context->device.utility);
    if (status) return status;
    pthread_mutex_lock(&checks->lock);
    const bool noted = selvi_fault_noted(context);
    if (noted) describe(checks->fault, name_of(checks, checks->fault->label));
    if (noted && checks->kernel) selvi_set_cause("in the kernel %s, %s", checks->kernel, selvi_cause());
    checks->kernel = NULL;
    checks->faulty_launch = 0;
    __atomic_store_n(&checks->fault->kind, SELV_FAULT_NONE_, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&checks->lock);
    return noted ? SELV_ERR_BOUNDS : SELV_OK;
}

selv_status selvi_checks_keep_table(selvi_checks *checks, const uint8_t *table, size_t size,
                                    const uint8_t **kept) {
    selv_status status = SELV_OK;
    pthread_mutex_lock(&checks->lock);
    const selv_span *known = checks->tables.at, *const end = known ? known + checks->tables.count : NULL;
    while (known != end && (known->bytes != size || memcmp(known->start, table, size) != 0)) known++;
    uint8_t *const copy = known == end ? selvi_duplicate(table, size, 1) : NULL;
    if (known != end)
        *kept = known->start;
    else if (!copy || (status = SELVI_PUSH(&checks->tables, ((selv_span){copy, size}))))
        status = SELV_ERR_MEMORY;
    else
        *kept = copy;
    pthread_mutex_unlock(&checks->lock);
    if (status) free(copy);
    return status;
}

selv_status selvi_checks_open(selvi_checks *checks, selvi_device *device) {
    _Static_assert(sizeof(selv_fault_) + sizeof *checks->fetched <= 4096, "the note fits the smallest page");
    void *memory = NULL;
    selv_status status = selvi_device_allocate(device, SELV_SPACE_PINNED, selvi_page_size(), &memory);
    if (status) return status;
    pthread_mutex_init(&checks->lock, NULL);
    checks->labels.next = checks->labels.previous = &checks->labels;
    checks->fault = checks->device_fault = memset(memory, 0, selvi_page_size());
    checks->fetched = (int64_t *)(checks->fault + 1);
    if (device->reaches_pinned ||
        (status = selvi_device_allocate(device, SELV_SPACE_DEVICE, selvi_page_size(), &memory)))
        return status;
    checks->device_fault = memory;
    status = selvi_stream_fill(device->utility, SELV_SPACE_DEVICE, memory, 0, selvi_page_size());
    return status ? status : selvi_stream_drain(device->utility);
}

void selvi_checks_close(selvi_checks *checks, selvi_device *device) {
    if (!checks->fault) return;
    SELVI_EACH(table, &checks->tables) free((void *)table->start);
    free(checks->tables.at);
    if (checks->device_fault != checks->fault)
        selvi_device_free(device, SELV_SPACE_DEVICE, checks->device_fault, selvi_page_size());
    selvi_device_free(device, SELV_SPACE_PINNED, checks->fault, selvi_page_size());
    pthread_mutex_destroy(&checks->lock);
}
