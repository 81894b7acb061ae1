! Error messages, GPU placement, contexts, streams and allocators. Every procedure is local unless it says otherwise.

    ! Describe the calling thread's last failure: the call, the argument and the cause.
    function selv_error_message() result(text)
        character(:), allocatable :: text
        character(kind=c_char), pointer :: letters(:)
        call c_f_pointer(c_error_message(), letters, [c_strlen(c_error_message())])
        text = text_of(letters)
    end function

    ! If `status` is a failure, print selv_error_message() and end the program on all ranks.
    subroutine selv_try(status)
        integer, intent(in) :: status
        if (status /= SELV_OK) call c_abort(c_null_ptr, 0)
    end subroutine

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

    ! Choose this process's GPU and make it current. Call it before MPI_Init if the MPI needs the GPU that early.
    ! `placement` receives the choice and its reason.
    integer function selv_device_choose(placement) result(status)
        type(selv_placement), intent(inout), optional :: placement
        type(raw_placement) :: raw
        status = c_device_choose(c_null_ptr, raw)
        if (status == SELV_OK .and. present(placement)) call unpack_placement(raw, placement)
    end function

    ! Report which GPU a context was given, and why.
    integer function selv_context_placement(context, placement) result(status)
        type(selv_context), intent(in) :: context
        type(selv_placement), intent(inout) :: placement
        type(raw_placement) :: raw
        status = c_context_placement(context%handle, raw)
        if (status == SELV_OK) call unpack_placement(raw, placement)
    end function

    ! Create a context, which uses MPI unless `comm` is null. C takes the device's index plus 1, since 0 is its default.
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

    ! Create a context that does not use MPI. The caller destroys it with selv_context_destroy. `backend` is a name such
    ! as 'cuda' or 'cpu'. `device` counts from 0, as in CUDA and HIP.
    integer function selv_context_create(context, backend, device) result(status)
        type(selv_context), intent(inout) :: context
        character(*), intent(in), optional :: backend
        integer, intent(in), optional :: device
        status = open_context(c_null_ptr, context, backend, device)
    end function

    ! selv_context_create_mpi: create a context for the ranks of `comm`, and give each rank a GPU of its node.
    ! Collective. The caller destroys it with selv_context_destroy. `backend` and `device` are as in
    ! selv_context_create.
    integer function context_on_handle(comm, context, backend, device) result(status)
        integer, intent(in), target :: comm
        type(selv_context), intent(inout) :: context
        character(*), intent(in), optional :: backend
        integer, intent(in), optional :: device
        status = open_context(c_loc(comm), context, backend, device)
    end function

#ifndef SELV_WITHOUT_MPI_F08
    ! selv_context_create_mpi for a communicator from `use mpi_f08`.
    integer function context_on_comm(comm, context, backend, device) result(status)
        type(MPI_Comm), intent(in) :: comm
        type(selv_context), intent(inout) :: context
        character(*), intent(in), optional :: backend
        integer, intent(in), optional :: device
        status = context_on_handle(comm%MPI_VAL, context, backend, device)
    end function
