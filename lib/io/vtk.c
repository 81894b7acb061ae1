#include "io/vtk.h"

#include "base/options.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static selv_status read_geometry(selv_vtk_options *options, selvi_facts *facts) {
    uint64_t hash = 0;
    SELVI_EACH_SPATIAL_AXIS(a) {
        if (!isfinite(options->origin[a]) || !isfinite(options->spacing[a]) || options->spacing[a] < 0)
            return SELVI_INVALID("on axis %d, options->origin is %g and options->spacing is %g; both have to "
                                 "be finite, and the spacing positive",
                                 a, options->origin[a], options->spacing[a]);
        if (options->spacing[a] == 0) options->spacing[a] = 1;
        hash = selvi_mix(selvi_mix(hash, (selv_number){.f64 = options->origin[a] + 0.0}.i64),
                         (selv_number){.f64 = options->spacing[a]}.i64);
    }
    selvi_fact_hashed(facts, "options->origin or options->spacing", hash);
    return SELV_OK;
}

selv_status selvi_vtk_open(selvi_vtk *vtk, const selv_vtk_options *options, selv_stream *stream,
                           const char *call) {
    vtk->stream = stream;
    vtk->options = SELVI_OR_DEFAULTS(options);
    vtk->facts = selvi_facts_of(call);
    selv_status status =
        stream ? selvi_world_for_collective(stream->context, &vtk->world) : SELVI_GIVEN(stream);
    if (!status) status = selvi_check_range("options->number", vtk->options.number, SELVI_MAX_INDEX);
    if (!status && vtk->options.number && !vtk->options.numbered)
        return SELVI_INVALID("options gives a number, but not numbered");
    return status ? status : read_geometry(&vtk->options, &vtk->facts);
}

/* The ready-made records have one member, whose name says nothing. */
static bool is_plain_numbers(const selv_array *array) {
    return array->element.names.count == 1 && strncmp(array->element.name, "selv_", strlen("selv_")) == 0 &&
           strcmp(array->name, array->element.name) != 0;
}

selv_status selvi_vtk_add_fields(const selvi_vtk *vtk, selvi_io_members *fields, const selv_array *array,
                                 const char *what) {
    const size_t first = fields->count;
    selv_status status = selvi_array_check_any_boxes(array, vtk->stream, what);
    if (!status) status = selvi_array_check_readable(array, SELV_WHOLE, array->boxes ? NULL : &array->owned);
    if (!status) status = selvi_members_add(fields, array, NULL);
    for (size_t f = first; !status && f < fields->count; f++) {
        selvi_io_member *const field = &fields->at[f];
        if (is_plain_numbers(array))
            status = selvi_member_rename(field, NULL, array->name);
        else if (selvi_members_find(fields, field->name) != field)
            status = selvi_member_rename(field, array->name, field->name);
    }
    return status;
}

/* A path that is too long stays so, and is refused later. */
static void number_path(const char *path, int64_t number, char numbered[PATH_MAX + 1]) {
    const char *const slash = strrchr(path, '/'), *const name = slash ? slash + 1 : path,
                      *const dot = strrchr(name, '.');
    const int stem = (int)SELVI_MIN(
        dot && dot > name && isalpha((unsigned char)dot[1]) ? (size_t)(dot - path) : strlen(path), PATH_MAX);
    snprintf(numbered, PATH_MAX + 1, "%.*s_%06" PRId64 "%s", stem, path, number, path + stem);
}

selv_status selvi_vtk_create(selvi_vtk *vtk, selv_status status, const char *path, const char *type) {
    static const int64_t version[] = {1, 0};
    char numbered[PATH_MAX + 1];
    if (!vtk->world) return status;
    if (path && *path && vtk->options.numbered) {
        number_path(path, vtk->options.number, numbered);
        path = numbered;
    }
    status =
        selvi_still_failed(status, selvi_output_create(&vtk->output, vtk->world, status, path, &vtk->facts));
    if (status) return status;
    status = selvi_output_group(&vtk->output, SELVI_VTK_ROOT);
    if (!status)
        status = selvi_output_attribute(&vtk->output, SELVI_VTK_ROOT, "Version", SELV_TYPE_I64, 2, version);
    if (!status) status = selvi_output_text_attribute(&vtk->output, SELVI_VTK_ROOT, "Type", type);
    return selvi_agree(vtk->world, status, &vtk->facts);
}

selv_status selvi_vtk_write_field(selvi_vtk *vtk, selv_status status, const char *group,
                                  selvi_transfer *transfer, const selvi_io_member *field) {
    const selvi_shape shape = selvi_cell_map_shape(&transfer->map, field->type, field->components);
    char path[SELVI_OBJECT_PATH];
    selvi_dataset dataset;
    snprintf(path, sizeof path, "%s/%s", group, field->name);
    status = selvi_output_dataset(&vtk->output, status, path, &shape, field->components, &dataset);
    if (status) return status;
    status = transfer->run(transfer, field, &dataset);
    if (!status && field->array) status = selvi_array_take_fault(field->array);
    return selvi_agree(vtk->world, status, &vtk->facts);
}

/* The format has had this mark on the group, and VTK's reader looks for it on the dataset. */
selv_status selvi_vtk_mark_vectors(selvi_vtk *vtk, const char *group, const selvi_io_members *fields) {
    char path[SELVI_OBJECT_PATH];
    size_t f = 0;
    while (f < fields->count && fields->at[f].components != 3) f++;
    if (f == fields->count) return SELV_OK;
    snprintf(path, sizeof path, "%s/%s", group, fields->at[f].name);
    selv_status status = selvi_output_text_attribute(&vtk->output, group, "Vectors", fields->at[f].name);
    if (!status) status = selvi_output_text_attribute(&vtk->output, path, "Attribute", "Vectors");
    return selvi_agree(vtk->world, status, &vtk->facts);
}

selv_status selvi_vtk_close(selvi_vtk *vtk, selv_status status) {
    if (!status) status = selvi_output_commit(&vtk->output, SELV_OK, &vtk->facts);
    selvi_output_close(&vtk->output);
    return status;
}
