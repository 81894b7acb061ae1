#include "context/directives.h"

#include "context/context.h"

#include <selvage/directives.h>

#include <dlfcn.h>
#include <link.h>
#include <string.h>

/* The other values of acc_device_t differ between compilers. */
enum { ACC_DEVICE_HOST = 2 };

static struct {
    bool is_gnu;
    int (*get_num_devices)(void);
    int (*get_initial_device)(void);
    int (*get_default_device)(void);
    void (*set_default_device)(int device);
    int (*target_is_present)(const void *address, int device);
    void *(*get_mapped_ptr)(const void *address, int device); /* NULL before OpenMP 5.1 */
    void *(*target_alloc)(size_t bytes, int device);
    void (*target_free)(void *memory, int device);
    int (*target_associate_ptr)(const void *address, const void *copy, size_t bytes, size_t offset,
                                int device);
    int (*target_disassociate_ptr)(const void *address, int device);
} omp;

static struct {
    bool is_gnu;
    int (*get_device_type)(void);
    void (*set_device_type)(int type);
    int (*get_num_devices)(int type);
    int (*get_device_num)(int type);
    void (*set_device_num)(int device, int type);
    void *(*deviceptr)(const void *address);
    void *(*malloc)(size_t bytes);
    void (*free)(void *memory);
    void (*map_data)(void *address, void *copy, size_t bytes);
    void (*unmap_data)(void *address);
    void (*wait_all_async)(int queue);
} acc;

static bool has_openmp, has_openacc;

static bool is_from_gnu(const char *name) {
    Dl_info object;
    const void *const symbol = dlsym(RTLD_DEFAULT, name);
    return symbol && dladdr(symbol, &object) && strstr(object.dli_fname, "libgomp");
}

/* Selvage itself may link GNU's runtime, which must not stand in for a function that the program's lacks. */
static void *find(const char *name, bool from_gnu) {
    return is_from_gnu(name) && !from_gnu ? NULL : dlsym(RTLD_DEFAULT, name);
}
#define FIND(runtime, name) (*(void **)&(runtime).name = find(#runtime "_" #name, (runtime).is_gnu))

static void find_runtimes(void) {
    omp.is_gnu = is_from_gnu("omp_target_is_present");
    acc.is_gnu = is_from_gnu("acc_deviceptr");
    FIND(omp, get_mapped_ptr);
    has_openmp = FIND(omp, get_num_devices) && FIND(omp, get_initial_device) &&
                 FIND(omp, get_default_device) && FIND(omp, set_default_device) &&
                 FIND(omp, target_is_present) && FIND(omp, target_alloc) && FIND(omp, target_free) &&
                 FIND(omp, target_associate_ptr) && FIND(omp, target_disassociate_ptr);
    has_openacc = FIND(acc, get_device_type) && FIND(acc, set_device_type) && FIND(acc, get_num_devices) &&
                  FIND(acc, get_device_num) && FIND(acc, set_device_num) && FIND(acc, deviceptr) &&
                  FIND(acc, malloc) && FIND(acc, free) && FIND(acc, map_data) && FIND(acc, unmap_data) &&
                  FIND(acc, wait_all_async);
}

static void find_runtimes_once(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_runtimes);
}

typedef struct plugin_search {
    unsigned long long loads_before, loads;
    bool found;
} plugin_search;

static int look_for_plugin(struct dl_phdr_info *object, SELV_UNUSED_ size_t size, void *argument) {
    plugin_search *const search = argument;
    search->loads = object->dlpi_adds;
    search->found = strstr(object->dlpi_name, "libgomp-plugin-");
    return search->found || search->loads == search->loads_before;
}

/* Any question to GNU's runtime starts a GPU, also in a program without a single directive. It loads its
 * plugins when the program first uses it. */
static bool gnu_runtime_is_in_use(void) {
    static _Thread_local plugin_search search;
    search.loads_before = search.loads;
    if (!search.found) dl_iterate_phdr(look_for_plugin, &search);
    return search.found;
}

static bool openmp_maps(const void *address, int device) {
    if (device < 0 || device >= omp.get_num_devices() || !omp.target_is_present(address, device))
        return false;
    return !omp.get_mapped_ptr || omp.get_mapped_ptr(address, device) != address;
}

static bool gnu_has_both(void) {
    return has_openmp && omp.is_gnu && has_openacc && acc.is_gnu;
}

/* GNU's runtime has one table of mappings for both languages. A program sets the device in one of them, and
 * the other stays at 0. */
static int openmp_device(void) {
    if (!has_openmp || (omp.is_gnu && !gnu_runtime_is_in_use())) return -1;
    if (!gnu_has_both()) return omp.get_default_device();
    const int type = acc.get_device_type();
    return type == ACC_DEVICE_HOST ? -1 : SELVI_MAX(omp.get_default_device(), acc.get_device_num(type));
}

/* GNU's OpenACC would end the program if its OpenMP had started the GPU. */
static void *openacc_copy_of(const void *address) {
    void *const copy = has_openacc && !acc.is_gnu ? acc.deviceptr(address) : NULL;
    return copy == address ? NULL : copy;
}

bool selvi_directives_map(const void *address) {
    find_runtimes_once();
    return openacc_copy_of(address) || openmp_maps(address, openmp_device());
}

void *selvi_directives_copy_of(const void *address) {
    find_runtimes_once();
    const int device = openmp_device();
    if (!openmp_maps(address, device)) return openacc_copy_of(address);
    if (omp.get_mapped_ptr) return omp.get_mapped_ptr(address, device);
    if (!gnu_has_both()) return openacc_copy_of(address);
    acc.set_device_num(device, acc.get_device_type()); /* this much it allows, and then it works */
    return acc.deviceptr(address);
}

