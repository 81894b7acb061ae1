/* Ranges for the vendors' profilers. Neither adds a library to link. */
#include "backend/gpu.h"

#ifdef SELVI_WITH_HIP
#include <dlfcn.h>
#include <pthread.h>

static int (*push)(const char *name), (*pop)(void);

static void find_roctx(void) {
    static const char *const names[] = {"librocprofiler-sdk-roctx.so", "libroctx64.so", "libroctx64.so.4"};
    void *library = NULL;
    for (size_t n = 0; !library && n < sizeof names / sizeof *names; n++)
        library = dlopen(names[n], RTLD_LAZY);
    if (!library) return;
    *(void **)&push = dlsym(library, "roctxRangePushA");
    *(void **)&pop = dlsym(library, "roctxRangePop");
}

void selvi_gpu_annotate(SELV_UNUSED_ void *state, const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_roctx);
    if (push && pop) (void)(name ? push(name) : pop());
}
#elif __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

void selvi_gpu_annotate(SELV_UNUSED_ void *state, const char *name) {
    (void)(name ? nvtxRangePushA(name) : nvtxRangePop());
}
#else
void selvi_gpu_annotate(SELV_UNUSED_ void *state, SELV_UNUSED_ const char *name) {
}
#endif
