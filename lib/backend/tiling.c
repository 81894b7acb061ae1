#include "backend/tiling.h"

#include "base/box.h"

typedef struct batch {
    const selvi_tiler *tiler;
    const selv_work *work;
    int64_t most_blocks; /* keeps a launch's threads, and offsets within a box, below 2^31 */
    selv_tile_list_ list;
} batch;

static selv_status flush(batch *launch, bool last) {
    const selvi_tiler *const tiler = launch->tiler;
    const selv_work *const work = launch->work;
    selv_blocks_ *const all = &launch->list.all;
    if (!all->count && work->box_count) return SELV_OK;
    if (!all->blocks) all->blocks = all->count;
    if (!last) all->finish.finished = NULL;
    const selv_status status =
        tiler->has[SELV_FOR_ONE_BOX_] && (all->boxes == 1 || !all->count)
            ? tiler->start(tiler, SELV_FOR_ONE_BOX_, &(selv_tiles_){*all, launch->list.box[0]}.all)
            : tiler->start(tiler, SELV_FOR_LIST_, all);
    *all = work->gpu_shape_;
    all->again = 1;
    return status;
}

static selv_status add_chunks(batch *launch, int64_t count) {
    selv_status status = SELV_OK;
    for (int64_t first = 0; !status && first < count; first += launch->most_blocks) {
        status = flush(launch, false);
        launch->list.chunks = launch->work->gpu_chunks_ + first;
        launch->list.all.count = (uint32_t)SELVI_MIN(count - first, launch->most_blocks);
    }
    return status;
}

static selv_status add_box(batch *launch, const selv_box *box) {
    const int32_t *const team = launch->work->gpu_tile_;
    selv_tiled_box_ tiled;
    selvi_box_tile(box, tiled.bits);
    int64_t tiles[3], size[3];
    int longest = 0;
    SELVI_EACH_AXIS(a) {
        tiled.lo[a] = box->lo[a];
        tiled.extent[a] = (uint32_t)(box->hi[a] - box->lo[a]);
        size[a] = team ? team[a] : (int64_t)1 << tiled.bits[a];
        tiles[a] = (team ? (box->hi[a] - box->lo[a] - 1) / size[a]
                         : (box->hi[a] - box->lo[a] - 1) >> tiled.bits[a]) +
                   1;
        if (tiles[a] > tiles[longest]) longest = a;
    }
    const int64_t blocks = tiles[0] * tiles[1] * tiles[2];
    if (blocks > launch->most_blocks) {
        selv_box low = *box, high = *box;
        low.hi[longest] = high.lo[longest] = box->lo[longest] + tiles[longest] / 2 * size[longest];
        const selv_status status = add_box(launch, &low);
        return status ? status : add_box(launch, &high);
    }
    selv_blocks_ *const all = &launch->list.all;
    const bool full = !launch->tiler->has[SELV_FOR_LIST_] || all->boxes == SELV_TILED_BOXES_ ||
                      all->count + blocks > launch->most_blocks;
    const selv_status status = full ? flush(launch, false) : SELV_OK;
    tiled.first_tile = all->count;
    for (int a = 0; a < 2; a++) tiled.tiles[a] = selvi_divisor((uint32_t)tiles[a]);
    launch->list.box[all->boxes++] = tiled;
    all->count += (uint32_t)blocks;
    return status;
}

selv_status selvi_tiler_run(const selvi_tiler *tiler) {
    const selv_work *const work = tiler->work;
    batch launch; /* not zeroed: most of its boxes are never read */
    launch.tiler = tiler;
    launch.work = work;
    uint32_t widest = selv_threads_of_(&work->gpu_shape_);
    SELVI_EACH_AXIS(a) widest = work->gpu_tile_ ? SELVI_MAX(widest, (uint32_t)work->gpu_tile_[a]) : widest;
    launch.most_blocks = ((int64_t)1 << 31) >> selvi_ceil_log2(widest);
    launch.list.all = work->gpu_shape_;
    launch.list.box[0] = (selv_tiled_box_){0};
    launch.list.chunks = NULL;
    selv_status status = SELV_OK;
    for (size_t b = 0; b < work->box_count && !status; b++)
        status =
            work->gpu_chunks_ ? add_chunks(&launch, work->boxes[b].hi[0]) : add_box(&launch, &work->boxes[b]);
    return status ? status : flush(&launch, true);
}
