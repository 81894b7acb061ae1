/* Plans element-wise moves as fields, and launches them a job at a time. */
#include "map.h"
#include "move/copy.h"

#include <string.h>

typedef struct mapping {
    selvi_runner *runner;
    selvi_map_job job;
    int32_t values;
    selv_status status;
} mapping;

static mapping mapping_of(selvi_runner *runner, const selv_box *box) {
    mapping map = {.runner = runner};
    SELVI_EACH_AXIS(a) map.job.extent[a] = box->hi[a] - box->lo[a];
    return map;
}

static selv_status flush(mapping *map) {
    if (!map->status && map->job.count)
        map->status =
            selvi_runner_run(map->runner, selvi_map_work(&map->job), selvi_box_of_planes(map->job.extent));
    map->job.count = map->values = 0;
    return map->status;
}

static selvi_map_field *next_field(mapping *map) {
    if (map->job.count == SELVI_MAP_FIELDS || map->values == SELVI_MAP_VALUES) flush(map);
    selvi_map_field *const field = &map->job.fields[map->job.count++];
    *field = (selvi_map_field){0};
    return field;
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
    selvi_map_field *const field = next_field(map);
    field->to = selvi_records_column(to, run, at);
    field->word = selvi_type_size(run.type);
    field->count = value ? SELVI_MIN(run.count, SELVI_MAP_VALUES - map->values) : run.count;
    field->from.first = map->values;
    field->from.step = value != NULL;
    for (int32_t n = 0; value && n < field->count; n++)
        map->job.values[map->values++] = bits_of(value + (ptrdiff_t)n * field->word, field->word);
    return field->count;
}

selv_status selvi_map_fill(selvi_runner *runner, selvi_records to, selvi_scalars scalars, const selv_box *box,
                           const void *value) {
    mapping map = mapping_of(runner, box);
    for (size_t r = 0; r < scalars.count && !selvi_box_empty(box); r++) {
        for (selvi_run rest = selvi_run_within(scalars.runs[r], scalars.member); rest.count;) {
            const char *const own =
                value ? (const char *)value + ((size_t)rest.offset - scalars.member.offset) : NULL;
            rest = selvi_run_after(rest, add_fill(&map, to, selvi_run_clip(rest, to.storage), box->lo, own));
        }
    }
    return flush(&map);
}

bool selvi_scalars_next(selvi_scalars *scalars, selvi_run *rest) {
    for (; !rest->count && scalars->count; scalars->count--)
        *rest = selvi_run_within(*scalars->runs++, scalars->member);
    return rest->count;
}

static selv_status pair_up(mapping *map, selvi_records to, selvi_scalars to_scalars, selvi_records from,
                           selvi_scalars from_scalars, const int64_t at[]) {
    selvi_run target = {0}, source = {0};
    while (selvi_scalars_next(&to_scalars, &target) && selvi_scalars_next(&from_scalars, &source)) {
        const int32_t count =
            SELVI_MIN(selvi_run_clip(target, to.storage).count, selvi_run_clip(source, from.storage).count);
        if (selvi_storage_holds(to.storage, target) && selvi_storage_holds(from.storage, source)) {
            selvi_map_field *const field = next_field(map);
            field->to = selvi_records_column(to, target, at);
            field->from = selvi_records_column(from, source, at);
            field->word = target.type == source.type ? selvi_type_size(target.type) : 0;
            field->count = count;
        }
        target = selvi_run_after(target, count);
        source = selvi_run_after(source, count);
    }
    return flush(map);
}

selv_status selvi_map_convert(selvi_runner *runner, selvi_records to, selvi_scalars to_scalars,
                              selvi_records from, selvi_scalars from_scalars, const selv_box *box) {
    mapping map = mapping_of(runner, box);
    return selvi_box_empty(box) ? SELV_OK : pair_up(&map, to, to_scalars, from, from_scalars, box->lo);
}

selv_status selvi_map_column(selvi_runner *runner, selv_column to, selv_column from, int64_t count) {
    const selv_box line = selvi_box_line(count);
    mapping map = mapping_of(runner, &line);
    *next_field(&map) = (selvi_map_field){to, from, 1, to.type == from.type ? selvi_type_size(to.type) : 0};
    return flush(&map);
}
