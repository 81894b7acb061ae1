/* Contexts, streams and allocators as the layers above see them. */
#ifndef SELVI_CONTEXT_CONTEXT_H
#define SELVI_CONTEXT_CONTEXT_H

#include "backend/recording.h"
#include "context/layouts.h"
#include "context/profile.h"
#include "context/progress.h"
#include "memory/allocator.h"
#include "memory/flag_pages.h"
#include "place/launcher.h"
#include "place/place.h"

#include <selvage/context.h>

#include <limits.h>

enum { SELVI_REASON_SIZE = 256 };

/* The context's own allocators: one for each space, three for the buffers of messages, and one for the tables
 * of moves, whose upload should not wait for the streams that users have freed blocks on. */
enum {
    SELVI_DEVICE_MESSAGES = SELV_SPACE_MANAGED,
    SELVI_PINNED_MESSAGES,
    SELVI_PEER_BUFFERS,
    SELVI_TABLES,
    SELVI_OWN_ALLOCATORS
};

/* What a layer above has attached to a context. It is free()d with the context. */
typedef struct selvi_attachment {
    /* When the user destroys the context. Unless it `waits`, the other ranks may be anywhere. */
    void (*detach)(struct selvi_attachment *attachment, bool waits);
    void (*close)(struct selvi_attachment *attachment); /* when the last object of the context is gone */
} selvi_attachment;

/* Lets a fault name its array, which may be gone by the time the fault is seen. */
typedef struct selvi_label {
    struct selvi_label *next, *previous;
    const char *name;
    uint32_t number;
} selvi_label;

/* What the checks of views need. */
typedef struct selvi_checks {
    selv_fault_ *fault;
    /* The same, unless kernels reach no host memory. Then the `kind` of their own note is copied to
     * `fetched`. */
    selv_fault_ *device_fault;
    int64_t *fetched;
    const char *_Atomic kernel; /* that left the fault, if that is known */
    /* Launches are numbered on a checking back end, so that a fault can be tied to the arrays that it may
     * have corrupted. */
    _Atomic uint64_t launches, faulty_launch;
    _Atomic uint32_t last_serial; /* of views */
    pthread_mutex_t lock;         /* of what follows */
    selvi_label labels;           /* the head of a ring */
    uint32_t last_label;
    SELVI_LIST(selv_span) tables;
} selvi_checks;

/* A kernel that was compiled at run time. */
typedef struct selvi_variant {
    struct selvi_variant *next;
    selvi_module module;
    size_t key_size;
    unsigned char key[];
} selvi_variant;

enum { SELVI_VARIANT_LISTS = 64 };

typedef struct selvi_variants {
    pthread_mutex_t lock;
    selvi_variant *lists[SELVI_VARIANT_LISTS];
    _Atomic int64_t count, compilations;
    char *log;
    char cache[PATH_MAX]; /* the folder for their binaries, or "" */
} selvi_variants;

struct selv_context {
    selvi_device device;
    selvi_allocator_list allocator_list;
    selvi_ipc ipc;
    selvi_flag_pages flag_pages;
    selv_stream *stream;
    selv_allocator allocators[SELVI_OWN_ALLOCATORS];
    selvi_attachment *attachment;
    selvi_progress progress;
    pthread_mutex_t access_lock; /* of its arrays' lists of accesses */
    selvi_variants variants;
    selvi_checks checks;
    selvi_layouts layouts;
    selvi_profile *profile; /* NULL unless SELV_PROFILE asks for one */
    selvi_refs refs;
    atomic_bool directives_on_host; /* the program has had its OpenMP or OpenACC follow this context there */
    selv_context *younger;          /* see selvi_context_list() */
    selv_placement placement;
    char reason[4 * SELVI_REASON_SIZE];
};

/* What the options and the environment ask for, before any device is opened. */
typedef struct selvi_setup {
    const selv_backend *backend;
    int devices, device; /* the latter is -1 until it has been chosen */
    bool backend_named;
    bool implicit;      /* as in selvi_place_request */
    bool keeps_current; /* the program has made a device current, which is not to be changed */
    selv_choice gpu_aware_mpi, pool, oversubscribe, report_leaks, bind, check, stream_ordered, profile;
    double check_timeout; /* in seconds; 0 for none */
    char backend_reason[SELVI_REASON_SIZE];
    char chooser[SELVI_REASON_SIZE]; /* who chose the device, if not placement */
    selv_placement placement;
} selvi_setup;

selv_status selvi_setup_read(const selv_context_options *options, selvi_setup *setup);

/* What this process brings to placement. `launcher` has the figures for selvi_place_request. */
selv_status selvi_setup_request(const selvi_setup *setup, const selvi_launcher *launcher,
                                selvi_place_request *request);

