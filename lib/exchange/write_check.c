#include "exchange/write_check.h"

#include "container/many_boxes.h"
#include "planes.h"

#include <string.h>

/* One run of scalars over cells that are sent: a box, or with `index` the elements that it lists. */
typedef struct sent_part {
    uint32_t array, of_box;
    selvi_run run;
    selv_box box;
    const int64_t *index;
    selv_column column; /* in the array that is bound now, from the index 0 of the box's first row */
} sent_part;

typedef struct checksum_job {
    bool compare;
    uint64_t *sums; /* on the device, one for each array */
    selv_fault_ *fault;
    size_t arrays, count;
    uint32_t labels[SELV_MAX_EXCHANGE_ARRAYS];
    sent_part parts[];
} checksum_job;

struct selvi_write_check {
    const selvi_exchange_spec *spec;
    selv_array *sums;
    checksum_job *job;
};

typedef SELVI_LIST(sent_part) sent_parts;

static selv_status add_parts(const selvi_exchange_spec *spec, const selvi_item *item, sent_part part,
                             sent_parts *parts) {
    part.array = (uint32_t)selvi_item_array(spec, item, SELVI_CELLS);
    const selvi_storage *const storage = selvi_box_records(spec->arrays[part.array], part.of_box).storage;
    SELVI_EACH_PART(run, item->run, storage, NULL) {
        part.run = run;
        if (selvi_storage_holds(storage, run) && SELVI_PUSH(parts, part)) return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

static selv_status list_boxes(const selvi_exchange_spec *spec, const selvi_item *item, sent_parts *parts) {
    const selv_plan *const plan = spec->plan;
    selvi_regions regions = {0};
    selv_status status = SELV_OK;
    SELVI_EACH(peer, &plan->near) {
        if (!status)
            status =
                selvi_plan_regions(plan, spec->arrays[item->array]->staggered, *peer, SELVI_CELLS, &regions);
        SELVI_EACH(region, &regions) {
            if (!status && selvi_sides_have(&item->sides, region->side))
                status = add_parts(
                    spec, item,
                    (sent_part){.of_box = region->index[SELVI_CELLS], .box = region->box[SELVI_CELLS]},
                    parts);
        }
    }
    free(regions.at);
    return status;
}

static selv_status list_indices(const selvi_exchange_spec *spec, const selvi_item *item, sent_parts *parts) {
    const selvi_index_list *const sent = &spec->plan->lists.of[SELVI_CELLS];
    const int64_t first = sent->index ? 0 : sent->first;
    const sent_part part = {.box = selvi_box_stretch(first, first + selvi_ranges_total(&sent->ranges)),
                            .index = selvi_numbers(sent->index)};
    return add_parts(spec, item, part, parts);
}

selv_status selvi_write_check_create(const selvi_exchange_spec *spec, selvi_write_check **check) {
    selv_context *const context = spec->plan->context;
    const selv_array_options sums = {.record = &selv_i64_record,
                                     .extent = {(int64_t)spec->count},
                                     .contents = SELV_CONTENTS_UNSET,
                                     .allocator = &context->allocators[SELVI_TABLES],
                                     .name = "checksums"};
    sent_parts parts = {0};
    selv_status status = SELVI_NEW(*check, 1);
    if (status) return status;
    (*check)->spec = spec;
    SELVI_EACH(item, &spec->items) {
        if (!status) status = (spec->plan->grid ? list_boxes : list_indices)(spec, item, &parts);
    }
    if (!status) status = selv_array_create(context, &sums, &(*check)->sums);
    checksum_job *const job = (*check)->job =
        status ? NULL : selvi_calloc(1, sizeof *job + parts.count * sizeof *parts.at);
    if (job) {
        *job = (checksum_job){.sums = (uint64_t *)selvi_numbers((*check)->sums),
                              .fault = context->checks.fault,
                              .arrays = spec->count,
                              .count = parts.count};
        if (parts.at) memcpy(job->parts, parts.at, parts.count * sizeof *parts.at);
    }
    free(parts.at);
    return status || job ? status : SELV_ERR_MEMORY;
}

void selvi_write_check_destroy(selvi_write_check *check) {
    if (!check) return;
    selv_array_release(check->sums);
    free(check->job);
    free(check);
}

static uint64_t checksum_of(const sent_part *part, uint64_t sum) {
    const selv_box *const box = &part->box, cells = selvi_box_from_zero(box);
    const size_t size = (size_t)selvi_type_size(part->run.type);
    for (int64_t k = 0; k < selvi_box_of_planes(cells.hi).hi[2]; k++) {
        const selvi_plane plane = selvi_plane_at(cells.hi, k);
        for (int64_t j = 0; j < cells.hi[1]; j++)
            for (int64_t i = box->lo[0]; i < box->hi[0]; i++) {
                const char *const first =
                    selvi_column_in(&part->column, part->index ? part->index[i] : i, j, plane);
                for (int32_t s = 0; s < part->run.count; s++) {
                    int64_t bits = 0;
                    sum = selvi_mix(sum, *(int64_t *)memcpy(&bits, first + s * part->column.step, size));
                }
            }
    }
    return sum;
}

static void take_checksums(const void *arguments, SELV_UNUSED_ const selv_box *range) {
    const checksum_job *const job = arguments;
    uint64_t sums[SELV_MAX_EXCHANGE_ARRAYS] = {0};
    for (const sent_part *part = job->parts; part < job->parts + job->count; part++)
        sums[part->array] = checksum_of(part, sums[part->array]);
    for (size_t i = 0; i < job->arrays; i++) {
        if (job->compare && job->sums[i] != sums[i])
            selv_note_fault_(((selv_view){.checks = {.fault = job->fault, .label = job->labels[i]}}),
                             SELV_FAULT_SENT_, 0, 0, 0);
        job->sums[i] = sums[i];
    }
}

selv_status selvi_write_check_queue(selvi_write_check *check, bool compare, selv_stream *stream) {
    const selvi_exchange_spec *const spec = check->spec;
    checksum_job *const job = check->job;
    job->compare = compare;
    for (sent_part *part = job->parts; part < job->parts + job->count; part++) {
        const selv_array *const array = spec->arrays[part->array];
        job->labels[part->array] = array->label.number;
        selv_box row = part->box;
        row.lo[0] = 0;
        part->column = selvi_records_column(selvi_box_records(array, part->of_box), part->run, row.lo);
    }
    selvi_array_touch(check->sums, stream);
    selvi_array_touch(spec->plan->lists.of[SELVI_CELLS].index, stream);
    for (size_t i = 0; i < spec->count; i++) selvi_array_touch(spec->arrays[i], stream);
    const selv_status status = selvi_stream_call(stream, "a check", take_checksums, job,
                                                 sizeof *job + job->count * sizeof *job->parts);
    return status || !spec->on_host ? status : selvi_stream_synchronize(stream);
}
