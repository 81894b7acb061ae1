#include "compute/scatter.h"

#include "planes.h"

/* Zeroing and adding so many bytes of a copy costs about as much as the atomics of one index. */
enum { BYTES_FOR_AN_INDEX = 128, SMALL_COPY = 32 << 10, GRAIN = 8192 };

selv_status selvi_copies_create(selvi_launch *launch, size_t parameter, int64_t threads,
                                selvi_copies *copies) {
    const selv_array *const array = selvi_call_array(launch->call, parameter);
    const size_t bytes = selvi_round_up(array->spans->bytes, SELV_ALIGNMENT);
    const bool copied =
        threads > 1 && !array->boxes && !array->storage.buffers &&
        (bytes <= SMALL_COPY || (int64_t)(bytes / BYTES_FOR_AN_INDEX) <= launch->cells / threads);
    *copies =
        (selvi_copies){copied ? selvi_runner_scratch(&launch->runner, threads - 1, bytes) : NULL, bytes};
    selvi_map_in(selvi_launch_arguments(launch), &launch->call->kernel->parameters[parameter])->exclusive =
        threads == 1 || copied;
    return copied && !copies->first ? selvi_runner_refusal(&launch->runner) : SELV_OK;
}

typedef struct addition {
    selv_column column; /* from the first stored cell */
    selv_box stored;    /* from the index 0 */
    int32_t scalars;
    const char *base; /* of the array */
    selvi_copies copies;
    int64_t count;
} addition;

/* What no thread has added to is left alone, since another kernel or an exchange may be using it. */
#define ADD_ROW(Type)                                                       \
    for (int64_t i = box->lo[0]; i < box->hi[0]; i++) {                     \
        char *const to = selvi_column_in(&column, i, j, plane);             \
        const char *from = job->copies.first + (to - job->base);            \
        Type sum = 0;                                                       \
        for (int64_t n = 0; n < job->count; n++, from += job->copies.bytes) \
            sum += *(const Type *)(const void *)from;                       \
        if (sum != 0) *(Type *)(void *)to += sum;                           \
    }

static void add_row(const addition *job, const selv_column column, const selv_box *box, int64_t j,
                    selvi_plane plane) {
    if (column.type == SELV_TYPE_F64) {
        ADD_ROW(double)
    } else if (column.type == SELV_TYPE_F32) {
        ADD_ROW(float)
    } else if (selvi_type_size(column.type) == sizeof(uint64_t)) {
        ADD_ROW(uint64_t)
    } else {
        ADD_ROW(uint32_t)
    }
}

static void add_copies(const void *arguments, const selv_box *box) {
    const addition job = *(const addition *)arguments;
    for (int64_t k = box->lo[2]; k < box->hi[2]; k++) {
        const selvi_plane plane = selvi_plane_at(job.stored.hi, k);
        for (int64_t j = box->lo[1]; j < box->hi[1]; j++) {
            selv_column column = job.column;
            for (int32_t n = 0; n < job.scalars; n++, column.base += column.step)
                add_row(&job, column, box, j, plane);
        }
    }
}

selv_status selvi_copies_add(selvi_launch *launch, size_t parameter, int64_t threads, selvi_copies copies) {
    const selv_array *const array = selvi_call_array(launch->call, parameter);
    selv_status status = SELV_OK;
    SELVI_EACH(run, &array->element.runs) {
        if (status || !copies.first || selvi_type_size(run->type) < (int)sizeof(uint32_t)) continue;
        const addition job = {selvi_records_column(selvi_array_records(array), *run, array->stored.lo),
                              selvi_box_from_zero(&array->stored),
                              run->count,
                              array->view.map.base,
                              copies,
                              threads - 1};
        const selv_work work = {"adding the copies of a scatter", add_copies, &job, sizeof job,
                                .grain = GRAIN};
        status = selvi_runner_run(&launch->runner, work, selvi_box_of_planes(job.stored.hi));
    }
    return status;
}
