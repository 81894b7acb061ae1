/* What the macros of <selvage/view.h> expand to. These structs are compiled into programs. */
#ifndef SELVAGE_DETAIL_ADDRESS_H
#define SELVAGE_DETAIL_ADDRESS_H

#include <selvage/atomic.h>
#include <selvage/base.h>
#include <selvage/layout.h>
#include <selvage/range.h>

#ifdef __cplusplus
template <class T> struct selv_bare_ { typedef T type; };
template <class T> struct selv_bare_<T &> { typedef T type; };
#define SELV_TYPEOF_(x) typename selv_bare_<decltype(x)>::type
#else
#define SELV_TYPEOF_(x) __typeof__(x)
#endif

/* Where one scalar of adopted memory lies: the first owned cell, and the strides in bytes. */
typedef struct selv_place_ {
    char *base;
    int64_t stride[SELV_MAX_AXES];
    int64_t padding; /* to a power of two, which spares each access a multiplication */
} selv_place_;

/* What a check has found, and what the numbers of its report are. */
enum {
    SELV_FAULT_NONE_,
    SELV_FAULT_INDEX_,    /* the index */
    SELV_FAULT_AXES_,     /* the axes of the accessor */
    SELV_FAULT_MEMBER_,   /* the scalar's offset */
    SELV_FAULT_UNLISTED_, /* the same */
    SELV_FAULT_ROW_,      /* the row, and the number of rows */
    SELV_FAULT_COLUMN_,   /* the column, the row, and the row's room */
    SELV_FAULT_SUM_,      /* its number, and the number of sums */
    SELV_FAULT_SCRATCH_,  /* none, and its elements */
    SELV_FAULT_STALE_,    /* none */
    SELV_FAULT_SENT_,     /* none */
    SELV_FAULT_SHARED_    /* none */
};

enum { SELV_STALE_SLOTS_ = 512, SELV_MOST_PARAMETERS_ = 64 };

/* How a kernel over many boxes has indexed an array that they share. Each has a bit for each pair of an index
 * of the array and one of the kernel. */
typedef struct selv_indexing_ {
    uint64_t differed;
    uint64_t once, twice; /* they were equal, and not 0, where local and global indices differ */
} selv_indexing_;

/* The first mistake that a check has found, in memory that the host and the device both reach. */
typedef struct selv_fault_ {
    int64_t kind, numbers[SELV_MAX_AXES];
    int64_t lo[SELV_MAX_AXES], hi[SELV_MAX_AXES], axes, record_size; /* of the view */
    uint32_t label;
    const char *parameter; /* the name of scratch memory */
    int64_t spare;         /* where a wrong access goes instead */
    /* The serial of a view that has gone stale is kept at its remainder, until a later one takes that slot.
     */
    uint32_t stale[SELV_STALE_SLOTS_];
    selv_indexing_ indexing[SELV_MOST_PARAMETERS_];
} selv_fault_;

/* Where a view's cells lie in memory and in their grid. An element's number is `origin` plus each index times
 * its stride, which is 1 on axis 0, and 0 on an axis that stores a single cell. */
typedef struct selv_view_map_ {
    char *base;
    int64_t origin, stride_from_1[SELV_MAX_AXES - 1];
    int64_t width; /* W */
    int64_t mask;  /* the bits of an element's number that count within a tile */
    int64_t extent[SELV_LOWER_AXES_], global[SELV_LOWER_AXES_], whole[SELV_LOWER_AXES_];
    int32_t upper_extent[SELV_UPPER_AXES_], upper_global[SELV_UPPER_AXES_], upper_whole[SELV_UPPER_AXES_];
    int32_t record_size;
    uint8_t known;               /* the layout and the flags below, where they are constants; else 0 */
    uint8_t table_shift;         /* turns a scalar's offset into its index in the table */
    uint8_t many_boxes;          /* it is a kernel's argument, whose `base` has a view for each box */
    uint8_t exclusive;           /* it is a scatter view, and no other thread adds to its memory */
    const selv_place_ *table[2]; /* for the host and for the GPU; else NULL */
} selv_view_map_;

