#include "trace.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LOWER, UPPER, SIZE, COLUMNS, MOST_CELLS = 64 };
static const char *const names[COLUMNS] = {"lower", "upper", "size"};

typedef struct reader {
    const char *path;
    long line;
    char separator; /* 0 until the header has been found */
    int columns[COLUMNS], width;
} reader;

static bool complain(const reader *in, const char *what, const char *detail) {
    fprintf(stderr, "%s:%ld: %s%s\n", in->path, in->line, what, detail);
    return false;
}

static char *trimmed(char *text) {
    static const char padding[] = " \t\"";
    text += strspn(text, padding);
    for (size_t end = strlen(text); end && strchr(padding, text[end - 1]);) text[--end] = '\0';
    return text;
}

/* Cuts a line up in place, and counts its cells up to the last that is not empty. */
static int split(char *line, char separator, char *cells[MOST_CELLS]) {
    int count = 0;
    for (int c = 0; line && c < MOST_CELLS; c++) {
        char *end = line;
        for (bool quoted = false; *end && (quoted || *end != separator); end++) quoted ^= *end == '"';
        char *const next = *end ? end + 1 : NULL;
        *end = '\0';
        cells[c] = trimmed(line);
        if (*cells[c]) count = c + 1;
        line = next;
    }
    return count;
}

static void try_header(reader *in, const char *line) {
    for (const char *separator = ",;\t|"; *separator && !in->separator; separator++) {
        char copy[4096], *cells[MOST_CELLS];
        unsigned found = 0;
        snprintf(copy, sizeof copy, "%s", line);
        in->width = split(copy, *separator, cells);
        for (int n = 0; n < in->width * COLUMNS; n++) {
            if (strcasecmp(cells[n / COLUMNS], names[n % COLUMNS]) != 0) continue;
            in->columns[n % COLUMNS] = n / COLUMNS;
            found |= 1U << n % COLUMNS;
        }
        if (found == (1U << COLUMNS) - 1) in->separator = *separator;
    }
}

/* A point followed by exactly three digits may as well group thousands, so it is not guessed at. */
static bool read_whole(const char *text, double *value) {
    char *end = NULL;
    const char *const point = strchr(text, '.');
    *value = strtod(text, &end);
    const bool ambiguous = point && strspn(point + 1, "0123456789") == 3 && !point[4];
    return end != text && !*end && !ambiguous && *value >= 0 && *value <= 0x1p53 && *value == floor(*value);
}

static bool read_row(const reader *in, char *const *cells, int count, lifetime *buffer) {
    double values[COLUMNS];
    if (count > in->width) return complain(in, "the row has more cells than the header", "");
    if (strncasecmp(cells[0], "total", strlen("total")) == 0)
        return complain(in, "a row of totals is no buffer; remove it", "");
    for (int c = 0; c < COLUMNS; c++) {
        if (in->columns[c] >= count) return complain(in, "the row has no ", names[c]);
        if (!read_whole(cells[in->columns[c]], &values[c]))
            return complain(in, "this is not a plain whole number from 0 to 2^53: ", cells[in->columns[c]]);
    }
    if (values[UPPER] <= values[LOWER]) return complain(in, "upper is not after lower", "");
    *buffer = (lifetime){values[LOWER], values[UPPER], (size_t)values[SIZE]};
    return true;
}

/* Lines before the header, such as a title, are passed over. */
static bool read_line(reader *in, char *line, lifetime **buffers, size_t *count) {
    char *cells[MOST_CELLS];
    in->line++;
    if (!in->separator) {
        try_header(in, strncmp(line, "\xef\xbb\xbf", 3) == 0 ? line + 3 : line);
        return true;
    }
    const int width = split(line, in->separator, cells);
    if (!width) return true;
    if (!(*count & (*count - 1))) {
        lifetime *const grown = realloc(*buffers, (*count ? 2 * *count : 1) * sizeof *grown);
        if (!grown) return complain(in, "out of memory", "");
        *buffers = grown;
    }
    return read_row(in, cells, width, &(*buffers)[(*count)++]);
}

bool trace_read(const char *path, lifetime **buffers, size_t *count) {
    FILE *const file = fopen(path, "r");
    reader in = {.path = path};
    char *text = NULL;
    size_t room = 0;
    bool good = file;
    while (good && getline(&text, &room, file) >= 0) {
        /* A carriage return ends a line too, alone or before a newline. */
        for (char *line = text, *next = NULL; good && *line; line = next) {
            char *const end = line + strcspn(line, "\r\n");
            next = end + (*end == '\r' && end[1] == '\n') + (*end != '\0');
            *end = '\0';
            good = read_line(&in, line, buffers, count);
        }
    }
    const char *const problem = !file || ferror(file) ? strerror(errno)
                                : !in.separator
                                    ? "no line of UTF-8 text names the columns lower, upper and size"
                                : good && !*count ? "the trace has no rows"
                                                  : NULL;
    if (problem) fprintf(stderr, "%s: %s\n", path, problem);
    free(text);
    if (file) fclose(file);
    return good && !problem;
}
