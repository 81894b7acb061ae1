! Turning arguments into their C forms.

    ! Convert a null-terminated C string to a Fortran string.
    pure function text_of(letters) result(text)
        character(kind=c_char), intent(in) :: letters(:)
        character(:), allocatable :: text
        integer :: n
        text = ''
        do n = 1, size(letters)
            if (letters(n) == c_null_char) exit
            text = text // letters(n)
        end do
    end function

    ! Convert a Fortran string to a C string without trailing blanks. An absent string becomes an empty one.
    pure function c_text(text)
        character(*), intent(in), optional :: text
        character(:, kind=c_char), allocatable :: c_text
        c_text = c_null_char
        if (present(text)) c_text = trim(text) // c_null_char
    end function

    ! An absent option becomes 0, which selects its default in C.
    pure integer(c_int) function or_zero(number)
        integer, intent(in), optional :: number
        or_zero = 0
        if (present(number)) or_zero = number
    end function

    ! Nullify a handle that a call has destroyed, and pass on that call's status. SELV_ERR_STATE means that the object
    ! still exists.
    integer function forget(handle, status)
        type(c_ptr), intent(inout) :: handle
        integer(c_int), intent(in) :: status
        if (status /= SELV_ERR_STATE) handle = c_null_ptr
        forget = status
    end function

    ! Convert an optional list with an entry for each axis. An absent list becomes zeros. One of the wrong length
    ! becomes -1s, which the library then refuses.
    pure function per_axis(axes, list)
        integer, intent(in) :: axes
        integer, intent(in), optional :: list(:)
        integer(c_int) :: per_axis(axes)
        per_axis = 0
        if (.not. present(list)) return
        per_axis = -1
        if (size(list) == axes) per_axis = list
    end function

    ! Set the error message, and return SELV_ERR_ARGUMENT.
    integer function refuse(caller, cause)
        character(*), intent(in) :: caller, cause
        refuse = c_refuse(c_text(caller), c_text(cause))
    end function

    ! Convert an optional SELV_OP_*. Anything else becomes -1, with which a collective call fails on all ranks.
    pure integer(c_int) function c_op(op)
        integer, intent(in), optional :: op
        select case (or_zero(op))
        case (SELV_OP_REPLACE)
            c_op = SELV_OP_REPLACE
        case (SELV_OP_SUM:SELV_OP_MAX)
            c_op = op - OPS
        case default
            c_op = -1
        end select
    end function

    ! Name the cause after a call that was given such a -1.
    subroutine explain_op(caller, op, status)
        character(*), intent(in) :: caller
        integer, intent(in), optional :: op
        integer, intent(inout) :: status
        if (c_op(op) < 0) status = refuse(caller, 'the operator is none of SELV_OP_SUM, _MIN and _MAX. Those of MPI do not work')
    end subroutine

    ! An absent switch is off.
    pure integer(c_int) function is_on(switch)
        logical, intent(in), optional :: switch
        is_on = 0
        if (present(switch)) is_on = merge(1, 0, switch)
    end function

    ! Convert an optional list into a member of an option struct. Entries that do not fit are left out.
    pure function in_slots(list)
        integer, intent(in), optional :: list(:)
        integer(c_int) :: in_slots(SLOTS)
        in_slots = 0
        if (present(list)) in_slots(:min(size(list), SLOTS)) = list(:min(size(list), SLOTS))
    end function

    ! The length of an optional list, or `absent`.
    pure integer function length_of(list, absent)
        type(*), intent(in), optional :: list(:)
        integer, intent(in) :: absent
        length_of = absent
        if (present(list)) length_of = size(list)
    end function

    ! One component of a box of cells, or without these arguments all of them. The library refuses `axes` = -1.
    pure type(raw_part) function part_of(component, first, last) result(part)
        integer, intent(in), optional :: component, first(:), last(:)
        part = raw_part(0, length_of(first, 0), in_slots(first), in_slots(last))
        if (present(component)) part%component = merge(component, -1, component > 0)
        if (length_of(last, 0) /= part%axes) part%axes = -1
    end function
