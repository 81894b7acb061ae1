/* A simulated GPU, whose work runs only when something waits for it. */
#include "backend/registry.h"
#include "backend/shared.h"
#include "backend/strict_memory.h"
#include "backend/strict_node.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { KEY_DEVICE = SELVI_HOST_KEY_WORDS };

typedef struct sim_stream sim_stream;

/* The first `steps` steps ever queued on a stream. */
typedef struct sim_event {
    sim_stream *stream;
    uint64_t steps;
    bool polled;
} sim_event;

typedef struct step {
    struct step *next;
    selv_work *work; /* NULL for a wait */
    sim_event after;
} step;

/* A stream. Streams last until the device closes, because events may outlive their streams. */
struct sim_stream {
    sim_stream *next;
    step *head, *tail;
    uint64_t queued, done;
    bool in_use;
};

typedef struct simulator {
    pthread_mutex_t lock;
    selvi_strict_memory memory;
    selvi_strict_mappings mappings;
    sim_stream *streams;
} simulator;

static int make_current(void *state) {
    return selvi_strict_enter(((const simulator *)state)->memory.device);
}

static simulator *enter(void *state) {
    simulator *const device = state;
    selvi_strict_leave(make_current(state));
    pthread_mutex_lock(&device->lock);
    return device;
}

static selv_status leave(simulator *device, selv_status status) {
    pthread_mutex_unlock(&device->lock);
    return status;
}

/* A wait refers only to steps queued before it, so this ends. */
static void run_until(sim_event event) {
    sim_stream *const stream = event.stream;
    while (stream && stream->done < event.steps) {
        step *const next = stream->head;
        if (next->work)
            selv_work_run(next->work);
        else
            run_until(next->after);
        stream->head = next->next;
        stream->done++;
        selv_work_destroy(next->work);
        free(next);
    }
}

static bool reached(const sim_event *event) {
    return !event->stream || event->stream->done >= event->steps;
}

static selv_status reach(simulator *device, sim_event event) {
    if (reached(&event)) return SELV_OK;
    const selv_status status = selvi_strict_expose(&device->memory, true);
    if (status) return status;
    run_until(event);
    return selvi_strict_expose(&device->memory, false);
}

static selv_status push(sim_stream *stream, const selv_work *work, sim_event after) {
    step *next = NULL;
    selv_status status = SELVI_NEW(next, 1);
    if (!status && work) status = selv_work_copy(work, &next->work);
    if (status) {
        free(next);
        return status;
    }
    next->after = after;
    *(stream->head ? &stream->tail->next : &stream->head) = next;
    stream->tail = next;
    stream->queued++;
    return SELV_OK;
}

static bool touches(const selv_work *work, selv_span buffer) {
    for (size_t i = 0; work && i < work->touched_count; i++) {
        if (selvi_spans_overlap(work->touched[i], buffer)) return true;
    }
    return false;
}

static selv_status strict_launch(void *state, void *stream, const selv_work *work) {
    simulator *const device = enter(state);
    SELVI_EACH(lent, &device->memory.lent) {
        if (touches(work, *lent))
            return leave(device,
                         SELVI_FAIL(SELV_ERR_STATE, "strict: %s uses a buffer that MPI holds", work->name));
    }
    return leave(device, push(stream, work, (sim_event){0}));
}

static selv_status strict_lend(void *state, selv_span buffer) {
    simulator *const device = enter(state);
    if (selvi_strict_current(NULL) != device->memory.device)
        return leave(device,
                     SELVI_FAIL(SELV_ERR_STATE,
                                "strict: MPI was given memory of device %d while device %d is current",
                                device->memory.device, selvi_strict_current(NULL)));
    for (const sim_stream *stream = device->streams; stream; stream = stream->next) {
        for (const step *next = stream->head; next; next = next->next) {
            if (touches(next->work, buffer))
                return leave(device, SELVI_FAIL(SELV_ERR_STATE,
                                                "strict: MPI was given a buffer on which %s is pending",
                                                next->work->name));
        }
    }
    return leave(device, selvi_strict_lend(&device->memory, buffer));
}

