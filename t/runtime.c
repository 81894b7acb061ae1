/* The default back end where the GPU's runtime fails, as this program makes it. */
#include "support/tap.h"

#ifdef SELVI_WITH_GPU
#include "vendor.h"

static gpu_error answer;
static int driver_version;

gpu_error GPU(GetDeviceCount)(int *count) {
    *count = 0;
    return answer;
}

gpu_error GPU(DriverGetVersion)(int *version) {
    *version = driver_version;
    return GPU(Success);
}

static selv_status create_after(gpu_error error, int version, const char *backend) {
    selv_context *context = NULL;
    answer = error, driver_version = version;
    const selv_status status = selv_context_create(&SELV_CONTEXT(.backend = backend), &context);
    if (!status) must(selv_context_query(context, &ctx_info));
    if (!status) expect(backend_is("cpu"));
    must(selv_context_destroy(context));
    return status;
}

static void only_a_missing_gpu_falls_back(void) {
    must(create_after(GPU(ErrorNoDevice), 12000, "auto"));
    refused(create_after(GPU(ErrorUnknown), 12000, "auto"), SELV_ERR_DEVICE, "set SELV_BACKEND=cpu");
    must(create_after(GPU(ErrorUnknown), 12000, "cpu"));
#ifndef SELVI_WITH_HIP
    must(create_after(cudaErrorInsufficientDriver, 0, "auto"));
    refused(create_after(cudaErrorInsufficientDriver, 11000, "auto"), SELV_ERR_DEVICE,
            "driver version is insufficient");
    refused(create_after(cudaErrorSystemNotReady, 12000, "auto"), SELV_ERR_DEVICE,
            "does not work on this node");
#endif
}
#define HAS_GPU true
#else
#define HAS_GPU false
static void only_a_missing_gpu_falls_back(void) {
}
#endif

int main(void) {
    test_if(HAS_GPU, "built without a GPU", only_a_missing_gpu_falls_back,
            "the default is the CPU only with no GPU or no driver, and otherwise an error");
    return done();
}
