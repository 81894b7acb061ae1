! The tests of t/fortran.F90 on single arrays.

    subroutine transfers()
        real(c_double) :: values(2, -1:n(1) + 2, 0:n(2) + 1, 0:n(3) + 1), sums(2), least, one
        real(c_double) :: owned(n(1), n(2), n(3))
        integer(c_int64_t) :: most
        integer(c_int32_t), pointer :: shared(:)
        type(selv_array) :: array, counts
        integer :: layout, q
        do layout = SELV_AOS, SELV_AOSOA
            call must(selv_grid_array_create(grid, SELV_TYPE_F64, array, [2, 1, 1], 2, layout))
            do q = 1, 2
                values(q, :, :, :) = labels(q, .false.)
            end do
            call must(selv_array_import(array, values(:, 1:n(1), 1:n(2), 1:n(3)), stream))
            call must(selv_array_fill_ghosts(array, stream))
            call must(selv_array_export(array, values, stream, first=[-1, 0, 0], last=n + [2, 1, 1]))
            call expect(all(nint(values(1, :, :, :)) == labels(1, .true.) .and. nint(values(2, :, :, :)) == labels(2, .true.)))
            call must(selv_array_export(array, owned, stream, component=2))
            call must(selv_array_reduce(array, SELV_OP_SUM, sums, stream))
            call expect(nint(sums(2) - sum(owned)) == 0 .and. nint(sums(2) - sums(1)) == product(n))
            call must(selv_array_import(array, -5d0 - me, stream, 1, n, n))
            call must(selv_array_reduce_mpi(array, SELV_OP_MIN, least, stream, component=1))
            call must(selv_array_reduce(array, SELV_OP_MAX, one, stream, 1, n, n))
            call expect(nint(least) == -4 - ranks .and. nint(one) == -5 - me)
            call must(selv_array_zero(array, stream))
            call must(selv_array_reduce(array, SELV_OP_MAX, sums, stream))
            call expect(all(nint(sums) == 0))
            call must(selv_array_release(array))
        end do
        call must(selv_array_create(context, SELV_TYPE_I32, [2], counts, space=SELV_SPACE_PINNED))
        call must(selv_array_import(counts, [me, 1], stream))
        call must(selv_array_reduce_mpi(counts, SELV_OP_MAX, most, stream))
        call must(selv_array_pointer(counts, shared))
        call must(selv_allreduce(shared, SELV_OP_SUM, stream))
        call must(selv_stream_synchronize(stream))
        call expect(most == ranks - 1 .and. all(shared == [ranks * (ranks - 1) / 2, ranks]))
        call must(selv_array_release(counts))
    end subroutine

    subroutine wrong_transfers()
        real(c_double) :: late(n(1), n(2), n(3), 2), flat(2 * product(n)), total
        integer(c_int64_t) :: whole
        type(selv_array) :: array
        late = 1
        flat = 2
        call must(selv_grid_array_create(grid, SELV_TYPE_F64, array, components=2))
        call must(selv_array_import(array, flat, stream))
        call refused(selv_array_import(array, late, stream), SELV_ERR_ARGUMENT, 'with the components first')
        call refused(selv_array_import(array, flat(2:), stream), SELV_ERR_ARGUMENT, 'values needs the shape (2, ')
        call refused(selv_array_import(array, real(flat), stream), SELV_ERR_ARGUMENT, 'the type of values')
        call refused(selv_array_export(array, total, stream, 0, n, n), SELV_ERR_ARGUMENT, 'outside 1 to 2')
        call refused(selv_array_export(array, total, stream, 1, n + 1, n + 1), SELV_ERR_ARGUMENT, 'count from 1')
        call refused(selv_array_export(array, total, stream, 1, first=n), SELV_ERR_ARGUMENT, 'first and last both')
        call refused(selv_array_reduce(array, SELV_OP_SUM, total, stream), SELV_ERR_ARGUMENT, '1 entries for 2 components')
        call refused(selv_array_reduce(array, SELV_OP_SUM, whole, stream, 1), SELV_ERR_ARGUMENT, 'holds reals')
        ! These are MPI_MAX and MPI_SUM in Open MPI.
        call refused(selv_array_reduce_mpi(array, 1, total, stream, 1), SELV_ERR_ARGUMENT, 'Those of MPI')
        call refused(selv_array_redistribute(array, array, stream, op=3), SELV_ERR_ARGUMENT, 'Those of MPI')
        call refused(selv_array_reduce_mpi(array, SELV_OP_SUM, total, stream, 2 + me), SELV_ERR_ARGUMENT, 'outside 1 to 2')
        call must(selv_array_reduce_mpi(array, SELV_OP_SUM, total, stream, 2))
        call expect(nint(total) == 2 * product(extent))
        call must(selv_array_release(array))
    end subroutine

    subroutine members()
        real(c_float), target :: memory(0:4, 3, 2)
        type(selv_strided_member) :: info
        type(selv_array) :: array
        call must(selv_array_adopt(context, memory, [1, 0], array))
        call must(selv_array_query_member(array, info))
        call expect(c_associated(info%data, c_loc(memory)) .and. info%type == SELV_TYPE_F32 .and. info%axes == 2)
        call expect(all(info%extent(:2) == [5, 3] .and. info%stride(:2) == [4, 20] .and. info%ghost(:2) == [1, 0]))
        call expect(info%components == 2 .and. info%component_stride == 60 .and. info%space > 0)
        call must(selv_array_query_member(array, info, component=2))
        call expect(c_associated(info%data, c_loc(memory(0, 1, 2))) .and. info%components == 1)
        call must(selv_array_release(array))
        call must(selv_array_create(context, SELV_TYPE_F32, [4], array, components=2, layout=SELV_AOSOA))
        call refused(selv_array_query_member(array, info), SELV_ERR_UNAVAILABLE, 'AoSoA')
        call must(selv_array_release(array))
    end subroutine

    subroutine count_visits(visits, lo, hi)
        integer, intent(inout) :: visits(0:, 0:)
        integer, intent(in) :: lo(:, :), hi(:, :)
        integer :: b
        do b = 1, size(lo, 2)
            visits(lo(1, b):hi(1, b), lo(2, b):hi(2, b)) = visits(lo(1, b):hi(1, b), lo(2, b):hi(2, b)) + 1
        end do
    end subroutine

    ! Each rank has 5 x 4 cells, and the grid has walls across its second axis.
    subroutine boxes()
        type(selv_grid) :: walled
        type(selv_plan) :: halo
        type(selv_array) :: faces
        integer, allocatable :: lo(:, :), hi(:, :)
        integer :: visits(0:6, 0:6), from(2), to(2), extra
        call must(selv_grid_create(context, [5 * ranks, 4], walled, [.true., .false.], [ranks, 1]))
        call must(selv_plan_create_halo(walled, [1, 1], halo))
        call must(selv_grid_array_create(walled, SELV_TYPE_F32, faces, [1, 1], staggered=[.false., .true.]))
        do extra = 0, 1
            visits = 0
            call must(selv_plan_core(halo, from, to))
            call count_visits(visits, reshape(from, [2, 1]), reshape(to, [2, 1]))
            if (extra == 0) call must(selv_plan_rim(halo, lo, hi))
            if (extra == 1) call must(selv_plan_rim(halo, lo, hi, array=faces))
            call count_visits(visits, lo, hi)
            call expect(all(visits(1:5, 1:4 + extra) == 1) .and. sum(visits) == 5 * (4 + extra))
            visits = 0
            if (extra == 0) call must(selv_plan_boundary(halo, lo, hi))
            if (extra == 1) call must(selv_plan_boundary(halo, lo, hi, array=faces))
            call count_visits(visits, lo, hi)
            call expect(all(visits(:, 0) == 1 .and. visits(:, 5 + extra) == 1) .and. sum(visits) == 14)
        end do
        call must(selv_plan_core(halo, from, to, origin=[11, -3]))
        call expect(all(from == [12, -2] .and. to == [14, -1]))
        call must(selv_array_owned(faces, from, to))
        call expect(all(from == 1 .and. to == 5))
        call must(selv_array_boundary(faces, 2, 1, from, to))
        call expect(all(from == [0, 6] .and. to == 6))
        call refused(selv_array_boundary(faces, 0, 1, from, to), SELV_ERR_ARGUMENT, 'an axis that the array lacks')
        call refused(selv_plan_core(plan, from, to), SELV_ERR_ARGUMENT, 'an entry for each axis')
        call refused(selv_plan_rim(halo, lo, hi, origin=[1]), SELV_ERR_ARGUMENT, 'origin needs')
        call refused(selv_plan_rim(plan, lo, hi, array=faces), SELV_ERR_ARGUMENT, 'not of its grid')
        call must(selv_array_release(faces))
        call must(selv_plan_destroy(halo))
        call must(selv_grid_destroy(walled))
    end subroutine

    subroutine staggering()
        integer(c_int32_t), target :: points(0:n(1) + 2, n(2), n(3), 2), wanted(-1:n(1) + 2, 0:n(2) + 1, 0:n(3) + 1)
        type(selv_array) :: array
        wanted = labels(1, .true.)
        points = 0
        points(1:n(1), :, :, 2) = wanted(1:n(1), 1:n(2), 1:n(3))
        call must(selv_array_adopt(grid, points, [1, 0, 0], array, staggered=[.true., .false., .false.]))
        call must(selv_array_fill_ghosts(array, stream))
        call expect(all(points(:, :, :, 2) == wanted(0:, 1:n(2), 1:n(3)) .and. points(:, :, :, 1) == 0))
        call must(selv_array_release(array))
        call refused(selv_array_adopt(grid, points, [1, 0, 0], array, staggered=[.true.]), SELV_ERR_ARGUMENT, 'as long as ghost')
    end subroutine

    subroutine hints()
        integer(c_size_t), parameter :: bytes = 8 * 8192
        type(selv_strided_member) :: parts(2)
        type(selv_hints) :: found(2)
        type(selv_array) :: array
        integer :: q
        call must(selv_array_create(context, SELV_TYPE_F64, [32768], array, components=2, space=SELV_SPACE_MANAGED, &
            policy=SELV_POLICY_PREFETCH))
        call must(selv_array_use(array, stream))
        call must(selv_array_advise(array, SELV_ADVISE_READ_MOSTLY, SELV_LOCATION_HOST, component=1))
        call must(selv_array_prefetch(array, SELV_LOCATION_HOST, stream, 1, [1], [8192]))
        call must(selv_array_query_member(array, parts(1), 1))
        call must(selv_array_query_member(array, parts(2), 2))
        call must(selv_advise(context, parts(2)%data, bytes, SELV_ADVISE_PREFERRED_LOCATION, SELV_LOCATION_HOST))
        call must(selv_prefetch(parts(2)%data, bytes, SELV_LOCATION_DEVICE, stream))
        call must(selv_stream_synchronize(stream))
        do q = 1, 2
            call must(selv_hints_query(context, parts(q)%data, bytes, found(q)))
        end do
        if (found(1)%active /= 0) then
            call expect(all(found%read_mostly == [1, 0]) .and. found(1)%last_prefetch == SELV_LOCATION_HOST)
            call expect(all(found%preferred_location == [SELV_LOCATION_NONE, SELV_LOCATION_HOST]))
            call expect(found(2)%last_prefetch >= 0)
        end if
        call refused(selv_array_advise(array, 99, SELV_LOCATION_HOST), SELV_ERR_ARGUMENT, 'advice')
        call must(selv_array_release(array))
    end subroutine