/* What only checks read. A GPU's kernel without checks is not passed this, since the bytes of its arguments
 * are limited, and slow its launch down. */
typedef struct selv_view_checks_ {
    selv_fault_ *fault;
    const uint8_t
        *word_sizes; /* if the record has unlisted bytes: the size of the word that starts at each */
    int32_t ghost[SELV_MAX_AXES];
    uint32_t label;  /* stands for the array in a fault */
    uint32_t serial; /* of a view that can be found stale; 0 otherwise */
    uint8_t axes;
    uint8_t watched;   /* 1 + its place in the fault's `indexing`, or 0 */
    uint8_t displaced; /* as in selv_chunk_ */
} selv_view_checks_;

/* The untyped part of a view. */
typedef struct selv_view {
    selv_view_map_ map;
    selv_view_checks_ checks;
} selv_view;

enum {
    SELV_LAYOUT_BITS_ = 3,
    SELV_WIDE_ = 4,    /* element numbers need not fit 32 bits */
    SELV_IN_TILE_ = 8, /* the cursor is valid */
    SELV_CHECK_ = 16,  /* accesses are checked */
    SELV_WHOLE_TILE_ =
        32,           /* the run is a tile, all rows start at the same place in a tile, and no array is AoS */
    SELV_MIXED_ = 64, /* the layout is not known, but is not strided */
    SELV_UNTILED_ = 128,          /* nor is it AoSoA */
    SELV_VECTOR_BYTES_ = 4096 * 4 /* a struct this large may be a vector record, whose size is the array's */
};

/* A kernel's own index, and the first of its run along axis 0; such a run stays in one tile of each array. */
typedef struct selv_cursor_ {
    int64_t first, i, j, k, l, m, n;
} selv_cursor_;

typedef struct selv_rows_view {
    int64_t count;
    const int64_t *start; /* one more than there are rows */
    int64_t *wanted;      /* the appends to each row, those with no room too; if `full`, at least its room */
    int64_t *dropped;
    int64_t full;
} selv_rows_view;

/* One element of a view. It points to the view because nvcc reads a copy of a large argument again and again.
 */
typedef struct selv_spot_ {
    const selv_view *view;
    const selv_cursor_ *cursor;
    int32_t known, record_size, axes; /* the last is the accessor's */
    int64_t i, j, k, l, m, n;
} selv_spot_;

SELV_INLINE int64_t selv_extent_(const selv_view_map_ *map, int64_t axis) {
    return axis < SELV_LOWER_AXES_ ? map->extent[axis] : map->upper_extent[axis - SELV_LOWER_AXES_];
}

SELV_INLINE int64_t selv_global_(const selv_view_map_ *map, int64_t axis) {
    return axis < SELV_LOWER_AXES_ ? map->global[axis] : map->upper_global[axis - SELV_LOWER_AXES_];
}

SELV_INLINE int64_t selv_whole_extent_(const selv_view_map_ *map, int64_t axis) {
    return axis < SELV_LOWER_AXES_ ? map->whole[axis] : map->upper_whole[axis - SELV_LOWER_AXES_];
}

/* The number of the element with the index 0 on axis 0, in the arithmetic of `Type`. */
#define SELV_ROW_NUMBER_(Type, map, j, k, l, m, n)                                           \
    ((Type)(map)->origin + (Type)(j) * (Type)(map)->stride_from_1[0] +                       \
     (Type)(k) * (Type)(map)->stride_from_1[1] + (Type)(l) * (Type)(map)->stride_from_1[2] + \
     (Type)(m) * (Type)(map)->stride_from_1[3] + (Type)(n) * (Type)(map)->stride_from_1[4])
#define SELV_ROW_OF_(Type, at) SELV_ROW_NUMBER_(Type, &(at).view->map, (at).j, (at).k, (at).l, (at).m, (at).n)

