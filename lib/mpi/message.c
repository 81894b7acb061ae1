/* Describes containers' memory for the caller's own MPI calls. */
#include "base/options.h"
#include "container/jagged.h"
#include "mpi/pattern.h"
#include "mpi/world.h"

typedef SELVI_LIST(selvi_pattern) patterns;

/* The list has room for it: see start_list(). */
static void add(patterns *list, selvi_pattern next) {
    list->at[list->count++] = next;
}

/* Each buffer may cut a run. */
static selv_status start_list(const selv_array *array, patterns *list) {
    *list = (patterns){0};
    return SELVI_NEW(list->at, array->element.all_runs.count + array->storage.slots);
}

static selvi_pattern finish_list(patterns *list) {
    const selvi_pattern whole = selvi_pattern_join(list->at, list->count);
    free(list->at);
    return whole;
}

static selvi_pattern of_bytes(const void *start, selv_type type, int64_t bytes) {
    return selvi_pattern_of(start, type, type ? bytes / selvi_type_size(type) : bytes);
}

static selvi_pattern over_box(selvi_pattern cell, const int64_t stride[], int64_t lane, const selv_box *box) {
    SELVI_EACH_AXIS(a) cell = selvi_pattern_repeat(cell, box->hi[a] - box->lo[a], stride[a] * lane);
    return cell;
}

static selvi_pattern by_cells(const selv_array *array, selv_member member, const selv_box *box) {
    const selvi_storage *const storage = &array->storage;
    const char *const start =
        array->view.map.base + selvi_storage_number(storage, box->lo) * storage->record_size + member.offset;
    return over_box(of_bytes(start, selvi_element_member_type(&array->element, member), (int64_t)member.size),
                    storage->stride, storage->record_size, box);
}

/* A scalar of an AoSoA array lies in a block for each tile that a row passes through. */
static selvi_pattern in_tiles(const selv_column *column, const selv_box *box) {
    const int64_t length = box->hi[0] - box->lo[0], rows = selvi_box_volume(box) / length;
    const size_t most = (size_t)(rows * (length / SELV_TILE + 2));
    int *lengths = NULL;
    MPI_Aint *offsets = NULL;
    size_t count = 0;
    selvi_pattern made = {.status = SELVI_NEW(lengths, most) || SELVI_NEW(offsets, most) ? SELV_ERR_MEMORY
                                                                                         : SELV_OK};
    const char *const start = selv_column_at(column, 0, 0, 0);
    const selv_box from_zero = selvi_box_from_zero(box);
    for (int64_t row = 0; !made.status && row < rows; row++) {
        const selv_box cells = selvi_box_piece(&from_zero, row * length, length);
        selv_column own = *column;
        SELVI_EACH_AXIS(a) own.first += cells.lo[a] * column->stride[a];
        for (int64_t i = 0; i < length; i += lengths[count++]) {
            lengths[count] = (int)SELVI_MIN(SELV_TILE - (own.first + i) % SELV_TILE, length - i);
            offsets[count] = selv_column_at(&own, i, 0, 0) - start;
        }
    }
    if (!made.status) made = selvi_pattern_list(start, column->type, lengths, offsets, count);
    free(lengths);
    free(offsets);
    return made;
}

static selvi_pattern by_scalars(const selv_array *array, selv_member member, const selv_box *box) {
    patterns list;
    if (start_list(array, &list)) return (selvi_pattern){.status = SELV_ERR_MEMORY};
    SELVI_EACH(run, &array->element.runs) {
        SELVI_EACH_PART(part, selvi_run_within(*run, member), &array->storage, NULL) {
            const selv_column column = selvi_records_column(selvi_array_records(array), part, box->lo);
            const selvi_pattern one =
                selvi_column_is_tiled(&column)
                    ? in_tiles(&column, box)
                    : over_box(selvi_pattern_of(selv_column_at(&column, 0, 0, 0), part.type, 1),
                               column.stride, column.lane, box);
            add(&list, selvi_pattern_repeat(one, part.count, column.step));
        }
    }
    return finish_list(&list);
}

static bool lies_as_structs(const selv_array *array) {
    return !array->storage.buffers &&
           (array->storage.layout == SELV_AOS || selvi_element_single(&array->element));
}

/* Spare capacity in SoA lies between the scalars. It is left out, so that the two ends may differ in it. */
static selvi_pattern whole_storage(const selv_array *array) {
    const selv_type type = selvi_element_member_type(&array->element, selvi_array_bytes(array).member);
    const int64_t width = array->storage.width;
    selvi_storage tight = array->storage;
    if (lies_as_structs(array)) return of_bytes(array->view.map.base, type, tight.end * tight.record_size);
    size_t bytes = 0;
    selvi_storage_reserve(&tight, tight.end, &bytes);
    if (tight.width == width) return of_bytes(array->view.map.base, type, (int64_t)bytes);
    patterns list;
    if (start_list(array, &list)) return (selvi_pattern){.status = SELV_ERR_MEMORY};
    SELVI_EACH(run, &array->element.all_runs) {
        const int64_t size = selvi_type_size(run->type);
        add(&list, selvi_pattern_repeat(
                       of_bytes(array->view.map.base + run->offset * width, type, size * tight.width),
                       run->count, size * width));
    }
    return finish_list(&list);
}

