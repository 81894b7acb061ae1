#include "io/staging.h"

#include "container/many_boxes.h"

#include <string.h>

/* Bounds the table of one move. */
enum { MOST_PIECES = 4096 };

selvi_io_limits selvi_io_limit = {2 << 20, 8 << 20, 8 << 20, 256 << 10, 2 << 20};

static bool is_on_device(const selv_array *array) {
    return selvi_array_space(array) > SELV_SPACE_PINNED &&
           !selvi_host_reaches(&array->context->device, SELV_SPACE_DEVICE);
}

static bool any_on_device(const selvi_io_members *members) {
    bool any = false;
    SELVI_EACH(member, members) any |= is_on_device(member->array);
    return any;
}

int64_t selvi_staging_size(const selvi_io_members *members) {
    const int64_t bytes = any_on_device(members) ? selvi_io_limit.device_batch : selvi_io_limit.host_batch;
    return SELVI_MAX(bytes, selvi_members_widest(members));
}

static selv_allocator *pool_of(const selvi_staging *staging, selv_space space) {
    selv_context *const context = staging->stream->context;
    return space == SELV_SPACE_PINNED ? selvi_context_staging(context)
                                      : selvi_context_allocator(context, space);
}

static selv_status allocate(const selvi_staging *staging, selv_space space, char **buffer) {
    const selvi_request request = {.bytes = (size_t)staging->bytes, .options = {.name = "buffers of files"}};
    void *block = NULL;
    const selv_status status = selvi_allocator_alloc(pool_of(staging, space), &request, NULL, &block);
    *buffer = block;
    return status;
}

selv_status selvi_staging_open(selvi_staging *staging, const selvi_io_members *members, int64_t bytes,
                               selv_stream *stream) {
    *staging = (selvi_staging){stream, .bytes = bytes};
    selv_status status = selvi_stream_synchronize(stream);
    if (!status && any_on_device(members)) status = allocate(staging, SELV_SPACE_DEVICE, &staging->on_device);
    return status ? status
                  : allocate(staging, staging->on_device ? SELV_SPACE_PINNED : SELV_SPACE_HOST,
                             &staging->values);
}

static void release(const selvi_staging *staging, selv_space space, const char *buffer) {
    if (buffer) selvi_allocator_free(pool_of(staging, space), buffer, staging->stream->bit, false);
}

void selvi_staging_close(selvi_staging *staging) {
    release(staging, staging->on_device ? SELV_SPACE_PINNED : SELV_SPACE_HOST, staging->values);
    release(staging, SELV_SPACE_DEVICE, staging->on_device);
    *staging = (selvi_staging){0};
}

size_t selvi_staging_batch(const selvi_staging *staging, const selvi_io_member *member,
                           const selvi_io_part *parts, size_t count) {
    int64_t room = staging->bytes / selvi_io_member_bytes(member) - selvi_box_volume(&parts->cells);
    size_t taken = 1;
    count = SELVI_MIN(count, MOST_PIECES / (size_t)member->components);
    while (taken < count && (room -= selvi_box_volume(&parts[taken].cells)) >= 0) taken++;
    return taken;
}

/* The scalar `component` of a part whose values start `offset` bytes into the buffer. */
static selvi_slot_column dense_column(const selvi_io_member *member, const selv_box *cells, int64_t offset,
                                      int64_t component) {
    const int64_t size = selvi_type_size(member->type), cell = selvi_io_member_bytes(member);
    selvi_slot_column dense = {{.lane = cell, .tile = SELV_TILE * cell, .step = size, .type = member->type},
                               .slot = (uint32_t)member->array->storage.slots,
                               .offset = offset + component * size};
    SELVI_EACH_AXIS(a)
        dense.column.stride[a] = a ? dense.column.stride[a - 1] * (cells->hi[a - 1] - cells->lo[a - 1]) : 1;
    return dense;
}

