/* Takes the place of the other hdf5_*.c in a build without HDF5. */
#include "io/metadata.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

selv_status selvi_metadata_available(void) {
    return SELVI_FAIL(SELV_ERR_UNAVAILABLE,
                      "this build of Selvage has no HDF5; install it (libhdf5-openmpi-dev on Debian), and "
                      "configure again with --with-hdf5");
}

selv_status selvi_metadata_create(const selvi_raw_file *file, selvi_metadata **metadata) {
    return selvi_metadata_available();
}

void selvi_metadata_destroy(selvi_metadata *metadata) {
}

selv_status selvi_metadata_add_group(selvi_metadata *metadata, const char *path) {
    return selvi_metadata_available();
}

selv_status selvi_metadata_add_dataset(selvi_metadata *metadata, const char *path, const selvi_shape *shape,
                                       int64_t *offset) {
    return selvi_metadata_available();
}

selv_status selvi_metadata_add_attribute(selvi_metadata *metadata, const char *path, const char *name,
                                         const selvi_shape *shape, const void *values) {
    return selvi_metadata_available();
}

selv_status selvi_metadata_store(selvi_metadata *metadata) {
    return selvi_metadata_available();
}

selv_status selvi_metadata_list(const selvi_raw_file *file, int64_t *version, selvi_objects *objects) {
    return selvi_metadata_available();
}
