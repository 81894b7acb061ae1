! The Fortran module, on a 12 x 6 x 4 periodic grid.
program fortran
    use, intrinsic :: iso_c_binding
#ifndef SELV_WITHOUT_MPI_F08
    use mpi_f08
#elif !defined(WITHOUT_MPI_MODULE)
    use mpi
#endif
    use selvage
    implicit none
#ifdef WITHOUT_MPI_MODULE
    include 'mpif.h'
#endif
#ifdef SELV_WITHOUT_MPI_F08
#define COMM integer
#else
#define COMM type(MPI_Comm)
#endif
    integer, parameter :: extent(3) = [12, 6, 4]
    type(selv_context) :: context
    type(selv_stream) :: stream
    type(selv_grid) :: grid
    type(selv_plan) :: plan
    type(selv_placement) :: early
    integer :: me, ranks, error, first(3), last(3), n(3)
    logical :: good

    call must(selv_device_choose(early))
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, me, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    call must(selv_context_create_mpi(MPI_COMM_WORLD, context))
    stream = selv_context_stream(context)
    call must(selv_grid_create(context, extent, grid, periodic=[.true., .true., .true.]))
    call must(selv_grid_query(grid, first, last))
    call must(selv_plan_create_halo(grid, [2, 1, 1], plan))
    n = last - first + 1
    good = .true.
    call placement()
    call report('a rank keeps the device that it chose before MPI_Init')
    call allocators()
    call report('an allocator serves blocks, counts them and keeps its limit')
    call pointers()
    call report('pointers have the bounds of the ghosts, and reach each component in AoS and SoA through a device exchange')
    call adoption()
    call report('adopted arrays, with components first or last, get their ghosts and fold them back')
    call decompositions()
    call report('grids follow a Cartesian communicator or the ranks'' own boxes')
    call checkpoints()
    call report('arrays, numbers and texts come back from a checkpoint, unless the build has no HDF5 and says so')
    call mistakes()
    call report('mistakes are refused with a message')
    call transfers()
    call report('in every layout, values are imported, get their ghosts in one call, and are exported and reduced')
    call wrong_transfers()
    call report('values of another shape or type, and a box outside the array, are refused, on all ranks for a reduction')
    call members()
    call report('a member is an address and strides, unless the layout is tiled')
    call boxes()
    call report('core and rim cover the owned cells once, and the boundary lies beyond the edge, for staggered arrays too')
    call staggering()
    call report('adopted staggered arrays get their shared points')
    call hints()
    call report('prefetch and advice reach a managed array and a block')
    call copies()
    call report('a copy between grids transposes, shifts and adds')
    call index_plans()
    call report('plans from lists, owners and ids fill the same ghosts, and lists that do not fit fail on all ranks')
    call swarms()
    call report('particles migrate by position and by rank, have ghosts, and come back from a checkpoint')
    call six_axes()
    call report('arrays of six axes are adopted and pointed to, and get the ghosts of listed offsets; seven are refused')
    call must(selv_plan_destroy(plan))
    call must(selv_grid_destroy(grid))
    call must(selv_context_destroy(context))
    call must(selv_context_destroy(context))
    if (me == 0) print '(a)', 'done'
    call MPI_Finalize(error)

