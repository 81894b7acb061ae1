/* HDF5 cannot close a file on a full disk, and then crashes when the program ends. So it works on a sparse
 * file in memory, in which the datasets are holes, and what lies between them is copied to the disk at the
 * end. */
#include "io/hdf5_calls.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ALIGNED_FROM = 1 << 20, ALIGNMENT = 4096, MOST_GROWTH = 256 << 10, COPY_BYTES = 16 << 10 };

typedef struct stretch {
    int64_t start, end;
} stretch;

struct selvi_metadata {
    const selvi_raw_file *file;
    selvi_raw_file sparse;
    hid_t id; /* negative once it is closed */
    SELVI_LIST(stretch) datasets;
};

/* A limit on the size of files holds for the sparse one too. */
static selv_status check_limit(const selvi_metadata *metadata, int64_t more) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    hsize_t size = 0;
    getrlimit(RLIMIT_FSIZE, &limit);
    if (metadata->id >= 0) H5Fget_filesize(metadata->id, &size);
    if (size + (uint64_t)more + MOST_GROWTH <= limit.rlim_cur) return SELV_OK;
    errno = EFBIG;
    return selvi_raw_fail(metadata->file, "write");
}

/* The format of HDF5 1.8 is the oldest in which all metadata have checksums. Without times, equal contents
 * give equal files. */
