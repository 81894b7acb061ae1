#include "grid/grid.h"

#include "base/options.h"
#include "grid/cart.h"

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

/* The part of a partition that only each rank itself knows. */
typedef struct own_part {
    bool box; /* otherwise it is the rank's place in `cart` */
    MPI_Comm cart;
    selv_order cart_order;
} own_part;

static selv_status gather(const selvi_world *world, const own_part *own, selvi_partition *partition) {
    if (own->box)
        return SELVI_MPI(MPI_Allgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, partition->boxes,
                         sizeof(selv_box), MPI_BYTE, world->comm)
                   ? SELV_ERR_MPI
                   : selvi_partition_check_boxes(partition, world->rank);
    return SELVI_MPI(MPI_Allgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, partition->place_of, 1, MPI_INT,
                     world->comm)
               ? SELV_ERR_MPI
               : selvi_cart_finish(own->cart, world, own->cart_order, partition);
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

/* The collective end of every way to make a grid. It takes over the partition, whatever `status` is. `own` is
 * NULL if that is complete. */
static selv_status publish(selv_context *context, selvi_world *world, selvi_partition *partition,
                           const own_part *own, selv_status status, selv_grid **grid) {
    selvi_facts facts = selvi_facts_of("a grid's creation");
    selv_grid *made = NULL;
    if (!status) status = grid ? SELVI_NEW(made, 1) : SELVI_INVALID("the place for the grid is NULL");
    if (!status) state_facts(partition, &facts);
    selvi_fact_hashed(&facts, "whether they give a Cartesian communicator", own && !own->box);
    if (!status)
        selvi_fact_hashed(&facts, "which rank owns which cells",
                          own ? selvi_partition_hash_cuts(partition) : selvi_partition_hash(partition));
    status = selvi_agree(world, status, &facts);
    if (!status && own) status = selvi_agree(world, gather(world, own, partition), &facts);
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
    return SELVI_RESULT(
        publish(context, world, &partition, given.box ? &(own_part){.box = true} : NULL, status, grid));
}

selv_status selv_grid_create_cart(selv_context *context, MPI_Comm cart, const selv_grid_options *options,
                                  selv_grid **grid) {
    selvi_world *world = NULL;
    selvi_partition partition = {0};
    const selv_grid_options given = SELVI_OR_DEFAULTS(options);
    selv_status status = selvi_world_for_collective(context, &world);
    if (status) return SELVI_RESULT(status);
    status = selvi_cart_read(cart, world, given, &partition);
    return SELVI_RESULT(
        publish(context, world, &partition, &(own_part){false, cart, given.cart_order}, status, grid));
}

selv_status selv_grid_coarsen(const selv_grid *fine, const selv_coarsen_options *options,
                              selv_grid **coarse) {
    selvi_world *world = NULL;
    selvi_partition partition = {0};
    selv_coarsen_options given = SELVI_OR_DEFAULTS(options);
    selv_status status = fine ? selvi_world_for_collective(fine->context, &world) : SELVI_GIVEN(fine);
    if (status) return SELVI_RESULT(status);
    status = selvi_partition_coarsen(&partition, &fine->partition, &given);
    return SELVI_RESULT(publish(fine->context, world, &partition, NULL, status, coarse));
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
