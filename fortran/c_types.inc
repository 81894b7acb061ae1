! The structs that the module passes to C. Each must match its C struct, member for member.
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

    type, bind(c) :: raw_copy
        integer(c_int) :: axes(SLOTS) = 0
        integer(c_int64_t) :: shift(SLOTS) = 0
        integer(c_int) :: to_ghost(SLOTS) = 0, from_ghost(SLOTS) = 0, periodic(SLOTS) = 0, op = 0, any_extent = 0
    end type

    type, bind(c) :: raw_list
        integer(c_int) :: rank = 0
        integer(c_int64_t) :: count = 0
        type(c_ptr) :: indices = c_null_ptr
        integer(c_int64_t) :: first = 0
    end type

    type, bind(c) :: raw_lists
        type(c_ptr) :: sends = c_null_ptr
        integer(c_size_t) :: send_count = 0
        type(c_ptr) :: receives = c_null_ptr
        integer(c_size_t) :: receive_count = 0
    end type

    type, bind(c) :: raw_owners
        integer(c_int64_t) :: ghost_count = 0
        type(c_ptr) :: ranks = c_null_ptr, indices = c_null_ptr, places = c_null_ptr
        integer(c_int64_t) :: first = 0
    end type

    type, bind(c) :: raw_ids
        integer(c_int64_t) :: owned_count = 0
        type(c_ptr) :: owned = c_null_ptr
        integer(c_int64_t) :: ghost_count = 0
        type(c_ptr) :: ghosts = c_null_ptr, owned_places = c_null_ptr, ghost_places = c_null_ptr
    end type

    ! The rest are those of lib/fortran/bridge.h.
    type, bind(c) :: raw_array
        integer(c_int) :: scalar = 0, components = 0, axes = 0, layout = 0, space = 0, policy = 0, adopts = 0
        integer(c_int) :: ghost(SLOTS) = 0, staggered(SLOTS) = 0
        integer(c_int64_t) :: extent(SLOTS) = 0
        type(c_ptr) :: allocator = c_null_ptr, memory = c_null_ptr
    end type

    type, bind(c) :: raw_part
        integer(c_int) :: component = 0, axes = 0, first(SLOTS) = 0, last(SLOTS) = 0
    end type

    type, bind(c) :: raw_boxes
        integer(c_int) :: axes = 0, count = 0
        integer(c_int64_t) :: first(SLOTS, 2 * SLOTS) = 0, last(SLOTS, 2 * SLOTS) = 0
    end type

    type, bind(c) :: raw_swarm
        type(c_ptr) :: grid = c_null_ptr
        integer(c_int) :: position = 0, drop_outside = 0, transport = 0, corners = 0
        real(c_double) :: lo(SLOTS) = 0, hi(SLOTS) = 0
    end type
