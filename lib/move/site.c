#include "move/site.h"

#include "move.h"

int selvi_type_size(selv_type type) {
#define SIZE(code, Type, Bits) [code] = sizeof(Type),
    static const int sizes[] = {SELVI_EACH_TYPE(SIZE)};
    return (unsigned)type <= SELV_TYPE_U64 ? sizes[type] : 0;
}

/* Members that start a multiple of 4 KiB apart would compete for the same sets of a CPU's cache. */
static int64_t padded_length(int64_t cells) {
    const int64_t tiles = selvi_ceil_div(cells, SELV_TILE);
    return (tiles | (tiles >= 16)) * SELV_TILE;
}

bool selvi_storage_init(selvi_storage *storage, selv_layout layout, int64_t record_size,
                        const selv_box *stored, size_t *bytes) {
    *storage = (selvi_storage){.layout = layout, .record_size = record_size};
    int64_t cells = 1;
    SELVI_EACH_AXIS(a) {
        storage->stride[a] = cells;
        if (!selvi_scale(&cells, stored->hi[a] - stored->lo[a]) || cells > SELVI_MAX_INDEX) return false;
        storage->origin -= stored->lo[a] * storage->stride[a];
    }
    storage->width = layout == SELV_AOS     ? 1
                     : layout == SELV_AOSOA ? SELV_TILE
                                            : padded_length(SELVI_MAX(cells, 1));
    int64_t total = selvi_ceil_div(cells, storage->width) * storage->width;
    if (!selvi_scale(&total, record_size)) return false;
    *bytes = (size_t)total;
    return true;
}

selvi_site selvi_site_stored(const selvi_storage *storage, uint32_t slot, selvi_run run, const int64_t at[]) {
    const int64_t size = selvi_type_size(run.type);
    const bool tiled = storage->layout == SELV_AOSOA && storage->record_size > size;
    return (selvi_site){.slot = slot,
                        .offset = run.offset * storage->width,
                        .step = size * storage->width,
                        .lane = storage->layout == SELV_AOS ? storage->record_size : size,
                        .tile = tiled ? SELV_TILE * storage->record_size : 0,
                        .first = selvi_storage_number(storage, at),
                        .stride = {storage->stride[0], storage->stride[1], storage->stride[2]}};
}

selvi_site selvi_site_packed(uint32_t slot, selvi_run run, const selv_box *box, int64_t *end) {
    const int64_t size = selvi_type_size(run.type), row = box->hi[0] - box->lo[0];
    const selvi_site site = {.slot = slot,
                             .packed = true,
                             .offset = (int64_t)selvi_round_up((size_t)*end, (size_t)size),
                             .step = size * selvi_box_volume(box),
                             .lane = size,
                             .stride = {1, row, row * (box->hi[1] - box->lo[1])}};
    *end = site.offset + run.count * site.step;
    return site;
}
