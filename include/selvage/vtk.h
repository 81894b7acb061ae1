/**
 * @file
 * Files for ParaView and other viewers, in the VTKHDF format.
 *
 * @code
 * selv_vtk_write("flow.vtkhdf", &u, 1, &SELV_VTK(.spacing = {0.1, 0.1}, .numbered = 1, .number = 20),
 * stream); selv_vtk_write_swarm("atoms.vtkhdf", swarm, NULL, stream);
 * @endcode
 *
 * Each member becomes a field of its name, and one with three components is a vector. An array of plain
 * numbers, such as `selv_f64`, gives the field its own name. If two arrays have members of one name, the
 * later one is called ARRAY.MEMBER.
 *
 * Both calls are collective, and fail on all ranks or on none. They follow the work already queued on
 * `stream`, and are complete when they return. As with a checkpoint, the file takes its name only when it is
 * whole, only one thread at a time may make these calls, and a build without HDF5 gives SELV_ERR_UNAVAILABLE.
 *
 * @see <selvage/file.h>
 */
#ifndef SELVAGE_VTK_H
#define SELVAGE_VTK_H

#include <selvage/swarm.h>

/** Options for selv_vtk_write() and selv_vtk_write_swarm(). */
typedef struct selv_vtk_options {
    double origin[SELV_AXIS_SLOTS]; /**< The lower corner of the grid. A swarm ignores it. */
    /** The size of a cell of the coarsest grid. A swarm ignores it. Default, for each entry that is 0: 1. */
    double spacing[SELV_AXIS_SLOTS];
    const char *const *members; /**< The names of the fields to write. Default: all. */
    size_t member_count;        /**< The number of `members`. */
    /**
     * If nonzero, `number` goes before the extension of the path, as in "flow_000020.vtkhdf". ParaView opens
     * such files together, as a time series.
     */
    int numbered;
    int64_t number; /**< The file's place in the series, such as the step. */
} selv_vtk_options;

/** A selv_vtk_options literal: `&SELV_VTK(.spacing = {dx, dy, dz})`. */
#define SELV_VTK(...) SELV_LITERAL_(selv_vtk_options, __VA_ARGS__)

/**
 * Write the owned cells of grid arrays as one image, or as the levels of an AMR data set.
 *
 * Arrays whose grids have the same extents form one level, and must cover the same cells. All levels span the
 * same space, and a finer one has more cells by one whole factor on all axes. Each level needs the same
 * number of arrays, with the same members in the same order, and the fields take their names from the
 * coarsest. The file is an image if there is one level that covers its grid, and otherwise AMR.
 *
 * The arrays of an image must all be staggered alike. Each staggered value is drawn as a cell around its
 * point. AMR takes no staggered arrays.
 *
 * @param path     should end in ".vtkhdf"
 * @param options  may be NULL
 * @retval SELV_ERR_FILE  the file cannot be created or written
 */
SELV_API selv_status selv_vtk_write(const char *path, selv_array *const *arrays, size_t count,
                                    const selv_vtk_options *options, selv_stream *stream);

/**
 * Write a swarm's particles as points, without its ghosts.
 *
 * @param options  may be NULL
 * @retval SELV_ERR_STATE  the swarm was created without a grid, and so has no positions
 * @retval SELV_ERR_FILE   the file cannot be created or written
 */
SELV_API selv_status selv_vtk_write_swarm(const char *path, const selv_swarm *swarm,
                                          const selv_vtk_options *options, selv_stream *stream);

#endif
