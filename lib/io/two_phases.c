/* In each round an aggregator first posts all the messages of its window. The owners can then pass their
 * parts through the staging buffer in any number of batches, and no rank waits for one that waits. */
#include "io/two_phases.h"

#include "planes.h"

enum { PART_WORDS = sizeof(selvi_window_part) / sizeof(int64_t) };

void selvi_transfer_sum(const selvi_transfer *transfer, const selvi_io_part *parts, size_t count,
                        selvi_dataset *dataset) {
    const char *values = transfer->staging.values;
    const int64_t *const shape = transfer->map.shape;
    for (const selvi_io_part *part = parts; part < parts + count; part++) {
        const int64_t *const extent = part->place.extent;
        const int64_t rows = extent[0] == shape[0] ? extent[1] : 1; /* that follow each other in the shape */
        for (int64_t k = 0; k < selvi_box_of_planes(extent).hi[2]; k++) {
            const selvi_plane plane = selvi_plane_at(extent, k);
            for (int64_t j = 0; j < extent[1]; j += rows) {
                const int64_t row[] = {0, j, plane.k, plane.l, plane.m, plane.n};
                selvi_dataset_sum(dataset, part->index + selvi_index_in(shape, row), values,
                                  rows * extent[0]);
                values += rows * extent[0] * selvi_dataset_cell_bytes(dataset);
            }
        }
    }
}

static int aggregator_of(const selvi_two_phases *phases, const selvi_io_part *part) {
    return (int)(part->place.start / phases->window / phases->rounds);
}

static int64_t round_of(const selvi_two_phases *phases, const selvi_hyperslab *place) {
    return place->start / phases->window % phases->rounds;
}

/* The caller frees the type unless it is null, even if this fails. */
static selv_status describe_slab(const selvi_hyperslab *place, int64_t cell_bytes, MPI_Datatype *type) {
    selv_status status = SELVI_MPI(MPI_Type_contiguous, (int)(place->extent[0] * cell_bytes), MPI_BYTE, type);
    for (int a = 1; !status && a < SELV_MAX_AXES; a++) {
        if (place->extent[a] == 1) continue;
        MPI_Datatype inner = *type;
        *type = MPI_DATATYPE_NULL;
        status = SELVI_MPI(MPI_Type_create_hvector, (int)place->extent[a], 1, place->stride[a] * cell_bytes,
                           inner, type);
        MPI_Type_free(&inner);
    }
    return status;
}

/* The window's cells of one part, as they lie among the others. */
static selv_status post_window_part(const selvi_transfer *transfer, const selvi_window_part *part,
                                    int64_t cell_bytes, MPI_Request *request) {
    const selvi_hyperslab *const place = &part->place;
    char *const start = transfer->phases.values + place->start % transfer->phases.window * cell_bytes;
    MPI_Datatype box = MPI_DATATYPE_NULL;
    selv_status status = describe_slab(place, cell_bytes, &box);
    if (!status) status = SELVI_MPI(MPI_Type_commit, &box);
    if (!status)
        status = transfer->reading ? SELVI_MPI(MPI_Isend, start, 1, box, (int)part->rank, SELVI_TAG_ALLTOALLV,
                                               transfer->world->comm, request)
                                   : SELVI_MPI(MPI_Irecv, start, 1, box, (int)part->rank, SELVI_TAG_ALLTOALLV,
                                               transfer->world->comm, request);
    if (box != MPI_DATATYPE_NULL) MPI_Type_free(&box);
    return status;
}

/* One member's way through the rounds. After a failure the messages go on, since other ranks wait for them.
 */
typedef struct progress {
    const selvi_transfer *transfer;
    const selvi_io_member *member;
    selvi_dataset *dataset;
    size_t own_done, window_done;
    selvi_failure failure;
} progress;

static void note(progress *it, selv_status status) {
    if (status && !it->failure.status) it->failure = selvi_failure_of(status);
}

static void pass_messages(progress *it, const selvi_io_part *parts, size_t count, MPI_Request *requests) {
    const selvi_transfer *const transfer = it->transfer;
    char *values = transfer->staging.values;
    for (size_t p = 0; p < count; p++) {
        const int bytes = (int)(selvi_box_volume(&parts[p].cells) * selvi_dataset_cell_bytes(it->dataset));
        const int rank = aggregator_of(&transfer->phases, &parts[p]);
        requests[p] = MPI_REQUEST_NULL;
        note(it, transfer->reading ? SELVI_MPI(MPI_Irecv, values, bytes, MPI_BYTE, rank, SELVI_TAG_ALLTOALLV,
                                               transfer->world->comm, &requests[p])
                                   : SELVI_MPI(MPI_Isend, values, bytes, MPI_BYTE, rank, SELVI_TAG_ALLTOALLV,
                                               transfer->world->comm, &requests[p]));
        values += bytes;
    }
    note(it, SELVI_MPI(MPI_Waitall, (int)count, requests, MPI_STATUSES_IGNORE));
}

static void pass_own_parts(progress *it, int64_t round, MPI_Request *requests) {
    const selvi_transfer *const transfer = it->transfer;
    const selvi_io_parts *const own = &transfer->map.parts;
    size_t end = it->own_done;
    while (end < own->count && round_of(&transfer->phases, &own->at[end].place) == round) end++;
    while (it->own_done < end) {
        const selvi_io_part *const parts = own->at + it->own_done;
        const size_t count = selvi_staging_batch(&transfer->staging, it->member, parts, end - it->own_done);
        if (transfer->reading) pass_messages(it, parts, count, requests);
        if (!it->failure.status)
            note(it, selvi_staging_copy(&transfer->staging, it->member, parts, count, transfer->reading));
        selvi_transfer_sum(transfer, parts, count, it->dataset);
        if (!transfer->reading) pass_messages(it, parts, count, requests);
        it->own_done += count;
    }
}

