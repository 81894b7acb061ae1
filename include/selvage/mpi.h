/**
 * @file
 * Selvage with MPI: contexts that span ranks, grids, halo exchange and particles.
 *
 * This header includes <mpi.h>, all of <selvage.h>, and these:
 *
 * - <selvage/grid.h>: the division of a grid of cells among the ranks.
 * - <selvage/exchange.h>: halo exchange.
 * - <selvage/copy.h>: copies from one grid to another.
 * - <selvage/indices.h>: ghost exchange for unstructured meshes.
 * - <selvage/swarm.h>: particles that migrate between ranks.
 * - <selvage/message.h>: containers in the program's own MPI calls, and sending whole containers.
 * - <selvage/file.h> and <selvage/vtk.h>: checkpoints, and files for ParaView.
 *
 * All ranks of a context must make its collective calls in the same order, from one thread at a time. If
 * ranks are in different calls that create objects, move particles, reduce or broadcast, they get
 * SELV_ERR_MISMATCH instead of hanging. Any call that uses MPI is also bound by the thread level with which
 * MPI was initialised.
 */
#ifndef SELVAGE_MPI_H
#define SELVAGE_MPI_H

#include <selvage.h>

/* A file of kernels may include this header, and be compiled at run time. */
#ifndef SELV_RUN_TIME_
#include <mpi.h>

#include <selvage/copy.h>
#include <selvage/exchange.h>
#include <selvage/file.h>
#include <selvage/grid.h>
#include <selvage/indices.h>
#include <selvage/message.h>
#include <selvage/swarm.h>
#include <selvage/vtk.h>

SELV_SCOPE_OF_(selv_grid, selv_grid_destroy)
SELV_SCOPE_OF_(selv_plan, selv_plan_destroy)
SELV_SCOPE_OF_(selv_exchange, selv_exchange_destroy)
SELV_SCOPE_OF_(selv_swarm, selv_swarm_destroy)

/** The result of selv_context_query_mpi(). */
typedef struct selv_mpi_info {
    int rank, ranks;           /**< This process's rank in the context, and the number of ranks. */
    int node_rank, node_ranks; /**< Its rank among those on its node, and their number. */
    int node_leader; /**< The lowest of the context's ranks on its node, which identifies the node. */
    int gpu_aware;   /**< Whether MPI accepts device memory on every rank. */
    const char *gpu_aware_reason; /**< How that was decided. Borrowed, and lasts as long as the context. */
} selv_mpi_info;

/**
 * Create a context for the ranks of a communicator, and give each rank a GPU of its node.
 *
 * GPUs are assigned as <selvage/place.h> describes. A rank keeps a device that has already been chosen for it
 * by an option, by SELV_DEVICE, by the program, or by an earlier call of this function. The GPU becomes the
 * calling thread's current one, unless the program has made another current.
 *
 * Collective over `comm`. The context works on its own duplicate of `comm`. The caller destroys the context
 * with selv_context_destroy(), which is collective too. That may be done after MPI_Finalize(), and then makes
 * no MPI call. If MPI has no communicator left for the duplicate, the error handler of `comm` is called,
 * which by default ends the job.
 *
 * @retval SELV_ERR_MISMATCH  a rank has found no GPU while another has one, and its back end was not named
 * @see selv_context_create(), selv_device_choose()
 */
SELV_API selv_status selv_context_create_mpi(MPI_Comm comm, const selv_context_options *options,
                                             selv_context **context);

/** Describe the ranks of an MPI context, and whether its MPI is GPU-aware. Local and thread-safe. */
SELV_API selv_status selv_context_query_mpi(const selv_context *context, selv_mpi_info *info);

/**
 * Print a table of the live, peak and reserved bytes in each memory space, with the minimum, mean and maximum
 * over the ranks. The peak of a space is the sum of the peaks of its allocators.
 *
 * Collective, from one thread at a time. Only rank 0 uses `file`.
 */
SELV_API selv_status selv_context_report_mpi(selv_context *context, FILE *file);

/**
 * Free a block once the MPI request that uses it has completed, for example after MPI_Isend(). No work that
 * is queued on a stream may be using the block.
 *
 * The library takes over the request, and sets `*request` to MPI_REQUEST_NULL. It tests the request when the
 * allocator would otherwise have to grow, when it is trimmed, and when it is given another request. Below
 * MPI_THREAD_MULTIPLE, only the thread that made this call does so. Destroying the allocator waits for the
 * request.
 *
 * Local and thread-safe.
 *
 * @param request  a request that is not persistent
 */
