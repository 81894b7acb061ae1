/* The simulated GPU's streams and events. Work runs only when something waits for it. */
#include "backend/device.h"
#include "backend/strict.h"

static bool touches(const selv_work *work, selv_span buffer) {
    for (size_t i = 0; work && i < work->touched_count; i++) {
        if (selvi_spans_overlap(work->touched[i], buffer)) return true;
    }
    return false;
}

selv_status selvi_simulator_push(const selvi_simulator *device, selvi_sim_stream *stream,
                                 selvi_sim_step step) {
    selvi_sim_step *next = NULL;
    SELVI_EACH(lent, &device->memory.lent) {
        if (touches(step.work, *lent))
            return SELVI_FAIL(SELV_ERR_STATE, "strict: %s uses a buffer that MPI holds", step.work->name);
    }
    selv_status status = SELVI_NEW(next, 1);
    if (!status && step.work) status = selv_work_copy(step.work, &step.work);
    if (status) {
        free(next);
        return status;
    }
    if (stream->capture) stream = stream->capture;
    step.next = NULL;
    *next = step;
    *(stream->head ? &stream->tail->next : &stream->head) = next;
    stream->tail = next;
    if (stream->capture) return SELV_OK;
    stream->queued++;
    if (step.raises) stream->owed = stream->queued;
    return SELV_OK;
}

void selvi_sim_steps_free(selvi_sim_step *first) {
    for (selvi_sim_step *next = NULL; first; first = next) {
        next = first->next;
        selv_work_destroy(first->work);
        free(first);
    }
}

const selv_work *selvi_simulator_pending_on(const selvi_simulator *device, selv_span buffer) {
    for (const selvi_sim_stream *stream = device->streams; stream; stream = stream->next) {
        for (const selvi_sim_step *step = stream->head; step && stream->capture != stream;
             step = step->next) {
            if (touches(step->work, buffer)) return step->work;
        }
    }
    return NULL;
}

static bool reached(const selvi_sim_event *event) {
    return !event->stream || event->stream->done >= event->steps;
}

/* A wait for an event refers only to steps queued before it, so this ends. */
static selv_status run_until(selvi_simulator *device, selvi_sim_event event) {
    selvi_sim_stream *const stream = event.stream;
    while (!reached(&event)) {
        selvi_sim_step *const step = stream->head;
        selv_status status = run_until(device, step->after);
        if (!status && step->work && !device->exposed)
            status = selvi_strict_expose(&device->memory, device->exposed = true);
        if (status || !reached(&step->after)) return status;
        if (step->awaits && !atomic_exchange(&step->awaits->raised, 0) && !step->awaits->released) break;
        if (step->raises) step->raises->raised = 1;
        if (step->work) selv_work_run(step->work);
        stream->head = step->next;
        stream->done++;
        step->next = NULL;
        selvi_sim_steps_free(step);
    }
    return SELV_OK;
}

selv_status selvi_simulator_advance(selvi_simulator *device, selvi_sim_event event) {
    const selv_status status = run_until(device, event);
    if (!device->exposed) return status;
    const selv_status closed = selvi_strict_expose(&device->memory, device->exposed = false);
    return status ? status : closed;
}

static selv_status test(void *state, selvi_sim_event event, int *complete) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    const selv_status status = selvi_simulator_advance(device, event);
    *complete = reached(&event);
    return selvi_simulator_unlock(device, status);
}

static selv_status wait_for(void *state, selvi_sim_event event) {
    int complete = 0;
    selv_status status = test(state, event, &complete);
    for (unsigned turn = 0; !status && !complete; turn++) {
        selvi_spin(turn);
        status = test(state, event, &complete);
    }
    return status;
}

static selvi_sim_event all_of(void *state, selvi_sim_stream *stream) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    const selvi_sim_event event = {stream, .steps = stream->queued};
    selvi_simulator_unlock(device, SELV_OK);
    return event;
}

selv_status selvi_strict_launch(void *state, void *stream, const selv_work *work) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    return selvi_simulator_unlock(
        device, selvi_simulator_push(device, stream, (selvi_sim_step){.work = (selv_work *)work}));
}

selv_status selvi_strict_synchronize(void *state, void *stream) {
    return wait_for(state, all_of(state, stream));
}

selv_status selvi_strict_stream_test(void *state, void *stream, int *complete) {
    return test(state, all_of(state, stream), complete);
}

selv_status selvi_strict_stream_create(void *state, void **stream) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    selvi_sim_stream **link = &device->streams;
    while (*link && (*link)->in_use) link = &(*link)->next;
    if (!*link && SELVI_NEW(*link, 1)) return selvi_simulator_unlock(device, SELV_ERR_MEMORY);
    (*link)->in_use = true;
    *stream = *link;
    return selvi_simulator_unlock(device, SELV_OK);
}

void selvi_strict_stream_destroy(void *state, void *stream) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    ((selvi_sim_stream *)stream)->in_use = false;
    selvi_simulator_unlock(device, SELV_OK);
}

void selvi_simulator_close_streams(selvi_simulator *device) {
    selvi_simulator_stop_runner(device);
    while (device->streams) {
        selvi_sim_stream *const stream = device->streams;
        device->streams = stream->next;
        free(stream);
    }
}

selv_status selvi_strict_stream_wait(void *state, void *stream, void *event) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    const selvi_sim_step step = {.after = *(const selvi_sim_event *)event};
    if (step.after.capture && !step.after.capture->capture)
        return selvi_simulator_unlock(
            device, SELVI_FAIL(SELV_ERR_STATE, "strict: the event was recorded in a capture that has ended"));
    if (step.after.capture) ((selvi_sim_stream *)stream)->capture = step.after.capture;
    return selvi_simulator_unlock(
        device, step.after.capture || reached(event) ? SELV_OK : selvi_simulator_push(device, stream, step));
}

selv_status selvi_strict_event_create(SELV_UNUSED_ void *state, void **event) {
    *event = selvi_calloc(1, sizeof(selvi_sim_event));
    return *event ? SELV_OK : SELV_ERR_MEMORY;
}

void selvi_strict_event_destroy(SELV_UNUSED_ void *state, void *event) {
    free(event);
}

selv_status selvi_strict_event_record(void *state, void *event, void *stream) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    selvi_sim_stream *const own = stream;
    *(selvi_sim_event *)event = (selvi_sim_event){own, own->queued, false, own->capture};
    return selvi_simulator_unlock(device, SELV_OK);
}

/* The first poll finds the work pending; a later one must run it, or a polling loop would never end. */
selv_status selvi_strict_event_test(void *state, void *handle, int *complete) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    selvi_sim_event *const event = handle;
    const selv_status status = event->polled ? selvi_simulator_advance(device, *event) : SELV_OK;
    event->polled = true;
    *complete = reached(event);
    return selvi_simulator_unlock(device, status);
}

selv_status selvi_strict_event_synchronize(void *state, void *event) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    const selvi_sim_event copy = *(const selvi_sim_event *)event;
    selvi_simulator_unlock(device, SELV_OK);
    return wait_for(state, copy);
}
