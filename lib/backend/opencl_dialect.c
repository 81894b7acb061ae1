/* Where OpenCL C differs from C. */
#include "backend/declarations.h"
#include "backend/opencl_source.h"

#include <string.h>

/* OpenCL's keywords, and those of its functions and types whose names a program might use for its own. */
static const char reserved[] =
    "global local constant private generic kernel read_only write_only read_write pipe half vec_step "
    "all any barrier clamp clz cross ctz degrees distance dot fract hadd length mad mix normalize popcount "
    "prefetch "
    "radians rotate rsqrt select shuffle sign smoothstep step upsample "
    "double2 double3 double4 float2 float3 float4 int2 int3 int4 long2 long3 long4 uint2 uint3 uint4";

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
    "#undef nan\n#define nan(text) ((double)NAN)\n#define nanf(text) NAN\n"
    "#define SELV_HOST_VARIABLE_ __attribute__((unavailable(\"" SELVI_MUTABLE_VARIABLE "\")))\n"
    "#define SELV_HOST_FUNCTION_ extern __attribute__((unavailable(\"a kernel can call a function only if it "
    "is "
    "marked SELV_INLINE, and defined in the kernel's file or its headers\"))) const int\n";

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
                "#undef %2$.*1$s\n#define %2$.*1$s selv_%2$.*1$s_\n",
                length, name);
    }
    fputs(lacking, out);
    EACH_WORD(name, length, "clz ctz ffs parity popcount")
    fprintf(out, "#define __builtin_%2$.*1$sll __builtin_%2$.*1$sl\n", length, name);
    EACH_WORD(name, length, reserved)
    fprintf(out, "#undef %2$.*1$s\n#define %2$.*1$s selv_own_%2$.*1$s\n", length, name);
}

/* `long long` has 128 bits there, so that a product with 1ULL would not wrap around. A suffix may also be
 * pasted on. `long double` becomes `double`, as under CUDA. */
static void narrow_long_long(selvi_token *it) {
    if (selvi_token_is(it, "long") &&
        (selvi_token_is(it + 1, "long") ||
         (it[1].kind && selvi_token_is(it + 2, "long") &&
          (selvi_token_is(it + 1, "unsigned") || selvi_token_is(it + 1, "int")))))
        it->replacement = "";
    if (selvi_token_is(it, "long") && selvi_token_is(it + 1, "double")) it->replacement = "";
    if (selvi_token_is_one_of(it - 1, "#") && selvi_token_is(it, "LL")) it->replacement = "L";
    if (selvi_token_is_one_of(it - 1, "#") && selvi_token_is(it, "ULL")) it->replacement = "UL";
    if (it->kind != SELVI_NUMBER || it->length < 3) return;
    const char *const end = it->start + it->length, *const last = end - 1 - ((end[-1] | 0x20) == 'u');
    if ((*last | 0x20) != 'l' || last[-1] != *last) return;
    it->length = (int)(last - it->start);
    it->skipped = 1;
}

/* A parameter such as `double u[3]` would accept only a thread's own memory. */
static void turn_arrays_into_pointers(selvi_token *function) {
    int depth = 0;
    for (selvi_token *it = function + 1; it->kind && !selvi_token_is_one_of(it, "{;") &&
                                         !(it->first && (it->directive || function->directive));
         it++) {
        depth += selvi_token_is_one_of(it, "(") - selvi_token_is_one_of(it, ")");
        if (depth != 1 || it->kind != SELVI_NAME || !selvi_token_is_one_of(it + 1, "[")) continue;
        selvi_token *const end = selvi_token_closing(it + 1);
        if (!end->kind) return;
        const bool has_rows = selvi_token_is_one_of(end + 1, "[");
        it->prefix = has_rows ? "__generic (*" : "*";
        while (++it < end) it->replacement = "";
        end->replacement = has_rows ? ")" : "";
    }
}

/* There are no pointers to functions, but the host's declarations may have them. `(*f)(int)` becomes `(*f)`.
 */
static void drop_parameters(selvi_token *it) {
    if (!selvi_token_is_one_of(it, "(") || !selvi_token_is_one_of(it + 1, "*")) return;
    selvi_token *const name_end = selvi_token_closing(it);
    if (!name_end->kind || !selvi_token_is_one_of(name_end + 1, "(")) return;
    const selvi_token *const end = selvi_token_closing(name_end + 1);
    for (selvi_token *one = name_end + 1; end->kind && one <= end; one++) one->replacement = "";
}

