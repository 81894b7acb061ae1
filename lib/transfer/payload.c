#include "transfer/payload.h"

#include <inttypes.h>

enum { PIECE_BYTES = 32 << 20 };

selv_status selvi_payload_world(const selvi_payload *payload, selvi_world **world) {
    const selv_array *const array = payload->jagged ? payload->jagged->flat : payload->array;
    if (!payload->stream && !array) return SELVI_INVALID("stream is NULL");
    return selvi_world_for_collective(payload->stream ? payload->stream->context : array->context, world);
}

/* Ghost particles stay behind, or they would arrive as particles. */
static selv_box cells_of(const selvi_payload *payload, const selv_array *array) {
    return payload->sending && !payload->jagged ? selvi_array_own_box(array) : array->owned;
}

static selvi_header header_of(const selvi_payload *payload) {
    const selv_array *const array = payload->array;
    const selv_box cells = cells_of(payload, array);
    selvi_header made = {.jagged = payload->is_jagged,
                         .record = (int64_t)array->element.identity,
                         .record_size = array->element.size};
    if (payload->jagged) {
        made.full = payload->jagged->rows.full;
        made.rows = payload->jagged->rows.count;
    }
    SELVI_EACH_AXIS(a) made.extent[a] = cells.hi[a];
    return made;
}

static selv_status check_receiver(const selv_array *array) {
    const selv_status status = selvi_array_check_writable(array, SELV_WHOLE, NULL);
    return status || !(array->particles.swarms || array->parent)
               ? status
               : selvi_particles_check_reorder(array, "receiving into");
}

selv_status selvi_payload_check(selvi_payload *payload) {
    selv_status status = payload->is_jagged ? selvi_jagged_check(payload->jagged, payload->stream)
                                            : selvi_array_check(payload->array, payload->stream, "array");
    if (status) return status;
    if (payload->is_jagged) payload->array = payload->jagged->flat;
    payload->header = header_of(payload);
    return payload->sending ? selvi_array_check_readable(payload->array, SELV_WHOLE, &payload->array->owned)
                            : check_receiver(payload->array);
}

static selv_status reserve_rows(selvi_payload *payload, const selvi_header *theirs) {
    const selvi_rows *const old = &payload->jagged->rows;
    payload->rows = (selvi_rows){.count = theirs->rows, .capacity = theirs->extent[0], .full = theirs->full};
    selv_status status = selvi_rows_read_dropped(old, &payload->own_dropped, payload->stream);
    payload->own_dropped -= old->handled;
    if (!status) status = selvi_rows_allocate(&payload->rows, payload->array, payload->stream);
    return status ? status : selvi_jagged_prepare(payload->jagged, theirs->extent[0], payload->stream);
}

static selv_status reserve(selvi_payload *payload, const selvi_header *theirs, int source) {
    const selvi_header *const ours = &payload->header;
    selv_array *const array = payload->array;
    if (ours->jagged != theirs->jagged)
        return SELVI_FAIL(SELV_ERR_MISMATCH, "one end has a jagged array, and the other has not");
    if (ours->record != theirs->record || ours->record_size != theirs->record_size)
        return SELVI_FAIL(SELV_ERR_MISMATCH, "\"%s\" holds another record than rank %d sends", array->name,
                          source);
    if (payload->jagged) return reserve_rows(payload, theirs);
    const bool resized = selvi_array_takes_any_length(array);
    for (int a = resized; a < SELV_MAX_AXES; a++) {
        if (ours->extent[a] != theirs->extent[a])
            return SELVI_FAIL(SELV_ERR_MISMATCH,
                              "\"%s\" has %" PRId64 " cells on axis %d, but rank %d sends %" PRId64,
                              array->name, ours->extent[a], a, source, theirs->extent[a]);
    }
    return resized ? selvi_array_prepare_length(array, theirs->extent[0], 0, payload->stream) : SELV_OK;
}

static selv_status take_buffer(selvi_payload *payload) {
    const selvi_header *const sent = &payload->header;
    selv_context *const context = payload->array->context;
    int64_t cells = 1;
    SELVI_EACH_AXIS(a) cells *= sent->extent[a];
    const int64_t bytes = SELVI_MAX(cells * sent->record_size, (sent->rows + 1) * (int64_t)sizeof(int64_t));
    const bool on_host =
        selvi_payload_on_host(payload) ||
        (payload->for_mpi && !selvi_mpi_takes(payload->world, &context->device, SELV_SPACE_DEVICE));
    const selvi_buffer_request request = {selvi_message_pool(on_host), SELVI_MIN(bytes, PIECE_BYTES),
                                          "whole containers", .varies = true, .zero = payload->sending};
    return selvi_buffer_allocate(context, request, &payload->buffer);
}

