/* The checksums of format version 1, which docs/file-format.md defines. Both are sums, so the ranks add
 * theirs.
 */
#ifndef SELVI_IO_CHECKSUM_H
#define SELVI_IO_CHECKSUM_H

#include "numbers.h"

typedef struct selvi_checksum {
    uint64_t ordered, unordered;
} selvi_checksum;

/* Adds scalars that follow each other from the global index `first` on. */
void selvi_checksum_add(selvi_checksum *checksum, const char *values, selv_type type, uint64_t first,
                        int64_t count);

#endif
