/* A simulated GPU: its table, and the operations on memory. */
#include "backend/strict.h"
#include "backend/registry.h"
#include "backend/shared.h"

#include <string.h>

enum { KEY_DEVICE = SELVI_HOST_KEY_WORDS };

static int make_current(void *state) {
    return selvi_strict_enter(((const selvi_simulator *)state)->memory.device);
}

static selv_status strict_lend(void *state, selv_span buffer) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    const selv_work *const pending = selvi_simulator_pending_on(device, buffer);
    if (selvi_strict_current(NULL) != device->memory.device)
        return selvi_simulator_unlock(
            device,
            SELVI_FAIL(SELV_ERR_STATE, "strict: MPI was given memory of device %d while device %d is current",
                       device->memory.device, selvi_strict_current(NULL)));
    return selvi_simulator_unlock(
        device, pending ? SELVI_FAIL(SELV_ERR_STATE, "strict: MPI was given a buffer on which %s is pending",
                                     pending->name)
                        : selvi_strict_lend(&device->memory, buffer));
}

static void strict_reclaim(void *state, selv_span buffer) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    selvi_strict_reclaim(&device->memory, buffer);
    selvi_simulator_unlock(device, SELV_OK);
}

static void copy_now(const void *arguments, SELV_UNUSED_ const selv_box *part) {
    const selv_span *const ends = arguments;
    memcpy((void *)ends[0].start, ends[1].start, ends[0].bytes);
}

static selv_status strict_copy(void *state, void *stream, void *to, const void *from, size_t bytes,
                               SELV_UNUSED_ selv_route route) {
    const selv_span ends[] = {{to, bytes}, {from, bytes}};
    const selv_work work = {.name = "a copy",
                            .run = copy_now,
                            .arguments = ends,
                            .arguments_size = sizeof ends,
                            .boxes = &(selv_box){{0}, {1, 1, 1, 1, 1, 1}},
                            .box_count = 1,
                            .grain = 1,
                            .touched = ends,
                            .touched_count = SELVI_LENGTH(ends)};
    return selvi_strict_launch(state, stream, &work);
}

static selv_status strict_allocate(void *state, selv_space space, size_t bytes, void **memory) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    return selvi_simulator_unlock(device, selvi_strict_allocate(&device->memory, space, bytes, memory));
}

static void strict_free(void *state, SELV_UNUSED_ selv_space space, void *memory, SELV_UNUSED_ size_t bytes) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    selvi_strict_free(&device->memory, memory);
    selvi_simulator_unlock(device, SELV_OK);
}

static void strict_unshare(void *state, void *memory, size_t bytes, const selv_share_key *key) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    selvi_strict_forget(&device->memory, memory);
    if (key)
        selvi_host_unshare(NULL, memory, bytes, key);
    else
        selvi_host_unmap(NULL, memory, bytes);
    selvi_simulator_unlock(device, SELV_OK);
}

static void strict_unmap(void *state, void *memory, size_t bytes) {
    strict_unshare(state, memory, bytes, NULL);
}

static selv_status adopt(void *state, void *memory, size_t bytes, const selv_share_key *own) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    const selv_status status =
        selvi_simulator_unlock(device, selvi_strict_adopt(&device->memory, (selv_span){memory, bytes}));
    if (status) strict_unshare(state, memory, bytes, own);
    return status;
}

static selv_status strict_share(void *state, size_t bytes, void **memory, selv_share_key *key) {
    const selv_status status = selvi_host_share(NULL, bytes, memory, key);
    key->words[KEY_DEVICE] = (uint64_t)((const selvi_simulator *)state)->memory.device;
    return status ? status : adopt(state, *memory, bytes, key);
}

static selv_status strict_map(void *state, const selv_share_key *key, size_t bytes, void **memory) {
    const selvi_simulator *const device = state;
    const selv_status status = selvi_strict_map(device->mappings, device->memory.device,
                                                (int)key->words[KEY_DEVICE], key, bytes, memory);
    return status ? status : adopt(state, *memory, bytes, NULL);
}

static selv_status strict_memory_query(void *state, size_t *free_bytes, size_t *total_bytes) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    *total_bytes = device->memory.capacity;
    *free_bytes = device->memory.capacity - device->memory.used;
    return selvi_simulator_unlock(device, SELV_OK);
}

static int strict_has_hints(SELV_UNUSED_ void *state) {
    return 1;
}

static selv_status strict_prefetch(void *state, SELV_UNUSED_ void *stream, selv_span pages, int location) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    return selvi_simulator_unlock(device, selvi_strict_hint(&device->memory, pages, 0, location));
}

static selv_status strict_advise(void *state, selv_span pages, selv_advice advice, int location) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    return selvi_simulator_unlock(device, selvi_strict_hint(&device->memory, pages, (int)advice, location));
}

static selv_status strict_hints_query(void *state, selv_span pages, selv_hints *hints) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    return selvi_simulator_unlock(device, selvi_strict_hints(&device->memory, pages, hints));
}

static selv_status strict_open(SELV_UNUSED_ void *user, int index, void **state) {
    size_t capacity = 0;
    selvi_strict_mappings mappings = SELVI_MAPPINGS_WORK;
    selvi_simulator *device = NULL;
    selv_status status = selvi_strict_read_capacity(&capacity);
    if (!status) status = selvi_strict_read_mappings(&mappings);
    if (!status) status = SELVI_NEW(device, 1);
    if (status) return status;
    device->memory = (selvi_strict_memory){.capacity = capacity, .device = index};
    device->mappings = mappings;
    pthread_mutex_init(&device->lock, NULL);
    pthread_cond_init(&device->flag_is_owed, NULL);
    *state = device;
    return SELV_OK;
}

static void strict_close(void *state) {
    selvi_simulator *const device = state;
    selvi_simulator_close_streams(device);
    free(device->memory.regions.at);
    free(device->memory.lent.at);
    pthread_cond_destroy(&device->flag_is_owed);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

static const selvi_capabilities strict_capabilities = {.enter = make_current,
                                                       .leave = selvi_strict_leave,
                                                       .stream_test = selvi_strict_stream_test,
                                                       .flags = &selvi_strict_flags,
                                                       .graphs = &selvi_strict_graphs};

const selv_backend selvi_strict_backend = {
    .name = "strict",
    .capabilities_ = &strict_capabilities,
    .flags = SELV_BACKEND_MANAGED | SELV_BACKEND_POISON | SELV_BACKEND_CHECKS,
    .allocate = strict_allocate,
    .free = strict_free,
    .copy = strict_copy,
    .launch = selvi_strict_launch,
    .device_count = selvi_strict_count,
    .device_query = selvi_strict_query,
    .device_current = selvi_strict_current,
    .device_select = selvi_strict_select,
    .open = strict_open,
    .close = strict_close,
    .synchronize = selvi_strict_synchronize,
    .memory_query = strict_memory_query,
    .stream_create = selvi_strict_stream_create,
    .stream_destroy = selvi_strict_stream_destroy,
    .stream_wait = selvi_strict_stream_wait,
    .event_create = selvi_strict_event_create,
    .event_destroy = selvi_strict_event_destroy,
    .event_record = selvi_strict_event_record,
    .event_test = selvi_strict_event_test,
    .event_synchronize = selvi_strict_event_synchronize,
    .has_hints = strict_has_hints,
    .prefetch = strict_prefetch,
    .advise = strict_advise,
    .hints_query = strict_hints_query,
    .lend = strict_lend,
    .reclaim = strict_reclaim,
    .share = strict_share,
    .unshare = strict_unshare,
    .map = strict_map,
    .unmap = strict_unmap,
};
