/* The back ends of this process: those built in, then those that the program registered. */
#ifndef SELVI_BACKEND_REGISTRY_H
#define SELVI_BACKEND_REGISTRY_H

#include <selvage/backend.h>

#include <stdbool.h>

extern const selv_backend selvi_cpu_backend, selvi_strict_backend;
#ifdef SELVI_WITH_GPU
extern const selv_backend selvi_gpu_backend;
#endif
#ifdef SELVI_WITH_OPENCL
extern const selv_backend selvi_opencl_backend;

/* Whether its devices are GPUs. If not, the cause says why. */
bool selvi_opencl_has_gpu(void);
#endif

/* `what` is the argument or the setting that gave the name, and `unknown` the status for a misspelt one. */
selv_status selvi_backend_find(const char *name, const char *what, selv_status unknown,
                               const selv_backend **backend);

/* CUDA or HIP if it has a device, then OpenCL if it has a GPU, and otherwise `cpu`. Writes why. It fails if
 * the GPU's runtime is broken. */
selv_status selvi_backend_default(const selv_backend **backend, char *reason, size_t size);

/* Fails, saying why, rather than count 0. */
selv_status selvi_backend_count(const selv_backend *backend, int *count);
selv_status selvi_backend_describe(const selv_backend *backend, int device, selv_device_info *info);

#endif
