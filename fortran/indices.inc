! Index plans, for the ghosts of an unstructured mesh in arrays of one axis. Indices count from 1, and ranks from 0.
! Every procedure is collective, and the caller destroys its plan with selv_plan_destroy.
!
! If the lists do not fit, the library is given a negative count, so that the call fails on all ranks.

    ! Indices as C counts them. One more entry gives an empty list an address.
    pure function from_zero(indices)
        integer, intent(in) :: indices(:)
        integer(c_int64_t) :: from_zero(size(indices) + 1)
        from_zero = [indices - 1_c_int64_t, 0_c_int64_t]
    end function

    ! The lists of some ranks, whose `counts` indices follow each other in `indices`, as from_zero gives them.
    function lists_of(ranks, counts, indices, fit) result(lists)
        integer, intent(in) :: ranks(:), counts(:)
        integer(c_int64_t), intent(in), target :: indices(:)
        logical, intent(inout) :: fit
        type(raw_list) :: lists(size(ranks) + 1)
        integer(c_int64_t) :: start
        integer :: n
        fit = fit .and. size(counts) == size(ranks) .and. all(counts >= 0) .and. sum(int(counts, c_int64_t)) == size(indices) - 1
        lists = raw_list(count=-1)
        start = 1
        do n = 1, merge(size(ranks), 0, fit)
            lists(n) = raw_list(ranks(n), counts(n), c_loc(indices(start)))
            start = start + counts(n)
        end do
    end function

    ! Create an index plan from what this rank sends and receives. It sends `send_counts(n)` elements to the rank
    ! `send_ranks(n)`, and `send_indices` has their indices, for one rank after another. Likewise for its ghosts.
    integer function selv_plan_create_lists(context, send_ranks, send_counts, send_indices, receive_ranks, receive_counts, &
            receive_indices, plan) result(status)
        type(selv_context), intent(in) :: context
        integer, intent(in) :: send_ranks(:), send_counts(:), send_indices(:)
        integer, intent(in) :: receive_ranks(:), receive_counts(:), receive_indices(:)
        type(selv_plan), intent(inout) :: plan
        integer(c_int64_t), allocatable, target :: sent(:), received(:)
        type(raw_list), allocatable, target :: sends(:), receives(:)
        logical :: fit
        fit = .true.
        allocate (sent, source=from_zero(send_indices))
        allocate (received, source=from_zero(receive_indices))
        allocate (sends, source=lists_of(send_ranks, send_counts, sent, fit))
        allocate (receives, source=lists_of(receive_ranks, receive_counts, received, fit))
        status = c_plan_create_lists(context%handle, raw_lists(c_loc(sends), size(send_ranks), c_loc(receives), &
            merge(size(receive_ranks), 1, fit)), plan%handle)
        if (.not. fit) status = refuse('selv_plan_create_lists', 'each rank needs a count, and the counts have to add up to ' &
            // 'the number of indices')
    end function

    ! Create an index plan in which this rank's element `places(g)` mirrors the element `indices(g)` of the rank `ranks(g)`.
    integer function selv_plan_create_owners(context, ranks, indices, places, plan) result(status)
        type(selv_context), intent(in) :: context
        integer, intent(in) :: ranks(:), indices(:), places(:)
        type(selv_plan), intent(inout) :: plan
        integer(c_int), allocatable, target :: owners(:)
        integer(c_int64_t), allocatable, target :: theirs(:), ours(:)
        logical :: fit
        fit = size(indices) == size(ranks) .and. size(places) == size(ranks)
        allocate (owners, source=[ranks, 0])
        allocate (theirs, source=from_zero(indices))
        allocate (ours, source=from_zero(places))
        status = c_plan_create_owners(context%handle, &
            raw_owners(merge(size(ranks), -1, fit), c_loc(owners), c_loc(theirs), c_loc(ours)), plan%handle)
        if (.not. fit) status = refuse('selv_plan_create_owners', 'the lists differ in length')
    end function

    ! selv_plan_create_ids: create an index plan from the global ids of this rank's elements and of its ghosts.
    ! `owned_places` and `ghost_places` are their indices in the arrays. Default: the owned ones from 1, and then the ghosts.
    integer function plan_of_long_ids(context, owned, ghosts, plan, owned_places, ghost_places) result(status)
        type(selv_context), intent(in) :: context
        integer(c_int64_t), intent(in) :: owned(:), ghosts(:)
        type(selv_plan), intent(inout) :: plan
        integer, intent(in), optional :: owned_places(:), ghost_places(:)
        integer(c_int64_t), allocatable, target :: ids(:), owned_at(:), ghosts_at(:)
        type(raw_ids) :: options
        logical :: fit
        fit = length_of(owned_places, size(owned)) == size(owned) .and. length_of(ghost_places, size(ghosts)) == size(ghosts)
        allocate (ids, source=[owned, ghosts, 0_c_int64_t])
        options = raw_ids(merge(size(owned), -1, fit), c_loc(ids), size(ghosts), c_loc(ids(size(owned) + 1)))
        if (present(owned_places)) then
            allocate (owned_at, source=from_zero(owned_places))
            options%owned_places = c_loc(owned_at)
        end if
        if (present(ghost_places)) then
            allocate (ghosts_at, source=from_zero(ghost_places))
            options%ghost_places = c_loc(ghosts_at)
        end if
        status = c_plan_create_ids(context%handle, options, plan%handle)
        if (.not. fit) status = refuse('selv_plan_create_ids', 'a list of places differs in length from its ids')
    end function

    ! selv_plan_create_ids for ids of 32 bits.
    integer function plan_of_short_ids(context, owned, ghosts, plan, owned_places, ghost_places) result(status)
        type(selv_context), intent(in) :: context
        integer(c_int32_t), intent(in) :: owned(:), ghosts(:)
        type(selv_plan), intent(inout) :: plan
        integer, intent(in), optional :: owned_places(:), ghost_places(:)
        status = plan_of_long_ids(context, int(owned, c_int64_t), int(ghosts, c_int64_t), plan, owned_places, ghost_places)
    end function
