/* Makes the mistake that its argument names with a pooled host block, for a memory checker to find. */
#include <selvage.h>

#include <string.h>

int main(int argc, char **argv) {
    const char *const mistake = argc > 1 ? argv[1] : "none";
    selv_context *context = NULL;
    void *block = NULL, *neighbour = NULL;
    if (selv_context_create(NULL, &context)) return 2;
    selv_allocator *const pool = selv_context_allocator(context, SELV_SPACE_HOST);
    if (selv_alloc(pool, 256, &SELV_BLOCK(.name = "forgotten"), NULL, &block) ||
        selv_alloc(pool, 256, NULL, NULL, &neighbour))
        return 2;
    volatile char *const bytes = block;
    bytes[strcmp(mistake, "overrun") == 0 ? 256 : 255] = 1;
    if (strcmp(mistake, "leak") != 0) selv_free(pool, block, NULL);
    if (strcmp(mistake, "stale") == 0) bytes[0] = 1;
    selv_free(pool, neighbour, NULL);
    return selv_context_destroy(context);
}
