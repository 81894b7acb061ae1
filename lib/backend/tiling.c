#include "backend/tiling.h"

#include "base/box.h"

_Static_assert(offsetof(selv_flat_box_, first_tile) == offsetof(selv_tiled_box_, first_tile),
               "either is read");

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

/* How a box is cut into tiles. If those are too many for one launch, it is halved at `middle` on `axis`. */
typedef struct cut_box {
    selv_launched_box_ box;
    int64_t blocks, middle;
    int axis;
} cut_box;

static void cut_into_tiles(const selv_box *box, const int32_t *team, cut_box *cut) {
    selv_tiled_box_ *const tiled = &cut->box.tiled;
    int64_t tiles[SELV_LOWER_AXES_], size[SELV_LOWER_AXES_];
    selvi_box_tile(box, tiled->bits);
    for (int a = 0; a < SELV_LOWER_AXES_; a++) {
        tiled->lo[a] = box->lo[a];
        tiled->extent[a] = (uint32_t)(box->hi[a] - box->lo[a]);
        size[a] = team ? team[a] : (int64_t)1 << tiled->bits[a];
        tiles[a] = (team ? (box->hi[a] - box->lo[a] - 1) / size[a]
                         : (box->hi[a] - box->lo[a] - 1) >> tiled->bits[a]) +
                   1;
        if (tiles[a] > tiles[cut->axis]) cut->axis = a;
    }
    for (int a = 0; a < 2; a++) tiled->tiles[a] = selvi_divisor((uint32_t)tiles[a]);
    cut->blocks = tiles[0] * tiles[1] * tiles[2];
    cut->middle = box->lo[cut->axis] + tiles[cut->axis] / 2 * size[cut->axis];
}

static void cut_into_stretches(const selv_box *box, int axes, cut_box *cut) {
    enum { MOST_LAYER_BITS = 2, LARGE_LAYER = 1 << 12 };
    selv_flat_box_ *const flat = &cut->box.flat;
    const int64_t layers = box->hi[axes - 1] - box->lo[axes - 1], layer = selvi_box_volume(box) / layers;
    const unsigned bits =
        layer < LARGE_LAYER ? 0 : SELVI_MIN(selvi_ceil_log2((uint64_t)layers), MOST_LAYER_BITS);
    SELVI_EACH_AXIS(a) {
        flat->lo[a] = (int32_t)box->lo[a];
        if (box->hi[a] - box->lo[a] > 1) cut->axis = a;
        if (a + 1 == SELV_MAX_AXES) break;
        const selv_divisor_ extent = selvi_divisor((uint32_t)(box->hi[a] - box->lo[a]));
        flat->extent[a] = extent.value;
        flat->magic[a] = extent.magic;
        flat->shift[a] = (uint8_t)extent.shift;
    }
    flat->last_extent = (uint32_t)layers;
    flat->layer_bits = (uint8_t)bits;
    cut->blocks = selvi_ceil_div(layer * selvi_ceil_div(layers, 1 << bits), SELV_TILE_THREADS_) << bits;
    cut->middle = box->lo[cut->axis] + (box->hi[cut->axis] - box->lo[cut->axis]) / 2;
}

static selv_status add_box(batch *launch, const selv_box *box) {
    cut_box cut; /* not zeroed, which would slow every launch down */
    cut.axis = 0;
    if (launch->work->gpu_axes_)
        cut_into_stretches(box, launch->work->gpu_axes_, &cut);
    else
        cut_into_tiles(box, launch->work->gpu_tile_, &cut);
    if (cut.blocks > launch->most_blocks) {
        selv_box low = *box, high = *box;
        low.hi[cut.axis] = high.lo[cut.axis] = cut.middle;
        const selv_status status = add_box(launch, &low);
        return status ? status : add_box(launch, &high);
    }
    selv_blocks_ *const all = &launch->list.all;
    const bool full = !launch->tiler->has[SELV_FOR_LIST_] || all->boxes == SELV_TILED_BOXES_ ||
                      all->count + cut.blocks > launch->most_blocks;
    const selv_status status = full ? flush(launch, false) : SELV_OK;
    cut.box.tiled.first_tile = all->count;
    launch->list.box[all->boxes++] = cut.box;
    all->count += (uint32_t)cut.blocks;
    return status;
}

selv_status selvi_tiler_run(const selvi_tiler *tiler) {
    const selv_work *const work = tiler->work;
    batch launch; /* not zeroed: most of its boxes are never read */
    launch.tiler = tiler;
    launch.work = work;
    uint32_t widest = selv_threads_of_(&work->gpu_shape_);
    SELVI_EACH_SPATIAL_AXIS(a)
    widest = work->gpu_tile_ ? SELVI_MAX(widest, (uint32_t)work->gpu_tile_[a]) : widest;
    launch.most_blocks = ((int64_t)1 << 31) >> selvi_ceil_log2(widest);
    launch.list.all = work->gpu_shape_;
    launch.list.box[0] = (selv_launched_box_){.tiled = {.first_tile = 0}};
    launch.list.chunks = NULL;
    selv_status status = SELV_OK;
    for (size_t b = 0; b < work->box_count && !status; b++)
        status =
            work->gpu_chunks_ ? add_chunks(&launch, work->boxes[b].hi[0]) : add_box(&launch, &work->boxes[b]);
    return status ? status : flush(&launch, true);
}
