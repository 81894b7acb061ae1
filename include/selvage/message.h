/**
 * @file
 * Containers in MPI calls.
 *
 * There are three ways to move a container with MPI, apart from the halo exchange:
 *
 * - Open a buffer with selv_array_open_buffer(), and pass that to any MPI call of the program's own.
 * - Send, receive or broadcast the whole container, with selv_array_send() and the calls that follow it.
 * - Describe the raw storage with selv_array_message(). This never copies, but leaves more to the program.
 *
 * Include this header through <selvage/mpi.h>.
 */
#ifndef SELVAGE_MESSAGE_H
#define SELVAGE_MESSAGE_H

#include <mpi.h>

#include <selvage.h>

/**
 * @name Buffers for the program's own MPI calls
 * Open a buffer, pass its `data`, `count` and `type` to any MPI call, and close it once that call has
 * completed:
 *
 * @code
 * selv_mpi_buffer rho;
 * selv_array_open_buffer(u, &SELV_MPI_BUFFER(.member = SELV_MEMBER(cell, rho)), &rho, stream);
 * MPI_Allreduce(MPI_IN_PLACE, rho.data, rho.count, rho.type, MPI_SUM, MPI_COMM_WORLD);
 * selv_mpi_buffer_close(&rho, stream);
 * @endcode
 *
 * A buffer always holds its values cell after cell, with axis 0 fastest. The ranks may therefore differ in
 * layout, memory space and ghost layers. The buffer is the array's own memory if the values lie there in that
 * order and MPI accepts that memory. Otherwise it is a copy.
 *
 * Every call in this group is local, and only one thread at a time may use a buffer.
 * @{
 */

/** What MPI will do with a buffer. A narrower use can save copies. */
typedef enum selv_mpi_use {
    /**
     * MPI may read, write or reduce it. The buffer is in host memory, because not every GPU-aware MPI can
     * reduce on the device.
     */
    SELV_MPI_ANY_CALL = 0,
    /**
     * MPI only reads it, and not in a reduction. It may be in device memory, and closing it copies nothing
     * back.
     */
    SELV_MPI_SEND = 1,
    /**
     * MPI writes it and may also read it, but not in a reduction. It may be in device memory. Values that MPI
     * does not write are kept.
     */
    SELV_MPI_RECEIVE = 2
} selv_mpi_use;

/** Options for selv_array_open_buffer() and selv_jagged_open_buffer(). */
typedef struct selv_mpi_buffer_options {
    selv_member member; /**< The member that the buffer holds. Default: the whole record. */
    /** The cells that it holds. Default: the owned cells, without ghost cells or ghost particles. */
    const selv_box *box;
    selv_mpi_use use; /**< Default: SELV_MPI_ANY_CALL. */
} selv_mpi_buffer_options;

/** A selv_mpi_buffer_options literal: `&SELV_MPI_BUFFER(.use = SELV_MPI_SEND)`. */
#define SELV_MPI_BUFFER(...) SELV_LITERAL_(selv_mpi_buffer_options, __VA_ARGS__)

/** An open buffer. Its first three members are the arguments for an MPI call. */
typedef struct selv_mpi_buffer {
    void *data; /**< The address of the values. */
    int count;  /**< The number of items of `type`. */
    /**
     * A predefined datatype, such as MPI_DOUBLE, if all the scalars have one type and there are fewer than
     * 2^31 of them. Otherwise it is a derived datatype, which MPI's predefined reductions refuse.
     */
    MPI_Datatype type;
    /** The items of `type` in one cell, for a call that takes only a part of the buffer. */
    int count_per_cell;
    int in_place; /**< Whether `data` is the array's own memory, and not a copy. */
    struct selv_mpi_buffer_state_ *state_;
} selv_mpi_buffer;

/**
 * Open a buffer that holds one member, or whole elements, of a box of an array's cells. The call waits for
 * the work queued on `stream`, so MPI may use the buffer at once.
 *
 * The caller closes the buffer with selv_mpi_buffer_close(). Until then the buffer retains the array, which
 * cannot be resized or converted. Meanwhile do not write the buffer's values through the array, and read them
 * only if the use is SELV_MPI_SEND. Fills, copies, imports, exports, reductions and further buffers that
 * break this rule fail with SELV_ERR_STATE.
 */
SELV_API selv_status selv_array_open_buffer(selv_array *array, const selv_mpi_buffer_options *options,
                                            selv_mpi_buffer *buffer, selv_stream *stream);

