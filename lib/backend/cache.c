/* A file is the digest of its key and its binary, and then the binary. It is written under another name, and
 * renamed. */
#include "backend/cache.h"

#include "base/arith.h"
#include "base/settings.h"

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

/* As the XDG Base Directory Specification has it. A path that is too long leaves none. */
void selvi_cache_find(char folder[PATH_MAX]) {
    static const char *const places[][2] = {
        {"SELV_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/selvage"}, {"HOME", "/.cache/selvage"}};
    selv_choice wanted = SELV_AUTO;
    *folder = 0;
    if (selvi_setting_choice("SELV_CACHE", SELV_AUTO, &wanted) || wanted == SELV_NO) return;
    for (size_t n = 0; n < SELVI_LENGTH(places); n++) {
        size_t length = 0;
        const char *const start = selvi_setting_span(places[n][0], &length);
        if (!length || (n && *start != '/')) continue;
        if (snprintf(folder, PATH_MAX, "%.*s%s", (int)length, start, places[n][1]) >= PATH_MAX) *folder = 0;
        return;
    }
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

/* Whether the folder has an intact binary of this user's for the key. */
static bool read_binary(const char *folder, selvi_digest key, selvi_binary *binary) {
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

static void write_binary(const char *folder, selvi_digest key, selvi_binary binary) {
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

static void digest_text(selvi_digest *digest, const char *text) {
    selvi_digest_add(digest, text, strlen(text));
}

static selvi_digest digest_of(const selvi_build *build, const char *target) {
    selvi_digest digest = {{0}};
    const char *const texts[] = {selv_version(), build->compiler->version, target, build->source.main.chars};
    for (size_t n = 0; n < SELVI_LENGTH(texts); n++) digest_text(&digest, texts[n]);
    for (const selv_file_ *file = build->source.files; file->name; file++) {
        digest_text(&digest, file->name);
        digest_text(&digest, file->text);
    }
    return digest;
}

selv_status selvi_build_digest(const selvi_build *build, selvi_digest *digest) {
    char target[SELVI_TARGET_SIZE];
    const selv_status status = build->compiler->target(build->state, target);
    if (!status) *digest = digest_of(build, target);
    return status;
}

/* A driver may refuse what was compiled for a later one. */
selv_status selvi_build_run(selvi_build *build, selvi_module *module) {
    const selvi_compiler *const compiler = build->compiler;
    char target[SELVI_TARGET_SIZE];
    selv_status status = compiler->target(build->state, target);
    if (status) return status;
    const selvi_digest key = digest_of(build, target);
    if (read_binary(build->folder, key, &build->binary) &&
        !compiler->load(build->state, build->binary, module))
        return SELV_OK;
    free(build->binary.bytes);
    build->binary = (selvi_binary){0};
    status = compiler->compile(build->state, target, build->source.main.chars, build->source.files,
                               &build->binary, &build->log);
    if (status) return status;
    build->compiled = true;
    write_binary(build->folder, key, build->binary);
    return compiler->load(build->state, build->binary, module);
}

void selvi_build_free(selvi_build *build) {
    selvi_source_free(&build->source);
    free(build->binary.bytes);
    free(build->log);
}
