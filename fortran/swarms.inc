! Swarms of particles that migrate between ranks. Every procedure is collective unless it says otherwise. After a call
! that moves particles or changes the ghosts, the arrays' pointers have to be made again.

    ! Create a swarm of equally long arrays of one axis, from selv_array_create. The particle i is the element i of each.
    ! The caller destroys the swarm with selv_swarm_destroy.
    !
    ! - `grid` divides space among the ranks. It is needed for all but selv_swarm_migrate_to.
    ! - `position` is the first of the components of arrays(1) that hold the coordinates. Default: 1.
    ! - `lo` and `hi` are the corners of the grid. Give both or neither. Default: it starts at 0, with cells of size 1.
    ! - `drop_outside` removes particles that leave the grid. Default: they make the migration fail.
    integer function selv_swarm_create(context, arrays, swarm, grid, position, lo, hi, drop_outside, transport) result(status)
        type(selv_context), intent(in) :: context
        type(selv_array), intent(in) :: arrays(:)
        type(selv_swarm), intent(inout) :: swarm
        type(selv_grid), intent(in), optional :: grid
        integer, intent(in), optional :: position, transport
        real(c_double), intent(in), optional :: lo(:), hi(:)
        logical, intent(in), optional :: drop_outside
        type(raw_swarm) :: options
        options = raw_swarm(c_null_ptr, 1, is_on(drop_outside), or_zero(transport), length_of(lo, 0))
        if (present(grid)) options%grid = grid%handle
        if (present(position)) options%position = position
        if (length_of(hi, 0) /= options%corners .or. options%corners > SLOTS) options%corners = -1
        if (options%corners > 0) options%lo(:size(lo)) = lo
        if (options%corners > 0) options%hi(:size(hi)) = hi
        status = c_swarm(context%handle, arrays, size(arrays, kind=c_size_t), options, swarm%handle)
    end function

    ! Send each particle to the rank that owns the cell at its position. The ghosts are dropped.
    integer function selv_swarm_migrate(swarm, stream) result(status)
        type(selv_swarm), intent(in) :: swarm
        type(selv_stream), intent(in) :: stream
        status = c_swarm_migrate(swarm%handle, stream%handle)
    end function

    ! Send each particle to the rank that an array of integers names, or remove it for SELV_DROP. If the array has
    ! several components, `component` says which.
    integer function selv_swarm_migrate_to(swarm, ranks, stream, component) result(status)
        type(selv_swarm), intent(in) :: swarm
        type(selv_array), intent(in) :: ranks
        type(selv_stream), intent(in) :: stream
        integer, intent(in), optional :: component
        type(raw_part) :: part
        part = part_of(component)
        status = c_migrate_to(swarm%handle, ranks%handle, part%component, stream%handle)
    end function

    ! Replace the ghosts with copies of the particles within `distance` of this rank's part of the grid. `plan` receives
    ! a plan whose exchanges update the same ghosts again. The caller destroys that with selv_plan_destroy.
    integer function selv_swarm_add_ghosts(swarm, distance, stream, plan) result(status)
        type(selv_swarm), intent(in) :: swarm
        real(c_double), intent(in) :: distance
        type(selv_stream), intent(in) :: stream
        type(selv_plan), intent(inout), optional :: plan
        status = c_swarm_add_ghosts(swarm%handle, distance, stream%handle, plan)
    end function

    ! Replace the ghosts in the same way, and update their plan and its exchanges in place.
    integer function selv_swarm_renew_ghosts(swarm, distance, plan, exchanges, stream) result(status)
        type(selv_swarm), intent(in) :: swarm
        real(c_double), intent(in) :: distance
        type(selv_plan), intent(in) :: plan
        type(selv_exchange), intent(in) :: exchanges(:)
        type(selv_stream), intent(in) :: stream
        status = c_swarm_renew_ghosts(swarm%handle, distance, plan%handle, exchanges, size(exchanges, kind=c_size_t), &
            stream%handle)
    end function

    ! Remove the ghosts. Local.
    integer function selv_swarm_drop_ghosts(swarm) result(status)
        type(selv_swarm), intent(in) :: swarm
        status = c_swarm_drop_ghosts(swarm%handle)
    end function

    ! Report a swarm's counts, and this rank's part of space. Local.
    integer function selv_swarm_query(swarm, info) result(status)
        type(selv_swarm), intent(in) :: swarm
        type(selv_swarm_info), intent(inout) :: info
        status = c_swarm_query(swarm%handle, info)
    end function

    ! Destroy a swarm. Its arrays stay valid. Local.
    integer function selv_swarm_destroy(swarm) result(status)
        type(selv_swarm), intent(inout) :: swarm
        status = forget(swarm%handle, c_swarm_destroy(swarm%handle))
    end function
