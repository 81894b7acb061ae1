#include "route.h"

#include <selvage/atomic.h>

#include <math.h>

enum { GRAIN = 4096 };

/* These two and flawed() stand in a key's place. */
#define STAYS INT64_C(-1)
#define WRAPS_IN_PLACE INT64_C(-2)

SELV_INLINE int64_t flawed(selvi_route_error error) {
    return WRAPS_IN_PLACE - 1 - (int64_t)error;
}

SELV_INLINE int lowest_bit(uint32_t bits) {
#ifdef SELV_DEVICE_PASS_
    return (int)__ffs((int)bits) - 1;
#else
    return __builtin_ctz(bits);
#endif
}

SELV_INLINE void load_position(const selv_column *column, int axes, int64_t i,
                               double x[SELV_MAX_SPATIAL_AXES]) {
    const char *const at = selv_column_at(column, i, 0, 0);
    SELV_UNROLL
    for (int a = 0; a < SELV_MAX_SPATIAL_AXES; a++) {
        const void *const one = at + (a < axes ? a : 0) * column->step;
        x[a] = column->type == SELV_TYPE_F32 ? *(const float *)one : *(const double *)one;
    }
}

SELV_INLINE int is_between(int axes, const double *lo, const double x[SELV_MAX_SPATIAL_AXES],
                           const double *hi) {
    int between = 1;
    SELV_UNROLL
    for (int a = 0; a < SELV_MAX_SPATIAL_AXES; a++) between &= a >= axes || (x[a] >= lo[a] && x[a] < hi[a]);
    return between;
}

/* Exactly fmod() of a finite `x`. A GPU's own would be two thirds of the flagging kernel's code, and spill
 * its registers. */
SELV_INLINE double modulo(double x, double period) {
    double rest = fabs(x), step = period;
    while (step <= rest / 2) step *= 2;
    while (step >= period) {
        if (rest >= step) rest -= step;
        step /= 2;
    }
    return x < 0 ? -rest : rest;
}

/* As it will be stored. What rounds onto the upper edge, or past either, is the lower edge. */
SELV_INLINE double wrapped(const selvi_domain *domain, int a, double x, selv_type type) {
    const double lo = domain->lo[a], hi = domain->hi[a], period = hi - lo;
    if (!domain->periodic[a] || (x >= lo && x < hi)) return x;
    if ((x < lo - period || x >= hi + period) && fabs(x) < INFINITY)
        x = lo + modulo(modulo(x, period) - modulo(lo, period), period);
    x = x < lo ? x + period : x >= hi ? x - period : x;
    if (type == SELV_TYPE_F32) x = (float)x;
    return x >= lo && x < hi ? x : domain->least[a];
}

/* -1 if no box has the position. */
SELV_INLINE int64_t search_tree(const selvi_domain *domain, const double x[SELV_MAX_SPATIAL_AXES]) {
    const selvi_domain_node *const tree = (const selvi_domain_node *)(const void *)domain->table;
    for (int32_t n = 0; n < tree->end;) {
        const int inside = is_between(domain->axes, tree[n].lo, x, tree[n].hi);
        if (inside && tree[n].rank >= 0) return tree[n].rank;
        n = inside ? n + 1 : tree[n].end;
    }
    return -1;
}

SELV_INLINE int64_t owner_of(const selvi_route_job *job, const double x[SELV_MAX_SPATIAL_AXES]) {
    const selvi_domain *const domain = &job->domain;
    const double *table = domain->table;
    int64_t place = 0, places = 1;
    if (!domain->parts[0]) return search_tree(domain, x);
    SELV_UNROLL
    for (int a = 0; a < SELV_MAX_SPATIAL_AXES; a++) {
        int part = 0;
        for (int end = domain->parts[a]; end - part > 1;) {
            const int middle = part + (end - part) / 2;
            if (table[middle] <= x[a])
                part = middle;
            else
                end = middle;
        }
        place += part * places;
        places *= domain->parts[a];
        table += domain->parts[a];
    }
    return domain->mapped ? (int64_t)table[place] : place;
}

SELV_INLINE void store_coordinate(const selv_column *column, int64_t i, int a, double x) {
    void *const at = selv_column_at(column, i, 0, 0) + a * column->step;
    if (column->type == SELV_TYPE_F32)
        *(float *)at = (float)x;
    else
        *(double *)at = x;
}

SELV_INLINE void wrap_position(const selv_column *column, const selvi_domain *domain, int64_t i,
                               const double x[SELV_MAX_SPATIAL_AXES]) {
    SELV_UNROLL
    for (int a = 0; a < SELV_MAX_SPATIAL_AXES; a++) {
        const double inside = a < domain->axes ? wrapped(domain, a, x[a], column->type) : x[a];
        if (inside != x[a]) store_coordinate(column, i, a, inside);
    }
}

