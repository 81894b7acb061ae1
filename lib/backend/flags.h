/* Flags by which a stream or the host tells another process that its data is ready. They lie in host memory,
 * so that a host can always read them, and release a stream that waits, with no help from a device. */
#ifndef SELVI_BACKEND_FLAGS_H
#define SELVI_BACKEND_FLAGS_H

#include <selvage/backend.h>

#include <stdatomic.h>
#include <stdbool.h>

/* A wait passes if either word is nonzero, and then clears `raised`. Once `released` is set, all later waits
 * pass too. */
typedef struct selvi_flag {
    _Alignas(8) _Atomic uint32_t raised;
    _Atomic uint32_t released;
} selvi_flag;

/* What a back end needs for its streams to use flags. Those are given by their addresses on the device. */
typedef struct selvi_flag_ops {
    bool by_default; /* otherwise they are used only on request */
    /* Lets the streams reach some pages of host memory. It fails on a device that cannot wait for a flag. */
    selv_status (*attach)(void *state, selv_span pages, char **on_device);
    void (*detach)(void *state, selv_span pages);
    /* Raises `count` flags once every process can see what the stream has written, and then awaits as many.
     * Either list may be NULL. */
    selv_status (*signal)(void *state, void *stream, selvi_flag *const *raises, selvi_flag *const *awaits,
                          size_t count);
} selvi_flag_ops;

#endif
