#include "backend/recording.h"

/* Some native streams, such as the default one, cannot be captured. They go unguarded. */
selv_status selvi_recording_begin(selv_stream *stream) {
    selvi_device *const device = stream->device;
    selvi_recording *made = NULL;
    selv_status status = selvi_stream_synchronize(stream);
    if (!status) status = SELVI_NEW(made, 1);
    if (status) return status;
    pthread_mutex_lock(&device->lock);
    made->guards_native = device->can.check_native_stream && stream->native &&
                          !device->can.graphs->begin(device->state, stream->native);
    stream->recording = made;
    pthread_mutex_unlock(&device->lock);
    return SELV_OK;
}

selv_status selvi_recording_end(selv_stream *stream, selvi_recording **recording) {
    selvi_device *const device = stream->device;
    pthread_mutex_lock(&device->lock);
    *recording = stream->recording;
    const bool bypassed =
        (*recording)->guards_native && !device->can.graphs->cancel(device->state, stream->native);
    stream->recording = NULL;
    pthread_mutex_unlock(&device->lock);
    if (bypassed)
        return SELVI_FAIL(SELV_ERR_STATE,
                          "work that was queued on the native stream cannot be recorded, and has not run");
    return (*recording)->incomplete
               ? SELVI_FAIL(SELV_ERR_MEMORY, "the host has no memory for a part of the recording")
               : SELV_OK;
}

static void drop_commands(selvi_recording *recording, size_t kept) {
    while (recording->commands.count > kept) {
        selvi_command *const command = recording->commands.at[--recording->commands.count];
        selv_work_destroy(command->work);
        free(command);
    }
}

void selvi_recording_destroy(selvi_recording *recording, uint64_t streams) {
    if (!recording) return;
    drop_commands(recording, 0);
    SELVI_EACH(dependency, &recording->dependencies) {
        (*dependency)->ops->release(*dependency, streams);
        free(*dependency);
    }
    free(recording->commands.at);
    free(recording->dependencies.at);
    free(recording);
}

void selvi_recording_discard(selv_stream *stream) {
    selvi_recording *recording = NULL;
    if (stream->recording) selvi_recording_end(stream, &recording);
    selvi_recording_destroy(recording, stream->bit);
}

selv_status selvi_recording_refuse(const selv_stream *stream, const char *why) {
    if (!stream->recording) return SELV_OK;
    drop_commands(stream->recording, stream->recording->earlier);
    return SELVI_FAIL(SELV_ERR_STATE,
                      "the call cannot be recorded in a graph%s%s; make it before selv_graph_begin() or "
                      "after selv_graph_end()",
                      why ? ", because " : "", why ? why : "");
}

selvi_command *selvi_recording_add_command(selvi_recording *recording, size_t size,
                                           selv_status (*run)(const selvi_command *, selv_stream *,
                                                              selvi_pass)) {
    selvi_command *const command = selvi_calloc(1, size);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): it is a list of pointers */
    if (command && !SELVI_PUSH(&recording->commands, command)) {
        command->run = run;
        return command;
    }
    free(command);
    recording->incomplete = true;
    return NULL;
}

selvi_dependency *selvi_recording_add_dependency(selvi_recording *recording, size_t size,
                                                 const selvi_dependency_ops *ops, const void *object) {
    selvi_dependency *const dependency = selvi_calloc(1, size);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): it is a list of pointers */
    if (dependency && !SELVI_PUSH(&recording->dependencies, dependency)) {
        *dependency = (selvi_dependency){ops, object};
        return dependency;
    }
    free(dependency);
    recording->incomplete = true;
    return NULL;
}

selvi_dependency *selvi_recording_find(const selvi_recording *recording, const void *object) {
    SELVI_EACH(dependency, &recording->dependencies) {
        if ((*dependency)->object == object) return *dependency;
    }
    return NULL;
}

static selv_status run_launch(const selvi_command *command, selv_stream *stream,
                              SELV_UNUSED_ selvi_pass pass) {
    return selvi_stream_launch(stream, command->work);
}

static selv_status run_move(const selvi_command *command, selv_stream *stream, SELV_UNUSED_ selvi_pass pass) {
    return selvi_stream_move(stream, command->work);
}

selv_status selvi_record_work(selvi_recording *recording, const selv_work *work, bool is_move) {
    selvi_command *const command =
        selvi_recording_add_command(recording, sizeof *command, is_move ? run_move : run_launch);
    if (command && !selv_work_copy(work, &command->work)) return SELV_OK;
    recording->incomplete = true;
    return SELV_ERR_MEMORY;
}

typedef struct copy_command {
    selvi_command base;
    void *to;
    const void *from;
    size_t bytes;
    selv_route route;
} copy_command;

static selv_status run_copy(const selvi_command *command, selv_stream *stream, SELV_UNUSED_ selvi_pass pass) {
    const copy_command *const it = (const copy_command *)command;
    return selvi_stream_copy(stream, it->to, it->from, it->bytes, it->route);
}

selv_status selvi_record_copy(selvi_recording *recording, void *to, const void *from, size_t bytes,
                              selv_route route) {
    copy_command *const it = (copy_command *)selvi_recording_add_command(recording, sizeof *it, run_copy);
    if (it) *it = (copy_command){it->base, to, from, bytes, route};
    return it ? SELV_OK : SELV_ERR_MEMORY;
}

typedef struct fill_command {
    selvi_command base;
    selv_space space;
    void *to;
    unsigned char value;
    size_t bytes;
} fill_command;

static selv_status run_fill(const selvi_command *command, selv_stream *stream, SELV_UNUSED_ selvi_pass pass) {
    const fill_command *const it = (const fill_command *)command;
    return selvi_stream_fill(stream, it->space, it->to, it->value, it->bytes);
}

selv_status selvi_record_fill(selvi_recording *recording, selv_space space, void *to, unsigned char value,
                              size_t bytes) {
    fill_command *const it = (fill_command *)selvi_recording_add_command(recording, sizeof *it, run_fill);
    if (it) *it = (fill_command){it->base, space, to, value, bytes};
    return it ? SELV_OK : SELV_ERR_MEMORY;
}