/**
 * Open a buffer that holds one member, or whole elements, of all rows of a jagged array. With one row for
 * each rank, this gives the arguments of MPI_Alltoallv().
 *
 * The call waits for the work queued on `stream`. The caller closes the buffer with selv_mpi_buffer_close(),
 * and until then the rules of selv_array_open_buffer() apply to the flat array.
 *
 * @param options        may set `member` and `use`, but not `box`
 * @param counts         a host array that receives the size of each row, in items of the buffer's `type`
 * @param displacements  a host array that receives the start of each row, in the same items
 * @retval SELV_ERR_OVERFLOW  the buffer would have 2^31 items or more
 */
SELV_API selv_status selv_jagged_open_buffer(selv_jagged *jagged, const selv_mpi_buffer_options *options,
                                             int *counts, int *displacements, selv_mpi_buffer *buffer,
                                             selv_stream *stream);

/**
 * Close a buffer that MPI has finished with. If it is a copy that MPI may have written, the values are copied
 * back on `stream`, and the call waits for that. In every case the array holds what MPI wrote when the call
 * returns. If copying back fails, the buffer stays open.
 *
 * NULL is accepted, and so is a buffer that is all zero or already closed.
 *
 * @retval SELV_ERR_STATE  the `strict` back end found that a buffer for SELV_MPI_SEND was written, or that
 *                         a kernel wrote the array behind any other. The buffer is closed nevertheless.
 */
SELV_API selv_status selv_mpi_buffer_close(selv_mpi_buffer *buffer, selv_stream *stream);

/** @} */

/**
 * @name Descriptions of the raw storage
 * The calls in this group describe a container's memory where it lies, in the order of its layout, and never
 * copy it. Both ends of a message then need the same layout, the program must synchronise the stream itself,
 * and MPI may be unable to accept the memory at all. Prefer selv_array_open_buffer(), which has none of these
 * limits.
 *
 * Every call in this group is local, and only one thread at a time may use a selv_message.
 * @{
 */

/**
 * The address, count and datatype of a container's storage, for an MPI call. Like a view it holds no
 * reference, and becomes stale when the container is resized, converted or destroyed.
 */
typedef struct selv_message {
    void *data; /**< The address to give to MPI. */
    /** A committed datatype. It is a predefined one if the data is contiguous and all of one type. */
    MPI_Datatype type;
    int count;      /**< The number of items of `type`. */
    int contiguous; /**< Whether the data has no gaps. With gaps, most MPIs are very slow on device memory. */
    /** Whether this MPI accepts `data`, as selv_mpi_takes() says. If not, use a buffer instead. */
    int usable;
    int derived_;
} selv_message;

/**
 * Describe the storage of an array, or of a part of it, for MPI. It may be larger than 2 GiB. The call does
 * not wait for any stream. The caller frees the message with selv_message_free().
 *
 * The other end needs the same record, size of box and layout, because the order of the data depends on them:
 *
 * - If `part` is NULL, the message is all of the array's storage, including ghost cells and padding. The
 *   ghost layers and the row alignment must then agree too.
 * - With a `part`, the data of an AoS array goes cell after cell. In any other layout it goes scalar after
 *   scalar, with the first scalar of all cells before the second. A part with a single scalar therefore has
 *   the same order in every layout.
 */
SELV_API selv_status selv_array_message(const selv_array *array, const selv_part *part,
                                        selv_message *message);

/**
 * Describe the storage of one member of one row of a jagged array for MPI. The data has the order that
 * selv_array_message() gives to a part.
 *
 * The call waits for the work queued on `stream`, to read where the row lies. The caller frees the message
 * with selv_message_free().
 */
SELV_API selv_status selv_jagged_message(const selv_jagged *jagged, int64_t row, selv_member member,
                                         selv_message *message, selv_stream *stream);

/**
 * Describe the storage of a jagged array that has one row for each rank, for MPI_Alltoallv() and similar
 * calls. The message's `type` is one element, or its `member`.
 *
 * The call waits for the work queued on `stream`. The caller frees the message with selv_message_free().
 *
 * @param counts         a host array that receives the size of each row, in elements
 * @param displacements  a host array that receives the start of each row, in elements
 * @retval SELV_ERR_UNAVAILABLE  the elements are not evenly spaced in memory. That is so in AoSoA, and in SoA
 *                               for a member whose scalars differ in size.
 * @retval SELV_ERR_OVERFLOW     the flat array has 2^31 elements or more
 * @see selv_jagged_open_buffer(), which works in every layout
 */
