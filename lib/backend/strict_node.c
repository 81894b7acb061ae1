#include "backend/strict_node.h"

#include "backend/shared.h"
#include "base/host.h"
#include "base/settings.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { MOST_DEVICES = 64 };

/* As with CUDA, a thread has none until it selects or uses one. */
static _Thread_local int current = -1;

selv_status selvi_strict_read_capacity(size_t *capacity) {
    int64_t bytes = (int64_t)selvi_host_memory();
    const selv_status status = selvi_setting_bytes("SELV_STRICT_MEMORY", &bytes);
    *capacity = (size_t)bytes;
    return status;
}

selv_status selvi_strict_read_mappings(selvi_strict_mappings *mappings) {
    static const char *const words[] = {"working", "refused", "lossy"};
    int index = SELVI_MAPPINGS_WORK;
    const selv_status status = selvi_setting_word("SELV_STRICT_MAPPINGS", words, SELVI_LENGTH(words), &index);
    *mappings = (selvi_strict_mappings)index;
    return status;
}

selv_status selvi_strict_count(SELV_UNUSED_ void *user, int *count) {
    int64_t devices = 1;
    const selv_status status = selvi_setting_number("SELV_STRICT_DEVICES", MOST_DEVICES, &devices);
    *count = (int)devices;
    return status;
}

selv_status selvi_strict_query(SELV_UNUSED_ void *user, int device, selv_device_info *info) {
    snprintf(info->name, sizeof info->name, "simulated GPU");
    snprintf(info->uuid, sizeof info->uuid, "strict-%d", device);
    return selvi_strict_read_capacity(&info->memory);
}

int selvi_strict_current(SELV_UNUSED_ void *user) {
    return current;
}

selv_status selvi_strict_select(SELV_UNUSED_ void *user, int device) {
    current = device;
    return SELV_OK;
}

int selvi_strict_enter(int device) {
    const int previous = current;
    current = device;
    return previous;
}

void selvi_strict_leave(int previous) {
    if (previous >= 0) current = previous;
}

/* Puts private pages in the place of the shared ones. */
static selv_status disconnect(void *memory, size_t bytes) {
    if (mmap(memory, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
        return SELV_OK;
    selvi_set_cause("mmap failed: %s", strerror(errno));
    selvi_host_unmap(NULL, memory, bytes);
    return SELV_ERR_MEMORY;
}

selv_status selvi_strict_map(selvi_strict_mappings mappings, int device, int owner, const selv_share_key *key,
                             size_t bytes, void **memory) {
    if (owner == device) mappings = SELVI_MAPPINGS_WORK;
    if (mappings == SELVI_MAPPINGS_REFUSED)
        return SELVI_FAIL(SELV_ERR_DEVICE, "strict: device %d may not map memory of device %d", device,
                          owner);
    const selv_status status = selvi_host_map(NULL, key, bytes, memory);
    return status || mappings == SELVI_MAPPINGS_WORK ? status : disconnect(*memory, bytes);
}
