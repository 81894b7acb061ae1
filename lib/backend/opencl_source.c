/* Joins the files into one text. A driver would take them as headers only in a separate link, which has no
 * log. */
#include "backend/opencl_source.h"

#include "backend/opencl.h"

#include <string.h>

typedef struct joining {
    FILE *out;
    const selv_file_ *files;
    const selvi_token *kernel;
    bool is_c; /* and not OpenCL C already */
    /* The open conditionals, without include guards. For each guarded file that is known to have been read,
     * there is 1 + their number at that time, and otherwise 0. A file that is being written has -1. */
    int depth, *seen;
    size_t count;
} joining;

/* Where the lines of a file have come from. */
typedef struct origin {
    const char *name;
    int length, shift;
} origin;

static bool starts_directive(const selvi_token *it, const char *name) {
    return it->first && it->directive && selvi_token_is(it + 1, name);
}

static const selvi_token *next_line(const selvi_token *it) {
    do it++;
    while (it->kind && !it->first);
    return it;
}

static bool opens_conditional(const selvi_token *it) {
    return starts_directive(it, "if") || starts_directive(it, "ifdef") || starts_directive(it, "ifndef");
}

/* The #ifndef of an include guard that encloses all of the file, or NULL. */
static const selvi_token *guard_of(const selvi_token *tokens) {
    const selvi_token *guard = tokens + 1;
    if (starts_directive(guard, "line")) guard = next_line(guard);
    if (!starts_directive(guard, "ifndef") || !starts_directive(next_line(guard), "define")) return NULL;
    const selvi_token *it = next_line(guard);
    if (it[2].length != guard[2].length || memcmp(it[2].start, guard[2].start, (size_t)it[2].length) != 0)
        return NULL;
    for (int depth = 1; it->kind && depth; it = next_line(it)) {
        if (depth == 1 && (starts_directive(it, "else") || starts_directive(it, "elif"))) return NULL;
        depth += opens_conditional(it) - starts_directive(it, "endif");
    }
    return it->kind ? NULL : guard;
}

static bool has_pragma_once(const selvi_token *tokens) {
    for (const selvi_token *it = tokens + 1; it->kind; it = next_line(it)) {
        if (starts_directive(it, "pragma") && selvi_token_is(it + 2, "once")) return true;
    }
    return false;
}

/* What a branch has included is not known to have been read once the branch has ended. */
static void follow_conditional(joining *all, const selvi_token *it) {
    all->depth += opens_conditional(it);
    if (!starts_directive(it, "else") && !starts_directive(it, "elif") && !starts_directive(it, "endif"))
        return;
    for (size_t n = 0; n < all->count; n++) {
        if (all->seen[n] > all->depth) all->seen[n] = 0;
    }
    all->depth -= starts_directive(it, "endif");
}

/* The number of the file that a line includes, or `count`. */
static size_t included_by(const joining *all, const selvi_token *it) {
    size_t n = starts_directive(it, "include") && strchr("\"<", *it[2].start) ? 0 : all->count;
    const char *const name = n == all->count ? "" : it[2].start + 1;
    const size_t length = strcspn(name, "\">\n");
    while (n < all->count && (strncmp(all->files[n].name, name, length) != 0 || all->files[n].name[length]))
        n++;
    return n;
}

/* printf() knows neither %lld nor %zu. */
static void write_format(FILE *out, const selvi_token *it) {
    bool converts = false;
    for (const char *at = it->start; at < it->start + it->length; at++) {
        if (!converts || *at != 'l' || at[1] != 'l') fputc(converts && strchr("zjt", *at) ? 'l' : *at, out);
        converts = converts ? strchr("-+ #.0123456789lzjt", *at) != NULL : *at == '%';
    }
}

static void write_token(FILE *out, const selvi_token *it) {
    const selvi_token *before = it;
    while (before->kind == SELVI_LITERAL && *before->start == '"') before--;
    const bool is_format =
        before != it && !it->replacement && before->kind && selvi_token_is(before - 1, "printf");
    selvi_token copy[] = {it[-1], *it};
    if (is_format) copy[1].replacement = "";
    selvi_token_write(out, &copy[1]);
    if (is_format) write_format(out, it);
}

static selv_status write_file(joining *all, size_t number);

static selv_status write_lines(joining *all, const selvi_token *tokens, origin from) {
    const selvi_token *const guard = guard_of(tokens);
    selv_status status = SELV_OK;
    for (const selvi_token *line = tokens + 1, *end = NULL; !status && line->kind; line = end) {
        const size_t included = included_by(all, line);
        end = next_line(line);
        if (line != guard && (!guard || end->kind)) follow_conditional(all, line);
        if (starts_directive(line, "line") && line[3].kind == SELVI_LITERAL && !line[3].first)
            from = (origin){line[3].start + 1, line[3].length - 2,
                            (int)strtol(line[2].start, NULL, 10) - line->line - 1};
        for (const selvi_token *it = line; included == all->count && it < end; it++)
            write_token(all->out, it);
        if (included == all->count) continue;
        status = write_file(all, included);
        fprintf(all->out, "\n#line %d \"%.*s\"\n", end[-1].line + from.shift, from.length, from.name);
    }
    return status;
}

static selv_status write_file(joining *all, size_t number) {
    const selv_file_ *const file = &all->files[number];
    selvi_token *tokens = NULL;
    if (all->seen[number]) return SELV_OK;
    selv_status status = selvi_tokens_read(file->text, &tokens);
    if (status) return status;
    const bool once = has_pragma_once(tokens);
    if (all->is_c) selvi_opencl_mend(tokens, all->kernel);
    if (once) fprintf(all->out, "\n#ifndef SELV_ONCE_%zu_\n#define SELV_ONCE_%zu_", number, number);
    fprintf(all->out, "\n#line 1 \"%s\"\n", file->name);
    all->seen[number] = -1;
    status = write_lines(all, tokens, (origin){file->name, (int)strlen(file->name), 0});
    all->seen[number] = once || guard_of(tokens) ? 1 + all->depth : 0;
    if (once) fputs("\n#endif", all->out);
    free(tokens);
    return status;
}

static selv_status write_text(FILE *out, const char *text, const selv_file_ *files, bool is_c) {
    joining all = {out, files, .is_c = is_c};
    selvi_token *tokens = NULL;
    while (files[all.count].name) all.count++;
    selv_status status = SELVI_NEW(all.seen, all.count);
    if (!status) status = selvi_tokens_read(text, &tokens);
    for (const selvi_token *it = tokens; !status && (++it)->kind;) {
        if (selvi_token_is(it, "SELV_ENTRIES_")) all.kernel = it + 2;
    }
    fputs("\n#line 1 \"selvage.cl\"\n", out);
    if (!status) status = write_lines(&all, tokens, (origin){"selvage.cl", (int)strlen("selvage.cl"), 0});
    fputc('\n', out);
    free(tokens);
    free(all.seen);
    return status;
}

selv_status selvi_opencl_translate(FILE *out, const char *source, const selv_file_ *files) {
    const selv_status status = write_text(out, "#include \"opencl.h\"\n", selvi_own_sources, false);
    selvi_opencl_write_names(out);
    return status ? status : write_text(out, source, files, true);
}
