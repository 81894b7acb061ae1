/* An HDF5 file that all ranks write under a temporary name, and that takes its own only when it is whole. */
#ifndef SELVI_IO_OUTPUT_H
#define SELVI_IO_OUTPUT_H

#include "io/metadata.h"

/* All zero is closed. */
typedef struct selvi_output {
    selvi_world *world;
    selvi_raw_file file;
    char partial[PATH_MAX];
    /* On rank 0: */
    char target[PATH_MAX];
    bool has_partial;
    selvi_metadata *metadata;
} selvi_output;

/* Collective, and the first agreement of a call. It is to be closed even if this fails. */
selv_status selvi_output_create(selvi_output *output, selvi_world *world, selv_status status,
                                const char *path, selvi_facts *facts);

/* Collective. Flushes and renames the file, unless the status of some rank is a failure. */
selv_status selvi_output_commit(selvi_output *output, selv_status status, const selvi_facts *facts);

/* Local. It removes a file that has not been committed. */
void selvi_output_close(selvi_output *output);

/* Collective, and it fails if the status of any rank is a failure. The cells of `*dataset` have `components`
 * scalars. */
selv_status selvi_output_dataset(selvi_output *output, selv_status status, const char *path,
                                 const selvi_shape *shape, int64_t components, selvi_dataset *dataset);

/* The rest do nothing except on rank 0, so an agreement has to follow. This one adds a whole dataset from
 * host memory, with a checksum if asked. */
selv_status selvi_output_values(selvi_output *output, const char *path, const selvi_shape *shape,
                                const void *values, bool with_checksum);
selv_status selvi_output_group(selvi_output *output, const char *path);

/* With a `count` of 0 it is one scalar, and not a list. */
selv_status selvi_output_attribute(selvi_output *output, const char *path, const char *name, selv_type type,
                                   int count, const void *values);
selv_status selvi_output_text_attribute(selvi_output *output, const char *path, const char *name,
                                        const char *text);

#endif
