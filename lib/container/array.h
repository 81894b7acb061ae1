/* Arrays as the layers above see them. */
#ifndef SELVI_CONTAINER_ARRAY_H
#define SELVI_CONTAINER_ARRAY_H

#include "container/access.h"
#include "container/box_set.h"
#include "container/element.h"
#include "container/particles.h"
#include "context/context.h"

#include <selvage/array.h>

/* Where an array's memory comes from. */
typedef enum selvi_ownership { SELVI_OWN, SELVI_ADOPTED, SELVI_SLICE } selvi_ownership;

/* What a layer above keeps for an array, without holding a reference. */
typedef struct selvi_array_attachment {
    void (*release)(struct selvi_array_attachment *attachment); /* when the array is destroyed */
} selvi_array_attachment;

struct selv_array {
    selv_context *context;
    selv_allocator *allocator; /* of adopted memory, the one that its clones use */
    char *name;
    selvi_label label;
    selvi_element element;
    selvi_footprint footprint;
    int ghost[SELV_MAX_AXES], row_alignment;
    unsigned staggered; /* a bit for each axis */
    selv_box owned, stored;
    selvi_storage storage;
    selv_view view;
    const uint8_t *word_sizes;    /* for the view */
    _Atomic uint32_t view_serial; /* of the checked views that have been handed out; 0 if there are none */
    _Atomic uint64_t last_launch; /* on a checking back end, the number of the last launch that took it */
    selv_span *spans;             /* one for each slot of the storage */
    int64_t capacity;
    unsigned policy;
    selvi_ownership ownership;
    /* In adopted host memory, unless the program has said that it means the host's copy; otherwise NULL. */
    const void *mappable_cell;
    selv_array *parent;             /* of a slice; retained and pinned */
    struct selvi_many_boxes *boxes; /* NULL unless it is a many-box array */
    bool is_value;                  /* it is a single value, or a clone of one */
    bool has_wide_box;              /* among adopted ones */
    size_t box; /* for one box of such an array, and for its slices, 1 + its index; otherwise 0 */
    void (*free)(void *user, void *data); /* of adopted memory that is owned */
    void *user;
    selvi_kept_move conversion; /* into this array */
    selv_array **inner;         /* retained and pinned; NULL unless the array is nested */
    size_t inner_count;
    int depth;              /* the levels of nesting */
    const selv_array *leaf; /* one of the innermost arrays, if there is any */
    uint64_t generation;    /* counts the changes of its storage and shape */
    selvi_particles particles;
    selvi_array_attachment *ghost_fill; /* or NULL */
    const struct selv_jagged *jagged;   /* whose flat array it is, or NULL */
    selvi_access *_Atomic accesses;     /* to it and to its slices */
    atomic_long pins;                   /* the users that would not survive such a change */
    _Atomic uint64_t streams;           /* that have been given work on it */
    selvi_refs refs;
};

static inline selvi_footprint selvi_footprint_line(int64_t cells) {
    return (selvi_footprint){.axes = 1, .cells = {cells, 1, 1, 1, 1, 1}, .owns_last_point = {true}};
}

static inline bool selvi_footprint_has_many_boxes(const selvi_footprint *footprint) {
    return footprint->set && footprint->set->many_boxes;
}

/* The axes and extents of `options` are not looked at. */
selv_status selvi_array_create(selv_context *context, const selv_array_options *options,
                               const selvi_footprint *footprint, selv_array **array);

/* What an array that is made like another changes. It gets its own memory, with room for at least `cells`. */
typedef struct selvi_clone_spec {
    selv_clone_options options; /* `contents` is not the default */
    const selvi_footprint *footprint;
    int64_t cells;
} selvi_clone_spec;
selv_status selvi_array_create_like(const selv_array *original, const selvi_clone_spec *like,
                                    selv_array **array);

/* A new array with all but its memory; `like` stands in for the record. It is to be released even if this
 * fails. */
selv_status selvi_array_describe(selv_context *context, const selv_array_options *options,
                                 const selvi_footprint *footprint, const selvi_element *like,
                                 selv_array **array);

