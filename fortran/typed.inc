! The specific procedures of the generic interfaces, for one type. selvage.F90 includes this file once for each type,
! with the names in capitals defined as macros. They are local unless they say otherwise.

    ! The address of an array, or null if it is empty or not contiguous.
    type(c_ptr) function ADDRESS(values) result(start)
        SCALAR, target, intent(in) :: values(..)
        start = c_null_ptr
        if (is_contiguous(values) .and. size(values, kind=c_int64_t) > 0) start = c_loc(values)
    end function

    ! selv_array_adopt: create an array over this rank's cells of a grid that uses `memory` in place, without copying
    ! it. The caller releases it with selv_array_release.
    !
    ! `memory` must be contiguous, have the TARGET attribute, and outlive the array. It has a dimension for each axis,
    ! which includes `ghost(a)` ghost layers at each end, and one more point if the axis is `staggered`. It may have one
    ! more dimension for the components of a cell. That is the last one, or the first if `layout` is SELV_AOS.
    !
    ! If directives have mapped `memory`, `space` says which copy is meant: SELV_SPACE_DEVICE or SELV_SPACE_HOST.
    integer function ADOPT(grid, memory, ghost, array, layout, name, staggered, space) result(status)
        type(selv_grid), intent(in) :: grid
        SCALAR, target, intent(inout) :: memory(..)
        integer, intent(in) :: ghost(:)
        type(selv_array), intent(inout) :: array
        integer, intent(in), optional :: layout, space
        character(*), intent(in), optional :: name
        logical, intent(in), optional :: staggered(:)
        status = adopt(c_null_ptr, grid%handle, ADDRESS(memory), shape(memory, c_int64_t), &
            array_options(CODE, size(ghost), ghost, staggered, layout, space), array, name)
    end function

    ! selv_array_adopt with a context in place of the grid, for an array of no grid, such as that of an index plan.
    integer function ADOPT_ALONE(context, memory, ghost, array, layout, name, staggered, space) result(status)
        type(selv_context), intent(in) :: context
        SCALAR, target, intent(inout) :: memory(..)
        integer, intent(in) :: ghost(:)
        type(selv_array), intent(inout) :: array
        integer, intent(in), optional :: layout, space
        character(*), intent(in), optional :: name
        logical, intent(in), optional :: staggered(:)
        status = adopt(context%handle, c_null_ptr, ADDRESS(memory), shape(memory, c_int64_t), &
            array_options(CODE, size(ghost), ghost, staggered, layout, space), array, name)
    end function

    ! selv_array_import: copy host values into an array in any layout and space, after the work queued on `stream`, and
    ! wait. They fill the owned cells or those from `first` to `last`, and all components or the one given.
    !
    ! `values` has the shape of those cells, with the components first if there are several: values(q, i, j). It may also
    ! be one list in that order, or a scalar for a single value.
    integer function IMPORT_VALUES(array, values, stream, component, first, last) result(status)
        type(selv_array), intent(in) :: array
        SCALAR, target, contiguous, intent(in) :: values(..)
        type(selv_stream), intent(in) :: stream
        integer, intent(in), optional :: component, first(:), last(:)
        status = c_transfer(array%handle, part_of(component, first, last), CODE, rank(values), shape(values, c_int64_t), &
            ADDRESS(values), 1, stream%handle)
    end function

    ! selv_array_export: copy the other way.
    integer function EXPORT_VALUES(array, values, stream, component, first, last) result(status)
        type(selv_array), intent(in) :: array
        SCALAR, target, contiguous, intent(inout) :: values(..)
        type(selv_stream), intent(in) :: stream
        integer, intent(in), optional :: component, first(:), last(:)
        status = c_transfer(array%handle, part_of(component, first, last), CODE, rank(values), shape(values, c_int64_t), &
            ADDRESS(values), 0, stream%handle)
    end function

    ! selv_allreduce: replace contiguous values in device, pinned or managed memory with their sums, minima or maxima
    ! over all ranks, in stream order. Collective.
    integer function ALLREDUCE(values, op, stream) result(status)
        SCALAR, target, intent(inout) :: values(..)
        integer, intent(in) :: op
        type(selv_stream), intent(in) :: stream
        status = c_allreduce(ADDRESS(values), size(values, kind=c_size_t), CODE, c_op(op), stream%handle)
        call explain_op('selv_allreduce', op, status)
        if (.not. is_contiguous(values)) status = refuse('selv_allreduce', 'the values are not contiguous')
    end function

    ! selv_array_pointer: associate `view` with an array's memory. The owned cells have indices from 1, and the ghost
    ! cells lie around them. The call waits for nothing, and the host may use the pointer only if it can access the
    ! array's memory space. The pointer is valid until the array is destroyed, or is resized or converted from C.
    !
    ! `view` has a dimension for each axis. If a cell has several components, `component` selects one, counting from 1.
    ! For an AoS array, `view` may instead have one more dimension, and then reaches all components as view(q, i, j, k).
    ! An AoSoA array, and one with padded rows, is refused.
    integer function POINT_1(array, view, component) result(status)
        SCALAR, pointer, intent(inout) :: view(:)
