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

/* Where one scalar of adopted memory lies: the cell (0, 0, 0), and the strides in bytes. */
typedef struct selv_place_ {
    char *base;
    int64_t stride[SELV_MAX_AXES];
} selv_place_;

/* What a check has found, and what the three numbers of its report are. */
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
    uint32_t differed;
    uint32_t once, twice; /* they were equal, and not 0, where local and global indices differ */
} selv_indexing_;

/* The first mistake that a check has found, in memory that the host and the device both reach. */
typedef struct selv_fault_ {
    int64_t kind, numbers[3];
    int64_t lo[SELV_MAX_AXES], hi[SELV_MAX_AXES], record_size; /* of the view */
    uint32_t label;
    const char *parameter; /* the name of scratch memory */
    int64_t spare;         /* where a wrong access goes instead */
    /* The serial of a view that has gone stale is kept at its remainder, until a later one takes that slot.
     */
    uint32_t stale[SELV_STALE_SLOTS_];
    selv_indexing_ indexing[SELV_MOST_PARAMETERS_];
} selv_fault_;

/* The untyped part of a view. */
typedef struct selv_view {
    char *base;
    int64_t origin; /* the number of the element (0, 0, 0) */
    int64_t stride[SELV_MAX_AXES];
    int64_t width, mask; /* W, and the bits of an element's number that count within a tile */
    int64_t extent[SELV_MAX_AXES], global[SELV_MAX_AXES], whole[SELV_MAX_AXES];
    int32_t ghost[SELV_MAX_AXES];
    int32_t record_size;
    int32_t known;       /* the layout and the flags below, where they are constants; else 0 */
    uint8_t table_shift; /* turns a scalar's offset into its index in the table */
    uint8_t many_boxes;  /* it is a kernel's argument, whose `base` has a view for each box */
    uint8_t exclusive;   /* it is a scatter view, and no other thread adds to its memory */
    /* For checks: 1 + its place in the fault's `indexing`, or 0; and as in selv_chunk_. */
    uint8_t watched, displaced;
    const selv_place_ *table[2]; /* for the host and for the GPU; else NULL */
    selv_fault_ *fault;
    uint32_t label;            /* stands for the array in a fault */
    uint32_t serial;           /* of a view that can be found stale; 0 otherwise */
    const uint8_t *word_sizes; /* for checks, if the record has unlisted bytes: the size of the word that
                                  starts at each */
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
    int64_t first, i, j, k;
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
    int64_t i, j, k;
} selv_spot_;

/* NVIDIA's OpenCL compiler splits a view that is copied whole into bytes, and runs out of registers. */
#ifdef SELV_OPENCL_
#define SELV_THREE_(array) \
    { (array)[0], (array)[1], (array)[2] }
SELV_INLINE selv_view selv_view_by_members_(const selv_view *v) {
    static_assert(sizeof *v == 200, "a new member of selv_view has to be copied here");
    const selv_view copy = {v->base,
                            v->origin,
                            SELV_THREE_(v->stride),
                            v->width,
                            v->mask,
                            SELV_THREE_(v->extent),
                            SELV_THREE_(v->global),
                            SELV_THREE_(v->whole),
                            SELV_THREE_(v->ghost),
                            v->record_size,
                            v->known,
                            v->table_shift,
                            v->many_boxes,
                            v->exclusive,
                            v->watched,
                            v->displaced,
                            {v->table[0], v->table[1]},
                            v->fault,
                            v->label,
                            v->serial,
                            v->word_sizes};
    return copy;
}
#define SELV_COPY_OF_VIEW_(view) selv_view_by_members_(&(view))
#else
#define SELV_COPY_OF_VIEW_(view) (view)
#endif

/* The same view, with its `known` and its record's size put in for the compiler to fold. */
SELV_INLINE selv_view selv_view_known_(selv_view v, const int32_t constants[2]) {
    v.base = SELV_IN_GLOBAL_MEMORY_(v.base);
    v.known = constants[0];
    v.record_size = constants[1];
    return v;
}

SELV_INLINE selv_view selv_view_of_box_(const selv_view *v, uint32_t box) {
    return SELV_COPY_OF_VIEW_(((const selv_view *)(const void *)v->base)[box]);
}

#ifdef SELV_BLOCK_CODE_
/* nvcc cannot tell that a pointer which it has loaded is to global memory, and would use slower accesses. */
SELV_ON_DEVICE_ void selv_enter_box_(selv_view *v, uint32_t box) {
    if (v->many_boxes) *v = selv_view_of_box_(v, box);
#if defined(__CUDA_ARCH__) && !defined(__clang__)
    size_t global;
    asm("cvta.to.global.u64 %0, %1;" : "=l"(global) : "l"(v->base));
    v->base = static_cast<char *>(__cvta_global_to_generic(global));
#endif
}
#endif

