#include "grid/grid.h"

#include "base/options.h"

#include <selvage/mpi.h>

#include <inttypes.h>

static void state_facts(const selvi_partition *partition, selvi_facts *facts) {
    selvi_fact(facts, "the number of axes", partition->axes);
    selvi_fact_hashed(facts, "whether they give their own boxes", partition->boxes != NULL);
    SELVI_EACH_AXIS(a) {
        selvi_fact_on_axis(facts, "the extent", a, partition->extent[a]);
        selvi_fact_on_axis(facts, "periodicity", a, partition->periodic[a]);
        selvi_fact_on_axis(facts, "the number of ranks", a, partition->parts[a]);
    }
}

static selv_status gather_boxes(selvi_world *world, selvi_partition *partition, const selvi_facts *facts) {
    const selv_status status = SELVI_MPI(MPI_Allgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, partition->boxes,
                                         sizeof(selv_box), MPI_BYTE, world->comm);
    return status ? status : selvi_agree(world, selvi_partition_check_boxes(partition, world->rank), facts);
}

static void settle(selv_grid *grid) {
    const selv_box box = selvi_partition_box(&grid->partition, grid->rank);
    grid->hash = selvi_partition_hash(&grid->partition);
    grid->footprint.axes = grid->partition.axes;
    grid->footprint.on_grid = true;
    SELVI_EACH_AXIS(a) {
        grid->footprint.cells[a] = box.hi[a] - box.lo[a];
        grid->footprint.global[a] = box.lo[a];
        grid->footprint.owns_last_point[a] = selvi_owns_last_point(&grid->partition, &box, a);
    }
}

/* The collective end of every way to make a grid. It takes over the partition, whatever `status` is. */
static selv_status publish(selv_context *context, selvi_world *world, selvi_partition *partition, bool gather,
                           selv_status status, selv_grid **grid) {
    selvi_facts facts = selvi_facts_of("a grid's creation");
    selv_grid *made = NULL;
    if (!status) status = grid ? SELVI_NEW(made, 1) : SELVI_INVALID("the place for the grid is NULL");
    if (!status) state_facts(partition, &facts);
    if (!status && !gather)
        selvi_fact_hashed(&facts, "which rank owns which cells", selvi_partition_hash(partition));
    status = selvi_agree(world, status, &facts);
    if (!status && gather) status = gather_boxes(world, partition, &facts);
    if (status) {
        selvi_partition_finish(partition);
        free(made);
        return status;
    }
    *made = (selv_grid){
        .context = selvi_context_retain(context), .partition = *partition, .rank = world->rank, .refs = 1};
    settle(made);
    *grid = made;
    return SELV_OK;
}

selv_status selv_grid_create(selv_context *context, const selv_grid_options *options, selv_grid **grid) {
    selvi_world *world = NULL;
    selvi_partition partition = {0};
    selv_grid_options given = SELVI_OR_DEFAULTS(options);
    selv_status status = selvi_world_for_collective(context, &world);
    if (status) return SELVI_RESULT(status);
    if (!status && given.cart_order)
        status = SELVI_INVALID("options->cart_order is for selv_grid_create_cart()");
    if (!status) status = selvi_partition_init(&partition, &given, world->ranks, world->rank);
    return SELVI_RESULT(publish(context, world, &partition, given.box, status, grid));
}

static int dimension_of(int axis, int axes, selv_order order) {
    return order == SELV_ORDER_C ? axes - 1 - axis : axis;
}

static selv_status read_cart(MPI_Comm cart, selvi_world *world, selv_grid_options *options) {
    int topology = MPI_UNDEFINED, likeness = MPI_UNEQUAL, axes = 0, dims[SELV_MAX_AXES],
        periods[SELV_MAX_AXES], coords[SELV_MAX_AXES];
    if (cart != MPI_COMM_NULL) MPI_Topo_test(cart, &topology);
    if (topology != MPI_CART) return SELVI_INVALID("cart is not a Cartesian communicator");
    MPI_Comm_compare(cart, world->comm, &likeness);
    if (likeness == MPI_UNEQUAL) return SELVI_INVALID("cart does not hold the same processes as the context");
    MPI_Cartdim_get(cart, &axes);
    if (axes < 1 || axes > SELV_MAX_AXES || !options->extent[axes - 1] || options->extent[axes])
        return SELVI_INVALID("cart has %d dimensions, and options->extent must give as many, from 1 to %d",
                             axes, SELV_MAX_AXES);
    if (options->box) return SELVI_INVALID("options->box cannot go with a Cartesian communicator");
    MPI_Cart_get(cart, axes, dims, periods, coords);
    for (int a = 0; a < axes; a++) {
        const int d = dimension_of(a, axes, options->cart_order);
        if ((options->ranks[a] && options->ranks[a] != dims[d]) || (options->periodic[a] && !periods[d]))
            return SELVI_INVALID("options contradicts cart on axis %d", a);
        options->ranks[a] = dims[d];
        options->periodic[a] = periods[d];
    }
    return SELV_OK;
}