/* Fails if so many cells on each of its axes are more than an array with that many axes can have. */
selv_status selvi_array_check_axes(const selv_array *array, const int64_t *cells);

/* Sets the ghost layers and the staggering. */
void selvi_array_copy_shape(const selv_array *array, selv_array_options *options);

/* The last step: releases `made` if `status` is a failure, and otherwise hands it over. */
selv_status selvi_array_publish(selv_status status, selv_array *made, selv_array **array);

/* The steps between, for its own memory or for the caller's. */
selv_status selvi_array_allocate(selv_array *array, const selv_array_options *options, int64_t cells);
selv_status selvi_array_adopt(selv_array *array, const selv_array_options *options);

/* For adopted memory: the one that its clones use. */
void selvi_array_set_allocator(selv_array *array, selv_allocator *allocator);

/* For an array with a `mappable_cell`: fails if the program's directives keep a copy of that on a device. */
selv_status selvi_array_check_mapping(const selv_array *array);

/* One buffer of adopted memory, or only its first cell if it has gaps, since another may lie in those. */
selv_span selvi_array_gapless_span(const selv_array *array, size_t slot);

/* Derives the boxes from the footprint, and the view from those and the storage. */
void selvi_array_set_boxes(selv_array *array);
void selvi_array_set_view(selv_array *array);

/* Sets the members that differ between the boxes of an array. */
void selvi_view_place(selv_view *view, const selv_array *array, const selvi_storage *storage,
                      const selvi_footprint *footprint);

/* Makes a view. `known` has the constants of its type, and a `checked` one is found out when it is stale. */
selv_status selvi_array_view(const selv_array *array, const selv_record *record, size_t known, bool checked,
                             selv_view *view);

/* Marks the checked views that have been made so far as stale. */
void selvi_array_invalidate_views(selv_array *array);

/* Sets `word_sizes`, if a checking back end needs them. */
selv_status selvi_array_list_words(selv_array *array);

/* After the host has read the array: fails if a kernel with a fault, or a later one, has had it. */
selv_status selvi_array_take_fault(const selv_array *array);

/* Gives the view of a strided array its tables; frees them. */
selv_status selvi_array_make_tables(selv_array *array);
void selvi_array_free_tables(selv_array *array);

static inline selv_space selvi_array_space(const selv_array *array) {
    return array->allocator->info.space;
}

static inline selvi_records selvi_array_records(const selv_array *array) {
    return (selvi_records){&array->storage, array->spans};
}

/* A run's first scalar, from the first owned cell. */
static inline selv_column selvi_array_column(const selv_array *array, selvi_run run) {
    return selvi_records_column(selvi_array_records(array), run, array->owned.lo);
}

/* All bytes of an element. */
static inline selvi_scalars selvi_array_bytes(const selv_array *array) {
    return selvi_element_bytes(&array->element, SELV_WHOLE);
}

/* The owned cells along axis 0, without any ghost particles. */
static inline int64_t selvi_array_own_length(const selv_array *array) {
    return array->owned.hi[0] - array->particles.ghosts;
}

/* The owned cells, without any ghost particles. */
static inline selv_box selvi_array_own_box(const selv_array *array) {
    selv_box box = array->owned;
    box.hi[0] = selvi_array_own_length(array);
    return box;
}

/* Lists the array and its layout in a row of the profile, once, unless all layouts store it alike. Accepts
 * NULL. */
void selvi_array_add_to_key(const selv_array *array, selvi_profile_key *key);

/* The layout that a caller's value stands for in this array. */
selv_layout selvi_array_resolve_layout(const selv_array *array, selv_layout layout);

/* The row alignment that SELV_ALIGN_AUTO stands for, in this layout. */
int selvi_array_best_alignment(const selv_array *array, selv_layout layout);

/* As selv_array_clone(), for a nested array. */
selv_status selvi_nested_clone(const selv_array *original, const selv_clone_options *options,
                               selv_array **clone);

/* The options for an array that is made like another. */
selv_array_options selvi_options_of_clone(const selv_array *original, const selv_clone_options *given);