contains

    subroutine must(status)
        integer, intent(in) :: status
        if (status == SELV_OK) return
        print '(2a)', '# ', selv_error_message()
        error stop
    end subroutine

    subroutine expect(holds)
        logical, intent(in) :: holds
        good = good .and. holds
    end subroutine

    subroutine refused(status, wanted, words)
        integer, intent(in) :: status, wanted
        character(*), intent(in) :: words
        character(:), allocatable :: message
        message = selv_error_message()
        if (status /= wanted .or. index(message, words) == 0) print '(4a)', '# wanted ', words, ', got ', message
        call expect(status == wanted .and. index(message, words) > 0)
    end subroutine

    subroutine report(sentence)
        character(*), intent(in) :: sentence
        logical :: everywhere
        call MPI_Allreduce(good, everywhere, 1, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD, error)
        if (me == 0 .and. everywhere) print '(2a)', 'ok - ', sentence
        if (me == 0 .and. .not. everywhere) print '(2a)', 'not ok - ', sentence
        good = .true.
    end subroutine

    ! What the component q of each stored cell should hold; without `ghosts`, those get 0.
    function labels(q, ghosts)
        integer, intent(in) :: q
        logical, intent(in) :: ghosts
        integer :: labels(-1:n(1) + 2, 0:n(2) + 1, 0:n(3) + 1), i, j, k
        do concurrent(k=0:n(3) + 1, j=0:n(2) + 1, i=-1:n(1) + 2)
            labels(i, j, k) = q + sum(modulo([i, j, k] + first - 2, extent) * [10, 1000, 10000])
            if (.not. ghosts .and. any([i, j, k] < 1 .or. [i, j, k] > n)) labels(i, j, k) = 0
        end do
    end function

    subroutine exchange(arrays, reverse)
        type(selv_array), intent(in) :: arrays(:)
        integer, intent(in) :: reverse
        type(selv_exchange) :: halo
        logical :: arrived
        call must(selv_exchange_create(plan, arrays, halo, reverse=reverse))
        if (reverse /= SELV_OP_REPLACE) call must(selv_exchange_tune(halo, stream))
        call must(selv_exchange_begin(halo, stream))
        arrived = .false.
        do while (.not. arrived)
            call must(selv_exchange_test(halo, arrived))
        end do
        call must(selv_exchange_end(halo, stream))
        call must(selv_exchange_destroy(halo))
    end subroutine

    subroutine placement()
        type(selv_placement) :: place
        type(selv_context) :: serial
        type(selv_stream) :: wrapped
        call must(selv_context_placement(context, place))
        call expect(place%device == early%device .and. len(place%reason) > 5 .and. len(place%cpus) > 0)
        call must(selv_stream_wrap(context, selv_stream_native(stream), wrapped))
        call must(selv_stream_destroy(wrapped))
        call must(selv_context_create(serial, backend='strict  ', device=0))
        call must(selv_context_destroy(serial))
    end subroutine

    subroutine allocators()
        type(selv_allocator) :: pool
        type(c_ptr) :: block, none
        integer(c_int32_t), pointer :: numbers(:)
        integer(c_size_t) :: live, peak, reserved
        call must(selv_allocator_create(context, pool, space=SELV_SPACE_PINNED, limit=4194304_c_size_t, name='mine'))
        call must(selv_alloc(pool, 400_c_size_t, block))
        call c_f_pointer(block, numbers, [100])
        numbers = 7
        call refused(selv_alloc(pool, 8388608_c_size_t, none, stream), SELV_ERR_MEMORY, '"mine"')
        call must(selv_allocator_query(pool, live=live))
        call expect(live == 400 .and. sum(numbers) == 700)
        call must(selv_free(pool, block, stream))
        call must(selv_allocator_trim(pool, 0_c_size_t))
        call must(selv_allocator_query(pool, live, peak, reserved))
        call expect(live == 0 .and. peak == 400 .and. reserved == 0)
        call must(selv_allocator_destroy(pool))
    end subroutine

    subroutine pointers()
        type(selv_array) :: host, device
        integer(c_int64_t), pointer :: one(:, :, :), all_of(:, :, :, :)
        integer :: layout, q
        do layout = SELV_AOS, SELV_SOA
            call must(selv_grid_array_create(grid, SELV_TYPE_I64, host, [2, 1, 1], 3, layout, &
                allocator=selv_context_allocator(context, SELV_SPACE_HOST)))
            call must(selv_grid_array_create(grid, SELV_TYPE_I64, device, [2, 1, 1], 3, SELV_AOSOA))
            do q = 1, 3
                call must(selv_array_pointer(host, one, component=q))
                one = labels(q, .false.)
            end do
            call must(selv_array_copy(device, host, stream))
            call exchange([device], SELV_OP_REPLACE)
            call must(selv_array_copy(host, device, stream))
            call must(selv_stream_synchronize(stream))
            call expect(all(lbound(one) == [-1, 0, 0] .and. ubound(one) == n + [2, 1, 1]) .and. all(one == labels(3, .true.)))
            if (layout == SELV_AOS) then
                call must(selv_array_pointer(host, all_of))
                call expect(all(lbound(all_of) == [1, -1, 0, 0]) .and. all(all_of(2, :, :, :) == labels(2, .true.)))
            else
                call refused(selv_array_pointer(host, all_of), SELV_ERR_ARGUMENT, 'one component at a time')
            end if
            call refused(selv_array_pointer(device, one, 1), SELV_ERR_ARGUMENT, 'tiled')
            call must(selv_array_release(host))
            call must(selv_array_release(device))
        end do
    end subroutine

    subroutine adoption()
        real(c_double), target :: late(n(1) + 4, n(2) + 2, n(3) + 2, 2)
        real(c_float), target :: soon(2, n(1) + 4, n(2) + 2, n(3) + 2)
        integer(c_int32_t), target :: plain(n(1) + 4, n(2) + 2, n(3) + 2)
        type(selv_array) :: arrays(3)
        integer :: q, total
        do q = 1, 2
            late(:, :, :, q) = labels(q, .false.)
            soon(q, :, :, :) = real(labels(q, .false.))
        end do
        plain = 1
        call must(selv_array_adopt(grid, late, [2, 1, 1], arrays(1), name='late'))
        call must(selv_array_adopt(grid, soon, [2, 1, 1], arrays(2), layout=SELV_AOS))
        call must(selv_array_adopt(grid, plain, [2, 1, 1], arrays(3)))
        call exchange(arrays(1:2), SELV_OP_REPLACE)
        call exchange(arrays(3:3), SELV_OP_SUM)
        do q = 1, 2
            call expect(all(nint(late(:, :, :, q)) == labels(q, .true.) .and. nint(soon(q, :, :, :)) == labels(q, .true.)))
        end do
        call MPI_Allreduce(sum(plain(3:n(1) + 2, 2:n(2) + 1, 2:n(3) + 1)) - size(plain), total, 1, MPI_INTEGER, MPI_SUM, &
            MPI_COMM_WORLD, error)
        call expect(total == 0)
        do q = 1, 3
            call must(selv_array_release(arrays(q)))
        end do
    end subroutine

    subroutine decompositions()
        COMM :: cart
        type(selv_grid) :: other
        integer :: lo(2), hi(2)
        call MPI_Cart_create(MPI_COMM_WORLD, 2, [ranks, 1], [.true., .false.], .false., cart, error)
        call must(selv_grid_create_cart(context, cart, [5, 2 * ranks], other, cart_order=SELV_ORDER_C))
        call must(selv_grid_query(other, lo, hi))
        call expect(all(lo == [1, 2 * me + 1] .and. hi == [5, 2 * me + 2]))
        call must(selv_grid_destroy(other))
        call MPI_Comm_free(cart, error)
        call must(selv_grid_create(context, [ranks, 7], other, first=[ranks - me, 1], last=[ranks - me, 7]))
        call must(selv_grid_query(other, lo, hi))
        call expect(all(lo == [ranks - me, 1] .and. hi == [ranks - me, 7]))
        call must(selv_grid_destroy(other))
    end subroutine

    subroutine checkpoints()
        real(c_double), target :: before(n(1), n(2), n(3), 2), after(2, 0:n(1) + 1, n(2), n(3))
        real(c_float) :: table(2, 3)
        integer(c_int64_t), allocatable :: cells(:)
        character(:), allocatable :: text
        character(400) :: folder
        type(selv_array) :: written, back, part
        type(selv_file) :: file
        integer :: step, i, status
        call get_command_argument(1, folder)
        status = selv_file_create(context, trim(folder) // '/fortran.h5   ', file)
        if (status == SELV_ERR_UNAVAILABLE) then
            call refused(status, SELV_ERR_UNAVAILABLE, '--with-hdf5')
            return
        end if
        call must(status)
        before = reshape([(1000 * me + i, i=1, size(before))], shape(before))
        after = -1
        table = reshape([1, 2, 3, 4, 5, 6], shape(table))
        call must(selv_array_adopt(grid, before, [0, 0, 0], written, name='wind'))
        call must(selv_array_adopt(grid, after, [1, 0, 0], back, layout=SELV_AOS))
        call must(selv_array_create(context, SELV_TYPE_I32, [me + 1], part))
        call must(selv_file_write(file, 'u', written, stream))
        call must(selv_file_write(file, 'part', part, stream, SELV_PARTITIONED))
        call must(selv_file_write_numbers(file, 'step', 17))
        call must(selv_file_write_numbers(file, 'row', table(2, :)))
        call must(selv_file_write_text(file, 'title', 'a first run  '))
        call must(selv_file_close(file))
        call must(selv_vtk_write(trim(folder) // '/fortran.vtkhdf', [written], stream, spacing=[0.5d0, 1d0, 2d0], number=3))
        call must(selv_file_open(context, trim(folder) // '/fortran.h5', file))
        call must(selv_file_find(file, 'u', cells))
        call expect(size(cells) == 3 .and. all(cells == extent))
        call must(selv_file_find(file, 'part', cells))
        call expect(size(cells) == 1 .and. cells(1) == ranks * (ranks + 1) / 2)
        call must(selv_file_read(file, 'u', back, stream))
        call expect(all(nint(after(1, 1:n(1), :, :) - before(:, :, :, 1)) == 0) .and. all(nint(after(:, 0, :, :)) == -1))
        call expect(all(nint(after(2, 1:n(1), :, :) - before(:, :, :, 2)) == 0))
        step = 0
        call must(selv_file_read_numbers(file, 'step', step))
        call must(selv_file_read_numbers(file, 'row', table(1, :)))
        call must(selv_file_read_text(file, 'title', text))
        call expect(step == 17 .and. all(nint(table) == reshape([2, 2, 4, 4, 6, 6], shape(table))))
        call expect(text == 'a first run' .and. len(text) == 11)
        call refused(selv_file_read(file, 'part', part, stream), SELV_ERR_ARGUMENT, 'SELV_PARTITIONED')
        call refused(selv_file_read_text(file, 'none', text), SELV_ERR_ARGUMENT, 'no item "none"')
        call must(selv_file_close(file))
        call must(selv_file_discard(file))
        inquire (file=trim(folder) // '/fortran_000003.vtkhdf', size=i)
        call expect(i > 16 * product(extent))
        call must(selv_array_release(written))
        call must(selv_array_release(back))
        call must(selv_array_release(part))
    end subroutine

    subroutine mistakes()
        real(c_double), target :: memory(n(1) + 1, n(2), n(3))
        real(c_double), pointer :: line(:), plane(:, :)
        real(c_float), pointer :: floats(:)
        type(selv_array) :: array
        type(selv_grid) :: none
        call refused(selv_array_adopt(grid, memory, [0, 0, 0], array), SELV_ERR_ARGUMENT, 'adopt: the memory has the shape')
        call refused(selv_grid_array_create(grid, SELV_TYPE_F64, array, [1]), SELV_ERR_ARGUMENT, 'an entry for each axis')
        call refused(selv_array_adopt(grid, memory(2:, :, :), [0, 0, 0], array), SELV_ERR_ARGUMENT, 'not contiguous')
        call refused(selv_array_adopt(grid, memory, [0], array), SELV_ERR_ARGUMENT, 'a dimension for each')
        call refused(selv_array_adopt(none, memory, [0, 0, 0], array), SELV_ERR_ARGUMENT, 'not been created')
        call refused(selv_grid_create(context, [4, 4], none, periodic=[.true.]), SELV_ERR_ARGUMENT, 'differ in length')
        call refused(selv_grid_query(grid, first(:2), last(:2)), SELV_ERR_ARGUMENT, 'has 3 axes')
        call refused(selv_array_create(context, 99, [4], array), SELV_ERR_ARGUMENT, 'the type')
        call refused(selv_array_create(context, SELV_TYPE_F64, [4], array, ghost=[1, 1]), SELV_ERR_ARGUMENT, 'each axis')
        call refused(selv_array_pointer(array, line), SELV_ERR_ARGUMENT, 'array is NULL')
        call must(selv_array_create(context, SELV_TYPE_F64, [4], array, components=2, space=SELV_SPACE_HOST))
        call refused(selv_array_pointer(array, floats, 1), SELV_ERR_ARGUMENT, 'pointer''s type')
        call refused(selv_array_pointer(array, line), SELV_ERR_ARGUMENT, 'outside 1 to 2')
        call refused(selv_array_pointer(array, plane, 1), SELV_ERR_ARGUMENT, 'has 1 axes')
        call must(selv_array_release(array))
    end subroutine

#include "fortran_arrays.inc"
#include "fortran_plans.inc"
end program
