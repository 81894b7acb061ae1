! Selvage for Fortran 2018: GPU placement, allocators, grids, arrays, exchanges, particles and checkpoints.
!
! The procedures are in the included files, each with a comment. Unless that says otherwise, a procedure has the same
! contract as the C function of the same name, including ownership, stream order and thread safety. These are the
! differences from C:
!
! - Optional arguments take the place of the option structs.
! - The indices of cells and components count from 1, and a range includes its last index. Ranks and devices still count
!   from 0.
! - A handle that has been destroyed or released becomes null, so that destroying it again is harmless.
!
! As in C, most functions return a status. If that is not SELV_OK, selv_error_message() gives the cause.
!
! Define SELV_WITHOUT_MPI_F08 when compiling this file if the MPI has no mpi_f08 module for the compiler.
module selvage
    use, intrinsic :: iso_c_binding
#ifndef SELV_WITHOUT_MPI_F08
    use mpi_f08, only: MPI_Comm
#endif
    implicit none
    private

    ! The statuses and the values of options. Each means the same as the C constant of that name.
    integer, parameter, public :: SELV_OK = 0, SELV_ERR_ARGUMENT = 1, SELV_ERR_STATE = 2, SELV_ERR_MEMORY = 3, &
        SELV_ERR_OVERFLOW = 4, SELV_ERR_MISMATCH = 5, SELV_ERR_UNAVAILABLE = 6, SELV_ERR_SETTING = 7, SELV_ERR_DEVICE = 8, &
        SELV_ERR_MPI = 9, SELV_ERR_PEER = 10, SELV_ERR_BOUNDS = 11, SELV_ERR_COMPILE = 12, SELV_ERR_TIMEOUT = 13, &
        SELV_ERR_FILE = 14, SELV_ERR_FORMAT = 15
    integer, parameter, public :: SELV_SPACE_HOST = 1, SELV_SPACE_PINNED = 2, SELV_SPACE_DEVICE = 3, SELV_SPACE_MANAGED = 4
    integer, parameter, public :: SELV_ALLOCATOR_POOL = 0, SELV_ALLOCATOR_PLAIN = 2
    integer, parameter, public :: SELV_TYPE_F32 = 1, SELV_TYPE_F64 = 2, SELV_TYPE_I32 = 5, SELV_TYPE_I64 = 6
    integer, parameter, public :: SELV_AOS = 1, SELV_SOA = 2, SELV_AOSOA = 3
    integer, parameter, public :: SELV_ORDER_FORTRAN = 0, SELV_ORDER_C = 1
    ! MPI's operators may be small integers too, and must not pass for these. So these differ from C's by OPS.
    integer, parameter :: OPS = 1000
    integer, parameter, public :: SELV_OP_REPLACE = 0, SELV_OP_SUM = OPS + 1, SELV_OP_MIN = OPS + 2, SELV_OP_MAX = OPS + 3
    integer, parameter, public :: SELV_TRANSPORT_AUTO = 0, SELV_TRANSPORT_SELF = 1, SELV_TRANSPORT_DIRECT = 2, &
        SELV_TRANSPORT_STAGED = 3, SELV_TRANSPORT_PEER = 4, SELV_TRANSPORT_NCCL = 5
    integer, parameter, public :: SELV_LOCALITY_UNKNOWN = 0, SELV_LOCAL = 1, SELV_REMOTE = 2
    integer, parameter, public :: SELV_REPLICATED = 1, SELV_PARTITIONED = 2
    integer, parameter, public :: SELV_POLICY_DEVICE_RESIDENT = 1, SELV_POLICY_HOST_RESIDENT = 2, SELV_POLICY_READ_MOSTLY = 4, &
        SELV_POLICY_PREFETCH = 8
    integer, parameter, public :: SELV_LOCATION_HOST = -1, SELV_LOCATION_NONE = -2, SELV_LOCATION_DEVICE = -3
    integer, parameter, public :: SELV_ADVISE_READ_MOSTLY = 1, SELV_UNADVISE_READ_MOSTLY = 2, SELV_ADVISE_PREFERRED_LOCATION = 3, &
        SELV_UNADVISE_PREFERRED_LOCATION = 4, SELV_ADVISE_ACCESSED_BY = 5, SELV_UNADVISE_ACCESSED_BY = 6
    integer, parameter, public :: SELV_DROP = -1

    ! The length of a list with an entry for each axis in a C struct, and the ranges of lib/fortran/bridge.h.
    integer, parameter :: SLOTS = 6
    character(*), parameter :: TOO_MANY_AXES = 'a list has more than 6 entries, but Selvage takes 1 to 6 axes'
    integer, parameter :: CORE = 0, RIM = 1, BOUNDARY = 2, OWNED_CELLS = 3, BEYOND_EDGE = 4

    ! The handles of Selvage's objects. The component `handle` is the C pointer, so C code can work on the same objects.
    type, bind(c), public :: selv_context
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, bind(c), public :: selv_stream
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, bind(c), public :: selv_allocator
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, bind(c), public :: selv_grid
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, bind(c), public :: selv_array
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, bind(c), public :: selv_plan
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, bind(c), public :: selv_file
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, bind(c), public :: selv_exchange
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, bind(c), public :: selv_swarm
        type(c_ptr) :: handle = c_null_ptr
    end type

    ! These three are the C structs of the same names.
    type, bind(c), public :: selv_strided_member
        type(c_ptr) :: data = c_null_ptr
        integer(c_int) :: type = 0, space = 0, axes = 0, ghost(SLOTS) = 0
        integer(c_int64_t) :: extent(SLOTS) = 0, stride(SLOTS) = 0, components = 0, component_stride = 0
    end type
    type, bind(c), public :: selv_hints
        integer(c_int) :: read_mostly = 0, preferred_location = 0, accessed_by_host = 0, accessed_by_device = 0
        integer(c_int) :: last_prefetch = 0, active = 0
    end type
    type, bind(c), public :: selv_swarm_info
        integer(c_int64_t) :: owned = 0, ghosts = 0, sent = 0, received = 0, dropped = 0
        real(c_double) :: lo(SLOTS) = 0, hi(SLOTS) = 0
    end type

    ! The GPU that a rank was given, and why. The components are those of the C struct, and `device` is -1 for no GPU.
    type, public :: selv_placement
        integer :: device = -1, locality = SELV_LOCALITY_UNKNOWN, sharers = 0
        character(:), allocatable :: pci_id, nic, cpus, reason
    end type

    public :: selv_error_message, selv_device_choose, selv_context_placement, selv_context_create, selv_context_stream, &
        selv_stream_wrap, selv_stream_native, selv_stream_synchronize, selv_context_allocator, selv_allocator_create, &
        selv_allocator_query, selv_allocator_trim, selv_alloc, selv_free, selv_context_destroy, selv_stream_destroy, &
        selv_allocator_destroy, selv_try, selv_context_create_mpi, selv_stream_create
    public :: selv_context_use_openmp, selv_context_use_openacc, selv_stream_wrap_openacc
    public :: selv_array_prefetch, selv_array_advise, selv_prefetch, selv_advise, selv_hints_query
    public :: selv_grid_create, selv_grid_query, selv_grid_destroy, selv_grid_create_cart
    public :: selv_array_create, selv_grid_array_create, selv_array_query_member, selv_array_resize, selv_array_copy, &
        selv_array_zero, selv_array_use, selv_array_release, selv_array_adopt, selv_array_pointer, selv_array_import, &
        selv_array_export, selv_array_reduce, selv_array_reduce_mpi, selv_allreduce
    public :: selv_plan_core, selv_plan_rim, selv_plan_boundary, selv_array_owned, selv_array_boundary
    public :: selv_plan_create_halo, selv_exchange_create, selv_exchange_rebind, selv_exchange_test, &
        selv_exchange_begin, selv_exchange_end, selv_exchange_run, selv_exchange_tune, selv_plan_destroy, &
        selv_exchange_destroy, selv_array_fill_ghosts
    public :: selv_plan_create_copy, selv_array_redistribute, selv_exchange_create_copy, selv_exchange_rebind_copy
    public :: selv_plan_create_lists, selv_plan_create_owners, selv_plan_create_ids
    public :: selv_swarm_create, selv_swarm_migrate, selv_swarm_migrate_to, selv_swarm_add_ghosts, &
        selv_swarm_renew_ghosts, selv_swarm_drop_ghosts, selv_swarm_query, selv_swarm_destroy
    public :: selv_file_create, selv_file_open, selv_file_close, selv_file_discard, selv_file_find, selv_file_write, &
        selv_file_read, selv_file_write_text, selv_file_read_text, selv_vtk_write, selv_file_write_swarm, &
        selv_file_read_swarm, selv_file_write_numbers, selv_file_read_numbers

    ! Create a context for the ranks of a communicator, which may come from `use mpi` or from `use mpi_f08`.
    interface selv_context_create_mpi
        module procedure context_on_handle
