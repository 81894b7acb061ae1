#include "backend/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The file's identity guards against a process of the same number in another container. */
enum { PROCESS, DESCRIPTOR, DEVICE, INODE };

static selv_status refusal(const char *call) {
    return SELVI_FAIL(errno == ENOMEM || errno == ENOSPC ? SELV_ERR_MEMORY : SELV_ERR_UNAVAILABLE, "%s: %s",
                      call, strerror(errno));
}

static selv_status map_file(int file, size_t bytes, void **memory) {
    void *const start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (start == MAP_FAILED) return refusal("mmap");
    *memory = start;
    return SELV_OK;
}

static rlim_t limit_of(int resource) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(resource, &limit);
    return limit.rlim_cur;
}

/* Exceeding the limit on a file's size would be a fatal signal. The last quarter of the descriptors is left
 * to MPI, which connects ranks late and aborts if it cannot. */
static selv_status create_file(size_t bytes, int *file) {
    const rlim_t largest = limit_of(RLIMIT_FSIZE), most = limit_of(RLIMIT_NOFILE);
    if (bytes > largest)
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE,
                          "a shared buffer of %zu bytes would exceed ulimit -f, which is %ju bytes", bytes,
                          (uintmax_t)largest);
    if ((*file = memfd_create("selvage", MFD_CLOEXEC)) < 0) return refusal("memfd_create");
    if ((rlim_t)*file < most - most / 4) return SELV_OK;
    close(*file);
    return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "few of the %ju descriptors that ulimit -n allows are left",
                      (uintmax_t)most);
}

/* The pages are taken now, because a lack of them later would be a SIGBUS. */
selv_status selvi_host_share(SELV_UNUSED_ void *state, size_t bytes, void **memory, selv_share_key *key) {
    int file = -1;
    struct stat found;
    const selv_status created = create_file(bytes, &file);
    if (created) return created;
    const selv_status status = (errno = posix_fallocate(file, 0, (off_t)bytes)) ? refusal("posix_fallocate")
                               : fstat(file, &found)                            ? refusal("fstat")
                                                     : map_file(file, bytes, memory);
    if (status)
        close(file);
    else
        *key = (selv_share_key){{[PROCESS] = (uint64_t)getpid(),
                                 [DESCRIPTOR] = (uint64_t)file,
                                 [DEVICE] = found.st_dev,
                                 [INODE] = found.st_ino}};
    return status;
}

void selvi_host_unshare(void *state, void *memory, size_t bytes, const selv_share_key *key) {
    selvi_host_unmap(state, memory, bytes);
    close((int)key->words[DESCRIPTOR]);
}

selv_status selvi_host_map(SELV_UNUSED_ void *state, const selv_share_key *key, size_t bytes, void **memory) {
    char path[64];
    struct stat found;
    snprintf(path, sizeof path, "/proc/%" PRIu64 "/fd/%" PRIu64, key->words[PROCESS], key->words[DESCRIPTOR]);
    if (stat(path, &found)) return refusal(path);
    if (found.st_dev != key->words[DEVICE] || found.st_ino != key->words[INODE])
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "%s is another file: the ranks are in different containers",
                          path);
    const int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0) return refusal(path);
    const selv_status status = map_file(file, bytes, memory);
    close(file);
    return status;
}

void selvi_host_unmap(SELV_UNUSED_ void *state, void *memory, size_t bytes) {
    munmap(memory, bytes);
}
