/**
 * @file
 * Containers in MPI calls: their memory as arguments for the caller's own, and whole transfers. Include
 * <selvage/mpi.h>.
 */
#ifndef SELVAGE_MESSAGE_H
#define SELVAGE_MESSAGE_H

#include <mpi.h>

#include <selvage.h>

/** @name Buffers for the program's own MPI calls
 * Open a buffer, give its `data`, `count` and `type` to any MPI call, and close it once that call is
 * complete. The buffer holds the values cell after cell, with axis 0 fastest, so the ranks may differ in
 * layout, space and ghosts. It is the array's own memory if the values lie there in that order and MPI can
 * take it. Otherwise it is a copy.
 *
 * These calls are local, and for one thread per buffer. @{ */

/** What MPI will do with a buffer. */
typedef enum selv_mpi_use {
    /** Anything, reductions included. The buffer is host memory, since not every GPU-aware MPI can reduce on
       the device. */
    SELV_MPI_ANY_CALL = 0,
    /** Only read it, and not for a reduction. It may be device memory, and closing it copies nothing back. */
    SELV_MPI_SEND = 1,
    /** Write it, and perhaps read it, but not for a reduction. It may be device memory. Values that MPI
       leaves alone are kept. */
    SELV_MPI_RECEIVE = 2
} selv_mpi_use;

typedef struct selv_mpi_buffer_options {
    selv_member member;  /**< Default: the whole record */
    const selv_box *box; /**< Default: the owned cells, without ghost cells or ghost particles */
    selv_mpi_use use;
} selv_mpi_buffer_options;
#define SELV_MPI_BUFFER(...) SELV_LITERAL_(selv_mpi_buffer_options, __VA_ARGS__)

/** The three arguments of an MPI call. */
typedef struct selv_mpi_buffer {
    void *data;
    int count;
    /**
     * A predefined datatype, such as MPI_DOUBLE, if the member has scalars of one type and fewer than 2^31 of
     * them. Otherwise it is a derived datatype, which MPI's predefined reductions refuse.
     */
    MPI_Datatype type;
    int count_per_cell; /**< The items of `type` in one cell, for a call that takes only a part of the buffer
                         */
    int in_place;       /**< Whether `data` is the array's own memory */
    struct selv_mpi_buffer_state_ *state_;
} selv_mpi_buffer;

/**
 * Open a buffer that holds a member of a box of cells. The call waits for the work queued on `stream`, so MPI
 * may use the buffer at once. The caller closes it.
 *
 * Until then the buffer retains the array, which cannot be resized or converted. Do not write those values
 * through the array meanwhile, and read them only if the use is SELV_MPI_SEND.
 */
SELV_API selv_status selv_array_open_buffer(selv_array *array, const selv_mpi_buffer_options *options,
                                            selv_mpi_buffer *buffer, selv_stream *stream);

/**
 * Open a buffer that holds a member of all rows of a jagged array, as for MPI_Alltoallv() with a row for each
 * rank. `counts` and `displacements` get an entry for each row, in items of the buffer's type. `options`
 * gives no box. In all else it is like selv_array_open_buffer().
 *
 * @retval SELV_ERR_OVERFLOW  the buffer would have 2^31 items or more
 */
SELV_API selv_status selv_jagged_open_buffer(selv_jagged *jagged, const selv_mpi_buffer_options *options,
                                             int *counts, int *displacements, selv_mpi_buffer *buffer,
                                             selv_stream *stream);

/**
 * Close a buffer that MPI has finished with. On return the array holds what MPI wrote. NULL, and a buffer
 * that is zeroed or closed, are accepted. If the values cannot be copied back, the buffer stays open.
 *
 * @retval SELV_ERR_STATE  on `strict`, a buffer for SELV_MPI_SEND was written; it is closed all the same
 */
SELV_API selv_status selv_mpi_buffer_close(selv_mpi_buffer *buffer, selv_stream *stream);

/** @} @name Descriptions of the raw storage
 * These describe memory where it lies, in its layout's own order, and never copy. Both ends then need the
 * same layout, the program has to synchronise, and MPI may be unable to take the memory. Prefer the buffers
 * above. The calls are local. @{ */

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
 * A swarm's ghost particles are not sent, and its arrays cannot receive while they have some.
 *
 * The calls follow the work queued on `stream` and are complete on return. Ranks are the context's. Tags run
 * from 0 to 32767, and never match the program's own. Use one thread for each tag.
 *
 * Both ends get the same status. If either finds a fault before the data travels, no size or value changes,
 * though the receiver's views may have become stale. After a later failure the receiver's values are
 * unspecified.
 *
 * A send waits for its receive, as MPI_Ssend() does. Ranks that wait for each other in a circle, as when all
 * send first, get SELV_ERR_MISMATCH within a second, and can go on. Under MPI_THREAD_MULTIPLE another thread
 * might still end the wait, so the error comes only after SELV_CHECK_TIMEOUT. @{ */

/** Send an array to a rank that calls selv_array_receive() or selv_array_send_receive() with the same tag. */
SELV_API selv_status selv_array_send(const selv_array *array, int rank, int tag, selv_stream *stream);

/** Receive into an array what a rank sends with the same tag. */
SELV_API selv_status selv_array_receive(selv_array *array, int rank, int tag, selv_stream *stream);

/**
 * Send `out` to the rank `to` while receiving `in` from the rank `from`, as in a swap or a shift round a
 * ring.
 *
 * `in` may be `out`. Either rank may be MPI_PROC_NULL, which skips that half, and both may be this rank. The
 * halves succeed or fail independently; if both fail, the status is that of the send.
 */
SELV_API selv_status selv_array_send_receive(const selv_array *out, int to, selv_array *in, int from, int tag,
                                             selv_stream *stream);

/** Send a jagged array with its rows, as selv_array_send() sends an array. */
SELV_API selv_status selv_jagged_send(const selv_jagged *jagged, int rank, int tag, selv_stream *stream);

/** Receive a jagged array with its rows, as selv_array_receive() receives an array. */
SELV_API selv_status selv_jagged_receive(selv_jagged *jagged, int rank, int tag, selv_stream *stream);

/** Send one jagged array while receiving another, as selv_array_send_receive() does with arrays. */
SELV_API selv_status selv_jagged_send_receive(const selv_jagged *out, int to, selv_jagged *in, int from,
                                              int tag, selv_stream *stream);

/** Give every rank the container of the rank `root`. Collective. */
SELV_API selv_status selv_array_broadcast(selv_array *array, int root, selv_stream *stream);
SELV_API selv_status selv_jagged_broadcast(selv_jagged *jagged, int root, selv_stream *stream);

/** @} */
#endif
