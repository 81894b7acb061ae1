/* A GPU times an interval with two events. Any other back end runs two calls that read the clock. */
#include "context/context.h"

#include <string.h>

/* Intervals are read in batches, and only when they are over, so that the host never waits for one. */
enum { BATCH = 256 };

typedef struct selvi_interval {
    struct selvi_interval *next;
    size_t row;
    void *events[2];
    double times[2];
    atomic_int marks; /* that have been queued on a GPU, or have run elsewhere */
} interval;

/* In a recording, a command stands for each end, and the first has the interval of the present replay. */
typedef struct recorded_mark {
    selvi_command base;
    struct recorded_mark *begin; /* NULL for the first */
    selvi_profile_key key;
    int64_t calls;
    bool ends;
    interval *running;
} recorded_mark;

selv_status selvi_profile_create(selvi_profile **profile) {
    if (SELVI_NEW(*profile, 1)) return SELV_ERR_MEMORY;
    pthread_mutex_init(&(*profile)->lock, NULL);
    (*profile)->end = &(*profile)->first;
    return SELV_OK;
}

void selvi_profile_destroy(selvi_profile *profile, selvi_device *device) {
    if (!profile) return;
    *profile->end = profile->spare;
    for (interval *it = profile->first, *next = NULL; it; it = next) {
        next = it->next;
        for (int end = 0; end < 2; end++) selvi_event_destroy(device, &(selvi_event){it->events[end], false});
        free(it);
    }
    pthread_mutex_destroy(&profile->lock);
    free(profile->rows.at);
    free(profile);
}

/* The caller holds the lock, as for the next three. */
static selvi_profile_row *row_of(selvi_profile *profile, const selvi_profile_key *key) {
    selvi_profile_row *const row = selvi_profile_row_of(&profile->rows, key);
    if (!row) profile->incomplete = true;
    return row;
}

static bool read_interval(selvi_profile *profile, const selvi_device *device, const interval *it) {
    double seconds = 0;
    int over = it->marks == 2;
    if (over && device->can.timer &&
        (device->ops->event_test(device->state, it->events[1], &over) ||
         (over && device->can.timer->between(device->state, it->events[0], it->events[1], &seconds)))) {
        profile->incomplete = true;
        return true;
    }
    if (over) profile->rows.at[it->row].sum += device->can.timer ? seconds : it->times[1] - it->times[0];
    return over;
}

/* Unless it is to look at `all`, it stops after a batch of those that are not over. */
static void read_intervals(selvi_profile *profile, const selvi_device *device, bool all) {
    interval **link = &profile->first;
    for (int skipped = 0; *link && (all || skipped < BATCH);) {
        interval *const it = *link;
        if (read_interval(profile, device, it)) {
            *link = it->next;
            it->next = profile->spare;
            profile->spare = it;
        } else {
            link = &it->next;
            skipped++;
        }
    }
    if (!*link) profile->end = link;
    profile->unread = 0;
}

static interval *take_interval(selvi_profile *profile, const selvi_device *device) {
    if (++profile->unread > BATCH) read_intervals(profile, device, false);
    interval *const it = profile->spare ? profile->spare : selvi_calloc(1, sizeof *it);
    if (!it) return NULL;
    profile->spare = it->next;
    it->next = NULL;
    it->marks = 0;
    *profile->end = it;
    profile->end = &it->next;
    return it;
}

static void read_clock(const void *arguments, SELV_UNUSED_ const selv_box *once) {
    interval *const it = *(interval *const *)arguments;
    it->times[it->marks] = selvi_seconds();
    it->marks++;
}

static bool mark(selv_stream *stream, interval *it, int end) {
    const selvi_device *const device = stream->device;
    if (!device->can.timer)
        return !selvi_stream_call(stream, "a profile", read_clock, &it, sizeof(interval *));
    if (!it->events[end] && device->can.timer->create(device->state, &it->events[end])) return false;
    return !device->ops->event_record(device->state, it->events[end], stream->native) && ++it->marks;
}