SELV_INLINE selv_spot_ selv_spot_at_(const selv_view *v, const selv_cursor_ *cursor, size_t known,
                                     size_t size, int32_t axes, int64_t i, int64_t j, int64_t k) {
    const selv_spot_ spot = {v,
                             cursor,
                             known ? (int32_t)known : v->known,
                             size < SELV_VECTOR_BYTES_ ? (int32_t)size : v->record_size,
                             axes,
                             i,
                             j,
                             k};
    return spot;
}
#define SELV_SPOT_(v, axes, i, j, k) \
    selv_spot_at_(&(v).view, &(v).cursor_, sizeof *(v).known_ - 1, sizeof *(v).type_, axes, i, j, k)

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

/* Keeps the first fault, and gives 0. It takes a copy, so that the caller's view can stay in registers. */
SELV_COLD_ int selv_note_fault_(const selv_view v, int64_t kind, int64_t first, int64_t second,
                                int64_t third) {
    selv_fault_ *const fault = v.fault;
    if (!selv_claim_fault_(fault, kind)) return 0;
    fault->numbers[0] = first;
    fault->numbers[1] = second;
    fault->numbers[2] = third;
    for (int a = 0; a < SELV_MAX_AXES; a++) {
        fault->lo[a] = -v.ghost[a];
        fault->hi[a] = v.extent[a] + v.ghost[a];
    }
    fault->record_size = v.record_size;
    fault->label = v.label;
    return 0;
}

SELV_INLINE int selv_is_stale_(const selv_view *v) {
    return SELV_CHECKED_ && v->serial && v->fault->stale[v->serial % SELV_STALE_SLOTS_] == v->serial;
}

SELV_INLINE uint64_t selv_stored_(const selv_view *v, int axis) {
    return (uint64_t)(v->extent[axis] + 2 * (int64_t)v->ghost[axis]);
}

SELV_INLINE int selv_outside_(const selv_view *v, int axis, int64_t index) {
    return (uint64_t)index + (uint64_t)v->ghost[axis] >= selv_stored_(v, axis);
}

/* An accessor may leave out an axis that stores a single cell. */
SELV_INLINE int selv_spot_fault_(const selv_spot_ at, int64_t offset, int64_t size) {
    const selv_view *const v = at.view;
    if (selv_is_stale_(v)) return SELV_FAULT_STALE_;
    if ((at.axes < 2 && selv_stored_(v, 1) > 1) || (at.axes < 3 && selv_stored_(v, 2) > 1))
        return SELV_FAULT_AXES_;
    if (selv_outside_(v, 0, at.i) || selv_outside_(v, 1, at.j) || selv_outside_(v, 2, at.k))
        return SELV_FAULT_INDEX_;
    if ((uint64_t)offset >= (uint64_t)at.record_size) return SELV_FAULT_MEMBER_;
    return v->word_sizes && v->word_sizes[offset] != size ? SELV_FAULT_UNLISTED_ : SELV_FAULT_NONE_;
}

#ifndef SELV_DEVICE_PASS_
/* It takes copies, for the same reason. */
SELV_COLD_ void selv_note_indexing_(selv_indexing_ *all, unsigned displaced, selv_cursor_ cursor, int64_t i,
                                    int64_t j, int64_t k) {
    const int64_t given[] = {i, j, k}, own[] = {cursor.i, cursor.j, cursor.k};
    uint32_t differed = 0, equal = 0;
    for (int pair = 0; pair < SELV_MAX_AXES * SELV_MAX_AXES; pair++) {
        const int a = pair % SELV_MAX_AXES, same = given[pair / SELV_MAX_AXES] == own[a];
        differed |= (uint32_t)!same << pair;
        equal |= (uint32_t)(same && own[a] && displaced >> a & 1) << pair;
    }
    __atomic_fetch_or(&all->differed, differed, __ATOMIC_RELAXED);
    __atomic_fetch_or(&all->twice, equal & __atomic_fetch_or(&all->once, equal, __ATOMIC_RELAXED),
                      __ATOMIC_RELAXED);
}
#endif

SELV_INLINE int selv_spot_valid_(const selv_spot_ at, int64_t offset, int64_t size) {
#ifndef SELV_DEVICE_PASS_
    if (at.view->watched)
        selv_note_indexing_(&at.view->fault->indexing[at.view->watched - 1], at.view->displaced, *at.cursor,
                            at.i, at.j, at.k);
#endif
    const int kind = selv_spot_fault_(at, offset, size);
    const int64_t first = kind == SELV_FAULT_INDEX_ ? at.i : kind == SELV_FAULT_AXES_ ? at.axes : offset;
    return !kind || selv_note_fault_(*at.view, kind, first, at.j, at.k);
}