/* Whether element numbers need more than 31 bits. */
static inline bool selvi_array_wide(const selv_array *array) {
    return array->has_wide_box || selvi_storage_end_of(&array->storage, &array->stored) > INT32_MAX;
}

static inline selv_array *selvi_array_pin(selv_array *array) {
    selvi_refs_take(&array->refs);
    array->pins++;
    return array;
}

/* Accepts NULL. */
static inline void selvi_array_unpin(selv_array *array) {
    if (array) array->pins--;
    selv_array_release(array);
}

/* Makes the array a dependency of a graph. A lack of memory fails the end of the recording. */
void selvi_array_record(const selv_array *array, selvi_recording *recording);

/* Notes that work on the array is about to be queued or recorded. It is bookkeeping, so `const` does not
 * forbid it. */
static inline void selvi_array_touch(const selv_array *array, const selv_stream *stream) {
    if (array && stream->recording) selvi_array_record(array, stream->recording);
    for (; array; array = array->parent) {
        _Atomic uint64_t *const streams = &((selv_array *)array)->streams;
        if (stream->bit & ~atomic_load_explicit(streams, memory_order_relaxed))
            atomic_fetch_or(streams, stream->bit);
    }
}

static inline selv_status selvi_array_check_flat(const selv_array *array) {
    return array->inner ? SELVI_INVALID("\"%s\" is nested; work on its inner arrays", array->name) : SELV_OK;
}

/* For a call that takes local indices, or gives the program the elements. */
static inline selv_status selvi_array_check_one_box(const selv_array *array) {
    return array->boxes
               ? SELVI_INVALID("\"%s\" has many boxes, and this works on one; name it with selv_array_box()",
                               array->name)
               : SELV_OK;
}

/* Fails unless the argument `what` is an array that is not nested, and `stream` one of its context. The call
 * can be recorded, and takes many boxes. */
selv_status selvi_array_check_recordable(const selv_array *array, const selv_stream *stream,
                                         const char *what);
/* The same for a call that cannot be recorded. */
selv_status selvi_array_check_any_boxes(const selv_array *array, const selv_stream *stream, const char *what);
/* The same for one that takes only one box. */
selv_status selvi_array_check(const selv_array *array, const selv_stream *stream, const char *what);
/* As selvi_array_check(), for an array of one axis. */
selv_status selvi_array_check_line(const selv_array *array, const selv_stream *stream, const char *what);
selv_status selvi_array_check_record(const selv_array *array, const selv_record *record);
selv_status selvi_array_check_same_record(const selv_array *to, const selv_array *from);
selv_status selvi_array_check_same_extents(const selv_array *to, const selv_array *from);

/* Fails if both are arrays of a grid, and begin at different global indices, or unless both or neither have
 * the same many boxes. The messages start with the names given. */
selv_status selvi_footprint_check_place(const selvi_footprint *one, const char *what,
                                        const selvi_footprint *other, const char *other_what);

/* The array that owns the memory of a slice; for any other, itself. */
static inline selv_array *selvi_array_root(const selv_array *array) {
    while (array->parent) array = array->parent;
    return (selv_array *)array;
}

/* selvi_array_check_mapping() for any array. It costs the others nothing. */
static inline selv_status selvi_array_check_unmapped(const selv_array *array) {
    const selv_array *const root = selvi_array_root(array);
    return root->mappable_cell ? selvi_array_check_mapping(root) : SELV_OK;
}

/* A box of the array's, in the indices of that root, which for one with many boxes are global. */
selv_box selvi_array_box_in_root(const selv_array *array, const selv_box *box);

/* Whether two arrays are known to have cells in common. */
bool selvi_arrays_share_cells(const selv_array *a, const selv_array *b);

/* Whether any cell of one may lie in the memory of a cell of the other. */
bool selvi_arrays_overlap(const selv_array *a, const selv_array *b);

/* Fails unless the context's kernels can work on the array. The message starts with `what`. */
selv_status selvi_array_check_reached(const selv_array *array, const selv_context *context, const char *what);

/* Reads a caller's options->position, which has to lie in one buffer. */
selv_status selvi_array_position(const selv_array *array, selv_member member, int axes, selvi_run *position);

