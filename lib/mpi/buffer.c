/* Buffers for the program's own MPI calls, which hold a member cell after cell whatever the layout. */
#include "base/options.h"
#include "container/jagged.h"
#include "mpi/pattern.h"
#include "mpi/world.h"

#include <inttypes.h>
#include <limits.h>

/* What an open buffer keeps. */
struct selv_mpi_buffer_state_ {
    selv_array *array; /* retained and pinned */
    selv_member member;
    selv_box box;
    selv_mpi_use use;
    selvi_access access;
    selv_message message;
    selv_allocator *allocator; /* of the copy; NULL if MPI has the array's own memory */
    selv_span copy;
    uint64_t checksum; /* of the copy when it was made, on a checking back end */
};
typedef struct selv_mpi_buffer_state_ buffer_state;

/* Whether a run's scalars lie where a dense array of the member from `start` would have them. */
static bool lies_densely(const buffer_state *it, selvi_run run, const char *start) {
    const selv_box *const box = &it->box;
    if (!selvi_storage_holds(&it->array->storage, run)) return false;
    const selv_column column = selvi_records_column(selvi_array_records(it->array), run, box->lo);
    bool dense = !selvi_column_is_tiled(&column) &&
                 (run.count == 1 || column.step == selvi_type_size(run.type)) &&
                 selv_column_at(&column, 0, 0, 0) == start + ((size_t)run.offset - it->member.offset);
    int64_t stride = (int64_t)it->member.size;
    SELVI_EACH_AXIS(a) {
        dense &= box->hi[a] - box->lo[a] == 1 || column.stride[a] * column.lane == stride;
        stride *= box->hi[a] - box->lo[a];
    }
    return dense;
}

/* The values in the array's own memory, if they lie there in the buffer's order. Otherwise NULL. */
static char *find_in_place(const buffer_state *it) {
    const selv_array *const array = it->array;
    char *start = NULL;
    SELVI_EACH(run, &array->element.all_runs) {
        SELVI_EACH_PART(part, selvi_run_within(*run, it->member), &array->storage, NULL) {
            if (!start && (size_t)part.offset == it->member.offset &&
                selvi_storage_holds(&array->storage, part)) {
                const selv_column column = selvi_records_column(selvi_array_records(array), part, it->box.lo);
                start = selv_column_at(&column, 0, 0, 0);
            }
            if (!start || !lies_densely(it, part, start)) return NULL;
        }
    }
    return start;
}

/* Even a GPU-aware MPI may fail to reduce device memory, as Open MPI does in its non-blocking collectives. */
static bool mpi_takes(const buffer_state *it, const selvi_world *world, selv_space space) {
    const selvi_device *const device = &it->array->context->device;
    const bool on_host = space <= SELV_SPACE_PINNED || selvi_host_reaches(device, SELV_SPACE_DEVICE);
    return it->use == SELV_MPI_ANY_CALL ? on_host : selvi_mpi_takes(world, device, space);
}

static bool is_checked(const buffer_state *it) {
    return it->allocator && selvi_context_checks(it->array->context) &&
           it->allocator->info.space == SELV_SPACE_PINNED;
}

static uint64_t checksum_of(const unsigned char *bytes, size_t count) {
    uint64_t sum = 0;
    for (size_t n = 0; n < count; n++) sum = selvi_mix(sum, bytes[n]);
    return sum;
}

/* These pools keep their slabs, so sizes go in steps of an eighth. */
static selv_status make_copy(buffer_state *it, const selvi_world *world, selv_stream *stream) {
    const bool direct =
        selvi_array_space(it->array) > SELV_SPACE_PINNED && mpi_takes(it, world, SELV_SPACE_DEVICE);
    const size_t bytes = (size_t)selvi_box_volume(&it->box) * it->member.size;
    const selvi_request request = {
        .bytes = selvi_round_up(bytes, (size_t)1 << selvi_floor_log2(bytes / 8 + 1)),
        .options = {.name = "open MPI buffers", .zero = selvi_context_checks(it->array->context)},
        .held = true};
    selv_allocator *const allocator =
        &it->array->context->allocators[direct ? SELVI_DEVICE_MESSAGES : SELVI_PINNED_MESSAGES];
    void *start = NULL;
    selv_status status = selvi_allocator_alloc(allocator, &request, NULL, &start);
    if (status) return status;
    it->allocator = allocator;
    it->copy = (selv_span){start, bytes};
    status = selvi_array_copy_buffer(it->array, it->member, &it->box, it->copy, allocator->info.space, false,
                                     stream);
    if (!status && is_checked(it)) it->checksum = checksum_of(start, bytes);
    return status;
}

/* A member of several types is one item a cell, so that MPI refuses to add it up rather than add its bytes.
 */
static selv_status describe(buffer_state *it, const char *data, int64_t *per_cell) {
    const selv_type type = selvi_element_member_type(&it->array->element, it->member);
    const int64_t cells = selvi_box_volume(&it->box), size = (int64_t)it->member.size;
    *per_cell = type ? size / selvi_type_size(type) : 1;
    return selvi_pattern_commit(type ? selvi_pattern_of(data, type, cells * *per_cell)
                                     : selvi_pattern_of_items(data, size, cells),
                                &it->message);
}

static void destroy(buffer_state *it) {
    if (!it) return;
    if (it->allocator) selvi_allocator_free(it->allocator, it->copy.start, 0, true);
    if (it->access.array) selvi_accesses_end(&it->access, 1);
    selv_message_free(&it->message);
    selvi_array_unpin(it->array);
    free(it);
}

