/* Posting an exchange's messages, at once or later. */
#include "exchange/exchange.h"

/* A receive that is in place also waits for the work before the packing, which may read the old ghosts. */
static selv_status post_receives(selv_exchange *exchange, bool wait) {
    selvi_device *const device = &exchange->context->device;
    selvi_channel *const in = &exchange->rig->channels[SELVI_IN];
    bool ready = false;
    selv_status status = selvi_event_reach(device, &exchange->unpacked, wait, &ready);
    if (!status && ready && in->in_place) status = selvi_event_reach(device, &exchange->packed, wait, &ready);
    if (status || !ready) return status;
    exchange->receiving = true;
    return selvi_channel_receive(in);
}

/* A bell says that our last unpacking is over, so no send goes before the receives. */
selv_status selvi_exchange_post(selv_exchange *exchange, bool wait) {
    selvi_channel *const channels = exchange->rig->channels, *const out = &channels[SELVI_OUT];
    selv_status status = exchange->receiving ? SELV_OK : post_receives(exchange, wait);
    while (!status && exchange->receiving) {
        status = selvi_channel_send(out, &exchange->packed, wait && out->stage_count < 2);
        if (out->posted == out->count) break;
        /* While later stages are copied, MPI moves the earlier ones. */
        for (int direction = 0; !status && direction < SELVI_DIRECTIONS; direction++)
            status = selvi_channel_finish(&channels[direction], false);
        if (!wait) break;
    }
    return status;
}

selv_status selvi_exchange_post_until_arrival(selv_exchange *exchange) {
    selvi_channel *const in = &exchange->rig->channels[SELVI_IN], *const out =
                                                                      &exchange->rig->channels[SELVI_OUT];
    selv_status status = exchange->receiving ? SELV_OK : post_receives(exchange, true);
    while (!status && in->active && out->posted < out->count) {
        status = selvi_exchange_post(exchange, false);
        if (!status && out->posted < out->count) status = selvi_channel_finish(in, false);
    }
    return status;
}

static void post_what_is_ready(selvi_world *world) {
    selvi_post_unsent(world, false);
}

void selvi_exchange_defer(selv_exchange *exchange) {
    selvi_world *const world = exchange->world;
    world->progress = post_what_is_ready;
    pthread_mutex_lock(&world->unsent_lock);
    exchange->unsent = true;
    exchange->next_unsent = world->unsent;
    world->unsent = exchange;
    pthread_mutex_unlock(&world->unsent_lock);
}

static void unlist(selvi_world *world, selv_exchange *exchange) {
    selv_exchange *const next = exchange->next_unsent, *before = world->unsent;
    exchange->unsent = false;
    if (before == exchange) {
        world->unsent = next;
        return;
    }
    while (before->next_unsent != exchange) before = before->next_unsent;
    before->next_unsent = next;
}

void selvi_exchange_recall(selv_exchange *exchange) {
    if (!exchange->unsent) return;
    pthread_mutex_lock(&exchange->world->unsent_lock);
    if (exchange->unsent) unlist(exchange->world, exchange);
    pthread_mutex_unlock(&exchange->world->unsent_lock);
}

void selvi_post_unsent(selvi_world *world, bool wait) {
    if (!world->unsent) return;
    pthread_mutex_lock(&world->unsent_lock);
    for (selv_exchange *it = world->unsent, *next = NULL; it; it = next) {
        const selvi_channel *const out = &it->rig->channels[SELVI_OUT];
        next = it->next_unsent;
        it->failure = selvi_exchange_post(it, wait);
        if (it->failure) snprintf(it->cause, sizeof it->cause, "%s", selvi_cause());
        if (it->failure || (it->receiving && out->posted == out->count)) unlist(world, it);
    }
    pthread_mutex_unlock(&world->unsent_lock);
}
