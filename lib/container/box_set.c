/* Ranges over many boxes. Each is worked out when it is first used, and is then kept with its set. */
#include "container/box_set.h"

#include "base/options.h"

#include <selvage/grid.h>

#include <string.h>

enum {
    HOST_CHUNK = 1 << 14,
    MOST_TILES = 4,      /* in a GPU's chunk, which share the cost of finding their box */
    FEWEST_BLOCKS = 2048 /* that keep a large GPU busy */
};

typedef struct selvi_box_range {
    struct selvi_box_range *next;
    selv_range_rule_ rule;
    int32_t tile[SELV_MAX_SPATIAL_AXES]; /* that the chunks have, or zeros */
    selvi_boxes parts;
    size_t *ends; /* of each box's parts */
    int64_t cells;
    selvi_chunks chunks[1 + SELV_MAX_AXES];
    uint64_t streams; /* that have been given any of those */
} selvi_box_range;

typedef SELVI_LIST(selv_chunk_) chunk_list;

static void destroy_range(selvi_box_range *range, selv_context *context) {
    for (int axes = 0; axes <= SELV_MAX_AXES; axes++)
        selvi_table_free(context, axes, range->chunks[axes].at, range->streams);
    free(range->parts.at);
    free(range->ends);
    free(range);
}

void selvi_box_set_release(selvi_box_set *set) {
    if (!set || !selvi_refs_drop(&set->refs)) return;
    for (selvi_box_range *range = set->ranges, *next = NULL; range; range = next) {
        next = range->next;
        destroy_range(range, set->context);
    }
    set->destroy(set);
}

selv_range selvi_box_set_range(const selvi_box_set *set, int kind, unsigned staggered,
                               const int low[SELV_MAX_AXES], const int high[SELV_MAX_AXES]) {
    selv_range range = {.axes = set->axes,
                        .many_ = (selvi_box_set *)set,
                        .rule_ = {.kind = kind, .staggered = (int)staggered}};
    for (int a = 0; kind != SELVI_OWNED && a < SELV_MAX_AXES; a++) {
        range.rule_.low[a] = low[a];
        range.rule_.high[a] = high[a];
    }
    return range;
}

static selv_status list_parts(const selvi_box_set *set, selvi_box_range *range) {
    selv_status status = SELVI_NEW(range->ends, set->count);
    for (size_t box = 0; !status && box < set->count; box++) {
        status = set->list(set, &range->rule, box, &range->parts);
        range->ends[box] = range->parts.count;
    }
    SELVI_EACH(part, &range->parts) {
        SELVI_EACH_AXIS(a) {
            if (part->lo[a] < INT32_MIN / 2 || part->hi[a] > INT32_MAX / 2)
                return SELVI_FAIL(SELV_ERR_OVERFLOW,
                                  "one of many boxes reaches the local index 2^30 on axis %d", a);
        }
        range->cells += selvi_box_volume(part);
    }
    return status;
}

/* The caller holds the lock. */
static selv_status find_range(selvi_box_set *set, const selv_range_rule_ *rule, const int32_t *tile,
                              selvi_box_range **found) {
    selvi_box_range wanted = {set->ranges, *rule, .cells = 0};
    if (tile) memcpy(wanted.tile, tile, sizeof wanted.tile);
    for (*found = set->ranges; *found; *found = (*found)->next) {
        if (memcmp(&(*found)->rule, rule, sizeof *rule) == 0 &&
            memcmp((*found)->tile, wanted.tile, sizeof wanted.tile) == 0)
            return SELV_OK;
    }
    if (SELVI_NEW(*found, 1)) return SELV_ERR_MEMORY;
    **found = wanted;
    const selv_status status = list_parts(set, *found);
    if (status)
        destroy_range(*found, set->context);
    else
        set->ranges = *found;
    return status;
}

static selv_status add_chunk(chunk_list *list, selv_chunk_ chunk, const selv_box *cells) {
    for (int a = 0; a < SELV_LOWER_AXES_; a++) {
        const int upper = SELV_LOWER_AXES_ + a;
        chunk.lo[a] = (int32_t)cells->lo[a];
        chunk.extent[a] = (uint32_t)(cells->hi[a] - cells->lo[a]);
        chunk.upper_lo[a] = (int32_t)cells->lo[upper];
        chunk.upper_extent[a] = (uint32_t)(cells->hi[upper] - cells->lo[upper]);
    }
    chunk.cells = (uint32_t)selvi_box_volume(cells);
    return SELVI_PUSH(list, chunk);
}

static selv_status cut_into_stretches(const selv_box *part, selv_chunk_ chunk, int64_t cells,
                                      chunk_list *list) {
    for (int64_t done = 0; done < selvi_box_volume(part);) {
        const selv_box piece = selvi_box_piece(part, done, cells);
        if (add_chunk(list, chunk, &piece)) return SELV_ERR_MEMORY;
        done += selvi_box_volume(&piece);
    }
    return SELV_OK;
}

static selv_status cut_evenly(const selv_box *part, selv_chunk_ chunk, const int32_t size[SELV_LOWER_AXES_],
                              chunk_list *list) {
    selv_box piece = *part;
    for (int carry = 0; carry < SELV_LOWER_AXES_;) {
        for (int a = 0; a < SELV_LOWER_AXES_; a++)
            piece.hi[a] = SELVI_MIN(piece.lo[a] + size[a], part->hi[a]);
        if (add_chunk(list, chunk, &piece)) return SELV_ERR_MEMORY;
        for (carry = 0; carry < SELV_LOWER_AXES_ && (piece.lo[carry] += size[carry]) >= part->hi[carry];
             carry++)
            piece.lo[carry] = part->lo[carry];
    }
    return SELV_OK;
}

