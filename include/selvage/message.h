/**
 * @file
 * Containers in MPI calls: their memory as arguments for the caller's own, and whole transfers. Include
 * <selvage/mpi.h>.
 */
#ifndef SELVAGE_MESSAGE_H
#define SELVAGE_MESSAGE_H

#include <mpi.h>

#include <selvage.h>

/** @name For the caller's MPI calls
 * MPI is outside stream order: synchronise before it gets a buffer. These calls are local. @{ */

/** The buffer, count and datatype of an MPI call. It borrows the array, as a view does. */
typedef struct selv_message {
    void *data;
    MPI_Datatype type; /**< committed; where the data is contiguous and of one type, a predefined one */
    int count;
    int contiguous; /**< if not, most MPIs are very slow on device memory */
    int usable;     /**< whether this MPI can take `data`; see selv_mpi_takes() */
    int derived_;
} selv_message;

/**
 * Describe an array, or a part of it. The caller frees the message. Its size may exceed 2 GiB.
 *
 * The data is in the layout's own order, so the other end needs the same record, box size and layout:
 * - With no `part`, all of an array's own storage, padding included; ghosts and alignment must agree too.
 * - Otherwise, in AoS cell after cell, and in any other layout scalar after scalar. One scalar therefore
 *   matches between all layouts.
 */
SELV_API selv_status selv_array_message(const selv_array *array, const selv_part *part,
                                        selv_message *message);

/** The same for a member of one row. It waits for `stream`, to read where the row lies. */
SELV_API selv_status selv_jagged_message(const selv_jagged *jagged, int64_t row, selv_member member,
                                         selv_message *message, selv_stream *stream);

/**
 * The arguments of MPI_Alltoallv() and its kin, with a row for each rank. `counts` and `displacements` get an
 * entry for each row, and the message's type is one element, or its member. It waits for `stream`.
 *
 * @retval SELV_ERR_UNAVAILABLE  the elements are not evenly spaced: in AoSoA, or scalars of several sizes in
 * SoA
 * @retval SELV_ERR_OVERFLOW     the flat array has 2^31 elements or more
 */
SELV_API selv_status selv_jagged_message_counts(const selv_jagged *jagged, selv_member member, int *counts,
                                                int *displacements, selv_message *message,
                                                selv_stream *stream);

/** Free a message's datatype; MPI calls that have been started still complete. Accepts NULL. */
SELV_API selv_status selv_message_free(selv_message *message);

/** Say whether the caller may give MPI this pointer: host memory, or the device's under a GPU-aware MPI. */
SELV_API selv_status selv_mpi_takes(selv_context *context, const void *pointer, int *takes);

/** @} @name Whole containers
 * The two ends need the same record, and may differ in layout, space and ghosts. Owned cells travel, staged
 * through the host if they must. An array of one axis is resized to what arrives, if it can be, which leaves
 * its ghosts unspecified; others need the same extents. A jagged array takes on the sender's rows.
 *
 * The calls follow the work queued on `stream` and are complete on return. A send waits for its receive, as
 * MPI_Ssend() does. Ranks are the context's, and tags, from 0 to 32767, are apart from the program's own.
 * Both ends get the same status; if either finds fault beforehand, no size or value changes, though a
 * receiver that has made room has ended its views. After a later failure a receiver's values are unspecified.
 * One thread for each tag. @{ */

SELV_API selv_status selv_array_send(const selv_array *array, int rank, int tag, selv_stream *stream);
SELV_API selv_status selv_array_receive(selv_array *array, int rank, int tag, selv_stream *stream);
SELV_API selv_status selv_jagged_send(const selv_jagged *jagged, int rank, int tag, selv_stream *stream);
SELV_API selv_status selv_jagged_receive(selv_jagged *jagged, int rank, int tag, selv_stream *stream);

/** Collective. */
SELV_API selv_status selv_array_broadcast(selv_array *array, int root, selv_stream *stream);
SELV_API selv_status selv_jagged_broadcast(selv_jagged *jagged, int root, selv_stream *stream);

/** @} */
#endif
