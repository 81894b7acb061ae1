! Messages, placement, contexts, streams and allocators.
    pure function text_of(letters) result(text)
        character(kind=c_char), intent(in) :: letters(:)
        character(:), allocatable :: text
        integer :: n
        text = ''
        do n = 1, size(letters)
            if (letters(n) == c_null_char) exit
            text = text // letters(n)
        end do
    end function

    pure function c_text(text)
        character(*), intent(in), optional :: text
        character(:, kind=c_char), allocatable :: c_text
        c_text = c_null_char
        if (present(text)) c_text = trim(text) // c_null_char
    end function

    pure integer(c_int) function or_zero(number)
        integer, intent(in), optional :: number
        or_zero = 0
        if (present(number)) or_zero = number
    end function

    ! A destroyed handle becomes null, which may be destroyed again.
    integer function forget(handle, status)
        type(c_ptr), intent(inout) :: handle
        integer(c_int), intent(in) :: status
        if (status /= SELV_ERR_STATE) handle = c_null_ptr
        forget = status
    end function

    function selv_error_message() result(text)
        character(:), allocatable :: text
        character(kind=c_char), pointer :: letters(:)
        call c_f_pointer(c_error_message(), letters, [c_strlen(c_error_message())])
        text = text_of(letters)
    end function

    subroutine unpack_placement(raw, placement)
        type(raw_placement), intent(in) :: raw
        type(selv_placement), intent(out) :: placement
        placement%device = raw%device
        placement%locality = raw%locality
        placement%sharers = raw%sharers
        placement%pci_id = text_of(raw%pci_id)
        placement%nic = text_of(raw%nic)
        placement%cpus = text_of(raw%cpus)
        placement%reason = text_of(raw%reason)
    end subroutine

    integer function selv_device_choose(placement) result(status)
        type(selv_placement), intent(inout), optional :: placement
        type(raw_placement) :: raw
        status = c_device_choose(c_null_ptr, raw)
        if (status == SELV_OK .and. present(placement)) call unpack_placement(raw, placement)
    end function

    integer function selv_context_placement(context, placement) result(status)
        type(selv_context), intent(in) :: context
        type(selv_placement), intent(inout) :: placement
        type(raw_placement) :: raw
        status = c_context_placement(context%handle, raw)
        if (status == SELV_OK) call unpack_placement(raw, placement)
    end function

    ! `device` counts from 0, as the vendors' do.
    integer function open_context(comm, context, backend, device) result(status)
        type(c_ptr), intent(in) :: comm
        type(selv_context), intent(inout) :: context
        character(*), intent(in), optional :: backend
        integer, intent(in), optional :: device
        integer(c_int) :: chosen
        chosen = or_zero(device)
        if (present(device) .and. chosen >= 0 .and. chosen < huge(chosen)) chosen = chosen + 1
        status = c_context(comm, c_text(backend), chosen, context%handle)
    end function

    integer function selv_context_create(context, backend, device) result(status)
        type(selv_context), intent(inout) :: context
        character(*), intent(in), optional :: backend
        integer, intent(in), optional :: device
        status = open_context(c_null_ptr, context, backend, device)
    end function

    integer function context_on_handle(comm, context, backend, device) result(status)
        integer, intent(in), target :: comm
        type(selv_context), intent(inout) :: context
        character(*), intent(in), optional :: backend
        integer, intent(in), optional :: device
        status = open_context(c_loc(comm), context, backend, device)
    end function

#ifndef SELV_WITHOUT_MPI_F08
    integer function context_on_comm(comm, context, backend, device) result(status)
        type(MPI_Comm), intent(in) :: comm
        type(selv_context), intent(inout) :: context
        character(*), intent(in), optional :: backend
        integer, intent(in), optional :: device
        status = context_on_handle(comm%MPI_VAL, context, backend, device)
    end function
#endif

    type(selv_stream) function selv_context_stream(context) result(stream)
        type(selv_context), intent(in) :: context
        stream%handle = c_context_stream(context%handle)
    end function

    integer function selv_stream_wrap(context, native, stream) result(status)
        type(selv_context), intent(in) :: context
        type(c_ptr), intent(in) :: native
        type(selv_stream), intent(inout) :: stream
        status = c_stream_wrap(context%handle, native, stream%handle)
    end function

    type(c_ptr) function selv_stream_native(stream)
        type(selv_stream), intent(in) :: stream
        selv_stream_native = c_stream_native(stream%handle)
    end function

    integer function selv_stream_synchronize(stream) result(status)
        type(selv_stream), intent(in) :: stream
        status = c_stream_synchronize(stream%handle)
    end function

    type(selv_allocator) function selv_context_allocator(context, space) result(allocator)
        type(selv_context), intent(in) :: context
        integer, intent(in) :: space
        allocator%handle = c_context_allocator(context%handle, or_zero(space))
    end function

    integer function selv_allocator_create(context, allocator, kind, space, limit, name) result(status)
        type(selv_context), intent(in) :: context
        type(selv_allocator), intent(inout) :: allocator
        integer, intent(in), optional :: kind, space
        integer(c_size_t), intent(in), optional :: limit
        character(*), intent(in), optional :: name
        character(:, kind=c_char), allocatable, target :: label
        type(raw_allocator) :: options
        label = c_text(name)
        options = raw_allocator(c_null_ptr, or_zero(kind), or_zero(space), 0)
        if (present(name)) options%name = c_loc(label)
        if (present(limit)) options%limit = limit
        status = c_allocator_create(context%handle, options, allocator%handle)
    end function

    integer function selv_allocator_query(allocator, live, peak_live, reserved) result(status)
        type(selv_allocator), intent(in) :: allocator
        integer(c_size_t), intent(out), optional :: live, peak_live, reserved
        type(raw_usage) :: usage
        status = c_allocator_query(allocator%handle, usage)
        if (present(live)) live = usage%live
        if (present(peak_live)) peak_live = usage%peak_live
        if (present(reserved)) reserved = usage%reserved
    end function

    integer function selv_allocator_trim(allocator, keep) result(status)
        type(selv_allocator), intent(in) :: allocator
        integer(c_size_t), intent(in) :: keep
        status = c_allocator_trim(allocator%handle, keep)
    end function

    integer function selv_alloc(allocator, bytes, block, stream) result(status)
        type(selv_allocator), intent(in) :: allocator
        integer(c_size_t), intent(in) :: bytes
        type(c_ptr), intent(inout) :: block
        type(selv_stream), intent(in), optional :: stream
        type(selv_stream) :: on
        if (present(stream)) on = stream
        status = c_alloc(allocator%handle, bytes, c_null_ptr, on%handle, block)
    end function

    integer function selv_free(allocator, block, stream) result(status)
        type(selv_allocator), intent(in) :: allocator
        type(c_ptr), intent(in) :: block
        type(selv_stream), intent(in), optional :: stream
        type(selv_stream) :: on
        if (present(stream)) on = stream
        status = c_free(allocator%handle, block, on%handle)
    end function

    integer function selv_context_destroy(context) result(status)
        type(selv_context), intent(inout) :: context
        status = forget(context%handle, c_context_destroy(context%handle))
    end function

    integer function selv_stream_destroy(stream) result(status)
        type(selv_stream), intent(inout) :: stream
        status = forget(stream%handle, c_stream_destroy(stream%handle))
    end function

    integer function selv_allocator_destroy(allocator) result(status)
        type(selv_allocator), intent(inout) :: allocator
        status = forget(allocator%handle, c_allocator_destroy(allocator%handle))
    end function
