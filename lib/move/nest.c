#include "move/nest.h"

#include <string.h>

enum { WIDEST_WORD = 16, WIDEST_PAIRED_FACE = 8 };

static selvi_nest_operand operand_of(const selvi_piece *piece, const selvi_slot_column *side,
                                     const selv_box *box, int scalar) {
    const int64_t size = selvi_type_size(piece->run.type), lane = side->column.lane / size;
    const int64_t offset = side->offset + scalar * side->column.step;
    selvi_nest_operand operand = {
        .slot = side->slot, .loose = side->loose, .start = side->column.first * lane};
    SELVI_EACH_AXIS(a) {
        operand.stride[a] = side->column.stride[a] * lane;
        operand.start += (box->lo[a] - piece->box.lo[a]) * operand.stride[a];
    }
    if (selvi_column_is_tiled(&side->column)) {
        operand.offset = offset;
        operand.gap = side->column.tile / size - SELV_TILE;
    } else {
        operand.start += offset / size;
        operand.stride[SELVI_DIM_SCALARS] = side->column.step / size;
    }
    return operand;
}

selv_status selvi_nests_add(selvi_nests *plan, const selv_box *box, const selvi_piece *const *pieces,
                            size_t count) {
    const selvi_piece *const first = pieces[0];
    bool tiled = selvi_column_is_tiled(&first->to.column);
    for (size_t p = 0; p < count; p++) tiled |= selvi_column_is_tiled(&pieces[p]->from.column);
    selvi_nest nest = {.type = first->run.type,
                       .size = selvi_type_size(first->run.type),
                       .operands = count + 1,
                       .lead = first->to.packed,
                       .group = first->group,
                       .transposes = first->transposes && count == 1};
    SELVI_EACH_AXIS(a) nest.count[a] = box->hi[a] - box->lo[a];
    /* In tiles the scalars are not a constant number of positions apart, so each gets a nest. */
    nest.count[SELVI_DIM_SCALARS] = tiled ? 1 : first->run.count;
    nest.count[SELVI_DIM_PAIR] = 1;
    selv_status status = SELV_OK;
    for (int scalar = 0; !status && scalar < (tiled ? first->run.count : 1); scalar++) {
        nest.first_operand = plan->operands.count;
        status = SELVI_PUSH(&plan->operands, operand_of(first, &first->to, box, scalar));
        for (size_t p = 0; !status && p < count; p++)
            status = SELVI_PUSH(&plan->operands, operand_of(pieces[p], &pieces[p]->from, box, scalar));
        if (!status) status = SELVI_PUSH(&plan->nests, nest);
    }
    return status;
}

/* Two nests can pair if they are alike in everything but where they start. */
typedef struct face {
    int64_t key[2 + SELVI_NEST_DIMS + 2 * (3 + SELVI_NEST_DIMS)];
    int64_t start;
    selvi_nest *nest;
} face;

static face face_of(selvi_nest *nest, const selvi_nest_operand *operands) {
    face made = {.key = {nest->type, (int64_t)nest->lead}, .start = operands[nest->lead].start, .nest = nest};
    int64_t *key = made.key + 2;
    for (int d = 0; d < SELVI_NEST_DIMS; d++) *key++ = nest->count[d];
    for (const selvi_nest_operand *operand = operands; operand < operands + 2; operand++) {
        *key++ = operand->slot;
        *key++ = operand->offset;
        *key++ = operand->gap;
        for (int d = 0; d < SELVI_NEST_DIMS; d++) *key++ = operand->stride[d];
    }
    return made;
}

static int by_key_then_start(const void *left, const void *right) {
    const face *const a = left, *const b = right;
    const int order = memcmp(a->key, b->key, sizeof a->key);
    return order ? order : SELVI_ORDER(a->start, b->start);
}

static bool pair_up(selvi_nests *plan, const face *low, const face *high) {
    selvi_nest_operand *const ours = &plan->operands.at[low->nest->first_operand];
    const selvi_nest_operand *const theirs = &plan->operands.at[high->nest->first_operand];
    if (memcmp(low->key, high->key, sizeof low->key) != 0) return false;
    if (high->start - low->start >= ours[low->nest->lead].stride[1]) return false;
    for (int t = 0; t < 2; t++) ours[t].stride[SELVI_DIM_PAIR] = theirs[t].start - ours[t].start;
    low->nest->count[SELVI_DIM_PAIR] = 2;
    high->nest->operands = 0;
    return true;
}

