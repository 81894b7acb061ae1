/* Writes what is compiled at run time: constants, the embedded file, checks of its structs, and an entry.
 */
#include "compute/variant.h"

#include <string.h>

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
                "{ SELV_NAME_INNERMOST_(%s) static_assert(offsetof(%s, %s) == %zu && sizeof(%s) == %zu && "
                "SELV_KIND_(*(selv_one_ *)0) == %zu, \"%s.%s" DIFFERS "}\n",
                object, record->name, field->name, field->offset, object, field->size, kind_of(field),
                record->name, field->name);
        if (field->record) check_record(out, field->record);
    }
}

/* The kernel's name may be a macro, which is expanded before a suffix is put on it. */
static void check_structs(FILE *out, const selv_kernel_ *kernel) {
    fprintf(out,
            "SELV_UNUSED_ SELV_INLINE void selv_check_structs_(void) {\ntypedef SELV_JOIN_(%s, _arguments_, "
            ") selv_all_;\n",
            kernel->name);
    fprintf(out,
            "static_assert(sizeof(SELV_JOIN_(%s, _checked_arguments_, )) == %zu, \"the list of "
            "parameters" DIFFERS,
            kernel->name, kernel->arguments_size);
    fprintf(out, "static_assert(sizeof(SELV_JOIN_(%s, _totals_, )) == %zu, \"the list of reductions" DIFFERS,
            kernel->name, kernel->totals_size);
    SELVI_EACH_PARAMETER(one, kernel) {
        fprintf(out, "static_assert(offsetof(selv_all_, %s) == %zu", one->name, one->offset);
        if (one->access == SELV_ACCESS_VALUE_ || one->access == SELV_ACCESS_CONSTANT_ ||
            selvi_parameter_has_total(one))
            fprintf(out, " && sizeof(%s((selv_all_ *)0)->%s) == %zu",
                    selvi_parameter_has_total(one) ? "*" : "", one->name, one->size);
        fprintf(out, ", \"the parameter %s" DIFFERS, one->name);
        if (one->record) check_record(out, one->record);
    }
    fputs("}\n", out);
}

static void write_constant(FILE *out, size_t offset, const void *value, size_t size) {
    fprintf(out, "if (offset == %zu) {\n    const unsigned char bytes[] = {", offset);
    for (size_t n = 0; n < size; n++) fprintf(out, "%u,", ((const unsigned char *)value)[n]);
    fputs("};\n    memcpy(to, bytes, sizeof bytes);\n}\n", out);
}

static void write_constants(FILE *out, const selv_call_ *call) {
    fputs("static __device__ __forceinline__ void selv_fix_(unsigned long offset, void *to) {\n", out);
    for (size_t p = 0; p < call->kernel->parameter_count; p++) {
        const selv_parameter_ *const one = &call->kernel->parameters[p];
        const selv_array *const array = selvi_call_array(call, p);
        int32_t constants[2] = {0};
        if (array) selvi_variant_constants(array, constants);
        if (array) write_constant(out, one->offset, constants, sizeof constants);
        if (one->access == SELV_ACCESS_CONSTANT_)
            write_constant(out, one->offset, (const char *)call->arguments + one->offset, one->size);
    }
    fputs("}\n", out);
}

selv_status selvi_source_write(const selv_call_ *call, selvi_source *source) {
    const selv_kernel_ *const kernel = call->kernel;
    const selv_status status =
        selvi_source_begin(call->stream->device->can.compiler, kernel->files(), source);
    if (status) return status;
    FILE *const out = source->main.out;
    if (kernel->checked) fputs("#define SELV_CHECK_BOUNDS 1\n", out);
    write_constants(out, call);
    fprintf(out, "#include \"%s\"\n", kernel->files()->name);
    check_structs(out, kernel);
    fprintf(out, "SELV_ENTRIES_(%s)\n", kernel->name);
    return selvi_text_close(&source->main);
}
