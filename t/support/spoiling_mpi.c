/* Linked into a program, this changes the last byte of each long message that MPI sends from the device
 * memory of `strict`. */
#include <mpi.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_REQUESTS = 64 };

static struct {
    MPI_Request request;
    char *last;
} sends[MOST_REQUESTS];
static int count;

/* Device memory cannot be read until it has been lent, which is after its request is made. */
static int is_device_memory(const void *start) {
    int ends[2];
    if (pipe(ends)) return 0;
    const int closed = syscall(SYS_write, ends[1], start, 1) < 0;
    close(ends[0]), close(ends[1]);
    return closed;
}

int MPI_Send_init(const void *buf, int bytes, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                  MPI_Request *request) {
    const int error = PMPI_Send_init(buf, bytes, datatype, dest, tag, comm, request);
    if (bytes > 1000 && count < MOST_REQUESTS && is_device_memory(buf))
        sends[count].request = *request, sends[count++].last = (char *)buf + bytes - 1;
    return error;
}

int MPI_Start(MPI_Request *request) {
    for (int n = 0; n < count; n++) {
        if (sends[n].request == *request) *sends[n].last ^= 1;
    }
    return PMPI_Start(request);
}