selv_status selvi_nests_pair(selvi_nests *plan) {
    face *faces = NULL;
    size_t count = 0, kept = 0;
    if (SELVI_NEW(faces, plan->nests.count)) return SELV_ERR_MEMORY;
    SELVI_EACH(nest, &plan->nests) {
        if (nest->operands == 2 && nest->count[0] <= WIDEST_PAIRED_FACE)
            faces[count++] = face_of(nest, &plan->operands.at[nest->first_operand]);
    }
    qsort(faces, count, sizeof *faces, by_key_then_start);
    for (size_t f = 0; f + 1 < count; f++) f += pair_up(plan, &faces[f], &faces[f + 1]);
    SELVI_EACH(nest, &plan->nests) {
        if (nest->operands) plan->nests.at[kept++] = *nest;
    }
    plan->nests.count = kept;
    free(faces);
    return SELV_OK;
}

static void swap(int64_t *pair) {
    const int64_t first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

void selvi_nest_swap(selvi_nest *nest, selvi_nest_operand *operands, int d) {
    swap(&nest->count[d - 1]);
    for (size_t t = 0; t < nest->operands; t++) swap(&operands[t].stride[d - 1]);
}

/* Loops of one turn go outermost. */
static int64_t rank_of(const selvi_nest *nest, const selvi_nest_operand *operands, int d) {
    return nest->count[d] == 1 ? INT64_MAX : llabs(operands[nest->lead].stride[d]);
}

static void order_loops(selvi_nest *nest, selvi_nest_operand *operands) {
    for (int next = 1; next < SELVI_NEST_DIMS; next++) {
        for (int d = next; d > 0 && rank_of(nest, operands, d) < rank_of(nest, operands, d - 1); d--)
            selvi_nest_swap(nest, operands, d);
    }
}

static bool merge_one(selvi_nest *nest, const selvi_nest_operand *operands) {
    for (int d = 0; d + 1 < SELVI_NEST_DIMS && nest->count[d + 1] > 1; d++) {
        bool continues = true;
        for (size_t t = 0; t < nest->operands; t++)
            continues &= operands[t].stride[d + 1] == operands[t].stride[d] * nest->count[d];
        if (!continues) continue;
        nest->count[d] *= nest->count[d + 1];
        nest->count[d + 1] = 1;
        return true;
    }
    return false;
}

static bool widen_once(selvi_nest *nest, selvi_nest_operand *operands) {
    int64_t odd = nest->count[0];
    for (size_t t = 0; t < nest->operands; t++) {
        if (operands[t].stride[0] != 1 || operands[t].loose) return false;
        odd |= operands[t].start | (operands[t].gap != 0);
        for (int d = 1; d < SELVI_NEST_DIMS && nest->count[d] > 1; d++) odd |= operands[t].stride[d];
    }
    if (odd & 1 || nest->size == WIDEST_WORD) return false;
    nest->size *= 2;
    nest->count[0] /= 2;
    for (size_t t = 0; t < nest->operands; t++) {
        operands[t].start /= 2;
        for (int d = 1; d < SELVI_NEST_DIMS; d++) operands[t].stride[d] /= 2;
    }
    return true;
}

void selvi_nest_simplify(selvi_nest *nest, selvi_nest_operand *operands, bool widen) {
    do order_loops(nest, operands);
    while (merge_one(nest, operands) || (widen && widen_once(nest, operands)));
}

/* Among the loops after `d`. */
static int fastest_for(const selvi_nest *nest, const selvi_nest_operand *operand, int d) {
    int fastest = d;
    for (int next = d + 1; next < SELVI_NEST_DIMS && nest->count[next] > 1; next++) {
        if (llabs(operand->stride[next]) < llabs(operand->stride[fastest])) fastest = next;
    }
    return fastest;
}

/* The scalars of a struct come before it. */
int selvi_nest_loop_to_tile(const selvi_nest *nest, const selvi_nest_operand *operands) {
    for (int d = 0; d < 2 && nest->count[SELVI_NEST_DIMS - 1] == 1; d++) {
        if (nest->count[d] > SELVI_NEST_TILE && fastest_for(nest, &operands[!nest->lead], d) != d) return d;
    }
    return -1;
}

void selvi_nest_tile(selvi_nest *nest, selvi_nest_operand *operands, int d) {
    const int across = fastest_for(nest, &operands[!nest->lead], d), tiles = SELVI_NEST_DIMS - 1;
    nest->count[tiles] = nest->count[d] / SELVI_NEST_TILE;
    nest->count[d] = SELVI_NEST_TILE;
    for (size_t t = 0; t < nest->operands; t++)
        operands[t].stride[tiles] = operands[t].stride[d] * SELVI_NEST_TILE;
    for (int at = across; at > d + 1; at--) selvi_nest_swap(nest, operands, at);
    for (int at = tiles; at > d + 2; at--) selvi_nest_swap(nest, operands, at);
}
