/* Compiling and loading kernels under OpenCL. */
#include "backend/cache.h"
#include "backend/opencl.h"
#include "backend/opencl_source.h"

#include <inttypes.h>
#include <string.h>

static const char *const entries[SELV_LAUNCHERS_] = {"selv_entry", "selv_list_entry"};

/* A binary depends on the device, on its driver, and on the library's own text. */
static selv_status target_of(void *state, char target[SELVI_TARGET_SIZE]) {
    const selvi_opencl *const it = state;
    const cl_device_info queries[] = {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION};
    selvi_digest digest = {{0}};
    for (size_t n = 0; n < SELVI_LENGTH(queries); n++) {
        char text[1024];
        const selv_status status = SELVI_CL(GetDeviceInfo, it->device, queries[n], sizeof text, text, NULL);
        if (status) return status;
        selvi_digest_add(&digest, text, strlen(text));
    }
    for (const selv_file_ *file = selvi_own_sources; strncmp(file->name, "opencl", 6) == 0; file++)
        selvi_digest_add(&digest, file->text, strlen(file->text));
    snprintf(target, SELVI_TARGET_SIZE, "%016" PRIx64 " %zu %d", digest.words[1], it->most_argument_bytes,
             it->is_gpu);
    return SELV_OK;
}

static selv_status report_failure(const selvi_opencl *it, cl_program program, const char *source,
                                  char **log) {
    size_t size = 0;
    char *raw = NULL;
    selvi_text text = {0};
    selv_status status =
        SELVI_CL(GetProgramBuildInfo, program, it->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    if (!status) status = SELVI_NEW(raw, size + 1);
    if (!status)
        status = SELVI_CL(GetProgramBuildInfo, program, it->device, CL_PROGRAM_BUILD_LOG, size, raw, NULL);
    if (!status) status = selvi_text_open(&text);
    if (!status) {
        selvi_opencl_write_log(text.out, raw, source);
        status = selvi_text_close(&text);
        *log = text.chars;
    }
    free(raw);
    return status ? status
                  : SELVI_FAIL(SELV_ERR_COMPILE, "it does not build for \"%s\"\n%s", it->info.name, *log);
}

selv_status selvi_opencl_build(const selvi_opencl *device, const char *source, cl_program *program,
                               char **log) {
    cl_int error = 0;
    *program = selvi_cl.CreateProgramWithSource(device->context, 1, &source, NULL, &error);
    if (error) return selvi_opencl_status(error, "clCreateProgramWithSource");
    error = selvi_cl.BuildProgram(*program, 1, &device->device, device->options, NULL, NULL);
    const selv_status status = error == CL_BUILD_PROGRAM_FAILURE
                                   ? report_failure(device, *program, source, log)
                                   : selvi_opencl_status(error, "clBuildProgram");
    if (status) selvi_cl.ReleaseProgram(*program);
    return status;
}

static selv_status fetch(cl_program program, selvi_binary *binary) {
    selv_status status =
        SELVI_CL(GetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof binary->size, &binary->size, NULL);
    if (!status) status = SELVI_NEW(binary->bytes, binary->size + 1);
    if (!status)
        status = SELVI_CL(GetProgramInfo, program, CL_PROGRAM_BINARIES, sizeof binary->bytes, &binary->bytes,
                          NULL);
    selvi_cl.ReleaseProgram(program);
    return status;
}

static selv_status compile(void *state, SELV_UNUSED_ const char *target, const char *source,
                           const selv_file_ *files, selvi_binary *binary, char **log) {
    const selvi_opencl *const it = state;
    cl_program program = NULL;
    selvi_text whole;
    selv_status status = selvi_text_open(&whole);
    if (status) return status;
    fprintf(whole.out, "#define SELV_MOST_ARGUMENT_BYTES_ %zu\n#define SELV_FOR_GPU_ %d\n",
            it->most_argument_bytes, it->is_gpu);
    const selv_status written = selvi_opencl_translate(whole.out, source, files);
    status = selvi_text_close(&whole);
    if (!status) status = written;
    if (!status) status = selvi_opencl_build(it, whole.chars, &program, log);
    free(whole.chars);
    return status ? status : fetch(program, binary);
}

static void unload(SELV_UNUSED_ void *state, selvi_module module) {
    for (int n = 0; n < SELV_LAUNCHERS_; n++) {
        selvi_opencl_kernel *const one = module.functions[n];
        if (one) selvi_cl.ReleaseKernel(one->kernel);
        free(one);
    }
    selvi_cl.ReleaseProgram(module.handle);
}

/* A program may lack one of its entries. */
static selv_status find_entry(const selvi_opencl *it, selvi_module *module, int launcher) {
    cl_int error = 0;
    selvi_opencl_kernel made = {.kernel = selvi_cl.CreateKernel(module->handle, entries[launcher], &error)};
    if (error == CL_INVALID_KERNEL_NAME && (!launcher || module->functions[0])) return SELV_OK;
    if (error) return selvi_opencl_status(error, "clCreateKernel");
    selv_status status = SELVI_CL(GetKernelWorkGroupInfo, made.kernel, it->device, CL_KERNEL_WORK_GROUP_SIZE,
                                  sizeof made.most_threads, &made.most_threads, NULL);
    if (!status && !(module->functions[launcher] = selvi_duplicate(&made, 1, sizeof made)))
        status = SELV_ERR_MEMORY;
    if (status) selvi_cl.ReleaseKernel(made.kernel);
    return status;
}

static selv_status load(void *state, selvi_binary binary, selvi_module *module) {
    const selvi_opencl *const it = state;
    const unsigned char *bytes = (const unsigned char *)binary.bytes;
    cl_int error = 0;
    *module = (selvi_module){.handle = selvi_cl.CreateProgramWithBinary(it->context, 1, &it->device,
                                                                        &binary.size, &bytes, NULL, &error)};
    if (error) return selvi_opencl_status(error, "clCreateProgramWithBinary");
    selv_status status = SELVI_CL(BuildProgram, module->handle, 1, &it->device, it->options, NULL, NULL);
    for (int n = 0; !status && n < SELV_LAUNCHERS_; n++) status = find_entry(it, module, n);
    if (status) unload(state, *module);
    return status;
}

const selvi_compiler selvi_opencl_compiler = {"", "opencl", target_of, compile, load, unload};