/* NVIDIA's OpenCL compiler splits a view that is copied whole into bytes, and runs out of registers. */
#ifdef SELV_OPENCL_
#define SELV_THREE_(array) (array)[0], (array)[1], (array)[2]
SELV_INLINE selv_view_map_ selv_map_by_members_(const selv_view_map_ *map) {
    static_assert(sizeof *map == 208, "a new member of selv_view_map_ has to be copied here");
    const selv_view_map_ copy = {
        map->base,
        map->origin,
        {SELV_THREE_(map->stride_from_1), map->stride_from_1[3], map->stride_from_1[4]},
        map->width,
        map->mask,
        {SELV_THREE_(map->extent)},
        {SELV_THREE_(map->global)},
        {SELV_THREE_(map->whole)},
        {SELV_THREE_(map->upper_extent)},
        {SELV_THREE_(map->upper_global)},
        {SELV_THREE_(map->upper_whole)},
        map->record_size,
        map->known,
        map->table_shift,
        map->many_boxes,
        map->exclusive,
        {map->table[0], map->table[1]}};
    return copy;
}
#define SELV_COPY_OF_MAP_(map) selv_map_by_members_(&(map))
#else
#define SELV_COPY_OF_MAP_(map) (map)
#endif

/* The view of a kernel's argument, with its `known` and its record's size put in for the compiler to fold.
 * `checks` is NULL if the kernel has none. */
SELV_INLINE selv_view selv_view_known_(const selv_view_map_ map, const selv_view_checks_ *checks,
                                       const int32_t constants[2]) {
    selv_view v = {map, {NULL, NULL, {0}, 0, 0, 0, 0, 0}};
    if (checks) v.checks = *checks;
    v.map.base = SELV_IN_GLOBAL_MEMORY_(v.map.base);
    v.map.known = (uint8_t)constants[0];
    v.map.record_size = constants[1];
    return v;
}

SELV_INLINE const selv_view *selv_view_of_box_(const selv_view_map_ *map, uint32_t box) {
    return (const selv_view *)(const void *)map->base + box;
}

#ifdef SELV_BLOCK_CODE_
/* nvcc cannot tell that a pointer which it has loaded is to global memory, and would use slower accesses. */
SELV_ON_DEVICE_ void selv_enter_box_(selv_view_map_ *map, uint32_t box) {
    if (map->many_boxes) *map = SELV_COPY_OF_MAP_(selv_view_of_box_(map, box)->map);
#if defined(__CUDA_ARCH__) && !defined(__clang__)
    size_t global;
    asm("cvta.to.global.u64 %0, %1;" : "=l"(global) : "l"(map->base));
    map->base = static_cast<char *>(__cvta_global_to_generic(global));
#endif
}
#endif

SELV_INLINE selv_spot_ selv_spot_at_(const selv_view *v, const selv_cursor_ *cursor, size_t known,
                                     size_t size, int32_t axes, int64_t i, int64_t j, int64_t k, int64_t l,
                                     int64_t m, int64_t n) {
    const selv_spot_ spot = {v,
                             cursor,
                             known ? (int32_t)known : v->map.known,
                             size < SELV_VECTOR_BYTES_ ? (int32_t)size : v->map.record_size,
                             axes,
                             i,
                             j,
                             k,
                             l,
                             m,
                             n};
    return spot;
}

/* The number of an accessor's indices, and then six of them. */
#define SELV_SPOT_(v, ...) \
    selv_spot_at_(&(v).view, &(v).cursor_, sizeof *(v).known_ - 1, sizeof *(v).type_, __VA_ARGS__)