#ifndef SELV_WITHOUT_MPI_F08
        module procedure context_on_comm
#endif
    end interface

    ! Create a grid from a Cartesian communicator, which may come from `use mpi` or from `use mpi_f08`.
    interface selv_grid_create_cart
        module procedure grid_on_handle
#ifndef SELV_WITHOUT_MPI_F08
        module procedure grid_on_comm
#endif
    end interface

    ! Create an array over a Fortran array of reals or integers of 32 or 64 bits. See typed.inc.
    interface selv_array_adopt
        module procedure adopt_f32, adopt_f64, adopt_i32, adopt_i64
        module procedure adopt_alone_f32, adopt_alone_f64, adopt_alone_i32, adopt_alone_i64
    end interface

    ! Associate a Fortran pointer of rank 1 to 7 with an array's memory. See typed.inc.
    interface selv_array_pointer
        module procedure point_f32_1, point_f32_2, point_f32_3, point_f32_4, point_f32_5, point_f32_6, point_f32_7
        module procedure point_f64_1, point_f64_2, point_f64_3, point_f64_4, point_f64_5, point_f64_6, point_f64_7
        module procedure point_i32_1, point_i32_2, point_i32_3, point_i32_4, point_i32_5, point_i32_6, point_i32_7
        module procedure point_i64_1, point_i64_2, point_i64_3, point_i64_4, point_i64_5, point_i64_6, point_i64_7
    end interface

    ! Copy between an array and host values of those types. See typed.inc.
    interface selv_array_import
        module procedure import_f32, import_f64, import_i32, import_i64
    end interface
    interface selv_array_export
        module procedure export_f32, export_f64, export_i32, export_i64
    end interface

    ! Reduce an array, or values on the device. See reductions.inc and typed.inc.
    interface selv_array_reduce
        module procedure reduce_to_reals, reduce_to_integers
    end interface
    interface selv_array_reduce_mpi
        module procedure reduce_all_to_reals, reduce_all_to_integers
    end interface
    interface selv_allreduce
        module procedure allreduce_f32, allreduce_f64, allreduce_i32, allreduce_i64
    end interface

    ! Create an index plan from global ids of 32 or 64 bits. See indices.inc.
    interface selv_plan_create_ids
        module procedure plan_of_short_ids, plan_of_long_ids
    end interface

    ! Write or read a scalar or an array of reals or integers of 32 or 64 bits. See typed.inc.
    interface selv_file_write_numbers
        module procedure write_f32, write_f64, write_i32, write_i64
    end interface
    interface selv_file_read_numbers
        module procedure read_f32, read_f64, read_i32, read_i64
    end interface

