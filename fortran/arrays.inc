! Grids and arrays. Every procedure is local unless it says otherwise.

    ! Convert an optional list with an entry for each axis. An absent list becomes zeros. One of the wrong length
    ! becomes -1s, which the library then refuses.
    pure function per_axis(axes, list)
        integer, intent(in) :: axes
        integer, intent(in), optional :: list(:)
        integer(c_int) :: per_axis(axes)
        per_axis = 0
        if (.not. present(list)) return
        per_axis = -1
        if (size(list) == axes) per_axis = list
    end function

    ! Create a grid of `extent` cells, and divide it among the context's ranks. Collective. The caller destroys it with
    ! selv_grid_destroy. Every list has an entry for each axis.
    !
    ! - `periodic` says which axes wrap around. Default: none.
    ! - `ranks` is the number of ranks along each axis. Default, also for an entry of 0: the library chooses.
    ! - `first` and `last` are the global indices of this rank's first and last cell, for a program that has divided the
    !   grid itself. Give both or neither.
    integer function selv_grid_create(context, extent, grid, periodic, ranks, first, last) result(status)
        type(selv_context), intent(in) :: context
        integer, intent(in) :: extent(:)
        type(selv_grid), intent(inout) :: grid
        logical, intent(in), optional :: periodic(:)
        integer, intent(in), optional :: ranks(:), first(:), last(:)
        integer(c_int64_t), target :: box(size(extent), 2)
        integer(c_int) :: wraps(size(extent))
        type(c_ptr) :: corners(2)
        logical :: fits
        fits = size(extent) > 0 .and. (present(first) .eqv. present(last))
        if (present(periodic)) fits = fits .and. size(periodic) == size(extent)
        if (present(ranks)) fits = fits .and. size(ranks) == size(extent)
        if (fits .and. present(first)) fits = size(first) == size(extent) .and. size(last) == size(extent)
        wraps = 0
        corners = c_null_ptr
        if (fits .and. present(periodic)) wraps = merge(1, 0, periodic)
        if (fits .and. present(first)) then
            box = reshape([first, last], shape(box))
            corners = [c_loc(box(1, 1)), c_loc(box(1, 2))]
        end if
        ! If the lists do not fit, the collective call is still made, with 0 axes, so that it fails on all ranks.
        status = c_grid(context%handle, c_null_ptr, merge(size(extent), 0, fits), int(extent, c_int64_t), wraps, &
            per_axis(size(extent), ranks), corners(1), corners(2), SELV_ORDER_FORTRAN, grid%handle)
        if (.not. fits) status = refuse('selv_grid_create', 'the lists differ in length, or only one of first and last is given')
    end function

    ! selv_grid_create_cart: create a grid of `extent` cells that is divided as the Cartesian communicator `cart` is.
    ! Its dimensions become the axes in the same order, or in reverse if `cart_order` is SELV_ORDER_C. Collective. The
    ! caller destroys the grid with selv_grid_destroy.
    integer function grid_on_handle(context, cart, extent, grid, cart_order) result(status)
        type(selv_context), intent(in) :: context
        integer, intent(in), target :: cart
        integer, intent(in) :: extent(:)
        type(selv_grid), intent(inout) :: grid
        integer, intent(in), optional :: cart_order
        status = c_grid(context%handle, c_loc(cart), size(extent), int(extent, c_int64_t), per_axis(size(extent)), &
            per_axis(size(extent)), c_null_ptr, c_null_ptr, or_zero(cart_order), grid%handle)
    end function

#ifndef SELV_WITHOUT_MPI_F08
    ! selv_grid_create_cart for a communicator from `use mpi_f08`.
    integer function grid_on_comm(context, cart, extent, grid, cart_order) result(status)
        type(selv_context), intent(in) :: context
        type(MPI_Comm), intent(in) :: cart
        integer, intent(in) :: extent(:)
        type(selv_grid), intent(inout) :: grid
        integer, intent(in), optional :: cart_order
        status = grid_on_handle(context, cart%MPI_VAL, extent, grid, cart_order)
    end function
