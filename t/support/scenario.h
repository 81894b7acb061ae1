/* A random halo problem, and the answer to it, worked out one cell at a time without the library's plans. */
#ifndef T_SUPPORT_SCENARIO_H
#define T_SUPPORT_SCENARIO_H

#include "random_grid.h"

enum { MOST_ARRAYS = 14, MOST_SCALARS = 9, MOST_PICKS = 6 };

/* A side's number has its direction on each axis, plus 1, as a digit in base 3. */
enum { SIDES = 729, MOST_OFFSETS = 40 };

typedef struct side_set {
    bool has[SIDES];
} side_set;

int side_toward(const int direction[AXES]);

/* As the library is given a set. */
typedef struct named_sides {
    selv_sides mask;
    selv_offset offsets[MOST_OFFSETS];
    size_t count;
} named_sides;

typedef struct scalar {
    selv_type type;
    size_t offset, size;
    side_set sides; /* on which it is wanted */
} scalar;

typedef struct subject {
    int scalars, staggered[AXES];
    size_t record_size;
    scalar of[MOST_SCALARS];
    selv_array *array, *twin;
} subject;

typedef struct scenario {
    int rank, ranks, low[AXES], high[AXES], count;
    random_grid on;
    side_set sides;
    bool all_sides, listed;
    named_sides picked_sides[MOST_PICKS];
    selv_op reverse;
    selv_plan *plan;
    subject subjects[MOST_ARRAYS];
    selv_pick picks[MOST_PICKS];
    size_t pick_count;
} scenario;

/* Collective. The same seed gives the ranks the same problem, with layouts and ghosts of their own. */
void scenario_draw(scenario *s, uint64_t seed, uint64_t trial, selv_context *context, MPI_Comm comm);
void scenario_release(scenario *s);

/* All the stored cells of one of this rank's boxes as structs, before an exchange or after it. The caller
 * frees them. */
char *scenario_values(const scenario *s, int array, int box, uint64_t round, bool after, size_t *cells);

#endif