SELV_API selv_status selv_jagged_message_counts(const selv_jagged *jagged, selv_member member, int *counts,
                                                int *displacements, selv_message *message,
                                                selv_stream *stream);

/** Free a message's datatype. MPI calls that have already started still complete. NULL is accepted. */
SELV_API selv_status selv_message_free(selv_message *message);

/**
 * Set `*takes` to whether the program may pass a pointer to MPI. It may if the pointer is to host memory, or
 * if it is to device memory and MPI is GPU-aware. It may not pass managed memory on a GPU, nor device memory
 * once the ranks of a node have failed to map each other's. On the `strict` back end it may never pass device
 * memory.
 */
SELV_API selv_status selv_mpi_takes(selv_context *context, const void *pointer, int *takes);

/** @} */

/**
 * @name Sending whole containers
 * The two ends need the same record, and may differ in layout, memory space and ghost layers. Only the owned
 * cells are sent, and they are staged through the host if MPI cannot take them directly. A swarm's ghost
 * particles are not sent.
 *
 * A receiving array of one axis is resized to the length that arrives, if it is resizable. That invalidates
 * its views, and leaves its ghost cells unspecified. Any other array must have the sender's extents. A
 * receiving jagged array takes on the sender's rows.
 *
 * Every call in this group follows the work queued on `stream`, is complete when it returns, and keeps no
 * reference to its containers. The broadcasts are collective, and the other calls involve only the ranks that
 * they name. Ranks are those of the context. Tags run from 0 to 32767, and never match the program's own
 * messages. Only one thread at a time may use a tag.
 *
 * Both ends get the same status. It is SELV_ERR_MISMATCH if their records or extents do not fit. It is
 * SELV_ERR_STATE if the receiving array has an exchange in flight, or belongs to a swarm and holds ghost
 * particles. If either end finds a fault before the data travels, no size or value changes, though the
 * receiver's views may have become stale. After a later failure, the receiver's values are unspecified.
 *
 * A send waits for its receive, as MPI_Ssend() does. If ranks wait for each other in a cycle, as when all of
 * them send first, they get SELV_ERR_MISMATCH within a second and can carry on. Under MPI_THREAD_MULTIPLE
 * another thread might still end the wait, so the error comes only after the time set by SELV_CHECK_TIMEOUT.
 * @{
 */

/** Send an array to a rank that calls selv_array_receive() or selv_array_send_receive() with the same tag. */
SELV_API selv_status selv_array_send(const selv_array *array, int rank, int tag, selv_stream *stream);

/** Receive into an array what `rank` sends with the same tag. */
SELV_API selv_status selv_array_receive(selv_array *array, int rank, int tag, selv_stream *stream);

/**
 * Send the array `out` to the rank `to` while receiving the array `in` from the rank `from`, like
 * MPI_Sendrecv(). Use it to swap arrays, or to shift them around a ring.
 *
 * `in` may be the same array as `out`. Either rank may be MPI_PROC_NULL, which skips that half of the call.
 * Both may be this rank, but not just one of them. The send and the receive succeed or fail independently,
 * and if both fail the status is that of the send.
 */
SELV_API selv_status selv_array_send_receive(const selv_array *out, int to, selv_array *in, int from, int tag,
                                             selv_stream *stream);

/**
 * Send a jagged array to a rank that calls selv_jagged_receive() or selv_jagged_send_receive() with the same
 * tag. Its rows and its count of dropped appends go with it.
 */
SELV_API selv_status selv_jagged_send(const selv_jagged *jagged, int rank, int tag, selv_stream *stream);

/** Receive into a jagged array the rows and elements that `rank` sends with the same tag. */
SELV_API selv_status selv_jagged_receive(selv_jagged *jagged, int rank, int tag, selv_stream *stream);

/**
 * Send the jagged array `out` to the rank `to` while receiving the jagged array `in` from the rank `from`.
 * The rules of selv_array_send_receive() apply.
 */
SELV_API selv_status selv_jagged_send_receive(const selv_jagged *out, int to, selv_jagged *in, int from,
                                              int tag, selv_stream *stream);

/** Copy the array of the rank `root` into the array of every other rank. Collective. */
SELV_API selv_status selv_array_broadcast(selv_array *array, int root, selv_stream *stream);

/** Copy the jagged array of the rank `root`, with its rows, into that of every other rank. Collective. */
SELV_API selv_status selv_jagged_broadcast(selv_jagged *jagged, int root, selv_stream *stream);

/** @} */
#endif
