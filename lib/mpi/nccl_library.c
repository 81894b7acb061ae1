#include "mpi/nccl_library.h"

#include "base/cleanup.h"
#include "base/host.h"

#include <dlfcn.h>
#include <unistd.h>

#define FIND(member, name) (*(void **)&library->member = dlsym(file, "nccl" name))

selv_status selvi_nccl_load(const selvi_device *device, selvi_nccl_library *library) {
    const char *const name = device->can.nccl_library;
    if (!name)
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE,
                          "the transport nccl needs the cuda or hip back end, but this context has %s",
                          device->ops->name);
    void *const file = dlopen(name, RTLD_NOW);
    if (file && FIND(get_id, "GetUniqueId") && FIND(create, "CommInitRank") && FIND(destroy, "CommDestroy") &&
        FIND(abort, "CommAbort") && FIND(get_error, "CommGetAsyncError") && FIND(group_start, "GroupStart") &&
        FIND(group_end, "GroupEnd") && FIND(send, "Send") && FIND(receive, "Recv") &&
        FIND(reduce, "AllReduce") && FIND(explain, "GetErrorString"))
        return SELV_OK;
    return SELVI_FAIL(
        SELV_ERR_UNAVAILABLE,
        "the transport nccl needs %s, of version 2.7 or later, in a folder of LD_LIBRARY_PATH: %s", name,
        dlerror());
}

typedef struct destruction {
    int (*destroy)(selvi_nccl_comm *comm);
    selvi_nccl_comm *comm;
} destruction;

static atomic_int unfinished;

static void *run_destruction(void *argument) {
    const destruction it = *(const destruction *)argument;
    free(argument);
    it.destroy(it.comm);
    unfinished--;
    return NULL;
}

static void await_destructions(void) {
    const double deadline = selvi_seconds() + SELVI_PATIENCE_SECONDS;
    while (unfinished && selvi_seconds() < deadline) usleep(1000);
}

void selvi_nccl_destroy_comm(const selvi_nccl_library *library, selvi_nccl_comm *comm) {
    static atomic_bool awaited_at_exit;
    destruction *const job = selvi_duplicate(&(destruction){library->destroy, comm}, 1, sizeof *job);
    pthread_t thread;
    unfinished++;
    if (job && !pthread_create(&thread, NULL, run_destruction, job)) {
        pthread_detach(thread);
    } else {
        free(job);
        library->destroy(comm);
        unfinished--;
    }
    await_destructions();
    if (unfinished && !atomic_exchange(&awaited_at_exit, true)) atexit(await_destructions);
}

selv_status selvi_nccl_status(const selvi_nccl_library *library, int error, const char *call) {
    if (!error) return SELV_OK;
    return SELVI_FAIL(SELV_ERR_DEVICE, "%s: %s (NCCL_DEBUG=WARN prints more)", call, library->explain(error));
}
