#include "container/element.h"

#include "base/options.h"

#include <stdio.h>

enum { MOST_DEPTH = 16, MOST_BYTES = 1 << 20 };

static uint64_t identity_of(const selv_record *record, int depth) {
    uint64_t hash = selvi_mix_text(record->size, record->name ? record->name : "");
    /* A sum, so that the order of the fields does not matter. */
    for (size_t f = 0; record->fields && f < SELVI_MIN(record->field_count, SELV_MAX_SCALARS); f++) {
        const selv_field *const field = &record->fields[f];
        const bool nested = field->type == SELV_TYPE_RECORD && field->record && depth < MOST_DEPTH;
        hash += selvi_mix(nested ? identity_of(field->record, depth + 1) : field->type,
                          (int64_t)(field->offset << 36 | field->size << 8));
    }
    return hash;
}

static bool is_scalar(selv_type type) {
    return type >= SELV_TYPE_F32 && type <= SELV_TYPE_U64;
}

typedef struct flattening {
    selvi_element *element;
    size_t scalars;
} flattening;

static selv_status add_scalars(flattening *flat, const selv_field *field, size_t offset) {
    const size_t size = (size_t)selvi_type_size(field->type);
    const char *const name = field->name ? field->name : "(unnamed)";
    if (!is_scalar(field->type) || field->size % size)
        return SELVI_INVALID("the field %s has the type %d and %zu bytes", name, (int)field->type,
                             field->size);
    if (offset % size || (size_t)flat->element->size % size)
        return SELVI_INVALID("the field %s is not aligned in every element; packed structs are not supported",
                             name);
    flat->scalars += field->size / size;
    if (flat->scalars > SELV_MAX_SCALARS)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "the record has more than %d scalars", SELV_MAX_SCALARS);
    return SELVI_PUSH(&flat->element->runs,
                      ((selvi_run){field->type, (int32_t)offset, (int32_t)(field->size / size)}));
}

static selv_status check_record(const selv_record *record, int depth) {
    if (depth > MOST_DEPTH) return SELVI_INVALID("records nest more than %d deep", MOST_DEPTH);
    if (!record->name || !record->fields || !record->field_count)
        return SELVI_INVALID("a record needs a name and fields");
    if (record->size > MOST_BYTES || record->field_count > SELV_MAX_SCALARS)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "the record %s has more than %d bytes or %d fields",
                          record->name, MOST_BYTES, SELV_MAX_SCALARS);
    return SELV_OK;
}

/* Padding is always shorter than the struct's alignment, so a longer gap is a member that was left out. */
static selv_status check_gap(const selv_record *record, size_t from) {
    size_t to = record->size;
    for (size_t f = 0; f < record->field_count; f++) {
        if (record->fields[f].offset >= from) to = SELVI_MIN(to, record->fields[f].offset);
    }
    if (!record->alignment || to - from < record->alignment) return SELV_OK;
    return SELVI_INVALID("the bytes %zu to %zu of %s belong to no field: list every member", from, to - 1,
                         record->name);
}

static selv_status flatten(flattening *flat, const selv_record *record, size_t base, int depth);

static selv_status add_nested(flattening *flat, const selv_field *field, size_t offset, int depth) {
    if (!field->record) return SELVI_INVALID("a field has neither a type nor a record");
    selv_status status = check_record(field->record, depth);
    if (!status && (!field->record->size || field->size % field->record->size))
        status =
            SELVI_INVALID("a field of %zu bytes cannot hold records %s", field->size, field->record->name);
    for (size_t at = 0; !status && at < field->size; at += field->record->size)
        status = flatten(flat, field->record, offset + at, depth);
    return status;
}

static selv_status flatten(flattening *flat, const selv_record *record, size_t base, int depth) {
    selv_status status = check_gap(record, 0);
    for (size_t f = 0; !status && f < record->field_count; f++) {
        const selv_field *const field = &record->fields[f];
        if (!field->size || field->size > record->size || field->offset > record->size - field->size)
            return SELVI_INVALID("the field %zu of %s does not lie within its %zu bytes", f, record->name,
                                 record->size);
        status = field->type == SELV_TYPE_RECORD ? add_nested(flat, field, base + field->offset, depth + 1)
                                                 : add_scalars(flat, field, base + field->offset);
        if (!status) status = check_gap(record, field->offset + field->size);
    }
    return status;
}

static int by_offset(const void *a, const void *b) {
    return SELVI_ORDER(((const selvi_run *)a)->offset, ((const selvi_run *)b)->offset);
}

