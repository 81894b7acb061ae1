! Grids. Every procedure is local unless it says otherwise.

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
        if (.not. fits) status = refuse('selv_grid_create', 'extent, periodic, ranks, first and last differ in length, ' &
            // 'or only one of first and last is given')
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

    ! Give up the handle of a grid. Arrays and plans that were made from it stay valid.
    integer function selv_grid_destroy(grid) result(status)
        type(selv_grid), intent(inout) :: grid
        status = forget(grid%handle, c_grid_destroy(grid%handle))
    end function