static void strict_reclaim(void *state, selv_span buffer) {
    simulator *const device = enter(state);
    selvi_strict_reclaim(&device->memory, buffer);
    leave(device, SELV_OK);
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
                            .boxes = &(selv_box){{0}, {1, 1, 1}},
                            .box_count = 1,
                            .grain = 1,
                            .touched = ends,
                            .touched_count = SELVI_LENGTH(ends)};
    return strict_launch(state, stream, &work);
}

static selv_status strict_synchronize(void *state, void *stream) {
    simulator *const device = enter(state);
    sim_stream *const own = stream;
    return leave(device, reach(device, (sim_event){own, own->queued, false}));
}

static selv_status strict_stream_create(void *state, void **stream) {
    simulator *const device = enter(state);
    sim_stream **link = &device->streams;
    while (*link && (*link)->in_use) link = &(*link)->next;
    if (!*link && SELVI_NEW(*link, 1)) return leave(device, SELV_ERR_MEMORY);
    (*link)->in_use = true;
    *stream = *link;
    return leave(device, SELV_OK);
}

static void strict_stream_destroy(void *state, void *stream) {
    simulator *const device = enter(state);
    ((sim_stream *)stream)->in_use = false;
    leave(device, SELV_OK);
}

static selv_status strict_stream_wait(void *state, void *stream, void *event) {
    simulator *const device = enter(state);
    return leave(device, reached(event) ? SELV_OK : push(stream, NULL, *(const sim_event *)event));
}

static selv_status strict_event_create(SELV_UNUSED_ void *state, void **event) {
    *event = selvi_calloc(1, sizeof(sim_event));
    return *event ? SELV_OK : SELV_ERR_MEMORY;
}

static void strict_event_destroy(SELV_UNUSED_ void *state, void *event) {
    free(event);
}

static selv_status strict_event_record(void *state, void *event, void *stream) {
    simulator *const device = enter(state);
    *(sim_event *)event = (sim_event){stream, ((const sim_stream *)stream)->queued, false};
    return leave(device, SELV_OK);
}

/* The first poll finds the work pending; a later one must run it, or a polling loop would never end. */
static selv_status strict_event_test(void *state, void *handle, int *complete) {
    simulator *const device = enter(state);
    sim_event *const event = handle;
    const selv_status status = event->polled ? reach(device, *event) : SELV_OK;
    event->polled = true;
    *complete = reached(event);
    return leave(device, status);
}

static selv_status strict_event_synchronize(void *state, void *event) {
    simulator *const device = enter(state);
    return leave(device, reach(device, *(const sim_event *)event));
}

static selv_status strict_allocate(void *state, selv_space space, size_t bytes, void **memory) {
    simulator *const device = enter(state);
    return leave(device, selvi_strict_allocate(&device->memory, space, bytes, memory));
}

static void strict_free(void *state, SELV_UNUSED_ selv_space space, void *memory, SELV_UNUSED_ size_t bytes) {
    simulator *const device = enter(state);
    selvi_strict_free(&device->memory, memory);
    leave(device, SELV_OK);
}

static void strict_unshare(void *state, void *memory, size_t bytes, const selv_share_key *key) {
    simulator *const device = enter(state);
    selvi_strict_forget(&device->memory, memory);
    if (key)
        selvi_host_unshare(NULL, memory, bytes, key);
    else
        selvi_host_unmap(NULL, memory, bytes);
    leave(device, SELV_OK);
}

static void strict_unmap(void *state, void *memory, size_t bytes) {
    strict_unshare(state, memory, bytes, NULL);
}

