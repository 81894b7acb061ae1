! Prefetch and advice for managed memory. A `location` is SELV_LOCATION_DEVICE, SELV_LOCATION_HOST or the index of a
! device. Every procedure is local.

    ! Migrate a managed array to `location`, in stream order: all of it, or one component of the cells from `first` to
    ! `last`.
    integer function selv_array_prefetch(array, location, stream, component, first, last) result(status)
        type(selv_array), intent(in) :: array
        integer, intent(in) :: location
        type(selv_stream), intent(in) :: stream
        integer, intent(in), optional :: component, first(:), last(:)
        status = c_array_prefetch(array%handle, part_of(component, first, last), location, stream%handle)
    end function

    ! Give advice, such as SELV_ADVISE_READ_MOSTLY, on a managed array or on such a part of it.
    integer function selv_array_advise(array, advice, location, component, first, last) result(status)
        type(selv_array), intent(in) :: array
        integer, intent(in) :: advice, location
        integer, intent(in), optional :: component, first(:), last(:)
        status = c_array_advise(array%handle, part_of(component, first, last), advice, location)
    end function

    ! Migrate a range of a managed block to `location`, in stream order.
    integer function selv_prefetch(start, bytes, location, stream) result(status)
        type(c_ptr), intent(in) :: start
        integer(c_size_t), intent(in) :: bytes
        integer, intent(in) :: location
        type(selv_stream), intent(in) :: stream
        status = c_prefetch(start, bytes, location, stream%handle)
    end function

    ! Give advice on a range of a managed block.
    integer function selv_advise(context, start, bytes, advice, location) result(status)
        type(selv_context), intent(in) :: context
        type(c_ptr), intent(in) :: start
        integer(c_size_t), intent(in) :: bytes
        integer, intent(in) :: advice, location
        status = c_advise(context%handle, start, bytes, advice, location)
    end function

    ! Read back the hints that hold for a range of a managed block.
    integer function selv_hints_query(context, start, bytes, hints) result(status)
        type(selv_context), intent(in) :: context
        type(c_ptr), intent(in) :: start
        integer(c_size_t), intent(in) :: bytes
        type(selv_hints), intent(inout) :: hints
        status = c_hints_query(context%handle, start, bytes, hints)
    end function
