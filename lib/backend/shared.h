/* Host memory that other processes of the node can map. It has no name, so that nothing outlives a crash. */
#ifndef SELVI_BACKEND_SHARED_H
#define SELVI_BACKEND_SHARED_H

#include "base/error.h"

#include <selvage/backend.h>

/* The words of a key from this one on are free for the caller. */
enum { SELVI_HOST_KEY_WORDS = 4 };

/* As the operations of a back end, which has no use for `state`. */
selv_status selvi_host_share(void *state, size_t bytes, void **memory, selv_share_key *key);
void selvi_host_unshare(void *state, void *memory, size_t bytes, const selv_share_key *key);
selv_status selvi_host_map(void *state, const selv_share_key *key, size_t bytes, void **memory);
void selvi_host_unmap(void *state, void *memory, size_t bytes);

#endif
