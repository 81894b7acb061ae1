/* Contexts, grids, plans and files. */
#include "fortran/bridge.h"

#include "grid/grid.h"
#include "mpi/world.h"

selv_status selv_fortran_refuse_(const char *call, const char *cause) {
    return selvi_name_call(call, SELVI_INVALID("%s", cause));
}

selv_status selvi_fortran_fail_everywhere(const selv_context *context, const char *call, selv_status status) {
    const selvi_failure ours = selvi_failure_of(status);
    const selvi_facts facts = selvi_facts_of(call);
    selvi_world *world = NULL;
    const bool alone = selvi_world_for_collective(context, &world);
    selvi_failure_raise(&ours);
    return selvi_name_call(call, alone ? status : selvi_agree(world, status, &facts));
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
    if (selvi_check_axes("the grid", axes))
        return selvi_fortran_fail_everywhere(context, cart ? "selv_grid_create_cart" : "selv_grid_create",
                                             SELV_ERR_ARGUMENT);
    for (int a = 0; a < axes; a++) {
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

static selv_range range_of(selv_fortran_range_kind_ kind, const selv_plan *plan, const selv_array *array,
                           int axis, int direction) {
    switch (kind) {
    case SELV_FORTRAN_CORE_: return selv_plan_core(plan);
    case SELV_FORTRAN_RIM_: return array ? selv_plan_rim_of(plan, array) : selv_plan_rim(plan);
    case SELV_FORTRAN_BOUNDARY_: return array ? selv_plan_boundary_of(plan, array) : selv_plan_boundary(plan);
    case SELV_FORTRAN_OWNED_CELLS_: return selv_array_owned(array);
    default: return selv_array_boundary(array, SELVI_MAX(axis, 0) - 1, direction);
    }
}

selv_status selv_fortran_range_(const char *call, selv_fortran_range_kind_ kind, const selv_plan *plan,
                                const selv_array *array, int axis, int direction,
                                selv_fortran_boxes_ *boxes) {
    const selv_range range = range_of(kind, plan, array, axis, direction);
    if (range.refusal_) return selv_fortran_refuse_(call, range.refusal_);
    if (!range.axes && kind > SELV_FORTRAN_BOUNDARY_)
        return selv_fortran_refuse_(call, "array has not been created");
    if (!range.axes)
        return selv_fortran_refuse_(call, "plan is not a halo plan, or the array is not of its grid");
    if (range.many_) return selv_fortran_refuse_(call, "the grid has many boxes a rank");
    *boxes = (selv_fortran_boxes_){.axes = range.axes, .count = range.count};
    for (int b = 0; b < range.count; b++) {
        const selv_box *const box = range.boxes ? &range.boxes[b] : &range.box;
        for (int a = 0; a < range.axes; a++) {
            boxes->first[b][a] = box->lo[a] + 1;
            boxes->last[b][a] = box->hi[a];
        }
    }
    return SELV_OK;
}

selv_status selv_fortran_plan_(const selv_grid *grid, int axes, const int *width, int faces_only,
                               const selv_offset *offsets, int offset_axes, int offset_count,
                               selv_plan **plan) {
    selv_halo_options options =
        SELV_HALO(.sides = faces_only ? SELV_SIDES_FACES : 0, .offsets = offset_count ? offsets : NULL,
                  .offset_count = (size_t)offset_count);
    selv_status status = selvi_check_axes("width", axes);
    if (!status && grid && (offset_axes >= 0 || grid->footprint.axes > SELV_LOWER_AXES_))
        status = check_axes(grid, axes);
    if (!status && offset_axes >= 0 && (offset_axes != axes || !offset_count || faces_only))
        status = SELVI_INVALID(
            "offsets needs the shape (%d, n) for n > 0 regions, and cannot go with faces_only", axes);
    if (status)
        return selvi_fortran_fail_everywhere(grid ? grid->own.context : NULL, "selv_plan_create_halo",
                                             status);
    for (int a = 0; a < axes; a++) options.width[a] = width[a];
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
    SELVI_EACH_SPATIAL_AXIS(a) {
        options.origin[a] = origin[a];
        options.spacing[a] = spacing[a];
    }
    return selv_vtk_write(path, arrays, count, &options, stream);
}
