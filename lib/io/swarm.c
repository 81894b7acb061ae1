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

static selv_status write_corners(const selvi_item *item, const selvi_domain *domain) {
    selvi_output *const output = &item->file->output;
    const selv_status status =
        selvi_output_attribute(output, item->name, "lo", SELV_TYPE_F64, domain->axes, domain->lo);
    return status ? status
                  : selvi_output_attribute(output, item->name, "hi", SELV_TYPE_F64, domain->axes, domain->hi);
}

static selv_status write_swarm(const selvi_item *item, const selv_swarm *swarm, selv_stream *stream) {
    selvi_transfer transfer = {.world = item->world};
    const selv_box own = selvi_box_line(selvi_swarm_owned(swarm));
    int64_t first = 0, total = 0;
    selv_status status = selvi_join_ranks(item->world, own.hi[0], &first, &total);
    if (!status) status = selvi_cell_map_of_stretch(&transfer.map, 1, &own, first, total);
    if (!status) status = selvi_item_write_group(item, SELV_ITEM_SWARM, 1, &total);
    if (!status && swarm->grid) status = write_corners(item, &swarm->domain);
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

/* In a smaller space, particles would be wrapped or dropped in silence. Corners that are computed anew may
 * round differently. */
static selv_status check_corners(const selvi_item *item, const selvi_domain *domain) {
    const selvi_object *const stored = selvi_catalog_object(&item->file->catalog, item->name, "");
    for (int a = 0; a < SELVI_MIN(stored->corner_axes, domain->axes); a++) {
        const double rounding = 1e-12 * (stored->hi[a] - stored->lo[a]);
        if (domain->lo[a] > stored->lo[a] + rounding || domain->hi[a] < stored->hi[a] - rounding)
            return SELVI_INVALID(
                "on axis %d \"%s\" spans %.15g to %.15g in the file, but the swarm only %.15g to %.15g; "
                "create it with the lo and hi that selv_file_find() gives",
                a, item->name, stored->lo[a], stored->hi[a], domain->lo[a], domain->hi[a]);
    }
    return SELV_OK;
}

selv_status selv_file_read_swarm(selv_file *file, const char *name, selv_swarm *swarm,
                                 const selv_item_options *options, selv_stream *stream) {
    selvi_item item = {file, name, .writing = false};
    selv_status status = start(&item, swarm, options, stream, __func__);
    if (!status)
        status = selvi_item_check_members(&item, &(selvi_cell_map){1, .shape = {item.stored->extent[0]}});
    if (!status) status = check_corners(&item, &swarm->domain);
    if (!status) status = selvi_particles_read(&item, swarm, stream);
    return SELVI_RESULT(selvi_item_close(&item, status));
}
