/* The calls whose cost depends on the number of ranks, at 1,000, 10,000 and 100,000. */
#include "../examples/common.h"
#include "plan.h"
#include "timing.h"

enum { JOBS = 3, MOST_REPEATS = 5, SIDE = 1 << 18, PARTICLES = 200000 };

enum { CART, BOXES, HALO, SWARM, LISTS, EXCHANGE, MIGRATION, OWNER, ROWS };
static const char *const rows[ROWS] = {"grid of a Cartesian communicator, us",
                                       "grid of the ranks' own boxes, us",
                                       "halo plan on those, us",
                                       "swarm on those, us",
                                       "index plan to every rank, us",
                                       "its exchange, us",
                                       "migration to every rank, us",
                                       "owner of a particle, ns"};

typedef struct {
    double x[3];
} particle;
SELV_RECORD(particle, SELV_F64(x));

static double uniform(void) {
    static unsigned short state[3] = {1, 2, 3};
    return erand48(state);
}

/* Recursive bisection with uneven cuts, as a load balancer leaves it. */
static void bisect(selv_box box, selv_box *boxes, int count, int axis) {
    selv_box high = box;
    *boxes = box;
    if (count == 1) return;
    box.hi[axis] = high.lo[axis] =
        box.lo[axis] + (int64_t)((double)(box.hi[axis] - box.lo[axis]) * (0.4 + 0.2 * uniform()));
    bisect(box, boxes, count / 2, (axis + 1) % 3);
    bisect(high, boxes + count / 2, count - count / 2, (axis + 1) % 3);
}

/* Spread over the whole grid. */
static selv_array *scattered(selv_context *context, int count) {
    static particle particles[PARTICLES];
    selv_array *array = NULL;
    for (int n = 0; n < count; n++)
        particles[n] = (particle){{SIDE * uniform(), SIDE * uniform(), SIDE * uniform()}};
    check(selv_array_create(
        context, &SELV_ARRAY(.record = &particle_record, .extent = {count}, .structs = particles), &array));
    return array;
}

/* Adding ghosts finds the owner of each particle, and then refuses those of other ranks. Nothing is sorted,
 * packed or sent. */
static double time_owners(selv_context *context, selv_grid *grid, int count, double seconds[ROWS]) {
    selv_array *array = scattered(context, count);
    selv_swarm *swarm = NULL;
    selv_plan *plan = NULL;
    selv_status status = SELV_OK;
    double search = 0;
    TIME(seconds[SWARM],
         check(selv_swarm_create(context, &array, 1,
                                 &SELV_SWARM(.grid = grid, .position = SELV_MEMBER(particle, x)), &swarm)));
    TIME(search, status = selv_swarm_add_ghosts(swarm, 1, selv_context_stream(context), &plan));
    if (status != SELV_ERR_ARGUMENT) stop(1, "particles of other ranks were not refused");
    if (count == PARTICLES)
        TIME(seconds[MIGRATION], check(selv_swarm_migrate(swarm, selv_context_stream(context))));
    check(selv_swarm_destroy(swarm));
    check(selv_array_release(array));
    return search;
}

static void time_grids(selv_context *context, double seconds[ROWS]) {
    const selv_grid_options whole = SELV_GRID(.extent = {SIDE, SIDE, SIDE}, .periodic = {1, 1, 1});
    selv_grid_options options = whole;
    selv_grid *grid = NULL;
    selv_plan *plan = NULL;
    MPI_Comm cart = pretend_cart((int[]){10, 10, pretended_ranks / 100});
    options.cart_order = SELV_ORDER_C;
    TIME(seconds[CART], check(selv_grid_create_cart(context, cart, &options, &grid)));
    check(selv_grid_destroy(grid));
    options = whole;
    options.box = pretended_boxes;
    TIME(seconds[BOXES], check(selv_grid_create(context, &options, &grid)));
    TIME(seconds[HALO], check(selv_plan_create_halo(grid, &SELV_HALO(.width = {1, 1, 1}), &plan)));
    const double few = time_owners(context, grid, 10, seconds);
    seconds[OWNER] = 1e3 * (time_owners(context, grid, PARTICLES, seconds) - few) / PARTICLES;
    check(selv_plan_destroy(plan));
    check(selv_grid_destroy(grid));
}

static void time_lists(selv_context *context, double seconds[ROWS]) {
    const size_t others = (size_t)pretended_ranks - 1;
    selv_list *const lists = calloc(others, sizeof *lists);
    selv_array *array = scattered(context, 1);
    selv_plan *plan = NULL;
    selv_exchange *exchange = NULL;
    if (!lists) stop(1, "out of memory");
    for (size_t n = 0; n < others; n++) lists[n] = (selv_list){.rank = (int)n + 1, .count = 1};
    TIME(seconds[LISTS],
         check(selv_plan_create_lists(context, &SELV_LISTS(.sends = lists, .send_count = others), &plan)));
    TIME(seconds[EXCHANGE], check(selv_exchange_create(plan, &array, 1, NULL, &exchange)));
    check(selv_exchange_destroy(exchange));
    check(selv_plan_destroy(plan));
    check(selv_array_release(array));
    free(lists);
}

static void time_job(int ranks, size_t repeats, double medians[ROWS]) {
    double samples[ROWS][MOST_REPEATS];
    selv_box *const boxes = calloc((size_t)ranks, sizeof *boxes);
    selv_context *context = NULL;
    if (!boxes) stop(1, "out of memory");
    bisect((selv_box){{0}, {SIDE, SIDE, SIDE}}, boxes, ranks, 0);
    pretended_ranks = ranks;
    pretended_boxes = boxes;
    check(selv_context_create_mpi(MPI_COMM_SELF, &SELV_CONTEXT(.backend = "cpu"), &context));
    for (size_t n = 0; n < repeats; n++) {
        double seconds[ROWS];
        time_grids(context, seconds);
        time_lists(context, seconds);
        for (int row = 0; row < ROWS; row++) samples[row][n] = 1e6 * seconds[row];
    }
    for (int row = 0; row < ROWS; row++) medians[row] = median(samples[row], repeats);
    check(selv_context_destroy(context));
    free(boxes);
}

void time_growth(size_t repeats) {
    double medians[JOBS][ROWS];
    for (int job = 0, ranks = 1000; job < JOBS; job++, ranks *= 10) time_job(ranks, repeats, medians[job]);
    printf("\n%-38s %9s %9s %9s %7s\n", "ranks", "1000", "10000", "100000", "growth");
    for (int row = 0; row < ROWS; row++)
        printf("%-38s %9.0f %9.0f %9.0f %7.1f\n", rows[row], medians[0][row], medians[1][row],
               medians[2][row], medians[2][row] / medians[0][row]);
}
