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

/* On a grid if there is one. `data` is memory to adopt, in which a component comes first for AoS and else
 * last. */
SELV_API selv_status selv_fortran_array_(selv_context *context, const selv_grid *grid, selv_type type,
                                         int components, int axes, const int64_t *extent, const int *ghost,
                                         selv_layout layout, selv_space space, selv_allocator *allocator,
                                         const char *name, void *data, selv_array **array);

/* A pointer of this rank has the bounds `first` to `last`, over every `step`th scalar from `data`. */
SELV_API selv_status selv_fortran_pointer_(const selv_array *array, selv_type type, int rank, int component,
                                           void **data, int64_t *step, int64_t *first, int64_t *last);

SELV_API selv_status selv_fortran_plan_(const selv_grid *grid, int axes, const int *width, int faces_only,
                                        selv_plan **plan);

/* These two have lists of three entries. */
SELV_API selv_status selv_fortran_find_(const selv_file *file, const char *name, int *axes, int64_t *extent);
SELV_API selv_status selv_fortran_vtk_(const char *path, selv_array *const *arrays, size_t count,
                                       const double *origin, const double *spacing, int numbered, int number,
                                       selv_stream *stream);

#endif
