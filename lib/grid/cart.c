#include "grid/cart.h"

#include "base/options.h"

static int dimension_of(int axis, int axes, selv_order order) {
    return order == SELV_ORDER_C ? axes - 1 - axis : axis;
}

static selv_status refuse_processes(void) {
    return SELVI_INVALID("cart does not hold the same processes as the context");
}

static selv_status read_shape(MPI_Comm cart, const selvi_world *world, selv_grid_options *options) {
    int topology = MPI_UNDEFINED, size = 0, axes = 0, dims[SELV_MAX_AXES], periods[SELV_MAX_AXES],
        coords[SELV_MAX_AXES];
    if (cart != MPI_COMM_NULL) MPI_Topo_test(cart, &topology);
    if (topology != MPI_CART) return SELVI_INVALID("cart is not a Cartesian communicator");
    MPI_Comm_size(cart, &size);
    if (size != world->ranks) return refuse_processes();
    MPI_Cartdim_get(cart, &axes);
    if (axes < 1 || axes > SELV_MAX_AXES || !options->extent[axes - 1] ||
        (axes < SELV_MAX_AXES && options->extent[axes]))
        return SELVI_INVALID("cart has %d dimensions, and options->extent must give as many, from 1 to %d",
                             axes, SELV_MAX_AXES);
    if (options->box) return SELVI_INVALID("options->box cannot go with a Cartesian communicator");
    bool many_boxes = options->boxes;
    SELVI_EACH_AXIS(a) many_boxes |= options->max_box[a] != 0;
    if (many_boxes)
        return SELVI_INVALID("options->max_box and options->boxes cannot go with a Cartesian communicator");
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

/* MPI numbers the ranks of a Cartesian communicator with the last dimension fastest. */
static int place_of(const selvi_partition *partition, selv_order order, int cart_rank) {
    int coords[SELV_MAX_AXES] = {0}, place = 0;
    for (int d = partition->axes - 1; d >= 0; d--) {
        const int a = dimension_of(d, partition->axes, order);
        coords[a] = cart_rank % partition->parts[a];
        cart_rank /= partition->parts[a];
    }
    for (int a = partition->axes - 1; a >= 0; a--) place = place * partition->parts[a] + coords[a];
    return place;
}

selv_status selvi_cart_read(MPI_Comm cart, const selvi_world *world, selv_grid_options options,
                            selvi_partition *partition) {
    int cart_rank = 0;
    selv_status status = selvi_check_range("options->cart_order", options.cart_order, SELV_ORDER_C);
    if (!status) status = read_shape(cart, world, &options);
    if (!status) status = selvi_partition_init(partition, &options, world->ranks, NULL);
    if (!status) status = SELVI_NEW(partition->rank_at, (size_t)world->ranks);
    if (!status) status = SELVI_NEW(partition->place_of, (size_t)world->ranks);
    if (status) return status;
    MPI_Comm_rank(cart, &cart_rank);
    partition->place_of[world->rank] = place_of(partition, options.cart_order, cart_rank);
    return SELV_OK;
}

/* The context's rank of one rank of `cart`, or MPI_UNDEFINED. */
static int translate(MPI_Comm cart, int cart_rank, const selvi_world *world) {
    MPI_Group theirs = MPI_GROUP_NULL, ours = MPI_GROUP_NULL;
    int rank = MPI_UNDEFINED;
    MPI_Comm_group(cart, &theirs);
    MPI_Comm_group(world->comm, &ours);
    MPI_Group_translate_ranks(theirs, 1, &cart_rank, ours, &rank);
    MPI_Group_free(&theirs);
    MPI_Group_free(&ours);
    return rank;
}

/* If each rank finds its successor in `cart` at the right place, the whole ring is right. */
selv_status selvi_cart_finish(MPI_Comm cart, const selvi_world *world, selv_order order,
                              selvi_partition *partition) {
    int next = 0;
    for (int rank = 0; rank < world->ranks; rank++) partition->rank_at[partition->place_of[rank]] = rank;
    MPI_Comm_rank(cart, &next);
    next = (next + 1) % world->ranks;
    const int rank = translate(cart, next, world);
    if (rank == MPI_UNDEFINED) return refuse_processes();
    return partition->place_of[rank] == place_of(partition, order, next)
               ? SELV_OK
               : SELVI_FAIL(SELV_ERR_MISMATCH,
                            "the ranks differ in their Cartesian communicator, or in options->cart_order");
}