SELV_INLINE void wrap_in_place(const selvi_route_job *job, int64_t i) {
    const int64_t list = (uint32_t)(i / SELVI_ROUTE_WORD) % SELVI_WRAP_LISTS;
    selvi_wrap_entry entry = {i, {0}};
    load_position(&job->column, job->domain.axes, i, entry.x);
    const int64_t place = SELV_ATOMIC_ADD(&job->wraps.counts[list * SELVI_WRAP_SPACING], (int64_t)1);
    if (place >= job->wraps.capacity) {
        SELV_ATOMIC_MAX(&job->counts->longest_wrap_list, place + 1);
        return;
    }
    job->wraps.entries[list * job->wraps.capacity + place] = entry;
    wrap_position(&job->column, &job->domain, i, entry.x);
}

SELV_INLINE int64_t key_by_position(const selvi_route_job *job, double x[SELV_MAX_SPATIAL_AXES]) {
    const selvi_domain *const domain = &job->domain;
    int finite = 1, outside = 0, wraps = 0;
    if (is_between(domain->axes, domain->own_lo, x, domain->own_hi)) return STAYS;
    SELV_UNROLL
    for (int a = 0; a < SELV_MAX_SPATIAL_AXES; a++) {
        if (a >= domain->axes) continue;
        finite &= fabs(x[a]) < INFINITY;
        const double inside = wrapped(domain, a, x[a], job->column.type);
        wraps |= inside != x[a];
        outside |= inside < domain->wall_lo[a] || inside > domain->wall_hi[a];
        x[a] = inside < domain->lo[a] ? domain->lo[a] : inside < domain->most[a] ? inside : domain->most[a];
    }
    if (!finite) return flawed(SELVI_NOT_FINITE);
    const int64_t owner = outside ? -1 : owner_of(job, x);
    if (owner < 0)
        return domain->drop_outside ? job->ranks : flawed(outside ? SELVI_OUTSIDE : SELVI_UNCOVERED);
    return owner != job->rank ? owner : wraps ? WRAPS_IN_PLACE : STAYS;
}

SELV_INLINE int64_t key_by_rank(const selvi_route_job *job, int64_t i) {
    const selv_type type = job->column.type;
    const int64_t rank = selvi_load(selv_column_at(&job->column, i, 0, 0), type).i64;
    if (rank == -1 && selvi_kind_of(type) == SELVI_SIGNED) return job->ranks;
    return rank < 0 || rank >= job->ranks ? flawed(SELVI_NO_SUCH_RANK) : rank == job->rank ? STAYS : rank;
}

SELV_INLINE void list_leaver(const selvi_route_job *job, int64_t place, int64_t key, int64_t i) {
    if (place >= job->capacity) return;
    job->pairs.keys[place] = (uint64_t)key;
    job->pairs.values[place] = i;
    if (job->holes) job->holes[place] = i;
}

SELV_INLINE int64_t visit_images(const selvi_route_job *job, const double x[SELV_MAX_SPATIAL_AXES], int64_t i,
                                 int64_t place) {
    int64_t found = 0;
    for (int64_t m = 0; m < job->image_count; m++) {
        const selvi_periodic_image *const image = &job->images[m];
        const double shifted[] = {x[0] + image->shift[0], x[1] + image->shift[1], x[2] + image->shift[2]};
        if (!is_between(job->domain.axes, image->lo, shifted, image->hi)) continue;
        list_leaver(job, place + found++, m, i);
        m += image->alike;
    }
    return found;
}

/* Lists a particle's copies from `place` on, and counts them; or gives its error, or WRAPS_IN_PLACE. */
SELV_INLINE int64_t visit(const selvi_route_job *job, int64_t i, int64_t place) {
    int64_t key = STAYS;
    if (job->mode == SELVI_BY_RANK) {
        key = key_by_rank(job, i);
    } else {
        double x[SELV_MAX_SPATIAL_AXES];
        load_position(&job->column, job->domain.axes, i, x);
        if (job->mode == SELVI_AS_GHOSTS && is_between(job->domain.axes, job->inner_lo, x, job->inner_hi))
            return 0;
        key = key_by_position(job, x);
        if (job->mode == SELVI_AS_GHOSTS)
            return key == STAYS           ? visit_images(job, x, i, place)
                   : key < WRAPS_IN_PLACE ? key
                                          : flawed(SELVI_ON_WRONG_RANK);
    }
    if (key >= 0) list_leaver(job, place, key, i);
    return key >= 0 ? 1 : key == STAYS ? 0 : key;
}

SELV_INLINE void note_flaw(const selvi_route_job *job, int64_t i, int64_t key) {
    if (key < WRAPS_IN_PLACE)
        SELV_ATOMIC_MAX(&job->counts->error,
                        (job->count - i) * SELVI_ROUTE_ERRORS + flawed(SELVI_NO_SUCH_RANK) - key);
}

