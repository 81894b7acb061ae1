/*
 * Each rank reads an equal share of the particles, a batch at a time, and sends them to their owners. A first
 * pass over the positions only counts them, so that the arrays are resized once, and not at all if a position
 * is refused. An owner takes its messages through the staging buffer, however many ranks send to it.
 */
#include "io/particles.h"

#include <string.h>

/* The scalar of a member that is one coordinate. */
typedef struct coordinate {
    const selvi_io_member *member;
    int64_t component;
} coordinate;

typedef struct reader {
    const selvi_item *item;
    selv_swarm *swarm;
    coordinate coordinates[SELV_MAX_SPATIAL_AXES];
    selvi_owner_search search;
    selvi_staging staging;
    int64_t first, end, most, rounds; /* this rank's share, and its batches */
    /* Of the batch: */
    int64_t start, count;
    char *positions, *values, *sorted;
    int64_t *places; /* first each particle's owner, and then its place among the sorted ones */
    bool stays;      /* all are this rank's own */
    /* These have an entry for each rank, and one for the dropped particles. */
    int64_t *sends, *receives, *totals;
    MPI_Request *requests;
    selvi_checksum *checksums; /* of each member */
    int64_t length, filled;    /* of the swarm's arrays */
    selvi_failure failure;     /* after which the messages go on, since other ranks wait for them */
} reader;

static bool note(reader *it, selv_status status) {
    if (status && !it->failure.status) it->failure = selvi_failure_of(status);
    return !it->failure.status;
}

static bool find_coordinate(const selvi_io_member *member, int32_t offset, coordinate *found) {
    int64_t before = 0;
    SELVI_EACH(run, &member->runs) {
        if (offset >= run->offset && offset < selvi_run_end(*run)) {
            *found = (coordinate){member, before + (offset - run->offset) / selvi_type_size(run->type)};
            return true;
        }
        before += run->count;
    }
    return false;
}

static selv_status find_coordinates(reader *it) {
    const selv_swarm *const swarm = it->swarm;
    for (int a = 0; a < swarm->domain.axes; a++) {
        bool found = false;
        SELVI_EACH(member, &it->item->members) {
            if (member->array == swarm->arrays[0])
                found |=
                    find_coordinate(member, selvi_run_after(swarm->position, a).offset, &it->coordinates[a]);
        }
        if (!found)
            return SELVI_INVALID(
                "options->members leaves out the position, which says where a particle goes");
    }
    return SELV_OK;
}

static selv_status open_reader(reader *it, selv_stream *stream) {
    const selvi_world *const world = it->item->world;
    const selvi_io_members *const members = &it->item->members;
    const int64_t total = it->item->stored->extent[0], widest = selvi_members_widest(members);
    const int64_t share = selvi_ceil_div(total, world->ranks);
    const size_t ranks = (size_t)world->ranks + 1;
    it->most = SELVI_MAX(SELVI_MIN(selvi_io_limit.particles / SELVI_MAX(widest, 8), share), 1);
    it->rounds = selvi_ceil_div(share, it->most);
    it->first = selvi_share_start(world, total, world->rank);
    it->end = selvi_share_start(world, total, world->rank + 1);
    selv_status status = find_coordinates(it);
    if (!status) status = selvi_staging_open(&it->staging, members, it->most * widest, stream);
    if (!status && it->swarm->grid) status = selvi_owner_search_open(&it->search, it->swarm, world, stream);
    if (status) return status;
    const size_t most = (size_t)it->most;
    it->requests = selvi_calloc(2 * ranks, sizeof(MPI_Request));
    return !it->requests || SELVI_NEW(it->positions, most * SELV_MAX_SPATIAL_AXES * sizeof(double)) ||
                   SELVI_NEW(it->values, most * (size_t)widest) ||
                   SELVI_NEW(it->sorted, most * (size_t)widest) || SELVI_NEW(it->places, most) ||
                   SELVI_NEW(it->sends, ranks) || SELVI_NEW(it->receives, ranks) ||
                   SELVI_NEW(it->totals, ranks) || SELVI_NEW(it->checksums, members->count)
               ? SELV_ERR_MEMORY
               : SELV_OK;
}

static void close_reader(reader *it) {
    selvi_staging_close(&it->staging);
    selvi_owner_search_close(&it->search);
    free(it->positions);
    free(it->values);
    free(it->sorted);
    free(it->places);
    free(it->sends);
    free(it->receives);
    free(it->totals);
    free(it->requests);
    free(it->checksums);
}

