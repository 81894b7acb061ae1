/* Assembles a matrix on an unstructured mesh, multiplies by it, and compares that with a serial product. */
#include "../common.h"
#include "mesh_kernels.h"

#include <math.h>

static const char usage[] = "usage: mesh [--size N]\n"
                            "  --size  the mesh has 2 N^2 triangles, with N from 1 to 2000 (50)";

/* All of it, as a file would give it, or a rank's part. */
typedef struct mesh {
    int64_t node_count, triangle_count;
    node *nodes;
    triangle *triangles;
    int64_t owned; /* a part's own nodes come before its ghosts */
    int64_t *ids;  /* of a part's nodes */
} mesh;

static double noise(int64_t n) {
    return fmod((double)n * (double)n * 0.6180339887, 1);
}

/* A square whose nodes are shaken, and whose cells are cut along either diagonal. */
static mesh make_mesh(int64_t n) {
    mesh whole = {.node_count = (n + 1) * (n + 1), .triangle_count = 2 * n * n};
    whole.nodes = allocate((size_t)whole.node_count, sizeof(node));
    whole.triangles = allocate((size_t)whole.triangle_count, sizeof(triangle));
    for (int64_t id = 0; id < whole.node_count; id++) {
        const int64_t i = id % (n + 1) - n / 2, j = id / (n + 1) - n / 2;
        whole.nodes[id] = (node){
            {(double)i + 0.4 * noise(3 * id), (double)j + 0.4 * noise(3 * id + 1)}, noise(3 * id + 2), 0};
    }
    for (int64_t cell = 0; cell < n * n; cell++) {
        const int64_t first = cell + cell / n, ring[] = {first, first + 1, first + n + 2, first + n + 1};
        for (int half = 0, start = noise(cell) < 0.5; half < 2; half++, start += 2)
            whole.triangles[2 * cell + half] =
                (triangle){{ring[start], ring[(start + 1) % 4], ring[(start + 2) % 4]}};
    }
    return whole;
}

/* Each rank has a sector. A triangle goes with its first corner. */
static int owner(const mesh *whole, int64_t id) {
    const double *const at = whole->nodes[id].at;
    return (int)((atan2(at[1], at[0]) / acos(-1) + 1) / 2 * world_size()) % world_size();
}

/* `seen` has one more than the local index of each node that has one. */
static int64_t local_index(mesh *part, int64_t *seen, int64_t id) {
    if (!seen[id]) part->ids[part->node_count++] = id;
    if (!seen[id]) seen[id] = part->node_count;
    return seen[id] - 1;
}

/* Only the rank's own nodes get their values. */
static mesh take_part(const mesh *whole) {
    const size_t most = (size_t)whole->node_count;
    int64_t *const seen = allocate(most, sizeof *seen);
    mesh part = {.nodes = allocate(most, sizeof(node)),
                 .ids = allocate(most, sizeof(int64_t)),
                 .triangles = allocate((size_t)whole->triangle_count, sizeof(triangle))};
    for (int64_t id = 0; id < whole->node_count; id++) {
        if (owner(whole, id) == world_rank()) part.nodes[local_index(&part, seen, id)] = whole->nodes[id];
    }
    part.owned = part.node_count;
    for (const triangle *it = whole->triangles; it < whole->triangles + whole->triangle_count; it++) {
        if (owner(whole, it->corner[0]) != world_rank()) continue;
        for (int c = 0; c < 3; c++)
            part.triangles[part.triangle_count].corner[c] = local_index(&part, seen, it->corner[c]);
        part.triangle_count++;
    }
    free(seen);
    return part;
}

static void exchange_once(const selv_plan *plan, selv_array *nodes, const selv_exchange_options *options,
                          selv_stream *stream) {
    selv_exchange *exchange = NULL;
    check_collective(selv_exchange_create(plan, &nodes, 1, options, &exchange));
    check(selv_exchange_run(exchange, stream));
    check(selv_exchange_destroy(exchange));
}

