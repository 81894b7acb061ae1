! Heat on a periodic plate, with loops that OpenMP target or OpenACC runs on the GPU. Compile it with one of the two.
!
! The program maps the temperature itself, and Selvage adopts the device's copy. The heating is an array of Selvage's,
! which the loops use as if it were mapped. The core of each step is computed while the ghosts travel.
program offload
    use, intrinsic :: iso_fortran_env, only: real64
    use mpi
    use selvage
    implicit none
    integer, parameter :: side = 512, steps = 100
    real(real64), parameter :: w = 0.2_real64, rate = 0.01_real64, angle = 2 * acos(-1.0_real64) * 11 / side
    real(real64), allocatable, target :: u(:, :, :), wave(:, :)
    real(real64), pointer :: heating(:, :)
    type(selv_context) :: context
    type(selv_stream) :: stream
    type(selv_grid) :: grid
    type(selv_array) :: levels(0:1), source
    type(selv_plan) :: plan
    type(selv_exchange) :: halo
    integer, allocatable :: rim_first(:, :), rim_last(:, :)
    integer :: first(2), last(2), core_first(2), core_last(2), i, j, step, now, b, error

    call MPI_Init(error)
    call selv_try(selv_context_create_mpi(MPI_COMM_WORLD, context))
#ifdef _OPENACC
    call selv_try(selv_stream_wrap_openacc(context, 1, stream))
#else
    call selv_try(selv_context_use_openmp(context))
    stream = selv_context_stream(context)
#endif
    call selv_try(selv_grid_create(context, [side, side], grid, periodic=[.true., .true.]))
    call selv_try(selv_grid_query(grid, first, last))

    allocate (wave(first(1):last(1), first(2):last(2)))
    do concurrent(j=first(2):last(2), i=first(1):last(1))
        wave(i, j) = cos(angle * i) * cos(angle * j)
    end do
    allocate (u(first(1) - 1:last(1) + 1, first(2) - 1:last(2) + 1, 0:1), source=0.0_real64)
    u(first(1):last(1), first(2):last(2), 0) = wave
    !$omp target enter data map(to: u)
    !$acc enter data copyin(u)

    do now = 0, 1
        call selv_try(selv_array_adopt(grid, u(:, :, now), [1, 1], levels(now), space=SELV_SPACE_DEVICE))
    end do

    call selv_try(selv_grid_array_create(grid, SELV_TYPE_F64, source))
    call selv_try(selv_array_import(source, rate * wave, stream))
    call selv_try(selv_array_pointer(source, heating))

    call selv_try(selv_plan_create_halo(grid, [1, 1], plan, faces_only=.true.))
    call selv_try(selv_plan_core(plan, core_first, core_last, origin=first))
    call selv_try(selv_plan_rim(plan, rim_first, rim_last, origin=first))
    call selv_try(selv_exchange_create(plan, levels(0:0), halo))

    do step = 0, steps - 1
        now = mod(step, 2)
        call selv_try(selv_exchange_rebind(halo, levels(now:now)))
        call selv_try(selv_exchange_begin(halo, stream))
        call smooth(core_first, core_last, u(:, :, now), u(:, :, 1 - now), heating)
        call selv_try(selv_exchange_end(halo, stream))
        do b = 1, size(rim_first, 2)
            call smooth(rim_first(:, b), rim_last(:, b), u(:, :, now), u(:, :, 1 - now), heating)
        end do
    end do
    call report(mod(steps, 2))

    call selv_try(selv_exchange_destroy(halo))
    call selv_try(selv_plan_destroy(plan))
    call selv_try(selv_array_release(source))
    call selv_try(selv_array_release(levels(0)))
    call selv_try(selv_array_release(levels(1)))
    !$omp target exit data map(delete: u)
    !$acc exit data delete(u)
    call selv_try(selv_grid_destroy(grid))
#ifdef _OPENACC
    call selv_try(selv_stream_destroy(stream))
#endif
    call selv_try(selv_context_destroy(context))
    deallocate (u, wave, rim_first, rim_last)
    call MPI_Finalize(error)

contains

    ! One step for the cells from `lo` to `hi`.
    subroutine smooth(lo, hi, old, new, added)
        integer, intent(in) :: lo(2), hi(2)
        real(real64), intent(in) :: old(first(1) - 1:last(1) + 1, first(2) - 1:last(2) + 1)
        real(real64), intent(inout) :: new(first(1) - 1:last(1) + 1, first(2) - 1:last(2) + 1)
        real(real64), intent(in) :: added(first(1):last(1), first(2):last(2))
        integer :: i, j, i0, i1, j0, j1
        i0 = lo(1); i1 = hi(1); j0 = lo(2); j1 = hi(2)
        !$omp target teams distribute parallel do simd collapse(2)
        !$acc parallel loop collapse(2) present(old, new, added) async(1)
        do j = j0, j1
            do i = i0, i1
                new(i, j) = (1 - 4 * w) * old(i, j) + w * (old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1)) &
                    + added(i, j)
            end do
        end do
    end subroutine

    ! The wave keeps its shape, so the exact answer is known.
    subroutine report(level)
        integer, intent(in) :: level
        real(real64), parameter :: decay = 1 - 4 * w * (1 - cos(angle))
        real(real64), parameter :: height = decay**steps + rate * (1 - decay**steps) / (1 - decay)
        real(real64) :: peak, own, deviation
        call selv_try(selv_array_reduce_mpi(levels(level), SELV_OP_MAX, peak, stream))
        !$omp target update from(u)
        !$acc update self(u)
        own = maxval(abs(u(first(1):last(1), first(2):last(2), level) - height * wave))
        call MPI_Allreduce(own, deviation, 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD, error)
        if (all(first == 1)) print '(a, f14.12, a, es8.1)', 'peak ', peak, ' deviation', deviation
        if (.not. deviation < 1e-12_real64) error stop 'the result is wrong'
    end subroutine
end program
