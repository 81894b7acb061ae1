! Heat on a periodic plate. The program keeps its arrays and loops; Selvage fills their ghosts.
program heat
    use, intrinsic :: iso_fortran_env, only: real64
    use mpi
    use selvage
    implicit none
    integer, parameter :: side = 64, steps = 10
    real(real64), parameter :: w = 0.1_real64, pi = acos(-1.0_real64)
    real(real64), allocatable, target :: u(:, :, :)
    type(selv_context) :: context
    type(selv_grid) :: grid
    type(selv_array) :: levels(0:1)
    type(selv_plan) :: plan
    type(selv_exchange) :: halo
    integer :: first(2), last(2), i, j, step, now, error

    call MPI_Init(error)
    call selv_try(selv_context_create_mpi(MPI_COMM_WORLD, context))
    call selv_try(selv_grid_create(context, [side, side], grid, periodic=[.true., .true.]))
    call selv_try(selv_grid_query(grid, first, last))
    allocate (u(first(1) - 1:last(1) + 1, first(2) - 1:last(2) + 1, 0:1), source=0.0_real64)
    do now = 0, 1
        call selv_try(selv_array_adopt(grid, u(:, :, now), [1, 1], levels(now)))
    end do
    call selv_try(selv_plan_create_halo(grid, [1, 1], plan, faces_only=.true.))
    call selv_try(selv_exchange_create(plan, levels(0:0), halo))

    do concurrent(j=first(2):last(2), i=first(1):last(1))
        u(i, j, 0) = cos(pi * (i - 1) / 2) * cos(pi * (j - 1) / 2)
    end do
    do step = 0, steps - 1
        now = mod(step, 2)
        call selv_try(selv_exchange_rebind(halo, levels(now:now)))
        call selv_try(selv_exchange_run(halo, selv_context_stream(context)))
        do concurrent(j=first(2):last(2), i=first(1):last(1))
            u(i, j, 1 - now) = (1 - 4 * w) * u(i, j, now) &
                + w * (u(i - 1, j, now) + u(i + 1, j, now) + u(i, j - 1, now) + u(i, j + 1, now))
        end do
    end do
    if (all(first == 1)) print '(a, f8.6)', 'corner ', u(1, 1, mod(steps, 2))

    call selv_try(selv_exchange_destroy(halo))
    call selv_try(selv_plan_destroy(plan))
    call selv_try(selv_array_release(levels(0)))
    call selv_try(selv_array_release(levels(1)))
    call selv_try(selv_grid_destroy(grid))
    call selv_try(selv_context_destroy(context))
    deallocate (u)
    call MPI_Finalize(error)
end program
