/* A file is the digest of its key and its binary, and then the binary. It is written under another name, and
 * renamed. */
#include "compute/cache.h"

#include "base/arith.h"
#include "base/host.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE = 1 << 30 };

void selvi_digest_add(selvi_digest *digest, const char *bytes, size_t size) {
    for (size_t done = 0; done < size; done += sizeof(int64_t)) {
        int64_t word = 0;
        memcpy(&word, bytes + done, SELVI_MIN(size - done, sizeof word));
        digest->words[0] = selvi_mix(digest->words[0], word);
        digest->words[1] = selvi_mix(digest->words[1] + digest->words[0], ~word);
    }
    digest->words[0] = selvi_mix(digest->words[0], (int64_t)size);
}

static bool path_of(const char *folder, selvi_digest key, const char *suffix, char path[PATH_MAX]) {
    return *folder && snprintf(path, PATH_MAX, "%s/%016" PRIx64 "%016" PRIx64 "%s", folder, key.words[0],
                               key.words[1], suffix) < PATH_MAX;
}

/* Another user's file could hold any code. */
static bool read_file(FILE *file, selvi_digest *digest, selvi_binary *binary) {
    struct stat about;
    if (fstat(fileno(file), &about) || !S_ISREG(about.st_mode) || about.st_uid != geteuid() ||
        about.st_size <= (off_t)sizeof *digest || about.st_size > LARGEST_FILE)
        return false;
    binary->size = (size_t)about.st_size - sizeof *digest;
    return !SELVI_NEW(binary->bytes, binary->size + 1) && fread(digest, sizeof *digest, 1, file) == 1 &&
           fread(binary->bytes, binary->size, 1, file) == 1;
}

bool selvi_cache_read(const char *folder, selvi_digest key, selvi_binary *binary) {
    char path[PATH_MAX];
    const int descriptor =
        path_of(folder, key, "", path) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    FILE *const file = descriptor < 0 ? NULL : fdopen(descriptor, "rb");
    selvi_digest stored = {{0}};
    selvi_binary found = {0};
    bool intact = file && read_file(file, &stored, &found);
    if (descriptor >= 0) (void)(file ? fclose(file) : close(descriptor));
    if (intact) selvi_digest_add(&key, found.bytes, found.size);
    intact = intact && memcmp(&key, &stored, sizeof key) == 0;
    if (intact)
        *binary = found;
    else
        free(found.bytes);
    return intact;
}

static void make_folders(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

void selvi_cache_write(const char *folder, selvi_digest key, selvi_binary binary) {
    char path[PATH_MAX], partial[PATH_MAX];
    if (!path_of(folder, key, "", path) || !path_of(folder, key, ".XXXXXX", partial)) return;
    make_folders(partial);
    const int file = mkstemp(partial);
    if (file < 0) return;
    selvi_digest_add(&key, binary.bytes, binary.size);
    const bool written = write(file, &key, sizeof key) == sizeof key &&
                         write(file, binary.bytes, binary.size) == (ssize_t)binary.size;
    if (close(file) || !written || rename(partial, path)) unlink(partial);
}
