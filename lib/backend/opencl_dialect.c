/* Where OpenCL C differs from C. */
#include "backend/opencl_source.h"

#include <string.h>

/* OpenCL's keywords, and those of its functions and types whose names a program might use for its own. */
static const char reserved[] =
    "global local constant private generic kernel read_only write_only read_write pipe half vec_step "
    "all any barrier clamp clz cross ctz degrees distance dot fract hadd length mad mix normalize popcount "
    "prefetch "
    "radians rotate select shuffle sign smoothstep step upsample";

/* C converts the arguments of these to double, or with an f behind the name to float. OpenCL overloads them.
 */
static const struct {
    const char *result, *parameters, *arguments, *names;
} mathematics[] = {
    {"T", "T x", "x",
     "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor lgamma log "
     "log10 log1p "
     "log2 logb rint round sin sinh sqrt tan tanh tgamma trunc"},
    {"T", "T x, T y", "x, y", "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder"},
    {"T", "T x, T y, T z", "x, y, z", "fma"},
    {"T", "T x, int n", "x, n", "ldexp"},
    {"T", "T x, int *n", "x, n", "frexp"},
    {"T", "T x, T *y", "x, y", "modf"},
    {"int", "T x", "x", "ilogb"}};

static const char lacking[] =
    "#define nearbyint rint\n#define nearbyintf rintf\n#define scalbn ldexp\n#define scalbnf ldexpf\n"
    "#define lround(x) ((long)round(x))\n#define lroundf(x) ((long)roundf(x))\n"
    "#define lrint(x) ((long)rint(x))\n#define lrintf(x) ((long)rintf(x))\n"
    "#define llround lround\n#define llroundf lroundf\n#define llrint lrint\n#define llrintf lrintf\n"
    "SELV_BUILT_IN_ long labs(long n) { return n < 0 ? -n : n; }\n#define llabs labs\n"
    "#undef abs\n#define abs(n) ((int)labs((int)(n)))\n"
    "#define LLONG_MAX LONG_MAX\n#define LLONG_MIN LONG_MIN\n#define ULLONG_MAX ULONG_MAX\n";

#define EACH_WORD(word, length, text)                                     \
    for (const char *word = (text); ((length) = (int)strcspn(word, " ")); \
         word += (length) + (word[length] == ' '))

void selvi_opencl_write_names(FILE *out) {
    int length = 0;
    for (size_t n = 0; n < SELVI_LENGTH(mathematics); n++) {
        fprintf(out,
                "#undef SELV_AS_IN_C_\n#define SELV_AS_IN_C_(T, ours, theirs) SELV_BUILT_IN_ %s ours(%s) { "
                "return theirs(%s); }\n",
                mathematics[n].result, mathematics[n].parameters, mathematics[n].arguments);
        EACH_WORD(name, length, mathematics[n].names)
        fprintf(out,
                "SELV_AS_IN_C_(double, selv_%2$.*1$s_, %2$.*1$s) SELV_AS_IN_C_(float, %2$.*1$sf, %2$.*1$s)\n"
                "#undef %2$.*1$s\n#define %2$.*1$s(...) selv_%2$.*1$s_(__VA_ARGS__)\n",
                length, name);
    }
    fputs(lacking, out);
    EACH_WORD(name, length, reserved)
    fprintf(out, "#undef %2$.*1$s\n#define %2$.*1$s selv_own_%2$.*1$s\n", length, name);
}

static bool is_one_of(const selvi_token *it, const char *marks) {
    return it->kind == SELVI_MARK && strchr(marks, *it->start);
}

/* `long long` has 128 bits there, so that a product with 1ULL would not wrap around. */
static void narrow_long_long(selvi_token *it) {
    if (selvi_token_is(it, "long") &&
        (selvi_token_is(it + 1, "long") ||
         (it[1].kind && selvi_token_is(it + 2, "long") &&
          (selvi_token_is(it + 1, "unsigned") || selvi_token_is(it + 1, "int")))))
        it->replacement = "";
    if (it->kind != SELVI_NUMBER || it->length < 3 || it->replacement) return;
    const char *const end = it->start + it->length, *const last = end - 1 - ((end[-1] | 0x20) == 'u');
    if ((*last | 0x20) != 'l' || last[-1] != *last) return;
    it->length = (int)(last - it->start);
    it->skipped = 1;
}

