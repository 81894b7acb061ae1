! Copies from the arrays of one grid to those of another. Every procedure is collective unless it says otherwise.

    ! If a list is too long, `op` becomes one with which the call fails on all ranks.
    type(raw_copy) function copy_options(axes, shift, to_ghost, from_ghost, periodic, op, any_extent) result(options)
        integer, intent(in), optional :: axes(:), shift(:), to_ghost(:), from_ghost(:), op
        logical, intent(in), optional :: periodic(:), any_extent
        integer, parameter :: yes = 1, no = 2
        options = raw_copy(0, in_slots(shift), in_slots(to_ghost), in_slots(from_ghost), 0, c_op(op), is_on(any_extent))
        if (present(axes)) options%axes = in_slots(max(axes, 0) - 1)
        if (present(periodic)) options%periodic = in_slots(merge(yes, no, periodic))
        if (max(length_of(axes, 0), length_of(shift, 0), length_of(to_ghost, 0), length_of(from_ghost, 0), &
            length_of(periodic, 0)) > SLOTS) options%op = -SLOTS
    end function

    ! Name the cause after a call with such options.
    subroutine explain_copy(caller, options, op, status)
        character(*), intent(in) :: caller
        type(raw_copy), intent(in) :: options
        integer, intent(in), optional :: op
        integer, intent(inout) :: status
        if (options%op == -SLOTS) status = refuse(caller, TOO_MANY_AXES)
        call explain_op(caller, op, status)
    end subroutine

    ! Create a plan that copies cells from the grid `from` to the grid `to`. The caller destroys it with
    ! selv_plan_destroy. Each list has an entry for each axis.
    !
    ! - `axes(a)` is the source's axis that becomes the target's axis a, counting from 1. Default: the same order.
    ! - `shift` is added to the source's indices to give the target's.
    ! - `to_ghost` is the target's ghost layers that are written too, and `from_ghost` the source's that are read too.
    ! - `periodic` says whether the source repeats along an axis. Default: if its grid is periodic there.
    ! - `op` is SELV_OP_SUM, SELV_OP_MIN or SELV_OP_MAX to combine the source with the target. Default: it replaces it.
    ! - `any_extent` lets the grids differ in extent.
    integer function selv_plan_create_copy(to, from, plan, axes, shift, to_ghost, from_ghost, periodic, op, any_extent) &
            result(status)
        type(selv_grid), intent(in) :: to, from
        type(selv_plan), intent(inout) :: plan
        integer, intent(in), optional :: axes(:), shift(:), to_ghost(:), from_ghost(:), op
        logical, intent(in), optional :: periodic(:), any_extent
        type(raw_copy) :: options
        options = copy_options(axes, shift, to_ghost, from_ghost, periodic, op, any_extent)
        status = c_plan_create_copy(to%handle, from%handle, options, plan%handle)
        call explain_copy('selv_plan_create_copy', options, op, status)
    end function

    ! Copy an array to one of another grid in one call, after the work queued on `stream`, and wait. The optional
    ! arguments are those of selv_plan_create_copy.
    integer function selv_array_redistribute(to, from, stream, axes, shift, to_ghost, from_ghost, periodic, op, any_extent) &
            result(status)
        type(selv_array), intent(in) :: to, from
        type(selv_stream), intent(in) :: stream
        integer, intent(in), optional :: axes(:), shift(:), to_ghost(:), from_ghost(:), op
        logical, intent(in), optional :: periodic(:), any_extent
        type(raw_copy) :: options
        options = copy_options(axes, shift, to_ghost, from_ghost, periodic, op, any_extent)
        status = c_array_redistribute(to%handle, from%handle, options, stream%handle)
        call explain_copy('selv_array_redistribute', options, op, status)
    end function

    ! Create an exchange that copies from(n) to to(n) by a copy plan. The caller destroys it with selv_exchange_destroy.
    integer function selv_exchange_create_copy(plan, to, from, exchange, transport) result(status)
        type(selv_plan), intent(in) :: plan
        type(selv_array), intent(in) :: to(:), from(:)
        type(selv_exchange), intent(inout) :: exchange
        integer, intent(in), optional :: transport
        status = c_exchange_create_copy(plan%handle, to, from, pairs_of(to, from), &
            raw_exchange(transport=or_zero(transport)), exchange%handle)
        if (size(to) /= size(from)) status = refuse('selv_exchange_create_copy', 'to and from differ in length')
    end function

    ! Replace the arrays of such an exchange. Local.
    integer function selv_exchange_rebind_copy(exchange, to, from) result(status)
        type(selv_exchange), intent(in) :: exchange
        type(selv_array), intent(in) :: to(:), from(:)
        status = c_exchange_rebind_copy(exchange%handle, to, from, pairs_of(to, from))
        if (size(to) /= size(from)) status = refuse('selv_exchange_rebind_copy', 'to and from differ in length')
    end function

    ! It is 0 if the lists differ in length, so that the call fails on all ranks.
    pure integer(c_size_t) function pairs_of(to, from)
        type(selv_array), intent(in) :: to(:), from(:)
        pairs_of = merge(size(to), 0, size(to) == size(from))
    end function
