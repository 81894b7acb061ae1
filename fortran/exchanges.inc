! Plans and exchanges.
    integer function selv_plan_create_halo(grid, width, plan, faces_only) result(status)
        type(selv_grid), intent(in) :: grid
        integer, intent(in) :: width(:)
        type(selv_plan), intent(inout) :: plan
        logical, intent(in), optional :: faces_only
        integer(c_int) :: faces
        faces = 0
        if (present(faces_only)) faces = merge(1, 0, faces_only)
        status = c_plan(grid%handle, size(width), per_axis(size(width), width), faces, plan%handle)
    end function

    integer function selv_exchange_create(plan, arrays, exchange, reverse, transport) result(status)
        type(selv_plan), intent(in) :: plan
        type(selv_array), intent(in) :: arrays(:)
        type(selv_exchange), intent(inout) :: exchange
        integer, intent(in), optional :: reverse, transport
        type(raw_exchange) :: options
        options = raw_exchange(c_null_ptr, 0, or_zero(reverse), or_zero(transport))
        status = c_exchange_create(plan%handle, arrays, size(arrays, kind=c_size_t), options, exchange%handle)
    end function

    integer function selv_exchange_rebind(exchange, arrays) result(status)
        type(selv_exchange), intent(in) :: exchange
        type(selv_array), intent(in) :: arrays(:)
        status = c_exchange_rebind(exchange%handle, arrays, size(arrays, kind=c_size_t))
    end function

    integer function selv_exchange_test(exchange, arrived) result(status)
        type(selv_exchange), intent(in) :: exchange
        logical, intent(out) :: arrived
        integer(c_int) :: flag
        flag = 0
        status = c_exchange_test(exchange%handle, flag)
        arrived = flag /= 0
    end function

    integer function selv_exchange_begin(exchange, stream) result(status)
        type(selv_exchange), intent(in) :: exchange
        type(selv_stream), intent(in) :: stream
        status = c_exchange_begin(exchange%handle, stream%handle)
    end function

    integer function selv_exchange_end(exchange, stream) result(status)
        type(selv_exchange), intent(in) :: exchange
        type(selv_stream), intent(in) :: stream
        status = c_exchange_end(exchange%handle, stream%handle)
    end function

    integer function selv_exchange_run(exchange, stream) result(status)
        type(selv_exchange), intent(in) :: exchange
        type(selv_stream), intent(in) :: stream
        status = c_exchange_run(exchange%handle, stream%handle)
    end function

    integer function selv_exchange_tune(exchange, stream) result(status)
        type(selv_exchange), intent(in) :: exchange
        type(selv_stream), intent(in) :: stream
        status = c_exchange_tune(exchange%handle, stream%handle)
    end function

    integer function selv_plan_destroy(plan) result(status)
        type(selv_plan), intent(inout) :: plan
        status = forget(plan%handle, c_plan_destroy(plan%handle))
    end function

    integer function selv_exchange_destroy(exchange) result(status)
        type(selv_exchange), intent(inout) :: exchange
        status = forget(exchange%handle, c_exchange_destroy(exchange%handle))
    end function
