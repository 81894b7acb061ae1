! Sharing a GPU with the program's OpenMP target or OpenACC directives. Every procedure is local.

    ! Make the context's GPU the default device of OpenMP, or the host if the context has no GPU.
    integer function selv_context_use_openmp(context) result(status)
        type(selv_context), intent(in) :: context
        status = c_context_use_openmp(context%handle)
    end function

    ! Make the context's GPU the current device of OpenACC, or the host if the context has no GPU.
    integer function selv_context_use_openacc(context) result(status)
        type(selv_context), intent(in) :: context
        status = c_context_use_openacc(context%handle)
    end function

    ! Create a stream that is the same as the queue of `async(queue)`. It includes selv_context_use_openacc. The caller
    ! destroys the stream with selv_stream_destroy.
    integer function selv_stream_wrap_openacc(context, queue, stream) result(status)
        type(selv_context), intent(in) :: context
        integer, intent(in) :: queue
        type(selv_stream), intent(inout) :: stream
        status = c_stream_wrap_openacc(context%handle, queue, stream%handle)
    end function
