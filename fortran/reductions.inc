! Sums, minima and maxima over an array. `op` is SELV_OP_SUM, SELV_OP_MIN or SELV_OP_MAX. Each call follows the work
! queued on `stream`, and waits.
!
! `results` is a scalar, or a list with an entry for each component. Integer arrays may also give integer results.
! `component` selects one component, and `first` and `last` a box of cells. Default: the owned cells.

    ! selv_array_reduce: over this rank's cells. Local.
    integer function reduce_to_reals(array, op, results, stream, component, first, last) result(status)
        real(c_double), target, contiguous, intent(inout) :: results(..)
#include "reducing.inc"
        status = c_reduce(array%handle, part, c_op(op), SELV_TYPE_F64, start, size(results, kind=c_size_t), 0, stream%handle)
        call explain_op('selv_array_reduce', op, status)
    end function

    integer function reduce_to_integers(array, op, results, stream, component, first, last) result(status)
        integer(c_int64_t), target, contiguous, intent(inout) :: results(..)
#include "reducing.inc"
        status = c_reduce(array%handle, part, c_op(op), SELV_TYPE_I64, start, size(results, kind=c_size_t), 0, stream%handle)
        call explain_op('selv_array_reduce', op, status)
    end function

    ! selv_array_reduce_mpi: over the cells of all ranks, each of which gets the results. Collective.
    integer function reduce_all_to_reals(array, op, results, stream, component, first, last) result(status)
        real(c_double), target, contiguous, intent(inout) :: results(..)
#include "reducing.inc"
        status = c_reduce(array%handle, part, c_op(op), SELV_TYPE_F64, start, size(results, kind=c_size_t), 1, stream%handle)
        call explain_op('selv_array_reduce_mpi', op, status)
    end function

    integer function reduce_all_to_integers(array, op, results, stream, component, first, last) result(status)
        integer(c_int64_t), target, contiguous, intent(inout) :: results(..)
#include "reducing.inc"
        status = c_reduce(array%handle, part, c_op(op), SELV_TYPE_I64, start, size(results, kind=c_size_t), 1, stream%handle)
        call explain_op('selv_array_reduce_mpi', op, status)
    end function
