/* Lists the groups and datasets of a checkpoint. */
#include "io/hdf5_calls.h"

#include <selvage/file.h>

#include <inttypes.h>
#include <string.h>

typedef struct listing {
    const selvi_raw_file *file;
    selvi_objects *objects;
    const char *item; /* whose datasets are being listed, or NULL in the root */
    selv_status status;
} listing;

/* Reads an attribute of up to `most` values, and counts them. One that is missing or longer counts as none.
 */
static int read_attribute(selvi_hdf5_calls *outer, hid_t object, const char *name, hid_t type, int most,
                          void *values) {
    const htri_t exists = H5Aexists(object, name);
    if (!selvi_hdf5_check(outer, exists) || !exists) return 0;
    selvi_hdf5_calls calls = selvi_hdf5_begin(outer->file, true);
    const hid_t attribute = selvi_hdf5_keep(&calls, H5Aopen(object, name, H5P_DEFAULT));
    const hssize_t count = H5Sget_simple_extent_npoints(selvi_hdf5_keep(&calls, H5Aget_space(attribute)));
    const bool taken = count > 0 && count <= most && H5Aread(attribute, type, values) >= 0;
    outer->status = selvi_hdf5_end(&calls);
    return taken ? (int)count : 0;
}

static void describe_group(selvi_hdf5_calls *calls, hid_t group, selvi_object *object) {
    const hid_t text = selvi_hdf5_keep(calls, H5Tcopy(H5T_C_S1));
    selvi_hdf5_check(calls, H5Tset_size(text, sizeof object->kind - 1));
    read_attribute(calls, group, "kind", text, 1, object->kind);
    object->axes = read_attribute(calls, group, "extent", H5T_NATIVE_INT64, SELV_MAX_AXES, object->extent);
    read_attribute(calls, group, "staggered", H5T_NATIVE_INT64, SELV_MAX_AXES, object->staggered);
    read_attribute(calls, group, "dropped", H5T_NATIVE_INT64, 1, &object->dropped);
    read_attribute(calls, group, "lo", H5T_NATIVE_DOUBLE, SELV_MAX_SPATIAL_AXES, object->lo);
    object->corner_axes =
        read_attribute(calls, group, "hi", H5T_NATIVE_DOUBLE, SELV_MAX_SPATIAL_AXES, object->hi);
}

static selvi_shape shape_of(hid_t type, hid_t space) {
    selvi_shape shape = {.axes = H5Sget_simple_extent_ndims(space)};
    hsize_t extent[SELVI_LENGTH(shape.extent)];
    if (shape.axes < 0 || shape.axes > (int)SELVI_LENGTH(extent) ||
        H5Sget_simple_extent_dims(space, extent, NULL) < 0)
        return (selvi_shape){0};
    for (int a = 0; a < shape.axes; a++) shape.extent[a] = (int64_t)SELVI_MIN(extent[a], INT64_MAX);
    if (H5Tget_class(type) == H5T_STRING && !shape.axes && H5Tis_variable_str(type) == 0)
        return (selvi_shape){SELV_TYPE_U8, .text_bytes = (int64_t)H5Tget_size(type)};
    for (selv_type ours = SELV_TYPE_F32; ours <= SELV_TYPE_U64; ours++) {
        if (H5Tequal(type, selvi_hdf5_type(ours)) > 0) shape.type = ours;
    }
    return shape;
}

static void describe_dataset(selvi_hdf5_calls *calls, hid_t dataset, selvi_object *object) {
    const hid_t type = selvi_hdf5_keep(calls, H5Dget_type(dataset));
    const hid_t space = selvi_hdf5_keep(calls, H5Dget_space(dataset));
    int64_t bytes = 0;
    object->shape = shape_of(type, space);
    if (!selvi_shape_bytes(&object->shape, &bytes)) object->shape = (selvi_shape){0};
    object->offset = bytes ? (int64_t)H5Dget_offset(dataset) : 0;
    object->is_contiguous = object->offset >= 0;
    uint64_t *const ordered = &object->checksum.ordered;
    object->has_both_checksums =
        read_attribute(calls, dataset, "ordered_checksum", H5T_NATIVE_UINT64, 1, ordered);
    object->has_checksum = read_attribute(calls, dataset, "checksum", H5T_NATIVE_UINT64, 1,
                                          object->has_both_checksums ? &object->checksum.unordered : ordered);
}

static selv_status list_group(listing *list, hid_t group);

/* What a user has added to the file with other tools is passed over. */
static herr_t visit(hid_t group, const char *name, const H5L_info_t *link, void *data) {
    listing *const list = data;
    if (link->type != H5L_TYPE_HARD || strlen(name) >= SELVI_NAME_SIZE) return 0;
    selvi_object object = {0};
    snprintf(object.item, sizeof object.item, "%s", list->item ? list->item : name);
    snprintf(object.member, sizeof object.member, "%s", list->item ? name : "");
    selvi_hdf5_calls calls = selvi_hdf5_begin(list->file, true);
    const hid_t id = selvi_hdf5_keep(&calls, H5Oopen(group, name, H5P_DEFAULT));
    const H5I_type_t type = H5Iget_type(id);
    if (type == H5I_DATASET) describe_dataset(&calls, id, &object);
    if (type == H5I_GROUP && !list->item) describe_group(&calls, id, &object);
    if (!calls.status && (*object.kind || object.has_checksum || (type == H5I_DATASET && list->item)))
        calls.status = SELVI_PUSH(list->objects, object);
    if (!calls.status && *object.kind)
        calls.status = list_group(&(listing){list->file, list->objects, name, SELV_OK}, id);
    list->status = selvi_hdf5_end(&calls);
    return list->status != SELV_OK;
}

static selv_status list_group(listing *list, hid_t group) {
    selvi_hdf5_calls calls = selvi_hdf5_begin(list->file, true);
    selvi_hdf5_check(&calls, H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, visit, list));
    const selv_status status = selvi_hdf5_end(&calls);
    return status ? status : list->status;
}

static selv_status check_version(const selvi_raw_file *file, int64_t version) {
    if (version > SELV_FILE_VERSION)
        return SELVI_FAIL(SELV_ERR_FORMAT,
                          "\"%.400s\" has the format version %" PRId64
                          ", but Selvage %s reads versions up to %d; use a newer release",
                          file->path, version, selv_version(), SELV_FILE_VERSION);
    return version > 0
               ? SELV_OK
               : SELVI_FAIL(
                     SELV_ERR_FORMAT,
                     "\"%.400s\" is an HDF5 file, but not a checkpoint: it has no attribute selvage_format",
                     file->path);
}

selv_status selvi_metadata_list(const selvi_raw_file *file, int64_t *version, selvi_objects *objects) {
    selvi_hdf5_calls calls = selvi_hdf5_begin(file, true);
    const hid_t access = selvi_hdf5_access(&calls);
    const hid_t id = selvi_hdf5_keep(&calls, H5Fopen(file->path, H5F_ACC_RDONLY, access));
    read_attribute(&calls, id, "selvage_format", H5T_NATIVE_INT64, 1, version);
    if (!calls.status) calls.status = check_version(file, *version);
    if (!calls.status) calls.status = list_group(&(listing){file, objects, NULL, SELV_OK}, id);
    return selvi_hdf5_end(&calls);
}
