/* Launches of team kernels. On the host, a loop gives the kernel one tile at a time. */
#include "compute/launch.h"

#include <inttypes.h>
#include <string.h>

/* Where accesses are checked, each stretch of scratch memory has a guard on both sides. */
enum { SCRATCH_ALIGNMENT = 16, GUARD = 4096, POISON = 0xff };

static selv_scratch_argument_ *scratch_in(char *arguments, const selv_parameter_ *parameter) {
    return (selv_scratch_argument_ *)(void *)(arguments + parameter->offset);
}

selv_status selvi_launch_place_scratch(selvi_launch *launch) {
    const selv_context *const context = launch->runner.context;
    const bool guarded =
        !selvi_launch_has_blocks(launch) && (selvi_context_checks(context) || launch->call->kernel->checked);
    size_t bytes = 0, guards = 0;
    SELVI_EACH_PARAMETER(one, launch->call->kernel) {
        if (one->access != SELV_ACCESS_SCRATCH_) continue;
        selv_scratch_argument_ *const scratch = scratch_in(launch->call->arguments, one);
        if (scratch->count < 0)
            return SELVI_INVALID("%s has %" PRId64 " elements", one->name, scratch->count);
        if ((uint64_t)scratch->count > (SELV_MAX_TEAM_SCRATCH - bytes) / one->size)
            return SELVI_FAIL(SELV_ERR_OVERFLOW,
                              "the %" PRId64 " elements of %s take a team's scratch memory past %d bytes",
                              scratch->count, one->name, SELV_MAX_TEAM_SCRATCH);
        scratch->offset = (int64_t)(bytes + guards + (guarded ? GUARD : 0));
        bytes += selvi_round_up((size_t)scratch->count * one->size, SCRATCH_ALIGNMENT);
        guards += guarded ? 2 * GUARD : 0;
    }
    launch->work.gpu_shape_.scratch_bytes = (uint16_t)bytes;
    launch->part.scratch_bytes = bytes + guards;
    launch->part.fault = guarded ? context->checks.fault : NULL;
    return SELV_OK;
}

static bool is_intact(const char *guard) {
    return (unsigned char)*guard == POISON && memcmp(guard, guard + 1, GUARD - 1) == 0;
}

static void check_guards(const selvi_part_runner *runner, char *arguments, const char *memory) {
    SELVI_EACH_PARAMETER(one, runner->kernel) {
        if (one->access != SELV_ACCESS_SCRATCH_) continue;
        const selv_scratch_argument_ *const scratch = scratch_in(arguments, one);
        const char *const start = memory + scratch->offset;
        if (is_intact(start - GUARD) && is_intact(start + (size_t)scratch->count * one->size)) continue;
        if (!selv_claim_fault_(runner->fault, SELV_FAULT_SCRATCH_)) return;
        runner->fault->parameter = one->name;
        runner->fault->numbers[1] = scratch->count;
    }
}

void selvi_run_part(const selvi_part_runner *runner, char *arguments, const selv_box *part) {
    _Alignas(SELVI_ARGUMENT_ALIGNMENT) char memory[runner->scratch_bytes + 1];
    selv_head_ *const head = (selv_head_ *)(void *)arguments;
    head->scratch = runner->fault ? memset(memory, POISON, sizeof memory) : memory;
    runner->run(arguments, part);
    head->scratch = NULL;
    if (runner->fault) check_guards(runner, arguments, memory);
}

static int64_t tiles_along(const selv_box *box, const selv_kernel_ *kernel, int a) {
    return selvi_ceil_div(box->hi[a] - box->lo[a], kernel->tile[a]);
}

static int64_t tiles_in(const selv_box *box, const selv_kernel_ *kernel) {
    return tiles_along(box, kernel, 0) * tiles_along(box, kernel, 1) * tiles_along(box, kernel, 2);
}

static selv_box tile_of(const selv_box *box, const selv_kernel_ *kernel, int64_t n) {
    selv_box tile = *box;
    for (int a = 0; a < kernel->axes; a++) {
        const int64_t along = a + 1 < kernel->axes ? tiles_along(box, kernel, a) : 0;
        tile.lo[a] += (along ? n % along : n) * kernel->tile[a];
        tile.hi[a] = SELVI_MIN(tile.lo[a] + kernel->tile[a], box->hi[a]);
        if (along) n /= along;
    }
    return tile;
}

/* The kernel's arguments follow, and then the boxes. */
typedef struct __attribute__((aligned(SELVI_ARGUMENT_ALIGNMENT))) tile_loop {
    selvi_part_runner part;
} tile_loop;
_Static_assert(sizeof(tile_loop) == SELVI_ARGUMENT_ALIGNMENT, "selvi_launch_wrap() takes so many bytes");

static selv_box *boxes_of(const tile_loop *loop) {
    return (selv_box *)(void *)((char *)(loop + 1) + loop->part.kernel->arguments_size);
}

static void run_tiles(const void *arguments, const selv_box *range) {
    const tile_loop *const loop = arguments;
    const selv_box *box = boxes_of(loop);
    _Alignas(SELVI_ARGUMENT_ALIGNMENT) char own[loop->part.kernel->arguments_size];
    memcpy(own, loop + 1, sizeof own);
    for (int64_t first = 0; first < range->hi[0]; first += tiles_in(box++, loop->part.kernel)) {
        const int64_t end = SELVI_MIN(range->hi[0], first + tiles_in(box, loop->part.kernel));
        for (int64_t n = SELVI_MAX(range->lo[0], first); n < end; n++) {
            const selv_box tile = tile_of(box, loop->part.kernel, n - first);
            selvi_run_part(&loop->part, own, &tile);
        }
    }
}

selv_status selvi_launch_over_tiles(selvi_launch *launch) {
    selv_work *const work = &launch->work;
    const tile_loop loop = {launch->part};
    launch->tiles = 0;
    for (size_t b = 0; b < work->box_count; b++) launch->tiles += tiles_in(&work->boxes[b], loop.part.kernel);
    if (selvi_launch_has_blocks(launch) || !launch->tiles) return SELV_OK;
    if (selvi_launch_wrap(launch, run_tiles, &loop, work->box_count * sizeof *work->boxes))
        return SELV_ERR_MEMORY;
    memcpy(boxes_of(work->arguments), work->boxes, work->box_count * sizeof *work->boxes);
    *(selv_box *)work->boxes = selvi_box_line(launch->tiles);
    work->box_count = 1;
    work->grain = 1;
    return SELV_OK;
}