#include "pointing.inc"
        view(first(1):last(1)) => flat(::step)
    end function

    ! selv_array_pointer for a pointer of rank 2.
    integer function POINT_2(array, view, component) result(status)
        SCALAR, pointer, intent(inout) :: view(:, :)
#include "pointing.inc"
        view(first(1):last(1), first(2):last(2)) => flat(::step)
    end function

    ! selv_array_pointer for a pointer of rank 3.
    integer function POINT_3(array, view, component) result(status)
        SCALAR, pointer, intent(inout) :: view(:, :, :)
#include "pointing.inc"
        view(first(1):last(1), first(2):last(2), first(3):last(3)) => flat(::step)
    end function

    ! selv_array_pointer for a pointer of rank 4.
    integer function POINT_4(array, view, component) result(status)
        SCALAR, pointer, intent(inout) :: view(:, :, :, :)
#include "pointing.inc"
        view(first(1):last(1), first(2):last(2), first(3):last(3), first(4):last(4)) => flat(::step)
    end function

    ! selv_array_pointer for a pointer of rank 5.
    integer function POINT_5(array, view, component) result(status)
        SCALAR, pointer, intent(inout) :: view(:, :, :, :, :)
#include "pointing.inc"
        view(first(1):last(1), first(2):last(2), first(3):last(3), first(4):last(4), &
            first(5):last(5)) => flat(::step)
    end function

    ! selv_array_pointer for a pointer of rank 6.
    integer function POINT_6(array, view, component) result(status)
        SCALAR, pointer, intent(inout) :: view(:, :, :, :, :, :)
#include "pointing.inc"
        view(first(1):last(1), first(2):last(2), first(3):last(3), first(4):last(4), &
            first(5):last(5), first(6):last(6)) => flat(::step)
    end function

    ! selv_array_pointer for a pointer of rank 7.
    integer function POINT_7(array, view, component) result(status)
        SCALAR, pointer, intent(inout) :: view(:, :, :, :, :, :, :)
#include "pointing.inc"
        view(first(1):last(1), first(2):last(2), first(3):last(3), first(4):last(4), &
            first(5):last(5), first(6):last(6), first(7):last(7)) => flat(::step)
    end function

    ! selv_file_write_numbers: write a scalar, or all the elements of an array as one list. Collective, and all ranks
    ! must give the same.
    integer function WRITE_NUMBERS(file, name, values) result(status)
        type(selv_file), intent(in) :: file
        character(*), intent(in) :: name
        SCALAR, target, contiguous, intent(in) :: values(..)
        status = c_file_write_numbers(file%handle, c_text(name), CODE, ADDRESS(values), &
            size(values, kind=c_int64_t))
    end function

    ! selv_file_read_numbers: read them on all ranks, into as many numbers of the same type. Collective.
    integer function READ_NUMBERS(file, name, values) result(status)
        type(selv_file), intent(in) :: file
        character(*), intent(in) :: name
        SCALAR, target, contiguous, intent(inout) :: values(..)
        status = c_file_read_numbers(file%handle, c_text(name), CODE, ADDRESS(values), &
            size(values, kind=c_int64_t))
    end function

#undef SCALAR
#undef CODE
#undef ADDRESS
#undef ADOPT
#undef ADOPT_ALONE
#undef IMPORT_VALUES
#undef EXPORT_VALUES
#undef ALLREDUCE
#undef WRITE_NUMBERS
#undef READ_NUMBERS
#undef POINT_1
#undef POINT_2
#undef POINT_3
#undef POINT_4
#undef POINT_5
#undef POINT_6
#undef POINT_7
