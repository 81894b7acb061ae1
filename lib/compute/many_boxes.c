/* Launches over many boxes. A GPU's kernel finds each box's views itself. On the host, a loop over the chunks
 * puts them into the arguments, so that back ends see an ordinary piece of work. */
#include "container/many_boxes.h"
#include "compute/launch.h"

#include <string.h>

enum { THREAD_CELLS = 4096 };

/* The kernel's arguments follow. */
typedef struct __attribute__((aligned(SELVI_ARGUMENT_ALIGNMENT))) chunk_loop {
    selvi_part_runner part;
    const selv_chunk_ *chunks;
} chunk_loop;
_Static_assert(sizeof(chunk_loop) == SELVI_ARGUMENT_ALIGNMENT, "selvi_launch_wrap() takes so many bytes");

selv_status selvi_call_check_boxes(const selv_call_ *call, const selv_range *range) {
    const selv_box none = {{0}, {0}};
    if (range->many_ && range->many_->context != call->stream->context)
        return SELVI_INVALID("the stream and the range are of different contexts");
    if (range->many_ && (range->count || memcmp(&range->box, &none, sizeof none) != 0))
        return SELVI_INVALID(
            "a range over many boxes cannot be changed; take one box with selv_range_of_box()");
    for (size_t p = 0; p < call->kernel->parameter_count; p++) {
        const selv_array *const array = selvi_call_array(call, p);
        const char *const name = call->kernel->parameters[p].name;
        if (!array || !array->boxes) continue;
        if (!range->many_)
            return SELVI_INVALID(
                "%s (\"%s\") has many boxes, but the range names none; use a range of that array or of its "
                "halo plan, or "
                "take its boxes with selv_array_box(), which a nested array can pass together",
                name, array->name);
        if (!selvi_box_sets_correspond(array->footprint.set, range->many_))
            return SELVI_INVALID("the boxes of %s (\"%s\") are numbered or owned differently from those of "
                                 "the range; selv_array_redistribute() copies between grids",
                                 name, array->name);
    }
    return SELV_OK;
}

static void enter_box(const selv_kernel_ *kernel, const void *given, const selv_chunk_ *chunk, void *own) {
    SELVI_EACH_PARAMETER(one, kernel) {
        if (!one->record) continue;
        const selv_view_map_ *const all = selvi_map_in(given, one);
        if (all->many_boxes) {
            *selvi_map_in(own, one) = selv_view_of_box_(all, chunk->box)->map;
            *selvi_checks_in(own, one) = selv_view_of_box_(all, chunk->box)->checks;
        }
        selvi_checks_in(own, one)->displaced = chunk->displaced;
        selvi_map_in(own, one)->exclusive = all->exclusive;
    }
}

static void run_chunks(const void *arguments, const selv_box *range) {
    const chunk_loop *const loop = arguments;
    _Alignas(SELVI_ARGUMENT_ALIGNMENT) char own[loop->part.kernel->arguments_size];
    memcpy(own, loop + 1, sizeof own);
    for (int64_t n = range->lo[0]; n < range->hi[0]; n++) {
        const selv_chunk_ *const chunk = &loop->chunks[n];
        selv_box cells = {{0}, {0}};
        SELVI_EACH_AXIS(a)
            cells.hi[a] = (cells.lo[a] = selv_chunk_lo_(chunk, a)) + selv_chunk_extent_(chunk, a);
        if (n == range->lo[0] || chunk->box != chunk[-1].box)
            enter_box(loop->part.kernel, loop + 1, chunk, own);
        selvi_run_part(&loop->part, own, &cells);
    }
}

static void point_to_boxes(const selv_call_ *call, bool on_gpu) {
    for (size_t p = 0; p < call->kernel->parameter_count; p++) {
        const selv_parameter_ *const parameter = &call->kernel->parameters[p];
        const selv_array *const array = selvi_call_array(call, p);
        if (!array) continue;
        selv_view_map_ *const map = selvi_map_in(call->arguments, parameter);
        map->many_boxes = array->boxes != NULL;
        if (array->boxes) map->base = (char *)array->boxes->views[on_gpu];
        if (selvi_call_watches_indexing(call, p))
            selvi_checks_in(call->arguments, parameter)->watched = (uint8_t)(1 + p);
    }
}

selv_status selvi_launch_over_boxes(selvi_launch *launch) {
    const selv_call_ *const call = launch->call;
    const bool on_gpu = selvi_launch_has_blocks(launch);
    selv_work *const work = &launch->work;
    selvi_chunks chunks = {0};
    const selv_status status = selvi_range_chunks(call->range, on_gpu ? call->kernel->axes : 0,
                                                  work->gpu_tile_, call->stream, &chunks);
    if (status) return status;
    point_to_boxes(call, on_gpu);
    *(selv_box *)work->boxes = selvi_box_line(chunks.count);
    work->box_count = chunks.count > 0;
    work->grain = chunks.cells < THREAD_CELLS && !work->gpu_tile_ ? chunks.count : 1;
    work->gpu_chunks_ = on_gpu ? chunks.at : NULL;
    launch->tiles = on_gpu || work->gpu_tile_ ? chunks.count : 0;
    return on_gpu ? SELV_OK
                  : selvi_launch_wrap(launch, run_chunks, &(chunk_loop){launch->part, chunks.at}, 0);
}
