#include "base/host.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void *checked(void *memory, size_t count, size_t size) {
    if (!memory) selvi_set_cause("the host has no memory for %zu x %zu bytes", count, size);
    return memory;
}

void *selvi_calloc(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size), count, size);
}

void *selvi_aligned(size_t alignment, size_t bytes) {
    void *memory = NULL;
    if (posix_memalign(&memory, alignment, bytes ? bytes : 1) != 0) memory = NULL;
    return checked(memory, 1, bytes);
}

char *selvi_strdup(const char *text) {
    return checked(strdup(text), 1, strlen(text) + 1);
}

void *selvi_duplicate(const void *items, size_t count, size_t size) {
    void *const copy = selvi_calloc(count, size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

void *selvi_grow(void *items, size_t count, size_t *capacity, size_t size) {
    if (count < *capacity) return items;
    const size_t more = count ? 2 * count : 16;
    void *const moved = checked(more <= SIZE_MAX / size ? realloc(items, more * size) : NULL, more, size);
    if (!moved) return items;
    *capacity = more;
    return moved;
}

void selvi_append(char *text, size_t size, const char *format, ...) {
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
}

selv_status selvi_text_open(selvi_text *text) {
    *text = (selvi_text){0};
    text->out = open_memstream(&text->chars, &text->length);
    return text->out ? SELV_OK : SELVI_FAIL(SELV_ERR_MEMORY, "the host is out of memory");
}

selv_status selvi_text_close(selvi_text *text) {
    const bool failed = ferror(text->out);
    return fclose(text->out) || failed ? SELVI_FAIL(SELV_ERR_MEMORY, "the host is out of memory") : SELV_OK;
}

size_t selvi_page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

bool selvi_host_has_avx2(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2");
#else
    return false;
#endif
}

size_t selvi_host_memory(void) {
    return (size_t)sysconf(_SC_PHYS_PAGES) * selvi_page_size();
}

double selvi_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void selvi_spin(unsigned turn) {
    enum { BUSY_TURNS = 64 };
    if (turn >= BUSY_TURNS) sched_yield();
}
