#include "exchange/comm_state.h"

#include <string.h>

static selv_status size_messages(selvi_comm_state *comm, selvi_links *links) {
    const selvi_pack_ops *const ops = comm->spec->plan->grid ? &selvi_box_pack_ops : &selvi_index_pack_ops;
    if (!(comm->packer = selvi_calloc(1, ops->bytes))) return SELV_ERR_MEMORY;
    *comm->packer = (selvi_packer){ops, comm->spec};
    return ops->size(comm->packer, links);
}

/* Under SELV_CHECK nothing stays in place, since ghosts can be poisoned only if they come through a buffer.
 */
static selv_status open_channel(selvi_comm_state *comm, const selvi_transport_choice *choice,
                                selvi_links *links) {
    const selvi_exchange_spec *const spec = comm->spec;
    const selvi_channel_options options = {spec->world,
                                           spec->world->comm,
                                           comm->tag,
                                           *choice,
                                           spec->on_host,
                                           .repeats = true,
                                           .keeps_mappings = spec->plan->lists.ghost_set,
                                           .varies = spec->plan->lists.ghost_set,
                                           .arrays = spec->world->checked ? NULL : spec->slots,
                                           .array_space = selvi_array_space(spec->arrays[0])};
    const selv_status status = selvi_channel_open(&options, links, &comm->channel);
    return status ? status : comm->packer->ops->plan(comm->packer, comm->channel);
}

selv_status selvi_comm_state_create(selvi_exchange_spec *spec, selvi_world *world,
                                    const selvi_transport_choice *choice, selv_status status,
                                    selvi_facts *facts, selvi_comm_state **comm) {
    selvi_comm_state *made = NULL;
    selvi_links links = {0};
    if (!status) status = SELVI_NEW(made, 1);
    if (!status) {
        made->spec = spec;
        status = selvi_tag_peek(world, &made->tag);
        selvi_fact_hashed(facts, "the transport", selvi_choice_hash(choice));
        selvi_fact_hashed(facts, "which exchanges have been destroyed", (uint64_t)made->tag);
    }
    status = selvi_agree(world, status ? status : size_messages(made, &links), facts);
    if (!status) status = selvi_transport_prepare(world, choice);
    if (!status) status = selvi_tag_agree(world, &made->tag);
    if (!status) status = selvi_agree(world, open_channel(made, choice, &links), facts);
    if (!status) status = selvi_channel_connect(made->channel);
    free(links.at);
    if (status) {
        selvi_comm_state_destroy(made);
        return status;
    }
    selvi_tag_take(world, made->tag);
    made->holds_tag = true;
    *comm = made;
    return SELV_OK;
}

selv_status selvi_comm_state_follow(const selvi_comm_state *before, selvi_comm_state **comm) {
    selvi_links links = {0};
    if (SELVI_NEW(*comm, 1)) return SELV_ERR_MEMORY;
    **comm = (selvi_comm_state){.spec = before->spec, .tag = before->tag};
    selvi_channel_rest(before->channel);
    selv_status status = size_messages(*comm, &links);
    if (!status) status = open_channel(*comm, &before->channel->options.choice, &links);
    free(links.at);
    return status;
}

void selvi_comm_state_destroy(selvi_comm_state *comm) {
    if (!comm) return;
    selvi_device *const device = &comm->spec->world->context->device;
    selvi_pending_follow(device, selvi_pending_now(device, comm->graph_streams), NULL);
    if (selvi_channel_close(comm->channel))
        selvi_array_unpin(comm->pinned);
    else
        selvi_context_retain(comm->spec->plan->context);
    if (comm->packer) comm->packer->ops->finish(comm->packer);
    if (comm->holds_tag) selvi_tag_return(comm->spec->world, comm->tag);
    free(comm->packer);
    free(comm);
}

selv_status selvi_comm_state_step(selvi_comm_state *comm, selvi_step step, unsigned parity,
                                  selv_stream *stream) {
    selvi_exchange_spec *const spec = comm->spec;
    const int direction = step == SELVI_STEP_UNPACK ? SELVI_IN : SELVI_OUT;
    const size_t buffers = step == SELVI_STEP_SELF ? 0 : comm->channel->slot_count[direction];
    memcpy(spec->slots + spec->slot_count, comm->channel->buffers[parity][direction],
           buffers * sizeof(selv_span));
    selvi_runner runner = {stream->context, spec->on_host ? NULL : stream,
                           .touched = {spec->slots, spec->slot_count + buffers, 0}};
    return comm->packer->ops->run(comm->packer, step, parity, &runner);
}

void selvi_comm_state_abort(selvi_comm_state *comm, bool receives) {
    if (receives && selvi_channel_has_in_place(comm->channel))
        comm->pinned = selvi_array_pin(comm->spec->arrays[0]);
    if (selvi_channel_is_remote(comm->channel)) selvi_tag_retire(comm->spec->world, comm->tag);
    selvi_channel_abort(comm->channel, receives);
}
