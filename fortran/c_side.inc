! The C functions that the module calls. Each type named raw_* must match its C struct, member for member.
    type, bind(c) :: raw_placement
        integer(c_int) :: device = 0, locality = 0, distance = 0, sharers = 0, idle = 0, poor = 0
        character(kind=c_char) :: pci_id(32) = c_null_char, nic(32) = c_null_char
        character(kind=c_char) :: cpus(256) = c_null_char, reason(512) = c_null_char
    end type

    type, bind(c) :: raw_allocator
        type(c_ptr) :: name = c_null_ptr
        integer(c_int) :: variety = 0, space = 0
        integer(c_size_t) :: limit = 0
        type(c_ptr) :: source = c_null_ptr
    end type

    type, bind(c) :: raw_usage
        type(c_ptr) :: name = c_null_ptr
        integer(c_int) :: variety = 0, space = 0
        integer(c_size_t) :: limit = 0, blocks = 0, live = 0, peak_live = 0, reserved = 0, peak_reserved = 0
        integer(c_int64_t) :: allocations = 0, slab_calls = 0
    end type

    type, bind(c) :: raw_exchange
        type(c_ptr) :: picks = c_null_ptr
        integer(c_size_t) :: pick_count = 0
        integer(c_int) :: reverse = 0, transport = 0, deferred = 0, buffer_self = 0, timed = 0
    end type

    type, bind(c) :: raw_item
        integer(c_int) :: distribution = 0
        type(c_ptr) :: members = c_null_ptr
        integer(c_size_t) :: member_count = 0
    end type

    interface
        type(c_ptr) function c_error_message() bind(c, name="selv_error_message")
            import
        end function
        integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
            import
            type(c_ptr), value :: text
        end function
        integer(c_int) function c_refuse(caller, cause) bind(c, name="selv_fortran_refuse_")
            import
            character(kind=c_char), intent(in) :: caller(*), cause(*)
        end function
        integer(c_int) function c_context(comm, backend, device, context) bind(c, name="selv_fortran_context_")
            import
            type(c_ptr), value :: comm
            character(kind=c_char), intent(in) :: backend(*)
            integer(c_int), value :: device
            type(c_ptr), intent(inout) :: context
        end function
        integer(c_int) function c_grid(context, cart, axes, extent, periodic, ranks, first, last, cart_order, grid) &
                bind(c, name="selv_fortran_grid_")
            import
            type(c_ptr), value :: context, cart
            integer(c_int), value :: axes
            integer(c_int64_t), intent(in) :: extent(*)
            integer(c_int), intent(in) :: periodic(*), ranks(*)
            type(c_ptr), value :: first, last
            integer(c_int), value :: cart_order
            type(c_ptr), intent(inout) :: grid
        end function
        integer(c_int) function c_grid_box(grid, axes, first, last) bind(c, name="selv_fortran_grid_box_")
            import
            type(c_ptr), value :: grid
            integer(c_int), value :: axes
            integer(c_int64_t), intent(out) :: first(*), last(*)
        end function
        integer(c_int) function c_array(context, grid, scalar, components, axes, extent, &
                ghost, layout, space, allocator, name, adopted, array) bind(c, name="selv_fortran_array_")
            import
            type(c_ptr), value :: context, grid
            integer(c_int), value :: scalar, components, axes
            integer(c_int64_t), intent(in) :: extent(*)
            integer(c_int), intent(in) :: ghost(*)
            integer(c_int), value :: layout, space
            type(c_ptr), value :: allocator
            character(kind=c_char), intent(in) :: name(*)
            type(c_ptr), value :: adopted
            type(c_ptr), intent(inout) :: array
        end function
        integer(c_int) function c_pointer(array, scalar, dims, component, start, step, first, last) &
                bind(c, name="selv_fortran_pointer_")
            import
            type(c_ptr), value :: array
            integer(c_int), value :: scalar, dims, component
            type(c_ptr), intent(inout) :: start
            integer(c_int64_t), intent(out) :: step, first(*), last(*)
        end function
        integer(c_int) function c_plan(grid, axes, width, faces_only, plan) bind(c, name="selv_fortran_plan_")
            import
            type(c_ptr), value :: grid
            integer(c_int), value :: axes
            integer(c_int), intent(in) :: width(*)
            integer(c_int), value :: faces_only
            type(c_ptr), intent(inout) :: plan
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
        integer(c_int) function c_free(allocator, memory, stream) bind(c, name="selv_free")
            import
            type(c_ptr), value :: allocator, memory, stream
        end function
        integer(c_int) function c_array_copy(to, from, stream) bind(c, name="selv_array_copy")
            import
            type(c_ptr), value :: to, from, stream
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
        integer(c_int) function c_exchange_begin(exchange, stream) bind(c, name="selv_exchange_begin")
            import
            type(c_ptr), value :: exchange, stream
        end function
        integer(c_int) function c_exchange_end(exchange, stream) bind(c, name="selv_exchange_end")
            import
            type(c_ptr), value :: exchange, stream
        end function
        integer(c_int) function c_exchange_run(exchange, stream) bind(c, name="selv_exchange_run")
            import
            type(c_ptr), value :: exchange, stream
        end function
        integer(c_int) function c_exchange_tune(exchange, stream) bind(c, name="selv_exchange_tune")
            import
            type(c_ptr), value :: exchange, stream
        end function
        integer(c_int) function c_stream_synchronize(handle) bind(c, name="selv_stream_synchronize")
            import
            type(c_ptr), value :: handle
        end function
        integer(c_int) function c_context_destroy(handle) bind(c, name="selv_context_destroy")
            import
            type(c_ptr), value :: handle
        end function
        integer(c_int) function c_stream_destroy(handle) bind(c, name="selv_stream_destroy")
            import
            type(c_ptr), value :: handle
        end function
        integer(c_int) function c_allocator_destroy(handle) bind(c, name="selv_allocator_destroy")
            import
            type(c_ptr), value :: handle
        end function
        integer(c_int) function c_grid_destroy(handle) bind(c, name="selv_grid_destroy")
            import
            type(c_ptr), value :: handle
        end function
        integer(c_int) function c_array_release(handle) bind(c, name="selv_array_release")
            import
            type(c_ptr), value :: handle
        end function
        integer(c_int) function c_plan_destroy(handle) bind(c, name="selv_plan_destroy")
            import
            type(c_ptr), value :: handle
        end function
        integer(c_int) function c_exchange_destroy(handle) bind(c, name="selv_exchange_destroy")
            import
            type(c_ptr), value :: handle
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
        integer(c_int) function c_file_close(handle) bind(c, name="selv_file_close")
            import
            type(c_ptr), value :: handle
        end function
        integer(c_int) function c_file_discard(handle) bind(c, name="selv_file_discard")
            import
            type(c_ptr), value :: handle
        end function
        integer(c_int) function c_file_find(file, name, axes, extent) bind(c, name="selv_fortran_find_")
            import
            type(c_ptr), value :: file
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int), intent(out) :: axes
            integer(c_int64_t), intent(out) :: extent(*)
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
        integer(c_int) function c_vtk_write(path, arrays, n, origin, spacing, numbered, number, stream) &
                bind(c, name="selv_fortran_vtk_")
            import
            character(kind=c_char), intent(in) :: path(*)
            type(selv_array), intent(in) :: arrays(*)
            integer(c_size_t), value :: n
            real(c_double), intent(in) :: origin(*), spacing(*)
            integer(c_int), value :: numbered, number
            type(c_ptr), value :: stream
        end function
    end interface
