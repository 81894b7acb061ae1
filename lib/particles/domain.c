/* Where a grid's cells lie in the space of a swarm's positions. */
#include "particles/swarm.h"

#include <math.h>
#include <string.h>

/* Every rank computes an edge from its cell alone, so that they all get the same bits. */
static double edge_of(const selv_swarm *swarm, int a, int64_t cell) {
    const double lo = swarm->domain.lo[a], hi = swarm->domain.hi[a],
                 extent = (double)swarm->grid->partition.extent[a];
    return cell == swarm->grid->partition.extent[a] ? hi : fmin(lo + (hi - lo) * (double)cell / extent, hi);
}

void selvi_domain_corners(const selv_swarm *swarm, const selv_box *box, double lo[SELV_MAX_SPATIAL_AXES],
                          double hi[SELV_MAX_SPATIAL_AXES]) {
    for (int a = 0; a < swarm->domain.axes; a++) {
        lo[a] = edge_of(swarm, a, box->lo[a]);
        hi[a] = edge_of(swarm, a, box->hi[a]);
    }
}

static selv_status read_axis(selv_swarm *swarm, const selv_swarm_options *options, int a) {
    selvi_domain *const domain = &swarm->domain;
    const double extent = (double)swarm->grid->partition.extent[a], lo = options->lo[a];
    const double hi = lo == 0 && options->hi[a] == 0 ? extent : options->hi[a];
    domain->least[a] = lo;
    if (swarm->position.type == SELV_TYPE_F32)
        domain->least[a] = (float)lo < lo ? nextafterf((float)lo, INFINITY) : (float)lo;
    if (!(domain->least[a] < hi && isfinite((hi - lo) * extent)))
        return SELVI_INVALID("on axis %d, options->lo is %g and options->hi is %g", a, lo, hi);
    domain->lo[a] = lo;
    domain->hi[a] = hi;
    /* A wall that sets a float to the edge leaves it where that edge rounds to. */
    const bool floats = swarm->position.type == SELV_TYPE_F32;
    domain->wall_lo[a] = floats ? fmin(lo, (float)lo) : lo;
    domain->wall_hi[a] = floats ? fmax(hi, (float)hi) : hi;
    domain->most[a] = nextafter(hi, lo);
    domain->periodic[a] = swarm->grid->partition.period[a] != 0;
    return SELV_OK;
}

/* A box without cells has no position, and leaves its parent's bounds alone. */
static void write_leaf(const selv_swarm *swarm, int32_t number, selvi_domain_node *node) {
    const selv_box box = selvi_partition_box(&swarm->grid->partition, number);
    node->rank = selvi_partition_owner(&swarm->grid->partition, number);
    selvi_domain_corners(swarm, &box, node->lo, node->hi);
    for (int a = 0; selvi_box_empty(&box) && a < SELV_MAX_SPATIAL_AXES; a++)
        node->hi[a] = -(node->lo[a] = INFINITY);
}

/* Writes a binary tree over some of the grid's leaves, from the node `at` on. */
static void write_nodes(const selv_swarm *swarm, int64_t first, int64_t end, selvi_domain_node *nodes,
                        int32_t at) {
    const selvi_box_tree *const tree = &swarm->grid->partition.tree;
    selvi_domain_node *const node = &nodes[at];
    node->end = (int32_t)(at + 2 * (end - first) - 1);
    if (end - first == 1) {
        write_leaf(swarm, tree->order[first], node);
        return;
    }
    const int64_t middle = selvi_box_tree_divide(tree, first, end);
    write_nodes(swarm, first, middle, nodes, at + 1);
    write_nodes(swarm, middle, end, nodes, node[1].end);
    node->rank = -1;
    SELVI_EACH_SPATIAL_AXIS(a) {
        node->lo[a] = SELVI_MIN(node[1].lo[a], nodes[node[1].end].lo[a]);
        node->hi[a] = SELVI_MAX(node[1].hi[a], nodes[node[1].end].hi[a]);
    }
}

static void write_lattice(const selv_swarm *swarm, double *table) {
    const selvi_partition *const partition = &swarm->grid->partition;
    int coords[SELV_MAX_AXES] = {0};
    SELVI_EACH_SPATIAL_AXIS(a) {
        for (int part = 0; part < partition->parts[a]; part++)
            *table++ = edge_of(swarm, a, partition->cuts[a][part]);
    }
    for (int64_t place = 0; swarm->domain.mapped && place < partition->count; place++) {
        *table++ = selvi_partition_owner(partition, selvi_partition_number(partition, coords));
        for (int a = 0; a < SELV_MAX_SPATIAL_AXES && ++coords[a] == partition->parts[a]; a++) coords[a] = 0;
    }
}