static selv_status map_cart(MPI_Comm cart, selv_order order, selvi_world *world, selvi_partition *partition) {
    const int *const parts = partition->parts;
    if (SELVI_NEW(partition->rank_at, (size_t)world->ranks) ||
        SELVI_NEW(partition->place_of, (size_t)world->ranks))
        return SELV_ERR_MEMORY;
    int *const in_cart = partition->place_of; /* borrowed until the translation is done */
    for (int place = 0; place < world->ranks; place++) {
        int coords[SELV_MAX_AXES] = {0};
        for (int a = 0, rest = place; a < partition->axes; rest /= parts[a++])
            coords[dimension_of(a, partition->axes, order)] = rest % parts[a];
        MPI_Cart_rank(cart, coords, &in_cart[place]);
    }
    MPI_Group theirs = MPI_GROUP_NULL, ours = MPI_GROUP_NULL;
    MPI_Comm_group(cart, &theirs);
    MPI_Comm_group(world->comm, &ours);
    const selv_status status =
        SELVI_MPI(MPI_Group_translate_ranks, theirs, world->ranks, in_cart, ours, partition->rank_at);
    MPI_Group_free(&theirs);
    MPI_Group_free(&ours);
    for (int place = 0; !status && place < world->ranks; place++)
        partition->place_of[partition->rank_at[place]] = place;
    return status;
}

selv_status selv_grid_create_cart(selv_context *context, MPI_Comm cart, const selv_grid_options *options,
                                  selv_grid **grid) {
    selvi_world *world = NULL;
    selvi_partition partition = {0};
    selv_grid_options given = SELVI_OR_DEFAULTS(options);
    selv_status status = selvi_world_for_collective(context, &world);
    if (status) return SELVI_RESULT(status);
    status = selvi_check_range("options->cart_order", given.cart_order, SELV_ORDER_C);
    if (!status) status = read_cart(cart, world, &given);
    if (!status) status = selvi_partition_init(&partition, &given, world->ranks, world->rank);
    if (!status) status = map_cart(cart, given.cart_order, world, &partition);
    return SELVI_RESULT(publish(context, world, &partition, false, status, grid));
}

selv_status selv_grid_coarsen(const selv_grid *fine, const selv_coarsen_options *options,
                              selv_grid **coarse) {
    selvi_world *world = NULL;
    selvi_partition partition = {0};
    selv_coarsen_options given = SELVI_OR_DEFAULTS(options);
    selv_status status = fine ? selvi_world_for_collective(fine->context, &world) : SELVI_GIVEN(fine);
    if (status) return SELVI_RESULT(status);
    status = selvi_partition_coarsen(&partition, &fine->partition, &given);
    return SELVI_RESULT(publish(fine->context, world, &partition, false, status, coarse));
}

selv_status selv_grid_destroy(selv_grid *grid) {
    if (!grid || !selvi_refs_drop(&grid->refs)) return SELV_OK;
    selvi_partition_finish(&grid->partition);
    selvi_context_release(grid->context);
    free(grid);
    return SELV_OK;
}

selv_status selv_grid_query(const selv_grid *grid, selv_grid_info *info) {
    if (!grid) return SELVI_RESULT(SELVI_GIVEN(grid));
    const selvi_partition *const partition = &grid->partition;
    selv_grid_info ours = {.axes = partition->axes,
                           .cartesian = !partition->boxes,
                           .box = selvi_partition_box(partition, grid->rank)};
    if (ours.cartesian) selvi_partition_coords(partition, grid->rank, ours.coords);
    SELVI_EACH_AXIS(a) {
        ours.extent[a] = partition->extent[a];
        ours.periodic[a] = partition->periodic[a];
        ours.ranks[a] = partition->parts[a];
    }
    return SELVI_RESULT(SELVI_WRITE(info, &ours));
}

selv_status selv_grid_box(const selv_grid *grid, int rank, selv_box *box) {
    selv_status status = grid ? SELVI_GIVEN(box) : SELVI_GIVEN(grid);
    if (!status) status = selvi_check_range("rank", rank, grid->partition.ranks - 1);
    if (!status) *box = selvi_partition_box(&grid->partition, rank);
    return SELVI_RESULT(status);
}

/* Adopted memory has to state its extents, since nothing else would show that the caller splits the grid in
 * another way. */
static selv_status check_extents(const selvi_footprint *ours, const selv_array_options *options) {
    bool stated = options->adopt;
    for (int a = 0; a < SELV_AXIS_SLOTS; a++) stated |= options->extent[a] != 0;
    if (options->axes && options->axes != ours->axes)
        return SELVI_INVALID("options->axes is %d, but the grid has %d", options->axes, ours->axes);
    for (int a = 0; stated && a < SELV_AXIS_SLOTS; a++) {
        const int64_t cells = a < ours->axes ? ours->cells[a] : 0;
        if (options->extent[a] != cells)
            return SELVI_INVALID(
                "options->extent[%d] is %" PRId64 ", but this rank has %" PRId64 " cells of the grid%s", a,
                options->extent[a], cells, options->adopt ? "; adopted memory must state its extents" : "");
    }
    return SELV_OK;
}

selv_status selv_grid_array_create(const selv_grid *grid, const selv_array_options *options,
                                   selv_array **array) {
    selv_array_options given = SELVI_OR_DEFAULTS(options);
    selv_status status = SELVI_GIVEN(grid);
    if (!status) status = check_extents(&grid->footprint, &given);
    return SELVI_RESULT(status ? status : selvi_array_create(grid->context, &given, &grid->footprint, array));
}
