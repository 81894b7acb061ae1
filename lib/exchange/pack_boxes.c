/* The packer of a halo or copy plan. A message holds its items in order, and each item's regions in order,
 * with the axes of the destination. */
#include "container/many_boxes.h"
#include "exchange/packer.h"

#include <limits.h>

typedef struct box_packer {
    selvi_packer base;
    selvi_pieces pieces[SELVI_STEPS]; /* until they are planned, the slot of a packed column is the number of
                                         its link */
    selvi_move moves[SELVI_STEPS];
} box_packer;

typedef struct piece_lister {
    const selvi_exchange_spec *spec;
    uint32_t first_slot[SELV_MAX_EXCHANGE_ARRAYS], link;
    int64_t bytes; /* of the message so far */
    selvi_regions regions;
    box_packer *packer;
} piece_lister;

static const selvi_storage *storage_of(const piece_lister *job, const selvi_item *item,
                                       const selvi_region *region, int side) {
    return selvi_box_records(job->spec->arrays[selvi_item_array(job->spec, item, side)], region->index[side])
        .storage;
}

static selvi_slot_column column_of(const piece_lister *job, const selvi_item *item, selvi_run part,
                                   const selvi_region *region, int side) {
    const selv_plan *const plan = job->spec->plan;
    const size_t array = selvi_item_array(job->spec, item, side);
    const selvi_slot_column stored = selvi_box_column(job->spec->arrays[array], region->index[side],
                                                      job->first_slot[array], part, region->box[side].lo);
    selvi_slot_column turned = stored;
    for (int a = 0; plan->source && side == SELVI_CELLS && a < SELV_MAX_AXES; a++)
        turned.column.stride[a] = stored.column.stride[plan->copy.axis[a]];
    return turned;
}

/* The side that is written. */
static int destination_of(const piece_lister *job) {
    return job->spec->reverse ? SELVI_CELLS : SELVI_GHOSTS;
}

/* Boxes that follow each other along axis 0 read the sectors that their neighbours write. */
static uint32_t row_of_boxes(const selv_plan *plan, const selvi_region *region, int side) {
    const selv_grid *const grid = plan->source && side == SELVI_CELLS ? plan->source : plan->grid;
    const selv_box box = selvi_grid_own_box(grid, region->index[side]);
    int64_t row = 0;
    for (int a = grid->own.axes - 1; a > 0; a--) row = row * grid->partition.extent[a] + box.lo[a];
    return (uint32_t)row;
}

/* It lacks its columns. `ours` is a side that lies on this rank. */
static selvi_piece piece_of(const piece_lister *job, selvi_run part, const selvi_region *region, int ours) {
    const selv_plan *const plan = job->spec->plan;
    return (selvi_piece){part, region->box[destination_of(job)], .target = region->index[destination_of(job)],
                         .group = row_of_boxes(plan, region, ours),
                         .transposes = plan->source && plan->copy.axis[0] && ours == SELVI_CELLS};
}

