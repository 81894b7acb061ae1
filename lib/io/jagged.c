/* Writing and reading jagged arrays: the size of each row, and the rows' elements without the gaps. */
#include "container/jagged.h"

#include "io/file.h"

#include <inttypes.h>
#include <string.h>

static const char sizes_name[] = ".sizes";

/* The transfer of a rank's rows to the file. It reads where they lie a batch at a time. */
typedef struct row_writer {
    selvi_transfer transfer;
    const selv_jagged *jagged;
    int64_t first;                        /* the rank's first cell in the dataset */
    int64_t most, count, *starts, *sizes; /* of a batch */
} row_writer;

static selv_status next_rows(row_writer *writer, int64_t first) {
    writer->count = SELVI_MIN(writer->most, writer->jagged->rows.count - first);
    return selvi_rows_read(&writer->jagged->rows, first, writer->count, writer->starts, writer->sizes,
                           writer->transfer.staging.stream);
}

static selv_status write_sizes(selvi_transfer *transfer, const selvi_io_member *member,
                               selvi_dataset *dataset) {
    row_writer *const writer = (row_writer *)transfer;
    selv_status status = SELV_OK;
    (void)member;
    for (int64_t row = 0; !status && row < writer->jagged->rows.count; row += writer->count) {
        status = next_rows(writer, row);
        if (!status)
            status =
                selvi_dataset_write(dataset, writer->first + row, (const char *)writer->sizes, writer->count);
    }
    return status;
}

/* Closes the gaps among the elements from `first` to `end`, which are in the staging buffer, and counts those
 * that remain. `*row` moves on to the first row that is not finished. */
static int64_t close_gaps(const row_writer *writer, int64_t cell_bytes, int64_t first, int64_t end,
                          int64_t *row) {
    char *const values = writer->transfer.staging.values;
    int64_t kept = 0;
    for (; *row < writer->count; ++*row) {
        const int64_t from = SELVI_MAX(writer->starts[*row], first),
                      row_end = writer->starts[*row] + writer->sizes[*row];
        const int64_t count = SELVI_MAX(SELVI_MIN(row_end, end) - from, 0);
        if (count && from - first != kept)
            memmove(values + kept * cell_bytes, values + (from - first) * cell_bytes,
                    (size_t)(count * cell_bytes));
        kept += count;
        if (row_end > end) break;
    }
    return kept;
}

static selv_status write_batch(const row_writer *writer, const selvi_io_member *member,
                               selvi_dataset *dataset, int64_t *written) {
    const selvi_staging *const staging = &writer->transfer.staging;
    const int64_t cell_bytes = selvi_io_member_bytes(member), all = writer->starts[writer->count];
    selv_status status = SELV_OK;
    for (int64_t row = 0, first = 0, end = 0; !status && row < writer->count;) {
        first = SELVI_MAX(end, writer->starts[row]);
        end = SELVI_MIN(first + staging->bytes / cell_bytes, all);
        status = selvi_staging_copy_line(staging, member, first, end - first, false);
        const int64_t kept = close_gaps(writer, cell_bytes, first, end, &row);
        if (!status) status = selvi_dataset_write(dataset, writer->first + *written, staging->values, kept);
        *written += kept;
    }
    return status;
}

static selv_status write_elements(selvi_transfer *transfer, const selvi_io_member *member,
                                  selvi_dataset *dataset) {
    row_writer *const writer = (row_writer *)transfer;
    selv_status status = SELV_OK;
    for (int64_t row = 0, written = 0; !status && row < writer->jagged->rows.count; row += writer->count) {
        status = next_rows(writer, row);
        if (!status) status = write_batch(writer, member, dataset, &written);
    }
    return status;
}

enum { ROWS, ELEMENTS, DROPPED, COUNTS };

