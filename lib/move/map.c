/* Plans element-wise moves as strands, and launches them a job at a time. */
#include "map.h"
#include "move/copy.h"

#include <string.h>

typedef struct mapping {
    selvi_runner *runner;
    selv_box range;
    selvi_map_job job;
    int32_t values;
    selv_status status;
} mapping;

static selv_box from_zero(const selv_box *box) {
    return (selv_box){{0}, {box->hi[0] - box->lo[0], box->hi[1] - box->lo[1], box->hi[2] - box->lo[2]}};
}

static selv_status flush(mapping *map) {
    if (!map->status && map->job.count)
        map->status = selvi_runner_run(map->runner, selvi_map_work(&map->job), map->range);
    map->job.count = map->values = 0;
    return map->status;
}

static selvi_strand *next_strand(mapping *map) {
    if (map->job.count == SELVI_MAP_STRANDS || map->values == SELVI_MAP_VALUES) flush(map);
    selvi_strand *const strand = &map->job.strands[map->job.count++];
    *strand = (selvi_strand){0};
    return strand;
}

static void aim(selvi_records body, selvi_run run, const int64_t at[], selv_column *column, int64_t *step) {
    const selvi_slot_column site = selvi_stored_column(body.storage, 0, run, at);
    *column = selvi_column_bind(&site, run.type, body.spans[site.slot].start);
    *step = site.step;
}

selv_column selvi_records_column(selvi_records body, selvi_run run, const int64_t at[]) {
    selv_column column;
    int64_t step = 0;
    aim(body, run, at, &column, &step);
    return column;
}

static uint64_t bits_of(const char *scalar, int size) {
    union {
        uint64_t u64;
        uint32_t u32;
        uint16_t u16;
        uint8_t u8;
    } bits = {0};
    memcpy(&bits, scalar, (size_t)size);
    return size == 1 ? bits.u8 : size == 2 ? bits.u16 : size == 4 ? bits.u32 : bits.u64;
}

/* Adds as much of the run as the job has room for, and says how much. Zeros share one value. */
static int32_t add_fill(mapping *map, selvi_records to, selvi_run run, const int64_t at[],
                        const char *value) {
    if (!selvi_storage_holds(to.storage, run)) return run.count;
    selvi_strand *const strand = next_strand(map);
    aim(to, run, at, &strand->to, &strand->to_step);
    strand->word = selvi_type_size(run.type);
    strand->count = value ? SELVI_MIN(run.count, SELVI_MAP_VALUES - map->values) : run.count;
    strand->from.first = map->values;
    strand->from_step = value != NULL;
    for (int32_t n = 0; value && n < strand->count; n++)
        map->job.values[map->values++] = bits_of(value + (ptrdiff_t)n * strand->word, strand->word);
    return strand->count;
}

selv_status selvi_map_fill(selvi_runner *runner, selvi_records to, selvi_scalars scalars, const selv_box *box,
                           const void *value) {
    mapping map = {.runner = runner, .range = from_zero(box)};
    for (size_t r = 0; r < scalars.count && !selvi_box_empty(box); r++) {
        for (selvi_run rest = selvi_run_within(scalars.runs[r], scalars.member); rest.count;) {
            const char *const own =
                value ? (const char *)value + ((size_t)rest.offset - scalars.member.offset) : NULL;
            rest = selvi_run_after(rest, add_fill(&map, to, selvi_run_clip(rest, to.storage), box->lo, own));
        }
    }
    return flush(&map);
}

/* Moves on to the next run that has scalars left. False at the end. */
static bool refill(selvi_scalars *scalars, selvi_run *rest) {
    for (; !rest->count && scalars->count; scalars->count--)
        *rest = selvi_run_within(*scalars->runs++, scalars->member);
    return rest->count;
}

static selv_status pair_up(mapping *map, selvi_records to, selvi_scalars to_scalars, selvi_records from,
                           selvi_scalars from_scalars, const int64_t at[]) {
    selvi_run target = {0}, source = {0};
    while (refill(&to_scalars, &target) && refill(&from_scalars, &source)) {
        const int32_t count =
            SELVI_MIN(selvi_run_clip(target, to.storage).count, selvi_run_clip(source, from.storage).count);
        if (selvi_storage_holds(to.storage, target) && selvi_storage_holds(from.storage, source)) {
            selvi_strand *const strand = next_strand(map);
            aim(to, target, at, &strand->to, &strand->to_step);
            aim(from, source, at, &strand->from, &strand->from_step);
            strand->word = target.type == source.type ? selvi_type_size(target.type) : 0;
            strand->count = count;
        }
        target = selvi_run_after(target, count);
        source = selvi_run_after(source, count);
    }
    return flush(map);
}

selv_status selvi_map_convert(selvi_runner *runner, selvi_records to, selvi_scalars to_scalars,
                              selvi_records from, selvi_scalars from_scalars, const selv_box *box) {
    mapping map = {.runner = runner, .range = from_zero(box)};
    return selvi_box_empty(box) ? SELV_OK : pair_up(&map, to, to_scalars, from, from_scalars, box->lo);
}

selv_status selvi_map_column(selvi_runner *runner, selv_column to, selv_column from, int64_t count) {
    mapping map = {.runner = runner, .range = selvi_box_line(count)};
    *next_strand(&map) =
        (selvi_strand){to, from, 0, 0, 1, to.type == from.type ? selvi_type_size(to.type) : 0};
    return flush(&map);
}

static selv_column words_of(selvi_records body, int64_t word) {
    const int64_t words = body.storage->record_size / word;
    return (selv_column){.base = (char *)body.spans->start,
                         .first = body.storage->origin * words,
                         .stride = {1, words},
                         .lane = word,
                         .tile = SELV_TILE * word};
}

selv_status selvi_map_gather(selvi_runner *runner, selvi_records to, selvi_records from,
                             selvi_scalars scalars, const int64_t *index, int64_t count) {
    enum { WIDEST_WORD = 16 };
    mapping map = {.runner = runner, .range = selvi_box_line(count), .job.index = index};
    if (!count) return SELV_OK;
    if (to.storage->layout != SELV_AOS || from.storage->layout != SELV_AOS || to.storage->cells < 0 ||
        from.storage->cells < 0)
        return pair_up(&map, to, scalars, from, scalars, map.range.lo);
    /* Between arrays of structs, neighbouring threads take the words of one struct. */
    const int64_t size = to.storage->record_size, word = SELVI_MIN(size & -size, WIDEST_WORD);
    map.range = (selv_box){{0}, {size / word, count, 1}};
    map.job.index_axis = 1;
    *next_strand(&map) = (selvi_strand){words_of(to, word), words_of(from, word), 0, 0, 1, (int32_t)word};
    return flush(&map);
}
