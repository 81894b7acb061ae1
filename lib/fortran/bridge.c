#include "fortran/bridge.h"

#include "container/array.h"
#include "grid/grid.h"

selv_status selv_fortran_refuse_(const char *call, const char *cause) {
    return selvi_name_call(call, SELVI_INVALID("%s", cause));
}

/* Converting a handle is itself an MPI call. */
static MPI_Comm comm_of(const MPI_Fint *comm) {
    return selvi_mpi_running() ? MPI_Comm_f2c(*comm) : MPI_COMM_NULL;
}

selv_status selv_fortran_context_(const MPI_Fint *comm, const char *backend, int device,
                                  selv_context **context) {
    const selv_context_options options = SELV_CONTEXT(.backend = *backend ? backend : NULL, .device = device);
    return comm ? selv_context_create_mpi(comm_of(comm), &options, context)
                : selv_context_create(&options, context);
}

selv_status selv_fortran_grid_(selv_context *context, const MPI_Fint *cart, int axes, const int64_t *extent,
                               const int *periodic, const int *ranks, const int64_t *first,
                               const int64_t *last, selv_order cart_order, selv_grid **grid) {
    selv_box box = {{0}, {0}};
    selv_grid_options options = SELV_GRID(.box = first ? &box : NULL, .cart_order = cart_order);
    for (int a = 0; a < SELVI_MIN(axes, SELV_AXIS_SLOTS); a++) {
        options.extent[a] = extent[a];
        options.periodic[a] = periodic[a];
        options.ranks[a] = ranks[a];
        box.lo[a] = first ? first[a] - 1 : 0;
        box.hi[a] = first ? last[a] : 0;
    }
    return cart ? selv_grid_create_cart(context, comm_of(cart), &options, grid)
                : selv_grid_create(context, &options, grid);
}

static selv_status check_axes(const selv_grid *grid, int axes) {
    if (!grid) return SELVI_GIVEN(grid);
    return axes == grid->footprint.axes
               ? SELV_OK
               : SELVI_INVALID("a list has %d entries, but the grid has %d axes", axes, grid->footprint.axes);
}

selv_status selv_fortran_grid_box_(const selv_grid *grid, int axes, int64_t *first, int64_t *last) {
    const selv_status status = check_axes(grid, axes);
    for (int a = 0; !status && a < axes; a++) {
        first[a] = grid->footprint.global[a] + 1;
        last[a] = grid->footprint.global[a] + grid->footprint.cells[a];
    }
    return selvi_name_call("selv_grid_query", status);
}

static const selv_record *record_of(selv_type type, int components) {
    switch (type) {
    case SELV_TYPE_F32: return components ? &selv_f32_vector_record : &selv_f32_record;
    case SELV_TYPE_F64: return components ? &selv_f64_vector_record : &selv_f64_record;
    case SELV_TYPE_I32: return components ? &selv_i32_vector_record : &selv_i32_record;
    case SELV_TYPE_I64: return components ? &selv_i64_vector_record : &selv_i64_record;
    default: return NULL;
    }
}

selv_status selv_fortran_array_(selv_context *context, const selv_grid *grid, selv_type type, int components,
                                int axes, const int64_t *extent, const int *ghost, selv_layout layout,
                                selv_space space, selv_allocator *allocator, const char *name, void *data,
                                selv_array **array) {
    selv_array_options options =
        SELV_ARRAY(.record = record_of(type, components), .components = components, .axes = axes,
                   .layout = data ? SELV_LAYOUT_DEFAULT : layout, .space = space, .allocator = allocator,
                   .name = *name ? name : NULL);
    if (!options.record)
        return selv_fortran_refuse_("selv_array_create",
                                    "the type is none of SELV_TYPE_F32, _F64, _I32 and _I64");
    selv_buffer buffer = {data,
                          .scalar_stride = components && layout != SELV_AOS ? selvi_type_size(type) : 0};
    const selv_adoption adoption = SELV_ADOPTION(.buffers = &buffer, .count = 1);
    for (int a = 0; a < SELVI_MIN(axes, SELV_AXIS_SLOTS); a++) {
        options.extent[a] = extent[a];
        options.ghost[a] = ghost[a];
        if (data) buffer.scalar_stride *= extent[a] + 2 * (int64_t)ghost[a];
    }
    if (data) options.adopt = &adoption;
    return grid ? selv_grid_array_create(grid, &options, array) : selv_array_create(context, &options, array);
}

