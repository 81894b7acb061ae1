#include "container/array.h"

#include <inttypes.h>

static selv_status refuse(const selv_array *array, const char *action) {
    const selvi_particles *const held = &array->particles;
    if (!held->ghosts)
        return SELVI_FAIL(
            SELV_ERR_STATE,
            "%s \"%s\" would turn ghosts into particles, since it was permuted or copied from an array that "
            "had some; call selv_swarm_drop_ghosts() before selv_array_permute() or the copy, or resize it "
            "to 0",
            action, array->name);
    return SELVI_FAIL(SELV_ERR_STATE,
                      "%s \"%s\" would mix its %" PRId64 " ghosts with its particles; drop them first, with "
                      "selv_swarm_drop_ghosts() or by resizing it to %" PRId64 " elements",
                      action, array->name, held->ghosts, selvi_array_own_length(array));
}

selv_status selvi_particles_check_no_ghosts(const selv_array *array, const char *action) {
    return array->particles.ghosts || array->particles.shuffled ? refuse(array, action) : SELV_OK;
}

/* A swarm's array belongs to no grid, so a slice's global index is its index in that array. */
static bool covers_ghosts(const selv_array *array) {
    const selv_array *const root = selvi_array_root(array);
    return root->particles.ghosts &&
           array->footprint.global[0] + array->footprint.cells[0] > selvi_array_own_length(root);
}

/* Whether it may have ghosts that it does not count as such. */
static bool hides_ghosts(const selv_array *array) {
    return selvi_array_root(array)->particles.shuffled || (array->parent && covers_ghosts(array));
}

selv_status selvi_particles_check_reorder(const selv_array *array, const char *action) {
    return covers_ghosts(array) ? refuse(selvi_array_root(array), action) : SELV_OK;
}

selv_status selvi_particles_check_length(const selv_array *array, int64_t length) {
    const bool keeps_apart = length == array->footprint.cells[0] || length <= selvi_array_own_length(array);
    const bool of_swarm = array->particles.swarms || array->particles.ghost_set;
    return of_swarm && array->particles.ghosts && !keeps_apart ? refuse(array, "resizing") : SELV_OK;
}

selv_status selvi_particles_check_copy(const selv_array *to, const selv_array *from) {
    const selvi_particles *const theirs = &from->particles;
    const bool fits = !hides_ghosts(from) && (!theirs->ghosts || theirs->ghosts == to->particles.ghosts);
    return to->particles.swarms && !fits ? refuse(from, "filling a swarm's array from") : SELV_OK;
}

void selvi_particles_copy(selv_array *to, const selv_array *from) {
    if (to->particles.swarms || to->particles.ghost_set || !selvi_array_takes_any_length(to)) return;
    to->particles.ghosts = from->particles.ghosts;
    to->particles.shuffled = hides_ghosts(from);
    if (from->particles.role) to->particles.role = from->particles.role;
}

static void make_stale(selvi_ghost_set *set, selvi_staleness why) {
    if (set && set->staleness != SELVI_STALE_EVERYWHERE) set->staleness = why;
}

void selvi_particles_reorder(selv_array *array) {
    make_stale(selvi_array_root(array)->particles.ghost_set, SELVI_STALE_HERE);
}

void selvi_particles_resize(selv_array *array, int64_t length) {
    const bool keeps_ghosts = array->particles.shuffled
                                  ? length > 0
                                  : array->particles.ghosts && length > selvi_array_own_length(array);
    selvi_particles_forget_ghosts(array, SELVI_STALE_HERE);
    array->particles.shuffled = keeps_ghosts;
}

void selvi_particles_forget_ghosts(selv_array *array, selvi_staleness why) {
    selvi_particles *const held = &array->particles;
    make_stale(held->ghost_set, why);
    selvi_ghost_set_release(held->ghost_set);
    held->ghost_set = NULL;
    held->ghosts = 0;
    held->shuffled = false;
}
