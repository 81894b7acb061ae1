/* selvage-embed: turns a file of kernels into a C file whose kernels are compiled for a GPU at run time. */
/* The output holds the file and all that it includes, both compiled in and as text. No preprocessor is
 * needed: every #include that can be resolved is followed, whatever #if it stands in. */
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char usage[] =
    "usage: selvage-embed [-I FOLDER] [-D NAME[=VALUE]] [-MF FILE] -o OUTPUT.c KERNELS.c\n"
    "Compile OUTPUT.c, in place of KERNELS.c, with a C compiler. Its kernels then run on a GPU too.\n"
    "  -I, --include-directory  where to look for included files, before Selvage's own headers\n"
    "  -D, --define-macro       a macro for both compilations; the GPU does not see the C compiler's\n"
    "  -MF, --dependency-file   also write a rule for make, with the files that were read\n"
    "  -o, --output             the C file to write\n"
    "  -h, --help               print this text\n"
    "  --version                print the version\n";

enum { MOST_FILES = 4096, MOST_OPTIONS = 1024 };

typedef struct file {
    char *path, *real_path;
} file;

static struct {
    const char *folders[MOST_OPTIONS + 1], *macros[MOST_OPTIONS];
    int folder_count, macro_count;
    const char *input, *output, *rule;
    file files[MOST_FILES];
    int file_count;
} job;

static _Noreturn void fail(const char *what, const char *why) {
    fprintf(stderr, "selvage-embed: %s: %s\n", what, why);
    exit(EXIT_FAILURE);
}

static char *checked(char *memory) {
    if (!memory) fail("stopping", strerror(errno));
    return memory;
}

/* The number of the file at `path`, which it takes over; -1 if there is none. */
static int number_of(char *path) {
    struct stat about;
    char *const real_path = stat(path, &about) == 0 && !S_ISDIR(about.st_mode) ? realpath(path, NULL) : NULL;
    int n = 0;
    while (real_path && n < job.file_count && strcmp(job.files[n].real_path, real_path) != 0) n++;
    if (real_path && n == job.file_count) {
        if (n == MOST_FILES) fail(path, "too many files are included");
        job.files[job.file_count++] = (file){path, real_path};
        return n;
    }
    const int found = real_path ? n : -1;
    free(path);
    free(real_path);
    return found;
}

static int look_in(const char *folder, int length, const char *name) {
    char *path = NULL;
    if (*name == '/') length = 0;
    if (asprintf(&path, "%.*s%s%s", length, folder, length && folder[length - 1] != '/' ? "/" : "", name) < 0)
        path = NULL;
    return number_of(checked(path));
}

/* The C library's headers are stood in for at run time, and must not be taken from a folder such as
 * /usr/include. */
static int resolve(const char *name, bool quoted, const char *includer) {
    const char *const slash = strrchr(includer, '/');
    int found = quoted ? look_in(includer, slash ? (int)(slash + 1 - includer) : 0, name) : -1;
    for (int f = 0; found < 0 && f < job.folder_count; f++) {
        const bool installed = f == job.folder_count - 1;
        if (!installed || strncmp(name, "selvage", strlen("selvage")) == 0)
            found = look_in(job.folders[f], (int)strlen(job.folders[f]), name);
    }
    return found;
}

/* The number of the file that a line includes; else -1. `*rest` is what follows its name. */
static int included_by(const char *line, const char *includer, const char **rest) {
    char open = 0, name[PATH_MAX];
    int end = 0;
    if (sscanf(line, " # include %c%4095[^\">\n]%n", &open, name, &end) != 2 || !line[end] ||
        line[end] == '\n')
        return -1;
    *rest = line + end + 1;
    return open == '"' || open == '<' ? resolve(name, open == '"', includer) : -1;
}

static void write_escaped(FILE *out, const char *text) {
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '\n')
            fputs("\\n", out);
        else if (*c == '"' || *c == '\\' || *c == '?')
            fprintf(out, "\\%c", *c);
        else
            fprintf(out, *c < ' ' || *c > '~' ? "\\%03o" : "%c", *c);
    }
}

/* In the host's code and in the text, which are given the same macros. */
static void write_macros(FILE *out, bool as_text) {
    for (int m = 0; m < job.macro_count; m++) {
        const char *const macro = job.macros[m], *const equals = strchr(macro, '=');
        const int length = equals ? (int)(equals - macro) : (int)strlen(macro);
        char *lines = NULL;
        if (asprintf(&lines, "#undef %.*s\n#define %.*s %s\n", (int)strcspn(macro, "(="), macro, length,
                     macro, equals ? equals + 1 : "1") < 0)
            lines = NULL;
        if (as_text)
            write_escaped(out, checked(lines));
        else
            fputs(checked(lines), out);
        free(lines);
    }
}

static void write_origin(FILE *out, const char *path) {
    char *quoted = NULL;
    size_t size = 0;
    FILE *const text = open_memstream(&quoted, &size);
    if (!text) fail("stopping", strerror(errno));
    fputs("#line 1 \"", text);
    write_escaped(text, path);
    fputs("\"\n", text);
    fclose(text);
    write_escaped(out, checked(quoted));
    free(quoted);
}

