/* Creating, describing and destroying swarms. */
#include "particles/swarm.h"

#include "base/options.h"

#include <inttypes.h>

static selv_status build(selv_swarm *swarm, const selvi_world *world, selv_array *const *arrays, size_t count,
                         const selv_swarm_options *options, selvi_facts *facts) {
    selv_swarm_options given = SELVI_OR_DEFAULTS(options);
    selv_status status = selvi_array_set_check(swarm->context, arrays, count, &swarm->on_host);
    for (size_t i = 0; !status && i < count; i++) {
        if (!selvi_array_takes_any_length(arrays[i]) || arrays[i]->ghost[0])
            return SELVI_INVALID("arrays[%zu] (\"%s\") is not an array of one axis, without ghost layers, "
                                 "that can be resized. Slices, adopted arrays and those of a grid cannot",
                                 i, arrays[i]->name);
        status = selvi_particles_check_no_ghosts(arrays[i], "making a new swarm of");
        selv_array_retain(swarm->arrays[swarm->count++] = arrays[i]);
        arrays[i]->particles.swarms++;
    }
    if (!status) status = selvi_transport_choose_for_any_rank(world, given.transport, &swarm->choice);
    if (status) return status;
    selvi_fact_hashed(facts, "options->transport", given.transport);
    selvi_fact_hashed(facts, "the transport", selvi_choice_hash(&swarm->choice));
    selvi_array_set_facts(arrays, count, facts);
    selvi_fact_hashed(facts, "the grid", given.grid ? given.grid->hash : 0);
    if (given.grid) return selvi_domain_init(swarm, &given, facts);
    return given.position.size ? SELVI_INVALID("options gives a position but no grid") : SELV_OK;
}

selv_status selv_swarm_create(selv_context *context, selv_array *const *arrays, size_t count,
                              const selv_swarm_options *options, selv_swarm **swarm) {
    selvi_facts facts = selvi_facts_of(__func__);
    selvi_world *world = NULL;
    selv_swarm *made = NULL;
    selv_status status = selvi_world_for_collective(context, &world);
    if (status) return SELVI_RESULT(status);
    status = swarm ? SELVI_NEW(made, 1) : SELVI_GIVEN(swarm);
    if (!status) {
        made->context = selvi_context_retain(context);
        status = build(made, world, arrays, count, options, &facts);
    }
    status = SELVI_RESULT(selvi_agree(world, status, &facts));
    if (status) {
        selv_swarm_destroy(made);
        return status;
    }
    made->serial = ++world->serial;
    for (size_t i = 0; made->grid && i < count; i++)
        arrays[i]->particles.role = i ? SELVI_ROLE_OTHER_DATA : SELVI_ROLE_POSITIONS;
    *swarm = made;
    return SELV_OK;
}

selv_status selv_swarm_destroy(selv_swarm *swarm) {
    if (!swarm) return SELV_OK;
    for (size_t i = 0; i < swarm->count; i++) {
        swarm->arrays[i]->particles.swarms--;
        selv_array_release(swarm->arrays[i]);
    }
    selvi_ipc_unmap_idle(&swarm->context->ipc, SELVI_IPC_LARGEST_KEPT);
    selv_array_release(swarm->table);
    free(swarm->own.at);
    selv_grid_destroy(swarm->grid);
    selvi_context_release(swarm->context);
    free(swarm);
    return SELV_OK;
}

selv_status selvi_swarm_check_lengths(const selv_swarm *swarm) {
    for (size_t i = 0; i < swarm->count; i++) {
        const selv_array *const array = swarm->arrays[i];
        if (selvi_array_own_length(array) != selvi_swarm_owned(swarm))
            return SELVI_FAIL(SELV_ERR_STATE,
                              "\"%s\" has %" PRId64 " elements%s, but the swarm's first array has %" PRId64,
                              array->name, selvi_array_own_length(array),
                              array->particles.ghosts ? " besides its ghosts" : "", selvi_swarm_owned(swarm));
    }
    return SELV_OK;
}

selv_status selvi_swarm_check(const selv_swarm *swarm) {
    selv_status status = selvi_swarm_check_lengths(swarm);
    for (size_t i = 0; !status && i < swarm->count; i++)
        status = selvi_array_check_movable(swarm->arrays[i], 0);
    return status;
}

static void set_particles(selv_array *array, int64_t length, selvi_staleness why) {
    selvi_particles_forget_ghosts(array, why);
    selvi_array_set_length(array, length);
    selvi_array_invalidate_views(array);
    array->generation++;
}

void selvi_swarm_set_counts(selv_swarm *swarm, int64_t owned, int64_t ghosts, selvi_ghost_set *set) {
    for (size_t i = 0; i < swarm->count; i++) {
        selvi_particles *const held = &swarm->arrays[i]->particles;
        set_particles(swarm->arrays[i], owned + ghosts, SELVI_STALE_EVERYWHERE);
        held->ghosts = ghosts;
        held->ghost_set = set ? selvi_ghost_set_retain(set) : NULL;
    }
}

selv_status selv_swarm_drop_ghosts(selv_swarm *swarm) {
    const selv_status status = swarm ? selvi_swarm_check(swarm) : SELVI_GIVEN(swarm);
    for (size_t i = 0; !status && i < swarm->count; i++) {
        selv_array *const array = swarm->arrays[i];
        if (array->particles.ghost_set) set_particles(array, selvi_array_own_length(array), SELVI_STALE_HERE);
    }
    return SELVI_RESULT(status);
}

selv_range selv_swarm_owned(const selv_swarm *swarm) {
    return swarm ? selv_range_1d(selvi_swarm_owned(swarm)) : (selv_range){0};
}

selv_status selv_swarm_query(const selv_swarm *swarm, selv_swarm_info *info) {
    if (!swarm) return SELVI_RESULT(SELVI_GIVEN(swarm));
    selv_swarm_info ours = {.owned = selvi_swarm_owned(swarm),
                            .ghosts = swarm->arrays[0]->particles.ghosts,
                            .sent = swarm->sent,
                            .received = swarm->received,
                            .dropped = swarm->dropped};
    if (swarm->grid) selvi_domain_corners(swarm, &swarm->hull, ours.lo, ours.hi);
    return SELVI_RESULT(SELVI_WRITE(info, &ours));
}
