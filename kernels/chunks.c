#include "chunks.h"

#include "planes.h"
#include "words.h"

/* A cell of a chunk, from its first. Its planes are numbered along the axes from 2 on. */
typedef struct place {
    uint32_t i, j, plane;
} place;

SELV_INLINE place advanced(place at, uint32_t cells, const selv_chunk_ *chunk) {
    if ((at.i += cells) < chunk->extent[0]) return at;
    at.j += at.i / chunk->extent[0];
    at.i %= chunk->extent[0];
    at.plane += at.j / chunk->extent[1];
    at.j %= chunk->extent[1];
    return at;
}

#define EACH_CELL(at, chunk, lane, lanes)                                                        \
    const place first = {0, 0, 0};                                                               \
    for (place at = advanced(first, (uint32_t)(lane), &(chunk)); at.plane < planes_of(&(chunk)); \
         at = advanced(at, lanes, &(chunk)))

SELV_INLINE uint32_t planes_of(const selv_chunk_ *chunk) {
    return chunk->extent[2] * chunk->upper_extent[0] * chunk->upper_extent[1] * chunk->upper_extent[2];
}

SELV_INLINE selvi_plane plane_of(const selv_chunk_ *chunk, place at) {
    const int64_t extent[] = {0, 0, chunk->extent[2], chunk->upper_extent[0], chunk->upper_extent[1], 0};
    return selvi_plane_at(extent, at.plane);
}

/* NULL for bytes that adopted memory does not hold. */
SELV_INLINE char *address_of(const selv_view *view, const selv_chunk_ *chunk, place at, selvi_plane plane,
                             int32_t offset, int size) {
    const selv_spot_ spot = {view,
                             NULL,
                             0,
                             view->map.record_size,
                             SELV_MAX_AXES,
                             chunk->lo[0] + (int64_t)at.i,
                             chunk->lo[1] + (int64_t)at.j,
                             chunk->lo[2] + plane.k,
                             chunk->upper_lo[0] + plane.l,
                             chunk->upper_lo[1] + plane.m,
                             chunk->upper_lo[2] + plane.n};
    return selv_any_address_(spot, offset, size);
}

SELVI_KERNEL(selvi_copy_chunks_work, selvi_chunk_job, "a copy of many boxes", 1) {
    const selv_chunk_ chunk = job->chunks[j];
    const selv_view to = job->to[chunk.box], from = job->from[chunk.box];
    for (int32_t f = 0; f < job->count; f++) {
        const selvi_chunk_field field = job->fields[f];
        const int to_size = selvi_type_size(field.to_type), from_size = selvi_type_size(field.from_type);
        EACH_CELL(at, chunk, i, job->lanes) {
            const selvi_plane plane = plane_of(&chunk, at);
            for (int32_t n = 0; n < field.count; n++) {
                char *const target = address_of(&to, &chunk, at, plane, field.to + n * to_size, to_size);
                const char *const source =
                    address_of(&from, &chunk, at, plane, field.from + n * from_size, from_size);
                if (!target || !source) continue;
                if (field.to_type == field.from_type)
                    selvi_copy_words(target, 0, source, 0, 1, to_size);
                else
                    selvi_store(target, field.to_type, selvi_load(source, field.from_type),
                                selvi_kind_of(field.from_type));
            }
        }
    }
}

SELVI_KERNEL(selvi_reduce_chunks_work, selvi_chunk_job, "a reduction over many boxes", 1) {
    const selv_chunk_ chunk = job->chunks[j];
    const selv_view from = job->from[chunk.box];
    const selv_type type = job->fields[0].from_type;
    selv_number total = selvi_identity(job->op, type);
    EACH_CELL(at, chunk, i, job->lanes)
    total = selvi_fold(job->op, selvi_kind_of(type), total,
                       selvi_load(address_of(&from, &chunk, at, plane_of(&chunk, at), job->fields[0].from,
                                             selvi_type_size(type)),
                                  type));
    job->partials[j * job->lanes + i] = total;
}
