! Checkpoints, and files for ParaView. Every procedure is collective unless it says otherwise. Paths, names and texts
! lose their trailing blanks.

    ! Start writing a checkpoint. A file that is already at `path` stays untouched until selv_file_close.
    integer function selv_file_create(context, path, file) result(status)
        type(selv_context), intent(in) :: context
        character(*), intent(in) :: path
        type(selv_file), intent(inout) :: file
        status = c_file_create(context%handle, c_text(path), file%handle)
    end function

    ! Open a checkpoint for reading. The caller ends it with selv_file_close.
    integer function selv_file_open(context, path, file) result(status)
        type(selv_context), intent(in) :: context
        character(*), intent(in) :: path
        type(selv_file), intent(inout) :: file
        status = c_file_open(context%handle, c_text(path), file%handle)
    end function

    ! Close a file. One that was being written is flushed and then takes its name, unless a write to it has failed.
    integer function selv_file_close(file) result(status)
        type(selv_file), intent(inout) :: file
        status = c_file_close(file%handle)
        file%handle = c_null_ptr
    end function

    ! Close a file without keeping what was written to it. Local.
    integer function selv_file_discard(file) result(status)
        type(selv_file), intent(inout) :: file
        status = forget(file%handle, c_file_discard(file%handle))
    end function

    ! Find the extents of an item: an array's cells on each axis, or else the count of its numbers or bytes. It gives
    ! SELV_ERR_ARGUMENT if the file has no such item. Local.
    integer function selv_file_find(file, name, extent) result(status)
        type(selv_file), intent(in) :: file
        character(*), intent(in) :: name
        integer(c_int64_t), allocatable, intent(inout) :: extent(:)
        integer(c_int64_t) :: found(SLOTS)
        integer(c_int) :: axes
        status = c_file_find(file%handle, c_text(name), axes, found)
        if (status == SELV_OK) extent = found(:axes)
    end function

    ! Write an array's owned cells. For an array of no grid, `distribution` is SELV_REPLICATED or SELV_PARTITIONED.
    integer function selv_file_write(file, name, array, stream, distribution) result(status)
        type(selv_file), intent(in) :: file
        character(*), intent(in) :: name
        type(selv_array), intent(in) :: array
        type(selv_stream), intent(in) :: stream
        integer, intent(in), optional :: distribution
        status = c_file_write(file%handle, c_text(name), array%handle, raw_item(or_zero(distribution)), stream%handle)
    end function

    ! Read an array's owned cells. `distribution` is as for selv_file_write.
    integer function selv_file_read(file, name, array, stream, distribution) result(status)
        type(selv_file), intent(in) :: file
        character(*), intent(in) :: name
        type(selv_array), intent(in) :: array
        type(selv_stream), intent(in) :: stream
        integer, intent(in), optional :: distribution
        status = c_file_read(file%handle, c_text(name), array%handle, raw_item(or_zero(distribution)), stream%handle)
    end function

    ! Write a text. All ranks must give the same.
    integer function selv_file_write_text(file, name, text) result(status)
        type(selv_file), intent(in) :: file
        character(*), intent(in) :: name, text
        status = c_file_write_text(file%handle, c_text(name), c_text(text))
    end function

    ! Read a text on all ranks. `text` gets the length that it needs.
    integer function selv_file_read_text(file, name, text) result(status)
        type(selv_file), intent(in) :: file
        character(*), intent(in) :: name
        character(:), allocatable, intent(inout) :: text
        character(:, kind=c_char), allocatable :: letters
        integer(c_int64_t) :: found(SLOTS)
        integer(c_int) :: axes
        if (c_file_find(file%handle, c_text(name), axes, found) /= SELV_OK) found = 0
        allocate (character(found(1) + 1, kind=c_char) :: letters)
        status = c_file_read_text(file%handle, c_text(name), letters, len(letters, kind=c_size_t))
        if (status == SELV_OK) text = letters(:found(1))
    end function

    ! Write grid arrays for ParaView, each as a field of its name.
    !
    ! - `origin` is the lower corner of the grid, and `spacing` the size of a cell. Default: zeros and ones.
    ! - `number` goes before the extension of the path, so that the files form a time series.
    integer function selv_vtk_write(path, arrays, stream, origin, spacing, number) result(status)
        character(*), intent(in) :: path
        type(selv_array), intent(in) :: arrays(:)
        type(selv_stream), intent(in) :: stream
        real(c_double), intent(in), optional :: origin(:), spacing(:)
        integer, intent(in), optional :: number
        real(c_double) :: corner(3), cell(3)
        corner = 0
        cell = 0
        if (present(origin)) corner(:min(3, size(origin))) = origin(:min(3, size(origin)))
        if (present(spacing)) cell(:min(3, size(spacing))) = spacing(:min(3, size(spacing)))
        status = c_vtk_write(c_text(path), arrays, size(arrays, kind=c_size_t), corner, cell, &
            merge(1, 0, present(number)), or_zero(number), stream%handle)
    end function

    ! Write a swarm's particles. Its second and later arrays need distinct names.
    integer function selv_file_write_swarm(file, name, swarm, stream) result(status)
        type(selv_file), intent(in) :: file
        character(*), intent(in) :: name
        type(selv_swarm), intent(in) :: swarm
        type(selv_stream), intent(in) :: stream
        status = c_file_write_swarm(file%handle, c_text(name), swarm%handle, c_null_ptr, stream%handle)
    end function

    ! Replace a swarm's particles with those of the file. Each goes to the rank that owns its position.
    integer function selv_file_read_swarm(file, name, swarm, stream) result(status)
        type(selv_file), intent(in) :: file
        character(*), intent(in) :: name
        type(selv_swarm), intent(in) :: swarm
        type(selv_stream), intent(in) :: stream
        status = c_file_read_swarm(file%handle, c_text(name), swarm%handle, c_null_ptr, stream%handle)
    end function