static selv_status adopt(void *state, void *memory, size_t bytes, const selv_share_key *own) {
    simulator *const device = enter(state);
    const selv_status status = leave(device, selvi_strict_adopt(&device->memory, (selv_span){memory, bytes}));
    if (status) strict_unshare(state, memory, bytes, own);
    return status;
}

static selv_status strict_share(void *state, size_t bytes, void **memory, selv_share_key *key) {
    const selv_status status = selvi_host_share(NULL, bytes, memory, key);
    key->words[KEY_DEVICE] = (uint64_t)((const simulator *)state)->memory.device;
    return status ? status : adopt(state, *memory, bytes, key);
}

static selv_status strict_map(void *state, const selv_share_key *key, size_t bytes, void **memory) {
    const simulator *const device = state;
    const selv_status status = selvi_strict_map(device->mappings, device->memory.device,
                                                (int)key->words[KEY_DEVICE], key, bytes, memory);
    return status ? status : adopt(state, *memory, bytes, NULL);
}

static selv_status strict_memory_query(void *state, size_t *free_bytes, size_t *total_bytes) {
    simulator *const device = enter(state);
    *total_bytes = device->memory.capacity;
    *free_bytes = device->memory.capacity - device->memory.used;
    return leave(device, SELV_OK);
}

static int strict_has_hints(SELV_UNUSED_ void *state) {
    return 1;
}

static selv_status strict_prefetch(void *state, SELV_UNUSED_ void *stream, selv_span pages, int location) {
    simulator *const device = enter(state);
    return leave(device, selvi_strict_hint(&device->memory, pages, 0, location));
}

static selv_status strict_advise(void *state, selv_span pages, selv_advice advice, int location) {
    simulator *const device = enter(state);
    return leave(device, selvi_strict_hint(&device->memory, pages, (int)advice, location));
}

static selv_status strict_hints_query(void *state, selv_span pages, selv_hints *hints) {
    simulator *const device = enter(state);
    return leave(device, selvi_strict_hints(&device->memory, pages, hints));
}

static selv_status strict_open(SELV_UNUSED_ void *user, int index, void **state) {
    size_t capacity = 0;
    selvi_strict_mappings mappings = SELVI_MAPPINGS_WORK;
    simulator *device = NULL;
    selv_status status = selvi_strict_read_capacity(&capacity);
    if (!status) status = selvi_strict_read_mappings(&mappings);
    if (!status) status = SELVI_NEW(device, 1);
    if (status) return status;
    device->memory = (selvi_strict_memory){.capacity = capacity, .device = index};
    device->mappings = mappings;
    pthread_mutex_init(&device->lock, NULL);
    *state = device;
    return SELV_OK;
}

static void strict_close(void *state) {
    simulator *const device = state;
    while (device->streams) {
        sim_stream *const stream = device->streams;
        device->streams = stream->next;
        free(stream);
    }
    free(device->memory.regions.at);
    free(device->memory.lent.at);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

static const selvi_capabilities strict_capabilities = {.enter = make_current, .leave = selvi_strict_leave};

const selv_backend selvi_strict_backend = {
    .name = "strict",
    .capabilities_ = &strict_capabilities,
    .flags = SELV_BACKEND_MANAGED | SELV_BACKEND_POISON | SELV_BACKEND_CHECKS,
    .allocate = strict_allocate,
    .free = strict_free,
    .copy = strict_copy,
    .launch = strict_launch,
    .device_count = selvi_strict_count,
    .device_query = selvi_strict_query,
    .device_current = selvi_strict_current,
    .device_select = selvi_strict_select,
    .open = strict_open,
    .close = strict_close,
    .synchronize = strict_synchronize,
    .memory_query = strict_memory_query,
    .stream_create = strict_stream_create,
    .stream_destroy = strict_stream_destroy,
    .stream_wait = strict_stream_wait,
    .event_create = strict_event_create,
    .event_destroy = strict_event_destroy,
    .event_record = strict_event_record,
    .event_test = strict_event_test,
    .event_synchronize = strict_event_synchronize,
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
