#include "grid/grid.h"

#include "base/options.h"
#include "grid/cart.h"

#include <selvage/mpi.h>

#include <inttypes.h>

static void state_facts(const selvi_partition *partition, selvi_facts *facts) {
    selvi_fact(facts, "the number of axes", partition->axes);
    selvi_fact_hashed(facts, "whether they give their own boxes", selvi_partition_is_list(partition));
    selvi_fact(facts, "the number of boxes", partition->count);
    SELVI_EACH_AXIS(a) {
        selvi_fact_on_axis(facts, "the extent", a, partition->extent[a]);
        selvi_fact_on_axis(facts, "periodicity", a, partition->period[a] != 0);
        selvi_fact_on_axis(facts, partition->many_boxes ? "the number of boxes" : "the number of ranks", a,
                           partition->parts[a]);
    }
}

/* The part of a partition that only each rank itself knows. */
typedef struct own_part {
    selv_box *boxes; /* room for all ranks', with this rank's in its place; if NULL, it is the rank's place in
                        `cart` */
    MPI_Comm cart;
    selv_order cart_order;
} own_part;

static selv_status gather(const selvi_world *world, const own_part *own, selvi_partition *partition) {
    if (own->boxes)
        return SELVI_MPI(MPI_Allgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, own->boxes, sizeof(selv_box),
                         MPI_BYTE, world->comm)
                   ? SELV_ERR_MPI
                   : selvi_partition_take_gathered(partition, own->boxes);
    return SELVI_MPI(MPI_Allgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, partition->place_of, 1, MPI_INT,
                     world->comm)
               ? SELV_ERR_MPI
               : selvi_cart_finish(own->cart, world, own->cart_order, partition);
}

static void destroy(selvi_box_set *set) {
    selv_grid *const grid = (selv_grid *)set;
    selvi_partition_finish(&grid->partition);
    selvi_context_release(set->context);
    pthread_mutex_destroy(&set->lock);
    free(set->footprints);
    free(grid->numbers.at);
    free(grid);
}

/* Each rank looks for overlaps with its own boxes. */
static selv_status settle(selv_grid *grid) {
    const selv_status status = selvi_grid_find_own(grid);
    return status || !selvi_partition_is_list(&grid->partition)
               ? status
               : selvi_partition_check_apart(&grid->partition, &grid->numbers);
}

/* The collective end of every way to make a grid. It takes over the partition, whatever `status` is. `own` is
 * NULL if that is complete. */
static selv_status publish(selv_context *context, selvi_world *world, selvi_partition *partition,
                           const own_part *own, selv_status status, selv_grid **grid) {
    selvi_facts facts = selvi_facts_of("a grid's creation");
    selv_grid *made = NULL;
    if (!status) status = grid ? SELVI_NEW(made, 1) : SELVI_INVALID("the place for the grid is NULL");
    if (status) {
        selvi_partition_finish(partition);
        return selvi_agree(world, status, &facts);
    }
    *made = (selv_grid){{.context = selvi_context_retain(context), .refs = 1, .destroy = destroy},
                        .partition = *partition,
                        .rank = world->rank};
    pthread_mutex_init(&made->own.lock, NULL);
    if (!own) status = settle(made);
    state_facts(partition, &facts);
    selvi_fact_hashed(&facts, "whether they give a Cartesian communicator", own && !own->boxes);
    selvi_fact_hashed(&facts, "which rank owns which cells",
                      own ? selvi_partition_hash_cuts(partition) : made->hash);
    status = selvi_agree(world, status, &facts);
    if (!status && own) {
        status = gather(world, own, &made->partition);
        status = selvi_agree(world, status ? status : settle(made), &facts);
    }
    if (status)
        destroy(&made->own);
    else
        *grid = made;
    return status;
}

selv_status selv_grid_create(selv_context *context, const selv_grid_options *options, selv_grid **grid) {
    selvi_world *world = NULL;
    selvi_partition partition = {0};
    const selv_grid_options given = SELVI_OR_DEFAULTS(options);
    own_part own = {0};
    selv_status status = selvi_world_for_collective(context, &world);
    if (status) return SELVI_RESULT(status);
    if (given.cart_order) status = SELVI_INVALID("options->cart_order is for selv_grid_create_cart()");
    if (!status && given.box) status = SELVI_NEW(own.boxes, (size_t)world->ranks);
    if (!status)
        status = selvi_partition_init(&partition, &given, world->ranks,
                                      own.boxes ? &own.boxes[world->rank] : NULL);
    status = publish(context, world, &partition, given.box ? &own : NULL, status, grid);
    free(own.boxes);
    return SELVI_RESULT(status);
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
        publish(context, world, &partition, &(own_part){NULL, cart, given.cart_order}, status, grid));
}

selv_status selv_grid_coarsen(const selv_grid *fine, const selv_coarsen_options *options,
                              selv_grid **coarse) {
    selvi_world *world = NULL;
    selvi_partition partition = {0};
    selv_coarsen_options given = SELVI_OR_DEFAULTS(options);
    selv_status status = fine ? selvi_world_for_collective(fine->own.context, &world) : SELVI_GIVEN(fine);
    if (status) return SELVI_RESULT(status);
    const uint64_t ancestry = fine->own.ancestry;
    status = selvi_partition_coarsen(&partition, &fine->partition, &given);
    status = publish(fine->own.context, world, &partition, NULL, status, coarse);
    if (!status) (*coarse)->own.ancestry = ancestry;
    return SELVI_RESULT(status);
}

