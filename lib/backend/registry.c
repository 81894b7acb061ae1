#include "backend/registry.h"

#include "base/host.h"
#include "base/options.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MOST_ADDED = 16, NAME_SIZE = 32 };

static const selv_backend *const built_in[] = {
#ifdef SELVI_WITH_GPU
    &selvi_gpu_backend,
#endif
#ifdef SELVI_WITH_OPENCL
    &selvi_opencl_backend,
#endif
    &selvi_cpu_backend, &selvi_strict_backend};

/* Entries never change once counted, so only writers lock. */
static struct {
    selv_backend table;
    char name[NAME_SIZE];
} added[MOST_ADDED];
static atomic_size_t added_count;
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;

static const selv_backend *backend_at(size_t index) {
    if (index < SELVI_LENGTH(built_in)) return built_in[index];
    index -= SELVI_LENGTH(built_in);
    return index < atomic_load(&added_count) ? &added[index].table : NULL;
}

static const selv_backend *named(const char *name) {
    for (size_t i = 0; backend_at(i); i++) {
        if (strcasecmp(backend_at(i)->name, name) == 0) return backend_at(i);
    }
    return NULL;
}

/* The configure option that builds a back end, or NULL if there is none. */
static const char *built_by(const char *name) {
    static const char *const options[] = {"--with-cuda", "--with-hip", "--with-opencl"};
    for (size_t n = 0; n < SELVI_LENGTH(options); n++) {
        if (strcasecmp(name, options[n] + strlen("--with-")) == 0) return options[n];
    }
    return NULL;
}

selv_status selvi_backend_find(const char *name, const char *what, selv_status unknown,
                               const selv_backend **backend) {
    if (!name) return SELVI_INVALID("%s is NULL", what);
    *backend = named(name);
    if (*backend) return SELV_OK;
    char choices[256] = "";
    for (size_t i = 0; backend_at(i); i++)
        selvi_append(choices, sizeof choices, "%s%s", i ? ", " : "", backend_at(i)->name);
    if (built_by(name))
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE,
                          "%s is \"%s\", but Selvage was configured without %s; it has %s", what, name,
                          built_by(name), choices);
    selvi_set_cause("%s is \"%.64s\"; the choices are %s", what, name, choices);
    return unknown == SELV_ERR_SETTING ? SELV_ERR_SETTING : SELV_ERR_ARGUMENT;
}

selv_status selvi_backend_default(const selv_backend **backend, char *reason, size_t size) {
    *backend = &selvi_cpu_backend;
    *reason = 0;
#ifdef SELVI_WITH_GPU
    int count = 0;
    if (selvi_gpu_backend.device_count(NULL, &count) == SELV_ERR_DEVICE)
        return SELVI_FAIL(SELV_ERR_DEVICE,
                          "%s does not work on this node (%s); to run without a GPU, set SELV_BACKEND=cpu",
                          selvi_gpu_backend.name, selvi_cause());
    if (!selvi_backend_count(&selvi_gpu_backend, &count)) *backend = &selvi_gpu_backend;
    snprintf(reason, size, "%s", count ? "a GPU is present" : selvi_cause());
    if (count) return SELV_OK;
#endif
#ifdef SELVI_WITH_OPENCL
    if (selvi_opencl_has_gpu()) {
        *backend = &selvi_opencl_backend;
        snprintf(reason, size, "a GPU is present that only OpenCL serves");
        return SELV_OK;
    }
    selvi_append(reason, size, "%sopencl has no GPU (%s)", *reason ? "; " : "", selvi_cause());
#endif
    if (!*reason) snprintf(reason, size, "this build has no GPU back end");
    return SELV_OK;
}

selv_status selvi_backend_count(const selv_backend *backend, int *count) {
    *count = 1;
    selvi_set_cause("none is visible");
    const selv_status status = backend->device_count ? backend->device_count(backend->user, count) : SELV_OK;
    if (status == SELV_ERR_SETTING) return status;
    if (!status && *count > 0) return SELV_OK;
    *count = 0;
    return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "%s has no device on this node (%s)", backend->name,
                      selvi_cause());
}

