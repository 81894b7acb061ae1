/* The calls of NCCL and RCCL that are used. They are declared here, so that a build needs neither. */
#ifndef SELVI_MPI_NCCL_LIBRARY_H
#define SELVI_MPI_NCCL_LIBRARY_H

#include "backend/device.h"

typedef struct selvi_nccl_comm selvi_nccl_comm;

typedef struct selvi_nccl_id {
    char bytes[128];
} selvi_nccl_id;

enum { SELVI_NCCL_BYTE = 1, SELVI_NCCL_INT64 = 4, SELVI_NCCL_DOUBLE = 8 };
enum { SELVI_NCCL_SUM = 0, SELVI_NCCL_MAX = 2, SELVI_NCCL_MIN = 3 };

/* Each gives 0, or the number of an error. */
typedef struct selvi_nccl_library {
    int (*get_id)(selvi_nccl_id *id);
    int (*create)(selvi_nccl_comm **comm, int ranks, selvi_nccl_id id, int rank);
    int (*destroy)(selvi_nccl_comm *comm);
    int (*abort)(selvi_nccl_comm *comm);
    int (*get_error)(selvi_nccl_comm *comm, int *error);
    int (*group_start)(void);
    int (*group_end)(void);
    int (*send)(const void *data, size_t count, int type, int rank, selvi_nccl_comm *comm, void *stream);
    int (*receive)(void *data, size_t count, int type, int rank, selvi_nccl_comm *comm, void *stream);
    int (*reduce)(const void *from, void *to, size_t count, int type, int op, selvi_nccl_comm *comm,
                  void *stream);
    const char *(*explain)(int error);
} selvi_nccl_library;

/* Loads the one for the device's back end. It stays loaded. */
selv_status selvi_nccl_load(const selvi_device *device, selvi_nccl_library *library);

/* NCCL's own call may wait for the node's other ranks. This one gives them a moment, and then leaves that
 * call running on a thread of its own. */
void selvi_nccl_destroy_comm(const selvi_nccl_library *library, selvi_nccl_comm *comm);

selv_status selvi_nccl_status(const selvi_nccl_library *library, int error, const char *call);

#endif
