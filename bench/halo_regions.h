/* The 26 regions of a periodic halo as hand-written code lists them, and that code's GPU kernels. */
#ifndef BENCH_HALO_REGIONS_H
#define BENCH_HALO_REGIONS_H

#ifdef __cplusplus
extern "C" {
#endif

enum { REGIONS = 26, MOST_FIELDS = 8 };

/* Each of the fields is a cube of `pitch`^3 doubles. */
typedef struct fields {
    double *data[MOST_FIELDS];
    int count, pitch;
} fields;

typedef struct region {
    int size[3], cells;
    int corner; /* the index in a field of its first cell */
    int mirror; /* and that of the cells at the other end, if the peer is this rank */
    int start;  /* in the packed buffer, which holds it field by field */
} region;

/* In the order of their peers, so that each peer has one message. */
typedef struct regions {
    region of[REGIONS];
    int doubles;
} regions;

typedef enum direction { PACK, UNPACK, SOURCE_TO_GHOSTS } direction;

/* One grid-stride kernel: a thread for each element, which finds its region by binary search. */
void gpu_fused(void *stream, direction way, const fields *data, const regions *list, double *buffer);

enum { MOST_PEERS = 3 };

/* For each peer's stretch of a list of regions, where it ends, and the address that the list's first double
 * would have in that peer's buffer. That is NULL for this rank. */
typedef struct targets {
    int end[MOST_PEERS];
    double *buffer[MOST_PEERS];
} targets;

/* As gpu_fused(): it packs into the other ranks' buffers, and fills this rank's own ghosts from their source.
 * Or it unpacks, and passes over those. */
void gpu_fused_by_peer(void *stream, direction way, const fields *data, const regions *list,
                       const targets *peers);

/* Memory that other processes can map, by CUDA's IPC. */
typedef struct ipc_handle {
    char bytes[64];
} ipc_handle;
double *gpu_share(int doubles, ipc_handle *handle);
double *gpu_map(const ipc_handle *handle);
void gpu_unmap(double *mapping);
void gpu_unshare(double *memory);

void gpu_copy(void *stream, double *to, const double *from, int doubles);

#ifdef __cplusplus
}
#endif

#endif
