/* A sequence of calls of HDF5 with one status. After a failure the later calls get bad identifiers, and fail
 * too.
 */
#ifndef SELVI_IO_HDF5_CALLS_H
#define SELVI_IO_HDF5_CALLS_H

#include "io/metadata.h"

#include <hdf5.h>

enum { SELVI_HDF5_IDS = 12 };

typedef struct selvi_hdf5_calls {
    const selvi_raw_file *file;
    bool reading;
    selv_status status;
    int count;
    hid_t ids[SELVI_HDF5_IDS];
    /* The program's own way of printing HDF5's errors, which is off meanwhile. */
    H5E_auto2_t printer;
    void *printer_data;
} selvi_hdf5_calls;

selvi_hdf5_calls selvi_hdf5_begin(const selvi_raw_file *file, bool reading);

/* Notes a negative result as a failure. Says whether all is well so far. */
bool selvi_hdf5_check(selvi_hdf5_calls *calls, int64_t result);

/* The same for a new identifier, which is returned, and closed at the end. */
hid_t selvi_hdf5_keep(selvi_hdf5_calls *calls, hid_t id);

selv_status selvi_hdf5_end(selvi_hdf5_calls *calls);

/* File access without locks, which many parallel file systems refuse. */
hid_t selvi_hdf5_access(selvi_hdf5_calls *calls);

hid_t selvi_hdf5_type(selv_type type);

#endif