static selv_status read_options(buffer_state *it, const selv_mpi_buffer_options *options) {
    const selv_mpi_buffer_options given = SELVI_OR_DEFAULTS(options);
    it->member = given.member;
    it->use = given.use;
    it->box = selvi_array_own_box(it->array);
    selv_status status = selvi_check_range("options->use", given.use, SELV_MPI_RECEIVE);
    if (!status) status = selvi_element_dense_member(&it->array->element, &it->member);
    return status ? status : selvi_array_read_box(it->array, given.box, &it->box);
}

static selv_status begin_access(buffer_state *it) {
    const bool written = it->use != SELV_MPI_SEND;
    const selv_status status =
        (written ? selvi_array_check_writable : selvi_array_check_readable)(it->array, it->member, &it->box);
    if (status) return status;
    it->access = (selvi_access){written ? SELVI_WRITTEN_BUFFER : SELVI_SEND_BUFFER, it->array, &it->member, 1,
                                .cells = it->box};
    selvi_accesses_begin(&it->access, 1);
    return SELV_OK;
}

static selv_status fill(buffer_state *it, const selvi_world *world, selv_stream *stream,
                        selv_mpi_buffer *buffer) {
    const selv_array *const array = it->array;
    const char *const own = selvi_box_empty(&it->box)                        ? array->view.map.base
                            : mpi_takes(it, world, selvi_array_space(array)) ? find_in_place(it)
                                                                             : NULL;
    const bool in_place = own || selvi_box_empty(&it->box);
    int64_t per_cell = 0;
    selv_status status = in_place ? selvi_stream_synchronize(stream) : make_copy(it, world, stream);
    if (!status) status = selvi_array_take_fault(array);
    if (!status) status = describe(it, in_place ? own : it->copy.start, &per_cell);
    if (!status)
        *buffer = (selv_mpi_buffer){it->message.data, it->message.count, it->message.type,
                                    (int)per_cell,    in_place,          it};
    return status;
}

static selv_status open_buffer(const selv_array *array, const selv_mpi_buffer_options *options,
                               selv_stream *stream, selv_mpi_buffer *buffer) {
    selvi_world *world = NULL;
    buffer_state *made = NULL;
    selv_status status = buffer ? selvi_array_check(array, stream, "array") : SELVI_GIVEN(buffer);
    if (!status) status = selvi_world_for_collective(array->context, &world);
    if (!status) status = SELVI_NEW(made, 1);
    if (status) return status;
    made->array = selvi_array_pin((selv_array *)array);
    status = read_options(made, options);
    if (!status) status = begin_access(made);
    if (!status) status = fill(made, world, stream, buffer);
    if (status) destroy(made);
    return status;
}

selv_status selv_array_open_buffer(selv_array *array, const selv_mpi_buffer_options *options,
                                   selv_mpi_buffer *buffer, selv_stream *stream) {
    return SELVI_RESULT(open_buffer(array, options, stream, buffer));
}

selv_status selv_jagged_open_buffer(selv_jagged *jagged, const selv_mpi_buffer_options *options, int *counts,
                                    int *displacements, selv_mpi_buffer *buffer, selv_stream *stream) {
    selv_mpi_buffer made = {0};
    selv_status status = buffer ? selvi_jagged_check(jagged, stream) : SELVI_GIVEN(buffer);
    selv_mpi_buffer_options given = SELVI_OR_DEFAULTS(options);
    if (!status && given.box)
        status = SELVI_INVALID("options->box is for arrays; a jagged array's buffer holds all its rows");
    if (!status) given.box = &jagged->flat->owned;
    if (!status) status = open_buffer(jagged->flat, &given, stream, &made);
    if (!status) status = selvi_jagged_count_rows(jagged, made.count_per_cell, counts, displacements, stream);
    if (status)
        destroy(made.state_);
    else
        *buffer = made;
    return SELVI_RESULT(status);
}

/* Whether what should have stayed as it was has changed: a copy that is only for sending, or the array behind
 * any other. */
static selv_status has_changed(const buffer_state *it, selv_stream *stream, bool *changed) {
    unsigned char *now = NULL;
    selv_status status = it->use == SELV_MPI_SEND ? SELV_OK : SELVI_NEW(now, it->copy.bytes);
    if (now) status = selvi_array_copy_host(it->array, it->member, &it->box, now, false, stream);
    *changed = !status && checksum_of(now ? now : it->copy.start, it->copy.bytes) != it->checksum;
    free(now);
    return status;
}

selv_status selv_mpi_buffer_close(selv_mpi_buffer *buffer, selv_stream *stream) {
    buffer_state *const it = buffer ? buffer->state_ : NULL;
    if (!it) return SELV_OK;
    bool changed = false;
    selv_status status = selvi_stream_check(stream, it->array->context, "the buffer");
    if (!status && is_checked(it)) status = has_changed(it, stream, &changed);
    if (!status && it->allocator && it->use != SELV_MPI_SEND)
        status = selvi_array_copy_buffer(it->array, it->member, &it->box, it->copy, it->allocator->info.space,
                                         true, stream);
    if (status) return SELVI_RESULT(status);
    if (changed && it->use != SELV_MPI_SEND)
        status =
            SELVI_FAIL(SELV_ERR_STATE,
                       "\"%s\" was written while its buffer was open, and closing the buffer has undone that",
                       it->array->name);
    else if (changed)
        status = SELVI_FAIL(SELV_ERR_STATE,
                            "the buffer of \"%s\" was written, but it was opened with SELV_MPI_SEND, so the "
                            "array has not changed",
                            it->array->name);
    destroy(it);
    *buffer = (selv_mpi_buffer){.type = MPI_DATATYPE_NULL};
    return SELVI_RESULT(status);
}
