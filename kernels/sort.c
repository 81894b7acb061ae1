#include "sort.h"

SELV_INLINE void visit_chunk(const selvi_sort_job job, int64_t chunk, int places) {
    const int64_t end = (chunk + 1) * job.share < job.count ? (chunk + 1) * job.share : job.count;
    int64_t next[SELVI_MOST_DIGITS];
    for (int d = 0; d < job.digits; d++) next[d] = places ? job.places[d * job.chunks + chunk].i64 : 0;
    for (int64_t n = chunk * job.share; n < end; n++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): there is at least one digit */
        const int64_t at = next[job.from.keys[n] >> job.shift & (uint64_t)(job.digits - 1)]++;
        if (!places) continue;
        job.to.keys[at] = job.from.keys[n];
        job.to.values[at] = job.from.values[n];
    }
    for (int d = 0; !places && d < job.digits; d++) job.places[d * job.chunks + chunk].i64 = next[d];
}

SELVI_KERNEL(selvi_count_digits_work, selvi_sort_job, "a sort", 1) {
    visit_chunk(*job, i, 0);
}

SELVI_KERNEL(selvi_place_pairs_work, selvi_sort_job, "a sort", 1) {
    visit_chunk(*job, i, 1);
}
