#include "io/hdf5_calls.h"

selv_status selvi_metadata_available(void) {
    return SELV_OK;
}

selvi_hdf5_calls selvi_hdf5_begin(const selvi_raw_file *file, bool reading) {
    selvi_hdf5_calls calls = {.file = file, .reading = reading};
    H5Eget_auto2(H5E_DEFAULT, &calls.printer, &calls.printer_data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return calls;
}

static herr_t take_innermost(unsigned depth, const H5E_error2_t *error, void *unused) {
    (void)unused;
    if (!depth && error->desc) selvi_set_cause("%s", error->desc);
    return 0;
}

bool selvi_hdf5_check(selvi_hdf5_calls *calls, int64_t result) {
    if (result >= 0 || calls->status) return !calls->status;
    selvi_set_cause("no cause is known");
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_innermost, NULL);
    calls->status = calls->reading
                        ? SELVI_FAIL(SELV_ERR_FORMAT, "\"%.400s\" is damaged, or is not an HDF5 file: %s",
                                     calls->file->path, selvi_cause())
                        : SELVI_FAIL(SELV_ERR_FILE, "cannot write \"%.400s\": HDF5: %s", calls->file->path,
                                     selvi_cause());
    return false;
}

hid_t selvi_hdf5_keep(selvi_hdf5_calls *calls, hid_t id) {
    selvi_hdf5_check(calls, id);
    if (id >= 0) calls->ids[calls->count++] = id;
    return id;
}

selv_status selvi_hdf5_end(selvi_hdf5_calls *calls) {
    while (calls->count) selvi_hdf5_check(calls, H5Idec_ref(calls->ids[--calls->count]));
    H5Eset_auto2(H5E_DEFAULT, calls->printer, calls->printer_data);
    return calls->status;
}

hid_t selvi_hdf5_access(selvi_hdf5_calls *calls) {
    const hid_t access = selvi_hdf5_keep(calls, H5Pcreate(H5P_FILE_ACCESS));
    selvi_hdf5_check(calls, H5Pset_fapl_sec2(access));
    selvi_hdf5_check(calls, H5Pset_file_locking(access, false, true));
    return access;
}

hid_t selvi_hdf5_type(selv_type type) {
    switch (type) {
    case SELV_TYPE_F32: return H5T_NATIVE_FLOAT;
    case SELV_TYPE_F64: return H5T_NATIVE_DOUBLE;
    case SELV_TYPE_I8: return H5T_NATIVE_INT8;
    case SELV_TYPE_I16: return H5T_NATIVE_INT16;
    case SELV_TYPE_I32: return H5T_NATIVE_INT32;
    case SELV_TYPE_I64: return H5T_NATIVE_INT64;
    case SELV_TYPE_U8: return H5T_NATIVE_UINT8;
    case SELV_TYPE_U16: return H5T_NATIVE_UINT16;
    case SELV_TYPE_U32: return H5T_NATIVE_UINT32;
    default: return H5T_NATIVE_UINT64;
    }
}
