/* Cuts work into launches of blocks of threads. */
#ifndef SELVI_BACKEND_TILING_H
#define SELVI_BACKEND_TILING_H

#include <selvage/backend.h>

#include <stdbool.h>

typedef struct selvi_tiler {
    const selv_work *work;
    void *state, *stream;
    /* Starts one launch. `tiles` begins a selv_tiles_ or a selv_tile_list_, as `launcher` says. Without the
     * latter, each box gets a launch. */
    selv_status (*start)(const struct selvi_tiler *tiler, int launcher, const selv_blocks_ *tiles);
    bool has[SELV_LAUNCHERS_];
} selvi_tiler;

selv_status selvi_tiler_run(const selvi_tiler *tiler);

#endif
