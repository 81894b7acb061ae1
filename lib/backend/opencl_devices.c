/* Finds the OpenCL devices that have all that Selvage needs, and opens them. */
#include "backend/opencl.h"
#include "backend/registry.h"

#include <string.h>

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64, TEXT = 1 << 14 };

/* Of cl_khr_device_uuid and cl_khr_pci_bus_info, which older headers lack. */
enum { QUERY_UUID = 0x106a, QUERY_PCI_ADDRESS = 0x410f };

static const char no_generic[] = "generic addresses";

/* The usable devices of one platform and of one type. */
typedef struct device_list {
    selvi_opencl at[MOST_DEVICES];
    int count;
} device_list;

static device_list found;
static selvi_failure absence = {SELV_ERR_UNAVAILABLE, ""};

/* 0 if the device cannot tell. */
#define NUMBER(Type, name)                                                 \
    static Type name(cl_device_id device, cl_device_info query) {          \
        Type value = 0;                                                    \
        selvi_cl.GetDeviceInfo(device, query, sizeof value, &value, NULL); \
        return value;                                                      \
    }
NUMBER(cl_ulong, long_of)
NUMBER(cl_uint, flag_of)
NUMBER(size_t, size_of)

static const char *text_of(cl_device_id device, cl_device_info query, char text[TEXT]) {
    return selvi_cl.GetDeviceInfo(device, query, TEXT, text, NULL) ? "" : text;
}

static void describe(cl_device_id device, selv_device_info *info) {
    char text[TEXT];
    cl_uint address[4];
    unsigned char uuid[16];
    snprintf(info->name, sizeof info->name, "%.255s", text_of(device, CL_DEVICE_NAME, text));
    info->memory = long_of(device, CL_DEVICE_GLOBAL_MEM_SIZE);
    const char *const extensions = text_of(device, CL_DEVICE_EXTENSIONS, text);
    if (strstr(extensions, "cl_khr_pci_bus_info") &&
        !selvi_cl.GetDeviceInfo(device, QUERY_PCI_ADDRESS, sizeof address, address, NULL))
        snprintf(info->pci_id, sizeof info->pci_id, "%04x:%02x:%02x.%x", address[0] & 0xffffff,
                 address[1] & 0xff, address[2] & 0xff, address[3] & 0xf);
    if (!*info->pci_id || !strstr(extensions, "cl_khr_device_uuid") ||
        selvi_cl.GetDeviceInfo(device, QUERY_UUID, sizeof uuid, uuid, NULL))
        return;
    for (size_t n = 0; n < sizeof uuid; n++) selvi_append(info->uuid, sizeof info->uuid, "%02x", uuid[n]);
}

