/*
 * What the Fortran module calls where the C interface has a struct, a macro or a communicator. Its object
 * code is compiled into users' programs, so these are part of the ABI. Indices count from 1, lists have
 * `axes` entries, and 0 or NULL is a default.
 */
#ifndef SELVI_FORTRAN_BRIDGE_H
#define SELVI_FORTRAN_BRIDGE_H

#include <selvage/mpi.h>

/* For a mistake that the module finds itself. */
SELV_API selv_status selv_fortran_refuse_(const char *call, const char *cause);

/* With a NULL `comm`, a context without MPI. */
SELV_API selv_status selv_fortran_context_(const MPI_Fint *comm, const char *backend, int device,
                                           selv_context **context);

SELV_API selv_status selv_fortran_grid_(selv_context *context, const MPI_Fint *cart, int axes,
                                        const int64_t *extent, const int *periodic, const int *ranks,
                                        const int64_t *first, const int64_t *last, selv_order cart_order,
                                        selv_grid **grid);
SELV_API selv_status selv_fortran_grid_box_(const selv_grid *grid, int axes, int64_t *first, int64_t *last);

/* `axes` is -1 if the program's lists differ in length. */
typedef struct selv_fortran_array_options_ {
    selv_type type;
    int components, axes;
    selv_layout layout;
    selv_space space;
    unsigned policy;
    int adopts;
    int ghost[SELV_AXIS_SLOTS], staggered[SELV_AXIS_SLOTS];
    int64_t extent[SELV_AXIS_SLOTS];
    selv_allocator *allocator;
    void *memory; /* to adopt. In it a component comes first for AoS, and otherwise last. */
} selv_fortran_array_options_;

/* On a grid if there is one. */
SELV_API selv_status selv_fortran_array_(selv_context *context, const selv_grid *grid,
                                         const selv_fortran_array_options_ *given, const char *name,
                                         selv_array **array);
SELV_API selv_status selv_fortran_resize_(selv_array *array, int axes, const int64_t *extent,
                                          selv_stream *stream);
SELV_API selv_status selv_fortran_member_(const selv_array *array, int component, selv_strided_member *info);

/* One component, or all for 0, of a box of cells. `axes` is 0 if there is no box, and -1 if `first` and
 * `last` differ in length. */
typedef struct selv_fortran_part_ {
    int component, axes, first[SELV_AXIS_SLOTS], last[SELV_AXIS_SLOTS];
} selv_fortran_part_;

/* Imports or exports `values`, a Fortran array with `rank` dimensions of these sizes. */
SELV_API selv_status selv_fortran_transfer_(selv_array *array, const selv_fortran_part_ *given,
                                            selv_type type, int rank, const int64_t *sizes, void *values,
                                            int imports, selv_stream *stream);
/* `results` has `count` doubles or 64-bit integers. */
SELV_API selv_status selv_fortran_reduce_(const selv_array *array, const selv_fortran_part_ *given,
                                          selv_op op, selv_type type, void *results, size_t count,
                                          int all_ranks, selv_stream *stream);
SELV_API selv_status selv_fortran_array_prefetch_(const selv_array *array, const selv_fortran_part_ *given,
                                                  int location, selv_stream *stream);
SELV_API selv_status selv_fortran_array_advise_(const selv_array *array, const selv_fortran_part_ *given,
                                                selv_advice advice, int location);

typedef enum selv_fortran_range_kind_ {
    SELV_FORTRAN_CORE_,
    SELV_FORTRAN_RIM_,
    SELV_FORTRAN_BOUNDARY_,
    SELV_FORTRAN_OWNED_CELLS_,
    SELV_FORTRAN_BEYOND_EDGE_
} selv_fortran_range_kind_;

typedef struct selv_fortran_boxes_ {
    int axes, count;
    int64_t first[2 * SELV_AXIS_SLOTS][SELV_AXIS_SLOTS], last[2 * SELV_AXIS_SLOTS][SELV_AXIS_SLOTS];
} selv_fortran_boxes_;

/* The first three kinds are the plan's, for the array if there is one. Only the last has an axis and a
 * direction.
 */
SELV_API selv_status selv_fortran_range_(const char *call, selv_fortran_range_kind_ kind,
                                         const selv_plan *plan, const selv_array *array, int axis,
                                         int direction, selv_fortran_boxes_ *boxes);

/* `corners` is the length of the program's `lo` and `hi`, or -1 if they differ. */
typedef struct selv_fortran_swarm_options_ {
    const selv_grid *grid;
    int position, drop_outside;
    selv_transport transport;
    int corners;
    double lo[SELV_AXIS_SLOTS], hi[SELV_AXIS_SLOTS];
} selv_fortran_swarm_options_;

SELV_API selv_status selv_fortran_swarm_(selv_context *context, selv_array *const *arrays, size_t count,
                                         const selv_fortran_swarm_options_ *given, selv_swarm **swarm);
SELV_API selv_status selv_fortran_migrate_to_(selv_swarm *swarm, const selv_array *ranks, int component,
                                              selv_stream *stream);

/* A pointer of this rank has the bounds `first` to `last`, over every `step`th scalar from `data`. */
SELV_API selv_status selv_fortran_pointer_(const selv_array *array, selv_type type, int rank, int component,
                                           void **data, int64_t *step, int64_t *first, int64_t *last);

/* The program has given `offset_axes` entries of each offset, or no offsets if that is -1. */
SELV_API selv_status selv_fortran_plan_(const selv_grid *grid, int axes, const int *width, int faces_only,
                                        const selv_offset *offsets, int offset_axes, int offset_count,
                                        selv_plan **plan);

/* `extent` has room for six entries. */
SELV_API selv_status selv_fortran_find_(const selv_file *file, const char *name, int *axes, int64_t *extent);
/* The lists have three entries. */
SELV_API selv_status selv_fortran_vtk_(const char *path, selv_array *const *arrays, size_t count,
                                       const double *origin, const double *spacing, int numbered, int number,
                                       selv_stream *stream);

/* The rest is for the files of this folder. */

/* Takes the place of a collective call whose arguments this rank has refused, so that it fails on all ranks.
 */
selv_status selvi_fortran_fail_everywhere(const selv_context *context, const char *call, selv_status status);

/* The member that a component of an array is, or all of them for 0. */
selv_status selvi_fortran_member(const selv_array *array, int component, selv_member *member);

#endif