SELV_API selv_status selv_free_after_request(selv_allocator *allocator, void *block, MPI_Request *request);

/**
 * Create a grid that is divided among the ranks as a Cartesian communicator is. The grid takes the
 * communicator's number of dimensions, process grid, periodicity and order of ranks. The dimension d becomes
 * the axis d, unless `cart_order` in the options reverses them.
 *
 * Collective, from one thread at a time. The caller destroys the grid with selv_grid_destroy(). A grid never
 * changes, so threads may share it.
 *
 * @param cart     a Cartesian communicator of the same processes as the context, in any order. The grid does
 *                 not keep it.
 * @param options  must give `extent`, and may give `splits` and `cart_order`
 * @retval SELV_ERR_MISMATCH  the ranks gave different options
 * @see selv_grid_create()
 */
SELV_API selv_status selv_grid_create_cart(selv_context *context, MPI_Comm cart,
                                           const selv_grid_options *options, selv_grid **grid);

/**
 * Compute `count` sums, minima or maxima over the cells of all ranks, and give every rank the results. The
 * arguments are those of selv_array_reduce(), so `box` is in each rank's local indices, and NULL leaves out
 * all ghosts.
 *
 * Collective, from one thread at a time. The call follows the work queued on `stream`, and waits for the
 * results.
 *
 * @retval SELV_ERR_MISMATCH  the ranks asked for different reductions
 */
SELV_API selv_status selv_array_reduce_mpi(const selv_array *array, const selv_box *box,
                                           selv_reduction *reductions, size_t count, selv_stream *stream);

/**
 * Return the same range, for a launch whose reductions cover all ranks and give each the same results. With
 * selv_range_accumulate(), each rank's earlier results are taken in first.
 *
 * This call is local and thread-safe. The launch is collective, from one thread at a time. It waits for its
 * results, wherever they lie, so it cannot be recorded in a graph. selv_allreduce() can.
 *
 * @code
 * SELV_KERNEL_2D(energy, (i, j), SELV_IN(double, speed), SELV_SUM(double, total)) {
 *     *total += SELV_AT(speed, i, j) * SELV_AT(speed, i, j) / 2;
 * }
 *
 * double total;
 * energy(stream, selv_range_all_ranks(selv_array_owned(u)), u, &total);
 * @endcode
 */
SELV_API selv_range selv_range_all_ranks(selv_range range);

/**
 * Replace `count` values with their sums, minima or maxima over all ranks, in stream order. The result stays
 * where it is, for later kernels to read, such as a time step or a residual.
 *
 * Floats are summed as doubles, and a minimum or maximum over a NaN is NaN.
 *
 * The host waits for nothing if the context uses NCCL, as it does once an exchange has the transport `nccl`,
 * or if SELV_TRANSPORT names that. All ranks must then make this call at the same place among their
 * exchanges, and a failure reaches the other ranks as that of an exchange does. Otherwise the call waits for
 * the stream, and uses MPI. With one rank it does nothing. It can be recorded in a graph.
 *
 * Collective, from one thread at a time.
 *
 * @param values  up to 2^24 scalars of the type, in device, pinned or managed memory
 * @param op      SELV_OP_SUM, SELV_OP_MIN or SELV_OP_MAX
 * @retval SELV_ERR_MISMATCH  the ranks gave different counts, types or operations. With NCCL only SELV_CHECK
 * finds that.
 */
SELV_API selv_status selv_allreduce(void *values, size_t count, selv_type type, selv_op op,
                                    selv_stream *stream);

/**
 * Compile a kernel ahead of its launch, once for all ranks, and evaluate to a selv_status. The arguments are
 * those of SELV_COMPILE().
 *
 * The lowest rank that needs the kernel compiles it and broadcasts the result. A rank that needs a different
 * variant, for other arguments or another kind of GPU, compiles its own.
 *
 * Collective, from one thread at a time. Nothing is queued on the stream.
 */
#define SELV_COMPILE_MPI(kernel, stream, ...) kernel##_call_(selv_compile_mpi_, stream, NULL, __VA_ARGS__)
SELV_API selv_status selv_compile_mpi_(const selv_call_ *call);

#endif
#endif
