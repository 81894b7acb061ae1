! The procedures for one type, SCALAR.
    ! `memory` has the TARGET attribute, and outlives the array. An extra dimension holds components: the last, or with SELV_AOS
    ! the first.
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

    integer function POINT_1(array, view, component) result(status)
        SCALAR, pointer, intent(inout) :: view(:)
#include "pointing.inc"
        view(first(1):last(1)) => flat(::step)
    end function

    integer function POINT_2(array, view, component) result(status)
        SCALAR, pointer, intent(inout) :: view(:, :)
#include "pointing.inc"
        view(first(1):last(1), first(2):last(2)) => flat(::step)
    end function

    integer function POINT_3(array, view, component) result(status)
        SCALAR, pointer, intent(inout) :: view(:, :, :)
#include "pointing.inc"
        view(first(1):last(1), first(2):last(2), first(3):last(3)) => flat(::step)
    end function

    integer function POINT_4(array, view, component) result(status)
        SCALAR, pointer, intent(inout) :: view(:, :, :, :)
#include "pointing.inc"
        view(first(1):last(1), first(2):last(2), first(3):last(3), first(4):last(4)) => flat(::step)
    end function

#undef SCALAR
#undef CODE
#undef ADOPT
#undef POINT_1
#undef POINT_2
#undef POINT_3
#undef POINT_4
