/* Loading and starting code that was compiled at run time. */
#include "backend/gpu.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static const char *const entries[SELV_LAUNCHERS_] = {"selv_entry", "selv_list_entry"};

#ifdef SELVI_WITH_HIP
static selv_status gpu_target(void *state, char target[SELVI_TARGET_SIZE]) {
    gpu_properties properties;
    const selv_status status = selvi_gpu_leave(
        -1, hipGetDeviceProperties(&properties, ((const selvi_gpu *)state)->index), "hipGetDeviceProperties");
    if (!status) snprintf(target, SELVI_TARGET_SIZE, "%.63s", properties.gcnArchName);
    return status;
}

static selv_status load_here(selvi_binary binary, selvi_module *module) {
    hipModule_t handle = NULL;
    hipFunction_t functions[SELV_LAUNCHERS_] = {NULL, NULL};
    hipError_t error = hipModuleLoadData(&handle, binary.bytes);
    for (int n = 0; !error && n < SELV_LAUNCHERS_; n++)
        error = hipModuleGetFunction(&functions[n], handle, entries[n]);
    if (error && handle) (void)hipModuleUnload(handle);
    *module = (selvi_module){handle, {functions[0], functions[1]}};
    return selvi_gpu_leave(-1, error, "loading a kernel");
}

static void unload_here(selvi_module module) {
    selvi_gpu_leave(-1, hipModuleUnload(module.handle), "unloading a kernel");
}

selv_status selvi_gpu_start_loaded(void *function, void *stream, const selv_blocks_ *tiles,
                                   const void *arguments) {
    void *given[] = {(void *)tiles, (void *)arguments};
    return selvi_gpu_leave(-1,
                           hipModuleLaunchKernel(function, tiles->blocks, 1, 1, selv_threads_of_(tiles), 1, 1,
                                                 tiles->scratch_bytes, stream, given, NULL),
                           "the launch failed");
}
#else
/* The runtime has had these only since CUDA 12.8. The driver is not linked, because login nodes lack it. */
static struct {
    int (*load)(void **module, const void *binary);
    int (*find)(void **function, void *module, const char *name);
    int (*unload)(void *module);
    int (*launch)(void *function, unsigned x, unsigned y, unsigned z, unsigned threads_x, unsigned threads_y,
                  unsigned threads_z, unsigned shared, void *stream, void **arguments, void **extra);
    int (*explain)(int error, const char **text);
} driver;

static void open_driver(void) {
    *(void **)&driver.load = selvi_gpu_driver_symbol("cuModuleLoadData");
    *(void **)&driver.find = selvi_gpu_driver_symbol("cuModuleGetFunction");
    *(void **)&driver.unload = selvi_gpu_driver_symbol("cuModuleUnload");
    *(void **)&driver.launch = selvi_gpu_driver_symbol("cuLaunchKernel");
    *(void **)&driver.explain = selvi_gpu_driver_symbol("cuGetErrorString");
}

static selv_status driver_status(int error, const char *doing) {
    const char *text = NULL;
    if (!error) return SELV_OK;
    driver.explain(error, &text);
    return SELVI_FAIL(SELV_ERR_DEVICE, "%s: %s", doing, text ? text : "an unknown error");
}

static selv_status gpu_target(void *state, char target[SELVI_TARGET_SIZE]) {
    const int device = ((const selvi_gpu *)state)->index;
    int major = 0, minor = 0;
    gpu_error error = cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
    if (!error) error = cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
    snprintf(target, SELVI_TARGET_SIZE, "%d", 10 * major + minor);
    return selvi_gpu_leave(-1, error, "cudaDeviceGetAttribute");
}

static selv_status load_here(selvi_binary binary, selvi_module *module) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_driver);
    if (!driver.load || !driver.find || !driver.unload || !driver.launch || !driver.explain)
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "the driver's libcuda.so.1 cannot be loaded");
    int error = driver.load(&module->handle, binary.bytes);
    for (int n = 0; !error && n < SELV_LAUNCHERS_; n++) {
        if ((error = driver.find(&module->functions[n], module->handle, entries[n])))
            driver.unload(module->handle);
    }
    return driver_status(error, "loading a kernel");
}

static void unload_here(selvi_module module) {
    driver.unload(module.handle);
}

selv_status selvi_gpu_start_loaded(void *function, void *stream, const selv_blocks_ *tiles,
                                   const void *arguments) {
    void *given[] = {(void *)tiles, (void *)arguments};
    return driver_status(driver.launch(function, tiles->blocks, 1, 1, selv_threads_of_(tiles), 1, 1,
                                       tiles->scratch_bytes, stream, given, NULL),
                         "the launch failed");
}
#endif

static selv_status gpu_load(void *state, selvi_binary binary, selvi_module *module) {
    const int previous = selvi_gpu_enter(state);
    const selv_status status = load_here(binary, module);
    selvi_gpu_leave(previous, GPU(Success), "");
    return status;
}

static void gpu_unload(void *state, selvi_module module) {
    const int previous = selvi_gpu_enter(state);
    unload_here(module);
    selvi_gpu_leave(previous, GPU(Success), "");
}

#ifdef SELVI_WITH_HIP
#define PRELUDE                                                                                   \
    "#ifndef offsetof\n#define offsetof(type, member) __builtin_offsetof(type, member)\n#endif\n" \
    "#ifndef assert\n#define assert(condition) ((condition) ? (void)0 : __builtin_trap())\n#endif\n"
#else
#define PRELUDE \
    "#ifndef offsetof\n#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))\n#endif\n"
#endif

#ifdef SELVI_WITH_HIP
#define TOOLKIT VALUE_OF(HIP_VERSION)
#else
#define TOOLKIT VALUE_OF(CUDART_VERSION)
#endif
#define VALUE_OF(macro) SELV_TEXT_(macro)

const selvi_compiler selvi_gpu_compiler = {
    PRELUDE, GPU_NAME " " TOOLKIT, gpu_target, selvi_gpu_compile, gpu_load, gpu_unload};