/* Whether a row, or an inner array, is one of `count`. */
SELV_INLINE int selv_has_row_(const selv_view *v, int64_t row, int64_t count) {
    if (!SELV_CHECKS_(v->known)) return 1;
    const int kind = selv_is_stale_(v)                  ? SELV_FAULT_STALE_
                     : (uint64_t)row >= (uint64_t)count ? SELV_FAULT_ROW_
                                                        : SELV_FAULT_NONE_;
    return !kind || selv_note_fault_(*v, kind, row, count, 0);
}

SELV_INLINE char *selv_any_address_(const selv_spot_ at, int64_t offset, int64_t size) {
    const selv_view *const v = at.view;
#ifdef SELV_DEVICE_PASS_
    const selv_place_ *const table = v->table[1];
#else
    const selv_place_ *const table = v->table[0];
#endif
    if (table) {
        const selv_place_ *const place = &table[offset >> v->table_shift];
        return place->base + at.i * place->stride[0] + at.j * place->stride[1] + at.k * place->stride[2];
    }
    const int64_t n = v->origin + at.i * v->stride[0] + at.j * v->stride[1] + at.k * v->stride[2];
    return v->base + (n & ~v->mask) * at.record_size + offset * v->width + (n & v->mask) * size;
}

/* Whether the compiler can see that this is the kernel's own index. */
#ifndef SELV_DEVICE_PASS_
SELV_INLINE int selv_at_cursor_(const selv_spot_ at) {
    if (!(at.known & SELV_IN_TILE_)) return 0;
    const int64_t apart = (at.i ^ at.cursor->i) | (at.j ^ at.cursor->j) | (at.k ^ at.cursor->k);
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
    char *const base = at.view->base;
    const int64_t n = row + at.i, tile_size = (int64_t)SELV_TILE * at.record_size;
#ifdef SELV_DEVICE_PASS_
    /* With the view's mask, in place of a constant, scalars of all sizes share one lane. */
    if (at.known & SELV_WIDE_)
        return selv_step_(base + (n >> SELV_TILE_BITS_) * tile_size, n & at.view->mask, size);
    const uint32_t narrow = (uint32_t)row + (uint32_t)at.i;
    return selv_step_(base + (narrow >> SELV_TILE_BITS_) * tile_size, narrow & (uint32_t)at.view->mask, size);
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
    const selv_view *const v = at.view;
    const int64_t lane = v->mask || at.known & SELV_WHOLE_TILE_ ? size : at.record_size;
    const int64_t gap = v->mask > 0 ? SELV_TILE * (at.record_size - size) : 0;
    char *const start = v->base + (offset * v->width + row * lane);
    if (at.known & SELV_UNTILED_) return start + at.i * lane;
    if (selv_at_cursor_(at)) return start + ((row + at.cursor->first) >> SELV_TILE_BITS_) * gap + at.i * lane;
    return start + (at.i * lane + (int64_t)((uint64_t)(row + at.i) >> SELV_TILE_BITS_) * gap);
}
#endif

SELV_INLINE void *selv_address_(const selv_spot_ at, int64_t offset, int64_t size) {
    const selv_view *const v = at.view;
    if (SELV_CHECKS_(at.known) && !selv_spot_valid_(at, offset, size)) return &v->fault->spare;
    const int layout = at.known & SELV_LAYOUT_BITS_;
    if (!layout && !(at.known & SELV_MIXED_)) return selv_any_address_(at, offset, size);
    const int64_t row = at.known & SELV_WIDE_ ? v->origin + at.j * v->stride[1] + at.k * v->stride[2]
                                              : (int32_t)v->origin + (int32_t)at.j * (int32_t)v->stride[1] +
                                                    (int32_t)at.k * (int32_t)v->stride[2];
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
SELV_INLINE int selv_tiling_(const selv_view *v) {
    const int64_t steps =
        (selv_stored_(v, 1) > 1 ? v->stride[1] : 0) | (selv_stored_(v, 2) > 1 ? v->stride[2] : 0);
    if (v->mask <= 0) return v->mask ? 0 : SELV_HAS_STRUCTS_;
    return steps % SELV_TILE ? SELV_HAS_TILES_ | SELV_HAS_LOOSE_ROWS_ : SELV_HAS_TILES_;
}

/* Shortens a run along axis 0 so that it stays in one tile. */
SELV_INLINE int64_t selv_run_in_tile_(const selv_view *v, int64_t i, int64_t j, int64_t k, int64_t run) {
    if (v->mask <= 0) return run;
    const int64_t left =
        SELV_TILE - ((v->origin + i + j * v->stride[1] + k * v->stride[2]) & (SELV_TILE - 1));
    return left < run ? left : run;
}

/* After its last inner array a nested one stores the view of an empty one. */
SELV_INLINE int64_t selv_inner_(const selv_view *v, int64_t i) {
    return selv_has_row_(v, i, v->extent[0]) ? i : v->extent[0];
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
    if (SELV_CHECKS_(v->known)) {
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
