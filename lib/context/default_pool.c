/* Managed memory for callers that have no context at hand. */
#include "context/context.h"
#include "memory/internal.h"

#include <selvage/managed.h>

#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static selv_context *oldest; /* of the program's that it has not destroyed */

void selvi_context_list(selv_context *context) {
    selv_context **link = &oldest;
    pthread_mutex_lock(&lock);
    while (*link) link = &(*link)->younger;
    *link = context;
    pthread_mutex_unlock(&lock);
}

void selvi_context_unlist(const selv_context *context) {
    selv_context **link = &oldest;
    pthread_mutex_lock(&lock);
    while (*link && *link != context) link = &(*link)->younger;
    if (*link) *link = context->younger;
    pthread_mutex_unlock(&lock);
}

/* It takes the device that a later MPI context will keep, so that the ranks of a node do not all start the
 * first. */
static selv_status open_own(selv_context **context) {
    selvi_setup setup;
    selv_status status = selv_device_choose(NULL, NULL);
    if (!status) status = selvi_setup_read(NULL, &setup);
    if (!status) status = selvi_setup_place_alone(&setup);
    return status ? status : selvi_context_open(&setup, context);
}

/* The caller releases `*pool`. */
static selv_status find_pool(selv_allocator **pool) {
    static selv_context *own; /* it lasts as long as the process */
    pthread_mutex_lock(&lock);
    const selv_status status = oldest || own ? SELV_OK : open_own(&own);
    selv_context *const context = oldest ? oldest : own;
    if (!status)
        *pool = selvi_allocator_retain(selvi_context_allocator(
            context,
            context->device.ops->flags & SELV_BACKEND_MANAGED ? SELV_SPACE_MANAGED : SELV_SPACE_PINNED));
    pthread_mutex_unlock(&lock);
    return status;
}

static const char BLOCK_NAME[] = "selv_managed_alloc";

selv_status selv_managed_alloc(size_t bytes, size_t alignment, void **block) {
    selv_allocator *pool = NULL;
    selv_status status = SELVI_GIVEN(block);
    if (!status && !bytes) *block = NULL;
    if (status || !bytes) return SELVI_RESULT(status);
    const selvi_request request = {
        .bytes = bytes, .options = {.name = BLOCK_NAME, .alignment = alignment}, .held = true};
    status = find_pool(&pool);
    if (!status) status = selvi_allocator_alloc(pool, &request, NULL, block);
    if (status) selvi_allocator_release(pool);
    return SELVI_RESULT(status);
}

selv_status selv_managed_free(void *block) {
    selv_allocator *const pool = block ? selvi_slab_index_allocator(block) : NULL;
    selv_pointer_info found = {0};
    if (!block) return SELV_OK;
    if (pool) selvi_pointer_describe(pool->device, block, &found);
    if (!pool || strcmp(found.name, BLOCK_NAME) != 0)
        return SELVI_RESULT(SELVI_INVALID("%p is not a live block from selv_managed_alloc()", block));
    const selv_status status = selvi_allocator_free(pool, block, selvi_device_streams(pool->device), true);
    if (!status) selvi_allocator_release(pool);
    return SELVI_RESULT(status);
}
