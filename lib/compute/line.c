/* Launches over more than three axes on the host. A back end sees one line with an index for each cell. */
#include "compute/launch.h"

#include <string.h>

/* The kernel's arguments follow, and then the boxes. */
typedef struct __attribute__((aligned(SELVI_ARGUMENT_ALIGNMENT))) line_loop {
    selvi_part_runner part;
} line_loop;
_Static_assert(sizeof(line_loop) == SELVI_ARGUMENT_ALIGNMENT, "selvi_launch_wrap() takes so many bytes");

static selv_box *boxes_of(const line_loop *loop) {
    return (selv_box *)(void *)((char *)(loop + 1) + loop->part.kernel->arguments_size);
}

static void run_cells(const void *arguments, const selv_box *range) {
    const line_loop *const loop = arguments;
    const selv_box *box = boxes_of(loop);
    for (int64_t first = 0; first < range->hi[0]; first += selvi_box_volume(box++)) {
        const int64_t end = SELVI_MIN(range->hi[0] - first, selvi_box_volume(box));
        for (int64_t done = SELVI_MAX(range->lo[0] - first, 0); done < end;) {
            const selv_box piece = selvi_box_piece(box, done, end - done);
            loop->part.run(loop + 1, &piece);
            done += selvi_box_volume(&piece);
        }
    }
}

selv_status selvi_launch_over_line(selvi_launch *launch) {
    selv_work *const work = &launch->work;
    if (!work->box_count) return SELV_OK;
    if (selvi_launch_wrap(launch, run_cells, &(line_loop){launch->part},
                          work->box_count * sizeof *work->boxes))
        return SELV_ERR_MEMORY;
    memcpy(boxes_of(work->arguments), work->boxes, work->box_count * sizeof *work->boxes);
    *(selv_box *)work->boxes = selvi_box_line(launch->cells);
    work->box_count = 1;
    return SELV_OK;
}
