#include "container/element.h"

#include <stdio.h>
#include <string.h>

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
    const char *path[MOST_DEPTH + 1]; /* the names of the field, and of the structs around it */
} flattening;

static selv_status add_run(flattening *flat, int depth, selvi_run run) {
    selvi_named_run named = {.run = run};
    size_t length = 0;
    for (int d = 0; d <= depth; d++) {
        const size_t more = flat->path[d] ? strlen(flat->path[d]) : 0;
        if (!more || length + more >= sizeof named.name) {
            length = 1;
            break;
        }
        memcpy(named.name + length, flat->path[d], more);
        length += more;
        named.name[length++] = '.';
    }
    named.name[length - 1] = 0;
    return SELVI_PUSH(&flat->element->names, named) ? SELV_ERR_MEMORY : SELVI_PUSH(&flat->element->runs, run);
}

static selv_status add_scalars(flattening *flat, const selv_field *field, size_t offset, int depth) {
    const size_t size = (size_t)selvi_type_size(field->type);
    const char *const name = field->name ? field->name : "(unnamed)";
    if (!is_scalar(field->type))
        return SELVI_INVALID("the field %s has the type %d, which is no selv_type", name, (int)field->type);
    if (field->size % size)
        return SELVI_INVALID("the field %s has %zu bytes, which is no multiple of its type's %zu", name,
                             field->size, size);
    if (offset % size || (size_t)flat->element->size % size)
        return SELVI_INVALID("the field %s is not aligned in every element; packed structs are not supported",
                             name);
    flat->scalars += field->size / size;
    if (flat->scalars > SELV_MAX_SCALARS)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "the record has more than %d scalars", SELV_MAX_SCALARS);
    return add_run(flat, depth, (selvi_run){field->type, (int32_t)offset, (int32_t)(field->size / size)});
}

static selv_status check_record(const selv_record *record, int depth) {
    if (depth > MOST_DEPTH) return SELVI_INVALID("records nest more than %d deep", MOST_DEPTH);
    if (!record->name || !record->fields || !record->field_count)
        return SELVI_INVALID("a record needs a name, fields, and a field_count above 0");
    if (record->size > MOST_BYTES || record->field_count > SELV_MAX_SCALARS)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "the record %s has more than %d bytes or %d fields",
                          record->name, MOST_BYTES, SELV_MAX_SCALARS);
    return SELV_OK;
}

/* A record that states no alignment has at least that of its widest scalar. */
static size_t alignment_of(const selv_record *record) {
    size_t alignment = SELVI_MAX(record->alignment, 1);
    for (size_t f = 0; !record->alignment && f < record->field_count; f++) {
        if (is_scalar(record->fields[f].type))
            alignment = SELVI_MAX(alignment, (size_t)selvi_type_size(record->fields[f].type));
    }
    return alignment;
}

/* Covers the bytes from `from` to the next field with words, which are those of selv_transfer_gap_(). */
static selv_status add_gap(flattening *flat, const selv_record *record, size_t base, size_t from) {
    size_t to = record->size;
    for (size_t f = 0; f < record->field_count; f++) {
        if (record->fields[f].offset >= from) to = SELVI_MIN(to, record->fields[f].offset);
    }
    while (from < to) {
        const size_t bits = alignment_of(record) | base | (size_t)flat->element->size;
        const size_t word = selv_gap_word_(from, to, bits);
        const size_t count = word == selv_gap_word_(0, sizeof(uint64_t), bits)
                                 ? SELVI_MIN((to - from) / word, SELV_MAX_SCALARS)
                                 : 1;
        const selvi_run run = {(selv_type)(SELV_TYPE_U8 + selvi_floor_log2(word)), (int32_t)(base + from),
                               (int32_t)count};
        if (SELVI_PUSH(&flat->element->all_runs, run)) return SELV_ERR_MEMORY;
        from += count * word;
    }
    return SELV_OK;
}

static selv_status flatten(flattening *flat, const selv_record *record, size_t base, int depth);

static selv_status add_nested(flattening *flat, const selv_field *field, size_t offset, int depth) {
    if (!field->record)
        return SELVI_INVALID("the field %s has neither a type nor a record",
                             field->name ? field->name : "(unnamed)");
    selv_status status = check_record(field->record, depth);
    if (!status && (!field->record->size || field->size % field->record->size))
        status =
            SELVI_INVALID("a field of %zu bytes cannot hold records %s", field->size, field->record->name);
    for (size_t at = 0; !status && at < field->size; at += field->record->size)
        status = flatten(flat, field->record, offset + at, depth);
    return status;
}

