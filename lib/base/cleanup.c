#include "base/cleanup.h"

#include "base/host.h"

#include <selvage/scope.h>

static _Thread_local int depth;
static _Thread_local double deadline;

void selv_cleanup_begin(void) {
    if (!depth++) deadline = selvi_seconds() + SELVI_PATIENCE_SECONDS;
}

void selv_cleanup_end(void) {
    if (depth) depth--;
}

bool selvi_cleaning_up(void) {
    return depth;
}

bool selvi_cleanup_is_overdue(void) {
    return depth && selvi_seconds() > deadline;
}