static void copy_window(progress *it, int64_t round) {
    const selvi_transfer *const transfer = it->transfer;
    const selvi_two_phases *const phases = &transfer->phases;
    const int64_t first = (transfer->world->rank * phases->rounds + round) * phases->window;
    const int64_t count = SELVI_MIN(phases->window, transfer->map.cells - first);
    if (count > 0 && !it->failure.status)
        note(it, selvi_dataset_copy(it->dataset, first, phases->values, count, transfer->reading));
}

/* The barrier keeps a rank from running ahead, and its short messages from piling up in another's memory. */
static void run_round(progress *it, int64_t round) {
    const selvi_transfer *const transfer = it->transfer;
    const selvi_two_phases *const phases = &transfer->phases;
    int posted = 0;
    if (transfer->reading) copy_window(it, round);
    if (round) note(it, SELVI_MPI(MPI_Barrier, transfer->world->comm));
    for (; it->window_done < phases->count && phases->parts[it->window_done].round == round;
         it->window_done++) {
        phases->requests[posted] = MPI_REQUEST_NULL;
        note(it, post_window_part(transfer, &phases->parts[it->window_done],
                                  selvi_dataset_cell_bytes(it->dataset), &phases->requests[posted++]));
    }
    pass_own_parts(it, round, phases->requests + posted);
    note(it, SELVI_MPI(MPI_Waitall, posted, phases->requests, MPI_STATUSES_IGNORE));
    if (!transfer->reading) copy_window(it, round);
}

static selv_status run(selvi_transfer *transfer, const selvi_io_member *member, selvi_dataset *dataset) {
    progress it = {transfer, member, .dataset = dataset};
    for (int64_t round = 0; round < transfer->phases.rounds; round++) run_round(&it, round);
    return selvi_failure_raise(&it.failure);
}

static int by_start(const void *a, const void *b) {
    return SELVI_ORDER(((const selvi_io_part *)a)->place.start, ((const selvi_io_part *)b)->place.start);
}

/* Both ends of the messages list them in this order. */
static int by_round(const void *left, const void *right) {
    const selvi_window_part *const a = left, *const b = right;
    return a->round != b->round ? SELVI_ORDER(a->round, b->round)
                                : SELVI_ORDER(a->place.start, b->place.start);
}

/* Lists the parts for their aggregators, in the order of those. */
static selv_status describe_parts(const selvi_transfer *transfer, selvi_window_part *told,
                                  selvi_rank_ranges *to) {
    const selvi_io_parts *const own = &transfer->map.parts;
    selv_status status = SELV_OK;
    if (!own->at) return SELV_OK;
    qsort(own->at, own->count, sizeof *own->at, by_start);
    for (size_t p = 0; !status && p < own->count; p++) {
        const selvi_hyperslab *const place = &own->at[p].place;
        told[p] = (selvi_window_part){*place, round_of(&transfer->phases, place), transfer->world->rank,
                                      (int64_t)p};
        status = selvi_ranges_add(to, aggregator_of(&transfer->phases, &own->at[p]), 1);
    }
    return status;
}

static selv_status order_by_round(selvi_transfer *transfer, selvi_window_part *told) {
    selvi_two_phases *const phases = &transfer->phases;
    selvi_io_parts *const own = &transfer->map.parts;
    selvi_io_part *const unordered = selvi_duplicate(own->at, own->count, sizeof *own->at);
    if (!unordered) return SELV_ERR_MEMORY;
    qsort(phases->parts, phases->count, sizeof *phases->parts, by_round);
    qsort(told, own->count, sizeof *told, by_round);
    for (size_t p = 0; p < own->count; p++) own->at[p] = unordered[told[p].order];
    free(unordered);
    phases->requests = selvi_calloc(phases->count + own->count, sizeof(MPI_Request));
    return phases->requests ? SELV_OK : SELV_ERR_MEMORY;
}

selv_status selvi_two_phases_plan(selvi_transfer *transfer, selv_status status, int64_t widest) {
    selvi_two_phases *const phases = &transfer->phases;
    const int64_t share = SELVI_MAX(selvi_ceil_div(transfer->map.cells, transfer->world->ranks),
                                    selvi_io_limit.long_run / widest);
    selvi_rank_ranges to = {0}, from = {0};
    selvi_window_part *told = NULL;
    int64_t *heard = NULL;
    transfer->run = run;
    phases->rounds = selvi_ceil_div(share, SELVI_MAX(selvi_io_limit.window / widest, 1));
    phases->window = selvi_ceil_div(share, phases->rounds);
    if (!status)
        status = selvi_cell_map_cut(&transfer->map, transfer->staging.bytes / widest, phases->window);
    if (!status) status = SELVI_NEW(phases->values, (size_t)(phases->window * widest));
    if (!status) status = SELVI_NEW(told, transfer->map.parts.count);
    if (!status) status = describe_parts(transfer, told, &to);
    status = selvi_alltoallv_words(transfer->world, status, &to, (const int64_t *)told, PART_WORDS, &from,
                                   true, &heard);
    phases->parts = (selvi_window_part *)heard;
    phases->count = (size_t)selvi_ranges_total(&from);
    if (!status) status = order_by_round(transfer, told);
    free(to.at);
    free(from.at);
    free(told);
    return status;
}
