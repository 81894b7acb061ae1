/* The simulated GPU's flags. Another process waits for them, so the steps that lead to one do not wait for
 * our host. */
#include "backend/strict.h"

#include <string.h>
#include <unistd.h>

enum { PAUSE_MICROSECONDS = 50 };

static selv_status advance_owed(selvi_simulator *device, selvi_sim_stream *stream) {
    return selvi_simulator_advance(device, (selvi_sim_event){stream, .steps = stream->owed});
}

/* A failure here is met again by whoever waits for the stream. */
static void *run_owed_steps(void *state) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    while (!device->closing) {
        bool owed = false;
        for (selvi_sim_stream *stream = device->streams; stream; stream = stream->next) {
            advance_owed(device, stream);
            owed |= stream->done < stream->owed;
        }
        if (!owed) {
            pthread_cond_wait(&device->flag_is_owed, &device->lock);
            continue;
        }
        pthread_mutex_unlock(&device->lock);
        usleep(PAUSE_MICROSECONDS);
        pthread_mutex_lock(&device->lock);
    }
    selvi_simulator_unlock(device, SELV_OK);
    return NULL;
}

selv_status selvi_simulator_deliver(selvi_simulator *device, selvi_sim_stream *stream) {
    const selv_status status = advance_owed(device, stream);
    if (status || stream->done >= stream->owed) return status;
    const int error = device->has_runner ? pthread_cond_signal(&device->flag_is_owed)
                                         : pthread_create(&device->runner, NULL, run_owed_steps, device);
    device->has_runner |= !error;
    return error ? SELVI_FAIL(SELV_ERR_DEVICE, "strict: pthread_create: %s", strerror(error)) : SELV_OK;
}

void selvi_simulator_stop_runner(selvi_simulator *device) {
    if (!device->has_runner) return;
    pthread_mutex_lock(&device->lock);
    device->closing = true;
    pthread_cond_signal(&device->flag_is_owed);
    pthread_mutex_unlock(&device->lock);
    pthread_join(device->runner, NULL);
}

static selv_status strict_attach(SELV_UNUSED_ void *state, selv_span pages, char **on_device) {
    *on_device = (char *)pages.start;
    return SELV_OK;
}

static void strict_detach(SELV_UNUSED_ void *state, SELV_UNUSED_ selv_span pages) {
}

static selv_status strict_signal(void *state, void *stream, selvi_flag *const *raises,
                                 selvi_flag *const *awaits, size_t count) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    selv_status status = SELV_OK;
    for (size_t n = 0; !status && raises && n < count; n++)
        status = selvi_simulator_push(device, stream, (selvi_sim_step){.raises = raises[n]});
    for (size_t n = 0; !status && awaits && n < count; n++)
        status = selvi_simulator_push(device, stream, (selvi_sim_step){.awaits = awaits[n]});
    return selvi_simulator_unlock(device, status ? status : selvi_simulator_deliver(device, stream));
}

const selvi_flag_ops selvi_strict_flags = {true, strict_attach, strict_detach, strict_signal};
