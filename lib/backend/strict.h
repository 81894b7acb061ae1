/* What the files of the simulated GPU share. */
#ifndef SELVI_BACKEND_STRICT_H
#define SELVI_BACKEND_STRICT_H

#include "backend/capabilities.h"
#include "backend/strict_memory.h"
#include "backend/strict_node.h"

#include <pthread.h>

typedef struct selvi_sim_stream selvi_sim_stream;

/* The first `steps` steps ever queued on a stream. */
typedef struct selvi_sim_event {
    selvi_sim_stream *stream;
    uint64_t steps;
    bool polled;
    selvi_sim_stream *capture; /* in which it was recorded, or NULL */
} selvi_sim_event;

/* One of these members is set. */
typedef struct selvi_sim_step {
    struct selvi_sim_step *next;
    selv_work *work;
    selvi_flag *raises, *awaits;
    selvi_sim_event after;
} selvi_sim_step;

/* Streams last until the device closes, because events may outlive their streams. */
struct selvi_sim_stream {
    selvi_sim_stream *next;
    selvi_sim_step *head, *tail;
    uint64_t queued, done;
    uint64_t owed; /* the steps up to the last that raises a flag */
    bool in_use;
    /* NULL, or the stream that is being captured: itself, or one whose event it has waited for. That stream
     * gets its steps. */
    selvi_sim_stream *capture;
};

typedef struct selvi_simulator {
    pthread_mutex_t lock;
    selvi_strict_memory memory;
    selvi_strict_mappings mappings;
    selvi_sim_stream *streams;
    bool exposed; /* the memory is open, for work to run */
    /* Another process waits for a flag whatever our host does, so a thread runs the steps that lead to one.
     */
    pthread_t runner;
    pthread_cond_t flag_is_owed;
    bool has_runner, closing;
} selvi_simulator;

static inline selvi_simulator *selvi_simulator_lock(void *state) {
    selvi_simulator *const device = state;
    selvi_strict_leave(selvi_strict_enter(device->memory.device));
    pthread_mutex_lock(&device->lock);
    return device;
}

static inline selv_status selvi_simulator_unlock(selvi_simulator *device, selv_status status) {
    pthread_mutex_unlock(&device->lock);
    return status;
}

/* The caller of the next four holds the lock. */

/* Queues a copy of the step, and of its work. */
selv_status selvi_simulator_push(const selvi_simulator *device, selvi_sim_stream *stream,
                                 selvi_sim_step step);

/* Runs the steps up to the event, or up to a flag that has not been raised. */
selv_status selvi_simulator_advance(selvi_simulator *device, selvi_sim_event event);

/* Sees to it that the flags which have been queued on the stream get raised. */
selv_status selvi_simulator_deliver(selvi_simulator *device, selvi_sim_stream *stream);

/* Any queued work that uses the buffer, or NULL. */
const selv_work *selvi_simulator_pending_on(const selvi_simulator *device, selv_span buffer);

void selvi_sim_steps_free(selvi_sim_step *first);
void selvi_simulator_stop_runner(selvi_simulator *device);
void selvi_simulator_close_streams(selvi_simulator *device);

/* Operations of the table. */
selv_status selvi_strict_launch(void *state, void *stream, const selv_work *work);
selv_status selvi_strict_synchronize(void *state, void *stream);
selv_status selvi_strict_stream_test(void *state, void *stream, int *complete);
selv_status selvi_strict_stream_create(void *state, void **stream);
void selvi_strict_stream_destroy(void *state, void *stream);
selv_status selvi_strict_stream_wait(void *state, void *stream, void *event);
selv_status selvi_strict_event_create(void *state, void **event);
void selvi_strict_event_destroy(void *state, void *event);
selv_status selvi_strict_event_record(void *state, void *event, void *stream);
selv_status selvi_strict_event_test(void *state, void *handle, int *complete);
selv_status selvi_strict_event_synchronize(void *state, void *event);

extern const selvi_flag_ops selvi_strict_flags;
extern const selvi_graph_ops selvi_strict_graphs;

#endif
