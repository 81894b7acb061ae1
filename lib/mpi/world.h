/* The MPI side of a context. */
#ifndef SELVI_MPI_WORLD_H
#define SELVI_MPI_WORLD_H

#include "context/context.h"
#include "mpi/agree.h"

/* Every MPI has at least this many tags. */
enum { SELVI_TAGS = 32768 };

/* A tag that an exchange holds. */
typedef struct selvi_tag {
    struct selvi_tag *next;
    int value;
} selvi_tag;

typedef struct selvi_world {
    selvi_attachment attachment;
    MPI_Comm comm; /* freed once the context is destroyed and no tag is held */
    MPI_Comm post; /* for whole containers, under the caller's tags */
    int rank, ranks, node_rank, node_ranks;
    bool gpu_aware, detached;
    char gpu_aware_reason[SELVI_REASON_SIZE];
    selvi_tag *tags;
    int last_tag;
} selvi_world;

/* Fails for NULL and for a context without MPI. */
selv_status selvi_world_of(const selv_context *context, selvi_world **world);
/* Also fails if the context has been destroyed, or MPI finalised. */
selv_status selvi_world_for_collective(const selv_context *context, selvi_world **world);

/* Whether MPI may be given memory of a space as it is. */
bool selvi_mpi_takes(const selvi_world *world, const selvi_device *device, selv_space space);

/* The next tag that is not held; the same on all ranks, since taking and returning are collective. */
selv_status selvi_tag_peek(const selvi_world *world, int *value);
void selvi_tag_take(selvi_world *world, selvi_tag *tag);
void selvi_tag_return(selvi_world *world, const selvi_tag *tag);

/* Collective. Chooses `setup->device`, if it is open, and fills in the node's figures. */
selv_status selvi_choose_device(selvi_world *world, selvi_setup *setup);

/* Collective. Decides whether MPI takes the memory of `backend`, whose device is open by now. */
selv_status selvi_decide_awareness(selvi_world *world, const selv_backend *backend, selv_choice override);

#endif
