#include "scenario.h"

/* One stored point of one box. */
typedef struct spot {
    int box;
    int64_t local[AXES], global[AXES]; /* the latter wrapped */
    bool owned;
    int side; /* -1 unless the plan links it to an owner */
} spot;

static spot spot_at(const scenario *s, const subject *one, int r, const int64_t local[AXES]) {
    const selv_box *const box = &s->on.boxes[r].cells;
    spot at = {r, {0}, {0}, box_owns(&s->on, r, local, one->staggered), -1};
    memcpy(at.local, local, sizeof at.local);
    int towards[AXES];
    bool linked = true;
    for (int a = 0; a < AXES; a++) {
        const int64_t cells = box->hi[a] - box->lo[a], points = cells + one->staggered[a],
                      global = box->lo[a] + local[a];
        at.global[a] =
            s->on.periodic[a] ? (global % s->on.extent[a] + s->on.extent[a]) % s->on.extent[a] : global;
        towards[a] = local[a] < 0 ? -1 : local[a] >= points;
        linked &= local[a] >= -s->low[a] && local[a] < points + s->high[a];
        linked &= at.global[a] >= 0 && at.global[a] < s->on.extent[a] + one->staggered[a];
    }
    if (linked && !at.owned && s->sides.has[side_toward(towards)] &&
        box_with(&s->on, at.global, one->staggered, NULL) >= 0)
        at.side = side_toward(towards);
    return at;
}

/* Whole numbers, small enough that sums are exact in a float. */
static int64_t value_of(const spot *at, bool as_owner, int n, uint64_t round) {
    const int64_t *const index = as_owner ? at->global : at->local;
    uint64_t mixed = hash(round, (uint64_t)n + (as_owner ? 0 : 100 * (1 + (uint64_t)at->box)));
    for (int a = 0; a < AXES; a++) mixed = hash(mixed, (uint64_t)index[a]);
    return (int64_t)(mixed % 8001) - 4000;
}

#define COMBINE(code, Type)                                                                \
    case code: {                                                                           \
        Type a, b = (Type)value;                                                           \
        memcpy(&a, place, sizeof a);                                                       \
        a = op == SELV_OP_SUM                                              ? (Type)(a + b) \
            : op == SELV_OP_REPLACE || (op == SELV_OP_MIN ? b < a : b > a) ? b             \
                                                                           : a;            \
        memcpy(place, &a, sizeof a);                                                       \
        break;                                                                             \
    }

static void put(char *element, const scalar *which, selv_op op, int64_t value) {
    char *const place = element + which->offset;
    switch (which->type) {
        COMBINE(SELV_TYPE_F32, float)
        COMBINE(SELV_TYPE_F64, double)
        COMBINE(SELV_TYPE_I8, int8_t)
        COMBINE(SELV_TYPE_I16, int16_t)
        COMBINE(SELV_TYPE_I32, int32_t)
        COMBINE(SELV_TYPE_I64, int64_t)
        COMBINE(SELV_TYPE_U8, uint8_t)
        COMBINE(SELV_TYPE_U16, uint16_t)
        COMBINE(SELV_TYPE_U32, uint32_t)
        COMBINE(SELV_TYPE_U64, uint64_t)
    default: break;
    }
}

/* Whether a box's index lands on a point of ours along one axis. */
static bool may_mirror(const scenario *s, int ours, int r, int a, int64_t index) {
    const selv_box *const box = &s->on.boxes[ours].cells;
    const int64_t apart = s->on.boxes[r].cells.lo[a] + index - box->lo[a], extent = s->on.extent[a];
    return (uint64_t)(s->on.periodic[a] ? (apart % extent + extent) % extent : apart) <=
           (uint64_t)(box->hi[a] - box->lo[a]);
}

static void fold_point(const scenario *s, const subject *one, int ours, const spot *ghost, uint64_t round,
                       const selv_box *stored, char *values) {
    int64_t index[AXES], target = 0;
    if (ghost->side < 0 || box_with(&s->on, ghost->global, one->staggered, index) != ours) return;
    for (int a = AXES - 1; a >= 0; a--)
        target = target * (stored->hi[a] - stored->lo[a]) + index[a] - stored->lo[a];
    for (int n = 0; n < one->scalars; n++) {
        if (one->of[n].sides.has[ghost->side])
            put(values + (size_t)target * one->record_size, &one->of[n], s->reverse,
                value_of(ghost, false, n, round));
    }
}

/* Folds each ghost of the box r that mirrors one of our cells into it. `at` has the axes above `a`. */
static void fold_box(const scenario *s, const subject *one, int ours, int r, uint64_t round,
                     const selv_box *stored, char *values, int a, int64_t at[AXES]) {
    if (a < 0) {
        const spot ghost = spot_at(s, one, r, at);
        fold_point(s, one, ours, &ghost, round, stored, values);
        return;
    }
    const selv_box *const cells = &s->on.boxes[r].cells;
    for (at[a] = -s->low[a]; at[a] < cells->hi[a] - cells->lo[a] + one->staggered[a] + s->high[a]; at[a]++) {
        if (may_mirror(s, ours, r, a, at[a])) fold_box(s, one, ours, r, round, stored, values, a - 1, at);
    }
}

char *scenario_values(const scenario *s, int array, int box, uint64_t round, bool after, size_t *cells) {
    const subject *const one = &s->subjects[array];
    const selv_box stored = stored_in(one->array, box);
    const int ours = s->on.own[box];
    char *const values = t_calloc(*cells = cells_of(&stored), one->record_size);
    round = hash(round, (uint64_t)array);
    for (size_t cell = 0; cell < *cells; cell++) {
        int64_t index[AXES];
        index_of(&stored, cell, index);
        const spot at = spot_at(s, one, ours, index);
        for (int n = 0; n < one->scalars; n++) {
            const bool filled = after && !s->reverse && at.side >= 0 && one->of[n].sides.has[at.side];
            put(values + cell * one->record_size, &one->of[n], SELV_OP_REPLACE,
                value_of(&at, at.owned || filled, n, round));
        }
    }
    for (int r = 0; after && s->reverse && r < s->on.count; r++)
        fold_box(s, one, ours, r, round, &stored, values, s->on.axes - 1, (int64_t[AXES]){0});
    return values;
}