/* A parameter such as `double u[3]` would accept only a thread's own memory. */
static void turn_arrays_into_pointers(selvi_token *function) {
    int depth = 0;
    for (selvi_token *it = function + 1;
         it->kind && !is_one_of(it, "{;") && !(it->first && (it->directive || function->directive)); it++) {
        depth += is_one_of(it, "(") - is_one_of(it, ")");
        if (depth != 1 || it->kind != SELVI_NAME || !is_one_of(it + 1, "[")) continue;
        selvi_token *const end = selvi_token_closing(it + 1);
        if (!end->kind) return;
        const bool has_rows = is_one_of(end + 1, "[");
        it->prefix = has_rows ? "__generic (*" : "*";
        while (++it < end) it->replacement = "";
        end->replacement = has_rows ? ")" : "";
    }
}

/* There are no pointers to functions, but the host's declarations may have them. `(*f)(int)` becomes `(*f)`.
 */
static void drop_parameters(selvi_token *it) {
    if (!is_one_of(it, "(") || !is_one_of(it + 1, "*")) return;
    selvi_token *const name_end = selvi_token_closing(it);
    if (!name_end->kind || !is_one_of(name_end + 1, "(")) return;
    const selvi_token *const end = selvi_token_closing(name_end + 1);
    for (selvi_token *one = name_end + 1; end->kind && one <= end; one++) one->replacement = "";
}

static bool opens_struct(const selvi_token *brace) {
    const selvi_token *const word =
        brace[-1].kind == SELVI_NAME && brace[-2].kind == SELVI_NAME && !selvi_token_is(brace - 1, "struct")
            ? brace - 2
            : brace - 1;
    return selvi_token_is(word, "struct") || selvi_token_is(word, "union");
}

/* A word in capitals may be a macro for SELV_INLINE, or one that defines a kernel. */
static bool may_mark_device_code(const selvi_token *it) {
    return (*it->start >= 'A' && *it->start <= 'Z') || *it->start == '_' || selvi_token_is(it, "inline");
}

/* Leaves out a function that is only for the host. `name` is followed by its parameters and its body. */
static void drop_host_function(selvi_token *name, const selvi_token *end) {
    selvi_token *first = name + 1;
    while (!first[-1].directive && (first[-1].kind == SELVI_NAME || is_one_of(first - 1, "*"))) {
        if (may_mark_device_code(--first)) return;
    }
    if (first >= name || (!first[-1].directive && is_one_of(first - 1, ")"))) return;
    for (selvi_token *it = first; it <= end; it++) {
        if (!it->directive) it->replacement = "";
    }
}

/* See SELV_TEAM_ENTRY_ in kernels/opencl.h. */
static void make_entry(selvi_token *it, const selvi_token *kernel) {
    static const char *const macros[][2] = {{"SELV_TEAM_KERNEL_1D", "SELV_TEAM_ENTRY_1D"},
                                            {"SELV_TEAM_KERNEL_2D", "SELV_TEAM_ENTRY_2D"},
                                            {"SELV_TEAM_KERNEL_3D", "SELV_TEAM_ENTRY_3D"}};
    size_t n = 0;
    while (n < SELVI_LENGTH(macros) && !selvi_token_is(it, macros[n][0])) n++;
    if (n == SELVI_LENGTH(macros) || !is_one_of(it + 1, "(") || it[2].length != kernel->length ||
        memcmp(it[2].start, kernel->start, (size_t)kernel->length) != 0)
        return;
    selvi_token *const head_end = selvi_token_closing(it + 1);
    selvi_token *const body_end =
        head_end->kind && is_one_of(head_end + 1, "{") ? selvi_token_closing(head_end + 1) : NULL;
    if (!body_end || !body_end->kind) return;
    it->replacement = macros[n][1];
    head_end[1].replacement = "";
    body_end->replacement = "SELV_END_TEAM_ENTRY_";
}

void selvi_opencl_mend(selvi_token *tokens, const selvi_token *kernel) {
    const selvi_token *end_of_code = tokens; /* of the latest function or initialiser */
    for (selvi_token *it = tokens + 1; it->kind; it++) {
        narrow_long_long(it);
        if (selvi_token_is(it, "SELV_INLINE") || selvi_token_is(it, "SELV_ON_DEVICE_"))
            turn_arrays_into_pointers(it);
        if (kernel) make_entry(it, kernel);
        if (it->directive || it < end_of_code) continue;
        selvi_token *const closing =
            it->kind == SELVI_NAME && is_one_of(it + 1, "(") ? selvi_token_closing(it + 1) : NULL;
        const selvi_token *const end =
            closing && closing->kind && is_one_of(closing + 1, "{") ? selvi_token_closing(closing + 1) : NULL;
        if (end && end->kind) drop_host_function(it, end);
        if (is_one_of(it, "{") && !opens_struct(it)) end_of_code = selvi_token_closing(it);
        drop_parameters(it);
    }
}