#define SELV_SPOT1_(v, i) SELV_SPOT_(v, 1, i, 0, 0, 0, 0, 0)
#define SELV_SPOT2_(v, i, j) SELV_SPOT_(v, 2, i, j, 0, 0, 0, 0)
#define SELV_SPOT3_(v, i, j, k) SELV_SPOT_(v, 3, i, j, k, 0, 0, 0)
#define SELV_SPOT4_(v, i, j, k, l) SELV_SPOT_(v, 4, i, j, k, l, 0, 0)
#define SELV_SPOT5_(v, i, j, k, l, m) SELV_SPOT_(v, 5, i, j, k, l, m, 0)
#define SELV_SPOT6_(v, i, j, k, l, m, n) SELV_SPOT_(v, 6, i, j, k, l, m, n)

#ifdef SELV_CHECK_BOUNDS
#define SELV_CHECKED_ 1
#else
#define SELV_CHECKED_ 0
#endif

/* Whether accesses are checked: in a file that asks for it, and on the host in a view that does. */
#ifdef SELV_DEVICE_PASS_
#define SELV_CHECKS_(known) SELV_CHECKED_
#else
#define SELV_CHECKS_(known) (SELV_CHECKED_ || (known)&SELV_CHECK_)
#endif

#ifdef __CUDACC_RTC__
#define SELV_COLD_ SELV_INLINE
#else
#define SELV_COLD_ static inline SELV_HOST_DEVICE __attribute__((cold))
#endif

/* Whether this is the first fault, whose details the caller then fills in. */
SELV_INLINE int selv_claim_fault_(selv_fault_ *fault, int64_t kind) {
    return !SELV_ATOMIC_CAS(&fault->kind, (int64_t)SELV_FAULT_NONE_, kind);
}

SELV_INLINE uint64_t selv_stored_(const selv_view *v, int axis) {
    return (uint64_t)(selv_extent_(&v->map, axis) + 2 * (int64_t)v->checks.ghost[axis]);
}

/* Keeps the first fault, and gives 0. It takes a copy, so that the caller's view can stay in registers. */
SELV_COLD_ int selv_note_numbers_(const selv_view v, int64_t kind, int64_t i, int64_t j, int64_t k, int64_t l,
                                  int64_t m, int64_t n) {
    const int64_t numbers[] = {i, j, k, l, m, n};
    selv_fault_ *const fault = v.checks.fault;
    if (!selv_claim_fault_(fault, kind)) return 0;
    SELV_UNROLL
    for (int a = 0; a < SELV_MAX_AXES; a++) {
        fault->numbers[a] = numbers[a];
        fault->lo[a] = -v.checks.ghost[a];
        fault->hi[a] = selv_extent_(&v.map, a) + v.checks.ghost[a];
    }
    fault->axes = v.checks.axes;
    fault->record_size = v.map.record_size;
    fault->label = v.checks.label;
    return 0;
}
#define selv_note_fault_(v, kind, first, second, third) \
    selv_note_numbers_(v, kind, first, second, third, 0, 0, 0)

SELV_INLINE int selv_is_stale_(const selv_view *v) {
    const selv_view_checks_ *const checks = &v->checks;
    return checks->serial && SELV_CHECKED_ &&
           checks->fault->stale[checks->serial % SELV_STALE_SLOTS_] == checks->serial;
}

SELV_INLINE int selv_outside_(const selv_view *v, int axis, int64_t index) {
    return (uint64_t)index + (uint64_t)v->checks.ghost[axis] >= selv_stored_(v, axis);
}

/* An accessor may leave out an axis that stores a single cell. One of up to three indices may have more than
 * the array has axes. */
SELV_INLINE int selv_fits_axes_(const selv_view *v, int axes) {
    int fits = axes <= SELV_LOWER_AXES_ || axes <= v->checks.axes;
    SELV_UNROLL
    for (int a = 1; a < SELV_MAX_AXES; a++)
        fits &= a < axes || a >= v->checks.axes || selv_stored_(v, a) <= 1;
    return fits;
}

