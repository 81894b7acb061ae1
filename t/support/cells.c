#include "cells.h"

static selv_space last_space(void) {
    return ctx_info.managed ? SELV_SPACE_MANAGED : SELV_SPACE_DEVICE;
}

form next_form(form now) {
    if (now.layout < SELV_AOSOA) return (form){now.layout + 1, now.space};
    return (form){SELV_AOS, now.space < last_space() ? usable(now.space + 1) : SELV_SPACE_DEFAULT};
}

form random_form(uint64_t *seed) {
    const selv_layout layout = (selv_layout)draw(seed, SELV_AOS, SELV_AOSOA);
    return (form){layout, usable((selv_space)draw(seed, SELV_SPACE_HOST, last_space()))};
}

cell cell_of(int64_t number) {
    cell c;
    memset(&c, 0, sizeof c);
    if (!number) return c;
    uint64_t seed = (uint64_t)number;
    c.id = number;
    c.flag = (uint8_t)draw(&seed, 0, 255);
    c.rho = (double)draw(&seed, -1000, 1000) / 8;
    for (int n = 0; n < 3; n++) c.u[n] = (double)draw(&seed, -1000000, 1000000) / 7;
    for (int n = 0; n < 6; n++) c.tensor[n / 3][n % 3] = (int16_t)draw(&seed, -30000, 30000);
    for (int n = 0; n < 2; n++)
        c.corner[n] = (point){(float)draw(&seed, -50, 50), (float)draw(&seed, -999, 999) / 4};
    return c;
}

bool same_cell(const cell *a, const cell *b) {
    bool same = a->id == b->id && a->flag == b->flag && a->rho == b->rho &&
                memcmp(a->tensor, b->tensor, sizeof a->tensor) == 0;
    for (int n = 0; n < 3; n++) same &= a->u[n] == b->u[n];
    for (int n = 0; n < 2; n++) same &= a->corner[n].x == b->corner[n].x && a->corner[n].y == b->corner[n].y;
    return same;
}

bool is_cell(const cell *c, int64_t number) {
    const cell wanted = cell_of(number);
    return same_cell(c, &wanted);
}

cell *cells_from(int64_t first, int64_t count) {
    cell *const cells = t_calloc((size_t)count, sizeof *cells);
    for (int64_t n = 0; n < count; n++) cells[n] = cell_of(first + n);
    return cells;
}

selv_array *line_of(form as, int64_t first, int64_t count) {
    cell *const cells = cells_from(first, count);
    selv_array *array = NULL;
    must(selv_array_create(ctx,
                           &SELV_ARRAY(.record = &cell_record, .extent = {count}, .layout = as.layout,
                                       .space = as.space, .structs = cells),
                           &array));
    free(cells);
    return array;
}

selv_array_info about(const selv_array *array) {
    selv_array_info info = SELV_INIT(selv_array_info);
    must(selv_array_query(array, &info));
    return info;
}

int64_t length_of(const selv_array *array) {
    const selv_box owned = selv_array_owned(array).box;
    return owned.hi[0] * owned.hi[1] * owned.hi[2];
}

cell *cells_in(const selv_array *array) {
    cell *const cells = t_calloc((size_t)length_of(array), sizeof *cells);
    must(selv_array_export(array, NULL, cells, stream));
    return cells;
}

bool holds_line(const selv_array *array, int64_t first, int64_t count) {
    cell *const cells = cells_in(array);
    bool holds = length_of(array) == count;
    for (int64_t n = 0; holds && n < count; n++) holds = is_cell(&cells[n], first + n);
    free(cells);
    return holds;
}

int64_t cells_between(int from, int to) {
    return (from + 2 * to) % 4;
}

selv_jagged *rows_between(form as, bool outgoing) {
    int64_t sizes[8];
    const void *contents[8];
    selv_jagged *jagged = NULL;
    for (int other = 0; other < ranks; other++) {
        sizes[other] = outgoing ? cells_between(rank, other) : cells_between(other, rank);
        contents[other] = cells_from(outgoing ? 100 * rank + 10 * other + 1 : 5000, 4);
    }
    must(selv_jagged_create(ctx, &SELV_ROWS(.count = ranks, .sizes = sizes, .row_structs = contents),
                            &SELV_ARRAY(.record = &cell_record, .layout = as.layout, .space = as.space),
                            &jagged));
    for (int other = 0; other < ranks; other++) free((void *)contents[other]);
    return jagged;
}
