#include "container/access.h"

#include "container/array.h"

static bool share_bytes(const selvi_access *access, const selv_member *members, size_t count) {
    for (size_t pair = 0; pair < access->member_count * count; pair++) {
        const selv_member ours = access->members[pair / count], theirs = members[pair % count];
        if (ours.offset < theirs.offset + theirs.size && theirs.offset < ours.offset + ours.size) return true;
    }
    return false;
}

/* One of the access's two boxes, in the indices of the root. `array` says which of many boxes is meant. */
static selv_box in_root(const selvi_access *access, const selv_box *cells, const selv_array *array) {
    if (!access->array->boxes) return selvi_array_box_in_root(access->array, cells);
    const selvi_footprint *const box = &access->array->footprint.set->footprints[array->box - 1];
    selv_box moved = selvi_box_moved(*cells, box->global, 1);
    SELVI_EACH_AXIS(a) moved.hi[a] += box->cells[a];
    return moved;
}

static bool is_disturbed(const selvi_access *access, const selv_array *array, const selv_box *box) {
    if (array->boxes) return true;
    if (!access->array->boxes && access->array->box != array->box) return false;
    const selv_box written = selvi_array_box_in_root(array, box);
    const selv_box cells = in_root(access, &access->cells, array),
                   spared = in_root(access, &access->spared, array);
    const selv_box shared = selvi_box_overlap(&written, &cells);
    if (selvi_box_empty(&shared)) return false;
    return access->scattered ? selvi_box_contains(&written, &cells) : !selvi_box_contains(&spared, &shared);
}

static bool is_written(const selvi_access *access) {
    return access->kind == SELVI_WRITTEN_BUFFER || access->kind == SELVI_COPY_TARGET;
}

/* A copy that reads ghost layers reads them below the cells too. */
static bool reads_beside(const selvi_access *copy, const selvi_access *halo) {
    bool owned = copy->kind == SELVI_COPY_SOURCE && halo->kind == SELVI_FORWARD_EXCHANGE;
    SELVI_EACH_AXIS(a) owned &= copy->cells.lo[a] >= 0;
    return owned;
}

static bool conflict(const selvi_access *one, const selvi_access *other) {
    if (one->kind == SELVI_SEND_BUFFER || other->kind == SELVI_SEND_BUFFER) return false;
    if ((one->kind == other->kind && !is_written(one)) || reads_beside(one, other) ||
        reads_beside(other, one))
        return false;
    if (!share_bytes(one, other->members, other->member_count)) return false;
    return is_disturbed(one, other->array, &other->cells) || is_disturbed(other, one->array, &one->cells);
}

static selv_status refuse(const selvi_access *access) {
    static const char *const users[] = {
        [SELVI_FORWARD_EXCHANGE] = "an exchange in flight: end that first",
        [SELVI_REVERSE_EXCHANGE] = "an exchange in flight, in reverse: end that first",
        [SELVI_COPY_SOURCE] = "a copy between grids in flight, which reads it: end that first",
        [SELVI_COPY_TARGET] = "a copy between grids in flight, which writes it: end that first",
        [SELVI_SEND_BUFFER] = "an open MPI buffer: close that first",
        [SELVI_WRITTEN_BUFFER] =
            "an open MPI buffer that may be written: close that first, or open it with SELV_MPI_SEND"};
    return SELVI_FAIL(SELV_ERR_STATE, "\"%s\" is in use by %s", access->array->name, users[access->kind]);
}

selv_status selvi_accesses_check(const selvi_access *accesses, size_t count) {
    selv_status status = SELV_OK;
    for (const selvi_access *access = accesses; !status && access < accesses + count; access++) {
        const selv_array *const root = selvi_array_root(access->array);
        status = selvi_array_check_unmapped(root);
        if (!root->accesses) continue;
        pthread_mutex_lock(&root->context->access_lock);
        for (const selvi_access *other = root->accesses; !status && other; other = other->next) {
            if (conflict(access, other)) status = refuse(other);
        }
        pthread_mutex_unlock(&root->context->access_lock);
    }
    return status;
}

void selvi_accesses_begin(selvi_access *accesses, size_t count) {
    pthread_mutex_t *const lock = &accesses->array->context->access_lock;
    pthread_mutex_lock(lock);
    for (selvi_access *access = accesses; access < accesses + count; access++) {
        selv_array *const root = selvi_array_root(access->array);
        access->next = root->accesses;
        atomic_store_explicit(&root->accesses, access, memory_order_relaxed);
    }
    pthread_mutex_unlock(lock);
}

void selvi_accesses_end(selvi_access *accesses, size_t count) {
    pthread_mutex_t *const lock = &accesses->array->context->access_lock;
    pthread_mutex_lock(lock);
    for (const selvi_access *access = accesses; access < accesses + count; access++) {
        selv_array *const root = selvi_array_root(access->array);
        selvi_access *before = root->accesses;
        while (before != access && before->next != access) before = before->next;
        if (before == access)
            atomic_store_explicit(&root->accesses, access->next, memory_order_relaxed);
        else
            before->next = access->next;
    }
    pthread_mutex_unlock(lock);
}

static selv_status check(const selv_array *array, selv_member member, const selv_box *box, bool writes) {
    const selv_array *const root = selvi_array_root(array);
    selv_status status = selvi_array_check_unmapped(root);
    if (!root->accesses) return status;
    member = selvi_element_scalars(&array->element, member).member;
    pthread_mutex_lock(&root->context->access_lock);
    for (const selvi_access *access = root->accesses; !status && access; access = access->next) {
        if ((writes || is_written(access)) && share_bytes(access, &member, 1) &&
            is_disturbed(access, array, box ? box : &array->stored))
            status = refuse(access);
    }
    pthread_mutex_unlock(&root->context->access_lock);
    return status;
}

selv_status selvi_array_check_writable(const selv_array *array, selv_member member, const selv_box *box) {
    return check(array, member, box, true);
}

selv_status selvi_array_check_readable(const selv_array *array, selv_member member, const selv_box *box) {
    return check(array, member, box, false);
}