SELV_INLINE int selv_spot_fault_(const selv_spot_ at, int64_t offset, int64_t size) {
    const selv_view *const v = at.view;
    if (selv_is_stale_(v)) return SELV_FAULT_STALE_;
    if (at.axes != v->checks.axes && !selv_fits_axes_(v, at.axes)) return SELV_FAULT_AXES_;
    if (selv_outside_(v, 0, at.i) || selv_outside_(v, 1, at.j) || selv_outside_(v, 2, at.k))
        return SELV_FAULT_INDEX_;
    if (v->checks.axes > SELV_LOWER_AXES_ &&
        (selv_outside_(v, 3, at.l) || selv_outside_(v, 4, at.m) || selv_outside_(v, 5, at.n)))
        return SELV_FAULT_INDEX_;
    if ((uint64_t)offset >= (uint64_t)at.record_size) return SELV_FAULT_MEMBER_;
    return v->checks.word_sizes && v->checks.word_sizes[offset] != size ? SELV_FAULT_UNLISTED_
                                                                        : SELV_FAULT_NONE_;
}

#ifndef SELV_DEVICE_PASS_
/* It takes copies, for the same reason. */
SELV_COLD_ void selv_note_indexing_(selv_indexing_ *all, unsigned displaced, selv_cursor_ cursor,
                                    selv_cursor_ used) {
    const int64_t given[] = {used.i, used.j, used.k, used.l, used.m, used.n},
                  own[] = {cursor.i, cursor.j, cursor.k, cursor.l, cursor.m, cursor.n};
    uint64_t differed = 0, equal = 0;
    for (int pair = 0; pair < SELV_MAX_AXES * SELV_MAX_AXES; pair++) {
        const int a = pair % SELV_MAX_AXES, same = given[pair / SELV_MAX_AXES] == own[a];
        differed |= (uint64_t)!same << pair;
        equal |= (uint64_t)(same && own[a] && displaced >> a & 1) << pair;
    }
    __atomic_fetch_or(&all->differed, differed, __ATOMIC_RELAXED);
    __atomic_fetch_or(&all->twice, equal & __atomic_fetch_or(&all->once, equal, __ATOMIC_RELAXED),
                      __ATOMIC_RELAXED);
}
#endif

SELV_INLINE int selv_spot_valid_(const selv_spot_ at, int64_t offset, int64_t size) {
#ifndef SELV_DEVICE_PASS_
    const selv_view_checks_ *const checks = &at.view->checks;
    const selv_cursor_ used = {0, at.i, at.j, at.k, at.l, at.m, at.n};
    if (checks->watched)
        selv_note_indexing_(&checks->fault->indexing[checks->watched - 1], checks->displaced, *at.cursor,
                            used);
#endif
    const int kind = selv_spot_fault_(at, offset, size);
    const int64_t first = kind == SELV_FAULT_INDEX_ ? at.i : kind == SELV_FAULT_AXES_ ? at.axes : offset;
    return !kind || selv_note_numbers_(*at.view, kind, first, at.j, at.k, at.l, at.m, at.n);
}

/* Whether a row, or an inner array, is one of `count`. */
SELV_INLINE int selv_has_row_(const selv_view *v, int64_t row, int64_t count) {
    if (!SELV_CHECKS_(v->map.known)) return 1;
    const int kind = selv_is_stale_(v)                  ? SELV_FAULT_STALE_
                     : (uint64_t)row >= (uint64_t)count ? SELV_FAULT_ROW_
                                                        : SELV_FAULT_NONE_;
    return !kind || selv_note_fault_(*v, kind, row, count, 0);
}

SELV_INLINE char *selv_any_address_(const selv_spot_ at, int64_t offset, int64_t size) {
    const selv_view_map_ *const v = &at.view->map;
#ifdef SELV_DEVICE_PASS_
    const selv_place_ *const table = v->table[1];
#else
    const selv_place_ *const table = v->table[0];
#endif
    /* Ahead of the branch, so that all the scalars of an element share them. */
    const int64_t n = SELV_ROW_OF_(int64_t, at) + at.i;
    const int64_t lane = (n & ~v->mask) * at.record_size + (n & v->mask) * size;
    if (table) {
        const selv_place_ *const place = &table[offset >> v->table_shift];
        return place->base + at.i * place->stride[0] + at.j * place->stride[1] + at.k * place->stride[2] +
               at.l * place->stride[3] + at.m * place->stride[4] + at.n * place->stride[5];
    }
    return v->base + lane + offset * v->width;
}

