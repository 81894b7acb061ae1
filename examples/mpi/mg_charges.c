#include "mg_charges.h"

#include "../common.h"

enum { CHARGES = 10 };
static const uint64_t multiplier = 1220703125 /* 5^13 */, seed = 314159265, mask = ((uint64_t)1 << 46) - 1;

typedef struct candidate {
    int64_t score, box, at[3]; /* one of its rank's boxes, and local indices in that */
} candidate;

/* The generator's state after `steps` draws. */
static uint64_t skip_to(int64_t steps) {
    uint64_t state = seed;
    for (uint64_t power = multiplier; steps; steps >>= 1, power = power * power & mask) {
        if (steps & 1) state = state * power & mask;
    }
    return state;
}

/* Keeps the best, highest score first. */
static inline void offer(candidate best[CHARGES], candidate next) {
    if (next.score <= best[CHARGES - 1].score) return;
    int place = CHARGES - 1;
    for (; place > 0 && best[place - 1].score < next.score; place--) best[place] = best[place - 1];
    best[place] = next;
}

/* Every score is positive, so that an empty place loses. */
static void find_extremes(const selv_grid_info *grid, int64_t own, const selv_box *box,
                          candidate largest[CHARGES], candidate smallest[CHARGES]) {
    for (int64_t k = box->lo[2]; k < box->hi[2]; k++) {
        for (int64_t j = box->lo[1]; j < box->hi[1]; j++) {
            uint64_t draw = skip_to(box->lo[0] + grid->extent[0] * (j + grid->extent[1] * k));
            for (int64_t i = box->lo[0]; i < box->hi[0]; i++) {
                draw = draw * multiplier & mask;
                candidate next = {(int64_t)draw, own, {i - box->lo[0], j - box->lo[1], k - box->lo[2]}};
                offer(largest, next);
                next.score = (int64_t)(mask + 1 - draw);
                offer(smallest, next);
            }
        }
    }
}

static void place(const candidate ours[CHARGES], double charge, selv_array *v, selv_stream *stream) {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    candidate best[CHARGES] = {{0}}, *const all = allocate((size_t)ranks * CHARGES, sizeof *all);
    MPI_Allgather(ours, sizeof best, MPI_BYTE, all, sizeof best, MPI_BYTE, MPI_COMM_WORLD);
    for (int n = 0; n < ranks * CHARGES; n++) offer(best, all[n]);
    for (int n = 0; n < CHARGES && ours[n].score >= best[CHARGES - 1].score; n++) {
        selv_array *box = NULL;
        check(selv_array_box(v, ours[n].box, &box));
        check(selv_array_set(box, ours[n].at, &charge, stream));
        check(selv_array_release(box));
    }
    free(all);
}

void place_charges(const selv_grid *grid, selv_array *v, selv_stream *stream) {
    selv_grid_info info = SELV_INIT(selv_grid_info);
    candidate largest[CHARGES] = {{0}}, smallest[CHARGES] = {{0}};
    check(selv_grid_query(grid, &info));
    for (int64_t own = 0; own < info.own_boxes; own++) {
        selv_box_info box = SELV_INIT(selv_box_info);
        check(selv_grid_own_box(grid, own, &box));
        find_extremes(&info, own, &box.cells, largest, smallest);
    }
    place(largest, 1, v, stream);
    place(smallest, -1, v, stream);
}
