! The functions of lib/fortran/bridge.h, which stand in where the C interface has a macro or a struct that varies.
    interface
        integer(c_int) function c_refuse(caller, cause) bind(c, name="selv_fortran_refuse_")
            import
            character(kind=c_char), intent(in) :: caller(*), cause(*)
        end function
        integer(c_int) function c_context(comm, backend, device, context) bind(c, name="selv_fortran_context_")
            import
            type(c_ptr), value :: comm
            character(kind=c_char), intent(in) :: backend(*)
            integer(c_int), value :: device
            type(c_ptr), intent(inout) :: context
        end function
        integer(c_int) function c_grid(context, cart, axes, extent, periodic, ranks, first, last, cart_order, grid) &
                bind(c, name="selv_fortran_grid_")
            import
            type(c_ptr), value :: context, cart
            integer(c_int), value :: axes
            integer(c_int64_t), intent(in) :: extent(*)
            integer(c_int), intent(in) :: periodic(*), ranks(*)
            type(c_ptr), value :: first, last
            integer(c_int), value :: cart_order
            type(c_ptr), intent(inout) :: grid
        end function
        integer(c_int) function c_grid_box(grid, axes, first, last) bind(c, name="selv_fortran_grid_box_")
            import
            type(c_ptr), value :: grid
            integer(c_int), value :: axes
            integer(c_int64_t), intent(out) :: first(*), last(*)
        end function
        integer(c_int) function c_pointer(array, scalar, dims, component, start, step, first, last) &
                bind(c, name="selv_fortran_pointer_")
            import
            type(c_ptr), value :: array
            integer(c_int), value :: scalar, dims, component
            type(c_ptr), intent(inout) :: start
            integer(c_int64_t), intent(out) :: step, first(*), last(*)
        end function
        integer(c_int) function c_file_find(file, name, axes, extent) bind(c, name="selv_fortran_find_")
            import
            type(c_ptr), value :: file
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int), intent(out) :: axes
            integer(c_int64_t), intent(out) :: extent(*)
        end function
        integer(c_int) function c_vtk_write(path, arrays, n, origin, spacing, numbered, number, stream) &
                bind(c, name="selv_fortran_vtk_")
            import
            character(kind=c_char), intent(in) :: path(*)
            type(selv_array), intent(in) :: arrays(*)
            integer(c_size_t), value :: n
            real(c_double), intent(in) :: origin(*), spacing(*)
            integer(c_int), value :: numbered, number
            type(c_ptr), value :: stream
        end function
        integer(c_int) function c_array(context, grid, options, name, array) bind(c, name="selv_fortran_array_")
            import
            type(c_ptr), value :: context, grid
            type(raw_array), intent(in) :: options
            character(kind=c_char), intent(in) :: name(*)
            type(c_ptr), intent(inout) :: array
        end function
        integer(c_int) function c_resize(array, axes, extent, stream) bind(c, name="selv_fortran_resize_")
            import
            type(c_ptr), value :: array, stream
            integer(c_int), value :: axes
            integer(c_int64_t), intent(in) :: extent(*)
        end function
        integer(c_int) function c_member(array, component, info) bind(c, name="selv_fortran_member_")
            import
            type(c_ptr), value :: array
            integer(c_int), value :: component
            type(selv_strided_member), intent(inout) :: info
        end function
        integer(c_int) function c_transfer(array, part, scalar, dims, sizes, values, inward, stream) &
                bind(c, name="selv_fortran_transfer_")
            import
            type(c_ptr), value :: array, values, stream
            type(raw_part), intent(in) :: part
            integer(c_int), value :: scalar, dims, inward
            integer(c_int64_t), intent(in) :: sizes(*)
        end function
        integer(c_int) function c_reduce(array, part, op, scalar, results, n, all_ranks, stream) &
                bind(c, name="selv_fortran_reduce_")
            import
            type(c_ptr), value :: array, results, stream
            type(raw_part), intent(in) :: part
            integer(c_int), value :: op, scalar, all_ranks
            integer(c_size_t), value :: n
        end function
        integer(c_int) function c_array_prefetch(array, part, location, stream) bind(c, name="selv_fortran_array_prefetch_")
            import
            type(c_ptr), value :: array, stream
            type(raw_part), intent(in) :: part
            integer(c_int), value :: location
        end function
        integer(c_int) function c_array_advise(array, part, advice, location) bind(c, name="selv_fortran_array_advise_")
            import
            type(c_ptr), value :: array
            type(raw_part), intent(in) :: part
            integer(c_int), value :: advice, location
        end function
        integer(c_int) function c_plan(grid, axes, width, faces_only, offsets, offset_axes, offset_count, plan) &
                bind(c, name="selv_fortran_plan_")
            import
            type(c_ptr), value :: grid
            integer(c_int), value :: axes, faces_only, offset_axes, offset_count
            integer(c_int), intent(in) :: width(*), offsets(*)
            type(c_ptr), intent(inout) :: plan
        end function
        integer(c_int) function c_range(caller, which, plan, array, axis, direction, boxes) &
                bind(c, name="selv_fortran_range_")
            import
            character(kind=c_char), intent(in) :: caller(*)
            integer(c_int), value :: which, axis, direction
            type(c_ptr), value :: plan, array
            type(raw_boxes), intent(inout) :: boxes
        end function
        integer(c_int) function c_swarm(context, arrays, n, options, swarm) bind(c, name="selv_fortran_swarm_")
            import
            type(c_ptr), value :: context
            type(selv_array), intent(in) :: arrays(*)
            integer(c_size_t), value :: n
            type(raw_swarm), intent(in) :: options
            type(c_ptr), intent(inout) :: swarm
        end function
        integer(c_int) function c_migrate_to(swarm, ranks, component, stream) bind(c, name="selv_fortran_migrate_to_")
            import
            type(c_ptr), value :: swarm, ranks, stream
            integer(c_int), value :: component
        end function
    end interface
