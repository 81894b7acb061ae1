/* OpenCL's loader, which is opened at run time because login nodes may lack it. */
#include "backend/opencl.h"

#include <dlfcn.h>

selvi_opencl_calls selvi_cl;

#define FIND(name) &&(*(void **)&selvi_cl.name = dlsym(loader, "cl" #name))

selv_status selvi_opencl_load(void) {
    void *const loader = dlopen("libOpenCL.so.1", RTLD_LAZY);
    if (loader SELVI_EACH_OPENCL_CALL(FIND)) return SELV_OK;
    return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "it needs a loader for OpenCL 2.0 or later: %s", dlerror());
}

static const char *meaning_of(cl_int error) {
    switch (error) {
    case CL_DEVICE_NOT_AVAILABLE: return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE: return "the driver has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "the device is out of memory";
    case CL_OUT_OF_HOST_MEMORY: return "the host is out of memory";
    case CL_OUT_OF_RESOURCES: return "a kernel has made a wrong access, or needs more than the device has";
    case CL_INVALID_COMMAND_QUEUE:
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: return "earlier work has failed";
    default: return "see <CL/cl.h>";
    }
}

selv_status selvi_opencl_status(cl_int error, const char *call) {
    if (!error) return SELV_OK;
    const bool memory = error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_HOST_MEMORY;
    return SELVI_FAIL(memory ? SELV_ERR_MEMORY : SELV_ERR_DEVICE, "%s: OpenCL's error %d (%s)", call, error,
                      meaning_of(error));
}
