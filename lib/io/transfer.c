#include "io/two_phases.h"

static selv_status copy_runs(const selvi_transfer *transfer, const selvi_io_part *parts, size_t count,
                             const selvi_dataset *dataset) {
    char *values = transfer->staging.values;
    selv_status status = SELV_OK;
    for (const selvi_io_part *part = parts; part < parts + count; part++) {
        const int64_t run = selvi_hyperslab_run(&part->place);
        for (int64_t n = 0; !status && n < selvi_box_volume(&part->cells); n += run) {
            status = selvi_dataset_copy(dataset, selvi_hyperslab_at(&part->place, n), values, run,
                                        transfer->reading);
            values += run * selvi_dataset_cell_bytes(dataset);
        }
    }
    return status;
}

static selv_status run_directly(selvi_transfer *transfer, const selvi_io_member *member,
                                selvi_dataset *dataset) {
    const selvi_io_parts *const all = &transfer->map.parts;
    selv_status status = SELV_OK;
    for (size_t done = 0, count = 0; !status && done < all->count; done += count) {
        const selvi_io_part *const parts = all->at + done;
        count = selvi_staging_batch(&transfer->staging, member, parts, all->count - done);
        if (transfer->reading) status = copy_runs(transfer, parts, count, dataset);
        if (!status) status = selvi_staging_copy(&transfer->staging, member, parts, count, transfer->reading);
        if (!status) selvi_transfer_sum(transfer, parts, count, dataset);
        if (!status && !transfer->reading) status = copy_runs(transfer, parts, count, dataset);
    }
    return status;
}

/* Collective. One stretch for each rank is as good as it gets. */
static selv_status runs_are_short(const selvi_transfer *transfer, int64_t widest, bool *are_short) {
    int64_t runs = 0;
    SELVI_EACH(part, &transfer->map.parts)
        runs += selvi_box_volume(&part->cells) / selvi_hyperslab_run(&part->place);
    const selv_status status =
        SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, &runs, 1, MPI_INT64_T, MPI_SUM, transfer->world->comm);
    *are_short =
        runs > transfer->world->ranks && transfer->map.cells / runs < selvi_io_limit.long_run / widest;
    return status;
}

selv_status selvi_transfer_open(selvi_transfer *transfer, selv_status status, const selvi_io_members *members,
                                selv_stream *stream) {
    const selvi_facts facts = selvi_facts_of(__func__);
    const int64_t widest = selvi_members_widest(members);
    const int64_t cells = selvi_parts_cells(transfer->map.parts.at, transfer->map.parts.count);
    const int64_t batch = SELVI_MAX(SELVI_MIN(selvi_staging_size(members) / widest, cells), 1);
    bool are_short = false;
    if (!status) status = selvi_staging_open(&transfer->staging, members, batch * widest, stream);
    status = selvi_agree(transfer->world, status, &facts);
    if (status) return status;
    status = runs_are_short(transfer, widest, &are_short);
    transfer->run = run_directly;
    if (are_short)
        status = selvi_two_phases_plan(transfer, status, widest);
    else if (!status)
        status = selvi_cell_map_cut(&transfer->map, batch, SELVI_MAX_INDEX);
    return selvi_agree(transfer->world, status, &facts);
}

void selvi_transfer_close(selvi_transfer *transfer) {
    selvi_staging_close(&transfer->staging);
    free(transfer->map.parts.at);
    free(transfer->phases.values);
    free(transfer->phases.parts);
    free(transfer->phases.requests);
}

selv_status selvi_cell_map_count(const selvi_cell_map *map, const selvi_world *world, selvi_cover *cover) {
    int64_t counts[] = {map->owned, selvi_parts_cells(map->parts.at, map->parts.count)};
    const selv_status status =
        SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, counts, 2, MPI_INT64_T, MPI_SUM, world->comm);
    *cover = (selvi_cover){counts[0], counts[1], counts[0] == map->cells && counts[1] == map->cells};
    return status;
}

selv_status selvi_join_ranks(const selvi_world *world, int64_t own, int64_t *first, int64_t *total) {
    const selv_status status = SELVI_MPI(MPI_Scan, &own, first, 1, MPI_INT64_T, MPI_SUM, world->comm);
    *first -= own;
    return status ? status : SELVI_MPI(MPI_Allreduce, &own, total, 1, MPI_INT64_T, MPI_SUM, world->comm);
}