static selv_status flatten(flattening *flat, const selv_record *record, size_t base, int depth) {
    selv_status status = add_gap(flat, record, base, 0);
    for (size_t f = 0; !status && f < record->field_count; f++) {
        const selv_field *const field = &record->fields[f];
        if (!field->size || field->size > record->size || field->offset > record->size - field->size)
            return SELVI_INVALID("the field %zu of %s does not lie within its %zu bytes", f, record->name,
                                 record->size);
        flat->path[depth] = field->name;
        status = field->type == SELV_TYPE_RECORD ? add_nested(flat, field, base + field->offset, depth + 1)
                                                 : add_scalars(flat, field, base + field->offset, depth);
        if (!status) status = add_gap(flat, record, base, field->offset + field->size);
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

/* So far `all_runs` has only the gaps. */
static selv_status add_listed_to_all(selvi_element *element) {
    SELVI_EACH(run, &element->runs) {
        if (SELVI_PUSH(&element->all_runs, *run)) return SELV_ERR_MEMORY;
    }
    if (element->all_runs.at)
        qsort(element->all_runs.at, element->all_runs.count, sizeof(selvi_run), by_offset);
    return SELV_OK;
}

uint64_t selvi_field_hash(const char *designator) {
    uint64_t hash = 0;
    for (size_t n = 0, length = strcspn(designator, ".[ "); n < length; n++)
        hash = selvi_mix(hash, designator[n]);
    return hash;
}

static selv_status name_fields(selvi_element *element, const selv_record *record) {
    for (size_t f = 0; record->by_macro_ && record->size && f < record->field_count; f++) {
        const selv_field *const field = &record->fields[f];
        if (SELVI_PUSH(&element->fields,
                       ((selvi_named_field){selvi_field_hash(field->name), field->offset, field->size})))
            return SELV_ERR_MEMORY;
    }
    return SELV_OK;
}

static selv_status init_vector(selvi_element *element, const selv_record *record, int components) {
    const selv_type type = record->fields[0].type;
    if (components < 1 || components > SELV_MAX_SCALARS || !is_scalar(type))
        return SELVI_INVALID(
            "options->components is %d, but %s has no size, so it is a vector record and needs 1 to %d",
            components, record->name, SELV_MAX_SCALARS);
    element->size = components * selvi_type_size(type);
    return add_run(&(flattening){element, .path = {record->fields[0].name}}, 0,
                   (selvi_run){type, 0, components});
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
        status = flatten(&(flattening){.element = element}, record, 0, 0);
        if (!status) status = join_runs(element);
    }
    if (!status) status = add_listed_to_all(element);
    if (!status) status = name_fields(element, record);
    if (!status) element->identity = identity_of(record, 0);
    return status;
}

selv_status selvi_element_copy(selvi_element *element, const selvi_element *original) {
    *element = (selvi_element){.size = original->size, .identity = original->identity};
    memcpy(element->name, original->name, sizeof element->name);
    const bool failed = SELVI_COPY_LIST(&element->runs, &original->runs) ||
                        SELVI_COPY_LIST(&element->all_runs, &original->all_runs) ||
                        SELVI_COPY_LIST(&element->fields, &original->fields) ||
                        SELVI_COPY_LIST(&element->names, &original->names);
    return failed ? SELV_ERR_MEMORY : SELV_OK;
}

void selvi_element_finish(selvi_element *element) {
    free(element->runs.at);
    free(element->all_runs.at);
    free(element->fields.at);
    free(element->names.at);
}

bool selvi_element_consists_of(const selvi_element *element, selv_type type) {
    const selvi_run first = element->runs.at[0];
    return first.type == type && !first.offset && selvi_run_end(first) == element->size;
}

bool selvi_element_is(const selvi_element *element, const selv_record *record) {
    if (record->size) return element->identity == identity_of(record, 0);
    return record->fields && selvi_element_consists_of(element, record->fields[0].type);
}

bool selvi_element_same(const selvi_element *a, const selvi_element *b) {
    return a->identity == b->identity && a->size == b->size;
}