typedef struct batch {
    const selvi_io_member *member;
    bool unpacking;
    selvi_pieces pieces;
    int64_t bytes,
        moved_bytes; /* adopted memory may lack unlisted bytes, and a member may have spare components */
} batch;

static selv_status add_pieces(batch *it, const selvi_io_part *part) {
    const selv_array *const array = it->member->array;
    const selvi_storage *const storage = selvi_box_records(array, part->box).storage;
    const int64_t cells = selvi_box_volume(&part->cells);
    int64_t component = 0;
    SELVI_EACH(run, &it->member->runs) {
        SELVI_EACH_PART(held, *run, storage, NULL) {
            const selvi_slot_column dense = dense_column(it->member, &part->cells, it->bytes, component);
            component += held.count;
            if (!selvi_storage_holds(storage, held)) continue;
            const selvi_slot_column stored = selvi_box_column(array, part->box, 0, held, part->cells.lo);
            const selvi_piece piece = {held, part->cells, it->unpacking ? stored : dense,
                                       it->unpacking ? dense : stored, .group = 0};
            if (SELVI_PUSH(&it->pieces, piece)) return SELV_ERR_MEMORY;
            it->moved_bytes += cells * held.count * selvi_type_size(held.type);
        }
    }
    it->bytes += cells * selvi_io_member_bytes(it->member);
    return SELV_OK;
}

/* With a NULL stream the host does it. */
static selv_status move(const batch *it, char *buffer, selv_stream *stream) {
    const selv_array *const array = it->member->array;
    selv_allocator *const tables = stream ? &array->context->allocators[SELVI_TABLES] : NULL;
    selv_span slots[SELVI_MOVE_SLOTS];
    selvi_move planned = {0};
    memcpy(slots, array->spans, array->storage.slots * sizeof *slots);
    slots[array->storage.slots] = (selv_span){buffer, (size_t)it->bytes};
    selv_status status = SELV_OK;
    if (!it->unpacking && it->moved_bytes < it->bytes)
        status =
            selvi_runner_zero(&(selvi_runner){array->context, .stream = stream}, buffer, (size_t)it->bytes);
    if (!status)
        status = selvi_move_plan(&it->pieces, SELV_OP_REPLACE, SELVI_MOVE_SPAN, false, tables, &planned);
    if (!status) status = selvi_move_run(&planned, stream, slots, array->storage.slots + 1);
    selvi_move_destroy(&planned);
    return status;
}

/* The device changes the layout, so that only plain copies cross the bus. */
static selv_status move_on_device(const selvi_staging *staging, const batch *it) {
    selv_stream *const stream = staging->stream;
    const size_t bytes = (size_t)it->bytes;
    selv_status status = selvi_array_use(it->member->array, stream);
    if (!status && it->unpacking)
        status = selvi_stream_copy(stream, staging->on_device, staging->values, bytes, SELV_HOST_TO_DEVICE);
    if (!status) status = move(it, staging->on_device, stream);
    if (!status && !it->unpacking)
        status = selvi_stream_copy(stream, staging->values, staging->on_device, bytes, SELV_DEVICE_TO_HOST);
    const selv_status waited = selvi_stream_synchronize(stream);
    return status ? status : waited;
}

selv_status selvi_staging_copy(const selvi_staging *staging, const selvi_io_member *member,
                               const selvi_io_part *parts, size_t count, bool unpacking) {
    batch it = {member, .unpacking = unpacking};
    selv_status status = SELV_OK;
    for (size_t p = 0; !status && p < count; p++) status = add_pieces(&it, &parts[p]);
    if (!status)
        status =
            is_on_device(member->array) ? move_on_device(staging, &it) : move(&it, staging->values, NULL);
    free(it.pieces.at);
    return status;
}

selv_status selvi_staging_copy_line(const selvi_staging *staging, const selvi_io_member *member,
                                    int64_t first, int64_t count, bool unpacking) {
    const selvi_io_part part = {.cells = selvi_box_stretch(first, first + count)};
    return count ? selvi_staging_copy(staging, member, &part, 1, unpacking) : SELV_OK;
}
