! The body that all forms of selv_array_pointer share. It leaves the array's scalars in `flat(::step)`, and the
! pointer's bounds in `first` and `last`.
        type(selv_array), intent(in) :: array
        integer, intent(in), optional :: component
        SCALAR, pointer :: flat(:)
        type(c_ptr) :: start
        integer(c_int64_t) :: step, first(SLOTS + 1), last(SLOTS + 1)
        start = c_null_ptr
        status = c_pointer(array%handle, CODE, rank(view), or_zero(component), start, step, first, last)
        if (status /= SELV_OK) return
        call c_f_pointer(start, flat, [step * product(last(:rank(view)) - first(:rank(view)) + 1)])
