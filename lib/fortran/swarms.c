/* The calls of swarms that name a member. */
#include "fortran/bridge.h"

#include "particles/swarm.h"

#include <string.h>

static selv_status read_options(const selv_array *first, const selv_fortran_swarm_options_ *given,
                                selv_swarm_options *options) {
    *options =
        SELV_SWARM(.grid = given->grid, .drop_outside = given->drop_outside, .transport = given->transport);
    memcpy(options->lo, given->lo, sizeof given->lo);
    memcpy(options->hi, given->hi, sizeof given->hi);
    if (given->corners && (!given->grid || given->corners != given->grid->footprint.axes))
        return SELVI_INVALID("lo and hi both need an entry for each axis of the grid");
    if (!given->grid || !first) return SELV_OK; /* selv_swarm_create() refuses the latter */
    if (selvi_fortran_member(first, given->position > 0 ? given->position : -1, &options->position))
        return SELVI_INVALID("the position in arrays(1): %s", selvi_cause());
    options->position.size = (size_t)first->element.size - options->position.offset;
    return SELV_OK;
}

selv_status selv_fortran_swarm_(selv_context *context, selv_array *const *arrays, size_t count,
                                const selv_fortran_swarm_options_ *given, selv_swarm **swarm) {
    selv_swarm_options options;
    const selv_status status = read_options(count ? *arrays : NULL, given, &options);
    return status ? selvi_fortran_fail_everywhere(context, "selv_swarm_create", status)
                  : selv_swarm_create(context, arrays, count, &options, swarm);
}

/* Without the ranks, the migration fails on all of them. */
selv_status selv_fortran_migrate_to_(selv_swarm *swarm, const selv_array *ranks, int component,
                                     selv_stream *stream) {
    selv_member member = SELV_WHOLE;
    const selvi_failure ours = selvi_failure_of(selvi_fortran_member(ranks, component, &member));
    const selv_status status = selv_swarm_migrate_to(swarm, ours.status ? NULL : ranks, member, stream);
    return ours.status ? selvi_name_call("selv_swarm_migrate_to", selvi_failure_raise(&ours)) : status;
}