selv_status selv_grid_destroy(selv_grid *grid) {
    if (grid) selvi_box_set_release(&grid->own);
    return SELV_OK;
}

selv_status selv_grid_query(const selv_grid *grid, selv_grid_info *info) {
    if (!grid) return SELVI_RESULT(SELVI_GIVEN(grid));
    const selvi_partition *const partition = &grid->partition;
    selv_grid_info ours = {.axes = partition->axes,
                           .cartesian = !selvi_partition_is_list(partition) && !partition->many_boxes,
                           .many_boxes = partition->many_boxes,
                           .box_count = partition->count,
                           .own_boxes = (int64_t)grid->own.count};
    if (!ours.many_boxes) ours.box = selvi_box_reported(selvi_grid_own_box(grid, 0), ours.axes);
    if (ours.cartesian) selvi_partition_coords(partition, grid->rank, ours.coords);
    for (int a = 0; a < selvi_reported_axes(ours.axes); a++) {
        ours.extent[a] = partition->extent[a];
        ours.periodic[a] = partition->period[a] != 0;
        ours.ranks[a] = ours.cartesian ? partition->parts[a] : 0;
    }
    return SELVI_RESULT(SELVI_WRITE(info, &ours));
}

selv_status selv_grid_box(const selv_grid *grid, int rank, selv_box *box) {
    selv_status status = grid ? SELVI_GIVEN(box) : SELVI_GIVEN(grid);
    if (!status && grid->own.many_boxes)
        status = SELVI_INVALID(
            "a rank has many boxes of this grid; ask selv_grid_own_box() or selv_grid_numbered_box()");
    if (!status) status = selvi_check_range("rank", rank, grid->partition.ranks - 1);
    if (!status) *box = selvi_box_reported(selvi_partition_box(&grid->partition, rank), grid->own.axes);
    return SELVI_RESULT(status);
}

static selv_box_info box_info(const selv_grid *grid, int32_t number) {
    return (selv_box_info){number, selvi_partition_owner(&grid->partition, number),
                           selvi_box_reported(selvi_partition_box(&grid->partition, number), grid->own.axes)};
}

selv_status selv_grid_numbered_box(const selv_grid *grid, int64_t number, selv_box_info *info) {
    selv_status status = grid ? SELVI_GIVEN(info) : SELVI_GIVEN(grid);
    if (!status) status = selvi_check_range("number", number, grid->partition.count - 1);
    if (!status) *info = box_info(grid, (int32_t)number);
    return SELVI_RESULT(status);
}

selv_status selv_grid_own_box(const selv_grid *grid, int64_t box, selv_box_info *info) {
    selv_status status = grid ? SELVI_GIVEN(info) : SELVI_GIVEN(grid);
    if (!status) status = selvi_check_own_box(box, grid->own.count);
    if (!status) *info = box_info(grid, grid->numbers.at[box]);
    return SELVI_RESULT(status);
}

/* The sums wrap around, since the options have not been checked yet. */
static selv_status refuse_shape(const selvi_footprint *ours, const selv_array_options *options) {
    char texts[2][SELVI_BOX_TEXT] = {"", ""};
    for (int a = 0; a < ours->axes; a++) {
        const uint64_t margin = 2 * (uint64_t)options->ghost[a] + (options->staggered[a] != 0);
        for (int n = 0; n < 2; n++)
            selvi_append(texts[n], SELVI_BOX_TEXT, "%s%" PRId64, a ? " x " : "",
                         (int64_t)((uint64_t)(n ? ours->cells : options->extent)[a] + margin));
    }
    return SELVI_INVALID("the memory has the shape %s, but this rank's cells and their ghosts need %s. Check "
                         "the ghost layers, the order of the dimensions, and how the grid is split",
                         texts[0], texts[1]);
}

/* Adopted memory has to state its extents, since nothing else would show that the caller splits the grid in
 * another way. */
static selv_status check_extents(const selvi_footprint *ours, const selv_array_options *options) {
    bool stated = false;
    for (int a = 0; a < SELV_AXIS_SLOTS; a++) stated |= options->extent[a] != 0;
    if (options->axes && options->axes != ours->axes)
        return SELVI_INVALID("options->axes is %d, but the grid has %d", options->axes, ours->axes);
    if (ours->set->many_boxes)
        return stated ? SELVI_INVALID("options gives extents, but the grid has many boxes, each with its own")
                      : SELV_OK;
    for (int a = 0; (stated || options->adopt) && a < SELV_AXIS_SLOTS; a++) {
        const int64_t cells = a < ours->axes ? ours->cells[a] : 0;
        if (options->extent[a] == cells) continue;
        if (stated && options->adopt && a < ours->axes) return refuse_shape(ours, options);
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
    return SELVI_RESULT(status ? status
                               : selvi_array_create(grid->own.context, &given, &grid->footprint, array));
}
