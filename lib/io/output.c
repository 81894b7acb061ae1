#include "io/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARTIAL ".partial-"
enum { PARTIAL_DIGITS = 16 };

static const char *name_in(const char *path) {
    const char *const slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* With its final slash. */
static void folder_of(const char *path, char folder[PATH_MAX]) {
    const int length = (int)(name_in(path) - path);
    snprintf(folder, PATH_MAX, "%.*s", length ? length : 2, length ? path : "./");
}

static selv_status join(const selvi_output *output, char to[PATH_MAX], const char *start, const char *between,
                        const char *end) {
    if (snprintf(to, PATH_MAX, "%s%s%s", start, between, end) < PATH_MAX) return SELV_OK;
    errno = ENAMETOOLONG;
    return selvi_raw_fail(&output->file, "create");
}

/* An absolute path, since the program may change its folder. A symbolic link stays, and the file that it
 * leads to is replaced. */
static selv_status find_target(selvi_output *output) {
    enum { MOST_LINKS = 40 };
    char path[PATH_MAX], folder[PATH_MAX], link[PATH_MAX];
    selv_status status = join(output, path, output->file.path, "", "");
    for (int links = 0; !status && links < MOST_LINKS; links++) {
        const ssize_t length = readlink(path, link, sizeof link - 1);
        folder_of(path, folder);
        if (length < 0) break;
        link[length] = 0;
        status = join(output, path, *link == '/' ? "" : folder, "", link);
    }
    if (status) return status;
    if (!realpath(folder, link)) return selvi_raw_fail(&output->file, "create");
    return join(output, output->target, link, "/", name_in(path));
}

/* If another run is still writing one of them, its selv_file_close() fails, and harms nothing. */
static void remove_partial_files(const selvi_output *output) {
    char path[PATH_MAX];
    const char *const name = name_in(output->partial);
    const size_t stem = strlen(name) - PARTIAL_DIGITS;
    folder_of(output->partial, path);
    DIR *const folder = opendir(path);
    if (!folder) return;
    for (const struct dirent *entry = NULL; (entry = readdir(folder));) {
        const char *const other = entry->d_name;
        if (strncmp(other, name, stem) == 0 && strspn(other + stem, "0123456789abcdef") == PARTIAL_DIGITS &&
            !other[stem + PARTIAL_DIGITS])
            unlinkat(dirfd(folder), other, 0);
    }
    closedir(folder);
}

/* A read-only file is not replaced, and the new file is no more open to other users than the old one. */
static selv_status create_partial(selvi_output *output) {
    struct stat old;
    char digits[PARTIAL_DIGITS + 1];
    const bool replaces = stat(output->target, &old) == 0;
    if (replaces ? access(output->target, W_OK) != 0 : errno != ENOENT)
        return selvi_raw_fail(&output->file, "create");
    if (replaces && !S_ISREG(old.st_mode))
        return SELVI_FAIL(SELV_ERR_FILE, "cannot replace \"%.500s\", which is not a regular file",
                          output->file.path);
    snprintf(digits, sizeof digits, "%016" PRIx64, selvi_mix((uint64_t)(selvi_seconds() * 1e9), getpid()));
    selv_status status = join(output, output->partial, output->target, PARTIAL, digits);
    if (status) return status;
    remove_partial_files(output);
    status = selvi_raw_open(&output->file, output->partial, O_WRONLY | O_CREAT | O_EXCL);
    output->has_partial = !status;
    if (!status && replaces) fchmod(output->file.descriptor, (old.st_mode & 0777) | S_IRUSR | S_IWUSR);
    return status ? status : selvi_metadata_create(&output->file, &output->metadata);
}

static selv_status open_elsewhere(selvi_output *output) {
    const selvi_world *const world = output->world;
    selv_status status = SELVI_MPI(MPI_Bcast, output->partial, PATH_MAX, MPI_CHAR, 0, world->comm);
    if (status || !world->rank) return status;
    status = selvi_raw_open(&output->file, output->partial, O_WRONLY);
    return status ? SELVI_FAIL(status, "%s; all ranks have to see the folder of rank 0", selvi_cause())
                  : SELV_OK;
}

selv_status selvi_output_create(selvi_output *output, selvi_world *world, selv_status status,
                                const char *path, selvi_facts *facts) {
    output->world = world;
    if (!status) status = selvi_raw_name(&output->file, path, facts);
    status = selvi_agree(world, status ? status : selvi_metadata_available(), facts);
    if (status) return status;
    if (!world->rank) status = find_target(output);
    if (!world->rank && !status) status = create_partial(output);
    status = selvi_agree(world, status, facts);
    return status ? status : selvi_agree(world, open_elsewhere(output), facts);
}

/* The new name is safe from a loss of power only once the folder is flushed too. A file system that cannot do
 * that says EINVAL. */
static selv_status rename_partial(selvi_output *output) {
    char path[PATH_MAX];
    if (rename(output->partial, output->target) != 0)
        return errno == ENOENT
                   ? SELVI_FAIL(
                         SELV_ERR_FILE,
                         "the new \"%.500s\" was removed before it was closed, as happens if that path is "
                         "created again meanwhile",
                         output->file.path)
                   : selvi_raw_fail(&output->file, "rename the new file to");
    output->has_partial = false;
    folder_of(output->target, path);
    const int folder = open(path, O_RDONLY | O_CLOEXEC);
    if (folder < 0) return SELV_OK;
    const bool flushed = fsync(folder) == 0 || errno == EINVAL;
    const selv_status status = flushed ? SELV_OK : selvi_raw_fail(&output->file, "flush the folder of");
    close(folder);
    return status;
}

selv_status selvi_output_commit(selvi_output *output, selv_status status, const selvi_facts *facts) {
    if (!status && output->metadata) status = selvi_metadata_store(output->metadata);
    if (!status) status = selvi_raw_flush(&output->file);
    status = selvi_agree(output->world, status, facts);
    if (status) return status;
    return selvi_agree(output->world, output->has_partial ? rename_partial(output) : SELV_OK, facts);
}

void selvi_output_close(selvi_output *output) {
    selvi_metadata_destroy(output->metadata);
    selvi_raw_close(&output->file);
    if (output->has_partial) unlink(output->partial);
}

selv_status selvi_output_dataset(selvi_output *output, selv_status status, const char *path,
                                 const selvi_shape *shape, int64_t components, selvi_dataset *dataset) {
    const selvi_facts facts = selvi_facts_of(__func__);
    *dataset = (selvi_dataset){&output->file, .type = shape->type, .components = components};
    if (!status && output->metadata)
        status = selvi_metadata_add_dataset(output->metadata, path, shape, &dataset->offset);
    status = selvi_agree(output->world, status, &facts);
    return status ? status : SELVI_MPI(MPI_Bcast, &dataset->offset, 1, MPI_INT64_T, 0, output->world->comm);
}

selv_status selvi_output_values(selvi_output *output, const char *path, const selvi_shape *shape,
                                const void *values, bool with_checksum) {
    selvi_dataset dataset = {&output->file, .type = shape->type, .components = 1};
    int64_t bytes = 0;
    if (!output->metadata) return SELV_OK;
    selvi_shape_bytes(shape, &bytes);
    selv_status status = selvi_metadata_add_dataset(output->metadata, path, shape, &dataset.offset);
    if (!status) status = selvi_dataset_write(&dataset, 0, values, bytes / selvi_type_size(shape->type));
    if (status || !with_checksum) return status;
    return selvi_output_attribute(output, path, "checksum", SELV_TYPE_U64, 0, &dataset.checksum.ordered);
}

selv_status selvi_output_group(selvi_output *output, const char *path) {
    return output->metadata ? selvi_metadata_add_group(output->metadata, path) : SELV_OK;
}

selv_status selvi_output_attribute(selvi_output *output, const char *path, const char *name, selv_type type,
                                   int count, const void *values) {
    const selvi_shape shape = {type, count > 0, .extent = {count}};
    return output->metadata ? selvi_metadata_add_attribute(output->metadata, path, name, &shape, values)
                            : SELV_OK;
}

selv_status selvi_output_text_attribute(selvi_output *output, const char *path, const char *name,
                                        const char *text) {
    const selvi_shape shape = {SELV_TYPE_U8, .text_bytes = (int64_t)strlen(text)};
    return output->metadata ? selvi_metadata_add_attribute(output->metadata, path, name, &shape, text)
                            : SELV_OK;
}
