/*
 * The exchanges that selv_array_fill_ghosts() keeps. Each has given back its reference to its array.
 * Destroying one is collective and releasing an array is not, so it stays in its context's list until a later
 * creation finds that no rank uses it, or until the context is destroyed.
 */
#include "exchange/exchange.h"

typedef struct selvi_ghost_fill {
    selvi_array_attachment attachment;
    struct selvi_ghost_fill *next;
    selv_exchange *exchange;
    selv_array *_Atomic array; /* NULL once it is not used any more */
    bool holds;
} ghost_fill;

static void forget_array(selvi_array_attachment *attachment) {
    ghost_fill *const it = (ghost_fill *)attachment;
    it->exchange->spec.count = 0;
    it->array = NULL;
}

/* The exchange takes its reference again, for a graph or for the messages that a failure has left. */
static void hold(ghost_fill *it) {
    if (!it->holds) selv_array_retain(it->array);
    it->holds = true;
}

static void retire(ghost_fill *it) {
    selv_array *const array = it->array;
    if (!array) return;
    hold(it);
    array->ghost_fill = NULL;
    it->array = NULL;
}

static void destroy_at(ghost_fill **link) {
    ghost_fill *const it = *link;
    *link = it->next;
    retire(it);
    selvi_exchange_release(it->exchange);
    free(it);
}

static void destroy_all(selvi_world *world) {
    while (world->ghost_fills) destroy_at(&world->ghost_fills);
}

static selv_status destroy_unused(selvi_world *world) {
    enum { GROUP = 64 };
    for (ghost_fill **link = &world->ghost_fills; *link;) {
        uint64_t unused = 0;
        const ghost_fill *it = *link;
        for (int n = 0; it && n < GROUP; n++, it = it->next) unused |= (uint64_t)!it->array << n;
        if (SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, &unused, 1, MPI_UINT64_T, MPI_BAND, world->comm))
            return SELV_ERR_MPI;
        for (int n = 0; *link && n < GROUP; n++) {
            if (unused >> n & 1)
                destroy_at(link);
            else
                link = &(*link)->next;
        }
    }
    return SELV_OK;
}

static selv_status create_exchange(selv_array *array, selv_exchange **exchange) {
    selv_halo_options options = {0};
    selv_plan *plan = NULL;
    SELVI_EACH_AXIS(a) options.width[a] = array->ghost[a];
    selv_status status = selv_plan_create_halo(selvi_grid_of(array), &options, &plan);
    if (!status) status = selv_exchange_create(plan, &array, 1, NULL, exchange);
    selv_plan_destroy(plan);
    return status;
}

static selv_status check_call(const selv_array *array, const selv_stream *stream) {
    const selv_status status = selvi_array_check_recordable(array, stream, "array");
    if (status || !array || selvi_grid_of(array)) return status;
    return SELVI_INVALID("\"%s\" is not an array of a grid; create it with selv_grid_array_create()",
                         array->name);
}

static selv_status create(selv_array *array, const selv_stream *stream) {
    const selvi_facts facts = selvi_facts_of("selv_array_fill_ghosts");
    selvi_world *world = NULL;
    ghost_fill *made = NULL;
    selv_status status = array || stream
                             ? selvi_world_for_collective(array ? array->context : stream->context, &world)
                             : SELVI_GIVEN(array);
    if (status) return status;
    status = check_call(array, stream);
    status = selvi_agree(world, status ? status : SELVI_NEW(made, 1), &facts);
    if (!status) status = SELVI_GIVEN(array);
    if (!status) status = destroy_unused(world);
    if (!status) status = create_exchange(array, &made->exchange);
    if (status) {
        free(made);
        return status;
    }
    *made = (ghost_fill){{forget_array}, world->ghost_fills, made->exchange, array, false};
    world->ghost_fills = made;
    world->destroy_ghost_fills = destroy_all;
    array->ghost_fill = &made->attachment;
    selvi_refs_drop(&array->refs);
    return SELV_OK;
}

selv_status selv_array_fill_ghosts(selv_array *array, selv_stream *stream) {
    ghost_fill *kept = array ? (ghost_fill *)array->ghost_fill : NULL;
    if (kept && kept->exchange->bindings->generation != array->generation) retire(kept);
    selv_status status = array && array->ghost_fill ? SELV_OK : create(array, stream);
    if (status || !array) return SELVI_RESULT(status);
    kept = (ghost_fill *)array->ghost_fill;
    status = selv_exchange_run(kept->exchange, stream);
    if (status && kept->exchange->comm->channel->state == SELVI_BROKEN) hold(kept);
    return SELVI_RESULT(status);
}
