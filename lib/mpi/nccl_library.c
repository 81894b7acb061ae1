#include "mpi/nccl_library.h"

#include <dlfcn.h>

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

selv_status selvi_nccl_status(const selvi_nccl_library *library, int error, const char *call) {
    if (!error) return SELV_OK;
    return SELVI_FAIL(SELV_ERR_DEVICE, "%s: %s (NCCL_DEBUG=WARN prints more)", call, library->explain(error));
}
