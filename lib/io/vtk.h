/* What the three kinds of VTKHDF file share. */
#ifndef SELVI_IO_VTK_H
#define SELVI_IO_VTK_H

#include "io/output.h"
#include "io/transfer.h"

#include <selvage/vtk.h>

#define SELVI_VTK_ROOT "VTKHDF"

/* All zero is closed. */
typedef struct selvi_vtk {
    selvi_world *world;
    selv_stream *stream;
    selv_vtk_options options;
    selvi_facts facts;
    selvi_output output;
} selvi_vtk;

/* If this sets `vtk->world`, the rank has to go on to selvi_vtk_create() whatever the status. */
selv_status selvi_vtk_open(selvi_vtk *vtk, const selv_vtk_options *options, selv_stream *stream,
                           const char *call);

/* Checks an array, and appends its members under the names of their fields. */
selv_status selvi_vtk_add_fields(const selvi_vtk *vtk, selvi_io_members *fields, const selv_array *array,
                                 const char *what);

/* Collective, and these three fail on all ranks or on none. `type` is VTK's name for the kind of file. */
selv_status selvi_vtk_create(selvi_vtk *vtk, selv_status status, const char *path, const char *type);
selv_status selvi_vtk_write_field(selvi_vtk *vtk, selv_status status, const char *group,
                                  selvi_transfer *transfer, const selvi_io_member *field);
/* Makes the first field of three components the vectors of its group, once that has been written. */
selv_status selvi_vtk_mark_vectors(selvi_vtk *vtk, const char *group, const selvi_io_members *fields);

/* Commits the file if `status`, on which the ranks agree, is SELV_OK. */
selv_status selvi_vtk_close(selvi_vtk *vtk, selv_status status);

#endif