SELV_INLINE void flag_leaver(const selvi_route_job *job, int64_t i) {
    const int64_t copies = visit(job, i, job->capacity);
    if (copies == WRAPS_IN_PLACE) wrap_in_place(job, i);
    note_flaw(job, i, copies);
    if (copies <= 0) return;
    SELV_ATOMIC_ADD(&job->flags[i / SELVI_ROUTE_WORD], 1U << i % SELVI_ROUTE_WORD);
    SELV_ATOMIC_ADD(&job->places[i / SELVI_ROUTE_WORD], copies);
    if (!*(volatile const int64_t *)&job->counts->any_leaver)
        SELV_ATOMIC_MAX(&job->counts->any_leaver, (int64_t)1);
}

/* Most particles need no more than this look. */
SELV_INLINE int may_move(const selvi_route_job *job, int64_t i) {
    const int ghosts = job->mode == SELVI_AS_GHOSTS;
    double x[SELV_MAX_SPATIAL_AXES];
    if (job->mode == SELVI_BY_RANK) return key_by_rank(job, i) != STAYS;
    load_position(&job->column, job->domain.axes, i, x);
    return !is_between(job->domain.axes, ghosts ? job->inner_lo : job->domain.own_lo, x,
                       ghosts ? job->inner_hi : job->domain.own_hi);
}

enum { IN_FLIGHT = 4, THREADS_OF_A_GPU = 1 << 18 };

/* The particles of a GPU's thread. */
SELV_INLINE int per_thread(int64_t count) {
    return count < THREADS_OF_A_GPU               ? 1
           : count / THREADS_OF_A_GPU < IN_FLIGHT ? (int)(count / THREADS_OF_A_GPU)
                                                  : IN_FLIGHT;
}

#ifdef SELV_BLOCK_CODE_
/* As may_move() for several particles. It has no branch, so that all loads are under way at once. A particle
 * beyond the end repeats the first, and so does an axis. */
SELV_ON_DEVICE_ unsigned look_at_doubles(const selvi_route_job *job, int64_t first, int n, int end) {
    const int ghosts = job->mode == SELVI_AS_GHOSTS;
    const double *const lo = ghosts ? job->inner_lo : job->domain.own_lo, *const hi =
                                                                              ghosts ? job->inner_hi
                                                                                     : job->domain.own_hi;
    selv_column column = job->column;
    double x[IN_FLIGHT][SELV_MAX_SPATIAL_AXES];
    unsigned moves = 0;
    column.type = SELV_TYPE_F64;
    SELV_UNROLL
    for (int k = 0; k < IN_FLIGHT; k++)
        load_position(&column, job->domain.axes,
                      first + (n + k * SELV_TILE_THREADS_ < end ? n + k * SELV_TILE_THREADS_ : n), x[k]);
    SELV_UNROLL
    for (int a = 0; a < SELV_MAX_SPATIAL_AXES; a++) {
        const double low = lo[a < job->domain.axes ? a : 0], high = hi[a < job->domain.axes ? a : 0];
        SELV_UNROLL
        for (int k = 0; k < IN_FLIGHT; k++)
            moves |= ((unsigned)!(x[k][a] >= low) | (unsigned)!(x[k][a] < high)) << k;
    }
    return moves;
}

SELV_ON_DEVICE_ unsigned look_one_by_one(const selvi_route_job *job, int64_t first, int n, int end) {
    unsigned moves = 0;
#pragma unroll 1
    for (int k = 0; k < IN_FLIGHT && n + k * SELV_TILE_THREADS_ < end; k++)
        moves |= (unsigned)may_move(job, first + n + k * SELV_TILE_THREADS_) << k;
    return moves;
}

typedef struct candidates {
    uint16_t listed[IN_FLIGHT * SELV_TILE_THREADS_];
    unsigned count;
} candidates;

/* A block first lists its few particles that may move. Otherwise nearly every warp would take the long path,
 * for one or two of its threads. */
SELVI_BLOCK_KERNEL(flag_leavers, selvi_route_job, candidates, (SELV_TILE_THREADS_, 4)) {
    const int share = per_thread(job->count) * SELV_TILE_THREADS_, own = (int)threadIdx.x;
    const int64_t first = tiles->box.tiled.lo[0] + (int64_t)blockIdx.x * share;
    const int end = job->count - first < share ? (int)(job->count - first) : share;
    if (!own) shared->count = 0;
    __syncthreads();
    if (own < end) {
        unsigned moves = job->mode != SELVI_BY_RANK && job->column.type == SELV_TYPE_F64
                             ? look_at_doubles(job, first, own, end)
                             : look_one_by_one(job, first, own, end);
        for (; moves; moves &= moves - 1) {
            const int one = own + lowest_bit(moves) * SELV_TILE_THREADS_;
            if (one < end) shared->listed[atomicAdd(&shared->count, 1U)] = (uint16_t)one;
        }
    }
    __syncthreads();
    for (unsigned n = threadIdx.x; n < shared->count; n += SELV_TILE_THREADS_)
        flag_leaver(job, first + shared->listed[n]);
}
#endif