static selv_status join_runs(selvi_element *element) {
    selvi_run *last = element->runs.at;
    qsort(last, element->runs.count, sizeof *last, by_offset);
    for (const selvi_run *next = last + 1; next < element->runs.at + element->runs.count; next++) {
        if (next->offset < selvi_run_end(*last))
            return SELVI_INVALID("two fields of %s overlap at the byte %d", element->name, next->offset);
        if (next->offset == selvi_run_end(*last) && next->type == last->type)
            last->count += next->count;
        else
            *++last = *next;
    }
    element->runs.count = (size_t)(last - element->runs.at) + 1;
    return SELV_OK;
}

static selv_status init_vector(selvi_element *element, const selv_record *record, int components) {
    const selv_type type = record->fields[0].type;
    if (components < 1 || components > SELV_MAX_SCALARS || !is_scalar(type))
        return SELVI_INVALID("options->components is %d; %s needs 1 to %d", components, record->name,
                             SELV_MAX_SCALARS);
    element->size = components * selvi_type_size(type);
    return SELVI_PUSH(&element->runs, ((selvi_run){type, 0, components}));
}

selv_status selvi_element_init(selvi_element *element, const selv_record *record, int components) {
    if (!record) return SELVI_INVALID("options->record is NULL");
    selv_status status = check_record(record, 0);
    if (status) return status;
    snprintf(element->name, sizeof element->name, "%s", record->name);
    if (!record->size) {
        status = init_vector(element, record, components);
    } else if (components) {
        status = SELVI_INVALID("options->components is %d, but %s is not a vector record", components,
                               record->name);
    } else {
        element->size = (int32_t)record->size;
        status = flatten(&(flattening){element, 0}, record, 0, 0);
        if (!status) status = join_runs(element);
    }
    if (!status) element->identity = identity_of(record, 0);
    return status;
}

selv_status selvi_element_copy(selvi_element *element, const selvi_element *original) {
    *element = *original;
    element->runs = (__typeof__(element->runs)){0};
    SELVI_EACH(run, &original->runs) {
        if (SELVI_PUSH(&element->runs, *run)) return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

void selvi_element_finish(selvi_element *element) {
    free(element->runs.at);
}

bool selvi_element_is(const selvi_element *element, const selv_record *record) {
    if (record->size) return element->identity == identity_of(record, 0);
    const selvi_run first = element->runs.at[0];
    return record->fields && first.type == record->fields[0].type && !first.offset &&
           selvi_run_end(first) == element->size;
}

bool selvi_element_same(const selvi_element *a, const selvi_element *b) {
    return a->identity == b->identity && a->size == b->size;
}

selv_status selvi_element_member(const selvi_element *element, selv_member *member) {
    const size_t size = (size_t)element->size;
    if (!member->offset && !member->size) member->size = size;
    const size_t ends[] = {member->offset, member->offset + member->size};
    bool valid = member->size && member->size <= size && member->offset <= size - member->size,
         covers = false;
    SELVI_EACH(run, &element->runs) {
        const size_t lo = (size_t)run->offset, hi = (size_t)selvi_run_end(*run);
        covers |= ends[0] < hi && lo < ends[1];
        for (int e = 0; e < 2; e++)
            valid &=
                ends[e] <= lo || ends[e] >= hi || (ends[e] - lo) % (size_t)selvi_type_size(run->type) == 0;
    }
    if (valid && covers) return SELV_OK;
    return SELVI_INVALID("the %zu bytes at offset %zu are not a member of %s", member->size, member->offset,
                         element->name);
}

int32_t selvi_scalars_count(selvi_scalars scalars) {
    int32_t count = 0;
    for (size_t r = 0; r < scalars.count; r++)
        count += selvi_run_within(scalars.runs[r], scalars.member).count;
    return count;
}

selv_status selvi_element_scalar(const selvi_element *element, selv_member member, selvi_run *scalar) {
    const selv_status status = selvi_element_member(element, &member);
    if (status) return status;
    const int32_t count = selvi_scalars_count(selvi_element_scalars(element, member));
    if (count != 1)
        return SELVI_INVALID("the member of %s has %d scalars, where one is needed", element->name, count);
    SELVI_EACH(run, &element->runs) {
        if (selvi_run_within(*run, member).count) *scalar = selvi_run_within(*run, member);
    }
    return SELV_OK;
}

selv_status selvi_element_position(const selvi_element *element, selv_member member, int axes,
                                   const char *what, selvi_run *position) {
    if (selvi_element_member(element, &member)) return SELVI_INVALID("%s: %s", what, selvi_cause());
    SELVI_EACH(run, &element->runs) {
        const selvi_run part = selvi_run_within(*run, member);
        if (!part.count) continue;
        if (part.count < axes || selvi_kind_of(part.type) != SELVI_REAL) break;
        *position = (selvi_run){part.type, part.offset, axes};
        return SELV_OK;
    }
    return SELVI_INVALID("%s does not start with %d floats or doubles of %s", what, axes, element->name);
}
