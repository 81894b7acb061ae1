/* The node that `strict` plays: its devices, the one that is current in each thread, and how they reach each
 * other. */
#ifndef SELVI_BACKEND_STRICT_NODE_H
#define SELVI_BACKEND_STRICT_NODE_H

#include "base/error.h"

#include <selvage/backend.h>

/* What becomes of a mapping of another device's memory. */
typedef enum selvi_strict_mappings {
    SELVI_MAPPINGS_WORK,
    SELVI_MAPPINGS_REFUSED, /* as where a cgroup hides the other GPU */
    SELVI_MAPPINGS_LOSSY    /* it opens, but writes never arrive, as behind some IOMMUs */
} selvi_strict_mappings;

selv_status selvi_strict_read_capacity(size_t *capacity);
selv_status selvi_strict_read_mappings(selvi_strict_mappings *mappings);

/* Operations of the back end's table. */
selv_status selvi_strict_count(void *user, int *count);
selv_status selvi_strict_query(void *user, int device, selv_device_info *info);
int selvi_strict_current(void *user);
selv_status selvi_strict_select(void *user, int device);

/* As selvi_device_enter() and selvi_device_leave(). */
int selvi_strict_enter(int device);
void selvi_strict_leave(int previous);

/* Maps memory of the device `owner` for the device `device`. */
selv_status selvi_strict_map(selvi_strict_mappings mappings, int device, int owner, const selv_share_key *key,
                             size_t bytes, void **memory);

#endif