static selvi_opencl read_device(cl_device_id device) {
    char text[TEXT];
    const bool second_version = strncmp(text_of(device, CL_DEVICE_VERSION, text), "OpenCL 2.", 9) == 0;
    selvi_opencl it = {
        .device = device,
        .is_gpu = long_of(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU,
        .fine_grained = long_of(device, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
        .reports_generic = second_version || flag_of(device, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT),
        .most_argument_bytes = size_of(device, CL_DEVICE_MAX_PARAMETER_SIZE),
        .largest_allocation = long_of(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .changes = 1};
    describe(device, &it.info);
    snprintf(it.options, sizeof it.options, "-cl-std=CL%d.0 -w%s", second_version ? 2 : 3,
             long_of(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
                 ? " -cl-fp32-correctly-rounded-divide-sqrt"
                 : "");
    return it;
}

/* A GPU may compile generic addresses without reporting them, as NVIDIA's do. Opening it finds out. */
static bool is_usable(const selvi_opencl *it) {
    char text[TEXT], lacking[256] = "";
    const char *const extensions = text_of(it->device, CL_DEVICE_EXTENSIONS, text);
    const struct {
        bool met;
        const char *what;
    } needs[] = {
        {long_of(it->device, CL_DEVICE_SVM_CAPABILITIES), "shared virtual memory"},
        {it->reports_generic || it->is_gpu, no_generic},
        {flag_of(it->device, CL_DEVICE_ADDRESS_BITS) == 64, "64-bit addresses"},
        {long_of(it->device, CL_DEVICE_DOUBLE_FP_CONFIG), "double precision"},
        {strstr(extensions, "cl_khr_int64_base_atomics") &&
             strstr(extensions, "cl_khr_int64_extended_atomics"),
         "64-bit atomics"},
        {size_of(it->device, CL_DEVICE_MAX_WORK_GROUP_SIZE) >= SELV_TILE_THREADS_, "work-groups of 256"},
        {flag_of(it->device, CL_DEVICE_COMPILER_AVAILABLE), "a compiler"}};
    for (size_t n = 0; n < SELVI_LENGTH(needs); n++) {
        if (!needs[n].met) selvi_append(lacking, sizeof lacking, "%s%s", *lacking ? ", " : "", needs[n].what);
    }
    if (*lacking && !strstr(absence.cause, it->info.name))
        selvi_append(absence.cause, sizeof absence.cause, "%s\"%s\" lacks %s", *absence.cause ? "; " : "",
                     it->info.name, lacking);
    return !*lacking;
}

static size_t memory_of(const device_list *list) {
    size_t bytes = 0;
    for (int n = 0; n < list->count; n++) bytes += list->at[n].info.memory;
    return bytes;
}

/* Two platforms may show the same card, so only one is used: that with the most memory. */
static void search(const cl_platform_id *platforms, cl_uint count, cl_device_type type) {
    static device_list next;
    for (cl_uint p = 0; p < count; p++) {
        cl_device_id devices[MOST_DEVICES];
        cl_uint listed = 0;
        if (selvi_cl.GetDeviceIDs(platforms[p], type, MOST_DEVICES, devices, &listed)) continue;
        next.count = 0;
        for (cl_uint d = 0; d < listed && d < MOST_DEVICES; d++) {
            next.at[next.count] = read_device(devices[d]);
            next.count += is_usable(&next.at[next.count]);
        }
        if (memory_of(&next) > memory_of(&found)) found = next;
    }
}

static void find_devices(void) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    if (selvi_opencl_load()) {
        absence = selvi_failure_of(SELV_ERR_UNAVAILABLE);
        return;
    }
    if (selvi_cl.GetPlatformIDs(MOST_PLATFORMS, platforms, &count)) count = 0;
    const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU};
    for (size_t t = 0; t < SELVI_LENGTH(types) && !found.count; t++)
        search(platforms, count < MOST_PLATFORMS ? count : MOST_PLATFORMS, types[t]);
    for (int n = 0; n < found.count; n++) {
        pthread_mutex_init(&found.at[n].building, NULL);
        pthread_mutex_init(&found.at[n].lock, NULL);
    }
    if (!*absence.cause)
        snprintf(absence.cause, sizeof absence.cause, "%s",
                 count ? "no driver has one"
                       : "the loader finds no driver in /etc/OpenCL/vendors or OCL_ICD_VENDORS");
}

selv_status selvi_opencl_count(SELV_UNUSED_ void *user, int *count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_devices);
    *count = found.count;
    return found.count ? SELV_OK : selvi_failure_raise(&absence);
}

bool selvi_opencl_has_gpu(void) {
    int count = 0;
    if (selvi_opencl_count(NULL, &count)) return false;
    if (strstr(absence.cause, " lacks "))
        selvi_failure_raise(&absence);
    else
        selvi_set_cause("\"%s\" is no GPU", found.at->info.name);
    return found.at->is_gpu;
}

selv_status selvi_opencl_query(SELV_UNUSED_ void *user, int device, selv_device_info *info) {
    *info = found.at[device].info;
    return SELV_OK;
}

static selv_status try_generic(const selvi_opencl *it) {
    cl_program program = NULL;
    char *log = NULL;
    const selv_status status = selvi_opencl_build(it,
                                                  "static void set(int *p) { *p = 1; }\n__kernel void "
                                                  "probe(__global int *p) { int n; set(&n); set(p + n); }",
                                                  &program, &log);
    free(log);
    if (!status) selvi_cl.ReleaseProgram(program);
    return status == SELV_ERR_COMPILE ? SELVI_FAIL(SELV_ERR_UNAVAILABLE, "the OpenCL device \"%s\" lacks %s",
                                                   it->info.name, no_generic)
                                      : status;
}

static selv_status start(selvi_opencl *it) {
    cl_int error = 0;
    it->context = selvi_cl.CreateContext(NULL, 1, &it->device, NULL, NULL, &error);
    selv_status status = selvi_opencl_status(error, "clCreateContext");
    if (status) return status;
    if (!it->reports_generic) status = try_generic(it);
    if (!status)
        it->mapper = selvi_cl.CreateCommandQueueWithProperties(it->context, it->device, NULL, &error);
    if (!status && !(status = selvi_opencl_status(error, "clCreateCommandQueueWithProperties")))
        return SELV_OK;
    selvi_cl.ReleaseContext(it->context);
    it->context = NULL;
    return status;
}

selv_status selvi_opencl_open(SELV_UNUSED_ void *user, int device, void **state) {
    selvi_opencl *const it = &found.at[device];
    pthread_mutex_lock(&it->building);
    const selv_status status = it->context ? SELV_OK : start(it);
    pthread_mutex_unlock(&it->building);
    if (!status) *state = it;
    return status;
}
