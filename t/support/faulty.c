#include "faulty.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static long countdown;
static fault struck;
static selv_backend passed_to;

void plant_fault(long calls_from_now) {
    countdown = calls_from_now;
    struck = NO_FAULT;
}

void stop_faults(void) {
    countdown = 0;
}

fault fault_that_struck(void) {
    stop_faults();
    return struck;
}

static bool strikes(fault kind) {
    if (!countdown || --countdown) return false;
    struck = kind;
    return true;
}

#define OPERATIONS(X)                                                                                       \
    X(allocate, (void *s, selv_space space, size_t bytes, void **memory), s, space, bytes, memory)          \
    X(copy, (void *s, void *q, void *to, const void *from, size_t bytes, selv_route route), s, q, to, from, \
      bytes, route)                                                                                         \
    X(launch, (void *s, void *q, const selv_work *work), s, q, work)                                        \
    X(open, (void *user, int device, void **state), user, device, state)                                    \
    X(synchronize, (void *s, void *q), s, q)                                                                \
    X(fill, (void *s, void *q, void *to, unsigned char value, size_t bytes), s, q, to, value, bytes)        \
    X(stream_create, (void *s, void **q), s, q)                                                             \
    X(stream_wait, (void *s, void *q, void *event), s, q, event)                                            \
    X(event_create, (void *s, void **event), s, event)                                                      \
    X(event_record, (void *s, void *event, void *q), s, event, q)                                           \
    X(event_test, (void *s, void *event, int *complete), s, event, complete)                                \
    X(event_synchronize, (void *s, void *event), s, event)                                                  \
    X(prefetch, (void *s, void *q, selv_span pages, int location), s, q, pages, location)                   \
    X(advise, (void *s, selv_span pages, selv_advice advice, int location), s, pages, advice, location)     \
    X(lend, (void *s, selv_span buffer), s, buffer)                                                         \
    X(share, (void *s, size_t bytes, void **memory, selv_share_key *key), s, bytes, memory, key)            \
    X(map, (void *s, const selv_share_key *key, size_t bytes, void **memory), s, key, bytes, memory)        \
    X(device_count, (void *user, int *count), user, count)                                                  \
    X(device_query, (void *user, int device, selv_device_info *info), user, device, info)

/* A call fails as a whole, so what the back end allocates in it is not counted. A wait that fails still ends
 * the work. */
#define DEFINE(name, parameters, ...)                                                               \
    static selv_status faulty_##name parameters {                                                   \
        const bool fails = strikes(strcmp(#name, "allocate") ? OPERATION_FAULT : ALLOCATION_FAULT); \
        const long left = countdown;                                                                \
        countdown = 0;                                                                              \
        const selv_status status =                                                                  \
            !fails || strstr(#name, "synchronize") ? passed_to.name(__VA_ARGS__) : SELV_OK;         \
        countdown = left;                                                                           \
        if (!fails) return status;                                                                  \
        return selv_backend_fail(struck == ALLOCATION_FAULT ? SELV_ERR_MEMORY : SELV_ERR_DEVICE,    \
                                 "a planted fault in " #name);                                      \
    }
OPERATIONS(DEFINE)

selv_backend faulty_backend(const char *name, const selv_backend *inner) {
    selv_backend table = passed_to = *inner;
    table.name = name;
#define REPLACE(operation, ...) table.operation = table.operation ? faulty_##operation : NULL;
    OPERATIONS(REPLACE)
    return table;
}

/* Blocks that other libraries have allocated are freed here too, so ours are listed. */
enum { MOST_BLOCKS = 1 << 14 };
static void *blocks[MOST_BLOCKS];
static long live;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* a thread of `strict` frees too */

long live_host_blocks(void) {
    return live;
}

static void *listed(void *block) {
    pthread_mutex_lock(&lock);
    if (live == MOST_BLOCKS) abort();
    if (block) blocks[live++] = block;
    pthread_mutex_unlock(&lock);
    return block;
}

static void unlist(const void *block) {
    pthread_mutex_lock(&lock);
    for (long n = live; block && n--;) {
        if (blocks[n] != block) continue;
        blocks[n] = blocks[--live];
        break;
    }
    pthread_mutex_unlock(&lock);
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker's names
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t bytes), *__wrap_realloc(void *block, size_t bytes);
char *__real_strdup(const char *text), *__wrap_strdup(const char *text);
int __real_posix_memalign(void **block, size_t alignment, size_t bytes),
    __wrap_posix_memalign(void **block, size_t alignment, size_t bytes);
void __real_free(void *block), __wrap_free(void *block);

void *__wrap_calloc(size_t count, size_t size) {
    return strikes(ALLOCATION_FAULT) ? NULL : listed(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t bytes) {
    if (strikes(ALLOCATION_FAULT)) return NULL;
    unlist(block);
    return listed(__real_realloc(block, bytes));
}

char *__wrap_strdup(const char *text) {
    return strikes(ALLOCATION_FAULT) ? NULL : listed(__real_strdup(text));
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes) {
    const int error = strikes(ALLOCATION_FAULT) ? ENOMEM : __real_posix_memalign(block, alignment, bytes);
    if (!error) listed(*block);
    return error;
}

void __wrap_free(void *block) {
    unlist(block);
    __real_free(block);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)