/* Whether the compiler can see that this is the kernel's own index. */
#ifndef SELV_DEVICE_PASS_
SELV_INLINE int selv_at_cursor_(const selv_spot_ at) {
    if (!(at.known & SELV_IN_TILE_)) return 0;
    const int64_t apart = (at.i ^ at.cursor->i) | (at.j ^ at.cursor->j) | (at.k ^ at.cursor->k) |
                          (at.l ^ at.cursor->l) | (at.m ^ at.cursor->m) | (at.n ^ at.cursor->n);
    return __builtin_constant_p(apart) && !apart;
}
#endif

/* In words rather than bytes, which keeps nvcc from mixing terms that a loop leaves alone with those it
 * changes. */
SELV_INLINE char *selv_step_(char *from, int64_t steps, int64_t size) {
    if (size == 8) return (char *)((int64_t *)(void *)from + steps);
    return size == 4 ? (char *)((int32_t *)(void *)from + steps) : from + steps * size;
}

SELV_INLINE char *selv_in_tile_(const selv_spot_ at, int64_t row, int64_t size) {
    char *const base = at.view->map.base;
    const int64_t n = row + at.i, tile_size = (int64_t)SELV_TILE * at.record_size;
#ifdef SELV_DEVICE_PASS_
    /* With the view's mask, in place of a constant, scalars of all sizes share one lane. */
    if (at.known & SELV_WIDE_)
        return selv_step_(base + (n >> SELV_TILE_BITS_) * tile_size, n & at.view->map.mask, size);
    const uint32_t narrow = (uint32_t)row + (uint32_t)at.i;
    return selv_step_(base + (narrow >> SELV_TILE_BITS_) * tile_size, narrow & (uint32_t)at.view->map.mask,
                      size);
#else
    if (selv_at_cursor_(at))
        return base + n * size +
               ((row + at.cursor->first) >> SELV_TILE_BITS_) * (tile_size - SELV_TILE * size);
    if (at.known & SELV_WHOLE_TILE_) {
        const int64_t lane = at.i - at.cursor->first;
        return base + (row + at.cursor->first) * at.record_size +
               (lane * size + (lane >> SELV_TILE_BITS_) * (tile_size - SELV_TILE * size));
    }
    return base + (n & -SELV_TILE) * at.record_size + (n & (SELV_TILE - 1)) * size;
#endif
}

#ifndef SELV_DEVICE_PASS_
/* Every term but those with `i` is the same for a whole run. */
SELV_INLINE char *selv_mixed_address_(const selv_spot_ at, int64_t row, int64_t offset, int64_t size) {
    const selv_view_map_ *const v = &at.view->map;
    const int64_t lane = v->mask || at.known & SELV_WHOLE_TILE_ ? size : at.record_size;
    const int64_t gap = v->mask > 0 ? SELV_TILE * (at.record_size - size) : 0;
    char *const start = v->base + (offset * v->width + row * lane);
    if (at.known & SELV_UNTILED_) return start + at.i * lane;
    if (selv_at_cursor_(at)) return start + ((row + at.cursor->first) >> SELV_TILE_BITS_) * gap + at.i * lane;
    return start + (at.i * lane + (int64_t)((uint64_t)(row + at.i) >> SELV_TILE_BITS_) * gap);
}
#endif

