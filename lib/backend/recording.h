/*
 * What a stream keeps, in place of running it, between selv_graph_begin() and selv_graph_end(): commands, in
 * their order, and the dependencies, which are the objects that they use.
 */
#ifndef SELVI_BACKEND_RECORDING_H
#define SELVI_BACKEND_RECORDING_H

#include "backend/device.h"
#include "base/host.h"

/* A pass over the commands. */
typedef enum selvi_pass {
    SELVI_REPLAY,  /* each is run on the stream, as its call would have done */
    SELVI_CAPTURE, /* each is queued for the back end's native graph, and no object's state moves on */
    SELVI_NATIVE   /* that graph is launched, and no command is run */
} selvi_pass;

/* Each kind of command has a struct that starts with this. It is free()d with the recording. */
typedef struct selvi_command {
    selv_status (*run)(const struct selvi_command *command, selv_stream *stream, selvi_pass pass);
    selv_work *work; /* its own copy, or NULL */
} selvi_command;

typedef struct selvi_dependency selvi_dependency;

/* All but `release` may be NULL. */
typedef struct selvi_dependency_ops {
    /* Fails if the commands cannot run now. */
    selv_status (*check)(const selvi_dependency *dependency);
    /* Whether a native graph can serve now. It mixes into `*key` whatever such a graph would freeze. */
    bool (*allows_native)(const selvi_dependency *dependency, uint64_t *key);
    selv_status (*enter)(selvi_dependency *dependency, selv_stream *stream, selvi_pass pass);
    /* Follows every `enter`, even one that failed. `status` is that of the whole pass. */
    void (*leave)(selvi_dependency *dependency, selv_stream *stream, selvi_pass pass, selv_status status);
    /* `streams` is the set that may still be using the object. */
    void (*release)(selvi_dependency *dependency, uint64_t streams);
} selvi_dependency_ops;

/* Each kind of dependency has a struct that starts with this. It is free()d with the recording. */
struct selvi_dependency {
    const selvi_dependency_ops *ops;
    const void *object;
};

typedef struct selvi_recording {
    SELVI_LIST(selvi_command *) commands;
    SELVI_LIST(selvi_dependency *) dependencies;
    size_t earlier;     /* the commands of the calls before the present one */
    bool incomplete;    /* there was no memory for something */
    bool guards_native; /* the native stream is being captured, so that what is queued on it is found */
} selvi_recording;

/* Waits for the stream, which then counts as idle until the recording ends. */
selv_status selvi_recording_begin(selv_stream *stream);

/* The stream stops recording, and the caller has to destroy `*recording`, even if this fails. */
selv_status selvi_recording_end(selv_stream *stream, selvi_recording **recording);

/* Accepts NULL. */
void selvi_recording_destroy(selvi_recording *recording, uint64_t streams);

/* Ends and destroys the stream's recording, if it has one. */
void selvi_recording_discard(selv_stream *stream);

/* Marks where the commands of the present call begin, if the stream is recording. */
static inline void selvi_recording_start_call(const selv_stream *stream) {
    if (stream->recording) stream->recording->earlier = stream->recording->commands.count;
}

/* Fails for a stream that is recording, and forgets the commands of the present call. */
selv_status selvi_recording_refuse(const selv_stream *stream, const char *why);

/* These two append a zeroed struct of `size` bytes, with its first members set. NULL if there is no memory.
 */
selvi_command *selvi_recording_add_command(selvi_recording *recording, size_t size,
                                           selv_status (*run)(const selvi_command *, selv_stream *,
                                                              selvi_pass));
selvi_dependency *selvi_recording_add_dependency(selvi_recording *recording, size_t size,
                                                 const selvi_dependency_ops *ops, const void *object);

/* NULL if the object is none yet. */
selvi_dependency *selvi_recording_find(const selvi_recording *recording, const void *object);

/* As selvi_stream_launch() or selvi_stream_move(), selvi_stream_copy() and selvi_stream_fill(). */
selv_status selvi_record_work(selvi_recording *recording, const selv_work *work, bool is_move);
selv_status selvi_record_copy(selvi_recording *recording, void *to, const void *from, size_t bytes,
                              selv_route route);
selv_status selvi_record_fill(selvi_recording *recording, selv_space space, void *to, unsigned char value,
                              size_t bytes);

#endif
