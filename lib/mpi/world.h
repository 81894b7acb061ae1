/* The MPI side of a context. */
#ifndef SELVI_MPI_WORLD_H
#define SELVI_MPI_WORLD_H

#include "context/context.h"
#include "mpi/agree.h"
#include "mpi/finalize.h"

/* Every MPI has at least 32768 tags. On `comm` the first few are the library's, and each exchange holds one
 * of the others. */
enum {
    SELVI_TAG_EVEN_COUNTS,
    SELVI_TAG_ODD_COUNTS,
    SELVI_TAG_CONTROL,
    SELVI_TAG_ALLTOALLV,
    SELVI_TAG_HANDSHAKE,
    SELVI_TAG_UNMAPPED,
    SELVI_TAG_STALLS,
    SELVI_OWN_TAGS,
    SELVI_TAGS = 32768
};

enum { SELVI_LONGEST_HANDSHAKE = 1024 };

/* A rank that has finished one agreement may already send the counts of the next, so the two take different
 * tags. */
static inline int selvi_count_tag(uint64_t agreement) {
    return SELVI_TAG_EVEN_COUNTS + (int)(agreement % 2);
}

/* An exchange's tag is below this, and its checks travel under the sum of the two. */
enum { SELVI_EXCHANGE_TAGS = SELVI_TAGS / 2 };

/* The control messages of sends and receives that have arrived and have not been taken, oldest first. */
typedef struct selvi_inbox {
    pthread_mutex_t lock;
    struct selvi_kept_control *first;
    _Atomic uint32_t calls;
} selvi_inbox;

/* Frees them, and says whether there were none. */
bool selvi_inbox_close(selvi_inbox *inbox);

/* A query of "mpi/stall.h", or with `is_answer` the same query on its way back. */
struct selvi_stall_message {
    uint64_t serial, agreements;
    int32_t tag;
    uint32_t round;
    uint64_t is_answer;
};

#define SELVI_LOST_WRITES "what another rank writes through a mapping does not arrive"

/* A rank of this node. */
typedef struct selvi_local_rank {
    int rank;
    bool linked; /* one of us may have mapped the other's memory */
    /* Both ranks agree on these. */
    bool
        staged; /* MPI is given no device memory for it, since MPI would need the mappings that have failed */
    char refusal[SELVI_REASON_SIZE]; /* why no further mapping between the two is tried; otherwise empty */
} selvi_local_rank;

typedef struct selvi_world {
    selvi_attachment attachment;
    selv_context *context;
    MPI_Comm comm; /* freed once the context is destroyed and no tag is held, unless one is retired */
    MPI_Comm post; /* for whole containers, under the caller's tags */
    int rank, ranks, node_rank, node_ranks;
    bool gpu_aware, detached, checked;
    bool closed; /* `comm` is gone */
    /* Since the last collective call began, a wait for a stream has joined, and failed, the agreement that
     * the others were in. */
    bool interrupted;
    atomic_int open_rounds;  /* that have messages in MPI, which only its own calls move along */
    struct selvi_nccl *nccl; /* NULL until it is asked for */
    bool chose_reductions;   /* the ranks have agreed on whether SELV_TRANSPORT asks for it */
    bool any_device;         /* some rank's device memory is not host memory */
    bool stages_on_node;     /* some pair of ranks, of any node, is known to be `staged` */
    double check_timeout;
    uint64_t agreements;
    bool abandoned; /* a rank has left, or has not come to an agreement, so there can be no other */
    struct selvi_departure *departure;
    struct selvi_stall_message query;
    MPI_Request query_request;
    uint32_t rounds[SELVI_EXCHANGE_TAGS]; /* that the exchange of each tag has begun, modulo 2^32 */
    selvi_inbox inbox;
    char gpu_aware_reason[2 * SELVI_REASON_SIZE];
    int held_count, last_tag;
    /* These two have a bit for each tag. */
    uint8_t held[SELVI_EXCHANGE_TAGS / 8];
    _Atomic uint8_t retired[SELVI_EXCHANGE_TAGS / 8];
    uint64_t serial; /* counts the plans and swarms that have been created, and so names them on all ranks */
    selvi_local_rank *local_ranks;        /* in the order of their ranks; they are freed with `comm` */
    struct selvi_report *report;          /* of the profile, or NULL */
    struct selvi_ghost_fill *ghost_fills; /* the exchanges of selv_array_fill_ghosts() */
    void (*destroy_ghost_fills)(struct selvi_world *world);
} selvi_world;

/* Fails for NULL and for a context without MPI. */
selv_status selvi_world_of(const selv_context *context, selvi_world **world);
/* Also fails if the context has been destroyed, or MPI finalised. */
selv_status selvi_world_for_collective(const selv_context *context, selvi_world **world);

selv_status selvi_agree_now(selvi_world *world, selv_status status, const selvi_facts *facts);

/* Gives all ranks the status and cause of the lowest rank that failed; failing that, compares the facts.
 * Every collective call starts with this, and returns if it fails. */
static inline selv_status selvi_agree(selvi_world *world, selv_status status, const selvi_facts *facts) {
    return selvi_still_failed(status, selvi_agree_now(world, status, facts));
}

/*
 * For a rank that waits for one that is in an agreement. It joins that agreement, so that all ranks get
 * SELV_ERR_MISMATCH. If some rank does not come within a few seconds, the context is left without collective
 * calls.
 */
selv_status selvi_agree_on_deadlock(selvi_world *world, int awaited, const char *what);

/* Combines `count` structs of `size` bytes over the ranks, in place and in the ranks' order. The datatype
 * that `combine` gets has `attribute` under `key`, unless that is NULL. */
selv_status selvi_allreduce_struct(MPI_Comm comm, void *structs, size_t size, int count,
                                   MPI_User_function *combine, int key, const void *attribute);

/* Whether MPI may be given memory of a space as it is, for a rank that is not `staged`. */
bool selvi_mpi_takes_space(const selvi_world *world, const selvi_device *device, selv_space space);

/* The same for any rank. */
bool selvi_mpi_takes(const selvi_world *world, const selvi_device *device, selv_space space);

/* The next tag that is not held; the same on all ranks, since taking and returning are collective. */
selv_status selvi_tag_peek(const selvi_world *world, int *value);
/* Collective. Moves on from that tag to the first that no rank has retired. */
selv_status selvi_tag_agree(const selvi_world *world, int *value);
void selvi_tag_take(selvi_world *world, int tag);
/* Takes one for the life of the context. */
void selvi_tag_reserve(selvi_world *world, int tag);
void selvi_tag_return(selvi_world *world, int tag);
/* Messages that nobody will receive may be left under it, and would match those of its next holder. */
void selvi_tag_retire(selvi_world *world, int tag);

/* Collective over the node. Chooses `setup->device`, if it is open, and shares out the CPUs. */
selv_status selvi_place_on_node(const selvi_world *world, MPI_Comm node, selvi_setup *setup);

/* Collective. Decides whether MPI takes the memory of `backend`, whose device is open by now. */
selv_status selvi_decide_awareness(selvi_world *world, const selv_backend *backend, selv_choice override);

#endif