/* If they combine, these are part of the unpacking, so that one thread accumulates each cell. */
static selv_status list_local(piece_lister *job, const selvi_item *item, const selvi_region *region) {
    const int to = destination_of(job);
    const selvi_storage *const written = storage_of(job, item, region, to);
    const selvi_storage *const read = storage_of(job, item, region, !to);
    job->bytes += selvi_box_volume(&region->box[to]) * item->run.count * selvi_type_size(item->run.type);
    SELVI_EACH_PART(part, item->run, written, read) {
        if (!selvi_storage_holds(written, part) || !selvi_storage_holds(read, part)) continue;
        selvi_piece piece = piece_of(job, part, region, !to);
        piece.group = row_of_boxes(job->spec->plan, region, to);
        piece.to = column_of(job, item, part, region, to);
        piece.from = column_of(job, item, part, region, !to);
        if (SELVI_PUSH(&job->packer->pieces[job->spec->op ? SELVI_STEP_UNPACK : SELVI_STEP_SELF], piece))
            return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

/* The parts of a run follow each other in the message as the whole run's scalars would. */
static selv_status list_packed(piece_lister *job, const selvi_item *item, const selvi_region *region,
                               int ours) {
    const selvi_storage *const storage = storage_of(job, item, region, ours);
    const bool sends = ours != destination_of(job);
    SELVI_EACH_PART(part, item->run, storage, NULL) {
        selvi_piece piece = piece_of(job, part, region, ours);
        *(sends ? &piece.to : &piece.from) = selvi_packed_column(job->link, part, &piece.box, &job->bytes);
        if (!selvi_storage_holds(storage, part)) continue;
        *(sends ? &piece.from : &piece.to) = column_of(job, item, part, region, ours);
        if (SELVI_PUSH(&job->packer->pieces[sends ? SELVI_STEP_PACK : SELVI_STEP_UNPACK], piece))
            return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

static selv_status list_message(piece_lister *job, selvi_link *link, int direction) {
    const int ours = direction == SELVI_IN ? destination_of(job) : !destination_of(job);
    const bool local = link->unbuffered;
    unsigned listed = UINT_MAX;
    selv_status status = SELV_OK;
    job->bytes = 0;
    SELVI_EACH(item, &job->spec->items) {
        const unsigned staggered = job->spec->arrays[item->array]->staggered;
        if (!status && staggered != listed)
            status = selvi_plan_regions(job->spec->plan, staggered, link->rank, ours, &job->regions);
        listed = staggered;
        SELVI_EACH(region, &job->regions) {
            if (status || !selvi_sides_have(&item->sides, region->side)) continue;
            status = local ? list_local(job, item, region) : list_packed(job, item, region, ours);
        }
    }
    if (local) link->message[SELVI_OUT].bytes = link->message[SELVI_IN].bytes = job->bytes;
    return status || local ? status : selvi_link_set_size(link, direction, job->bytes);
}

static selv_status size_boxes(selvi_packer *packer, selvi_links *links) {
    const selvi_exchange_spec *const spec = packer->spec;
    piece_lister job = {.spec = spec, .packer = (box_packer *)packer};
    for (size_t i = 1; i < spec->count; i++)
        job.first_slot[i] = job.first_slot[i - 1] + (uint32_t)spec->arrays[i - 1]->storage.slots;
    selv_status status = SELV_OK;
    SELVI_EACH(rank, &spec->plan->near) {
        selvi_link link = {*rank, .unbuffered = *rank == spec->world->rank && !spec->buffer_self};
        job.link = (uint32_t)links->count;
        if (!status && !link.unbuffered) status = list_message(&job, &link, SELVI_OUT);
        if (!status) status = list_message(&job, &link, SELVI_IN);
        if (!status && (link.message[SELVI_OUT].bytes || link.message[SELVI_IN].bytes))
            status = SELVI_PUSH(links, link);
    }
    free(job.regions.at);
    return status;
}

/* Points a packed column into its message, and says whether it starts in the head. */
static bool bind_column(const selvi_exchange_spec *spec, const selvi_channel *channel, int direction,
                        selvi_slot_column *column) {
    if (!column->packed) return false;
    const selvi_message_place *const message = &channel->links.at[column->slot].message[direction];
    const bool in_head = column->offset < message->head;
    column->slot = (uint32_t)spec->slot_count + message->slot;
    column->offset += message->offset;
    return in_head;
}

static selv_status plan_boxes(selvi_packer *packer, const selvi_channel *channel) {
    box_packer *const boxes = (box_packer *)packer;
    const selvi_exchange_spec *const spec = packer->spec;
    selv_allocator *const tables = spec->on_host ? NULL : &channel->context->allocators[SELVI_TABLES];
    selvi_pieces *const pack = &boxes->pieces[SELVI_STEP_PACK];
    size_t kept = 0;
    SELVI_EACH(piece, &boxes->pieces[SELVI_STEP_UNPACK]) bind_column(spec, channel, SELVI_IN, &piece->from);
    SELVI_EACH(piece, pack) {
        if (!bind_column(spec, channel, SELVI_OUT, &piece->to))
            pack->at[kept++] = *piece;
        else if (SELVI_PUSH(&boxes->pieces[SELVI_STEP_HEAD], *piece))
            return SELV_ERR_MEMORY;
    }
    pack->count = kept;
    selv_status status = SELV_OK;
    for (int step = 0; !status && step < SELVI_STEPS; step++) {
        status = selvi_move_plan(&boxes->pieces[step], step == SELVI_STEP_UNPACK ? spec->op : SELV_OP_REPLACE,
                                 SELVI_MOVE_SPAN, true, tables, &boxes->moves[step]);
        free(boxes->pieces[step].at);
        boxes->pieces[step] = (selvi_pieces){0};
    }
    return status;
}

static selv_status run_boxes(selvi_packer *packer, selvi_step step, SELV_UNUSED_ unsigned parity,
                             selvi_runner *runner) {
    return selvi_move_run(&((box_packer *)packer)->moves[step], runner->stream, runner->touched.at,
                          runner->touched.count);
}

static void finish_boxes(selvi_packer *packer) {
    box_packer *const boxes = (box_packer *)packer;
    for (int step = 0; step < SELVI_STEPS; step++) {
        free(boxes->pieces[step].at);
        selvi_move_destroy(&boxes->moves[step]);
    }
}

const selvi_pack_ops selvi_box_pack_ops = {sizeof(box_packer), size_boxes, plan_boxes, run_boxes,
                                           finish_boxes};