static selv_status deliver(const selv_array *array, selvi_pattern pattern, int count, selv_message *message) {
    selv_message ours;
    selv_status status = selvi_pattern_commit(pattern, &ours);
    ours.count *= count;
    ours.usable = selvi_mpi_takes((const selvi_world *)array->context->attachment, &array->context->device,
                                  selvi_array_space(array));
    if (!status && (status = SELVI_WRITE(message, &ours))) selv_message_free(&ours);
    return status;
}

static selv_status check_array(const selv_array *array, selv_member *member) {
    selvi_world *world = NULL;
    selv_status status = array ? selvi_world_for_collective(array->context, &world) : SELVI_GIVEN(array);
    if (!status) status = selvi_array_check_flat(array);
    if (!status) status = selvi_array_check_one_box(array);
    return status ? status : selvi_element_member(&array->element, member);
}

static selv_status describe(const selv_array *array, const selv_part *part, selv_message *message) {
    selv_part given = SELVI_OR_DEFAULTS(part);
    selv_status status = check_array(array, &given.member);
    if (status) return status;
    selv_box box = array->stored;
    status = selvi_array_read_box(array, given.box, &box);
    if (status) return status;
    if (selvi_box_empty(&box))
        return deliver(array,
                       selvi_pattern_of(array->view.map.base,
                                        selvi_element_member_type(&array->element, given.member), 0),
                       1, message);
    if (!part && array->ownership == SELVI_OWN) return deliver(array, whole_storage(array), 1, message);
    return deliver(array, (lies_as_structs(array) ? by_cells : by_scalars)(array, given.member, &box), 1,
                   message);
}

selv_status selv_array_message(const selv_array *array, const selv_part *part, selv_message *message) {
    return SELVI_RESULT(describe(array, part, message));
}

selv_status selv_jagged_message(const selv_jagged *jagged, int64_t row, selv_member member,
                                selv_message *message, selv_stream *stream) {
    selv_box box;
    const selv_status status = selv_jagged_row(jagged, row, &box, stream);
    return SELVI_RESULT(status ? status
                               : describe(jagged->flat, &SELV_PART(.member = member, .box = &box), message));
}

/* The bytes from each of a member's scalars to that of the next element; 0 if they are not all the same. */
static int64_t element_stride(const selv_array *flat, selv_member member) {
    int64_t stride = -1;
    SELVI_EACH(run, &flat->element.runs) {
        SELVI_EACH_PART(part, selvi_run_within(*run, member), &flat->storage, NULL) {
            const selvi_slot_column stored = selvi_stored_column(&flat->storage, 0, part, flat->owned.lo);
            const int64_t own =
                selvi_column_is_tiled(&stored.column) ? 0 : stored.column.stride[0] * stored.column.lane;
            stride = stride < 0 || stride == own ? own : 0;
        }
    }
    return stride;
}

selv_status selv_jagged_message_counts(const selv_jagged *jagged, selv_member member, int *counts,
                                       int *displacements, selv_message *message, selv_stream *stream) {
    selv_status status = selvi_jagged_check(jagged, stream);
    if (!status) status = check_array(jagged->flat, &member);
    if (status) return SELVI_RESULT(status);
    const selv_array *const flat = jagged->flat;
    const selv_box first = selvi_box_line(1);
    const int64_t stride = element_stride(flat, member);
    if (!stride)
        status = SELVI_FAIL(
            SELV_ERR_UNAVAILABLE,
            "the elements of \"%s\" are not evenly spaced: convert it to AoS, or in SoA name a member",
            flat->name);
    if (!status) status = selvi_jagged_count_rows(jagged, 1, counts, displacements, stream);
    if (status) return SELVI_RESULT(status);
    const selvi_pattern one =
        lies_as_structs(flat) ? by_cells(flat, member, &first) : by_scalars(flat, member, &first);
    return SELVI_RESULT(deliver(flat, selvi_pattern_space(one, stride), (int)jagged->rows.capacity, message));
}

selv_status selv_message_free(selv_message *message) {
    if (!message || !message->derived_) return SELV_OK;
    message->derived_ = 0;
    return SELVI_RESULT(selvi_mpi_running() ? SELVI_MPI(MPI_Type_free, &message->type) : SELV_OK);
}
