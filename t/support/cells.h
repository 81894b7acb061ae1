/* Cells made from a number, and arrays of them in each layout and space. */
#ifndef T_SUPPORT_CELLS_H
#define T_SUPPORT_CELLS_H

#include "kernels.h"
#include "tap.h"

typedef struct form {
    selv_layout layout;
    selv_space space;
} form;

/* `name` is each layout in each space that the back end has. */
#define EACH_FORM(name) for (form name = {SELV_AOS, SELV_SPACE_HOST}; name.space; name = next_form(name))
form next_form(form now);
form random_form(uint64_t *seed);

/* The number 0 gives zeros, and any other is the cell's id. */
cell cell_of(int64_t number);
bool same_cell(const cell *a, const cell *b);
bool is_cell(const cell *c, int64_t number);

/* `count` cells numbered from `first`; the caller frees them. */
cell *cells_from(int64_t first, int64_t count);
selv_array *line_of(form as, int64_t first, int64_t count);

/* The owned cells, which the caller frees. */
cell *cells_in(const selv_array *array);
bool holds_line(const selv_array *array, int64_t first, int64_t count);

/* For an all-to-all of up to 8 ranks: a row for each, with the cells that go to it, or with room for those
 * that come. */
int64_t cells_between(int from, int to);
selv_jagged *rows_between(form as, bool outgoing);

selv_array_info about(const selv_array *array);
int64_t length_of(const selv_array *array);

#endif
