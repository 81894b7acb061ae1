#include "trace.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEADER "id,lower,upper,size"
/* Every number of 19 digits fits in 64 bits. */
#define DIGITS "%19[0-9]"

static bool is_line_end(const char *text) {
    return !*text || strcmp(text, "\n") == 0 || strcmp(text, "\r\n") == 0;
}

/* This and the next two return what is wrong with the line, or NULL. */
static const char *read_header(const char *line) {
    const bool good = strncmp(line, HEADER, strlen(HEADER)) == 0 && is_line_end(line + strlen(HEADER));
    return good ? NULL : "expected the header " HEADER;
}

static const char *read_row(const char *line, lifetime *buffer) {
    char id[20], lower[20], upper[20], size[20];
    int end = 0;
    if (sscanf(line, DIGITS "," DIGITS "," DIGITS "," DIGITS "%n", id, lower, upper, size, &end) != 4 ||
        !is_line_end(line + end))
        return "expected " HEADER " as four whole numbers, such as 7,0,2,4096";
    *buffer = (lifetime){strtoull(lower, NULL, 10), strtoull(upper, NULL, 10), strtoull(size, NULL, 10)};
    return buffer->lower < buffer->upper ? NULL : "expected upper to be greater than lower";
}

/* The array doubles whenever the count is a power of two. */
static const char *append_row(const char *line, lifetime **buffers, size_t *count) {
    if (!(*count & (*count - 1))) {
        lifetime *const grown = realloc(*buffers, (*count ? 2 * *count : 1) * sizeof *grown);
        if (!grown) return "out of memory";
        *buffers = grown;
    }
    return read_row(line, &(*buffers)[(*count)++]);
}

bool trace_read(const char *path, lifetime **buffers, size_t *count) {
    FILE *const file = fopen(path, "r");
    if (!file) {
        fprintf(stderr, "%s: %s\n", path, strerror(errno));
        return false;
    }
    char line[128];
    long number = 1;
    const char *problem = read_header(fgets(line, sizeof line, file) ? line : "");
    for (; !problem && fgets(line, sizeof line, file); number++) problem = append_row(line, buffers, count);
    if (ferror(file)) problem = strerror(errno);
    if (!problem && !*count) problem = "expected a row after the header";
    if (problem) fprintf(stderr, "%s:%ld: %s\n", path, number, problem);
    fclose(file);
    return !problem;
}
