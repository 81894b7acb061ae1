/* Checks a caller's selv_member against an array's record. */
#include "container/element.h"

#include <string.h>

static const selv_record *const number_records[] = {
    &selv_f32_record,        &selv_f64_record,        &selv_i32_record,        &selv_i64_record,
    &selv_f32_vector_record, &selv_f64_vector_record, &selv_i32_vector_record, &selv_i64_vector_record};

const selv_record *selv_ready_made_record_(selv_type type, int vector) {
    for (size_t r = 0; r < SELVI_LENGTH(number_records); r++) {
        if (number_records[r]->fields->type == type && !number_records[r]->size == !!vector)
            return number_records[r];
    }
    return NULL;
}

static const selv_record *ready_made_record(const char *name) {
    for (size_t r = 0; r < SELVI_LENGTH(number_records); r++) {
        if (strcmp(number_records[r]->name, name) == 0) return number_records[r];
    }
    return NULL;
}

/* Whether the record lists a field that has the member's name and holds its bytes. */
static bool has_field_of(const selvi_element *element, const selv_member *member) {
    const uint64_t name = selvi_field_hash(member->name_);
    SELVI_EACH(field, &element->fields) {
        if (field->name == name && member->offset - field->offset < field->size) return true;
    }
    return false;
}

/*
 * A struct may have several typedef names, and C cannot compare types at run time. So a member of a struct
 * with another name passes if the record has that struct's size, and the same field in the same place. The
 * names in a record that was filled in at run time are free text, so only its size is compared.
 */
static bool belongs_to(const selvi_element *element, const selv_member *member) {
    if (member->record_size_ == (size_t)element->size && strcmp(member->record_, element->name) == 0)
        return true;
    const selv_record *const ready_made = ready_made_record(member->record_);
    if (ready_made)
        return selvi_element_consists_of(element, ready_made->fields->type) &&
               (!ready_made->size || ready_made->size == (size_t)element->size);
    return member->record_size_ == (size_t)element->size &&
           (!element->fields.count || has_field_of(element, member));
}

selv_status selvi_element_member(const selvi_element *element, selv_member *member) {
    const size_t size = (size_t)element->size;
    if (member->record_ && !belongs_to(element, member))
        return SELVI_INVALID("%.60s is a member of %.60s, but the array holds %s%s", member->name_,
                             member->record_, strcmp(member->record_, element->name) ? "" : "another ",
                             element->name);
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
    return SELVI_INVALID("the %zu bytes at offset %zu are not a member that %s lists", member->size,
                         member->offset, element->name);
}

selv_status selvi_element_dense_member(const selvi_element *element, selv_member *member) {
    const selv_status status = selvi_element_member(element, member);
    if (status) return status;
    SELVI_EACH(run, &element->all_runs) {
        const size_t bits = (member->offset | member->size) & (size_t)(selvi_type_size(run->type) - 1);
        if (bits && selvi_run_within(*run, *member).count)
            return SELVI_INVALID("the scalars of this member would not be aligned in an array of it");
    }
    return SELV_OK;
}

selv_type selvi_element_member_type(const selvi_element *element, selv_member member) {
    SELVI_EACH(run, &element->runs) {
        const selvi_run part = selvi_run_within(*run, member);
        if ((size_t)part.count * (size_t)selvi_type_size(part.type) == member.size) return part.type;
    }
    return SELV_TYPE_RECORD;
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
    if (!member.size && element->fields.count > 1)
        return SELVI_INVALID("%s is not given, and %s has several members; name one with SELV_MEMBER()", what,
                             element->name);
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
