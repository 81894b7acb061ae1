#include "io/raw.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Writing so much at once is worth starting the disk on, so that it works while the next cells are packed. */
enum { WRITE_BACK_BYTES = 128 << 10 };

selv_status selvi_raw_name(selvi_raw_file *file, const char *path, selvi_facts *facts) {
    if (!path) return SELVI_GIVEN(path);
    if (!*path) return SELVI_INVALID("path is empty");
    if (strlen(path) >= sizeof file->path) return SELVI_INVALID("path has %d bytes or more", PATH_MAX);
    snprintf(file->path, sizeof file->path, "%s", path);
    selvi_fact_hashed(facts, "the path", selvi_mix_text(0, path));
    return SELV_OK;
}

selv_status selvi_raw_fail(const selvi_raw_file *file, const char *action) {
    return SELVI_FAIL(SELV_ERR_FILE, "cannot %s \"%.500s\": %s", action, file->path, strerror(errno));
}

selv_status selvi_raw_open(selvi_raw_file *file, const char *path, int flags) {
    file->descriptor = open(path, flags | O_CLOEXEC, 0666);
    file->is_open = file->descriptor >= 0;
    return file->is_open ? SELV_OK : selvi_raw_fail(file, flags & O_CREAT ? "create" : "open");
}

selv_status selvi_raw_write(const selvi_raw_file *file, int64_t offset, const char *bytes, int64_t count) {
    for (int64_t done = 0; done < count;) {
        const ssize_t written = pwrite(file->descriptor, bytes + done, (size_t)(count - done), offset + done);
        if (written < 0 && errno != EINTR) return selvi_raw_fail(file, "write");
        done += SELVI_MAX(written, 0);
    }
    if (count < WRITE_BACK_BYTES) return SELV_OK;
    /* Only a hint. It leaves out the last page, which the next write may continue. */
    const int64_t page = (int64_t)selvi_page_size(), start = offset / page * page;
    sync_file_range(file->descriptor, start, (offset + count) / page * page - start, SYNC_FILE_RANGE_WRITE);
    return SELV_OK;
}

selv_status selvi_raw_read(const selvi_raw_file *file, int64_t offset, char *bytes, int64_t count) {
    for (int64_t done = 0; done < count;) {
        const ssize_t got = pread(file->descriptor, bytes + done, (size_t)(count - done), offset + done);
        if (got < 0 && errno != EINTR) return selvi_raw_fail(file, "read");
        if (!got) return SELVI_FAIL(SELV_ERR_FORMAT, "\"%.500s\" is truncated", file->path);
        done += SELVI_MAX(got, 0);
    }
    return SELV_OK;
}

selv_status selvi_raw_flush(selvi_raw_file *file) {
    if (fsync(file->descriptor) != 0) return selvi_raw_fail(file, "flush");
    file->is_open = false;
    return close(file->descriptor) == 0 ? SELV_OK : selvi_raw_fail(file, "close");
}

void selvi_raw_close(selvi_raw_file *file) {
    if (file->is_open) close(file->descriptor);
    file->is_open = false;
}

selv_status selvi_dataset_copy(const selvi_dataset *dataset, int64_t first, char *cells, int64_t count,
                               bool reading) {
    const int64_t size = selvi_dataset_cell_bytes(dataset), offset = dataset->offset + first * size;
    if (dataset->offset != SELVI_NOWHERE)
        return reading ? selvi_raw_read(dataset->file, offset, cells, count * size)
                       : selvi_raw_write(dataset->file, offset, cells, count * size);
    if (reading && count) memset(cells, 0, (size_t)(count * size));
    return SELV_OK;
}

selv_status selvi_dataset_write(selvi_dataset *dataset, int64_t first, const char *cells, int64_t count) {
    selvi_dataset_sum(dataset, (uint64_t)first, cells, count);
    return selvi_dataset_copy(dataset, first, (char *)cells, count, false);
}

selv_status selvi_dataset_read(selvi_dataset *dataset, int64_t first, char *cells, int64_t count) {
    const selv_status status = selvi_dataset_copy(dataset, first, cells, count, true);
    if (!status) selvi_dataset_sum(dataset, (uint64_t)first, cells, count);
    return status;
}
