/* The translation of C into OpenCL C. */
#include "backend/opencl_source.h"
#include "backend/opencl.h"
#include "context/context.h"
#include "support/dialect.h"
#include "support/tap.h"

static void answer(selv_context *context, double answers[ANSWERS]) {
    SELV_SCOPED(selv_array) *array = NULL;
    selv_stream *const on = selv_context_stream(context);
    must(selv_array_create(context, &SELV_ARRAY(.record = &selv_f64_record, .extent = {ANSWERS}), &array));
    must(step(on, array, 0x9e3779b97f4a7c15U, (callbacks){.count = 6}));
    must(selv_array_export(array, NULL, answers, on));
}

static void c_means_what_it_does_on_the_host(void) {
    SELV_SCOPED(selv_context) *host = NULL;
    double got[ANSWERS], wanted[ANSWERS];
    must(selv_context_create(&SELV_CONTEXT(.backend = "cpu"), &host));
    answer(ctx, got);
    answer(host, wanted);
    for (int n = 0; n < ANSWERS; n++) {
        if (!expect(got[n] == wanted[n])) printf("# answer %d is %a, not %a\n", n, got[n], wanted[n]);
    }
    expect(wanted[8] == -1 && *only_for_the_host());
}

static void long_arguments_arrive(void) {
    static long_list list;
    double sum = 0;
    for (int n = 0; n < LONG_LIST; n++) list.at[n] = n;
    must(add_list(stream, selv_range_1d(LONG_LIST), list, &sum));
    expect(sum == LONG_LIST * (LONG_LIST - 1) / 2.0);
}

/* There are more teams than a launch with reductions has blocks. */
static void a_team_shares_and_returns(void) {
    int64_t odd = 0;
    float teams = 0;
    must(count_odd(stream, selv_range_1d(30000), &odd, &teams));
    expect(odd == 10000 && teams == 3000);
}

static void what_cannot_work_is_named(void) {
    SELV_SCOPED(selv_array) *value = NULL;
    char log[8000] = "";
    must(selv_value_create(ctx, &SELV_ARRAY(.record = &selv_f64_record), &value));
    refused(shares_in_a_helper(stream, selv_range_1d(1), value), SELV_ERR_COMPILE,
            "SELV_SHARED_has_to_be_in_the_body");

    must(selv_context_compile_log(ctx, log, sizeof log));
    expect(strstr(log, "SELV_SHARED"));
}

SELV_TASK(not_embedded, SELV_ARG(int, unused)) {
}

static void a_kernel_needs_its_source(void) {
    refused(not_embedded(stream, 0), SELV_ERR_UNAVAILABLE, "through selvage-embed");
}

/* Whether the text compiles, or else has `words` in its log. */
static bool compiles(const char *text, const char *words) {
    const selv_file_ files[] = {
        {"main.c", text},
        {"guarded.h",
         "/* A */\n#ifndef G\n#define G\n#include \"guarded.h\"\nstruct g { int n; };\n#endif\n"},
        {"once.h", "#pragma once\nstruct o { int n; };"},
        {"items.h", "#ifndef ITEM\n#define ITEM(n)\n#endif\nITEM(2) // #include \"once.h\"\n#undef ITEM"},
        {NULL, NULL}};
    selvi_binary binary = {0};
    char *log = NULL;
    const selv_status status = selvi_opencl_compiler.compile(
        ctx->device.state, "", "#include \"main.c\"\n__kernel void selv_entry(__global int *n) { *n = 1; }",
        files, &binary, &log);
    const bool as_wanted = words ? status == SELV_ERR_COMPILE && strstr(log, words) : !status;
    if (!as_wanted) printf("# %s\n", selv_error_message());
    free(binary.bytes);
    free(log);
    return as_wanted;
}

static void includes_are_followed_as_by_a_compiler(void) {
    expect(compiles("#if 0\n#include \"guarded.h\"\n#include <once.h>\n#error it's not here\n#else\n#include "
                    "<once.h>\n#endif\n"
                    "#include \"guarded.h\" /* two\nlines */\n#include \"once.h\"\n # include \"guarded.h\"\n"
                    "enum { SUM = 0\n#define ITEM(n) + n\n#include \"items.h\"\n#define ITEM(n) + 10 * "
                    "n\n#include \"items.h\"\n};\n"
                    "static_assert(SUM == 22 && sizeof(struct g) == sizeof(struct o) && sizeof \"1LL long "
                    "long\" == 14, \"\");\n",
                    NULL));
    expect(compiles("#line 10 \"a b.c\"\n#include \"guarded.h\"\n\n#include \"once.h\" /*\n*/\nconst int "
                    "wrong = missing;\n",
                    "a b.c:14"));
}

static void a_log_gets_the_files_lines(void) {
    selvi_text log;
    must(selvi_text_open(&log));
    selvi_opencl_write_log(log.out, "<kernel>:1:2: a\n<kernel>:4:9: b\nat <kernel>:6:1\nc.c:4:1: d",
                           "one\n#line 10 \"a b.c\"\nten\neleven\n#line 3\nthree\n");
    must(selvi_text_close(&log));
    expect(strcmp(log.chars, "<kernel>:1:2: a\na b.c:11:9: b\nat a b.c:3:1\nc.c:4:1: d") == 0);
    free(log.chars);
}

static void the_hosts_declarations_are_left_out(void) {
    static const char *const variables[] = {"extern double a;", "static const char *a = \"x\";",
                                            "int b[2] = {1, 2}, *c, a = 3;", "static struct { int n; } a;",
                                            "#ifdef __cplusplus\nextern \"C\" {\n#endif\nREAL a[4];"};
    char text[256];
    for (size_t n = 0; n < LENGTH(variables); n++) {
        snprintf(text, sizeof text, "%s\nstatic inline int use(void) { return &a != 0; }", variables[n]);
        expect(compiles(text, "pass it as an argument"));
    }
    expect(compiles("double elsewhere(void);\nstatic inline double use(void) { return elsewhere(); }",
                    "marked SELV_INLINE"));
    expect(compiles("struct s;\nstruct s { int n; };\nenum { A };\ntypedef struct __attribute__((packed)) { "
                    "int n; } p, q;\n"
                    "static const double w[] = {1, 2}, z = 3;\ndouble const k = 2;\nint say(MPI_Comm, const "
                    "char *, ...);\n"
                    "int say(MPI_Comm comm, const char *s, ...) {\n#ifdef A\nreturn 1LL;\n#endif\n}\n"
                    "static inline double use(struct s s, q t) { return w[A] + z + k + s.n + t.n; }",
                    NULL));
}

int main(void) {
    start();
    test(c_means_what_it_does_on_the_host,
         "long long, OpenCL's reserved names, array parameters and mathematics are C's");
    test(long_arguments_arrive, "arguments beyond a device's limit arrive");
    test(a_team_shares_and_returns, "a team kernel with shared memory and reductions may return early");
    test(what_cannot_work_is_named, "shared memory in a helper is named in the log");
    test(the_hosts_declarations_are_left_out,
         "the host's functions and variables are left out, and using one is an error");
    test(a_kernel_needs_its_source, "a kernel that was not embedded is refused");
    test(includes_are_followed_as_by_a_compiler,
         "guards, conditions and repeated includes work, and the log has the file's lines");
    test(a_log_gets_the_files_lines, "so has the log of a driver that ignores #line");
    return done();
}
