/* Operations on raw pointers, whose space has to be found out first. */
#include "backend/recording.h"
#include "memory/internal.h"

enum { BOUNCE_BYTES = 16 << 20 };

typedef struct location {
    selvi_device *device;
    selv_space space;
} location;

static location locate(selvi_device *device, const void *pointer) {
    const selv_allocator *const allocator = selvi_slab_index_allocator(pointer);
    if (allocator) return (location){allocator->device, allocator->info.space};
    const selv_backend *const ops = device->ops;
    return (location){device, ops->classify ? ops->classify(device->state, pointer) : SELV_SPACE_HOST};
}

selv_allocator *selvi_pointer_describe(selvi_device *device, const void *pointer, selv_pointer_info *info) {
    selv_allocator *const allocator = selvi_slab_index_allocator(pointer);
    info->space = locate(device, pointer).space;
    if (!allocator) return NULL;
    pthread_mutex_lock(&allocator->lock);
    const selvi_block *const block = selvi_slab_index_block(allocator, pointer);
    if (block) {
        info->block = block->start;
        info->bytes = block->asked;
        snprintf(info->name, sizeof info->name, "%s", block->name ? block->name : "");
    }
    pthread_mutex_unlock(&allocator->lock);
    return info->block ? allocator : NULL;
}

static bool on_device(location at) {
    return !selvi_host_reaches(at.device, at.space);
}

/* All GPUs of one runtime share their addresses; any other device knows only its own. */
static bool is_foreign(const selvi_device *device, location at) {
    if (!on_device(at) || at.device == device) return false;
    return !(at.device->ops == device->ops && device->can.shared_addresses);
}

static int holder_of(location at, const void *pointer) {
    const selvi_device *const device = at.device;
    return device->ops->device_of && !selvi_slab_index_allocator(pointer)
               ? device->ops->device_of(device->state, pointer)
               : device->index;
}

/* Shared addresses serve copies. A kernel would need peer access, and would run over the link. */
static bool is_elsewhere(const selvi_device *device, location at, const void *pointer) {
    return on_device(at) && (is_foreign(device, at) || holder_of(at, pointer) != device->index);
}

selv_status selvi_pointer_check_device(selvi_device *device, const void *pointer) {
    const location at = locate(device, pointer);
    if (!is_elsewhere(device, at, pointer)) return SELV_OK;
    if (at.device->ops != device->ops || holder_of(at, pointer) == device->index)
        return SELVI_INVALID("%p is device memory of another context", pointer);
    return SELVI_INVALID("%p is memory of device %d, but the context is on device %d", pointer,
                         holder_of(at, pointer), device->index);
}

bool selvi_pointer_reached(selvi_device *device, const void *pointer, selv_space *space) {
    const location at = locate(device, pointer);
    if (space) *space = at.space;
    if (at.space == SELV_SPACE_MANAGED && at.device->ops == device->ops) return true;
    if (on_device(at) ? is_elsewhere(device, at, pointer) : at.device != device) return false;
    /* Host memory counts only where all work is done at once, since its owner expects the call to wait. */
    return at.space == SELV_SPACE_HOST ? !device->ops->synchronize && selvi_device_reaches(device, at.space)
                                       : true;
}

static selv_status copy_and_wait(location at, selv_route route, void *to, const void *from, size_t bytes) {
    const selv_status status =
        selvi_stream_copy(at.device->utility, to, from, bytes, on_device(at) ? route : SELV_HOST_TO_HOST);
    return status ? status : selvi_stream_synchronize(at.device->utility);
}

static selv_status bounce(location target, char *to, location source, const char *from, size_t bytes) {
    if (!on_device(target)) return copy_and_wait(source, SELV_DEVICE_TO_HOST, to, from, bytes);
    if (!on_device(source)) return copy_and_wait(target, SELV_HOST_TO_DEVICE, to, from, bytes);
    char *const buffer = selvi_aligned(SELV_ALIGNMENT, SELVI_MIN(bytes, BOUNCE_BYTES));
    selv_status status = buffer ? SELV_OK : SELV_ERR_MEMORY;
    for (size_t done = 0; !status && done < bytes; done += BOUNCE_BYTES) {
        const size_t part = SELVI_MIN(bytes - done, BOUNCE_BYTES);
        status = copy_and_wait(source, SELV_DEVICE_TO_HOST, buffer, from + done, part);
        if (!status) status = copy_and_wait(target, SELV_HOST_TO_DEVICE, to + done, buffer, part);
    }
    free(buffer);
    return status;
}

selv_status selvi_copy(selv_stream *stream, void *to, const void *from, size_t bytes) {
    selvi_device *const device = stream->device;
    const location target = locate(device, to), source = locate(device, from);
    if (stream->recording && (target.space == SELV_SPACE_HOST || source.space == SELV_SPACE_HOST))
        return selvi_recording_refuse(stream, "one end of the copy is ordinary host memory");
    if (!is_foreign(device, target) && !is_foreign(device, source))
        return selvi_stream_copy(stream, to, from, bytes,
                                 (selv_route)(on_device(target) + 2 * on_device(source)));
    selv_status status = selvi_stream_synchronize(stream);
    if (!status && target.device != device) status = selvi_device_synchronize(target.device);
    if (!status && source.device != device) status = selvi_device_synchronize(source.device);
    return status ? status : bounce(target, to, source, from, bytes);
}

selv_status selvi_fill(selv_stream *stream, void *to, unsigned char value, size_t bytes) {
    const location target = locate(stream->device, to);
    if (is_elsewhere(stream->device, target, to)) return selvi_pointer_check_device(stream->device, to);
    const bool ours = target.device == stream->device || on_device(target);
    return selvi_stream_fill(stream, ours ? target.space : SELV_SPACE_HOST, to, value, bytes);
}