/* The first pass finds no room, and so counts each row's entries. */
static selv_jagged *assembled(selv_context *context, const mesh *part, const selv_array *nodes) {
    selv_stream *const stream = selv_context_stream(context);
    selv_array *triangles = NULL;
    selv_jagged *matrix = NULL;
    check(selv_array_create(
        context,
        &SELV_ARRAY(.record = &triangle_record, .extent = {part->triangle_count}, .structs = part->triangles),
        &triangles));
    check(selv_jagged_create(context, &SELV_ROWS(.count = part->node_count, .empty = 1),
                             &SELV_ARRAY(.record = &entry_record), &matrix));
    check(assemble(stream, selv_array_owned(triangles), triangles, nodes, matrix));
    check(selv_jagged_make_room(matrix, 0, stream));
    check(assemble(stream, selv_array_owned(triangles), triangles, nodes, matrix));
    check(selv_array_release(triangles));
    return matrix;
}

/* Ghosts get their places and x from their owners, and give back their share of y. */
static void multiply_in_parallel(const mesh *part) {
    selv_context *context = NULL;
    selv_plan *plan = NULL;
    selv_array *nodes = NULL;
    check_collective(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &context));
    selv_stream *const stream = selv_context_stream(context);
    check_collective(selv_plan_create_ids(context,
                                          &SELV_IDS(.owned_count = part->owned, .owned = part->ids,
                                                    .ghost_count = part->node_count - part->owned,
                                                    .ghosts = part->ids + part->owned),
                                          &plan));
    check(selv_array_create(
        context, &SELV_ARRAY(.record = &node_record, .extent = {part->node_count}, .structs = part->nodes),
        &nodes));
    exchange_once(plan, nodes, NULL, stream);
    selv_jagged *const matrix = assembled(context, part, nodes);
    check(multiply(stream, selv_jagged_rows(matrix), matrix, nodes));
    const selv_pick y = {.member = SELV_MEMBER(node, y)};
    exchange_once(plan, nodes, &SELV_EXCHANGE(.picks = &y, .pick_count = 1, .reverse = SELV_OP_SUM), stream);
    check(selv_array_export(nodes, NULL, part->nodes, stream));
    check(selv_jagged_release(matrix));
    check(selv_array_release(nodes));
    check(selv_plan_destroy(plan));
    check(selv_context_destroy(context));
}

static void multiply_serially(const mesh *whole) {
    for (const triangle *it = whole->triangles; it < whole->triangles + whole->triangle_count; it++) {
        const node corners[] = {whole->nodes[it->corner[0]], whole->nodes[it->corner[1]],
                                whole->nodes[it->corner[2]]};
        for (int n = 0; n < 9; n++)
            whole->nodes[it->corner[n / 3]].y += coupling(corners, n / 3, n % 3) * corners[n % 3].x;
    }
}

static long read_size(int argc, char **argv) {
    static const struct option options[] = {{"size", required_argument, NULL, 'n'}, STANDARD_OPTIONS};
    long size = 50;
    while (next_option(argc, argv, options, usage) != -1) {
        size = number(optarg, 2000);
        if (size < 1) stop(2, usage);
    }
    return size;
}

int main(int argc, char **argv) {
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    const mesh whole = make_mesh(read_size(argc, argv)), part = take_part(&whole);
    multiply_in_parallel(&part);
    multiply_serially(&whole);
    double squares[] = {0, 0};
    for (int64_t n = 0; n < part.owned; n++) {
        squares[0] += pow(part.nodes[n].y, 2);
        squares[1] += pow(part.nodes[n].y - whole.nodes[part.ids[n]].y, 2);
    }
    MPI_Allreduce(MPI_IN_PLACE, squares, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    const double difference = sqrt(squares[1] / squares[0]);
    if (!world_rank()) printf("norm %.10g\ndifference %.2g\n", sqrt(squares[0]), difference);
    for (int m = 0; m < 2; m++) {
        const mesh *const it = m ? &part : &whole;
        free(it->nodes);
        free(it->triangles);
        free(it->ids);
    }
    if (!(difference < 1e-14)) stop(EXIT_FAILURE, "the product differs from the serial one");
    stop(0, "the product equals the serial one, to rounding");
}