/* Checks that the scalars lie evenly, so that one strided list can be given the pointer's bounds. */
static selv_status find_scalars(const selv_array *array, selvi_run run, selvi_slot_column *stored) {
    *stored = selvi_stored_column(&array->storage, 0, run, array->stored.lo);
    int64_t cells = stored->column.stride[0];
    bool even = !selvi_column_is_tiled(&stored->column) && array->storage.slots == 1;
    for (int a = 0; a < array->footprint.axes; a++) {
        even &= stored->column.stride[a] == cells || selvi_box_empty(&array->stored);
        cells *= array->stored.hi[a] - array->stored.lo[a];
    }
    return even ? SELV_OK
                : SELVI_INVALID("\"%s\" is tiled or padded, which a pointer cannot describe", array->name);
}

static selv_status check_pointer(const selv_array *array, selv_type type, int rank, int component) {
    const selvi_run run = *array->element.runs.at;
    const int axes = array->footprint.axes;
    if (array->inner || array->element.runs.count > 1 || run.type != type ||
        selvi_run_end(run) != array->element.size || run.offset)
        return SELVI_INVALID("\"%s\" does not consist of the pointer's type", array->name);
    if (rank == axes + 1 && !component)
        return array->storage.layout == SELV_AOS || run.count == 1
                   ? SELV_OK
                   : SELVI_INVALID("\"%s\" is not AoS, so a pointer reaches one component at a time",
                                   array->name);
    if (rank != axes)
        return SELVI_INVALID("the pointer has the rank %d, but \"%s\" has %d axes", rank, array->name, axes);
    if (component < (run.count > 1) || component > run.count)
        return SELVI_INVALID("component is %d, outside 1 to %d", component, run.count);
    return SELV_OK;
}

selv_status selv_fortran_pointer_(const selv_array *array, selv_type type, int rank, int component,
                                  void **data, int64_t *step, int64_t *first, int64_t *last) {
    selvi_slot_column stored;
    selv_status status = array ? check_pointer(array, type, rank, component) : SELVI_GIVEN(array);
    if (!status)
        status = find_scalars(array, selvi_run_after(*array->element.runs.at, SELVI_MAX(component - 1, 0)),
                              &stored);
    if (status) return selvi_name_call("selv_array_pointer", status);
    const int whole = rank - array->footprint.axes;
    *data = (char *)array->spans->start + stored.offset + stored.column.first * stored.column.lane;
    *step = whole ? 1 : stored.column.stride[0] * stored.column.lane / selvi_type_size(type);
    first[0] = 1;
    last[0] = array->element.runs.at->count;
    for (int a = 0; a < array->footprint.axes; a++) {
        first[whole + a] = array->stored.lo[a] + 1;
        last[whole + a] = array->stored.hi[a];
    }
    return SELV_OK;
}

selv_status selv_fortran_plan_(const selv_grid *grid, int axes, const int *width, int faces_only,
                               selv_plan **plan) {
    selv_halo_options options = SELV_HALO(.sides = faces_only ? SELV_SIDES_FACES : 0);
    for (int a = 0; a < SELVI_MIN(axes, SELV_AXIS_SLOTS); a++) options.width[a] = width[a];
    return selv_plan_create_halo(grid, &options, plan);
}

selv_status selv_fortran_find_(const selv_file *file, const char *name, int *axes, int64_t *extent) {
    selv_item_info item = SELV_INIT(selv_item_info);
    const selv_status status = selv_file_find(file, name, &item);
    *axes = item.axes;
    SELVI_EACH_AXIS(a) extent[a] = item.extent[a];
    return status;
}

selv_status selv_fortran_vtk_(const char *path, selv_array *const *arrays, size_t count, const double *origin,
                              const double *spacing, int numbered, int number, selv_stream *stream) {
    selv_vtk_options options = SELV_VTK(.numbered = numbered, .number = number);
    SELVI_EACH_AXIS(a) {
        options.origin[a] = origin[a];
        options.spacing[a] = spacing[a];
    }
    return selv_vtk_write(path, arrays, count, &options, stream);
}
