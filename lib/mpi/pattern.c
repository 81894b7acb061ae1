#include "mpi/pattern.h"

#include "numbers.h"

#include <limits.h>

/* MPI's counts are ints, so longer series are made of pieces of this length. */
enum { PIECE = 1 << 30 };

MPI_Datatype selvi_mpi_type(selv_type type) {
    const MPI_Datatype types[] = {MPI_BYTE,     MPI_FLOAT,    MPI_DOUBLE,  MPI_INT8_T,
                                  MPI_INT16_T,  MPI_INT32_T,  MPI_INT64_T, MPI_UINT8_T,
                                  MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T};
    return types[type];
}

selvi_pattern selvi_pattern_of(const void *start, selv_type type, int64_t count) {
    return (selvi_pattern){.start = (char *)start,
                           .type = selvi_mpi_type(type),
                           .count = count,
                           .bytes = count * (type ? selvi_type_size(type) : 1)};
}

static void drop(selvi_pattern *old) {
    if (old->derived) MPI_Type_free(&old->type);
    old->derived = false;
}

/* `made` takes the place of the pattern's type. */
static selvi_pattern replace(selvi_pattern old, selv_status status, MPI_Datatype made) {
    drop(&old);
    old.status = status;
    old.derived = !status;
    old.type = made;
    old.count = 1;
    return old;
}

static selv_status short_series(MPI_Datatype type, int64_t times, int64_t stride, MPI_Datatype *made) {
    MPI_Aint lower = 0, extent = 0;
    MPI_Type_get_extent(type, &lower, &extent);
    return stride == extent ? SELVI_MPI(MPI_Type_contiguous, (int)times, type, made)
                            : SELVI_MPI(MPI_Type_create_hvector, (int)times, 1, stride, type, made);
}

static selv_status series(MPI_Datatype type, int64_t times, int64_t stride, MPI_Datatype *made) {
    if (times <= INT_MAX) return short_series(type, times, stride, made);
    MPI_Datatype parts[] = {MPI_DATATYPE_NULL, MPI_DATATYPE_NULL, MPI_DATATYPE_NULL};
    selv_status status = short_series(type, PIECE, stride, &parts[2]);
    if (!status) status = short_series(parts[2], times / PIECE, PIECE * stride, &parts[0]);
    if (!status) status = short_series(type, times % PIECE, stride, &parts[1]);
    const MPI_Aint offsets[] = {0, times / PIECE * PIECE * stride};
    if (!status) status = SELVI_MPI(MPI_Type_create_struct, 2, (int[]){1, 1}, offsets, parts, made);
    for (size_t n = 0; n < SELVI_LENGTH(parts); n++) {
        if (parts[n] != MPI_DATATYPE_NULL) MPI_Type_free(&parts[n]);
    }
    return status;
}

/* Makes its count 1. */
static selvi_pattern seal(selvi_pattern one) {
    MPI_Datatype made = MPI_DATATYPE_NULL;
    if (one.status || one.count == 1) return one;
    const selv_status status = series(one.type, one.count, one.count ? one.bytes / one.count : 1, &made);
    return replace(one, status, made);
}

selvi_pattern selvi_pattern_of_items(const void *start, int64_t size, int64_t count) {
    selvi_pattern items = seal(selvi_pattern_of(start, SELV_TYPE_RECORD, size));
    items.count = count;
    items.bytes *= count;
    return items;
}

selvi_pattern selvi_pattern_repeat(selvi_pattern one, int64_t times, int64_t stride) {
    MPI_Datatype made = MPI_DATATYPE_NULL;
    if (one.status || times == 1) return one;
    const bool follows = !one.gaps && (stride == one.bytes || !times);
    if (follows && !one.derived) {
        one.count *= times;
    } else if (!(one = seal(one)).status) {
        const selv_status status = series(one.type, times, stride, &made);
        one = replace(one, status, made);
    }
    one.gaps = !follows;
    one.bytes *= times;
    return one;
}

static selvi_pattern as_struct(selvi_pattern whole, selvi_pattern *parts, size_t count) {
    int *lengths = NULL;
    MPI_Aint *offsets = NULL;
    MPI_Datatype made = MPI_DATATYPE_NULL, *const types = selvi_calloc(count, sizeof(MPI_Datatype));
    selv_status status =
        !types || SELVI_NEW(lengths, count) || SELVI_NEW(offsets, count) ? SELV_ERR_MEMORY : SELV_OK;
    for (size_t p = 0; !status && p < count; p++) {
        status = (parts[p] = seal(parts[p])).status;
        lengths[p] = 1;
        offsets[p] = (MPI_Aint)((uintptr_t)parts[p].start - (uintptr_t)whole.start);
        types[p] = parts[p].type;
    }
    if (!status) status = SELVI_MPI(MPI_Type_create_struct, (int)count, lengths, offsets, types, &made);
    for (size_t p = 0; p < count; p++) drop(&parts[p]);
    free(lengths);
    free(offsets);
    free(types);
    return replace(whole, status, made);
}

selvi_pattern selvi_pattern_join(selvi_pattern *parts, size_t count) {
    if (count == 1) return *parts;
    selvi_pattern whole = {.start = parts->start, .type = parts->type};
    bool plain = true;
    for (const selvi_pattern *part = parts; part < parts + count; part++) {
        whole.gaps |= part->gaps || (uintptr_t)part->start - (uintptr_t)whole.start != (uintptr_t)whole.bytes;
        plain &= !part->status && !part->derived && part->type == whole.type;
        whole.bytes += part->bytes;
        whole.count += part->count;
    }
    return plain && !whole.gaps ? whole : as_struct(whole, parts, count);
}

selvi_pattern selvi_pattern_list(const void *start, selv_type type, const int *lengths,
                                 const MPI_Aint *offsets, size_t count) {
    if (count == 1) return selvi_pattern_of((const char *)start + *offsets, type, *lengths);
    selvi_pattern whole = {.start = (char *)start, .gaps = true};
    MPI_Datatype made = MPI_DATATYPE_NULL;
    for (size_t n = 0; n < count; n++) whole.bytes += (int64_t)lengths[n] * selvi_type_size(type);
    const selv_status status =
        count > INT_MAX
            ? SELVI_FAIL(SELV_ERR_OVERFLOW, "the part lies in too many pieces for one datatype")
            : SELVI_MPI(MPI_Type_create_hindexed, (int)count, lengths, offsets, selvi_mpi_type(type), &made);
    return replace(whole, status, made);
}

selvi_pattern selvi_pattern_space(selvi_pattern one, int64_t stride) {
    MPI_Datatype made = MPI_DATATYPE_NULL;
    one = seal(one);
    if (one.status || (!one.derived && stride == one.bytes)) return one;
    one.gaps |= stride != one.bytes;
    const selv_status status = SELVI_MPI(MPI_Type_create_resized, one.type, 0, stride, &made);
    return replace(one, status, made);
}

selv_status selvi_pattern_commit(selvi_pattern whole, selv_message *message) {
    if (whole.count > INT_MAX) whole = seal(whole);
    const selv_status status =
        whole.status || !whole.derived ? whole.status : SELVI_MPI(MPI_Type_commit, &whole.type);
    if (status) drop(&whole);
    *message = (selv_message){.data = whole.start,
                              .type = whole.type,
                              .count = (int)whole.count,
                              .contiguous = !whole.gaps,
                              .derived_ = whole.derived};
    return status;
}