static selv_status cut_for_gpu(const selv_box *part, selv_chunk_ chunk, int last, int64_t tiles,
                               chunk_list *list) {
    uint32_t bits[SELV_LOWER_AXES_];
    int32_t size[SELV_LOWER_AXES_];
    if (last >= SELV_LOWER_AXES_)
        return cut_into_stretches(part, chunk, (int64_t)MOST_TILES * SELV_TILE_THREADS_, list);
    selvi_box_tile(part, bits);
    /* The stack gives the depth, so its tiles are flat. */
    for (; bits[2] && 1 << bits[1] < part->hi[1] - part->lo[1]; bits[2]--) bits[1]++;
    for (int a = 0; a < SELV_LOWER_AXES_; a++) {
        chunk.bits[a] = (uint8_t)bits[a];
        size[a] = (a == last ? (int32_t)tiles : 1) << bits[a];
    }
    return cut_evenly(part, chunk, size, list);
}

static selv_status cut(const selvi_box_set *set, selvi_box_range *range, int axes) {
    const int64_t tiles =
        SELVI_MAX(SELVI_MIN(range->cells / SELV_TILE_THREADS_ / FEWEST_BLOCKS, MOST_TILES), 1);
    chunk_list list = {0};
    const void *table = NULL;
    selv_status status = SELV_OK;
    for (size_t box = 0, part = 0; box < set->count; box++) {
        selv_chunk_ chunk = {.box = (uint32_t)box};
        SELVI_EACH_AXIS(a) chunk.displaced |= (uint8_t)((set->footprints[box].global[a] != 0) << a);
        for (; !status && part < range->ends[box]; part++)
            status = *range->tile ? cut_evenly(&range->parts.at[part], chunk, range->tile, &list)
                     : axes       ? cut_for_gpu(&range->parts.at[part], chunk, axes - 1, tiles, &list)
                                  : cut_into_stretches(&range->parts.at[part], chunk, HOST_CHUNK, &list);
    }
    if (!status)
        status =
            selvi_table_create(set->context, axes, list.at, list.count * sizeof *list.at, "ranges", &table);
    if (!status) range->chunks[axes] = (selvi_chunks){table, (int64_t)list.count, range->cells};
    free(list.at);
    return status;
}

static void release_recorded(selvi_dependency *dependency, uint64_t streams) {
    selvi_box_set *const set = (selvi_box_set *)dependency->object;
    pthread_mutex_lock(&set->lock);
    for (selvi_box_range *range = set->ranges; range; range = range->next) range->streams |= streams;
    pthread_mutex_unlock(&set->lock);
    selvi_box_set_release(set);
}

static selv_status record(selvi_box_set *set, selvi_recording *recording) {
    static const selvi_dependency_ops ops = {.release = release_recorded};
    if (selvi_recording_find(recording, set)) return SELV_OK;
    if (!selvi_recording_add_dependency(recording, sizeof(selvi_dependency), &ops, set))
        return SELV_ERR_MEMORY;
    selvi_box_set_retain(set);
    return SELV_OK;
}

static selv_status look_up(const selv_range *range, selvi_box_range **found) {
    pthread_mutex_lock(&range->many_->lock);
    const selv_status status = find_range(range->many_, &range->rule_, NULL, found);
    pthread_mutex_unlock(&range->many_->lock);
    return status;
}

selv_status selvi_range_cells(const selv_range *range, int64_t *cells) {
    selvi_box_range *found = NULL;
    const selv_status status = look_up(range, &found);
    if (!status) *cells = found->cells;
    return status;
}

selv_status selvi_range_chunks(const selv_range *range, int axes, const int32_t *tile, selv_stream *stream,
                               selvi_chunks *chunks) {
    selvi_box_set *const set = range->many_;
    selvi_box_range *found = NULL;
    pthread_mutex_lock(&set->lock);
    selv_status status = find_range(set, &range->rule_, tile, &found);
    if (!status && found->cells && !found->chunks[axes].at) status = cut(set, found, axes);
    if (!status) {
        *chunks = found->chunks[axes];
        found->streams |= stream ? stream->bit : 0;
    }
    pthread_mutex_unlock(&set->lock);
    return status || !stream || !stream->recording ? status : record(set, stream->recording);
}

static selv_status range_of_box(const selv_range *range, size_t box, selv_range *part) {
    selvi_box_range *found = NULL;
    const selv_status status = look_up(range, &found);
    if (status) return status;
    const size_t first = box ? found->ends[box - 1] : 0, count = found->ends[box] - first;
    *part = count == 1 ? selv_range_box(range->axes, selvi_box_reported(found->parts.at[first], range->axes))
                       : selv_range_boxes(range->axes, count ? &found->parts.at[first] : NULL, (int)count);
    part->accumulates_ = range->accumulates_;
    part->all_ranks_ = range->all_ranks_;
    return SELV_OK;
}

selv_status selv_range_of_box(selv_range range, int64_t box, selv_range *part) {
    selv_status status = range.axes ? SELVI_GIVEN(part) : SELVI_INVALID("the range is not valid");
    if (!status) status = selvi_check_own_box(box, range.many_ ? range.many_->count : 1);
    if (!status && !range.many_) *part = range;
    return SELVI_RESULT(status || !range.many_ ? status : range_of_box(&range, (size_t)box, part));
}
