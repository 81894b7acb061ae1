/* Writing and reading swarms. */
#include "io/particles.h"

static selv_status start(selvi_item *item, const selv_swarm *swarm, const selv_item_options *options,
                         const selv_stream *stream, const char *call) {
    selv_status status = selvi_item_open(item, SELV_ITEM_SWARM, call);
    if (!status)
        status = swarm ? (item->writing ? selvi_swarm_check_lengths : selvi_swarm_check)(swarm)
                       : SELVI_GIVEN(swarm);
    for (size_t i = 0; !status && i < swarm->count; i++)
        status =
            selvi_item_add_array(item, swarm->arrays[i], i ? swarm->arrays[i]->name : NULL, "swarm", stream);
    if (!status) status = selvi_item_pick(item, options, SELV_PARTITIONED);
    if (!status && item->options.distribution == SELV_REPLICATED)
        status = SELVI_INVALID("a swarm is divided among the ranks, so it cannot be SELV_REPLICATED");
    if (!status) selvi_fact_hashed(&item->facts, "the swarm", swarm->serial);
    return selvi_item_agree(item, status);
}

static selv_status write_swarm(const selvi_item *item, const selv_swarm *swarm, selv_stream *stream) {
    selvi_transfer transfer = {.world = item->world};
    const selv_box own = selvi_box_line(selvi_swarm_owned(swarm));
    int64_t first = 0, total = 0;
    selv_status status = selvi_join_ranks(item->world, own.hi[0], &first, &total);
    if (!status) status = selvi_cell_map_of_stretch(&transfer.map, 1, &own, first, total);
    if (!status) status = selvi_item_write_group(item, SELV_ITEM_SWARM, 1, &total);
    status = selvi_transfer_open(&transfer, status, &item->members, stream);
    if (!status) status = selvi_item_write_members(item, SELV_OK, &transfer, true);
    selvi_transfer_close(&transfer);
    return status;
}

selv_status selv_file_write_swarm(selv_file *file, const char *name, const selv_swarm *swarm,
                                  const selv_item_options *options, selv_stream *stream) {
    selvi_item item = {file, name, .writing = true};
    const selv_status status = start(&item, swarm, options, stream, __func__);
    return SELVI_RESULT(selvi_item_close(&item, status ? status : write_swarm(&item, swarm, stream)));
}

selv_status selv_file_read_swarm(selv_file *file, const char *name, selv_swarm *swarm,
                                 const selv_item_options *options, selv_stream *stream) {
    selvi_item item = {file, name, .writing = false};
    selv_status status = start(&item, swarm, options, stream, __func__);
    if (!status)
        status = selvi_item_check_members(&item, &(selvi_cell_map){1, .shape = {item.stored->extent[0]}});
    if (!status) status = selvi_particles_read(&item, swarm, stream);
    return SELVI_RESULT(selvi_item_close(&item, status));
}
