/* Where a grid's cells lie in the space of a swarm's positions. */
#include "particles/swarm.h"

#include "grid/box_tree.h"

#include <math.h>
#include <string.h>

/* Every rank computes an edge from its cell alone, so that they all get the same bits. */
static double edge_of(const selv_swarm *swarm, int a, int64_t cell) {
    const double lo = swarm->domain.lo[a], hi = swarm->domain.hi[a],
                 extent = (double)swarm->grid->partition.extent[a];
    return cell == swarm->grid->partition.extent[a] ? hi : fmin(lo + (hi - lo) * (double)cell / extent, hi);
}

static void corners_of(const selv_swarm *swarm, selv_box box, double lo[SELV_MAX_AXES],
                       double hi[SELV_MAX_AXES]) {
    for (int a = 0; a < swarm->domain.axes; a++) {
        lo[a] = edge_of(swarm, a, box.lo[a]);
        hi[a] = edge_of(swarm, a, box.hi[a]);
    }
}

void selvi_domain_part(const selv_swarm *swarm, int rank, double lo[SELV_MAX_AXES],
                       double hi[SELV_MAX_AXES]) {
    corners_of(swarm, selvi_partition_box(&swarm->grid->partition, rank), lo, hi);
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
    domain->periodic[a] = swarm->grid->partition.periodic[a];
    return SELV_OK;
}

/* With a NULL table, only counts. */
static size_t fill_table(const selv_swarm *swarm, const selvi_box_tree *tree, double *table) {
    const selvi_partition *const partition = &swarm->grid->partition;
    size_t count = 0;
    SELVI_EACH(node, tree) {
        selvi_domain_node placed = {.end = (int32_t)node->end, .rank = (int32_t)node->box};
        if (table) corners_of(swarm, node->bounds, placed.lo, placed.hi);
        if (table) memcpy(table + count, &placed, sizeof placed);
        count += sizeof placed / sizeof *table;
    }
    SELVI_EACH_AXIS(a) {
        for (int part = 0; part < partition->parts[a]; part++, count++) {
            if (table) table[count] = edge_of(swarm, a, partition->cuts[a][part]);
        }
    }
    for (int place = 0; partition->rank_at && place < partition->ranks; place++, count++) {
        if (table) table[count] = partition->rank_at[place];
    }
    return count;
}

static selv_status upload_table(selv_swarm *swarm) {
    const selvi_partition *const partition = &swarm->grid->partition;
    selvi_box_tree tree = {0};
    double *table = NULL;
    selvi_runner runner;
    selv_status status = selvi_runner_open(&runner, swarm->context, swarm->context->device.utility,
                                           swarm->on_host ? SELV_SPACE_HOST : SELV_SPACE_DEVICE);
    if (!status && partition->boxes)
        status = selvi_box_tree_build(partition->boxes, (size_t)partition->ranks, &tree);
    if (!status) status = SELVI_NEW(table, fill_table(swarm, &tree, NULL));
    if (!status)
        status = selvi_numbers_copy(&runner, table, (int64_t)fill_table(swarm, &tree, table),
                                    "the parts of a grid", &swarm->table);
    swarm->domain.table = (const double *)(const void *)selvi_numbers(swarm->table);
    free(table);
    free(tree.at);
    return selvi_runner_close(&runner, status);
}

static uint64_t hash_of(const double corner[SELV_MAX_AXES], uint64_t hash) {
    SELVI_EACH_AXIS(a) hash = selvi_mix(hash, (selv_number){.f64 = corner[a] + 0.0}.i64);
    return hash;
}

selv_status selvi_domain_init(selv_swarm *swarm, const selv_swarm_options *options, selvi_facts *facts) {
    if (options->grid->context != swarm->context) return SELVI_INVALID("options->grid is of another context");
    const selvi_partition *const partition = &options->grid->partition;
    selvi_domain *const domain = &swarm->domain;
    swarm->grid = selvi_grid_retain(options->grid);
    *domain = (selvi_domain){.axes = partition->axes,
                             .drop_outside = options->drop_outside != 0,
                             .mapped = partition->rank_at != NULL};
    memcpy(domain->parts, partition->parts, sizeof domain->parts);
    selv_status status =
        selvi_array_position(swarm->arrays[0], options->position, domain->axes, &swarm->position);
    for (int a = 0; !status && a < domain->axes; a++) status = read_axis(swarm, options, a);
    if (status) return status;
    const selvi_element *const element = &swarm->arrays[0]->element;
    swarm->position_is_record =
        selvi_element_scalars(element, options->position).member.size == (size_t)element->size ||
        (!element->fields.count && element->runs.count == 1);
    selvi_domain_part(swarm, swarm->grid->rank, domain->own_lo, domain->own_hi);
    selvi_fact_hashed(facts, "options->position", (uint64_t)swarm->position.offset);
    selvi_fact_hashed(facts, "the corners of the grid", hash_of(domain->lo, hash_of(domain->hi, 0)));
    selvi_fact(facts, "options->drop_outside", domain->drop_outside);
    return upload_table(swarm);
}