/* Reads a caller's box, which is empty or lies within the stored cells. NULL leaves `*box` alone, and is all
 * that a many-box array takes. */
selv_status selvi_array_read_box(const selv_array *array, const selv_box *given, selv_box *box);

/* selvi_array_touch() for a launch or an exchange, which also reaches inner arrays and applies prefetch
 * policies. */
selv_status selvi_array_use(const selv_array *array, selv_stream *stream);

/* Opens a runner that reaches the array. It is to be closed even if this fails. */
selv_status selvi_array_runner(const selv_array *array, selv_stream *stream, selvi_runner *runner);

/* Lets a runner work on another array too. */
selv_status selvi_array_use_in(const selv_array *array, selvi_runner *runner);

/* The same for one that is only read: `*near` is it, or a copy within reach. The caller releases that. */
selv_status selvi_array_make_reachable(const selv_array *array, selvi_runner *runner, selv_stream *stream,
                                       selv_array **near);

/* `*apart` is `from`, or a copy of it if writing `to` could change it. The caller releases that, even on
 * failure. */
selv_status selvi_array_set_apart(const selv_array *from, const selv_array *to, selv_stream *stream,
                                  selv_array **apart);

/* An array of one axis with the same record, for a runner's own use. The caller releases it, even on failure.
 */
selv_status selvi_array_temporary(const selv_array *like, int64_t cells, selvi_runner *runner,
                                  selv_stream *stream, selv_array **array);

/* A line of 8-byte words that a runner reaches, unset, and joined to it. Unlike scratch memory it may outlast
 * the runner. The caller releases it, even on failure. */
selv_status selvi_numbers_create(selvi_runner *runner, int64_t count, const char *name, selv_array **array);

/* The same with a copy of `count` words, from the host or from the runner's memory. It waits. */
selv_status selvi_numbers_copy(selvi_runner *runner, const void *words, int64_t count, const char *name,
                               selv_array **array);

/* NULL for NULL. */
static inline int64_t *selvi_numbers(const selv_array *array) {
    return array ? (int64_t *)(void *)array->view.map.base : NULL;
}

/* selv_array_copy() for arrays that are known to match. */
selv_status selvi_array_copy(selv_array *to, const selv_array *from, selv_stream *stream);

/* Moves a member of a box to (or with `in`, from) dense values that the runner reaches. */
selv_status selvi_array_pack(selvi_runner *runner, const selv_array *array, selv_member member,
                             const selv_box *box, const void *values, bool in);

/* The same for values on the host, after the stream's work. It waits. */
selv_status selvi_array_copy_host(const selv_array *array, selv_member member, const selv_box *box,
                                  const void *values, bool in, selv_stream *stream);

/* The same for values in a buffer of any space, which the device has to reach if the host does not. */
selv_status selvi_array_copy_buffer(const selv_array *array, selv_member member, const selv_box *box,
                                    selv_span buffer, selv_space space, bool in, selv_stream *stream);

/* The same for the program's own values, which may overlap the array. A read reports the faults of its
 * kernels. */
selv_status selvi_array_copy_for_caller(const selv_array *array, selv_member member, const selv_box *box,
                                        const void *values, bool in, selv_stream *stream);

/* The address of a box whose structs follow each other in the array's memory; else NULL. */
char *selvi_array_structs(const selv_array *array, const selv_box *box);

static inline bool selvi_array_takes_any_length(const selv_array *array) {
    return array->footprint.axes == 1 && array->ownership == SELVI_OWN && !array->footprint.on_grid &&
           !array->staggered;
}

/* Fails unless the storage may be replaced. The caller has `own_pins` of its pins. */
selv_status selvi_array_check_movable(const selv_array *array, long own_pins);

/* selv_array_convert(), unchecked. */
selv_status selvi_array_convert(selv_array *array, selv_layout layout, selv_stream *stream);

/* Resizing an array of one axis in two steps. The first checks and reserves memory; the second cannot fail,
 * and leaves new cells unset. */
selv_status selvi_array_prepare_length(selv_array *array, int64_t length, long own_pins, selv_stream *stream);
void selvi_array_set_length(selv_array *array, int64_t length);

#endif