/* The coordinates may be one member or several. */
static selv_status read_positions(const reader *it, selv_column *column) {
    const int axes = it->swarm->domain.axes;
    const selvi_io_member *const first = it->coordinates->member;
    const int64_t size = selvi_type_size(first->type);
    const bool one_member = it->coordinates[axes - 1].member == first && first->runs.count == 1;
    const int64_t lane = one_member ? selvi_io_member_bytes(first) : axes * size;
    *column = selvi_list_column(one_member ? it->values + it->coordinates->component * size : it->positions,
                                first->type);
    column->lane = lane;
    column->tile = SELV_TILE * lane;
    for (int a = 0; a < (one_member ? 1 : axes); a++) {
        const coordinate *const one = &it->coordinates[a];
        const selvi_dataset dataset = selvi_item_dataset(it->item, one->member);
        const selv_status status = selvi_dataset_copy(&dataset, it->start, it->values, it->count, true);
        if (status) return status;
        for (int64_t n = 0; !one_member && n < it->count; n++)
            memcpy(it->positions + n * lane + a * size,
                   it->values + (n * one->member->components + one->component) * size, (size_t)size);
    }
    return SELV_OK;
}

/* Finds the owners of a round's batch, and counts the particles of each. After a failure the batch is empty.
 */
static void find_owners(reader *it, int64_t round) {
    const selvi_world *const world = it->item->world;
    selv_column positions;
    it->start = SELVI_MIN(it->first + round * it->most, it->end);
    it->count = it->failure.status ? 0 : SELVI_MIN(it->most, it->end - it->start);
    memset(it->sends, 0, ((size_t)world->ranks + 1) * sizeof *it->sends);
    if (!it->swarm->grid) {
        it->sends[world->rank] = it->count;
    } else if (note(it, read_positions(it, &positions)) &&
               note(it, selvi_owner_search_run(&it->search, positions, it->start, it->count, it->places))) {
        for (int64_t n = 0; n < it->count; n++) it->sends[it->places[n]]++;
    } else {
        it->count = 0;
    }
    it->stays = it->sends[world->rank] == it->count;
}

static selv_status count_arrivals(reader *it) {
    const selvi_world *const world = it->item->world;
    for (int64_t round = 0; round < it->rounds; round++) {
        find_owners(it, round);
        for (int r = 0; r <= world->ranks; r++) it->totals[r] += it->sends[r];
    }
    note(it,
         SELVI_MPI(MPI_Reduce_scatter_block, it->totals, &it->length, 1, MPI_INT64_T, MPI_SUM, world->comm));
    return selvi_item_agree(it->item, selvi_failure_raise(&it->failure));
}

static selv_status resize_arrays(reader *it, selv_stream *stream) {
    selv_swarm *const swarm = it->swarm;
    selv_status status = SELV_OK;
    for (size_t i = 0; !status && i < swarm->count; i++)
        status = selvi_array_prepare_length(swarm->arrays[i], it->length, 0, stream);
    status = selvi_item_agree(it->item, status);
    if (status) return status;
    selvi_swarm_set_counts(swarm, it->length, 0, NULL);
    swarm->sent = swarm->received = 0;
    swarm->dropped = it->totals[it->item->world->ranks];
    for (size_t i = 0; !status && it->item->options.member_count && i < swarm->count; i++)
        status = selv_array_zero(swarm->arrays[i], stream);
    note(it, status ? status : selvi_stream_synchronize(stream));
    return SELV_OK;
}

/* A counting sort, for which `totals` is free by now. */
static void place_by_owner(const reader *it) {
    it->totals[0] = 0;
    for (int r = 0; r < it->item->world->ranks; r++) it->totals[r + 1] = it->totals[r] + it->sends[r];
    for (int64_t n = 0; n < it->count; n++) it->places[n] = it->totals[it->places[n]]++;
}

static inline void sort_values(const reader *it, size_t bytes) {
    for (int64_t n = 0; n < it->count; n++)
        memcpy(it->sorted + (size_t)it->places[n] * bytes, it->values + (size_t)n * bytes, bytes);
}

