! The tests of t/fortran.F90 on copies between grids, index plans and swarms.

    subroutine copies()
        integer(c_int32_t), target :: source(-1:n(1) + 2, 0:n(2) + 1, 0:n(3) + 1)
        integer(c_int32_t), allocatable :: turned(:, :, :)
        type(selv_grid) :: pencils
        type(selv_array) :: from, to
        type(selv_plan) :: copy
        type(selv_exchange) :: again
        integer :: lo(3), hi(3), i, j, k
        source = labels(0, .false.)
        call must(selv_grid_create(context, extent([3, 1, 2]), pencils, ranks=[1, 1, ranks]))
        call must(selv_grid_query(pencils, lo, hi))
        allocate (turned(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3)))
        call must(selv_grid_array_create(grid, SELV_TYPE_I32, from))
        call must(selv_grid_array_create(pencils, SELV_TYPE_I32, to))
        call must(selv_array_import(from, source(1:n(1), 1:n(2), 1:n(3)), stream))
        call must(selv_array_redistribute(to, from, stream, axes=[3, 1, 2]))
        call must(selv_plan_create_copy(pencils, grid, copy, axes=[3, 1, 2], shift=[0, 1, 0], op=SELV_OP_SUM, &
            periodic=[.false., .false., .false.]))
        call must(selv_exchange_create_copy(copy, [to], [from], again))
        call must(selv_exchange_rebind_copy(again, [to], [from]))
        call must(selv_exchange_run(again, stream))
        call must(selv_array_export(to, turned, stream))
        do concurrent(k=lo(3):hi(3), j=lo(2):hi(2), i=lo(1):hi(1))
            turned(i, j, k) = turned(i, j, k) - sum([j - 1, k - 1, i - 1] * [10, 1000, 10000]) &
                - merge(sum([j - 2, k - 1, i - 1] * [10, 1000, 10000]), 0, j > 1)
        end do
        call expect(all(turned == 0))
        call refused(selv_exchange_rebind_copy(again, [to, to], [from]), SELV_ERR_ARGUMENT, 'differ in length')
        call refused(selv_array_redistribute(to, from, stream, axes=[2, 0, 1]), SELV_ERR_ARGUMENT, 'axes')
        call must(selv_exchange_destroy(again))
        call must(selv_plan_destroy(copy))
        call must(selv_array_release(from))
        call must(selv_array_release(to))
        call must(selv_grid_destroy(pencils))
    end subroutine

    ! A ring of three elements a rank. The places 4 and 5 mirror the last of the rank below and the first of that above.
    subroutine index_plans()
        integer(c_int64_t), target :: line(5)
        type(selv_array) :: array
        type(selv_plan) :: ring
        type(selv_exchange) :: halo
        integer :: way, near(2), ids(3), ghosts(2)
        near = modulo([me - 1, me + 1], ranks)
        ids = 10 * me + [1, 2, 3]
        ghosts = 10 * near + [3, 1]
        call must(selv_array_adopt(context, line, [0], array))
        do way = 1, 4
            line = [ids, 0, 0]
            select case (way)
            case (1)
                call must(selv_plan_create_lists(context, near([2, 1]), [1, 1], [3, 1], near, [1, 1], [4, 5], ring))
            case (2)
                call must(selv_plan_create_owners(context, near, [3, 1], [4, 5], ring))
            case (3)
                call must(selv_plan_create_ids(context, ids, ghosts, ring))
            case default
                call must(selv_plan_create_ids(context, 2_c_int64_t**40 + ids(3:1:-1), 2_c_int64_t**40 + ghosts([2, 1]), &
                    ring, [3, 2, 1], [5, 4]))
            end select
            call must(selv_exchange_create(ring, [array], halo))
            call must(selv_exchange_run(halo, stream))
            call expect(all(line == [ids, ghosts]))
            call must(selv_exchange_destroy(halo))
            call must(selv_plan_destroy(ring))
        end do
        call fails_everywhere(selv_plan_create_lists(context, [me], [1 + min(me, 1)], [1], [me], [1], [4], ring), 'add up')
        call fails_everywhere(selv_plan_create_owners(context, near, ids(:2 + min(me, 1)), [4, 5], ring), 'differ in length')
        call fails_everywhere(selv_plan_create_ids(context, ids, ghosts, ring, ghost_places=ids(:2 + min(me, 1))), 'places')
        call must(selv_array_release(array))
    end subroutine

    ! For a call that only rank 0 has made rightly.
    subroutine fails_everywhere(status, words)
        integer, intent(in) :: status
        character(*), intent(in) :: words
        if (me == 0) call expect(status == SELV_ERR_ARGUMENT)
        if (me > 0) call refused(status, SELV_ERR_ARGUMENT, words)
    end subroutine

    ! Each rank owns one unit of a periodic line, and starts with two particles for the next rank. A particle has a
    ! mass and then a position.
    subroutine swarms()
        type(selv_grid) :: line
        type(selv_array) :: atoms, tags
        type(selv_swarm) :: swarm, none
        type(selv_swarm_info) :: info
        type(selv_plan) :: ghosts
        type(selv_exchange) :: halo
        real(c_double), pointer :: seen(:, :)
        integer :: kept(1)
        call must(selv_grid_create(context, [4 * ranks], line, [.true.]))
        call must(selv_array_create(context, SELV_TYPE_F64, [0], atoms, components=2, layout=SELV_AOS, space=SELV_SPACE_PINNED))
        call must(selv_array_create(context, SELV_TYPE_I32, [2], tags, name='tag'))
        call must(selv_array_pointer(atoms, seen))
        call expect(all(shape(seen) == [2, 0]))
        call must(selv_array_resize(atoms, [2], stream))
        call must(selv_array_import(atoms, [7d0, me + 1.125d0, 8d0, me + 1.5d0], stream))
        call must(selv_array_import(tags, [me, SELV_DROP], stream))
        call fails_everywhere(selv_swarm_create(context, [atoms], none, line, position=2 + me), 'outside 1 to 2')
        call refused(selv_swarm_create(context, [atoms], none, line, 2, lo=[0d0]), SELV_ERR_ARGUMENT, 'lo and hi both')
        call must(selv_swarm_create(context, [atoms, tags], swarm, line, 2, [0d0], [1d0 * ranks]))
        call must(selv_swarm_migrate(swarm, stream))
        call must(selv_swarm_add_ghosts(swarm, 0.25d0, stream))
        call must(selv_swarm_add_ghosts(swarm, 0.25d0, stream, ghosts))
        call must(selv_exchange_create(ghosts, [atoms], halo))
        call must(selv_swarm_renew_ghosts(swarm, 0.25d0, ghosts, [halo], stream))
        call must(selv_exchange_run(halo, stream))
        call must(selv_stream_synchronize(stream))
        call must(selv_swarm_query(swarm, info))
        call must(selv_array_pointer(atoms, seen))
        call expect(info%owned == 2 .and. info%ghosts == 1 .and. info%received == 2 .and. nint(info%hi(1)) == me + 1)
        call expect(all(nint(seen(1, :)) == [7, 8, 7] .and. nint(8 * (seen(2, :) - me)) == [1, 4, 9]))
        call must(selv_exchange_destroy(halo))
        call must(selv_plan_destroy(ghosts))
        call must(selv_swarm_drop_ghosts(swarm))
        call round_trip(swarm)
        call fails_everywhere(selv_swarm_migrate_to(swarm, tags, stream, 1 + me), 'outside 1 to 1')
        call must(selv_swarm_migrate_to(swarm, tags, stream))
        call must(selv_array_export(tags, kept, stream))
        call expect(kept(1) == me)
        call must(selv_swarm_destroy(swarm))
        call must(selv_array_release(atoms))
        call must(selv_array_release(tags))
        call must(selv_grid_destroy(line))
    end subroutine

    subroutine round_trip(swarm)
        type(selv_swarm), intent(in) :: swarm
        character(400) :: folder
        type(selv_file) :: file
        call get_command_argument(1, folder)
        if (selv_file_create(context, trim(folder) // '/swarm.h5', file) == SELV_ERR_UNAVAILABLE) return
        call must(selv_file_write_swarm(file, 'atoms', swarm, stream))
        call must(selv_file_close(file))
        call must(selv_file_open(context, trim(folder) // '/swarm.h5', file))
        call must(selv_file_read_swarm(file, 'atoms', swarm, stream))
        call must(selv_file_close(file))
    end subroutine

    subroutine six_axes()
        integer, parameter :: ghost(6) = [0, 0, 0, 1, 0, 1]
        type(selv_grid) :: space, none
        type(selv_plan) :: upward
        type(selv_array) :: own, made
        type(selv_exchange) :: halo
        real(c_double), target :: f(2, 1, 2, 0:4, 2, 0:3, 2)
        real(c_double), pointer :: g(:, :, :, :, :, :, :)
        integer :: lo(6), hi(6), l, p
        call must(selv_grid_create(context, [2, 1, 2, 3, 2, 2 * ranks], space, periodic=ghost > 0, ranks=[1, 1, 1, 1, 1, ranks]))
        call must(selv_grid_query(space, lo, hi))
        call must(selv_plan_create_halo(space, ghost, upward, offsets=reshape([0, 0, 0, 0, 0, 1, 0, 0, 0, -1, 0, 1], [6, 2])))
        f = 0
        do concurrent(l=1:3, p=1:2)
            f(:, :, :, l, :, p, 2) = l + 10 * (lo(6) - 1 + p)
        end do
        call must(selv_array_adopt(space, f, ghost, own))
        call must(selv_exchange_create(upward, [own], halo))
        call must(selv_exchange_run(halo, stream))
        call must(selv_grid_array_create(space, SELV_TYPE_F64, made, ghost, 2, SELV_AOS, space=SELV_SPACE_PINNED))
        call must(selv_array_copy(made, own, stream))
        call must(selv_stream_synchronize(stream))
        call must(selv_array_pointer(made, g))
        call expect(all(lbound(g) == [1, 1, 1, 1, 0, 1, 0]) .and. all(nint(g(2, :, :, :, :, :, :) - f(:, :, :, :, :, :, 2)) == 0))
        call expect(all(nint(f(2, 1, 2, :, 2, 3, 2)) == [3, 1, 2, 3, 0] + [1, 1, 1, 1, 0] * 10 * (1 + mod(hi(6), 2 * ranks))))
        call expect(all(nint(f(:, :, :, :, :, 0, :)) == 0) .and. all(nint(f(:, :, :, 0, :, 1:2, :)) == 0))
        call refused(selv_grid_create(context, [2, 2, 2, 2, 2, 2, 2], none), SELV_ERR_ARGUMENT, '1 to 6')
        call must(selv_exchange_destroy(halo))
        call must(selv_array_release(own))
        call must(selv_array_release(made))
        call must(selv_plan_destroy(upward))
        call must(selv_grid_destroy(space))
    end subroutine