/* A list of no boxes gets one node of zeros, which ends the search. */
static int64_t table_words(const selv_swarm *swarm) {
    const selvi_partition *const partition = &swarm->grid->partition;
    int64_t words = swarm->domain.mapped ? partition->count : 0;
    SELVI_EACH_SPATIAL_AXIS(a) words += partition->parts[a];
    return selvi_partition_is_list(partition) ? SELVI_MAX(2 * partition->count - 1, 1) *
                                                    (int64_t)(sizeof(selvi_domain_node) / sizeof(double))
                                              : words;
}

static selv_status upload_table(selv_swarm *swarm) {
    const selvi_partition *const partition = &swarm->grid->partition;
    void *table = NULL;
    selvi_runner runner;
    selv_status status = selvi_runner_open(&runner, swarm->context, swarm->context->device.utility,
                                           swarm->on_host ? SELV_SPACE_HOST : SELV_SPACE_DEVICE);
    if (!status && !(table = selvi_calloc((size_t)table_words(swarm), sizeof(double))))
        status = SELV_ERR_MEMORY;
    if (!status && partition->tree.count[0]) write_nodes(swarm, 0, partition->count, table, 0);
    if (!status && !selvi_partition_is_list(partition)) write_lattice(swarm, table);
    if (!status)
        status = selvi_numbers_copy(&runner, table, table_words(swarm), "the parts of a grid", &swarm->table);
    swarm->domain.table = (const double *)(const void *)selvi_numbers(swarm->table);
    free(table);
    return selvi_runner_close(&runner, status);
}

/* A particle in the largest piece needs no search. */
static selv_status find_own_part(selv_swarm *swarm) {
    const selv_grid *const grid = swarm->grid;
    selv_box largest = {{0}, {0}};
    for (size_t n = 0; n < grid->own.count; n++) {
        const selv_box box = selvi_grid_own_box(grid, n);
        if ((!grid->own.many_boxes || !selvi_box_empty(&box)) && SELVI_PUSH(&swarm->own, box))
            return SELV_ERR_MEMORY;
    }
    selvi_boxes_coalesce(&swarm->own);
    SELVI_EACH(box, &swarm->own) {
        swarm->hull = box == swarm->own.at ? *box : selvi_box_hull(swarm->hull, box);
        if (selvi_box_volume(box) >= selvi_box_volume(&largest)) largest = *box;
    }
    selvi_domain_corners(swarm, &largest, swarm->domain.own_lo, swarm->domain.own_hi);
    return SELV_OK;
}

static uint64_t hash_of(const double corner[SELV_MAX_SPATIAL_AXES], uint64_t hash) {
    SELVI_EACH_SPATIAL_AXIS(a) hash = selvi_mix(hash, (selv_number){.f64 = corner[a] + 0.0}.i64);
    return hash;
}

selv_status selvi_domain_init(selv_swarm *swarm, const selv_swarm_options *options, selvi_facts *facts) {
    if (options->grid->own.context != swarm->context)
        return SELVI_INVALID("options->grid is of another context");
    const selvi_partition *const partition = &options->grid->partition;
    selvi_domain *const domain = &swarm->domain;
    if (partition->axes > SELV_MAX_SPATIAL_AXES)
        return SELVI_INVALID("options->grid has %d axes, but a particle's position has at most %d",
                             partition->axes, SELV_MAX_SPATIAL_AXES);
    if (partition->tree.count[0] > INT32_MAX / 2)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "options->grid lists 2^30 boxes or more");
    swarm->grid = selvi_grid_retain(options->grid);
    *domain = (selvi_domain){.axes = partition->axes,
                             .drop_outside = options->drop_outside != 0,
                             .mapped = partition->rank_at || partition->many_boxes};
    memcpy(domain->parts, partition->parts, sizeof domain->parts);
    selv_status status =
        selvi_array_position(swarm->arrays[0], options->position, domain->axes, &swarm->position);
    for (int a = 0; !status && a < domain->axes; a++) status = read_axis(swarm, options, a);
    if (status) return status;
    const selvi_element *const element = &swarm->arrays[0]->element;
    swarm->position_is_record =
        selvi_element_scalars(element, options->position).member.size == (size_t)element->size ||
        (!element->fields.count && element->runs.count == 1);
    if (find_own_part(swarm)) return SELV_ERR_MEMORY;
    selvi_fact_hashed(facts, "options->position", (uint64_t)swarm->position.offset);
    selvi_fact_hashed(facts, "the corners of the grid", hash_of(domain->lo, hash_of(domain->hi, 0)));
    selvi_fact(facts, "options->drop_outside", domain->drop_outside);
    return upload_table(swarm);
}
