! The boxes of cells that the program's loops run over. Every procedure is local.
!
! A box goes from `first` to `last` on each axis, and is empty if some `last` is below its `first`. The first owned cell
! has the indices `origin`. Default: 1 on each axis.

    ! Ask the library for boxes, and shift them to the origin.
    integer function find_boxes(caller, which, plan, array, first, last, origin, axis, direction) result(status)
        character(*), intent(in) :: caller
        integer, intent(in) :: which
        type(selv_plan), intent(in) :: plan
        type(selv_array), intent(in), optional :: array
        integer, allocatable, intent(inout) :: first(:, :), last(:, :)
        integer, intent(in), optional :: origin(:), axis, direction
        type(selv_array) :: of
        type(raw_boxes) :: found
        if (present(array)) of = array
        status = c_range(c_text(caller), which, plan%handle, of%handle, or_zero(axis), or_zero(direction), found)
        if (status /= SELV_OK) return
        if (present(origin)) then
            found%first = found%first + spread(in_slots(origin) - 1_c_int64_t, 2, 2 * SLOTS)
            found%last = found%last + spread(in_slots(origin) - 1_c_int64_t, 2, 2 * SLOTS)
        end if
        if (length_of(origin, found%axes) /= found%axes) then
            status = refuse(caller, 'origin needs an entry for each axis')
        else if (max(maxval(abs(found%first)), maxval(abs(found%last))) > huge(first)) then
            status = refuse(caller, 'the indices do not fit default integers')
        else
            first = int(found%first(:found%axes, :found%count))
            last = int(found%last(:found%axes, :found%count))
        end if
    end function

    ! The same for a range that is always one box.
    integer function find_box(caller, which, plan, array, first, last, origin, axis, direction) result(status)
        character(*), intent(in) :: caller
        integer, intent(in) :: which
        type(selv_plan), intent(in) :: plan
        type(selv_array), intent(in) :: array
        integer, intent(inout) :: first(:), last(:)
        integer, intent(in), optional :: origin(:), axis, direction
        integer, allocatable :: firsts(:, :), lasts(:, :)
        status = find_boxes(caller, which, plan, array, firsts, lasts, origin, axis, direction)
        if (status /= SELV_OK) return
        if (size(first) == size(firsts, 1) .and. size(last) == size(firsts, 1)) then
            first = firsts(:, 1)
            last = lasts(:, 1)
        else
            status = refuse(caller, 'first and last need an entry for each axis')
        end if
    end function

    ! The core: the owned cells from which a stencil of the plan's widths reaches no ghost cell.
    integer function selv_plan_core(plan, first, last, origin) result(status)
        type(selv_plan), intent(in) :: plan
        integer, intent(inout) :: first(:), last(:)
        integer, intent(in), optional :: origin(:)
        status = find_box('selv_plan_core', CORE, plan, selv_array(), first, last, origin)
    end function

    ! The rim: the owned cells that are not in the core. The box b goes from first(:, b) to last(:, b). For a staggered
    ! array give `array`, so that the extra points that this rank owns are included.
    integer function selv_plan_rim(plan, first, last, origin, array) result(status)
        type(selv_plan), intent(in) :: plan
        integer, allocatable, intent(inout) :: first(:, :), last(:, :)
        integer, intent(in), optional :: origin(:)
        type(selv_array), intent(in), optional :: array
        status = find_boxes('selv_plan_rim', RIM, plan, array, first, last, origin)
    end function

    ! The ghost cells within the plan's widths that lie outside the grid. The arguments are those of selv_plan_rim.
    integer function selv_plan_boundary(plan, first, last, origin, array) result(status)
        type(selv_plan), intent(in) :: plan
        integer, allocatable, intent(inout) :: first(:, :), last(:, :)
        integer, intent(in), optional :: origin(:)
        type(selv_array), intent(in), optional :: array
        status = find_boxes('selv_plan_boundary', BOUNDARY, plan, array, first, last, origin)
    end function

    ! An array's owned cells. For a swarm's array they include the ghost particles.
    integer function selv_array_owned(array, first, last, origin) result(status)
        type(selv_array), intent(in) :: array
        integer, intent(inout) :: first(:), last(:)
        integer, intent(in), optional :: origin(:)
        status = find_box('selv_array_owned', OWNED_CELLS, selv_plan(), array, first, last, origin)
    end function

    ! An array's ghost cells beyond one edge of its grid. `axis` counts from 1, and `direction` is -1 or 1.
    integer function selv_array_boundary(array, axis, direction, first, last, origin) result(status)
        type(selv_array), intent(in) :: array
        integer, intent(in) :: axis, direction
        integer, intent(inout) :: first(:), last(:)
        integer, intent(in), optional :: origin(:)
        status = find_box('selv_array_boundary', BEYOND_EDGE, selv_plan(), array, first, last, origin, axis, direction)
    end function