#endif

    ! Return the context's own stream. It lasts as long as the context, and must not be destroyed.
    type(selv_stream) function selv_context_stream(context) result(stream)
        type(selv_context), intent(in) :: context
        stream%handle = c_context_stream(context%handle)
    end function

    ! Create another stream. The caller destroys it with selv_stream_destroy.
    integer function selv_stream_create(context, stream) result(status)
        type(selv_context), intent(in) :: context
        type(selv_stream), intent(inout) :: stream
        status = c_stream_create(context%handle, stream%handle)
    end function

    ! Wrap the program's own cudaStream_t or hipStream_t, so that Selvage's work can be queued on it. The caller
    ! destroys the wrapper with selv_stream_destroy, before the native stream.
    integer function selv_stream_wrap(context, native, stream) result(status)
        type(selv_context), intent(in) :: context
        type(c_ptr), intent(in) :: native
        type(selv_stream), intent(inout) :: stream
        status = c_stream_wrap(context%handle, native, stream%handle)
    end function

    ! Return the cudaStream_t or hipStream_t behind a stream, or a null pointer if the back end has no native streams.
    type(c_ptr) function selv_stream_native(stream)
        type(selv_stream), intent(in) :: stream
        selv_stream_native = c_stream_native(stream%handle)
    end function

    ! Wait for the work queued on a stream so far.
    integer function selv_stream_synchronize(stream) result(status)
        type(selv_stream), intent(in) :: stream
        status = c_stream_synchronize(stream%handle)
    end function

    ! Return the context's own pool for a memory space, such as SELV_SPACE_DEVICE. It must not be destroyed.
    type(selv_allocator) function selv_context_allocator(context, space) result(allocator)
        type(selv_context), intent(in) :: context
        integer, intent(in) :: space
        allocator%handle = c_context_allocator(context%handle, or_zero(space))
    end function

    ! Create an allocator in addition to the context's own pools. The caller destroys it with selv_allocator_destroy.
    ! `limit` is the most bytes that it may hold. Default: a pool of device memory, with no limit.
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

    ! Report the bytes of an allocator's live blocks, now and at most, and the bytes that it has reserved.
    integer function selv_allocator_query(allocator, live, peak_live, reserved) result(status)
        type(selv_allocator), intent(in) :: allocator
        integer(c_size_t), intent(out), optional :: live, peak_live, reserved
        type(raw_usage) :: usage
        status = c_allocator_query(allocator%handle, usage)
        if (present(live)) live = usage%live
        if (present(peak_live)) peak_live = usage%peak_live
        if (present(reserved)) reserved = usage%reserved
    end function

    ! Return an allocator's unused memory to the back end, until it holds no more than `keep` bytes or none is unused.
    integer function selv_allocator_trim(allocator, keep) result(status)
        type(selv_allocator), intent(in) :: allocator
        integer(c_size_t), intent(in) :: keep
        status = c_allocator_trim(allocator%handle, keep)
    end function

    ! Allocate a block for work that is queued on `stream` afterwards. Without a stream, anything may use the block at
    ! once. The caller frees it with selv_free.
    integer function selv_alloc(allocator, bytes, block, stream) result(status)
        type(selv_allocator), intent(in) :: allocator
        integer(c_size_t), intent(in) :: bytes
        type(c_ptr), intent(inout) :: block
        type(selv_stream), intent(in), optional :: stream
        type(selv_stream) :: on
        if (present(stream)) on = stream
        status = c_alloc(allocator%handle, bytes, c_null_ptr, on%handle, block)
    end function

    ! Free a block once the work queued on `stream` so far has finished. Without a stream, nothing may be using the
    ! block.
    integer function selv_free(allocator, block, stream) result(status)
        type(selv_allocator), intent(in) :: allocator
        type(c_ptr), intent(in) :: block
        type(selv_stream), intent(in), optional :: stream
        type(selv_stream) :: on
        if (present(stream)) on = stream
        status = c_free(allocator%handle, block, on%handle)
    end function

    ! Wait for a context's streams, and give up the handle. Collective if the context uses MPI.
    integer function selv_context_destroy(context) result(status)
        type(selv_context), intent(inout) :: context
        status = forget(context%handle, c_context_destroy(context%handle))
    end function

    ! Wait for a stream's work, and then destroy the stream.
    integer function selv_stream_destroy(stream) result(status)
        type(selv_stream), intent(inout) :: stream
        status = forget(stream%handle, c_stream_destroy(stream%handle))
    end function

    ! Give up the handle of an allocator. Its memory is returned once its last array has been released.
    integer function selv_allocator_destroy(allocator) result(status)
        type(selv_allocator), intent(inout) :: allocator
        status = forget(allocator%handle, c_allocator_destroy(allocator%handle))
    end function
