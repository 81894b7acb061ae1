/* The mean plaquette of an SU(3) gauge field on a periodic lattice of four axes. The field is a random gauge
 * transformation of the unit field, so each plaquette is 1, provided that the ghosts are right. */
#include "../common.h"
#include "plaquette_kernels.h"

#include <stdbool.h>

static const char usage[] =
    "usage: plaquette [--size N] [--layout auto|aos|soa|aosoa] [--max-box N] [--no-exchange]\n"
    "  --size         the sites along each of the four axes, from 1 to 1024 (8)\n"
    "  --max-box      cut the lattice into boxes of at most N sites along each axis\n"
    "  --no-exchange  leave the ghosts of the links unfilled, which gives a wrong answer";

typedef struct settings {
    long size, layout, max_box;
    bool exchanges;
} settings;

static settings read_arguments(int argc, char **argv) {
    static const struct option options[] = {{"size", required_argument, NULL, 'n'},
                                            {"layout", required_argument, NULL, 'l'},
                                            {"max-box", required_argument, NULL, 'b'},
                                            {"no-exchange", no_argument, NULL, 'x'},
                                            STANDARD_OPTIONS};
    settings given = {.size = 8, .layout = SELV_SOA, .exchanges = true};
    for (int option = 0; (option = next_option(argc, argv, options, usage)) != -1;) {
        if (option == 'n' && (given.size = number(optarg, 1024)) < 1)
            stop(2, "plaquette: --size takes a whole number from 1 to 1024");
        if (option == 'l' && (given.layout = layout_named(optarg)) < 1) stop(2, usage);
        if (option == 'b') given.max_box = max_box_named(optarg);
        if (option == 'x') given.exchanges = false;
    }
    return given;
}

static selv_array *lattice_of(const selv_record *record, selv_grid *grid, long layout) {
    selv_array *array = NULL;
    check(selv_grid_array_create(
        grid, &SELV_ARRAY(.record = record, .layout = (selv_layout)layout, .ghost = {1, 1, 1, 1}), &array));
    return array;
}

static void fill_ghosts(selv_plan *plan, selv_array *array, selv_stream *stream) {
    selv_exchange *exchange = NULL;
    check_collective(selv_exchange_create(plan, &array, 1, NULL, &exchange));
    check(selv_exchange_run(exchange, stream));
    check(selv_exchange_destroy(exchange));
}

static double mean_plaquette(selv_context *context, const settings *given) {
    /* The kernels look only one step forward, so they need 4 of the 80 ghost regions. */
    static const selv_offset forward[] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
    selv_stream *const stream = selv_context_stream(context);
    const int64_t n = given->size, most = given->max_box;
    selv_grid *grid = NULL;
    selv_plan *plan = NULL;
    double sum = 0;
    check_collective(selv_grid_create(
        context,
        &SELV_GRID(.extent = {n, n, n, n}, .periodic = {1, 1, 1, 1}, .max_box = {most, most, most, most}),
        &grid));
    check_collective(selv_plan_create_halo(
        grid, &SELV_HALO(.width = {1, 1, 1, 1}, .offsets = forward, .offset_count = DIRECTIONS), &plan));
    selv_array *const gauge = lattice_of(&su3_record, grid, given->layout);
    selv_array *const field = lattice_of(&links_record, grid, given->layout);

    check(draw_gauge(stream, selv_array_owned(gauge), gauge, n));
    fill_ghosts(plan, gauge, stream);
    check(transform_unit_field(stream, selv_array_owned(field), gauge, field));
    if (given->exchanges) fill_ghosts(plan, field, stream);
    check(add_plaquettes(stream, selv_array_owned(field), field, &sum));
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);

    check(selv_array_release(gauge));
    check(selv_array_release(field));
    check(selv_plan_destroy(plan));
    check(selv_grid_destroy(grid));
    return sum / (double)(PLANES * n * n * n * n);
}

int main(int argc, char **argv) {
    int threading = 0;
    selv_context *context = NULL;
    selv_context_info info = SELV_INIT(selv_context_info);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    const settings given = read_arguments(argc, argv);
    check_collective(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &context));
    check(selv_context_query(context, &info));
    const double mean = mean_plaquette(context, &given);
    if (world_rank() == 0)
        printf("%ld^4 sites in %s\nbackend %s (%s)\nplaquette %.15f\n", given.size,
               layout_names[given.layout], info.backend, info.reason, mean);
    check(selv_context_destroy(context));
    MPI_Finalize();
    return 0;
}
