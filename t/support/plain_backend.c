#include "plain_backend.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

plain_counts plain;

static selv_status count(long *counter) {
    if (plain.fail_in > 0 && (!plain.only_allocations || counter == &plain.allocations) &&
        --plain.fail_in == 0)
        return selv_backend_fail(SELV_ERR_DEVICE, "a planted fault");
    ++*counter;
    return SELV_OK;
}

static selv_status plain_allocate(void *state, selv_space space, size_t bytes, void **memory) {
    (void)state;
    const selv_status status = count(&plain.allocations);
    if (!status)
        *memory = aligned_alloc(space == SELV_SPACE_MANAGED ? (size_t)sysconf(_SC_PAGESIZE) : SELV_ALIGNMENT,
                                bytes);
    return status;
}

static void plain_free(void *state, selv_space space, void *memory, size_t bytes) {
    (void)state, (void)space, (void)bytes;
    plain.frees++;
    free(memory);
}

static selv_status plain_copy(void *state, void *queue, void *to, const void *from, size_t bytes,
                              selv_route route) {
    (void)state, (void)queue;
    const selv_status status = count(&plain.copies[route]);
    if (route == SELV_DEVICE_TO_HOST) plain.bytes_to_host += bytes;
    if (!status) memcpy(to, from, bytes);
    return status;
}

static selv_status plain_launch(void *state, void *queue, const selv_work *work) {
    (void)state, (void)queue;
    const selv_status status = count(&plain.launches);
    return status ? status : selv_work_run(work);
}

selv_backend plain_backend(const char *name) {
    return SELV_BACKEND(.name = name, .allocate = plain_allocate, .free = plain_free, .copy = plain_copy,
                        .launch = plain_launch);
}