static selv_status replay_mark(const selvi_command *command, selv_stream *stream,
                               SELV_UNUSED_ selvi_pass pass) {
    recorded_mark *const it = (recorded_mark *)command;
    if (it->begin)
        selvi_profile_end(stream, it->begin->running, SELV_OK);
    else if (it->ends)
        it->running = selvi_profile_begin(stream, &it->key, it->calls);
    return SELV_OK;
}

static recorded_mark *record_mark(const selv_stream *stream) {
    recorded_mark *const it =
        (recorded_mark *)selvi_recording_add_command(stream->recording, sizeof *it, replay_mark);
    if (!it) stream->context->profile->incomplete = true;
    return it;
}

/* An event in a graph of the program's own could not be read. */
static bool is_captured(const selv_stream *stream) {
    const selvi_graph_ops *const graphs = stream->device->can.graphs;
    return graphs && graphs->is_capturing && graphs->is_capturing(stream->device->state, stream->native);
}

interval *selvi_profile_begin(selv_stream *stream, const selvi_profile_key *key, int64_t calls) {
    selvi_profile *const profile = stream->context->profile;
    if (stream->recording) {
        recorded_mark *const command = record_mark(stream);
        if (command) *command = (recorded_mark){command->base, NULL, *key, calls, false, NULL};
        return (interval *)command;
    }
    if (profile->closed || is_captured(stream)) return NULL;
    pthread_mutex_lock(&profile->lock);
    selvi_profile_row *const row = row_of(profile, key);
    interval *const it = row ? take_interval(profile, stream->device) : NULL;
    if (it) it->row = (size_t)(row - profile->rows.at);
    if (row) row->calls += calls;
    pthread_mutex_unlock(&profile->lock);
    if (it && mark(stream, it, 0)) return it;
    profile->incomplete = true;
    return NULL;
}

void selvi_profile_end(selv_stream *stream, interval *it, selv_status status) {
    if (!it || status) return;
    recorded_mark *const command = stream->recording ? record_mark(stream) : NULL;
    if (command) (command->begin = (recorded_mark *)it)->ends = true;
    if (!stream->recording && !mark(stream, it, 1)) stream->context->profile->incomplete = true;
}

static void raise_row(selvi_profile *profile, selvi_profile_kind kind, const char *name, const char *space,
                      double amount) {
    selvi_profile_key key = {.kind = kind};
    selvi_append(key.name, sizeof key.name, "%s", name);
    selvi_append(key.instance, sizeof key.instance, "%s", space);
    pthread_mutex_lock(&profile->lock);
    selvi_profile_row *const row = profile->closed ? NULL : row_of(profile, &key);
    if (row && amount > row->sum) row->sum = amount;
    pthread_mutex_unlock(&profile->lock);
}

void selvi_profile_add_pool(selv_allocator *allocator) {
    const selv_allocator_info info = selvi_allocator_info(allocator);
    if (info.peak_live)
        raise_row(allocator->context->profile, SELVI_POOL_ROW, info.name, selvi_space_name(info.space),
                  (double)info.peak_live);
}

selvi_profile_table selvi_profile_close(selv_context *context) {
    selvi_profile *const profile = context->profile;
    if (selvi_device_synchronize(&context->device)) profile->incomplete = true;
    pthread_rwlock_rdlock(&context->allocator_list.lock);
    for (selv_allocator *it = context->allocator_list.first; it; it = it->next) selvi_profile_add_pool(it);
    pthread_rwlock_unlock(&context->allocator_list.lock);
    SELVI_EACH(rule, &context->layouts) {
        if (!rule->used) raise_row(profile, SELVI_UNUSED_NAME_ROW, rule->name, "", 0);
    }
    pthread_mutex_lock(&profile->lock);
    read_intervals(profile, &context->device, true);
    selvi_profile_table table = {
        .backend = context->device.ops->name, .ranks = 1, .incomplete = profile->incomplete};
    SELVI_EACH(row, &profile->rows) {
        row->least = row->most = row->sum;
        row->ranks = 1;
        selvi_profile_merge(&table, row);
    }
    profile->closed = true;
    pthread_mutex_unlock(&profile->lock);
    return table;
}
