#include "scenario.h"

static const size_t type_sizes[] = {0, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8};

int side_toward(const int direction[AXES]) {
    int side = 0;
    for (int a = AXES - 1; a >= 0; a--) side = 3 * side + direction[a] + 1;
    return side;
}

static named_sides draw_sides(uint64_t *seed, int axes) {
    const int axis = (int)draw(seed, 0, axes > 3 ? axes - 1 : 2), kind = (int)draw(seed, 0, 8);
    named_sides it = {.mask = kind == 0 ? SELV_SIDES_FACES : kind == 1 ? SELV_SIDES_AXIS(axis) : 0};
    if (axes <= 3 && kind == 2) it.mask = SELV_SIDES_TOWARD(axis, 1);
    if (axes <= 3 && kind == 3) it.mask = (selv_sides)draw(seed, 1, (1 << 27) - 1);
    if (kind == 4 || (axes > 3 && kind == 3)) it.count = (size_t)draw(seed, 1, MOST_OFFSETS);
    for (size_t n = 0; n < it.count; n++) {
        for (int a = 0; a < axes; a++)
            it.offsets[n][a] = draw(seed, 0, 2) ? 0 : (int)draw(seed, 0, 1) * 2 - 1;
    }
    return it;
}

/* A mask of more than three axes has the two faces of an axis or neither. */
static bool mask_has(selv_sides mask, const int64_t at[AXES]) {
    int moved = 0, axis = 0;
    for (int a = 0; a < AXES; a++) moved += at[a] != 0, axis = at[a] ? a : axis;
    return axis < 3 ? mask & SELV_SIDE(at[0], at[1], at[2]) : moved == 1 && mask & SELV_SIDES_AXIS(axis);
}

static void spell_out(const named_sides *given, side_set *sides) {
    const selv_box all = {{-1, -1, -1, -1, -1, -1}, {2, 2, 2, 2, 2, 2}};
    for (size_t side = 0; side < SIDES; side++) {
        int64_t at[AXES];
        index_of(&all, side, at);
        sides->has[side] |= side == SIDES / 2 || (!given->mask && !given->count) || mask_has(given->mask, at);
    }
    for (size_t n = 0; n < given->count; n++) sides->has[side_toward(given->offsets[n])] = true;
}

/* A listed offset has to have a width, and that of a pick has to be one of the plan's. */
static void keep_within(const scenario *s, named_sides *sides, bool of_pick) {
    for (size_t n = 0; n < sides->count; n++) {
        int *const offset = sides->offsets[n];
        for (int a = 0; a < AXES; a++) offset[a] *= (offset[a] < 0 ? s->low : s->high)[a] > 0;
        if (of_pick && !s->sides.has[side_toward(offset)]) memset(offset, 0, sizeof(selv_offset));
    }
}

static bool has_side_with_width(const scenario *s) {
    const selv_box all = {{-1, -1, -1, -1, -1, -1}, {2, 2, 2, 2, 2, 2}};
    for (size_t side = 0; side < SIDES; side++) {
        int64_t at[AXES];
        index_of(&all, side, at);
        for (int a = 0; s->sides.has[side] && a < AXES; a++) {
            if (at[a] && (at[a] < 0 ? s->low : s->high)[a]) return true;
        }
    }
    return false;
}

static void draw_plan(uint64_t *seed, scenario *s) {
    /* With many axes, chance alone would hardly ever give ghosts that lie beyond the box on all of them. */
    const bool with_corners = s->on.axes > 3 && !draw(seed, 0, 2);
    named_sides sides = with_corners ? (named_sides){0} : draw_sides(seed, s->on.axes);
    selv_halo_options options = SELV_HALO(.sides = sides.mask, .offsets = sides.count ? sides.offsets : NULL,
                                          .offset_count = sides.count);
    for (int a = 0; a < s->on.axes; a++) {
        const bool even = draw(seed, 0, 1);
        s->low[a] = with_corners ? 1 : draw_layers(seed, &s->on, 4);
        s->high[a] = even ? s->low[a] : draw_layers(seed, &s->on, 3);
        *(even ? &options.width[a] : &options.low[a]) = s->low[a];
        if (!even) options.high[a] = s->high[a];
    }
    keep_within(s, &sides, false);
    s->sides = (side_set){0};
    spell_out(&sides, &s->sides);
    if ((s->on.axes > 3 || sides.count) && !has_side_with_width(s)) {
        draw_plan(seed, s); /* an exchange would refuse this one */
        return;
    }
    s->all_sides = !sides.mask && !sides.count;
    s->listed = sides.count;
    must(selv_plan_create_halo(s->on.grid, &options, &s->plan));
}

