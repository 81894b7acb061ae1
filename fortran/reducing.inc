! What all forms of selv_array_reduce share. It leaves the cells in `part`, and the address of the results in `start`.
        type(selv_array), intent(in) :: array
        integer, intent(in) :: op
        type(selv_stream), intent(in) :: stream
        integer, intent(in), optional :: component, first(:), last(:)
        type(raw_part) :: part
        type(c_ptr) :: start
        part = part_of(component, first, last)
        start = c_null_ptr
        if (size(results) > 0) start = c_loc(results)
