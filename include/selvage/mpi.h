/**
 * @file
 * Selvage with MPI: all of <selvage.h>, contexts that span ranks, grids, halo exchange and particles.
 *
 * Calls that use MPI follow its thread level. The collective calls of one context are for one thread at
 * a time.
 */
#ifndef SELVAGE_MPI_H
#define SELVAGE_MPI_H

#include <selvage.h>

/* A file of kernels may include this header, and be compiled at run time. */
#ifndef SELV_RUN_TIME_
#include <mpi.h>

#include <selvage/exchange.h>
#include <selvage/grid.h>
#include <selvage/indices.h>
#include <selvage/message.h>
#include <selvage/swarm.h>

typedef struct selv_mpi_info {
    int rank, ranks;
    int node_rank, node_ranks;
    int gpu_aware;                /**< whether MPI takes device memory on every rank */
    const char *gpu_aware_reason; /**< how that was decided; lasts as long as the context */
} selv_mpi_info;

/**
 * Create a context on a duplicate of `comm`, and share each node's GPUs among its ranks as <selvage/place.h>
 * says. A device that an option, SELV_DEVICE, the program or an earlier such call has chosen is kept.
 *
 * Collective over `comm`, as is its selv_context_destroy(). The caller destroys it; after MPI_Finalize()
 * that makes no MPI call.
 */
SELV_API selv_status selv_context_create_mpi(MPI_Comm comm, const selv_context_options *options,
                                             selv_context **context);

/** Describe the MPI side of a context. Local and thread-safe. */
SELV_API selv_status selv_context_query_mpi(const selv_context *context, selv_mpi_info *info);

/**
 * Print one table of each space's live, peak and reserved bytes: least, mean and most over the ranks. The
 * peak of a space is the sum of its allocators' peaks. Collective; only rank 0 uses `file`.
 */
SELV_API selv_status selv_context_report_mpi(selv_context *context, FILE *file);

/**
 * Free a block once an MPI request that uses it is complete. No queued work may be using it.
 *
 * The library takes over the request, which must not be persistent, and sets `*request` to
 * MPI_REQUEST_NULL. It is tested when the allocator would otherwise grow, is trimmed, or is given another;
 * below MPI_THREAD_MULTIPLE, only by the thread that made this call. Destroying the allocator waits for it.
 * Local and thread-safe.
 */
SELV_API selv_status selv_free_after_request(selv_allocator *allocator, void *block, MPI_Request *request);

/**
 * Create a grid with the axes, process grid, periodicity and rank order of a Cartesian communicator: its
 * dimension d is the axis d, unless `cart_order` reverses them. `options` gives the extents, and may give
 * splits.
 *
 * `cart` holds the context's processes, in any order; the grid does not keep it. Otherwise as
 * selv_grid_create().
 */
SELV_API selv_status selv_grid_create_cart(selv_context *context, MPI_Comm cart,
                                           const selv_grid_options *options, selv_grid **grid);

/** selv_array_reduce() over the cells of all ranks, each of which gets the results. Collective. */
SELV_API selv_status selv_array_reduce_mpi(const selv_array *array, const selv_box *box,
                                           selv_reduction *reductions, size_t count, selv_stream *stream);

/**
 * SELV_COMPILE() with one compilation for all: the lowest rank that needs one compiles and broadcasts. A rank
 * that needs another, for other arguments or another kind of GPU, compiles its own. Collective.
 */
#define SELV_COMPILE_MPI(kernel, stream, ...) kernel##_call_(selv_compile_mpi_, stream, NULL, __VA_ARGS__)
SELV_API selv_status selv_compile_mpi_(const selv_call_ *call);

#endif
#endif