static selv_status lacks_gpu(const selv_context *context, const char *language, int devices) {
    return SELVI_FAIL(
        SELV_ERR_UNAVAILABLE,
        "the context is on %s device %d, but the program's %s has %d devices; build the program "
        "with offloading to that GPU, or set SELV_BACKEND=cpu",
        context->device.ops->name, context->device.index, language, devices);
}

/* A runtime with GPUs of several vendors, or with its own list of visible ones, numbers them in its own way.
 */
static selv_status check_same_gpu(selv_context *context, const char *language, const void *memory) {
    selv_space space = SELV_SPACE_HOST;
    if (memory && selvi_pointer_reached(&context->device, memory, &space)) return SELV_OK;
    return SELVI_FAIL(SELV_ERR_UNAVAILABLE,
                      "the device %d of %s is not the %s device of that number; let both see the same GPUs",
                      context->device.index, language, context->device.ops->name);
}

/* A slab is declared to be its own copy on the device, so that the program's loops find it present. */
static void associate(const selvi_device *device, void *start, size_t bytes) {
    omp.target_associate_ptr(start, start, bytes, 0, device->index);
}

static void disassociate(const selvi_device *device, void *start) {
    omp.target_disassociate_ptr(start, device->index);
}

static void map_data(SELV_UNUSED_ const selvi_device *device, void *start, size_t bytes) {
    acc.map_data(start, start, bytes);
}

static void unmap_data(SELV_UNUSED_ const selvi_device *device, void *start) {
    acc.unmap_data(start);
}

static const selvi_slab_observer openmp_observer = {associate, disassociate},
                                 openacc_observer = {map_data, unmap_data};

static selv_status use_openmp(selv_context *context) {
    const int device = context->device.index;
    find_runtimes_once();
    if (!context->device.can.openacc_stream) {
        if (has_openmp) omp.set_default_device(omp.get_initial_device());
        return SELV_OK;
    }
    const int devices = has_openmp ? omp.get_num_devices() : 0;
    if (device >= devices) return lacks_gpu(context, "OpenMP", devices);
    void *const memory = omp.target_alloc(1, device);
    const selv_status status = check_same_gpu(context, "OpenMP", memory);
    omp.target_free(memory, device);
    if (status) return status;
    omp.set_default_device(device);
    selvi_allocators_observe(&context->allocator_list, &openmp_observer);
    return SELV_OK;
}

static selv_status use_openacc(selv_context *context) {
    find_runtimes_once();
    if (!context->device.can.openacc_stream) {
        if (has_openacc) acc.set_device_type(ACC_DEVICE_HOST);
        return SELV_OK;
    }
    const int type = has_openacc ? acc.get_device_type() : ACC_DEVICE_HOST;
    const int devices = type == ACC_DEVICE_HOST ? 0 : acc.get_num_devices(type);
    if (context->device.index >= devices) return lacks_gpu(context, "OpenACC", devices);
    acc.set_device_num(context->device.index, type);
    void *const memory = acc.malloc(1);
    const selv_status status = check_same_gpu(context, "OpenACC", memory);
    acc.free(memory);
    /* OpenMP's calls name the device, so any thread may make them. */
    if (!status)
        selvi_allocators_observe(&context->allocator_list,
                                 gnu_has_both() ? &openmp_observer : &openacc_observer);
    return status;
}

/* GNU's runtime shares the GPU with CUDA's only if it finds that current when it starts. */
static selv_status with_device_current(selv_context *context, selv_status (*use)(selv_context *)) {
    if (!context) return SELVI_GIVEN(context);
    const int previous = selvi_device_enter(&context->device);
    const selv_status status = use(context);
    if (status) {
        selvi_device_leave(&context->device, previous);
        return status;
    }
    context->directives_on_host = !context->device.can.openacc_stream;
    context->stream->blocking = true;
    return selvi_stream_drain(context->stream);
}

selv_status selv_context_use_openmp(selv_context *context) {
    return SELVI_RESULT(with_device_current(context, use_openmp));
}

selv_status selv_context_use_openacc(selv_context *context) {
    return SELVI_RESULT(with_device_current(context, use_openacc));
}

static selv_status wrap_queue(selv_context *context, int queue, selv_stream **stream) {
    const char *const name = context->device.can.openacc_stream;
    void *(*get_stream)(int queue) = NULL;
    *(void **)&get_stream = find(name, acc.is_gnu);
    acc.wait_all_async(queue); /* a queue has no stream before its first use */
    void *const native = get_stream ? get_stream(queue) : NULL;
    return native
               ? selv_stream_wrap(context, native, stream)
               : SELVI_FAIL(SELV_ERR_UNAVAILABLE, "the program's OpenACC gives no stream through %s()", name);
}

selv_status selv_stream_wrap_openacc(selv_context *context, int queue, selv_stream **stream) {
    selv_status status =
        queue < 0 ? SELVI_INVALID("queue is %d, but queues count from 0", queue) : SELVI_GIVEN(stream);
    if (!status) status = with_device_current(context, use_openacc);
    if (status) return SELVI_RESULT(status);
    if (context->device.can.openacc_stream) return SELVI_RESULT(wrap_queue(context, queue, stream));
    status = selv_stream_create(context, stream);
    if (!status) (*stream)->blocking = true; /* the host runs each loop at once */
    return SELVI_RESULT(status);
}
