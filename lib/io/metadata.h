/*
 * All contact with HDF5, which only rank 0 has. HDF5 describes the datasets and says where their bytes lie,
 * and the ranks then move those bytes themselves. docs/architecture.md gives the reason.
 */
#ifndef SELVI_IO_METADATA_H
#define SELVI_IO_METADATA_H

#include "io/raw.h"

enum { SELVI_NAME_SIZE = 256, SELVI_OBJECT_PATH = 2 * SELVI_NAME_SIZE };

/* The slowest axis comes first, and no axes is a single scalar. A text is one scalar, of `text_bytes` that
 * include its final zero. */
typedef struct selvi_shape {
    selv_type type;
    int axes;
    int64_t extent[SELV_MAX_AXES + 1];
    int64_t text_bytes;
} selvi_shape;

/* False on overflow. */
static inline bool selvi_shape_bytes(const selvi_shape *shape, int64_t *bytes) {
    bool fits = true;
    *bytes = shape->text_bytes ? shape->text_bytes : selvi_type_size(shape->type);
    for (int a = 0; a < shape->axes; a++) fits &= selvi_scale(bytes, shape->extent[a]);
    return fits && *bytes <= SELVI_MAX_INDEX;
}

/* The metadata of a file that is being written. Paths are relative to the root, which is ".". */
typedef struct selvi_metadata selvi_metadata;

/* Fails in a build without HDF5. */
selv_status selvi_metadata_available(void);

/* It is to be destroyed even if this fails. */
selv_status selvi_metadata_create(const selvi_raw_file *file, selvi_metadata **metadata);

/* Accepts NULL. */
void selvi_metadata_destroy(selvi_metadata *metadata);

/* These two fail if the path is taken. */
selv_status selvi_metadata_add_group(selvi_metadata *metadata, const char *path);
selv_status selvi_metadata_add_dataset(selvi_metadata *metadata, const char *path, const selvi_shape *shape,
                                       int64_t *offset);

selv_status selvi_metadata_add_attribute(selvi_metadata *metadata, const char *path, const char *name,
                                         const selvi_shape *shape, const void *values);

/* Writes it around the bytes of the datasets. Nothing can be added afterwards. */
selv_status selvi_metadata_store(selvi_metadata *metadata);

/* A group or a dataset of a checkpoint, with those of its attributes that the format has. */
typedef struct selvi_object {
    char item[SELVI_NAME_SIZE];
    char member[SELVI_NAME_SIZE]; /* empty for the item itself */
    /* Of a group: */
    char kind[16];
    int axes;
    int64_t extent[SELV_MAX_AXES], staggered[SELV_MAX_AXES], dropped;
    int corner_axes; /* 0 unless it is a swarm that had a grid */
    double lo[SELV_MAX_SPATIAL_AXES], hi[SELV_MAX_SPATIAL_AXES];
    /* Of a dataset. Its type is 0 if Selvage has no such type. */
    selvi_shape shape;
    bool is_contiguous, has_checksum, has_both_checksums;
    int64_t offset;
    selvi_checksum checksum;
} selvi_object;

typedef SELVI_LIST(selvi_object) selvi_objects;

/* Appends the root's groups and datasets, each group followed by its datasets, in the order of their names.
 * Refuses a file that is not a checkpoint, or has a newer format. */
selv_status selvi_metadata_list(const selvi_raw_file *file, int64_t *version, selvi_objects *objects);

#endif