static selv_status open_writer(const selvi_item *item, row_writer *writer, int64_t own[COUNTS],
                               selv_stream *stream) {
    const selvi_rows *const rows = &writer->jagged->rows;
    const int64_t bytes = selvi_staging_size(&item->members);
    writer->most = SELVI_MAX(SELVI_MIN(bytes / (int64_t)sizeof(int64_t), rows->count), 1);
    own[ROWS] = rows->count;
    own[ELEMENTS] = rows->full ? rows->capacity : 0;
    selv_status status = selvi_staging_open(&writer->transfer.staging, &item->members, bytes, stream);
    if (!status) status = SELVI_NEW(writer->starts, (size_t)writer->most + 1);
    if (!status) status = SELVI_NEW(writer->sizes, (size_t)writer->most);
    for (int64_t row = 0; !status && !rows->full && row < rows->count; row += writer->count) {
        status = next_rows(writer, row);
        for (int64_t r = 0; r < writer->count; r++) own[ELEMENTS] += writer->sizes[r];
    }
    return status ? status : selvi_rows_read_dropped(rows, &own[DROPPED], stream);
}

/* Collective. Turns this rank's counts into those of all ranks. */
static selv_status join_counts(const selvi_item *item, selv_status status, int64_t counts[COUNTS],
                               int64_t first[COUNTS]) {
    const bool replicated = item->options.distribution == SELV_REPLICATED;
    selvi_facts facts = item->facts;
    if (replicated) selvi_fact(&facts, "the number of rows", counts[ROWS]);
    if (replicated) selvi_fact(&facts, "the number of elements", counts[ELEMENTS]);
    status = selvi_agree(item->world, status, &facts);
    for (int n = 0; !status && !replicated && n < COUNTS; n++)
        status = selvi_join_ranks(item->world, counts[n], &first[n], &counts[n]);
    return status;
}

static selv_status write_all(const selvi_item *item, row_writer *writer, const int64_t total[COUNTS],
                             const int64_t first[COUNTS]) {
    selvi_transfer *const transfer = &writer->transfer;
    selvi_io_member sizes = {
        .array = writer->jagged->rows.append_counts, .type = SELV_TYPE_I64, .components = 1};
    memcpy(sizes.name, sizes_name, sizeof sizes_name);
    selv_status status = selvi_item_write_group(item, SELV_ITEM_JAGGED, 1, &total[ROWS]);
    if (!status)
        status = selvi_output_attribute(&item->file->output, item->name, "dropped", SELV_TYPE_I64, 0,
                                        &total[DROPPED]);
    transfer->map = (selvi_cell_map){1, .shape = {total[ROWS]}};
    transfer->run = write_sizes;
    writer->first = first[ROWS];
    status = selvi_item_write_member(item, status, transfer, &sizes, false);
    transfer->map.shape[0] = total[ELEMENTS];
    transfer->run = write_elements;
    writer->first = first[ELEMENTS];
    return status ? status : selvi_item_write_members(item, SELV_OK, transfer, false);
}

static selv_status start(selvi_item *item, const selv_jagged *jagged, const selv_item_options *options,
                         const selv_stream *stream, const char *call) {
    selv_status status = selvi_item_open(item, SELV_ITEM_JAGGED, call);
    if (!status) status = selvi_jagged_check(jagged, stream);
    if (!status) status = selvi_item_add_array(item, jagged->flat, NULL, "jagged", stream);
    return selvi_item_agree(item,
                            status ? status : selvi_item_pick(item, options, SELV_DISTRIBUTION_DEFAULT));
}

selv_status selv_file_write_jagged(selv_file *file, const char *name, const selv_jagged *jagged,
                                   const selv_item_options *options, selv_stream *stream) {
    selvi_item item = {file, name, .writing = true};
    int64_t counts[COUNTS] = {0}, first[COUNTS] = {0};
    selv_status status = start(&item, jagged, options, stream, __func__);
    row_writer writer = {{item.world, .replicated = item.options.distribution == SELV_REPLICATED},
                         .jagged = jagged};
    if (!status) status = join_counts(&item, open_writer(&item, &writer, counts, stream), counts, first);
    if (!status) status = write_all(&item, &writer, counts, first);
    selvi_transfer_close(&writer.transfer);
    free(writer.starts);
    free(writer.sizes);
    return SELVI_RESULT(selvi_item_close(&item, status));
}

