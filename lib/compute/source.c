/* Writes what is compiled at run time: constants, the embedded file, checks of its structs, and an entry.
 */
#include "compute/variant.h"

#include <string.h>

/* These compilers have no C library. Its mathematics is built in, so its headers can be empty. */
static const char *const standard_headers[] = {"assert.h", "float.h",    "inttypes.h", "limits.h",
                                               "math.h",   "stdalign.h", "stdbool.h",  "stddef.h",
                                               "stdint.h", "stdio.h",    "stdlib.h",   "string.h"};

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

#define DIFFERS \
    " is laid out differently on the device: were the host's -D options given to selvage-embed too?\");\n"

/* As SELV_KIND_() has it. */
static size_t kind_of(const selv_field *field) {
    if (field->type == SELV_TYPE_RECORD) return 2 * field->record->size;
    return 2 * (size_t)selvi_type_size(field->type) + (selvi_kind_of(field->type) == SELVI_REAL);
}

static void check_record(FILE *out, const selv_record *record) {
    if (!record->size) return;
    fprintf(out, "static_assert(sizeof(%s) == %zu, \"%s" DIFFERS, record->name, record->size, record->name);
    for (const selv_field *field = record->fields; field < record->fields + record->field_count; field++) {
        char object[512];
        snprintf(object, sizeof object, "((%s *)0)->%s", record->name, field->name);
        fprintf(out,
                "static_assert(offsetof(%s, %s) == %zu && sizeof(%s) == %zu && SELV_KIND_(%s) == %zu, "
                "\"%s.%s" DIFFERS,
                record->name, field->name, field->offset, object, field->size, object, kind_of(field),
                record->name, field->name);
        if (field->record) check_record(out, field->record);
    }
}

static void check_structs(FILE *out, const selv_kernel_ *kernel) {
    fprintf(out, "static_assert(sizeof(%s_arguments_) == %zu, \"the list of parameters" DIFFERS, kernel->name,
            kernel->arguments_size);
    fprintf(out, "static_assert(sizeof(%s_totals_) == %zu, \"the list of reductions" DIFFERS, kernel->name,
            kernel->totals_size);
    SELVI_EACH_PARAMETER(one, kernel) {
        fprintf(out, "static_assert(offsetof(%s_arguments_, %s) == %zu", kernel->name, one->name,
                one->offset);
        if (one->access == SELV_ACCESS_VALUE_ || one->access == SELV_ACCESS_CONSTANT_ ||
            selvi_parameter_has_total(one))
            fprintf(out, " && sizeof(%s((%s_arguments_ *)0)->%s) == %zu",
                    selvi_parameter_has_total(one) ? "*" : "", kernel->name, one->name, one->size);
        fprintf(out, ", \"the parameter %s" DIFFERS, one->name);
        if (one->record) check_record(out, one->record);
    }
}

static void write_constant(FILE *out, size_t offset, const void *value, size_t size) {
    fprintf(out,
            "template <> __device__ __forceinline__ void selv_fix_<%zu>(void *to) {\n    const unsigned char "
            "bytes[] = {",
            offset);
    for (size_t n = 0; n < size; n++) fprintf(out, "%u,", ((const unsigned char *)value)[n]);
    fputs("};\n    memcpy(to, bytes, sizeof bytes);\n}\n", out);
}

static void write_constants(FILE *out, const selv_call_ *call) {
    fputs("template <unsigned long offset> __device__ __forceinline__ void selv_fix_(void *) {}\n", out);
    for (size_t p = 0; p < call->kernel->parameter_count; p++) {
        const selv_parameter_ *const one = &call->kernel->parameters[p];
        const selv_array *const array = selvi_call_array(call, p);
        int32_t constants[2] = {0};
        if (array) selvi_variant_constants(array, constants);
        if (array) write_constant(out, one->offset, constants, sizeof constants);
        if (one->access == SELV_ACCESS_CONSTANT_)
            write_constant(out, one->offset, (const char *)call->arguments + one->offset, one->size);
    }
}

static void write_source(FILE *out, const selv_call_ *call) {
    const selv_kernel_ *const kernel = call->kernel;
    fputs(prelude, out);
    fputs(call->stream->device->can.compiler->prelude, out);
    for (size_t m = 0; m < SELVI_LENGTH(standard_macros); m++) {
        const char *const name = standard_macros[m][0];
        fprintf(out, "#ifndef %.*s\n#define %s %s\n#endif\n", (int)strcspn(name, "("), name, name,
                standard_macros[m][1]);
    }
    if (kernel->checked) fputs("#define SELV_CHECK_BOUNDS 1\n", out);
    write_constants(out, call);
    fprintf(out, "#include \"%s\"\n", kernel->files()->name);
    check_structs(out, kernel);
    fprintf(out, "SELV_ENTRIES_(%s)\n", kernel->name);
}

selv_status selvi_source_write(const selv_call_ *call, char **source, selv_file_ **files) {
    size_t count = 0, size = 0;
    while (call->kernel->files()[count].name) count++;
    if (SELVI_NEW(*files, count + SELVI_LENGTH(standard_headers) + 1)) return SELV_ERR_MEMORY;
    memcpy(*files, call->kernel->files(), count * sizeof **files);
    for (size_t h = 0; h < SELVI_LENGTH(standard_headers); h++)
        (*files)[count + h] = (selv_file_){standard_headers[h], "\n"};
    FILE *const out = open_memstream(source, &size);
    if (out) write_source(out, call);
    const bool failed = !out || ferror(out);
    return (out && fclose(out)) || failed ? SELVI_FAIL(SELV_ERR_MEMORY, "the host is out of memory")
                                          : SELV_OK;
}
