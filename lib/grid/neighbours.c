/* Questions put to a partition. On a process grid their cost does not grow with the number of ranks. */
#include "grid/partition.h"

void selvi_partition_coords(const selvi_partition *partition, int rank, int coords[SELV_MAX_AXES]) {
    int place = partition->place_of ? partition->place_of[rank] : rank;
    SELVI_EACH_AXIS(a) {
        coords[a] = place % partition->parts[a];
        place /= partition->parts[a];
    }
}

selv_box selvi_partition_box(const selvi_partition *partition, int rank) {
    if (partition->boxes) return partition->boxes[rank];
    selv_box box = {{0}, {0}};
    int coords[SELV_MAX_AXES];
    selvi_partition_coords(partition, rank, coords);
    SELVI_EACH_AXIS(a) {
        box.lo[a] = partition->cuts[a][coords[a]];
        box.hi[a] = partition->cuts[a][coords[a] + 1];
    }
    return box;
}

uint64_t selvi_partition_hash_cuts(const selvi_partition *partition) {
    uint64_t hash = (uint64_t)partition->axes;
    SELVI_EACH_AXIS(a) {
        hash = selvi_mix(selvi_mix(hash, partition->extent[a]), partition->periodic[a]);
        for (int p = 0; partition->cuts[a] && p <= partition->parts[a]; p++)
            hash = selvi_mix(hash, partition->cuts[a][p]);
    }
    return hash;
}

uint64_t selvi_partition_hash(const selvi_partition *partition) {
    uint64_t hash = selvi_partition_hash_cuts(partition);
    SELVI_EACH_AXIS(a) {
        for (int r = 0; partition->boxes && r < partition->ranks; r++)
            hash = selvi_mix(selvi_mix(hash, partition->boxes[r].lo[a]), partition->boxes[r].hi[a]);
    }
    for (int r = 0; partition->rank_at && r < partition->ranks; r++)
        hash = selvi_mix(hash, partition->rank_at[r]);
    return hash;
}

/* Closed intervals, so that an empty box, which has ghosts too, is found by its position. */
typedef struct interval {
    int64_t lo, hi;
} interval;

static bool meets(const selvi_partition *partition, int a, interval ours, interval theirs) {
    if (!partition->periodic[a]) return theirs.lo <= ours.hi && ours.lo <= theirs.hi;
    return selvi_ceil_div(ours.lo - theirs.hi, partition->extent[a]) <=
           selvi_floor_div(ours.hi - theirs.lo, partition->extent[a]);
}

static selv_status near_boxes(const selvi_partition *partition, const interval around[], selvi_ranks *near) {
    for (int rank = 0; rank < partition->ranks; rank++) {
        const selv_box *const box = &partition->boxes[rank];
        bool close = true;
        SELVI_EACH_AXIS(a) close &= meets(partition, a, around[a], (interval){box->lo[a], box->hi[a]});
        if (close && SELVI_PUSH(near, rank)) return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

/* The parts that are near form one stretch around our own, which may wrap. Returns its first. */
static int near_parts(const selvi_partition *partition, int a, int own, interval around, int *count) {
    const int parts = partition->parts[a];
    int first = own, last = own;
    for (int step = -1; step <= 1; step += 2) {
        int *const end = step < 0 ? &first : &last;
        while (last - first + 1 < parts) {
            const int next = *end + step, part = (next + parts) % parts;
            if (part != next && !partition->periodic[a]) break;
            if (!meets(partition, a, around,
                       (interval){partition->cuts[a][part], partition->cuts[a][part + 1]}))
                break;
            *end = next;
        }
    }
    *count = last - first + 1;
    return first + parts;
}

static int by_rank(const void *a, const void *b) {
    return SELVI_ORDER(*(const int *)a, *(const int *)b);
}

selv_status selvi_partition_near(const selvi_partition *partition, int rank,
                                 const int64_t reach[SELV_MAX_AXES], selvi_ranks *near) {
    const selv_box box = selvi_partition_box(partition, rank);
    interval around[SELV_MAX_AXES];
    SELVI_EACH_AXIS(a) around[a] = (interval){box.lo[a] - reach[a], box.hi[a] + reach[a]};
    if (partition->boxes) return near_boxes(partition, around, near);
    int own[SELV_MAX_AXES], first[SELV_MAX_AXES], count[SELV_MAX_AXES];
    selvi_partition_coords(partition, rank, own);
    SELVI_EACH_AXIS(a) first[a] = near_parts(partition, a, own[a], around[a], &count[a]);
    for (int n = 0; n < count[0] * count[1] * count[2]; n++) {
        const int step[] = {n % count[0], n / count[0] % count[1], n / count[0] / count[1]};
        int place = 0;
        for (int a = SELV_MAX_AXES - 1; a >= 0; a--)
            place = place * partition->parts[a] + (first[a] + step[a]) % partition->parts[a];
        if (SELVI_PUSH(near, partition->rank_at ? partition->rank_at[place] : place)) return SELV_ERR_MEMORY;
    }
    if (near->at) qsort(near->at, near->count, sizeof *near->at, by_rank);
    return SELV_OK;
}
