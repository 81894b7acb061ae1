/* The simulated GPU's graphs: steps with their addresses frozen, as a real one's are. Only an idle stream is
 * captured. */
#include "backend/strict.h"

typedef struct sim_graph {
    selvi_sim_step *steps;
} sim_graph;

static selv_status strict_begin(void *state, void *stream) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    ((selvi_sim_stream *)stream)->capture = stream;
    return selvi_simulator_unlock(device, SELV_OK);
}

static selvi_sim_step *take_steps(void *state, selvi_sim_stream *stream) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    selvi_sim_step *const steps = stream->head;
    stream->head = NULL;
    for (selvi_sim_stream *it = device->streams; it; it = it->next) {
        if (it->capture == stream) it->capture = NULL;
    }
    selvi_simulator_unlock(device, SELV_OK);
    return steps;
}

static bool strict_cancel(void *state, void *stream) {
    selvi_sim_step *const steps = take_steps(state, stream);
    const bool empty = !steps;
    selvi_sim_steps_free(steps);
    return empty;
}

static selv_status strict_end(void *state, void *stream, void **graph) {
    sim_graph *made = NULL;
    if (SELVI_NEW(made, 1)) {
        strict_cancel(state, stream);
        return SELV_ERR_MEMORY;
    }
    made->steps = take_steps(state, stream);
    *graph = made;
    return SELV_OK;
}

static selv_status strict_launch(void *state, void *stream, void *graph) {
    selvi_simulator *const device = selvi_simulator_lock(state);
    selv_status status = SELV_OK;
    for (const selvi_sim_step *step = ((const sim_graph *)graph)->steps; !status && step; step = step->next)
        status = selvi_simulator_push(device, stream, *step);
    return selvi_simulator_unlock(device, status ? status : selvi_simulator_deliver(device, stream));
}

static void strict_destroy(SELV_UNUSED_ void *state, void *graph) {
    selvi_sim_steps_free(((sim_graph *)graph)->steps);
    free(graph);
}

const selvi_graph_ops selvi_strict_graphs = {strict_begin,  strict_end,     strict_cancel,
                                             strict_launch, strict_destroy, NULL};