#ifndef SELV_RUN_TIME_
static void flag_on_host(const void *arguments, const selv_box *box) {
    for (int64_t i = box->lo[0]; i < box->hi[0]; i++) {
        if (may_move((const selvi_route_job *)arguments, i))
            flag_leaver((const selvi_route_job *)arguments, i);
    }
}

selv_work selvi_flag_leavers_work(const selvi_route_job *job) {
    enum { BLOCK = SELV_TILE_THREADS_ };
    static const int32_t shares[IN_FLIGHT][SELV_MAX_SPATIAL_AXES] = {
        {BLOCK, 1, 1}, {2 * BLOCK, 1, 1}, {3 * BLOCK, 1, 1}, {4 * BLOCK, 1, 1}};
    selv_work work = selvi_work_of("finding leavers", flag_on_host, job, sizeof *job, GRAIN);
    work.gpu_tile_ = shares[per_thread(job->count) - 1];
    SELVI_USE_KERNEL(work, flag_leavers);
    return work;
}
#endif

SELVI_KERNEL(selvi_unwrap_work, selvi_route_job, "restoring positions", GRAIN) {
    if (i % job->wraps.capacity >= job->wraps.counts[i / job->wraps.capacity * SELVI_WRAP_SPACING]) return;
    const selvi_wrap_entry *const entry = &job->wraps.entries[i];
    for (int a = 0; a < job->domain.axes; a++) store_coordinate(&job->column, entry->index, a, entry->x[a]);
}

SELVI_KERNEL(selvi_list_leavers_work, selvi_route_job, "listing leavers", GRAIN / SELVI_ROUTE_WORD) {
    int64_t place = job->places[i];
    for (uint32_t flags = job->flags[i]; flags && place < job->capacity; flags &= flags - 1)
        place += visit(job, i * SELVI_ROUTE_WORD + lowest_bit(flags), place);
}

SELVI_KERNEL(selvi_count_keys_work, selvi_route_job, "counting leavers", GRAIN) {
    const int64_t leavers = job->places[(job->count + SELVI_ROUTE_WORD - 1) / SELVI_ROUTE_WORD];
    if (!i) job->counts->leavers = leavers;
    if (i >= leavers || (i && job->pairs.keys[i - 1] == job->pairs.keys[i])) return;
    const int64_t n = SELV_ATOMIC_ADD(&job->counts->key_ranges, (int64_t)1);
    if (n >= job->range_capacity) return;
    selvi_key_range *const stretch = (selvi_key_range *)(void *)(job->counts + 1) + n;
    stretch->key = (int64_t)job->pairs.keys[i];
    stretch->first = i;
}

SELVI_KERNEL(selvi_owners_work, selvi_route_job, "finding owners", GRAIN) {
    double x[SELV_MAX_SPATIAL_AXES];
    load_position(&job->column, job->domain.axes, i, x);
    const int64_t key = key_by_position(job, x);
    note_flaw(job, i, key);
    job->holes[i] = key < 0 ? job->rank : key;
}

SELVI_KERNEL(selvi_places_work, selvi_places_job, "placing arrivals", GRAIN) {
    if (i < job->arrivals) {
        job->to[i] = i < job->leavers ? job->holes[i] : job->count + i - job->leavers;
        return;
    }
    const int64_t end = job->count - job->leavers + job->arrivals, last = end + i - job->arrivals;
    const int64_t before = selvi_count_below(job->holes, job->leavers, last);
    const int64_t gone = before - selvi_count_below(job->holes, job->leavers, end);
    job->from[i] = last;
    job->to[i] = before < job->leavers && job->holes[before] == last ? -1 : job->holes[i - gone];
}

SELVI_KERNEL(selvi_wrap_work, selvi_wrap_job, "wrapping positions", GRAIN) {
    double x[SELV_MAX_SPATIAL_AXES];
    load_position(&job->column, job->domain.axes, job->index[i], x);
    wrap_position(&job->column, &job->domain, job->index[i], x);
}

SELVI_KERNEL(selvi_wrap_all_work, selvi_wrap_job, "wrapping positions", GRAIN) {
    double x[SELV_MAX_SPATIAL_AXES];
    load_position(&job->column, job->domain.axes, i, x);
    wrap_position(&job->column, &job->domain, i, x);
}
