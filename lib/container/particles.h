/* What an array knows of the particles that it holds, so that no call turns a ghost into a particle. */
#ifndef SELVI_CONTAINER_PARTICLES_H
#define SELVI_CONTAINER_PARTICLES_H

#include "base/host.h"

#include <selvage/base.h>

/* Why the ghosts of one selv_swarm_add_ghosts() are gone. */
typedef enum selvi_staleness {
    SELVI_CURRENT,
    SELVI_STALE_EVERYWHERE, /* by a collective call */
    SELVI_STALE_HERE        /* by a local call, of which the other ranks may not know */
} selvi_staleness;

/* Stands for those ghosts. The swarm's arrays and the ghost plan share it. */
typedef struct selvi_ghost_set {
    selvi_refs refs;
    _Atomic selvi_staleness staleness;
} selvi_ghost_set;

/* Whether a ghost plan is to shift the positions in an array. Clones inherit it. */
typedef enum selvi_role { SELVI_ROLE_UNKNOWN, SELVI_ROLE_POSITIONS, SELVI_ROLE_OTHER_DATA } selvi_role;

/* All zero for an array that has nothing to do with a swarm. */
typedef struct selvi_particles {
    int64_t ghosts; /* the last elements, which are not the rank's own */
    bool shuffled;  /* it was gathered from ghosts too, so they may be anywhere */
    selvi_role role;
    atomic_int swarms;          /* that the array belongs to */
    selvi_ghost_set *ghost_set; /* or NULL */
} selvi_particles;

static inline selvi_ghost_set *selvi_ghost_set_retain(selvi_ghost_set *set) {
    selvi_refs_take(&set->refs);
    return set;
}

/* Accepts NULL. */
static inline void selvi_ghost_set_release(selvi_ghost_set *set) {
    if (set && selvi_refs_drop(&set->refs)) free(set);
}

/* Fails if the array holds ghost particles. `action` says what the caller would do to it, as in "sorting". */
selv_status selvi_particles_check_no_ghosts(const selv_array *array, const char *action);

/* The same for a call that moves elements about, which may also be given a slice. */
selv_status selvi_particles_check_reorder(const selv_array *array, const char *action);

/* Fails if this length would make a swarm's ghost a particle, or put a new particle behind the ghosts. */
selv_status selvi_particles_check_length(const selv_array *array, int64_t length);

/* Fails if `to` is a swarm's, and would take ghosts of `from` for particles. */
selv_status selvi_particles_check_copy(const selv_array *to, const selv_array *from);

/* Notes that the elements of `to` are now those of `from`. */
void selvi_particles_copy(selv_array *to, const selv_array *from);

/* Notes that the array, or the one that it is a slice of, has been reordered. Its ghost plan is then stale.
 */
void selvi_particles_reorder(selv_array *array);

/* Notes that the array is about to get another length. */
void selvi_particles_resize(selv_array *array, int64_t length);

/* Notes that the array holds no ghosts any more. */
void selvi_particles_forget_ghosts(selv_array *array, selvi_staleness why);

#endif