selv_status selvi_backend_describe(const selv_backend *backend, int device, selv_device_info *info) {
    *info = (selv_device_info)SELV_INIT(selv_device_info);
    snprintf(info->name, sizeof info->name, "%s", backend->name);
    return backend->device_query ? backend->device_query(backend->user, device, info) : SELV_OK;
}

const char *selv_backend_name(int index) {
    const selv_backend *const backend = index < 0 ? NULL : backend_at((size_t)index);
    return backend ? backend->name : NULL;
}

selv_status selv_device_count(const char *backend, int *count) {
    const selv_backend *table = NULL;
    selv_status status = SELVI_GIVEN(count);
    if (!status) status = selvi_backend_find(backend, "backend", SELV_ERR_ARGUMENT, &table);
    if (status) return SELVI_RESULT(status);
    int found = 0;
    status = selvi_backend_count(table, &found);
    if (status == SELV_ERR_SETTING) return SELVI_RESULT(status);
    *count = found;
    return SELV_OK;
}

selv_status selv_device_query(const char *backend, int device, selv_device_info *info) {
    const selv_backend *table = NULL;
    selv_device_info ours;
    int count = 0;
    selv_status status = selvi_backend_find(backend, "backend", SELV_ERR_ARGUMENT, &table);
    if (!status) status = selvi_backend_count(table, &count);
    if (!status) status = selvi_check_range("device", device, count - 1);
    if (!status) status = selvi_backend_describe(table, device, &ours);
    if (!status) status = SELVI_WRITE(info, &ours);
    return SELVI_RESULT(status);
}

static selv_status check_table(const selv_backend *b) {
    if (!b->name || !*b->name || strlen(b->name) >= NAME_SIZE)
        return SELVI_INVALID("backend->name must have 1 to %d characters", NAME_SIZE - 1);
    if (named(b->name) || built_by(b->name) || strcasecmp(b->name, "auto") == 0)
        return SELVI_INVALID("the name \"%s\" is taken", b->name);
    if (b->flags / 2 >= SELV_BACKEND_CHECKS) return SELVI_INVALID("backend->flags has an unknown bit");
    if (!b->allocate || !b->free || !b->copy || !b->launch)
        return SELVI_INVALID("a back end needs allocate, free, copy and launch");
    const int streams = !!b->stream_create + !!b->stream_destroy + !!b->stream_wait + !!b->event_create +
                        !!b->event_destroy + !!b->event_record + !!b->event_test + !!b->event_synchronize;
    if (streams && (streams != 8 || !b->synchronize))
        return SELVI_INVALID(
            "give all the stream and event operations and synchronize, or none of the former");
    if ((!!b->has_hints + !!b->prefetch + !!b->advise + !!b->hints_query) % 4)
        return SELVI_INVALID("give all of has_hints, prefetch, advise and hints_query, or none");
    if ((!!b->share + !!b->unshare + !!b->map + !!b->unmap) % 4)
        return SELVI_INVALID("give all of share, unshare, map and unmap, or none");
    if (atomic_load(&added_count) == MOST_ADDED)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "a process can register %d back ends", MOST_ADDED);
    return SELV_OK;
}

selv_status selv_backend_register(const selv_backend *backend) {
    if (!backend) return SELVI_RESULT(SELVI_GIVEN(backend));
    selv_backend table = *backend;
    table.capabilities_ = NULL;
    pthread_mutex_lock(&adding);
    const selv_status status = check_table(&table);
    if (!status) {
        const size_t slot = atomic_load(&added_count);
        snprintf(added[slot].name, NAME_SIZE, "%s", table.name);
        table.name = added[slot].name;
        added[slot].table = table;
        atomic_store(&added_count, slot + 1);
    }
    pthread_mutex_unlock(&adding);
    return SELVI_RESULT(status);
}

selv_status selv_backend_fail(selv_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    selvi_set_cause_v(format ? format : "the back end failed", arguments);
    va_end(arguments);
    return status;
}
