/* A file's bytes, as each rank reads and writes them. */
#ifndef SELVI_IO_RAW_H
#define SELVI_IO_RAW_H

#include "io/checksum.h"
#include "mpi/world.h"

#include <limits.h>

/* All zero is closed. */
typedef struct selvi_raw_file {
    bool is_open;
    int descriptor;
    char path[PATH_MAX]; /* as the program gave it, for messages */
} selvi_raw_file;

/* Checks a caller's path, and makes it a fact. */
selv_status selvi_raw_name(selvi_raw_file *file, const char *path, selvi_facts *facts);

/* Gives SELV_ERR_FILE with errno's text. `action` is a verb such as "write". */
selv_status selvi_raw_fail(const selvi_raw_file *file, const char *action);

selv_status selvi_raw_open(selvi_raw_file *file, const char *path, int flags);
selv_status selvi_raw_write(const selvi_raw_file *file, int64_t offset, const char *bytes, int64_t count);
selv_status selvi_raw_read(const selvi_raw_file *file, int64_t offset, char *bytes, int64_t count);

/* Waits until the disk has all that was written, and closes the file. */
selv_status selvi_raw_flush(selvi_raw_file *file);
void selvi_raw_close(selvi_raw_file *file);

/* The offset of a dataset that drops what is written to it, and reads as zeros. */
enum { SELVI_NOWHERE = -1 };

/* The cells of a dataset, which lie one after another in a file. */
typedef struct selvi_dataset {
    const selvi_raw_file *file;
    int64_t offset;
    selv_type type;
    int64_t components;
    selvi_checksum checksum; /* of the cells that this rank has had so far */
} selvi_dataset;

static inline int64_t selvi_dataset_cell_bytes(const selvi_dataset *dataset) {
    return dataset->components * selvi_type_size(dataset->type);
}

/* Writes `count` cells from the cell `first` on, or with `reading` reads them. */
selv_status selvi_dataset_copy(const selvi_dataset *dataset, int64_t first, char *cells, int64_t count,
                               bool reading);

/* Adds cells to the checksum. `first` counts in the global shape. */
static inline void selvi_dataset_sum(selvi_dataset *dataset, uint64_t first, const char *cells,
                                     int64_t count) {
    selvi_checksum_add(&dataset->checksum, cells, dataset->type, first * (uint64_t)dataset->components,
                       count * dataset->components);
}

/* Both steps, for a dataset that is stored in its global shape. */
selv_status selvi_dataset_write(selvi_dataset *dataset, int64_t first, const char *cells, int64_t count);
selv_status selvi_dataset_read(selvi_dataset *dataset, int64_t first, char *cells, int64_t count);

#endif