#include "c_types.inc"
#include "c_calls.inc"
#include "c_bridge.inc"

contains

#include "arguments.inc"
#include "contexts.inc"
#include "directives.inc"
#include "managed.inc"
#include "grids.inc"
#include "arrays.inc"
#include "ranges.inc"
#include "reductions.inc"
#include "exchanges.inc"
#include "copies.inc"
#include "indices.inc"
#include "swarms.inc"
#include "files.inc"

#define SCALAR real(c_float)
#define CODE SELV_TYPE_F32
#define ADDRESS address_of_f32
#define ADOPT adopt_f32
#define ADOPT_ALONE adopt_alone_f32
#define IMPORT_VALUES import_f32
#define EXPORT_VALUES export_f32
#define ALLREDUCE allreduce_f32
#define WRITE_NUMBERS write_f32
#define READ_NUMBERS read_f32
#define POINT_1 point_f32_1
#define POINT_2 point_f32_2
#define POINT_3 point_f32_3
#define POINT_4 point_f32_4
#define POINT_5 point_f32_5
#define POINT_6 point_f32_6
#define POINT_7 point_f32_7
#include "typed.inc"

#define SCALAR real(c_double)
#define CODE SELV_TYPE_F64
#define ADDRESS address_of_f64
#define ADOPT adopt_f64
#define ADOPT_ALONE adopt_alone_f64
#define IMPORT_VALUES import_f64
#define EXPORT_VALUES export_f64
#define ALLREDUCE allreduce_f64
#define WRITE_NUMBERS write_f64
#define READ_NUMBERS read_f64
#define POINT_1 point_f64_1
#define POINT_2 point_f64_2
#define POINT_3 point_f64_3
#define POINT_4 point_f64_4
#define POINT_5 point_f64_5
#define POINT_6 point_f64_6
#define POINT_7 point_f64_7
#include "typed.inc"

#define SCALAR integer(c_int32_t)
#define CODE SELV_TYPE_I32
#define ADDRESS address_of_i32
#define ADOPT adopt_i32
#define ADOPT_ALONE adopt_alone_i32
#define IMPORT_VALUES import_i32
#define EXPORT_VALUES export_i32
#define ALLREDUCE allreduce_i32
#define WRITE_NUMBERS write_i32
#define READ_NUMBERS read_i32
#define POINT_1 point_i32_1
#define POINT_2 point_i32_2
#define POINT_3 point_i32_3
#define POINT_4 point_i32_4
#define POINT_5 point_i32_5
#define POINT_6 point_i32_6
#define POINT_7 point_i32_7
#include "typed.inc"

#define SCALAR integer(c_int64_t)
#define CODE SELV_TYPE_I64
#define ADDRESS address_of_i64
#define ADOPT adopt_i64
#define ADOPT_ALONE adopt_alone_i64
#define IMPORT_VALUES import_i64
#define EXPORT_VALUES export_i64
#define ALLREDUCE allreduce_i64
#define WRITE_NUMBERS write_i64
#define READ_NUMBERS read_i64
#define POINT_1 point_i64_1
#define POINT_2 point_i64_2
#define POINT_3 point_i64_3
#define POINT_4 point_i64_4
#define POINT_5 point_i64_5
#define POINT_6 point_i64_6
#define POINT_7 point_i64_7
#include "typed.inc"
end module
