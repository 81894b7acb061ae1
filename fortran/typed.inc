! The specific procedures of the generic interfaces, for one type. selvage.F90 includes this file once for each type,
! with the names in capitals defined as macros. They are local unless they say otherwise.

    ! selv_array_adopt: create an array over this rank's cells of a grid that uses `memory` in place, without copying
    ! it. The caller releases it with selv_array_release.
    !
    ! `memory` must be contiguous, have the TARGET attribute, and outlive the array. It has a dimension for each axis,
    ! which includes `ghost(a)` ghost layers at each end. It may have one more dimension for the components of a cell.
    ! That is the last one, or the first if `layout` is SELV_AOS.
    integer function ADOPT(grid, memory, ghost, array, layout, name) result(status)
        type(selv_grid), intent(in) :: grid
        SCALAR, target, intent(inout) :: memory(..)
        integer, intent(in) :: ghost(:)
        type(selv_array), intent(inout) :: array
        integer, intent(in), optional :: layout
        character(*), intent(in), optional :: name
        type(c_ptr) :: start
        start = c_null_ptr
        if (is_contiguous(memory) .and. size(memory, kind=c_int64_t) > 0) start = c_loc(memory)
        status = adopt(grid, CODE, start, shape(memory, c_int64_t), ghost, array, layout, name)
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

! selv_file_write_numbers: write a scalar, or all the elements of an array as one list. Collective, and all ranks
    ! must give the same.
    integer function WRITE_NUMBERS(file, name, values) result(status)
        type(selv_file), intent(in) :: file
        character(*), intent(in) :: name
        SCALAR, target, contiguous, intent(in) :: values(..)
        type(c_ptr) :: start
        start = c_null_ptr
        if (size(values, kind=c_int64_t) > 0) start = c_loc(values)
        status = c_file_write_numbers(file%handle, c_text(name), CODE, start, size(values, kind=c_int64_t))
    end function

    ! selv_file_read_numbers: read them on all ranks, into as many numbers of the same type. Collective.
    integer function READ_NUMBERS(file, name, values) result(status)
        type(selv_file), intent(in) :: file
        character(*), intent(in) :: name
        SCALAR, target, contiguous, intent(inout) :: values(..)
        type(c_ptr) :: start
        start = c_null_ptr
        if (size(values, kind=c_int64_t) > 0) start = c_loc(values)
        status = c_file_read_numbers(file%handle, c_text(name), CODE, start, size(values, kind=c_int64_t))
    end function

#undef WRITE_NUMBERS
#undef READ_NUMBERS
#undef SCALAR
#undef CODE
#undef ADOPT
#undef POINT_1
#undef POINT_2
#undef POINT_3
#undef POINT_4