static void read_member(reader *it, size_t index, char *values) {
    const selvi_io_member *const member = &it->item->members.at[index];
    selvi_dataset dataset = selvi_item_dataset(it->item, member);
    dataset.checksum = it->checksums[index];
    if (!it->failure.status) note(it, selvi_dataset_read(&dataset, it->start, values, it->count));
    it->checksums[index] = dataset.checksum;
}

/* Returns the number of requests. */
static int send_member(reader *it, size_t index) {
    const selvi_world *const world = it->item->world;
    const int64_t bytes = selvi_io_member_bytes(&it->item->members.at[index]);
    const char *next = it->sorted;
    int posted = 0;
    read_member(it, index, it->values);
    if (bytes == sizeof(double))
        sort_values(it, sizeof(double));
    else if (bytes == 3 * sizeof(double))
        sort_values(it, 3 * sizeof(double));
    else
        sort_values(it, (size_t)bytes);
    for (int r = 0; r < world->ranks; next += it->sends[r++] * bytes) {
        if (!it->sends[r]) continue;
        it->requests[posted] = MPI_REQUEST_NULL;
        note(it, SELVI_MPI(MPI_Isend, next, (int)(it->sends[r] * bytes), MPI_BYTE, r, SELVI_TAG_ALLTOALLV,
                           world->comm, &it->requests[posted++]));
    }
    return posted;
}

/* A batch that stays is read straight into the staging buffer, and needs no message. */
static void receive_member(reader *it, size_t index, MPI_Request *requests) {
    const selvi_world *const world = it->item->world;
    const selvi_io_member *const member = &it->item->members.at[index];
    const int64_t bytes = selvi_io_member_bytes(member);
    for (int64_t filled = it->filled, count = 0, r = 0; r < world->ranks; filled += count) {
        int posted = 0;
        for (count = 0; r < world->ranks && count + it->receives[r] <= it->most; count += it->receives[r++]) {
            char *const values = it->staging.values + count * bytes;
            requests[posted] = MPI_REQUEST_NULL;
            if (r == world->rank && it->stays)
                read_member(it, index, values);
            else if (it->receives[r])
                note(it, SELVI_MPI(MPI_Irecv, values, (int)(it->receives[r] * bytes), MPI_BYTE, (int)r,
                                   SELVI_TAG_ALLTOALLV, world->comm, &requests[posted++]));
        }
        if (note(it, SELVI_MPI(MPI_Waitall, posted, requests, MPI_STATUSES_IGNORE)))
            note(it, selvi_staging_copy_line(&it->staging, member, filled, count, true));
    }
}

static void deliver_round(reader *it, int64_t round) {
    const selvi_world *const world = it->item->world;
    int64_t arrivals = 0;
    find_owners(it, round);
    if (!it->stays) place_by_owner(it);
    note(it, SELVI_MPI(MPI_Alltoall, it->sends, 1, MPI_INT64_T, it->receives, 1, MPI_INT64_T, world->comm));
    for (int r = 0; r < world->ranks; r++) arrivals += it->receives[r];
    if (arrivals > it->length - it->filled)
        note(it, selvi_item_damaged(it->item, "", "has changed while it was read"));
    for (size_t m = 0; m < it->item->members.count; m++) {
        const int posted = it->stays ? 0 : send_member(it, m);
        receive_member(it, m, it->requests + posted);
        note(it, SELVI_MPI(MPI_Waitall, posted, it->requests, MPI_STATUSES_IGNORE));
    }
    it->filled += arrivals;
}

static selv_status deliver(reader *it, selv_stream *stream) {
    const selvi_io_members *const members = &it->item->members;
    for (int64_t round = 0; round < it->rounds; round++) deliver_round(it, round);
    if (!it->failure.status && it->swarm->grid) note(it, selvi_swarm_wrap(it->swarm, stream));
    selv_status status = selvi_item_agree(it->item, selvi_failure_raise(&it->failure));
    for (size_t m = 0; !status && m < members->count; m++)
        status = selvi_item_verify(it->item, SELV_OK, &members->at[m], it->checksums[m], false);
    return status;
}

selv_status selvi_particles_read(const selvi_item *item, selv_swarm *swarm, selv_stream *stream) {
    reader it = {item, .swarm = swarm};
    selv_status status = selvi_item_agree(item, open_reader(&it, stream));
    if (!status) status = count_arrivals(&it);
    if (!status) status = resize_arrays(&it, stream);
    if (!status) status = deliver(&it, stream);
    close_reader(&it);
    return status;
}
