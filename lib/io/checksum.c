#include "io/checksum.h"

#include <string.h>

/* One to one, so that a change to any single scalar shows. Zero stays zero. */
static inline uint64_t scramble(uint64_t bits) {
    const uint64_t factor = 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 32) * factor;
    bits = (bits ^ bits >> 32) * factor;
    return bits ^ bits >> 32;
}

/* With a running total of the totals, the weights cost no multiplication. */
#define ADD_ALL(Bits)                                                  \
    SELV_UNROLL for (int64_t n = 0; n < count; n++) {                  \
        Bits bits;                                                     \
        memcpy(&bits, values + n * (int64_t)sizeof bits, sizeof bits); \
        totals += total += scramble(bits);                             \
    }                                                                  \
    break

void selvi_checksum_add(selvi_checksum *checksum, const char *values, selv_type type, uint64_t first,
                        int64_t count) {
    uint64_t total = 0, totals = 0;
    switch (selvi_type_size(type)) {
    case 1: ADD_ALL(uint8_t);
    case 2: ADD_ALL(uint16_t);
    case 4: ADD_ALL(uint32_t);
    default: ADD_ALL(uint64_t);
    }
    checksum->unordered += total;
    checksum->ordered += (2 * (first + (uint64_t)count) + 1) * total - 2 * totals;
}
