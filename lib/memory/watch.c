/* Shows pooled host blocks to AddressSanitizer and Valgrind, if the program runs under one. */
#include "memory/internal.h"

#ifdef HAVE_VALGRIND_MEMCHECK_H
#include <valgrind/memcheck.h>
#define VALGRIND(request) request
#define UNDER_VALGRIND RUNNING_ON_VALGRIND
#else
#define VALGRIND(request)
#define UNDER_VALGRIND 0
#endif

/* Weak, so that a plain build of the library serves a program that was built with ASan. */
extern void asan_close(const volatile void *start, size_t bytes) __asm__("__asan_poison_memory_region")
    __attribute__((weak, visibility("default")));
extern void asan_open(const volatile void *start, size_t bytes) __asm__("__asan_unpoison_memory_region")
    __attribute__((weak, visibility("default")));

bool selvi_watch_active(void) {
    return asan_close || UNDER_VALGRIND;
}

static void set_open(const char *start, size_t bytes, bool open) {
    if (asan_close) (open ? asan_open : asan_close)(start, bytes);
    VALGRIND(
        (void)(open ? VALGRIND_MAKE_MEM_DEFINED(start, bytes) : VALGRIND_MAKE_MEM_NOACCESS(start, bytes)));
}

void selvi_watch_slab(const selvi_slab *slab, bool ours) {
    set_open(slab->start, slab->size, !ours);
}

void selvi_watch_alloc(const selvi_block *block, bool busy) {
    if (!busy) set_open(block->start, block->size, false);
    if (asan_open) asan_open(block->start, block->asked);
    VALGRIND(VALGRIND_MALLOCLIKE_BLOCK(block->start, block->asked, 0, busy));
}

void selvi_watch_free(const selvi_block *block, bool busy) {
    VALGRIND(VALGRIND_FREELIKE_BLOCK(block->start, 0));
    set_open(block->start, block->asked, busy);
}
