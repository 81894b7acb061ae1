/* Reports what the views of code built with SELV_CHECK_BOUNDS have noted. */
#include "context/context.h"

#include <inttypes.h>

void selvi_label_add(selv_context *context, selvi_label *label, const char *name) {
    pthread_mutex_lock(&context->labels_lock);
    *label = (selvi_label){context->labels.next, &context->labels, name};
    label->next->previous = label->previous->next = label;
    pthread_mutex_unlock(&context->labels_lock);
}

void selvi_label_remove(selv_context *context, selvi_label *label) {
    if (!label->name) return;
    pthread_mutex_lock(&context->labels_lock);
    label->next->previous = label->previous;
    label->previous->next = label->next;
    pthread_mutex_unlock(&context->labels_lock);
}

static const char *name_of(const selv_context *context, const void *wanted) {
    for (const selvi_label *label = context->labels.next; label != &context->labels; label = label->next) {
        if (label == wanted) return label->name;
    }
    return "(released)";
}

#define TRIPLE "(%" PRId64 ", %" PRId64 ", %" PRId64 ")"

static void describe(const selv_fault_ *fault, const char *name) {
    const int64_t *const at = fault->index, *const lo = fault->lo, *const hi = fault->hi;
    if (fault->kind == SELV_FAULT_INDEX_)
        selvi_set_cause("the index " TRIPLE " is outside \"%s\", which has " TRIPLE " to " TRIPLE, at[0],
                        at[1], at[2], name, lo[0], lo[1], lo[2], hi[0] - 1, hi[1] - 1, hi[2] - 1);
    else if (fault->kind == SELV_FAULT_MEMBER_)
        selvi_set_cause("the scalar at byte %" PRId64 " is outside the %" PRId64
                        " bytes of an element of \"%s\"",
                        at[0], hi[0], name);
    else if (fault->kind == SELV_FAULT_ROW_)
        selvi_set_cause("the row %" PRId64 " is outside \"%s\", which has %" PRId64, at[0], name, hi[0]);
    else
        selvi_set_cause("the column %" PRId64 " is outside the row %" PRId64 " of \"%s\", which has %" PRId64,
                        at[0], at[1], name, hi[0]);
}

selv_status selvi_fault_take(selv_context *context) {
    if (!__atomic_load_n(&context->fault->kind, __ATOMIC_RELAXED)) return SELV_OK;
    /* The work that is writing the rest of the note may be another stream's. */
    const selv_status status = selvi_device_synchronize(&context->device);
    if (status) return status;
    pthread_mutex_lock(&context->labels_lock);
    const selv_fault_ fault = *context->fault;
    if (fault.kind) describe(&fault, name_of(context, fault.label));
    __atomic_store_n(&context->fault->kind, SELV_FAULT_NONE_, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&context->labels_lock);
    return fault.kind ? SELV_ERR_BOUNDS : SELV_OK;
}
