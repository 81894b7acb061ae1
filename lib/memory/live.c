#include "memory/live.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_BITS = 6 };

selv_status selvi_live_grow(selvi_live *live) {
    selvi_live grown = {.bits = live->chains ? live->bits + 1 : FIRST_BITS, .count = live->count};
    const size_t bytes = sizeof(selvi_block *) << grown.bits;
    void *memory = NULL;
    if (selvi_host_allocate(bytes, &memory)) return SELV_ERR_MEMORY;
    grown.chains = memset(memory, 0, bytes);
    for (size_t c = 0; live->chains && c < (size_t)1 << live->bits; c++) {
        while (live->chains[c]) {
            selvi_block *const block = live->chains[c];
            selvi_block **const chain = selvi_live_chain(&grown, block->start);
            live->chains[c] = block->next;
            block->next = *chain;
            *chain = block;
        }
    }
    free(live->chains);
    *live = grown;
    return SELV_OK;
}
