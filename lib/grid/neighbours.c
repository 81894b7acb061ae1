/* Questions put to a partition. No search looks at all boxes. */
#include "grid/curve.h"
#include "grid/partition.h"

void selvi_partition_coords(const selvi_partition *partition, int32_t number, int coords[SELV_MAX_AXES]) {
    int place = partition->place_of ? partition->place_of[number] : number;
    if (partition->many_boxes) {
        selvi_curve_coords(partition->parts, number, coords);
        return;
    }
    SELVI_EACH_AXIS(a) {
        coords[a] = place % partition->parts[a];
        place /= partition->parts[a];
    }
}

int32_t selvi_partition_number(const selvi_partition *partition, const int coords[SELV_MAX_AXES]) {
    int place = 0;
    if (partition->many_boxes) return selvi_curve_number(partition->parts, coords);
    for (int a = SELV_MAX_AXES - 1; a >= 0; a--) place = place * partition->parts[a] + coords[a];
    return partition->rank_at ? partition->rank_at[place] : place;
}

selv_box selvi_partition_box(const selvi_partition *partition, int32_t number) {
    if (selvi_partition_is_list(partition)) return selvi_box_tree_box(&partition->tree, number);
    selv_box box = {{0}, {0}};
    int coords[SELV_MAX_AXES];
    selvi_partition_coords(partition, number, coords);
    SELVI_EACH_AXIS(a) {
        box.lo[a] = partition->cuts[a][coords[a]];
        box.hi[a] = partition->cuts[a][coords[a] + 1];
    }
    return box;
}

int selvi_partition_owner(const selvi_partition *partition, int32_t number) {
    if (partition->owners) return partition->owners[number];
    return partition->many_boxes ? (int)((int64_t)number * partition->ranks / partition->count) : number;
}

selv_status selvi_partition_boxes_of(const selvi_partition *partition, int rank, selvi_box_numbers *numbers) {
    const int64_t first = partition->owners ? 0 : selvi_ceil_div(rank * partition->count, partition->ranks),
                  end = partition->owners ? partition->count
                                          : selvi_ceil_div((rank + 1) * partition->count, partition->ranks);
    for (int32_t n = (int32_t)first; n < end; n++) {
        if (selvi_partition_owner(partition, n) == rank && SELVI_PUSH(numbers, n)) return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

uint64_t selvi_partition_hash_cuts(const selvi_partition *partition) {
    uint64_t hash = selvi_mix((uint64_t)partition->axes, partition->many_boxes);
    SELVI_EACH_AXIS(a) {
        hash = selvi_mix(selvi_mix(hash, partition->extent[a]), partition->period[a]);
        for (int64_t p = 0; partition->cuts[a] && p <= partition->parts[a]; p++)
            hash = selvi_mix(hash, partition->cuts[a][p]);
    }
    return hash;
}

uint64_t selvi_partition_hash(const selvi_partition *partition) {
    uint64_t hash = selvi_partition_hash_cuts(partition);
    for (int64_t n = 0; n < partition->tree.count[0] * 2 * partition->axes; n++)
        hash = selvi_mix(hash, partition->tree.corners[n]);
    for (int64_t n = 0; partition->owners && n < partition->count; n++)
        hash = selvi_mix(hash, partition->owners[n]);
    for (int r = 0; partition->rank_at && r < partition->ranks; r++)
        hash = selvi_mix(hash, partition->rank_at[r]);
    return hash;
}

/* The first part from `part` on that ends at `index` or later. */
static int part_reaching(const selvi_partition *partition, int a, int part, int64_t index) {
    for (int end = partition->parts[a]; part < end;) {
        const int middle = part + (end - part) / 2;
        if (partition->cuts[a][middle + 1] < index)
            part = middle + 1;
        else
            end = middle;
    }
    return part;
}

typedef struct search {
    const selvi_partition *partition;
    selv_box around;
    bool with_empty;
    int first[SELV_MAX_AXES], coords[SELV_MAX_AXES];
    selvi_box_numbers *found;
} search;

static selv_status visit_parts(search *it, int a) {
    const selvi_partition *const partition = it->partition;
    if (a < 0) return SELVI_PUSH(it->found, selvi_partition_number(partition, it->coords));
    const int64_t *const cuts = partition->cuts[a];
    selv_status status = SELV_OK;
    for (int part = it->first[a]; !status && part < partition->parts[a] && cuts[part] <= it->around.hi[a];) {
        if (!it->with_empty && cuts[part] == cuts[part + 1]) {
            part = part_reaching(partition, a, part, cuts[part] + 1);
            continue;
        }
        it->coords[a] = part++;
        status = visit_parts(it, a - 1);
    }
    return status;
}

static selv_status find_unmoved(search *it) {
    if (selvi_partition_is_list(it->partition))
        return selvi_box_tree_find(&it->partition->tree, &it->around, it->with_empty, it->found);
    SELVI_EACH_AXIS(a) it->first[a] = part_reaching(it->partition, a, 0, it->around.lo[a]);
    return visit_parts(it, SELV_MAX_AXES - 1);
}

static int by_number(const void *a, const void *b) {
    return SELVI_ORDER(*(const int32_t *)a, *(const int32_t *)b);
}

selv_status selvi_partition_find(const selvi_partition *partition, const selv_box *around,
                                 const int64_t period[SELV_MAX_AXES], bool with_empty,
                                 selvi_box_numbers *found) {
    const selv_box domain = selvi_partition_domain(partition);
    selv_box wanted = *around;
    int64_t left[SELV_MAX_AXES], shift[SELV_MAX_AXES];
    SELVI_EACH_AXIS(a) {
        const bool whole = period[a] && around->hi[a] - around->lo[a] >= period[a];
        left[a] = whole ? 0 : period[a];
        wanted.lo[a] = whole ? 0 : around->lo[a];
        wanted.hi[a] = whole ? domain.hi[a] : around->hi[a];
    }
    const selvi_shifts shifts = selvi_shifts_to(&wanted, &domain, left);
    found->count = 0;
    for (int64_t n = 0; n < shifts.total; n++) {
        selvi_shift_at(&shifts, n, shift);
        if (find_unmoved(&(search){partition, selvi_box_moved(wanted, shift, 1), with_empty, .found = found}))
            return SELV_ERR_MEMORY;
    }
    size_t kept = 0;
    if (found->at) qsort(found->at, found->count, sizeof *found->at, by_number);
    SELVI_EACH(number, found) {
        if (!kept || found->at[kept - 1] != *number) found->at[kept++] = *number;
    }
    found->count = kept;
    return SELV_OK;
}
