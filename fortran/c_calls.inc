! The functions of the C interface that the module calls.
    abstract interface
        integer(c_int) function on_handle(first) bind(c)
            import
            type(c_ptr), value :: first
        end function
        integer(c_int) function on_two_handles(first, second) bind(c)
            import
            type(c_ptr), value :: first, second
        end function
        integer(c_int) function on_three_handles(first, second, third) bind(c)
            import
            type(c_ptr), value :: first, second, third
        end function
    end interface

    procedure(on_handle), bind(c, name="selv_stream_synchronize") :: c_stream_synchronize
    procedure(on_handle), bind(c, name="selv_context_destroy") :: c_context_destroy
    procedure(on_handle), bind(c, name="selv_stream_destroy") :: c_stream_destroy
    procedure(on_handle), bind(c, name="selv_allocator_destroy") :: c_allocator_destroy
    procedure(on_handle), bind(c, name="selv_grid_destroy") :: c_grid_destroy
    procedure(on_handle), bind(c, name="selv_array_release") :: c_array_release
    procedure(on_handle), bind(c, name="selv_plan_destroy") :: c_plan_destroy
    procedure(on_handle), bind(c, name="selv_exchange_destroy") :: c_exchange_destroy
    procedure(on_handle), bind(c, name="selv_file_close") :: c_file_close
    procedure(on_handle), bind(c, name="selv_file_discard") :: c_file_discard
    procedure(on_handle), bind(c, name="selv_context_use_openmp") :: c_context_use_openmp
    procedure(on_handle), bind(c, name="selv_context_use_openacc") :: c_context_use_openacc
    procedure(on_handle), bind(c, name="selv_swarm_drop_ghosts") :: c_swarm_drop_ghosts
    procedure(on_handle), bind(c, name="selv_swarm_destroy") :: c_swarm_destroy
    procedure(on_two_handles), bind(c, name="selv_exchange_begin") :: c_exchange_begin
    procedure(on_two_handles), bind(c, name="selv_exchange_end") :: c_exchange_end
    procedure(on_two_handles), bind(c, name="selv_exchange_run") :: c_exchange_run
    procedure(on_two_handles), bind(c, name="selv_exchange_tune") :: c_exchange_tune
    procedure(on_two_handles), bind(c, name="selv_array_zero") :: c_array_zero
    procedure(on_two_handles), bind(c, name="selv_array_use") :: c_array_use
    procedure(on_two_handles), bind(c, name="selv_array_fill_ghosts") :: c_array_fill_ghosts
    procedure(on_two_handles), bind(c, name="selv_swarm_migrate") :: c_swarm_migrate
    procedure(on_three_handles), bind(c, name="selv_free") :: c_free
    procedure(on_three_handles), bind(c, name="selv_array_copy") :: c_array_copy

    interface
        type(c_ptr) function c_error_message() bind(c, name="selv_error_message")
            import
        end function
        integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
            import
            type(c_ptr), value :: text
        end function
        integer(c_int) function c_device_choose(options, placement) bind(c, name="selv_device_choose")
            import
            type(c_ptr), value :: options
            type(raw_placement), intent(inout) :: placement
        end function
        integer(c_int) function c_context_placement(context, placement) bind(c, name="selv_context_placement")
            import
            type(c_ptr), value :: context
            type(raw_placement), intent(inout) :: placement
        end function
        type(c_ptr) function c_context_stream(context) bind(c, name="selv_context_stream")
            import
            type(c_ptr), value :: context
        end function
        type(c_ptr) function c_context_allocator(context, space) bind(c, name="selv_context_allocator")
            import
            type(c_ptr), value :: context
            integer(c_int), value :: space
        end function
        integer(c_int) function c_stream_wrap(context, native, stream) bind(c, name="selv_stream_wrap")
            import
            type(c_ptr), value :: context, native
            type(c_ptr), intent(inout) :: stream
        end function
        type(c_ptr) function c_stream_native(stream) bind(c, name="selv_stream_native")
            import
            type(c_ptr), value :: stream
        end function
        integer(c_int) function c_allocator_create(context, options, allocator) bind(c, name="selv_allocator_create")
            import
            type(c_ptr), value :: context
            type(raw_allocator), intent(in) :: options
            type(c_ptr), intent(inout) :: allocator
        end function
        integer(c_int) function c_allocator_query(allocator, usage) bind(c, name="selv_allocator_query")
            import
            type(c_ptr), value :: allocator
            type(raw_usage), intent(inout) :: usage
        end function
        integer(c_int) function c_allocator_trim(allocator, keep) bind(c, name="selv_allocator_trim")
            import
            type(c_ptr), value :: allocator
            integer(c_size_t), value :: keep
        end function
        integer(c_int) function c_alloc(allocator, bytes, options, stream, memory) bind(c, name="selv_alloc")
            import
            type(c_ptr), value :: allocator
            integer(c_size_t), value :: bytes
            type(c_ptr), value :: options, stream
            type(c_ptr), intent(inout) :: memory
        end function
        integer(c_int) function c_exchange_create(plan, arrays, n, options, exchange) bind(c, name="selv_exchange_create")
            import
            type(c_ptr), value :: plan
            type(selv_array), intent(in) :: arrays(*)
            integer(c_size_t), value :: n
            type(raw_exchange), intent(in) :: options
            type(c_ptr), intent(inout) :: exchange
        end function
        integer(c_int) function c_exchange_rebind(exchange, arrays, n) bind(c, name="selv_exchange_rebind")
            import
            type(c_ptr), value :: exchange
            type(selv_array), intent(in) :: arrays(*)
            integer(c_size_t), value :: n
        end function
        integer(c_int) function c_exchange_test(exchange, arrived) bind(c, name="selv_exchange_test")
            import
            type(c_ptr), value :: exchange
            integer(c_int), intent(inout) :: arrived
        end function
        integer(c_int) function c_file_create(context, path, file) bind(c, name="selv_file_create")
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), intent(inout) :: file
        end function
        integer(c_int) function c_file_open(context, path, file) bind(c, name="selv_file_open")
            import
            type(c_ptr), value :: context
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), intent(inout) :: file
        end function
        integer(c_int) function c_file_write(file, name, array, options, stream) bind(c, name="selv_file_write")
            import
            type(c_ptr), value :: file, array, stream
            character(kind=c_char), intent(in) :: name(*)
            type(raw_item), intent(in) :: options
        end function
        integer(c_int) function c_file_write_numbers(file, name, scalar, values, n) bind(c, name="selv_file_write_numbers")
            import
            type(c_ptr), value :: file, values
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int), value :: scalar
            integer(c_int64_t), value :: n
        end function
        integer(c_int) function c_file_read(file, name, array, options, stream) bind(c, name="selv_file_read")
            import
            type(c_ptr), value :: file, array, stream
            character(kind=c_char), intent(in) :: name(*)
            type(raw_item), intent(in) :: options
        end function
        integer(c_int) function c_file_read_numbers(file, name, scalar, values, n) bind(c, name="selv_file_read_numbers")
            import
            type(c_ptr), value :: file, values
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int), value :: scalar
            integer(c_int64_t), value :: n
        end function
        integer(c_int) function c_file_write_text(file, name, text) bind(c, name="selv_file_write_text")
            import
            type(c_ptr), value :: file
            character(kind=c_char), intent(in) :: name(*), text(*)
        end function
        integer(c_int) function c_file_read_text(file, name, text, bytes) bind(c, name="selv_file_read_text")
            import
            type(c_ptr), value :: file
            character(kind=c_char), intent(in) :: name(*)
            character(kind=c_char), intent(inout) :: text(*)
            integer(c_size_t), value :: bytes
        end function
        subroutine c_abort(file, line) bind(c, name="selv_abort_")
            import
            type(c_ptr), value :: file
            integer(c_int), value :: line
        end subroutine
        integer(c_int) function c_stream_create(context, stream) bind(c, name="selv_stream_create")
            import
            type(c_ptr), value :: context
            type(c_ptr), intent(inout) :: stream
        end function
        integer(c_int) function c_stream_wrap_openacc(context, queue, stream) bind(c, name="selv_stream_wrap_openacc")
            import
            type(c_ptr), value :: context
            integer(c_int), value :: queue
            type(c_ptr), intent(inout) :: stream
        end function
        integer(c_int) function c_prefetch(start, bytes, location, stream) bind(c, name="selv_prefetch")
            import
            type(c_ptr), value :: start, stream
            integer(c_size_t), value :: bytes
            integer(c_int), value :: location
        end function
        integer(c_int) function c_advise(context, start, bytes, advice, location) bind(c, name="selv_advise")
            import
            type(c_ptr), value :: context, start
            integer(c_size_t), value :: bytes
            integer(c_int), value :: advice, location
        end function
        integer(c_int) function c_hints_query(context, start, bytes, hints) bind(c, name="selv_hints_query")
            import
            type(c_ptr), value :: context, start
            integer(c_size_t), value :: bytes
            type(selv_hints), intent(inout) :: hints
        end function
        integer(c_int) function c_allreduce(values, n, scalar, op, stream) bind(c, name="selv_allreduce")
            import
            type(c_ptr), value :: values, stream
            integer(c_size_t), value :: n
            integer(c_int), value :: scalar, op
        end function
        integer(c_int) function c_plan_create_copy(to, from, options, plan) bind(c, name="selv_plan_create_copy")
            import
            type(c_ptr), value :: to, from
            type(raw_copy), intent(in) :: options
            type(c_ptr), intent(inout) :: plan
        end function
        integer(c_int) function c_exchange_create_copy(plan, to, from, n, options, exchange) &
                bind(c, name="selv_exchange_create_copy")
            import
            type(c_ptr), value :: plan
            type(selv_array), intent(in) :: to(*), from(*)
            integer(c_size_t), value :: n
            type(raw_exchange), intent(in) :: options
            type(c_ptr), intent(inout) :: exchange
        end function
        integer(c_int) function c_exchange_rebind_copy(exchange, to, from, n) bind(c, name="selv_exchange_rebind_copy")
            import
            type(c_ptr), value :: exchange
            type(selv_array), intent(in) :: to(*), from(*)
            integer(c_size_t), value :: n
        end function
        integer(c_int) function c_array_redistribute(to, from, options, stream) bind(c, name="selv_array_redistribute")
            import
            type(c_ptr), value :: to, from, stream
            type(raw_copy), intent(in) :: options
        end function
        integer(c_int) function c_plan_create_lists(context, options, plan) bind(c, name="selv_plan_create_lists")
            import
            type(c_ptr), value :: context
            type(raw_lists), intent(in) :: options
            type(c_ptr), intent(inout) :: plan
        end function
        integer(c_int) function c_plan_create_owners(context, options, plan) bind(c, name="selv_plan_create_owners")
            import
            type(c_ptr), value :: context
            type(raw_owners), intent(in) :: options
            type(c_ptr), intent(inout) :: plan
        end function
        integer(c_int) function c_plan_create_ids(context, options, plan) bind(c, name="selv_plan_create_ids")
            import
            type(c_ptr), value :: context
            type(raw_ids), intent(in) :: options
            type(c_ptr), intent(inout) :: plan
        end function
        integer(c_int) function c_swarm_add_ghosts(swarm, distance, stream, plan) bind(c, name="selv_swarm_add_ghosts")
            import
            type(c_ptr), value :: swarm, stream
            real(c_double), value :: distance
            type(selv_plan), intent(inout), optional :: plan
        end function
        integer(c_int) function c_swarm_renew_ghosts(swarm, distance, plan, exchanges, n, stream) &
                bind(c, name="selv_swarm_renew_ghosts")
            import
            type(c_ptr), value :: swarm, plan, stream
            real(c_double), value :: distance
            type(selv_exchange), intent(in) :: exchanges(*)
            integer(c_size_t), value :: n
        end function
        integer(c_int) function c_swarm_query(swarm, info) bind(c, name="selv_swarm_query")
            import
            type(c_ptr), value :: swarm
            type(selv_swarm_info), intent(inout) :: info
        end function
        integer(c_int) function c_file_write_swarm(file, name, swarm, options, stream) bind(c, name="selv_file_write_swarm")
            import
            type(c_ptr), value :: file, swarm, options, stream
            character(kind=c_char), intent(in) :: name(*)
        end function
        integer(c_int) function c_file_read_swarm(file, name, swarm, options, stream) bind(c, name="selv_file_read_swarm")
            import
            type(c_ptr), value :: file, swarm, options, stream
            character(kind=c_char), intent(in) :: name(*)
        end function
    end interface
