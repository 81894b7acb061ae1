#include "files.h"

#include <dirent.h>

const char *folder;

const char *path_of(const char *name) {
    static char paths[4][1024];
    static unsigned next;
    char *const path = paths[next++ % LENGTH(paths)];
    snprintf(path, sizeof *paths, "%s/%s", folder, name);
    return path;
}

selv_file *created(const char *name) {
    selv_file *file = NULL;
    must(selv_file_create(ctx, path_of(name), &file));
    return file;
}

selv_file *opened(const char *name) {
    selv_file *file = NULL;
    must(selv_file_open(ctx, path_of(name), &file));
    return file;
}

static int64_t number_at(const random_grid *on, const int staggered[AXES], int box, const selv_box *stored,
                         size_t place, int64_t salt, int64_t rest) {
    int64_t local[AXES], number = 0;
    index_of(stored, place, local);
    if (!box_owns(on, on->own[box], local, staggered)) return rest;
    for (int a = AXES - 1; a >= 0; a--) {
        const int64_t at = on->boxes[on->own[box]].cells.lo[a] + local[a];
        number = 100 * number + (on->periodic[a] ? at % on->extent[a] : at);
    }
    return salt + number;
}

void number_points(const random_grid *on, selv_array *array, int64_t salt, int64_t rest) {
    const selv_array_info info = about(array);
    for (int box = 0; box < on->own_count; box++) {
        const selv_box stored = stored_in(array, box);
        cell *const cells = t_calloc(cells_of(&stored), sizeof *cells);
        for (size_t n = 0; n < cells_of(&stored); n++)
            cells[n] = cell_of(number_at(on, info.staggered, box, &stored, n, salt, rest));
        import_box(array, box, cells, selv_context_stream(on->context));
        free(cells);
    }
}

bool has_numbered_points(const random_grid *on, selv_array *array, int64_t salt, int64_t rest) {
    bool has = true;
    const selv_array_info info = about(array);
    for (int box = 0; box < on->own_count; box++) {
        const selv_box stored = stored_in(array, box);
        cell *const cells = export_box(array, box, selv_context_stream(on->context));
        for (size_t n = 0; n < cells_of(&stored); n++)
            has &= is_cell(&cells[n], number_at(on, info.staggered, box, &stored, n, salt, rest));
        free(cells);
    }
    return has;
}

char *bytes_of(const char *name, size_t *size) {
    FILE *const file = fopen(path_of(name), "rb");
    if (!file || fseek(file, 0, SEEK_END) != 0) t_bail(__FILE__, __LINE__, name);
    *size = (size_t)ftell(file);
    char *const bytes = t_calloc(*size, 1);
    rewind(file);
    expect(fread(bytes, 1, *size, file) == *size);
    fclose(file);
    return bytes;
}

void store_bytes(const char *name, const char *bytes, size_t size) {
    remove(path_of(name));
    FILE *const file = fopen(path_of(name), "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) t_bail(__FILE__, __LINE__, name);
}

int count_files(const char *start) {
    int count = 0;
    DIR *const all = opendir(folder);
    for (const struct dirent *entry = NULL; all && (entry = readdir(all));)
        count += strncmp(entry->d_name, start, strlen(start)) == 0;
    if (all) closedir(all);
    return count;
}
