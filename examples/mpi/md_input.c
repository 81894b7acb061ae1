#include "md_input.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 4095, MOST_WORDS = 4 };

typedef struct reader {
    const char *path;
    FILE *file;
    configuration *read;
    int64_t line;
    char text[LONGEST_LINE + 1];
    int count; /* of the line's words */
    const char *words[MOST_WORDS];
} reader;

static __attribute__((format(printf, 2, 3))) bool refuse(const reader *in, const char *format, ...) {
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(in->read->error, sizeof in->read->error, "md: %s, line %" PRId64 ": %s", in->path, in->line,
             cause);
    return false;
}

bool read_real(const char *word, double *value) {
    char copy[LONGEST_LINE + 1], *end = NULL;
    if (strlen(word) > LONGEST_LINE || word[strspn(word, "0123456789+-.eEdD")]) return false;
    snprintf(copy, sizeof copy, "%s", word);
    char *const mark = strpbrk(copy, "dD");
    if (mark) *mark = 'e';
    *value = strtod(copy, &end);
    return end != copy && !*end && isfinite(*value);
}

/* A line ends with LF, CRLF or CR. */
static bool read_line(reader *in) {
    size_t length = 0;
    int c = 0;
    in->line++;
    while ((c = getc(in->file)) != EOF && c != '\n' && c != '\r') {
        if (!c) return refuse(in, "this is not plain text; save the file as ASCII or UTF-8");
        if (length == LONGEST_LINE) return refuse(in, "the line is longer than %d characters", LONGEST_LINE);
        in->text[length++] = (char)c;
    }
    in->text[length] = 0;
    if (c == '\r' && (c = getc(in->file)) != '\n' && c != EOF) ungetc(c, in->file);
    return !ferror(in->file) || refuse(in, "%s", strerror(errno));
}

/* Splits the next line that is not blank. At the end of the file there are no words. */
static bool read_words(reader *in) {
    static const char blanks[] = " \t\f\v", byte_order_mark[] = "\xef\xbb\xbf";
    in->count = 0;
    do {
        if (!read_line(in)) return false;
        char *const start = in->text + (in->line == 1 && !strncmp(in->text, byte_order_mark, 3) ? 3 : 0);
        for (const char *word = strtok(start, blanks); word; word = strtok(NULL, blanks), in->count++) {
            if (in->count < MOST_WORDS) in->words[in->count] = word;
        }
    } while (!in->count && !feof(in->file));
    return true;
}

static bool read_numbers(reader *in, const char *what, double *values, int count) {
    if (!read_words(in)) return false;
    if (!in->count) return refuse(in, "the file ends where %s should be", what);
    if (in->count != count)
        return refuse(in, "%s should be here, but the line has %d value%s, not %d", what, in->count,
                      in->count == 1 ? "" : "s", count);
    for (int n = 0; n < count; n++) {
        if (!read_real(in->words[n], &values[n]))
            return refuse(in, "\"%.40s\" is not a finite number", in->words[n]);
    }
    return true;
}

static bool is_count(double value) {
    return value >= 0 && value <= INT32_MAX && value == floor(value);
}

/* The room doubles, so that a false count allocates nothing. */
static bool read_atom(reader *in, int64_t n) {
    configuration *const read = in->read;
    char what[96];
    double values[4] = {0};
    snprintf(what, sizeof what, "the index, x, y and z of atom %" PRId64 " of %" PRId64, n + 1, read->count);
    if (!read_numbers(in, what, values, 4)) return false;
    if (!is_count(values[0])) return refuse(in, "the index \"%.40s\" is not a whole number", in->words[0]);
    atom *const room = n & (n + 1) ? read->atoms : realloc(read->atoms, (2 * (size_t)n + 1) * sizeof *room);
    if (!room) return refuse(in, "out of memory");
    read->atoms = room;
    room[n] = (atom){.x = {values[1], values[2], values[3]}, .id = n};
    return true;
}

static bool read_all(reader *in) {
    configuration *const read = in->read;
    double count = 0;
    if (!read_numbers(in, "the box's three edges", read->edges, 3)) return false;
    for (int a = 0; a < 3; a++) {
        if (read->edges[a] <= 0) return refuse(in, "the edge %.40s is not positive", in->words[a]);
    }
    if (!read_numbers(in, "the number of atoms", &count, 1)) return false;
    if (!is_count(count)) return refuse(in, "%.40s is not a number of atoms", in->words[0]);
    read->count = (int64_t)count;
    for (int64_t n = 0; n < read->count; n++) {
        if (!read_atom(in, n)) return false;
    }
    return read_words(in) &&
           (!in->count || refuse(in, "there is more after the %" PRId64 " atoms", read->count));
}

bool read_configuration(const char *path, configuration *read) {
    reader in = {.path = path, .file = fopen(path, "rb"), .read = read};
    *read = (configuration){0};
    if (!in.file) {
        snprintf(read->error, sizeof read->error, "md: %s: %s", path, strerror(errno));
        return false;
    }
    const bool good = read_all(&in);
    fclose(in.file);
    return good;
}
