/* Opening, describing and closing channels. */
#include "transport/transport.h"

selv_status selvi_link_set_size(selvi_link *link, int direction, int64_t bytes) {
    if (bytes > (int64_t)16 << 30)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "the message for rank %d would exceed 16 GiB", link->rank);
    link->message[direction].bytes = bytes;
    return SELV_OK;
}

static size_t count_untaken(const selvi_channel *channel) {
    size_t count = 0;
    SELVI_EACH(link, &channel->links) count += !link->transport;
    return count;
}

static selv_status check_forced(const selvi_channel *channel, const selvi_transport *transport) {
    const selvi_transport_choice *const choice = &channel->options.choice;
    SELVI_EACH(link, &channel->links) {
        if (link->transport || choice->forced != transport->id || !transport->out_of_reach) continue;
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "the transport %s cannot reach rank %d (%s), but %s",
                          selv_transport_name(transport->id), link->rank,
                          link->refusal ? link->refusal : transport->out_of_reach, choice->reason);
    }
    return SELV_OK;
}

static selv_status offer_links(selvi_channel *channel, const selvi_transport *transport) {
    const size_t untaken = count_untaken(channel);
    if (!untaken || !(channel->options.choice.allowed >> transport->id & 1)) return SELV_OK;
    selvi_connection *const connection = selvi_calloc(1, transport->size);
    if (!connection) return SELV_ERR_MEMORY;
    *connection = (selvi_connection){transport, channel};
    const selv_status status = transport->open(connection);
    if (count_untaken(channel) < untaken) {
        channel->connections[channel->connection_count++] = connection;
    } else {
        transport->close(connection);
        free(connection);
    }
    return status ? status : check_forced(channel, transport);
}

static selv_status explain_fallback(const selvi_channel *channel, selvi_link *link) {
    char text[3 * SELVI_REASON_SIZE] = "";
    selvi_append(text, sizeof text, "peer cannot be used: %s", link->refusal);
    if (*selvi_channel_reason(channel, link))
        selvi_append(text, sizeof text, "; %s", selvi_channel_reason(channel, link));
    free(link->refusal);
    link->reason = link->refusal = selvi_strdup(text);
    return link->reason ? SELV_OK : SELV_ERR_MEMORY;
}

static selv_status summarize_links(selvi_channel *channel) {
    selv_status status = SELV_OK;
    SELVI_EACH(link, &channel->links) {
        if (!status && link->refusal) status = explain_fallback(channel, link);
        if (link->rank == channel->options.world->rank) continue;
        for (int direction = 0; direction < SELVI_DIRECTIONS; direction++) {
            channel->remote[direction] |= link->message[direction].bytes > 0;
            channel->in_place[direction] |= link->message[direction].in_place;
        }
        channel->has_head |= link->message[SELVI_OUT].head > 0;
        channel->awaits_packing |= link->message[SELVI_OUT].bytes || link->message[SELVI_IN].in_place;
    }
    return status;
}

selv_status selvi_channel_open(const selvi_channel_options *options, selvi_links *links,
                               selvi_channel **channel) {
    selvi_channel *made = NULL;
    if (SELVI_NEW(made, 1)) return SELV_ERR_MEMORY;
    *channel = made;
    made->context = options->world->context;
    made->options = *options;
    made->serial = options->repeats ? options->world->agreements : 0;
    made->links = *links;
    *links = (selvi_links){0};
    selv_status status = SELV_OK;
    for (size_t n = 0; !status && n < SELVI_TRANSPORTS; n++) status = offer_links(made, selvi_transports[n]);
    if (!status) status = summarize_links(made);
    if (!status && made->awaits_packing) status = selvi_event_create(&made->context->device, &made->packed);
    if (!status && made->remote[SELVI_IN] && made->host_driven && options->repeats)
        status = selvi_event_create(&made->context->device, &made->unpacked);
    return status;
}

selv_status selvi_channel_connect(selvi_channel *channel) {
    const selvi_facts facts = selvi_facts_of(__func__);
    selv_status status = SELV_OK;
    if (!selvi_choice_needs_preparing(&channel->options.choice)) return SELV_OK;
    for (size_t n = 0; !status && n < channel->connection_count; n++) {
        selvi_connection *const it = channel->connections[n];
        if (it->transport->connect) status = it->transport->connect(it);
    }
    if (status) selvi_channel_abort(channel, false);
    return selvi_agree(channel->options.world, status, &facts);
}

void selvi_channel_rest(selvi_channel *channel) {
    for (size_t n = 0; n < channel->connection_count; n++) {
        selvi_connection *const it = channel->connections[n];
        if (it->transport->rest) it->transport->rest(it);
    }
}

bool selvi_channel_close(selvi_channel *channel) {
    if (!channel) return true;
    bool over = true;
    selvi_progress_remove(&channel->context->progress, &channel->posting);
    if (selvi_channel_in_flight(channel))
        channel->unpacking = selvi_pending_now(&channel->context->device, channel->streams);
    for (size_t n = 0; n < channel->connection_count; n++) {
        over &= channel->connections[n]->transport->close(channel->connections[n]);
        free(channel->connections[n]);
    }
    selvi_event_destroy(&channel->context->device, &channel->packed);
    selvi_event_destroy(&channel->context->device, &channel->unpacked);
    SELVI_EACH(link, &channel->links) free(link->refusal);
    free(channel->links.at);
    free(channel);
    return over;
}

const char *selvi_channel_reason(const selvi_channel *channel, const selvi_link *link) {
    return link->reason ? link->reason : channel->options.choice.reason;
}

selvi_transport_set selvi_channel_transports(const selvi_channel *channel) {
    selvi_transport_set set = 0;
    SELVI_EACH(link, &channel->links) {
        if (link->rank != channel->options.world->rank) set |= 1U << link->transport;
    }
    return set;
}