/* Collective. Finds the rows that this rank is to have. */
static selv_status choose_rows(const selvi_item *item, const selv_jagged *jagged, int64_t *first,
                               int64_t *count) {
    const selvi_world *const world = item->world;
    const int64_t stored = item->stored->extent[0];
    int64_t total = 0;
    *count = stored;
    if (item->options.distribution == SELV_REPLICATED) return SELV_OK;
    const selv_status status = selvi_join_ranks(world, *count = jagged->rows.count, first, &total);
    if (status || total == stored) return status;
    if (total)
        return SELVI_INVALID("\"%s\" has %" PRId64
                             " rows in the file, but the ranks' rows add up to %" PRId64,
                             item->name, stored, total);
    *first = selvi_share_start(world, stored, world->rank);
    *count = selvi_share_start(world, stored, world->rank + 1) - *first;
    return SELV_OK;
}

/* Collective. Reads `count` cells from `first` on, of `total`, into the members' arrays. */
static selv_status read_stretch(const selvi_item *item, selv_status status, const selvi_io_members *members,
                                int64_t first, int64_t count, int64_t total, selv_stream *stream) {
    selvi_transfer transfer = {item->world, true,
                               .replicated = item->options.distribution == SELV_REPLICATED};
    const selv_box own = selvi_box_line(count);
    if (!status) status = selvi_cell_map_of_stretch(&transfer.map, 1, &own, first, total);
    for (size_t m = 0; !status && m < members->count; m++)
        status = selvi_item_check_member(item, &transfer.map, &members->at[m]);
    status = selvi_transfer_open(&transfer, status, members, stream);
    if (!status) status = selvi_item_read_members(item, &transfer, members);
    selvi_transfer_close(&transfer);
    return status;
}

/* Collective. The sizes are read into the new offsets, and summed there. The last status is this rank's
 * alone. */
static selv_status read_rows(const selvi_item *item, const selv_jagged *jagged, selvi_rows *next,
                             selv_stream *stream) {
    const selv_box only = selvi_box_line(1);
    const int64_t dropped = selvi_catalog_object(&item->file->catalog, item->name, "")->dropped;
    selvi_io_members sizes = {0};
    int64_t first = 0;
    selv_status status = choose_rows(item, jagged, &first, &next->count);
    if (!status) status = selvi_rows_allocate(next, jagged->flat, stream);
    if (!status) status = selvi_members_add(&sizes, next->offsets, NULL);
    if (!status) memcpy(sizes.at->name, sizes_name, sizeof sizes_name);
    status = read_stretch(item, status, &sizes, first, next->count, item->stored->extent[0], stream);
    selvi_members_finish(&sizes);
    if (!status) status = selvi_rows_sum(next, stream);
    if (status || (item->world->rank && item->options.distribution == SELV_PARTITIONED)) return status;
    return selvi_array_copy_host(next->append_counts, SELV_WHOLE, &only, &dropped, true, stream);
}

static selv_status read_jagged(const selvi_item *item, selv_jagged *jagged, selvi_rows *next,
                               selv_stream *stream) {
    selv_status status = read_rows(item, jagged, next, stream);
    int64_t counts[COUNTS] = {[ELEMENTS] = next->capacity}, first[COUNTS] = {0};
    status = join_counts(item, status, counts, first);
    if (status) return status;
    status = selvi_item_check_members(item, &(selvi_cell_map){1, .shape = {counts[ELEMENTS]}});
    if (!status) status = selvi_jagged_prepare(jagged, next->capacity, stream);
    status = selvi_item_agree(item, status);
    if (status) return status;
    selvi_jagged_commit(jagged, next);
    if (item->options.member_count) status = selv_array_zero(jagged->flat, stream);
    return read_stretch(item, status, &item->members, first[ELEMENTS], jagged->rows.capacity,
                        counts[ELEMENTS], stream);
}

selv_status selv_file_read_jagged(selv_file *file, const char *name, selv_jagged *jagged,
                                  const selv_item_options *options, selv_stream *stream) {
    selvi_item item = {file, name, .writing = false};
    selvi_rows next = {.full = true};
    selv_status status = start(&item, jagged, options, stream, __func__);
    if (!status) status = read_jagged(&item, jagged, &next, stream);
    selvi_rows_finish(&next);
    return SELVI_RESULT(selvi_item_close(&item, status));
}