/* Takes the assignment's device, and binds if asked. Later contexts of the process keep it. */
void selvi_setup_accept(selvi_setup *setup, const selvi_assignment *assignment);

/* Makes the device current, unless the program has chosen another. */
selv_status selvi_setup_select(const selvi_setup *setup);

/* Sets the device and its chooser, if there is none yet and the process has one. */
void selvi_setup_recall(selvi_setup *setup);

/* Placement for a context without MPI. */
selv_status selvi_setup_place_alone(selvi_setup *setup);

selv_status selvi_context_open(const selvi_setup *setup, selv_context **context);
void selvi_context_release(selv_context *context);

/* selv_managed_alloc() uses the oldest context that is listed: one that the program has, and has not
 * destroyed. */
void selvi_context_list(selv_context *context);
void selvi_context_unlist(const selv_context *context);

static inline selv_context *selvi_context_retain(selv_context *context) {
    selvi_refs_take(&context->refs);
    return context;
}

static inline selv_allocator *selvi_context_allocator(selv_context *context, selv_space space) {
    return &context->allocators[(space ? space : SELV_SPACE_DEVICE) - 1];
}

/* Pinned memory for the library's own use. Kernels may touch it only if the device reaches that space. */
static inline selv_allocator *selvi_context_staging(selv_context *context) {
    return context->device.reaches_pinned ? selvi_context_allocator(context, SELV_SPACE_PINNED)
                                          : &context->allocators[SELVI_PINNED_MESSAGES];
}

/* `checks` comes zeroed. */
selv_status selvi_checks_open(selvi_checks *checks, selvi_device *device);
void selvi_checks_close(selvi_checks *checks, selvi_device *device);

/* Gives a copy of a table that lasts as long as the context, since queued work may outlive its array. */
selv_status selvi_checks_keep_table(selvi_checks *checks, const uint8_t *table, size_t size,
                                    const uint8_t **kept);

/* Whether the back end has every access checked, as `strict` does. */
static inline bool selvi_context_checks(const selv_context *context) {
    return context->device.ops->flags & SELV_BACKEND_CHECKS;
}

static inline bool selvi_fault_noted(const selv_context *context) {
    return __atomic_load_n(&context->checks.fault->kind, __ATOMIC_RELAXED) ||
           __atomic_load_n(context->checks.fetched, __ATOMIC_RELAXED);
}

/* After a kernel that may leave a fault: queues what makes that known to the host. */
selv_status selvi_fault_fetch(selv_stream *stream);

/* Has the checks refuse the views with this serial. A failure costs only that. */
void selvi_fault_mark_stale(selv_context *context, uint32_t serial);

void selvi_label_add(selv_context *context, selvi_label *label, const char *name);
void selvi_label_remove(selv_context *context, selvi_label *label);

/* Fails if work that has run by now has left a fault, or has been failed by another rank, and forgets that.
 */
selv_status selvi_fault_take(selv_context *context);

/* A reference to an allocator keeps its context alive too. */
selv_allocator *selvi_allocator_retain(selv_allocator *allocator);
void selvi_allocator_release(selv_allocator *allocator);

/* For the start of a call that can be recorded, as selvi_recording_start_call() is. Fails for NULL, and for a
 * stream of another context than that of `what`. */
static inline selv_status selvi_stream_check_recordable(const selv_stream *stream,
                                                        const selv_context *context, const char *what) {
    if (!stream) return SELVI_GIVEN(stream);
    selvi_recording_start_call(stream);
    return stream->context == context ? SELV_OK
                                      : SELVI_INVALID("the stream and %s are of different contexts", what);
}

/* For any other call. It also fails for a stream that is recording. */
static inline selv_status selvi_stream_check(const selv_stream *stream, const selv_context *context,
                                             const char *what) {
    const selv_status status = selvi_stream_check_recordable(stream, context, what);
    return status || !stream->recording ? status : selvi_recording_refuse(stream, NULL);
}

/* For a call that can be recorded: checks the stream, and the caller's range of memory, whose end is known
 * only in a block of the library's. */
selv_status selvi_check_block(const void *start, size_t bytes, selv_stream *stream, const char *name);

/* Copies a table that kernels read to the device, or to the host's pool. Even the host's is a block of a
 * pool, because queued work may read it after it has been freed. It waits for the copy. */
selv_status selvi_table_create(selv_context *context, bool on_device, const void *contents, size_t bytes,
                               const char *name, const void **table);

/* Accepts NULL. `streams` may still be reading it. */
void selvi_table_free(selv_context *context, bool on_device, const void *table, uint64_t streams);

/* Frees a block that work on the stream uses. If that is recording, the block lasts as long as the graph. */
void selvi_stream_free(const selv_stream *stream, selv_allocator *allocator, void *block, bool held);

#endif