selv_status selvi_payload_prepare(selvi_payload *payload, const selvi_world *world,
                                  const selvi_header *header, int source) {
    selv_status status = payload->sending ? SELV_OK : reserve(payload, header, source);
    payload->world = world;
    payload->header = *header;
    if (!status) status = take_buffer(payload);
    return status ? status : selvi_stream_synchronize(payload->stream);
}

static void take_new_size(selvi_payload *payload) {
    selv_array *const array = payload->array;
    if (payload->jagged)
        selvi_jagged_commit(payload->jagged, &payload->rows);
    else if (selvi_array_takes_any_length(array))
        selvi_array_set_length(array, payload->header.extent[0]);
    selvi_particles_reorder(array);
    selvi_particles_forget_ghosts(array, SELVI_STALE_HERE);
}

static const selv_array *current_array(const selvi_payload *payload) {
    return payload->jagged ? selvi_jagged_array(payload->jagged, payload->part) : payload->array;
}

/* The current piece in the array's own memory, if it can travel from there. Otherwise NULL. A back end that
 * wants its buffers lent would let no kernel touch the array's parent meanwhile. */
static char *in_place(const selvi_payload *payload) {
    const selv_array *const array = current_array(payload);
    const selvi_device *const device = &array->context->device;
    const selv_space space = selvi_array_space(array);
    const bool allowed = selvi_mpi_takes(payload->world, device, space) ||
                         (!payload->for_mpi && !device->ops->lend && space != SELV_SPACE_MANAGED);
    return allowed ? selvi_array_structs(array, &payload->piece) : NULL;
}

/* Copies the current piece between the array and the buffer, and waits. */
static selv_status copy_piece(const selvi_payload *payload) {
    return selvi_array_copy_buffer(current_array(payload), SELV_WHOLE, &payload->piece, payload->buffer.span,
                                   payload->buffer.pool->info.space, !payload->sending, payload->stream);
}

selv_span selvi_payload_next(selvi_payload *payload, selv_status *status) {
    if (!payload->started && !payload->sending) take_new_size(payload);
    payload->started = true;
    for (; payload->part < (payload->jagged ? SELVI_JAGGED_ARRAYS : 1); payload->part++, payload->done = 0) {
        const selv_array *const array = current_array(payload);
        const selv_box cells = cells_of(payload, array);
        if (payload->done == selvi_box_volume(&cells)) continue;
        payload->piece =
            selvi_box_piece(&cells, payload->done, (int64_t)payload->buffer.span.bytes / array->element.size);
        payload->done += selvi_box_volume(&payload->piece);
        const char *const own = in_place(payload);
        if (!*status && !own && payload->sending) *status = copy_piece(payload);
        return (selv_span){own ? own : payload->buffer.span.start,
                           (size_t)(selvi_box_volume(&payload->piece) * array->element.size)};
    }
    return (selv_span){NULL, 0};
}

selv_status selvi_payload_store(const selvi_payload *payload) {
    if (payload->sending) return SELV_OK;
    return in_place(payload) ? selvi_stream_synchronize(payload->stream) : copy_piece(payload);
}

/* Offsets that arrived in part could point anywhere, so the rows are emptied. The cause of the failure is
 * kept. */
static void empty_rows(const selvi_payload *payload) {
    const selvi_failure failure = selvi_failure_of(SELV_ERR_STATE);
    for (int n = 0; n < SELVI_JAGGED_ARRAYS; n++)
        selv_array_zero(selvi_jagged_array(payload->jagged, n), payload->stream);
    selvi_failure_raise(&failure);
}

static selv_status add_own_dropped(const selvi_payload *payload) {
    const selvi_rows *const rows = &payload->jagged->rows;
    int64_t dropped = 0;
    const selv_status status = selvi_rows_read_dropped(rows, &dropped, payload->stream);
    dropped += payload->own_dropped;
    return status ? status : selv_array_set(rows->append_counts, (int64_t[]){0}, &dropped, payload->stream);
}

selv_status selvi_payload_finish(selvi_payload *payload, selv_status status) {
    const bool new_rows = payload->started && payload->jagged && !payload->sending;
    if (new_rows && status) empty_rows(payload);
    if (new_rows && payload->own_dropped) status = selvi_still_failed(status, add_own_dropped(payload));
    selvi_buffer_free(&payload->buffer, 0);
    selvi_rows_finish(&payload->rows);
    return status;
}
