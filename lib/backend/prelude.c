#include "backend/prelude.h"

#include <string.h>

/* These compilers have no C library. Its mathematics is built in, and the rest is for the host's code, so its
 * headers can be empty. */
static const char *const standard_headers[] = {
    "assert.h",   "float.h",    "inttypes.h",  "limits.h", "math.h",   "stdalign.h", "stdbool.h",
    "stddef.h",   "stdint.h",   "stdio.h",     "stdlib.h", "string.h", "ctype.h",    "errno.h",
    "fcntl.h",    "getopt.h",   "mpi.h",       "omp.h",    "signal.h", "stdarg.h",   "strings.h",
    "sys/stat.h", "sys/time.h", "sys/types.h", "time.h",   "unistd.h"};

/* The types are macros, because some versions of hipRTC have typedefs of these names that differ from the
 * host's. */
static const char prelude[] =
    "#define SELV_RUN_TIME_ 1\n"
    "#define SELV_INTEGER_(bits, type) typedef signed type selv_int##bits##_; typedef unsigned type "
    "selv_uint##bits##_;\n"
    "SELV_INTEGER_(8, char) SELV_INTEGER_(16, short) SELV_INTEGER_(32, int) SELV_INTEGER_(64, long)\n"
    "#define int8_t selv_int8_\n#define int16_t selv_int16_\n#define int32_t selv_int32_\n#define int64_t "
    "selv_int64_\n"
    "#define uint8_t selv_uint8_\n#define uint16_t selv_uint16_\n#define uint32_t selv_uint32_\n#define "
    "uint64_t selv_uint64_\n"
    "#define intptr_t selv_int64_\n#define uintptr_t selv_uint64_\n#define ptrdiff_t selv_int64_\n"
    "#define SELV_SIZED_(bits, fast) typedef int##bits##_t int_least##bits##_t; typedef uint##bits##_t "
    "uint_least##bits##_t; "
    "typedef int##fast##_t int_fast##bits##_t; typedef uint##fast##_t uint_fast##bits##_t;\n"
    "SELV_SIZED_(8, 8) SELV_SIZED_(16, 64) SELV_SIZED_(32, 64) SELV_SIZED_(64, 64)\n"
    "typedef struct selv_file_stream_ FILE;\n";

static const char *const standard_macros[][2] = {{"NULL", "nullptr"},
                                                 {"INT8_MAX", "127"},
                                                 {"INT8_MIN", "(-128)"},
                                                 {"UINT8_MAX", "255"},
                                                 {"INT16_MAX", "32767"},
                                                 {"INT16_MIN", "(-32768)"},
                                                 {"UINT16_MAX", "65535"},
                                                 {"INT32_MAX", "0x7fffffff"},
                                                 {"INT32_MIN", "(-INT32_MAX - 1)"},
                                                 {"UINT32_MAX", "0xffffffffU"},
                                                 {"INT64_MAX", "0x7fffffffffffffffL"},
                                                 {"INT64_MIN", "(-INT64_MAX - 1)"},
                                                 {"UINT64_MAX", "0xffffffffffffffffUL"},
                                                 {"INT_MAX", "INT32_MAX"},
                                                 {"INT_MIN", "INT32_MIN"},
                                                 {"UINT_MAX", "UINT32_MAX"},
                                                 {"LONG_MAX", "INT64_MAX"},
                                                 {"LONG_MIN", "INT64_MIN"},
                                                 {"SIZE_MAX", "UINT64_MAX"},
                                                 {"ULONG_MAX", "UINT64_MAX"},
                                                 {"UINTPTR_MAX", "UINT64_MAX"},
                                                 {"INTPTR_MAX", "INT64_MAX"},
                                                 {"INTPTR_MIN", "INT64_MIN"},
                                                 {"PTRDIFF_MAX", "INT64_MAX"},
                                                 {"LLONG_MAX", "INT64_MAX"},
                                                 {"LLONG_MIN", "INT64_MIN"},
                                                 {"ULLONG_MAX", "UINT64_MAX"},
                                                 {"FLT_MANT_DIG", "24"},
                                                 {"DBL_MANT_DIG", "53"},
                                                 {"PRId64", "\"ld\""},
                                                 {"PRIu64", "\"lu\""},
                                                 {"PRIx64", "\"lx\""},
                                                 {"CHAR_BIT", "8"},
                                                 {"INT64_C(n)", "n##L"},
                                                 {"UINT64_C(n)", "n##UL"},
                                                 {"UINT32_C(n)", "n##U"},
                                                 {"FLT_MAX", "0x1.fffffep127f"},
                                                 {"FLT_MIN", "0x1p-126f"},
                                                 {"FLT_EPSILON", "0x1p-23f"},
                                                 {"DBL_MAX", "0x1.fffffffffffffp1023"},
                                                 {"DBL_MIN", "0x1p-1022"},
                                                 {"DBL_EPSILON", "0x1p-52"},
                                                 {"INFINITY", "__int_as_float(0x7f800000)"},
                                                 {"NAN", "__int_as_float(0x7fc00000)"},
                                                 {"HUGE_VAL", "((double)INFINITY)"},
                                                 {"M_PI", "3.14159265358979323846"},
                                                 {"M_E", "2.7182818284590452354"},
                                                 {"M_SQRT2", "1.41421356237309504880"}};

static void write_prelude(FILE *out, const selvi_compiler *compiler) {
    fputs(prelude, out);
    fputs(compiler->prelude, out);
    for (size_t m = 0; m < SELVI_LENGTH(standard_macros); m++) {
        const char *const name = standard_macros[m][0];
        fprintf(out, "#ifndef %.*s\n#define %s %s\n#endif\n", (int)strcspn(name, "("), name, name,
                standard_macros[m][1]);
    }
}

selv_status selvi_source_begin(const selvi_compiler *compiler, const selv_file_ *files,
                               selvi_source *source) {
    size_t count = 0;
    *source = (selvi_source){0};
    while (files[count].name) count++;
    if (SELVI_NEW(source->files, count + SELVI_LENGTH(standard_headers) + 1)) return SELV_ERR_MEMORY;
    memcpy(source->files, files, count * sizeof *files);
    for (size_t h = 0; h < SELVI_LENGTH(standard_headers); h++)
        source->files[count + h] = (selv_file_){standard_headers[h], "\n"};
    const selv_status status = selvi_text_open(&source->main);
    if (!status) write_prelude(source->main.out, compiler);
    return status;
}

void selvi_source_free(selvi_source *source) {
    free(source->main.chars);
    free(source->files);
}
