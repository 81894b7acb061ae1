#include "move/storage.h"

#include <string.h>

selvi_run selvi_run_within(selvi_run run, selv_member member) {
    const int32_t first = (int32_t)selvi_round_up(SELVI_MAX((size_t)run.offset, member.offset),
                                                  (size_t)selvi_type_size(run.type));
    const int32_t end = SELVI_MIN(selvi_run_end(run), (int32_t)(member.offset + member.size));
    return (selvi_run){run.type, first, SELVI_MAX(end - first, 0) / selvi_type_size(run.type)};
}

const selvi_buffer *selvi_storage_buffer_of(const selvi_storage *storage, selvi_run run) {
    for (const selvi_buffer *buffer = storage->buffers; buffer < storage->buffers + storage->slots;
         buffer++) {
        if (buffer->offset <= run.offset && run.offset + selvi_type_size(run.type) <= buffer->end)
            return buffer;
    }
    return NULL;
}

/* Members that start a multiple of 4 KiB apart would compete for the same sets of a CPU's cache. */
static int64_t padded_length(int64_t cells) {
    const int64_t tiles = selvi_ceil_div(cells, SELV_TILE);
    return (tiles | (tiles >= 16)) * SELV_TILE;
}

bool selvi_storage_reserve(selvi_storage *storage, int64_t cells, size_t *bytes) {
    if (cells > SELVI_MAX_INDEX) return false;
    storage->width = storage->layout == SELV_AOS     ? 1
                     : storage->layout == SELV_AOSOA ? SELV_TILE
                                                     : padded_length(SELVI_MAX(cells, 1));
    int64_t total = selvi_ceil_div(cells, storage->width) * storage->width;
    if (!selvi_scale(&total, storage->record_size)) return false;
    *bytes = (size_t)total;
    return true;
}

bool selvi_storage_init(selvi_storage *storage, selv_layout layout, int64_t record_size, int64_t alignment,
                        const selv_box *stored, size_t *bytes) {
    const int64_t lead = stored->lo[0] & (alignment - 1);
    *storage =
        (selvi_storage){.layout = layout, .record_size = record_size, .origin = lead, .end = 1, .slots = 1};
    SELVI_EACH_AXIS(a) {
        const int64_t extent = stored->hi[a] - stored->lo[a];
        storage->stride[a] = storage->end;
        if (!selvi_scale(&storage->end, a ? extent : selvi_ceil_div(extent, alignment) * alignment) ||
            storage->end > SELVI_MAX_INDEX)
            return false;
        storage->origin -= stored->lo[a] * storage->stride[a];
    }
    storage->cells = selvi_box_volume(stored);
    storage->end += lead;
    return selvi_storage_reserve(storage, storage->end, bytes);
}

bool selvi_storage_fits(const selvi_storage *planned, const selvi_storage *other) {
    if (planned->layout != other->layout || planned->slots != other->slots || other->loose > planned->loose)
        return false;
    if (planned->buffers)
        return memcmp(planned->buffers, other->buffers, other->slots * sizeof(selvi_buffer)) == 0;
    return planned->width == other->width && planned->origin == other->origin &&
           memcmp(planned->stride, other->stride, sizeof other->stride) == 0;
}

static selvi_slot_column strided_column(const selvi_storage *storage, uint32_t slot, selvi_run run,
                                        const int64_t at[]) {
    const selvi_buffer *const buffer = selvi_storage_buffer_of(storage, run);
    const int64_t size = selvi_type_size(run.type),
                  step = buffer->scalar_stride ? buffer->scalar_stride : size;
    selv_column column = {.first = buffer->origin / size,
                          .lane = size,
                          .tile = SELV_TILE * size,
                          .step = step,
                          .type = run.type};
    SELVI_EACH_AXIS(a) {
        column.stride[a] = buffer->stride[a] / size;
        column.first += at[a] * column.stride[a];
    }
    return (selvi_slot_column){column, slot + (uint32_t)(buffer - storage->buffers), .loose = storage->loose,
                               .offset = (run.offset - buffer->offset) / size * step};
}

selvi_slot_column selvi_stored_column(const selvi_storage *storage, uint32_t slot, selvi_run run,
                                      const int64_t at[]) {
    if (storage->buffers) return strided_column(storage, slot, run, at);
    const int64_t size = selvi_type_size(run.type);
    selv_column column = {.first = selvi_storage_number(storage, at),
                          .lane = storage->layout == SELV_AOS ? storage->record_size : size,
                          .tile = SELV_TILE * (storage->layout == SELV_SOA ? size : storage->record_size),
                          .step = size * storage->width,
                          .type = run.type};
    memcpy(column.stride, storage->stride, sizeof column.stride);
    return (selvi_slot_column){column, slot, .loose = storage->loose, .offset = run.offset * storage->width};
}

/* Structs are packed into all their scalars' stretches at once, which must not compete for the same sets of a
 * cache. */
static int64_t padded_size(int64_t bytes) {
    enum { LONG = 32 << 10, PERIOD = 1024, SKEW = 320 };
    return bytes + (bytes >= LONG && bytes % PERIOD == 0 ? SKEW : 0);
}

selvi_slot_column selvi_packed_column(uint32_t slot, selvi_run run, const selv_box *box, int64_t *end) {
    const int64_t size = selvi_type_size(run.type);
    const int64_t offset = (int64_t)selvi_round_up((size_t)*end, (size_t)size);
    selv_column column = {.stride = {1},
                          .lane = size,
                          .tile = SELV_TILE * size,
                          .step = padded_size(size * selvi_box_volume(box)),
                          .type = run.type};
    for (int a = 1; a < SELV_MAX_AXES; a++)
        column.stride[a] = column.stride[a - 1] * (box->hi[a - 1] - box->lo[a - 1]);
    *end = offset + run.count * column.step;
    return (selvi_slot_column){column, slot, .packed = true, .offset = offset};
}