SELV_INLINE void *selv_address_(const selv_spot_ at, int64_t offset, int64_t size) {
    const selv_view_map_ *const v = &at.view->map;
    if (SELV_CHECKS_(at.known) && !selv_spot_valid_(at, offset, size)) return &at.view->checks.fault->spare;
    const int layout = at.known & SELV_LAYOUT_BITS_;
    if (!layout && !(at.known & SELV_MIXED_)) return selv_any_address_(at, offset, size);
    const int64_t row = at.known & SELV_WIDE_ ? SELV_ROW_OF_(int64_t, at) : SELV_ROW_OF_(int32_t, at);
    if (layout == SELV_SOA) return selv_step_(v->base + offset * v->width + row * size, at.i, size);
    if (layout == SELV_AOS || at.record_size == size)
        return v->base + row * at.record_size + at.i * at.record_size + offset;
#ifndef SELV_DEVICE_PASS_
    if (!layout) return selv_mixed_address_(at, row, offset, size);
#endif
    return selv_in_tile_(at, row, size) + offset * SELV_TILE;
}

enum { SELV_HAS_TILES_ = 1, SELV_HAS_LOOSE_ROWS_ = 2, SELV_HAS_STRUCTS_ = 4 };

/* Whether the array is AoSoA, with rows that may start at different places in their tiles; or is AoS. */
SELV_INLINE int selv_tiling_(const selv_view_map_ *v) {
    const int64_t *const stride = v->stride_from_1,
                         steps = stride[0] | stride[1] | stride[2] | stride[3] | stride[4];
    if (v->mask <= 0) return v->mask ? 0 : SELV_HAS_STRUCTS_;
    return steps % SELV_TILE ? SELV_HAS_TILES_ | SELV_HAS_LOOSE_ROWS_ : SELV_HAS_TILES_;
}

/* Shortens a run along axis 0 so that it stays in one tile. */
SELV_INLINE int64_t selv_run_in_tile_(const selv_view_map_ *v, int64_t i, int64_t j, int64_t k, int64_t l,
                                      int64_t m, int64_t n, int64_t run) {
    if (v->mask <= 0) return run;
    const int64_t left = SELV_TILE - ((SELV_ROW_NUMBER_(int64_t, v, j, k, l, m, n) + i) & (SELV_TILE - 1));
    return left < run ? left : run;
}

/* After its last inner array a nested one stores the view of an empty one. */
SELV_INLINE int64_t selv_inner_(const selv_view *v, int64_t i) {
    return selv_has_row_(v, i, v->map.extent[0]) ? i : v->map.extent[0];
}

SELV_INLINE int64_t selv_row_start_(const selv_view *v, const selv_rows_view *rows, int64_t row) {
    return selv_has_row_(v, row, rows->count) ? rows->start[row] : 0;
}

SELV_INLINE int64_t selv_row_size_(const selv_view *v, const selv_rows_view *rows, int64_t row) {
    if (!selv_has_row_(v, row, rows->count)) return 0;
    const int64_t room = rows->start[row + 1] - rows->start[row];
    const int64_t wanted = rows->wanted[row];
    return wanted < room ? wanted : room;
}

SELV_INLINE int64_t selv_flat_(const selv_view *v, const selv_rows_view *rows, int64_t row, int64_t column) {
    if (!selv_has_row_(v, row, rows->count)) return -1;
    if (SELV_CHECKS_(v->map.known)) {
        const int64_t room = rows->start[row + 1] - rows->start[row];
        if ((uint64_t)column >= (uint64_t)room)
            return selv_note_fault_(*v, SELV_FAULT_COLUMN_, column, row, room) - 1;
    }
    return rows->start[row] + column;
}

SELV_INLINE int64_t selv_append_(const selv_view *v, const selv_rows_view *rows, int64_t row) {
    if (!selv_has_row_(v, row, rows->count)) return -1;
    const int64_t room = rows->start[row + 1] - rows->start[row];
    const int64_t column = rows->full ? room : SELV_ATOMIC_ADD(&rows->wanted[row], (int64_t)1);
    if (column < room) return column;
    SELV_ATOMIC_ADD(rows->dropped, (int64_t)1);
    return -1;
}

#endif
