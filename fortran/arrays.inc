! Arrays. Every procedure is local unless it says otherwise.

    ! The options that all arrays have. `axes` becomes -1, which the library refuses, if a list has another length.
    type(raw_array) function array_options(scalar, axes, ghost, staggered, layout, space) result(options)
        integer, intent(in) :: scalar, axes
        integer, intent(in), optional :: ghost(:), layout, space
        logical, intent(in), optional :: staggered(:)
        options = raw_array(scalar, 0, axes, or_zero(layout), or_zero(space), ghost=in_slots(ghost))
        if (present(staggered)) options%staggered = in_slots(merge(1, 0, staggered))
        if (length_of(ghost, axes) /= axes .or. length_of(staggered, axes) /= axes) options%axes = -1
    end function

    subroutine add_memory_options(options, components, allocator, policy)
        type(raw_array), intent(inout) :: options
        integer, intent(in), optional :: components, policy
        type(selv_allocator), intent(in), optional :: allocator
        options%components = or_zero(components)
        options%policy = or_zero(policy)
        if (present(allocator)) options%allocator = allocator%handle
    end subroutine

    ! Create an array of `extent` cells that belongs to no grid, filled with zeros. It is ready when the call returns.
    ! The caller releases it with selv_array_release.
    !
    ! - `type` is the type of its scalars: SELV_TYPE_F32, SELV_TYPE_F64, SELV_TYPE_I32 or SELV_TYPE_I64.
    ! - `ghost` is the number of ghost layers at each end of each axis. Default: none.
    ! - `components` is the number of scalars in a cell. Default: 1.
    ! - `layout` is SELV_AOS, SELV_SOA or SELV_AOSOA. Default: SELV_SOA.
    ! - `space` is the memory space. Default: that of `allocator` if it is given, otherwise device memory.
    ! - `name` appears in messages and reports.
    ! - `staggered` says on which axes the values lie between the cells, so that n cells have n + 1 points.
    ! - `policy` is a sum of SELV_POLICY_* flags, for managed memory.
    integer function selv_array_create(context, type, extent, array, ghost, components, layout, space, allocator, name, &
            staggered, policy) result(status)
        type(selv_context), intent(in) :: context
        integer, intent(in) :: type, extent(:)
        type(selv_array), intent(inout) :: array
        integer, intent(in), optional :: ghost(:), components, layout, space, policy
        type(selv_allocator), intent(in), optional :: allocator
        character(*), intent(in), optional :: name
        logical, intent(in), optional :: staggered(:)
        type(raw_array) :: options
        options = array_options(type, size(extent), ghost, staggered, layout, space)
        options%extent = in_slots(extent)
        call add_memory_options(options, components, allocator, policy)
        status = c_array(context%handle, c_null_ptr, options, c_text(name), array%handle)
    end function

    ! Create an array over this rank's cells of a grid, filled with zeros. The other arguments are those of
    ! selv_array_create. The caller releases it with selv_array_release.
    integer function selv_grid_array_create(grid, type, array, ghost, components, layout, space, allocator, name, &
            staggered, policy) result(status)
        type(selv_grid), intent(in) :: grid
        integer, intent(in) :: type
        type(selv_array), intent(inout) :: array
        integer, intent(in), optional :: ghost(:), components, layout, space, policy
        type(selv_allocator), intent(in), optional :: allocator
        character(*), intent(in), optional :: name
        logical, intent(in), optional :: staggered(:)
        type(raw_array) :: options
        options = array_options(type, length_of(ghost, length_of(staggered, 0)), ghost, staggered, layout, space)
        call add_memory_options(options, components, allocator, policy)
        if (c_associated(grid%handle)) then
            status = c_array(c_null_ptr, grid%handle, options, c_text(name), array%handle)
        else
            status = refuse('selv_grid_array_create', 'grid has not been created')
        end if
    end function

    ! The part of selv_array_adopt that all types share. `start` is null if the memory is empty or not contiguous.
    integer function adopt(context, grid, start, sizes, given, array, name) result(status)
        type(c_ptr), intent(in) :: context, grid, start
        integer(c_int64_t), intent(in) :: sizes(:)
        type(raw_array), intent(in) :: given
        type(selv_array), intent(inout) :: array
        character(*), intent(in), optional :: name
        type(raw_array) :: options
        integer :: axes, extra, skipped
        options = given
        axes = options%axes
        extra = size(sizes) - axes
        skipped = merge(extra, 0, options%layout == SELV_AOS)
        if (.not. c_associated(grid) .and. .not. c_associated(context)) then
            status = refuse('selv_array_adopt', 'the grid or the context has not been created')
        else if (.not. c_associated(start) .and. all(sizes > 0)) then
            status = refuse('selv_array_adopt', 'the memory is not contiguous')
        else if (axes > SLOTS) then
            status = refuse('selv_array_adopt', TOO_MANY_AXES)
        else if (axes < 1 .or. extra < 0 .or. extra > 1) then
            status = refuse('selv_array_adopt', 'the memory needs a dimension for each entry of ghost, and at most one more. ' &
                // 'If staggered is given, it has to be as long as ghost')
        else if (options%layout < 0 .or. options%layout > SELV_SOA) then
            status = refuse('selv_array_adopt', 'layout is neither SELV_AOS nor SELV_SOA')
        else
            options%components = extra * int(min(sizes(merge(1, size(sizes), skipped == 1)), int(huge(extra), c_int64_t)))
            options%extent(:axes) = sizes(1 + skipped:axes + skipped) - 2_c_int64_t * options%ghost(:axes) &
                - options%staggered(:axes)
            options%adopts = 1
            options%memory = start
            status = c_array(context, grid, options, c_text(name), array%handle)
        end if
    end function

    ! Describe an array's memory as an address, a shape and strides in bytes: all its components, or the one given. It
    ! gives SELV_ERR_UNAVAILABLE if the layout has no such form.
    integer function selv_array_query_member(array, info, component) result(status)
        type(selv_array), intent(in) :: array
        type(selv_strided_member), intent(inout) :: info
        integer, intent(in), optional :: component
        type(raw_part) :: part
        part = part_of(component)
        status = c_member(array%handle, part%component, info)
    end function

    ! Change the extents of an array that belongs to no grid, in stream order. Its pointers have to be made again.
    integer function selv_array_resize(array, extent, stream) result(status)
        type(selv_array), intent(in) :: array
        integer, intent(in) :: extent(:)
        type(selv_stream), intent(in) :: stream
        status = c_resize(array%handle, size(extent), int(extent, c_int64_t), stream%handle)
    end function

    ! Copy one array to another of the same type and extents, in stream order. They may differ in layout and memory
    ! space. The ghost layers that both have are copied too.
    integer function selv_array_copy(to, from, stream) result(status)
        type(selv_array), intent(in) :: to, from
        type(selv_stream), intent(in) :: stream
        status = c_array_copy(to%handle, from%handle, stream%handle)
    end function

    ! Set all of an array to zero, including its ghost cells, in stream order.
    integer function selv_array_zero(array, stream) result(status)
        type(selv_array), intent(in) :: array
        type(selv_stream), intent(in) :: stream
        status = c_array_zero(array%handle, stream%handle)
    end function

    ! Say that the program is about to queue its own work on an array, so that its memory is not reused too early.
    integer function selv_array_use(array, stream) result(status)
        type(selv_array), intent(in) :: array
        type(selv_stream), intent(in) :: stream
        status = c_array_use(array%handle, stream%handle)
    end function

    ! Give up the handle of an array. The array is destroyed once no exchange uses it any more.
    integer function selv_array_release(array) result(status)
        type(selv_array), intent(inout) :: array
        status = forget(array%handle, c_array_release(array%handle))
    end function
