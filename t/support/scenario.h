/* A random halo problem, and the answer to it, worked out one cell at a time without the library's plans. */
#ifndef T_SUPPORT_SCENARIO_H
#define T_SUPPORT_SCENARIO_H

#include "random_grid.h"

enum { MOST_ARRAYS = 14, MOST_SCALARS = 9, MOST_PICKS = 6 };

typedef struct scalar {
    selv_type type;
    size_t offset, size;
    selv_sides sides; /* on which it is wanted */
} scalar;

typedef struct subject {
    int scalars, staggered[3];
    size_t record_size;
    scalar of[MOST_SCALARS];
    selv_array *array, *twin;
} subject;

typedef struct scenario {
    int rank, ranks, low[3], high[3], count;
    random_grid on;
    selv_sides sides;
    selv_op reverse;
    selv_plan *plan;
    subject subjects[MOST_ARRAYS];
    selv_pick picks[MOST_PICKS];
    size_t pick_count;
} scenario;

/* Collective. The same seed gives the ranks the same problem, with layouts and ghosts of their own. */
void scenario_draw(scenario *s, uint64_t seed, selv_context *context, MPI_Comm comm);
void scenario_release(scenario *s);

/* All the stored cells of one of this rank's boxes as structs, before an exchange or after it. The caller
 * frees them. */
char *scenario_values(const scenario *s, int array, int box, uint64_t round, bool after, size_t *cells);

#endif