static void drop(const selvi_declaration *declaration) {
    for (selvi_token *it = declaration->first; it <= declaration->last; it++) {
        if (!it->directive)
            *it = (selvi_token){it->kind, it->start, it->length + it->skipped,
                                it->line, it->first, .replacement = ""};
    }
}

/* Puts a name back, in a declaration whose use is an error. */
static void forbid(selvi_token *name, const char *prefix) {
    name->prefix = prefix;
    name->replacement = NULL;
    name[1].prefix = ";";
}

static bool has_mark(const selvi_token *first, const selvi_token *end, const char *marks) {
    while (first < end && (first->directive || !selvi_token_is_one_of(first, marks))) first++;
    return first < end;
}

/* A string would not convert to the pointer. */
static bool points_to_strings(const selvi_declaration *it) {
    const selvi_token *at = it->head_end;
    while (at < it->last && (at->directive || *at->start != '"')) at++;
    return at < it->last && selvi_next_variable(it, NULL) && has_mark(it->first, it->head_end, "*");
}

/* Leaves out what is only for the host, which need not be valid here. A struct's definition has to stay. */
static void mend_declaration(const selvi_declaration *it) {
    selvi_token *name = selvi_host_function(it);
    const bool mutable = selvi_is_mutable(it);
    if (name) {
        /* Another definition may follow a declaration that a macro has kept. */
        const bool is_first = selvi_token_is(it->first, "static") || selvi_token_is(it->last, ";");
        drop(it);
        if (is_first) forbid(name, "SELV_HOST_FUNCTION_ ");
    } else if (mutable && has_mark(it->first, it->head_end, "{")) {
        it->first->prefix = "SELV_HOST_VARIABLE_ ";
    } else if (mutable || points_to_strings(it)) {
        drop(it);
        while ((name = selvi_next_variable(it, name))) forbid(name, "extern SELV_HOST_VARIABLE_ const int ");
    }
    for (selvi_token *at = it->first; at < it->head_end; at++) {
        if (!at->directive) drop_parameters(at);
    }
}

/* See SELV_TEAM_ENTRY_ in kernels/opencl.h. */
static void make_entry(selvi_token *it, const selvi_token *kernel) {
    static const char *const macros[][2] = {{"SELV_TEAM_KERNEL_1D", "SELV_TEAM_ENTRY_1D"},
                                            {"SELV_TEAM_KERNEL_2D", "SELV_TEAM_ENTRY_2D"},
                                            {"SELV_TEAM_KERNEL_3D", "SELV_TEAM_ENTRY_3D"}};
    size_t n = 0;
    while (n < SELVI_LENGTH(macros) && !selvi_token_is(it, macros[n][0])) n++;
    if (n == SELVI_LENGTH(macros) || !selvi_token_is_one_of(it + 1, "(") || it[2].length != kernel->length ||
        memcmp(it[2].start, kernel->start, (size_t)kernel->length) != 0)
        return;
    selvi_token *const head_end = selvi_token_closing(it + 1);
    selvi_token *const body_end =
        head_end->kind && selvi_token_is_one_of(head_end + 1, "{") ? selvi_token_closing(head_end + 1) : NULL;
    if (!body_end || !body_end->kind) return;
    it->replacement = macros[n][1];
    head_end[1].replacement = "";
    body_end->replacement = "SELV_END_TEAM_ENTRY_";
}

void selvi_opencl_mend(selvi_token *tokens, const selvi_token *kernel) {
    for (selvi_token *it = tokens + 1; it->kind; it++) {
        narrow_long_long(it);
        if (selvi_token_is(it, "register")) it->replacement = "";
        if (selvi_token_is(it, "SELV_INLINE") || selvi_token_is(it, "SELV_ON_DEVICE_") ||
            selvi_token_is(it, "inline"))
            turn_arrays_into_pointers(it);
        if (kernel) make_entry(it, kernel);
    }
    for (selvi_declaration it = {.last = tokens}; selvi_declaration_next(&it);) mend_declaration(&it);
}
