/* The planner's middle form: loop nests in 64 bits, on their way from pieces to segments. */
#ifndef SELVI_MOVE_NEST_H
#define SELVI_MOVE_NEST_H

#include "move/mover.h"

/* Until the loops are ordered they are the axes, and then these. */
enum { SELVI_DIM_SCALARS = SELV_MAX_AXES, SELVI_DIM_PAIR, SELVI_NEST_DIMS };

/* As selvi_segment_operand. Unless it has a gap, the whole position is in `start`. */
typedef struct selvi_nest_operand {
    uint32_t slot;
    bool loose;
    int64_t offset, start, gap, stride[SELVI_NEST_DIMS];
} selvi_nest_operand;

/* Its operands follow each other in the list: the destination, then the sources. */
typedef struct selvi_nest {
    selv_type type;
    int size;
    int64_t count[SELVI_NEST_DIMS];
    size_t first_operand, operands;
    size_t lead; /* the operand, 0 or 1, whose order in memory the loops follow */
    uint32_t group;
    bool transposes; /* only with one source */
} selvi_nest;

typedef struct selvi_nests {
    SELVI_LIST(selvi_nest) nests;
    SELVI_LIST(selvi_nest_operand) operands;
} selvi_nests;

/* Adds the nests for `box`, which lies in each of the pieces; they share a destination. */
selv_status selvi_nests_add(selvi_nests *plan, const selv_box *box, const selvi_piece *const *pieces,
                            size_t count);

/* Cuts overlapping pieces into boxes that each have one list of sources, and adds those. */
selv_status selvi_nests_add_combined(selvi_nests *plan, const selvi_pieces *pieces);

/* Joins the two faces across the fastest axis, whose rows share sectors and cache lines, into one nest. */
selv_status selvi_nests_pair(selvi_nests *plan);

/* Exchanges the loop `d` with the one inside it. */
void selvi_nest_swap(selvi_nest *nest, selvi_nest_operand *operands, int d);

/* Orders and merges the loops. With `widen`, moves words of up to 16 bytes where alignment allows. */
void selvi_nest_simplify(selvi_nest *nest, selvi_nest_operand *operands, bool widen);

/* A transposition takes so many turns of the loop that is fastest for the leading operand, then all of the
 * one that is fastest for the other, and so on. Both then use whole cache lines. */
enum { SELVI_NEST_TILE = 8 };

/* For a simplified nest: the former loop, or -1 if there is nothing to gain. */
int selvi_nest_loop_to_tile(const selvi_nest *nest, const selvi_nest_operand *operands);

/* The loop's count is a multiple of the tile. */
void selvi_nest_tile(selvi_nest *nest, selvi_nest_operand *operands, int d);

#endif
