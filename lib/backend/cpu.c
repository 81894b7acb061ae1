/* The CPU back end: one kind of memory, and work that is done when its call returns. */
#include "backend/device.h"
#include "backend/registry.h"
#include "backend/shared.h"
#include "base/host.h"

#include <stdio.h>
#include <string.h>

static selv_status cpu_allocate(SELV_UNUSED_ void *state, SELV_UNUSED_ selv_space space, size_t bytes,
                                void **memory) {
    return selvi_host_allocate(bytes, memory);
}

static void cpu_free(SELV_UNUSED_ void *state, SELV_UNUSED_ selv_space space, void *memory,
                     SELV_UNUSED_ size_t bytes) {
    free(memory);
}

static selv_status cpu_copy(SELV_UNUSED_ void *state, SELV_UNUSED_ void *stream, void *to, const void *from,
                            size_t bytes, SELV_UNUSED_ selv_route route) {
    memcpy(to, from, bytes);
    return SELV_OK;
}

static selv_status cpu_launch(SELV_UNUSED_ void *state, SELV_UNUSED_ void *stream, const selv_work *work) {
    return selv_work_run(work);
}

static selv_status cpu_query(SELV_UNUSED_ void *user, SELV_UNUSED_ int device, selv_device_info *info) {
    snprintf(info->name, sizeof info->name, "host CPUs");
    info->memory = selvi_host_memory();
    return SELV_OK;
}

const selv_backend selvi_cpu_backend = {
    .name = "cpu",
    .flags = SELV_BACKEND_HOST_MEMORY | SELV_BACKEND_PINNED | SELV_BACKEND_MANAGED,
    .allocate = cpu_allocate,
    .free = cpu_free,
    .copy = cpu_copy,
    .launch = cpu_launch,
    .device_query = cpu_query,
    .share = selvi_host_share,
    .unshare = selvi_host_unshare,
    .map = selvi_host_map,
    .unmap = selvi_host_unmap,
};