#endif

    ! Set `first` and `last` to the global indices of this rank's first and last cell on each axis.
    integer function selv_grid_query(grid, first, last) result(status)
        type(selv_grid), intent(in) :: grid
        integer, intent(inout) :: first(:), last(:)
        integer(c_int64_t) :: box(size(first), 2)
        status = c_grid_box(grid%handle, merge(size(first), -1, size(first) == size(last)), box(:, 1), box(:, 2))
        if (status /= SELV_OK) return
        if (maxval(box) > huge(first)) then
            status = refuse('selv_grid_query', 'the indices do not fit default integers')
        else
            first = int(box(:, 1))
            last = int(box(:, 2))
        end if
    end function

    ! Set the error message, and return SELV_ERR_ARGUMENT.
    integer function refuse(caller, cause)
        character(*), intent(in) :: caller, cause
        refuse = c_refuse(c_text(caller), c_text(cause))
    end function

    ! Create an array of the grid, or of the context if `grid` is null. `adopted` is the memory to adopt, or null.
    integer function make_array(context, grid, scalar, extent, array, ghost, components, layout, space, allocator, name, &
            adopted) result(status)
        type(c_ptr), intent(in) :: context, grid, adopted
        integer, intent(in) :: scalar
        integer(c_int64_t), intent(in) :: extent(:)
        type(selv_array), intent(inout) :: array
        integer, intent(in), optional :: ghost(:), components, layout, space
        type(selv_allocator), intent(in), optional :: allocator
        character(*), intent(in), optional :: name
        type(selv_allocator) :: source
        if (present(allocator)) source = allocator
        if (any(per_axis(size(extent), ghost) < 0)) then
            status = refuse('selv_array_create', 'ghost needs a count from 0 for each axis')
        else
            status = c_array(context, grid, or_zero(scalar), or_zero(components), size(extent), extent, &
                per_axis(size(extent), ghost), or_zero(layout), or_zero(space), source%handle, c_text(name), adopted, array%handle)
        end if
    end function

    ! Create an array of `extent` cells that belongs to no grid, filled with zeros. It is ready when the call returns.
    ! The caller releases it with selv_array_release.
    !
    ! - `type` is the type of its scalars: SELV_TYPE_F32, SELV_TYPE_F64, SELV_TYPE_I32 or SELV_TYPE_I64.
    ! - `ghost` is the number of ghost layers at each end of each axis. Default: none.
    ! - `components` is the number of scalars in a cell. Default: 1.
    ! - `layout` is SELV_AOS, SELV_SOA or SELV_AOSOA. Default: SELV_SOA.
    ! - `space` is the memory space. Default: that of `allocator` if it is given, otherwise device memory.
    ! - `name` appears in messages and reports.
    integer function selv_array_create(context, type, extent, array, ghost, components, layout, space, allocator, name) &
            result(status)
        type(selv_context), intent(in) :: context
        integer, intent(in) :: type, extent(:)
        type(selv_array), intent(inout) :: array
        integer, intent(in), optional :: ghost(:), components, layout, space
        type(selv_allocator), intent(in), optional :: allocator
        character(*), intent(in), optional :: name
        status = make_array(context%handle, c_null_ptr, type, int(extent, c_int64_t), array, ghost, components, layout, space, &
            allocator, name, c_null_ptr)
    end function

    ! Create an array over this rank's cells of a grid, filled with zeros. The other arguments are those of
    ! selv_array_create. The caller releases it with selv_array_release.
    integer function selv_grid_array_create(grid, type, array, ghost, components, layout, space, allocator, name) result(status)
        type(selv_grid), intent(in) :: grid
        integer, intent(in) :: type
        type(selv_array), intent(inout) :: array
        integer, intent(in), optional :: ghost(:), components, layout, space
        type(selv_allocator), intent(in), optional :: allocator
        character(*), intent(in), optional :: name
        integer :: axes
        axes = 0
        if (present(ghost)) axes = size(ghost)
        if (c_associated(grid%handle)) then
            status = make_array(c_null_ptr, grid%handle, type, spread(0_c_int64_t, 1, axes), array, ghost, components, layout, &
                space, allocator, name, c_null_ptr)
        else
            status = refuse('selv_grid_array_create', 'grid has not been created')
        end if
    end function

    ! The part of selv_array_adopt that all types share. `start` is null if the memory is empty or not contiguous.
    integer function adopt(grid, scalar, start, sizes, ghost, array, layout, name) result(status)
        type(selv_grid), intent(in) :: grid
        integer, intent(in) :: scalar, ghost(:)
        type(c_ptr), intent(in) :: start
        integer(c_int64_t), intent(in) :: sizes(:)
        type(selv_array), intent(inout) :: array
        integer, intent(in), optional :: layout
        character(*), intent(in), optional :: name
        integer :: extra, skipped, components
        extra = size(sizes) - size(ghost)
        skipped = merge(extra, 0, or_zero(layout) == SELV_AOS)
        if (.not. c_associated(grid%handle)) then
            status = refuse('selv_array_adopt', 'grid has not been created')
        else if (.not. c_associated(start)) then
            status = refuse('selv_array_adopt', 'the memory is empty or not contiguous')
        else if (size(ghost) < 1 .or. extra < 0 .or. extra > 1) then
            status = refuse('selv_array_adopt', 'the memory needs a dimension for each entry of ghost, and at most one more')
        else if (or_zero(layout) < 0 .or. or_zero(layout) > SELV_SOA) then
            status = refuse('selv_array_adopt', 'layout is neither SELV_AOS nor SELV_SOA')
        else
            components = extra * int(min(sizes(merge(1, size(sizes), skipped == 1)), int(huge(extra), c_int64_t)))
            status = make_array(c_null_ptr, grid%handle, scalar, sizes(1 + skipped:size(ghost) + skipped) - 2_c_int64_t * ghost, &
                array, ghost, components, layout, name=name, adopted=start)
        end if
    end function

    ! Copy one array to another of the same type and extents, in stream order. They may differ in layout and memory
    ! space. The ghost layers that both have are copied too.
    integer function selv_array_copy(to, from, stream) result(status)
        type(selv_array), intent(in) :: to, from
        type(selv_stream), intent(in) :: stream
        status = c_array_copy(to%handle, from%handle, stream%handle)
    end function

    ! Give up the handle of a grid. Arrays and plans that were made from it stay valid.
    integer function selv_grid_destroy(grid) result(status)
        type(selv_grid), intent(inout) :: grid
        status = forget(grid%handle, c_grid_destroy(grid%handle))
    end function

    ! Give up the handle of an array. The array is destroyed once no exchange uses it any more.
    integer function selv_array_release(array) result(status)
        type(selv_array), intent(inout) :: array
        status = forget(array%handle, c_array_release(array%handle))
    end function
