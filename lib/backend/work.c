/* Running host-compiled work on OpenMP threads, and keeping it for later. */
#include "backend/threads.h"
#include "base/box.h"
#include "base/host.h"

#include <selvage/backend.h>

#include <string.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#ifdef _OPENMP
/* A back end may have made the box itself, with only its three axes. */
static selv_box box_of(const selv_work *work, size_t b) {
    selv_box box = selvi_box_line(1);
    for (int a = 0; a < SELV_LOWER_AXES_; a++) {
        box.lo[a] = work->boxes[b].lo[a];
        box.hi[a] = work->boxes[b].hi[a];
    }
    return box;
}

static void run_chunk(const selv_work *work, int thread, int threads) {
    for (size_t b = 0; b < work->box_count; b++) {
        const selv_box box = box_of(work, b), part = selvi_box_chunk(&box, thread, threads);
        if (!selvi_box_empty(&part)) work->run(work->arguments, &part);
    }
}

static bool run_on_threads(const selv_work *work) {
    const int most = selvi_threads();
    double volume = 0;
    for (size_t b = 0; most > 1 && b < work->box_count; b++) {
        const selv_box box = box_of(work, b);
        volume += (double)selvi_box_volume(&box);
    }
    if (most == 1 || volume < 2 * (double)work->grain) return false;
        /* The team keeps one size, since a change of size makes some runtimes end and start threads. */
#pragma omp parallel num_threads(most)
    run_chunk(work, omp_get_thread_num(), omp_get_num_threads());
    return true;
}
#endif

selv_status selv_work_run(const selv_work *work) {
    if (!work) return SELVI_RESULT(SELVI_GIVEN(work));
#ifdef _OPENMP
    if (run_on_threads(work)) return SELV_OK;
#endif
    for (size_t b = 0; b < work->box_count; b++) work->run(work->arguments, &work->boxes[b]);
    return SELV_OK;
}

enum { PART_ALIGNMENT = 64 };

static const void *append_part(char **end, const void *part, size_t bytes) {
    char *const start = *end;
    if (bytes) memcpy(start, part, bytes);
    *end += selvi_round_up(bytes, PART_ALIGNMENT);
    return start;
}

selv_status selv_work_copy(const selv_work *work, selv_work **copy) {
    if (!work || !copy) return SELVI_RESULT(SELVI_INVALID("%s is NULL", work ? "copy" : "work"));
    const size_t boxes = work->box_count * sizeof *work->boxes,
                 spans = work->touched_count * sizeof *work->touched;
    selv_work *const kept = selvi_aligned(PART_ALIGNMENT, sizeof *work + work->arguments_size + boxes +
                                                              spans + 4 * (size_t)PART_ALIGNMENT);
    if (!kept) return SELVI_RESULT(SELV_ERR_MEMORY);
    char *end = (char *)kept;
    append_part(&end, work, sizeof *work);
    kept->arguments = append_part(&end, work->arguments, work->arguments_size);
    kept->boxes = append_part(&end, work->boxes, boxes);
    kept->touched = append_part(&end, work->touched, spans);
    *copy = kept;
    return SELV_OK;
}

selv_status selv_work_destroy(selv_work *copy) {
    free(copy);
    return SELV_OK;
}
