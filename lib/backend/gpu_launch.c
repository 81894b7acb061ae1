/* Chooses the launch shape of a user's kernel. */
#include "backend/gpu.h"
#include "base/box.h"

#include <string.h>

enum {
    THREAD_BITS = SELV_TILE_THREAD_BITS_,
    ROW_BITS = 6,          /* rows this long coalesce fully; the other threads go to neighbouring rows */
    MOST_BLOCKS = 1 << 23, /* keeps a launch's threads, and offsets within a box, below 2^31 */
};

typedef struct batch {
    void *stream;
    const selv_work *work;
    selv_tiles_ tiles;
} batch;

/* Hands the bits out to the axes that can use them, so that a thin box too fills its warps. */
static void shape_tile(const selv_box *box, uint32_t bits[3]) {
    uint32_t room[3], left = THREAD_BITS;
    SELVI_EACH_AXIS(a) room[a] = selvi_ceil_log2((uint64_t)(box->hi[a] - box->lo[a]));
    left -= bits[0] = SELVI_MIN(room[0], ROW_BITS);
    bits[1] = bits[2] = 0;
    for (int turn = 0; left && (bits[1] < room[1] || bits[2] < room[2]); turn++) {
        const int a = 1 + turn % 2;
        if (bits[a] == room[a]) continue;
        bits[a]++;
        left--;
    }
    bits[0] += left;
}

static selv_status flush(batch *launch, bool last) {
    const selv_work *const work = launch->work;
    selv_tiles_ *const tiles = &launch->tiles;
    if (!tiles->boxes) return SELV_OK;
    tiles->blocks = work->gpu_blocks_ ? (uint32_t)work->gpu_blocks_ : tiles->count;
    tiles->finish = last ? work->gpu_finish_ : (selv_finish_){NULL, NULL};
    const selv_status status =
        work->gpu_function_
            ? selvi_gpu_start_loaded(work->gpu_function_, launch->stream, tiles, work->arguments)
            : selvi_gpu_leave(-1, (gpu_error)work->gpu_(launch->stream, tiles, work->arguments),
                              "the launch failed");
    tiles->boxes = tiles->count = 0;
    tiles->again = 1;
    return status;
}

static selv_status add_box(batch *launch, const selv_box *box) {
    selv_tiled_box_ tiled;
    shape_tile(box, tiled.bits);
    int64_t tiles[3];
    int longest = 0;
    SELVI_EACH_AXIS(a) {
        tiled.lo[a] = box->lo[a];
        tiled.extent[a] = (uint32_t)(box->hi[a] - box->lo[a]);
        tiles[a] = ((box->hi[a] - box->lo[a] - 1) >> tiled.bits[a]) + 1;
        if (tiles[a] > tiles[longest]) longest = a;
    }
    const int64_t blocks = tiles[0] * tiles[1] * tiles[2];
    if (blocks > MOST_BLOCKS) {
        selv_box low = *box, high = *box;
        low.hi[longest] = high.lo[longest] = box->lo[longest] + (tiles[longest] / 2 << tiled.bits[longest]);
        const selv_status status = add_box(launch, &low);
        return status ? status : add_box(launch, &high);
    }
    const bool full = launch->tiles.boxes == SELV_TILED_BOXES_ || launch->tiles.count + blocks > MOST_BLOCKS;
    const selv_status status = full ? flush(launch, false) : SELV_OK;
    tiled.first_tile = launch->tiles.count;
    for (int a = 0; a < 2; a++) tiled.tiles[a] = selvi_divisor((uint32_t)tiles[a]);
    launch->tiles.box[launch->tiles.boxes++] = tiled;
    launch->tiles.count += (uint32_t)blocks;
    return status;
}

selv_status selvi_gpu_launch(void *state, void *stream, const selv_work *work) {
    if (!work->gpu_function_ && (!work->gpu_ || strcmp(work->gpu_backend_, GPU_NAME) != 0))
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE,
                          "the kernel was not compiled for " GPU_NAME
                          ": build its file with %s or through selvage-embed, or set SELV_BACKEND=cpu",
                          strcmp(GPU_NAME, "hip") == 0 ? "hipcc -x hip" : "nvcc -x cu");
    batch launch; /* not zeroed: most of its boxes are never read */
    launch.stream = stream;
    launch.work = work;
    launch.tiles.boxes = launch.tiles.count = launch.tiles.again = 0;
    const int previous = selvi_gpu_enter(state);
    selv_status status = SELV_OK;
    for (size_t b = 0; b < work->box_count && !status; b++) status = add_box(&launch, &work->boxes[b]);
    if (!status) status = flush(&launch, true);
    selvi_gpu_leave(previous, GPU(Success), "");
    return status;
}