static selv_status create_file(selvi_metadata *metadata) {
    selvi_hdf5_calls calls = selvi_hdf5_begin(metadata->file, false);
    const hid_t access = selvi_hdf5_access(&calls),
                creation = selvi_hdf5_keep(&calls, H5Pcreate(H5P_FILE_CREATE));
    selvi_hdf5_check(&calls, H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    selvi_hdf5_check(&calls, H5Pset_alignment(access, ALIGNED_FROM, ALIGNMENT));
    selvi_hdf5_check(&calls, H5Pset_obj_track_times(creation, false));
    metadata->id = H5Fcreate(metadata->sparse.path, H5F_ACC_TRUNC, creation, access);
    selvi_hdf5_check(&calls, metadata->id);
    return selvi_hdf5_end(&calls);
}

selv_status selvi_metadata_create(const selvi_raw_file *file, selvi_metadata **metadata) {
    if (SELVI_NEW(*metadata, 1)) return SELV_ERR_MEMORY;
    selvi_raw_file *const sparse = &(*metadata)->sparse;
    **metadata = (selvi_metadata){.file = file, .sparse.path = "/dev/shm/selvage-XXXXXX", .id = -1};
    selv_status status = check_limit(*metadata, 0);
    if (status) return status;
    sparse->descriptor = mkstemp(sparse->path);
    sparse->is_open = sparse->descriptor >= 0;
    if (!sparse->is_open) return selvi_raw_fail(sparse, "create");
    status = create_file(*metadata);
    unlink(sparse->path);
    return status;
}

static selv_status close_file(selvi_metadata *metadata) {
    selvi_hdf5_calls calls = selvi_hdf5_begin(metadata->file, false);
    if (metadata->id >= 0) selvi_hdf5_check(&calls, H5Fclose(metadata->id));
    metadata->id = -1;
    return selvi_hdf5_end(&calls);
}

void selvi_metadata_destroy(selvi_metadata *metadata) {
    if (!metadata) return;
    close_file(metadata);
    selvi_raw_close(&metadata->sparse);
    free(metadata->datasets.at);
    free(metadata);
}

/* Gives the properties of a new link, if the path is free and there is room. */
static hid_t new_link(selvi_hdf5_calls *calls, const selvi_metadata *metadata, const char *path,
                      int64_t bytes) {
    calls->status = H5Lexists(metadata->id, path, H5P_DEFAULT) > 0
                        ? SELVI_INVALID("\"%s\" has already been written to this file", path)
                        : check_limit(metadata, bytes);
    const hid_t link = calls->status ? -1 : selvi_hdf5_keep(calls, H5Pcreate(H5P_LINK_CREATE));
    return selvi_hdf5_check(calls, H5Pset_char_encoding(link, H5T_CSET_UTF8)) ? link : -1;
}

selv_status selvi_metadata_add_group(selvi_metadata *metadata, const char *path) {
    selvi_hdf5_calls calls = selvi_hdf5_begin(metadata->file, false);
    const hid_t link = new_link(&calls, metadata, path, 0);
    const hid_t creation = selvi_hdf5_keep(&calls, H5Pcreate(H5P_GROUP_CREATE));
    if (selvi_hdf5_check(&calls, H5Pset_obj_track_times(creation, false)))
        selvi_hdf5_keep(&calls, H5Gcreate2(metadata->id, path, link, creation, H5P_DEFAULT));
    return selvi_hdf5_end(&calls);
}

static hid_t space_of(selvi_hdf5_calls *calls, const selvi_shape *shape) {
    hsize_t extent[SELVI_LENGTH(shape->extent)];
    for (int a = 0; a < shape->axes; a++) extent[a] = (hsize_t)shape->extent[a];
    return selvi_hdf5_keep(calls,
                           shape->axes ? H5Screate_simple(shape->axes, extent, NULL) : H5Screate(H5S_SCALAR));
}

static hid_t text_type(selvi_hdf5_calls *calls, int64_t bytes, H5T_cset_t characters) {
    const hid_t type = selvi_hdf5_keep(calls, H5Tcopy(H5T_C_S1));
    selvi_hdf5_check(calls, H5Tset_size(type, (size_t)bytes));
    selvi_hdf5_check(calls, H5Tset_cset(type, characters));
    return type;
}

/* A dataset that gets its place at once, and to which HDF5 writes nothing. */
static hid_t placed_at_once(selvi_hdf5_calls *calls) {
    const hid_t creation = selvi_hdf5_keep(calls, H5Pcreate(H5P_DATASET_CREATE));
    selvi_hdf5_check(calls, H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    selvi_hdf5_check(calls, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    selvi_hdf5_check(calls, H5Pset_obj_track_times(creation, false));
    return creation;
}

selv_status selvi_metadata_add_dataset(selvi_metadata *metadata, const char *path, const selvi_shape *shape,
                                       int64_t *offset) {
    int64_t bytes = 0;
    if (!selvi_shape_bytes(shape, &bytes)) return SELVI_FAIL(SELV_ERR_OVERFLOW, "\"%s\" is too large", path);
    selvi_hdf5_calls calls = selvi_hdf5_begin(metadata->file, false);
    const hid_t link = new_link(&calls, metadata, path, bytes), space = space_of(&calls, shape);
    const hid_t type = shape->text_bytes ? text_type(&calls, shape->text_bytes, H5T_CSET_UTF8)
                                         : selvi_hdf5_type(shape->type);
    const hid_t creation = placed_at_once(&calls);
    const hid_t dataset = calls.status ? -1
                                       : selvi_hdf5_keep(&calls, H5Dcreate2(metadata->id, path, type, space,
                                                                            link, creation, H5P_DEFAULT));
    *offset = bytes ? (int64_t)H5Dget_offset(dataset) : 0;
    if (selvi_hdf5_check(&calls, *offset) && bytes)
        calls.status = SELVI_PUSH(&metadata->datasets, ((stretch){*offset, *offset + bytes}));
    return selvi_hdf5_end(&calls);
}

/* VTK takes only ASCII for the text of an attribute. */
selv_status selvi_metadata_add_attribute(selvi_metadata *metadata, const char *path, const char *name,
                                         const selvi_shape *shape, const void *values) {
    selvi_hdf5_calls calls = selvi_hdf5_begin(metadata->file, false);
    const hid_t type = shape->text_bytes ? text_type(&calls, shape->text_bytes, H5T_CSET_ASCII)
                                         : selvi_hdf5_type(shape->type);
    const hid_t space = space_of(&calls, shape),
                object = selvi_hdf5_keep(&calls, H5Oopen(metadata->id, path, H5P_DEFAULT));
    const hid_t attribute =
        selvi_hdf5_keep(&calls, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    selvi_hdf5_check(&calls, H5Awrite(attribute, type, values));
    return selvi_hdf5_end(&calls);
}

static selv_status copy_stretch(const selvi_metadata *metadata, int64_t start, int64_t end) {
    char bytes[COPY_BYTES];
    selv_status status = SELV_OK;
    for (; !status && start < end; start += COPY_BYTES) {
        const int64_t count = SELVI_MIN(end - start, COPY_BYTES);
        status = selvi_raw_read(&metadata->sparse, start, bytes, count);
        if (!status) status = selvi_raw_write(metadata->file, start, bytes, count);
    }
    return status;
}

static int by_start(const void *a, const void *b) {
    return SELVI_ORDER(((const stretch *)a)->start, ((const stretch *)b)->start);
}

selv_status selvi_metadata_store(selvi_metadata *metadata) {
    struct stat sparse;
    int64_t done = 0;
    selv_status status = close_file(metadata);
    if (status) return status;
    if (fstat(metadata->sparse.descriptor, &sparse) != 0) return selvi_raw_fail(&metadata->sparse, "read");
    if (metadata->datasets.at)
        qsort(metadata->datasets.at, metadata->datasets.count, sizeof(stretch), by_start);
    SELVI_EACH(dataset, &metadata->datasets) {
        if (!status) status = copy_stretch(metadata, done, dataset->start);
        done = dataset->end;
    }
    return status ? status : copy_stretch(metadata, done, sparse.st_size);
}