static void draw_subject(uint64_t *seed, const scenario *s, subject *one) {
    uint64_t own = hash(*seed, (uint64_t)s->rank);
    selv_field fields[3];
    selv_record record = {
        .name = "drawn", .field_count = (size_t)draw(seed, 1, s->count > 3 ? 1 : 3), .fields = fields};
    size_t widest = 1;
    for (size_t f = 0; f < record.field_count; f++) {
        const selv_type type =
            draw(seed, 0, 1) ? SELV_TYPE_F64 : (selv_type)draw(seed, SELV_TYPE_F32, SELV_TYPE_U64);
        const size_t size = type_sizes[type], length = (size_t)draw(seed, 1, 3);
        record.size = (record.size + size - 1) / size * size;
        fields[f] = (selv_field){"f", type, record.size, length * size, NULL};
        for (size_t n = 0; n < length; n++, record.size += size)
            one->of[one->scalars++] = (scalar){type, record.size, size, {{0}}};
        if (size > widest) widest = size;
    }
    one->record_size = record.size = (record.size + widest - 1) / widest * widest;
    selv_array_options options =
        SELV_ARRAY(.record = &record, .layout = (selv_layout)draw(&own, SELV_AOS, SELV_AOSOA),
                   .space = draw(&own, 0, 9) ? SELV_SPACE_DEVICE : pinned_or(SELV_SPACE_DEVICE));
    bool has_width = false;
    for (int a = 0; a < s->on.axes; a++) {
        options.ghost[a] = (s->low[a] > s->high[a] ? s->low[a] : s->high[a]) + draw_layers(&own, &s->on, 1);
        options.staggered[a] = one->staggered[a] = draw(seed, 0, 4) == 0;
        has_width |= s->low[a] || s->high[a];
    }
    /* A plan without a width is valid only for staggered arrays. */
    if (!has_width) options.staggered[0] = one->staggered[0] = 1;
    must(selv_grid_array_create(s->on.grid, &options, &one->array));
    must(selv_array_clone(one->array, NULL, &one->twin));
}

static void draw_picks(uint64_t *seed, scenario *s) {
    bool picked[MOST_ARRAYS] = {false};
    s->pick_count = draw(seed, 0, 1) ? 0 : (size_t)draw(seed, 1, MOST_PICKS);
    for (size_t p = 0; p < s->pick_count; p++) {
        const size_t array = (size_t)draw(seed, 0, s->count - 1);
        subject *const one = &s->subjects[array];
        const int first = (int)draw(seed, 0, one->scalars - 1),
                  last = (int)draw(seed, first, one->scalars - 1);
        const size_t offset = one->of[first].offset;
        s->picked_sides[p] = draw_sides(seed, s->on.axes);
        keep_within(s, &s->picked_sides[p], true);
        const named_sides *const sides = &s->picked_sides[p];
        s->picks[p] =
            (selv_pick){array, selv_member_at(offset, one->of[last].offset + one->of[last].size - offset),
                        sides->mask, sides->count ? sides->offsets : NULL, sides->count};
        for (int n = first; n <= last; n++) spell_out(sides, &one->of[n].sides);
        picked[array] = true;
    }
    for (int array = 0; array < s->count; array++) {
        for (int n = 0; !picked[array] && n < s->subjects[array].scalars; n++)
            memset(&s->subjects[array].of[n].sides, true, sizeof(side_set));
    }
}

void scenario_draw(scenario *s, uint64_t seed, uint64_t trial, selv_context *context, MPI_Comm comm) {
    *s = (scenario){0};
    MPI_Comm_rank(comm, &s->rank);
    MPI_Comm_size(comm, &s->ranks);
    s->on = shape_of_trial(&seed, trial);
    random_division(&seed, &s->on, context, comm);
    draw_plan(&seed, s);
    s->reverse = draw(&seed, 0, 2) ? SELV_OP_REPLACE : (selv_op)draw(&seed, SELV_OP_SUM, SELV_OP_MAX);
    s->count = s->on.axes > 3 ? 1 : draw(&seed, 0, 19) ? (int)draw(&seed, 1, 3) : MOST_ARRAYS;
    for (int array = 0; array < s->count; array++) draw_subject(&seed, s, &s->subjects[array]);
    draw_picks(&seed, s);
}

void scenario_release(scenario *s) {
    must(selv_grid_destroy(s->on.grid));
    must(selv_plan_destroy(s->plan));
    for (int array = 0; array < s->count; array++) {
        must(selv_array_release(s->subjects[array].array));
        must(selv_array_release(s->subjects[array].twin));
    }
}
