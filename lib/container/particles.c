#include "container/array.h"

#include <inttypes.h>

static selv_status refuse(const selv_array *array, const char *action) {
    const selvi_particles *const held = &array->particles;
    if (!held->ghosts)
        return SELVI_FAIL(
            SELV_ERR_STATE,
            "%s \"%s\" would turn ghosts into particles, since it was permuted from an array that "
            "had some; call selv_swarm_drop_ghosts() before selv_array_permute()",
            action, array->name);
    return SELVI_FAIL(SELV_ERR_STATE,
                      "%s \"%s\" would mix its %" PRId64 " ghosts with its particles; drop them first, with "
                      "selv_swarm_drop_ghosts() or by resizing it to %" PRId64 " elements",
                      action, array->name, held->ghosts, selvi_array_own_length(array));
}

selv_status selvi_particles_check_no_ghosts(const selv_array *array, const char *action) {
    return array->particles.ghosts || array->particles.shuffled ? refuse(array, action) : SELV_OK;
}

static selv_array *root_of(const selv_array *array) {
    while (array->parent) array = array->parent;
    return (selv_array *)array;
}

/* A swarm's array belongs to no grid, so a slice's global index is its index in that array. */
selv_status selvi_particles_check_reorder(const selv_array *array, const char *action) {
    const selv_array *const root = root_of(array);
    const int64_t end = array->footprint.global[0] + array->footprint.cells[0];
    return root->particles.ghosts && end > selvi_array_own_length(root) ? refuse(root, action) : SELV_OK;
}

selv_status selvi_particles_check_length(const selv_array *array, int64_t length) {
    const bool keeps_apart = length == array->footprint.cells[0] || length <= selvi_array_own_length(array);
    return array->particles.swarms && array->particles.ghosts && !keeps_apart ? refuse(array, "resizing")
                                                                              : SELV_OK;
}

selv_status selvi_particles_check_copy(const selv_array *to, const selv_array *from) {
    const selvi_particles *const theirs = &from->particles;
    const bool fits = !theirs->shuffled && (!theirs->ghosts || theirs->ghosts == to->particles.ghosts);
    return to->particles.swarms && !fits ? refuse(from, "filling a swarm's array from") : SELV_OK;
}

void selvi_particles_copy(selv_array *to, const selv_array *from) {
    if (to->particles.swarms || to->particles.ghost_set || !selvi_array_takes_any_length(to)) return;
    to->particles.ghosts = from->particles.ghosts;
    to->particles.shuffled = from->particles.shuffled;
}

static void make_stale(selvi_ghost_set *set, selvi_staleness why) {
    if (set && set->staleness != SELVI_STALE_EVERYWHERE) set->staleness = why;
}

void selvi_particles_reorder(selv_array *array) {
    make_stale(root_of(array)->particles.ghost_set, SELVI_STALE_HERE);
}

void selvi_particles_forget_ghosts(selv_array *array, selvi_staleness why) {
    selvi_particles *const held = &array->particles;
    make_stale(held->ghost_set, why);
    selvi_ghost_set_release(held->ghost_set);
    held->ghost_set = NULL;
    held->ghosts = 0;
    held->shuffled = false;
}