/* Included files are renamed by their numbers, so that two of one name cannot be confused. */
static void write_file(FILE *out, int number) {
    const char *const path = job.files[number].path;
    FILE *const in = fopen(path, "r");
    if (!in) fail(path, strerror(errno));
    fprintf(out, "    {\"selv_file_%d\",\n     \"", number);
    if (!number) write_macros(out, true);
    write_origin(out, path);
    char *buffer = NULL;
    size_t room = 0;
    for (ssize_t length = 0, first = 1; (length = getline(&buffer, &room, in)) > 0; first = 0) {
        if (strlen(buffer) != (size_t)length) fail(path, "it is not text in ASCII or UTF-8");
        if (length > 1 && strcmp(buffer + length - 2, "\r\n") == 0) memcpy(buffer + length - 2, "\n", 2);
        const char *const line = buffer + (first && strncmp(buffer, "\xef\xbb\xbf", 3) == 0 ? 3 : 0),
                          *rest = NULL;
        const int included = included_by(line, path, &rest);
        fputs("\"\n     \"", out);
        if (included >= 0) fprintf(out, "#include \\\"selv_file_%d\\\"", included);
        write_escaped(out, included >= 0 ? rest : line);
    }
    if (ferror(in)) fail(path, strerror(errno));
    fputs("\\n\"},\n", out);
    free(buffer);
    fclose(in);
}

static void write_program(FILE *out) {
    if (strpbrk(job.files->real_path, "\"\n")) fail(job.input, "an #include cannot name this path");
    fputs("/* Written by selvage-embed. */\n", out);
    write_macros(out, false);
    fputs("struct selv_file_;\nstatic const struct selv_file_ *selv_embedded_(void);\n#define SELV_FILES_ "
          "selv_embedded_\n",
          out);
    fprintf(out, "#include \"%s\"\n\n#include <selvage.h>\n\n", job.files->real_path);
    fputs("#pragma GCC diagnostic ignored \"-Woverlength-strings\"\nstatic const selv_file_ selv_files_[] = "
          "{\n",
          out);
    for (int n = 0; n < job.file_count; n++) write_file(out, n);
    fputs("    {NULL, NULL}};\n\nSELV_UNUSED_ static const selv_file_ *selv_embedded_(void) {\n    return "
          "selv_files_;\n}\n",
          out);
    for (int n = 0; n < job.file_count; n++) {
        if (!strpbrk(job.files[n].real_path, "\"\n"))
            fprintf(
                out,
                "#pragma GCC dependency \"%s\" \"run selvage-embed again, or a GPU runs the old kernels\"\n",
                job.files[n].real_path);
    }
}

static void write_target(FILE *out, const char *path) {
    for (; *path; path++)
        fprintf(out, *path == ' ' || *path == '#' ? "\\%c" : *path == '$' ? "$%c" : "%c", *path);
}

/* The empty rules let make go on when a header has been removed. */
static void write_rule(FILE *out) {
    for (int n = 0; n < job.file_count; n++) {
        write_target(out, job.output);
        fputs(": ", out);
        write_target(out, job.files[n].path);
        fputs("\n", out);
        write_target(out, job.files[n].path);
        fputs(":\n", out);
    }
}

/* All is written to memory first, so that a failure leaves an earlier output as it was. */
static void produce(const char *path, void (*write)(FILE *out)) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out) fail(path, strerror(errno));
    write(out);
    if (fclose(out) != 0) fail(path, strerror(errno));
    char *const real_path = realpath(path, NULL);
    for (int n = 0; real_path && n < job.file_count; n++) {
        if (strcmp(real_path, job.files[n].real_path) == 0) fail(path, "the output would replace an input");
    }
    out = fopen(path, "w");
    if (!out || fwrite(text, 1, size, out) != size || fclose(out) != 0) fail(path, strerror(errno));
    free(real_path);
    free(text);
}

static _Noreturn void show_usage(int code) {
    fputs(usage, code ? stderr : stdout);
    exit(code);
}

/* To getopt_long, the compilers' -MF is the option -M with a value that starts with F. */
static const char *file_after_mf(int argc, char **argv) {
    if (*optarg != 'F' || (!optarg[1] && optind == argc)) show_usage(2);
    return optarg[1] ? optarg + 1 : argv[optind++];
}

static void read_arguments(int argc, char **argv) {
    static const struct option options[] = {{"include-directory", required_argument, NULL, 'I'},
                                            {"define-macro", required_argument, NULL, 'D'},
                                            {"dependency-file", required_argument, NULL, 'd'},
                                            {"output", required_argument, NULL, 'o'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {0}};
    if (argc > MOST_OPTIONS) fail("stopping", "there are too many options");
    for (int option = 0; (option = getopt_long(argc, argv, "I:D:M:o:h", options, NULL)) != -1;) {
        if (option == 'h') show_usage(0);
        if (option == 'V') exit(puts("Selvage " PACKAGE_VERSION) < 0);
        if (option == '?' || !*optarg) show_usage(2);
        if (option == 'I') job.folders[job.folder_count++] = optarg;
        if (option == 'D') job.macros[job.macro_count++] = optarg;
        if (option == 'M') job.rule = file_after_mf(argc, argv);
        if (option == 'd') job.rule = optarg;
        if (option == 'o') job.output = optarg;
    }
    if (argc - optind != 1 || !job.output) show_usage(2);
    job.input = argv[optind];
    job.folders[job.folder_count++] = SELVI_INCLUDEDIR;
}

int main(int argc, char **argv) {
    read_arguments(argc, argv);
    errno = 0;
    if (number_of(checked(strdup(job.input))) < 0)
        fail(job.input, errno ? strerror(errno) : "it is a folder");
    produce(job.output, write_program);
    if (job.rule) produce(job.rule, write_rule);
    return 0;
}
