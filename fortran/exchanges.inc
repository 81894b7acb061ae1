! Halo plans and exchanges. A plan says which ghost cells are filled, and an exchange binds a plan to arrays. Only one
! thread at a time may use an exchange.

    ! Fill all the ghost cells of a grid's array that mirror a cell of the grid, in stream order. The library makes a plan
    ! and an exchange at the first call, and keeps them. Collective.
    integer function selv_array_fill_ghosts(array, stream) result(status)
        type(selv_array), intent(in) :: array
        type(selv_stream), intent(in) :: stream
        status = c_array_fill_ghosts(array%handle, stream%handle)
    end function

    ! Create a plan that fills `width(a)` ghost layers at both ends of each axis a. It fills faces, edges and corners,
    ! unless `faces_only` is true or `offsets` is given. That lists the regions to fill: offsets(a, n) is -1, 0 or 1 if the
    ! region n lies below, level with or above the rank's cells on the axis a. Collective. The caller destroys the plan
    ! with selv_plan_destroy.
    integer function selv_plan_create_halo(grid, width, plan, faces_only, offsets) result(status)
        type(selv_grid), intent(in) :: grid
        integer, intent(in) :: width(:)
        type(selv_plan), intent(inout) :: plan
        logical, intent(in), optional :: faces_only
        integer, intent(in), optional :: offsets(:, :)
        integer(c_int), allocatable :: padded(:, :)
        integer :: sizes(2), n
        sizes = [-1, 0]
        if (present(offsets)) sizes = shape(offsets)
        allocate (padded(SLOTS, sizes(2)))
        do n = 1, sizes(2)
            padded(:, n) = in_slots(offsets(:, n))
        end do
        status = c_plan(grid%handle, size(width), per_axis(size(width), width), is_on(faces_only), padded, sizes(1), &
            sizes(2), plan%handle)
    end function

    ! Create an exchange of `arrays`, which it retains. Collective. The caller destroys it with selv_exchange_destroy.
    !
    ! - `reverse` is SELV_OP_SUM, SELV_OP_MIN or SELV_OP_MAX for a reverse exchange, which accumulates the ghosts into
    !   their owners. Default: a forward exchange, which fills the ghosts.
    ! - `transport` is the transport to other ranks. Default: the environment variable SELV_TRANSPORT if it is set,
    !   otherwise the first usable of peer, direct and staged.
    integer function selv_exchange_create(plan, arrays, exchange, reverse, transport) result(status)
        type(selv_plan), intent(in) :: plan
        type(selv_array), intent(in) :: arrays(:)
        type(selv_exchange), intent(inout) :: exchange
        integer, intent(in), optional :: reverse, transport
        type(raw_exchange) :: options
        options = raw_exchange(c_null_ptr, 0, c_op(reverse), or_zero(transport))
        status = c_exchange_create(plan%handle, arrays, size(arrays, kind=c_size_t), options, exchange%handle)
        call explain_op('selv_exchange_create', reverse, status)
    end function

    ! Replace the arrays of an exchange with others of the same types, shapes and layouts, such as those of the next
    ! time level. Local.
    integer function selv_exchange_rebind(exchange, arrays) result(status)
        type(selv_exchange), intent(in) :: exchange
        type(selv_array), intent(in) :: arrays(:)
        status = c_exchange_rebind(exchange%handle, arrays, size(arrays, kind=c_size_t))
    end function

    ! Let MPI make progress, and set `arrived` to whether selv_exchange_end would return without waiting for a
    ! neighbour. Local.
    integer function selv_exchange_test(exchange, arrived) result(status)
        type(selv_exchange), intent(in) :: exchange
        logical, intent(out) :: arrived
        integer(c_int) :: flag
        flag = 0
        status = c_exchange_test(exchange%handle, flag)
        arrived = flag /= 0
    end function

    ! Start filling the ghosts, after the work already queued on `stream`. Until selv_exchange_end, ghosts may not be
    ! touched, and in a forward exchange owned cells may only be read. Collective over the plan's neighbours.
    integer function selv_exchange_begin(exchange, stream) result(status)
        type(selv_exchange), intent(in) :: exchange
        type(selv_stream), intent(in) :: stream
        status = c_exchange_begin(exchange%handle, stream%handle)
    end function

    ! Wait for the messages, and queue their unpacking on `stream`. Work that is queued there afterwards sees the
    ! result. Collective over the plan's neighbours, which need only have begun.
    integer function selv_exchange_end(exchange, stream) result(status)
        type(selv_exchange), intent(in) :: exchange
        type(selv_stream), intent(in) :: stream
        status = c_exchange_end(exchange%handle, stream%handle)
    end function

    ! Call selv_exchange_begin and then selv_exchange_end. Collective over the plan's neighbours.
    integer function selv_exchange_run(exchange, stream) result(status)
        type(selv_exchange), intent(in) :: exchange
        type(selv_stream), intent(in) :: stream
        status = c_exchange_run(exchange%handle, stream%handle)
    end function

    ! Time each transport that an exchange can use, and keep the fastest. That may fill the ghosts. The call follows the
    ! work queued on `stream`, and waits. Collective.
    integer function selv_exchange_tune(exchange, stream) result(status)
        type(selv_exchange), intent(in) :: exchange
        type(selv_stream), intent(in) :: stream
        status = c_exchange_tune(exchange%handle, stream%handle)
    end function

    ! Give up the handle of a plan. Exchanges that were made from it stay valid. Local.
    integer function selv_plan_destroy(plan) result(status)
        type(selv_plan), intent(inout) :: plan
        status = forget(plan%handle, c_plan_destroy(plan%handle))
    end function

    ! Destroy an exchange, and release its arrays. It is refused between a begin and its end. Collective.
    integer function selv_exchange_destroy(exchange) result(status)
        type(selv_exchange), intent(inout) :: exchange
        status = forget(exchange%handle, c_exchange_destroy(exchange%handle))
    end function
