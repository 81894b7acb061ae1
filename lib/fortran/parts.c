/* The calls on one component of a box of cells: import, export, reductions and hints. */
#include "fortran/bridge.h"

#include "container/array.h"

#include <inttypes.h>

/* `part->box` becomes `box`, or NULL. */
static selv_status read_part(const selv_array *array, const selv_fortran_part_ *given, selv_box *box,
                             selv_part *part) {
    *part = (selv_part){.box = given->axes ? box : NULL};
    const selv_status status = selvi_fortran_member(array, given->component, &part->member);
    if (status || !given->axes) return status;
    if (given->axes != array->footprint.axes)
        return SELVI_INVALID("first and last both need an entry for each of the %d axes",
                             array->footprint.axes);
    bool empty = false, inside = true;
    *box = (selv_box){{0}, {0}};
    for (int a = 0; a < given->axes; a++) {
        box->lo[a] = (int64_t)given->first[a] - 1;
        box->hi[a] = given->last[a];
        empty |= box->hi[a] <= box->lo[a];
        inside &= box->lo[a] >= array->stored.lo[a] && box->hi[a] <= array->stored.hi[a];
    }
    return empty || inside
               ? SELV_OK
               : SELVI_INVALID("first and last reach beyond \"%s\", whose owned cells count from 1",
                               array->name);
}

static selv_type type_of(const selv_array *array) {
    return array->element.runs.at->type;
}

static size_t components_of(const selv_array *array, const selv_part *part) {
    return part->member.size / (size_t)selvi_type_size(type_of(array));
}

/* The same number of values in another shape would be scrambled in silence. */
static selv_status check_shape(const selv_array *array, const selv_part *part, int rank,
                               const int64_t *sizes) {
    const selv_box *const box = part->box ? part->box : &array->owned;
    const int axes = array->footprint.axes;
    int64_t wanted[1 + SELV_MAX_AXES] = {(int64_t)components_of(array, part)}, count = *wanted;
    for (int a = 0; a < axes; a++) count *= wanted[1 + a] = SELVI_MAX(box->hi[a] - box->lo[a], 0);
    const int skipped = *wanted == 1 && rank != axes + 1;
    bool fits = rank == axes + 1 - skipped;
    char text[SELVI_BOX_TEXT] = "";
    for (int d = skipped; d <= axes; d++) {
        fits = fits && sizes[d - skipped] == wanted[d];
        selvi_append(text, sizeof text, "%s%" PRId64, *text ? ", " : "", wanted[d]);
    }
    if (fits || (rank <= 1 && (rank ? *sizes : 1) == count)) return SELV_OK;
    return SELVI_INVALID("values needs the shape (%s)%s, or to be one list of %" PRId64, text,
                         *wanted > 1 ? ", with the components first" : "", count);
}

selv_status selv_fortran_transfer_(selv_array *array, const selv_fortran_part_ *given, selv_type type,
                                   int rank, const int64_t *sizes, void *values, int imports,
                                   selv_stream *stream) {
    selv_box box;
    selv_part part;
    selv_status status = read_part(array, given, &box, &part);
    if (!status) status = selvi_array_check_one_box(array);
    if (!status && type != type_of(array))
        status = SELVI_INVALID("\"%s\" does not consist of the type of values", array->name);
    if (!status) status = check_shape(array, &part, rank, sizes);
    if (!status)
        status = imports ? selv_array_import_member(array, part.member, part.box, values, stream)
                         : selv_array_export_member(array, part.member, part.box, values, stream);
    return selvi_name_call(imports ? "selv_array_import" : "selv_array_export", status);
}

static selv_status list_reductions(const selv_array *array, const selv_part *part, selv_op op, selv_type type,
                                   size_t count, selv_reduction **reductions) {
    if (count != components_of(array, part))
        return SELVI_INVALID(
            "results has %zu entries for %zu components; give a list of that length, or a component", count,
            components_of(array, part));
    if (type == SELV_TYPE_I64 && selvi_kind_of(type_of(array)) == SELVI_REAL)
        return SELVI_INVALID("\"%s\" holds reals, so its results are real(c_double)", array->name);
    if (SELVI_NEW(*reductions, count)) return SELV_ERR_MEMORY;
    const size_t size = part->member.size / count;
    for (size_t n = 0; n < count; n++)
        (*reductions)[n] = (selv_reduction){selv_member_at(part->member.offset + n * size, size), op, 0, 0};
    return SELV_OK;
}

selv_status selv_fortran_reduce_(const selv_array *array, const selv_fortran_part_ *given, selv_op op,
                                 selv_type type, void *results, size_t count, int all_ranks,
                                 selv_stream *stream) {
    selv_box box;
    selv_part part;
    selv_reduction *reductions = NULL;
    selv_status status = read_part(array, given, &box, &part);
    if (!status) status = list_reductions(array, &part, op, type, count, &reductions);
    if (!status)
        status = (all_ranks ? selv_array_reduce_mpi : selv_array_reduce)(array, part.box, reductions, count,
                                                                         stream);
    else if (all_ranks)
        status =
            selvi_fortran_fail_everywhere(stream ? stream->context : NULL, "selv_array_reduce_mpi", status);
    for (size_t n = 0; !status && reductions && n < count; n++) {
        if (type == SELV_TYPE_I64)
            ((int64_t *)results)[n] = reductions[n].integer;
        else
            ((double *)results)[n] = reductions[n].real;
    }
    free(reductions);
    return selvi_name_call(all_ranks ? "selv_array_reduce_mpi" : "selv_array_reduce", status);
}

selv_status selv_fortran_array_prefetch_(const selv_array *array, const selv_fortran_part_ *given,
                                         int location, selv_stream *stream) {
    selv_box box;
    selv_part part;
    const selv_status status = read_part(array, given, &box, &part);
    return selvi_name_call("selv_array_prefetch",
                           status ? status : selv_array_prefetch(array, &part, location, stream));
}

selv_status selv_fortran_array_advise_(const selv_array *array, const selv_fortran_part_ *given,
                                       selv_advice advice, int location) {
    selv_box box;
    selv_part part;
    const selv_status status = read_part(array, given, &box, &part);
    return selvi_name_call("selv_array_advise",
                           status ? status : selv_array_advise(array, &part, advice, location));
}
