/* NVIDIA's driver ignores #line, and counts the lines of the joined text. This puts the files' own back. */
#include "backend/opencl_source.h"

#include <stdlib.h>
#include <string.h>

static const char unnamed[] = "<kernel>:", directive[] = "#line ";

static void write_origin(FILE *out, const char *text, long wanted) {
    const char *name = unnamed;
    size_t length = strlen(unnamed) - 1;
    long line = 1;
    for (const char *end = NULL; --wanted > 0 && (end = strchr(text, '\n')); text = end + 1) {
        char *rest = NULL;
        line++;
        if (strncmp(text, directive, strlen(directive)) != 0) continue;
        line = strtol(text + strlen(directive), &rest, 10);
        if (strncmp(rest, " \"", 2) != 0) continue;
        name = rest + 2;
        length = strcspn(name, "\"\n");
    }
    fprintf(out, "%.*s:%ld", (int)length, name, line);
}

void selvi_opencl_write_log(FILE *out, const char *log, const char *text) {
    for (const char *place = NULL; (place = strstr(log, unnamed));) {
        char *rest = NULL;
        fwrite(log, 1, (size_t)(place - log), out);
        write_origin(out, text, strtol(place + strlen(unnamed), &rest, 10));
        log = rest;
    }
    fputs(log, out);
}
