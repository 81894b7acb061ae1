/* Through MPI's profiling interface, one process passes for the rank 0 of many. Its messages to the others go
 * nowhere. */
#include "plan.h"

#include <string.h>

int pretended_ranks;
const selv_box *pretended_boxes;

static MPI_Comm world = MPI_COMM_NULL; /* the context's duplicate of MPI_COMM_SELF */
static MPI_Comm cart = MPI_COMM_NULL;
static int cart_dims[3];

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm) {
    const int error = PMPI_Comm_dup(comm, newcomm);
    if (comm == MPI_COMM_SELF) world = *newcomm;
    return error;
}

int MPI_Comm_size(MPI_Comm comm, int *size) {
    const int error = PMPI_Comm_size(comm, size);
    if (comm == world || comm == cart) *size = pretended_ranks;
    return error;
}

int MPI_Send_init(const void *buf, int count, MPI_Datatype datatype, SELV_UNUSED_ int dest, int tag,
                  MPI_Comm comm, MPI_Request *request) {
    return PMPI_Send_init(buf, count, datatype, MPI_PROC_NULL, tag, comm, request);
}

int MPI_Recv_init(void *buf, int count, MPI_Datatype datatype, SELV_UNUSED_ int source, int tag,
                  MPI_Comm comm, MPI_Request *request) {
    return PMPI_Recv_init(buf, count, datatype, MPI_PROC_NULL, tag, comm, request);
}

int MPI_Issend(const void *buf, int count, MPI_Datatype datatype, SELV_UNUSED_ int dest, int tag,
               MPI_Comm comm, MPI_Request *request) {
    return PMPI_Issend(buf, count, datatype, MPI_PROC_NULL, tag, comm, request);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, SELV_UNUSED_ int dest, int tag,
              MPI_Comm comm, MPI_Request *request) {
    return PMPI_Isend(buf, count, datatype, MPI_PROC_NULL, tag, comm, request);
}

/* The others are always ready for a delivery. */
int MPI_Recv(void *buf, int count, MPI_Datatype datatype, SELV_UNUSED_ int source, int tag, MPI_Comm comm,
             MPI_Status *status) {
    const int error = PMPI_Recv(buf, count, datatype, MPI_PROC_NULL, tag, comm, status);
    return error || status == MPI_STATUS_IGNORE ? error : MPI_Status_set_elements(status, datatype, count);
}

MPI_Comm pretend_cart(const int dims[3]) {
    if (cart == MPI_COMM_NULL)
        MPI_Cart_create(MPI_COMM_SELF, 3, (int[]){1, 1, 1}, (int[]){1, 1, 1}, 0, &cart);
    memcpy(cart_dims, dims, sizeof cart_dims);
    return cart;
}

int MPI_Cart_get(MPI_Comm comm, int maxdims, int dims[], int periods[], int coords[]) {
    const int error = PMPI_Cart_get(comm, maxdims, dims, periods, coords);
    memcpy(dims, cart_dims, sizeof cart_dims);
    return error;
}

/* Open MPI searches the second group for each rank that it is asked about. */
int MPI_Group_translate_ranks(SELV_UNUSED_ MPI_Group group1, int n, const int ranks1[],
                              SELV_UNUSED_ MPI_Group group2, int ranks2[]) {
    for (int i = 0; i < n; i++) {
        for (volatile int rank = 0; rank < pretended_ranks; rank++) {
            if ((pretended_ranks - rank) % pretended_ranks == ranks1[i]) ranks2[i] = rank;
        }
    }
    return MPI_SUCCESS;
}

/* Grids gather the ranks' boxes, or their places. With SELV_ORDER_C a place is a rank of the Cartesian
 * communicator. */
int MPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                  MPI_Datatype recvtype, MPI_Comm comm) {
    if (comm != world)
        return PMPI_Allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
    if (recvtype != MPI_INT)
        memcpy(recvbuf, pretended_boxes, (size_t)pretended_ranks * sizeof *pretended_boxes);
    for (int rank = 1; recvtype == MPI_INT && rank < pretended_ranks; rank++)
        ((int *)recvbuf)[rank] = pretended_ranks - rank;
    return MPI_SUCCESS;
}
