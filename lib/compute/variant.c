#include "compute/variant.h"

#include "backend/cache.h"

#include <string.h>

enum { KEY_ROOM = 512 };

/* The kernel's address, and then the constants of each parameter. */
typedef struct key {
    size_t size;
    unsigned char *bytes, capacity[KEY_ROOM];
} key;

bool selvi_variant_is_needed(const selv_call_ *call) {
    const selv_kernel_ *const kernel = call->kernel;
    const selvi_device *const device = &call->stream->context->device;
    if (!kernel->files || !device->can.compiler) return false;
    bool needs = !kernel->gpu_backend || strcmp(kernel->gpu_backend, device->ops->name) != 0;
    for (size_t p = 0; p < kernel->parameter_count; p++)
        needs |= kernel->parameters[p].access == SELV_ACCESS_CONSTANT_;
    return needs;
}

void selvi_variant_constants(const selv_array *array, int32_t constants[2]) {
    const selv_layout layout = selvi_element_single(&array->element) ? SELV_AOS : array->storage.layout;
    constants[0] = array->storage.layout == SELV_STRIDED
                       ? 0
                       : (int32_t)layout | (selvi_array_wide(array) ? SELV_WIDE_ : 0);
    constants[1] = array->element.size;
}

static void append(key *made, const void *bytes, size_t size) {
    memcpy(made->bytes + made->size, bytes, size);
    made->size += size;
}

static selv_status make_key(const selv_call_ *call, key *made) {
    const selv_kernel_ *const kernel = call->kernel;
    const uintptr_t address = (uintptr_t)kernel;
    made->size = 0;
    made->bytes =
        kernel->gpu_arguments_size <= KEY_ROOM ? made->capacity : selvi_calloc(kernel->gpu_arguments_size, 1);
    if (!made->bytes) return SELV_ERR_MEMORY;
    append(made, &address, sizeof address);
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        const selv_parameter_ *const parameter = &kernel->parameters[p];
        const selv_array *const array = selvi_call_array(call, p);
        if (array) {
            int32_t constants[2];
            selvi_variant_constants(array, constants);
            append(made, constants, sizeof constants);
        }
        if (parameter->access == SELV_ACCESS_CONSTANT_)
            append(made, (const char *)call->arguments + parameter->offset, parameter->size);
    }
    return SELV_OK;
}

static void drop_key(key *old) {
    if (old->bytes != old->capacity) free(old->bytes);
}

/* The link to its variant, or the end of its list. The caller holds the lock. */
static selvi_variant **link_of(selvi_variants *variants, const key *wanted) {
    uint64_t hash = 0;
    for (size_t n = 0; n < wanted->size; n++) hash = hash * 131 + wanted->bytes[n];
    selvi_variant **link = &variants->lists[selvi_mix(hash, 0) % SELVI_VARIANT_LISTS];
    while (*link &&
           ((*link)->key_size != wanted->size || memcmp((*link)->key, wanted->bytes, wanted->size) != 0))
        link = &(*link)->next;
    return link;
}

static selv_status find(const selv_call_ *call, void *const **functions) {
    selvi_variants *const variants = &call->stream->context->variants;
    key wanted;
    if (make_key(call, &wanted)) return SELV_ERR_MEMORY;
    pthread_mutex_lock(&variants->lock);
    const selvi_variant *const found = *link_of(variants, &wanted);
    *functions = found ? found->module.functions : NULL;
    pthread_mutex_unlock(&variants->lock);
    drop_key(&wanted);
    return SELV_OK;
}

selv_status selvi_variant_missing(const selv_call_ *call, bool *missing) {
    void *const *functions = NULL;
    const selv_status status = selvi_variant_is_needed(call) ? find(call, &functions) : SELV_OK;
    *missing = selvi_variant_is_needed(call) && !functions;
    return status;
}

/* Of two threads that have compiled the same, the later drops its module. */
static selv_status keep(const selv_call_ *call, selvi_module module) {
    selv_context *const context = call->stream->context;
    key wanted;
    selvi_variant *made = make_key(call, &wanted) ? NULL : selvi_calloc(1, sizeof *made + wanted.size);
    const selv_status status = made ? SELV_OK : SELV_ERR_MEMORY;
    pthread_mutex_lock(&context->variants.lock);
    selvi_variant **const link = made ? link_of(&context->variants, &wanted) : NULL;
    if (link && !*link) {
        made->module = module;
        memcpy(made->key, wanted.bytes, made->key_size = wanted.size);
        *link = made;
        context->variants.count++;
    } else {
        context->device.can.compiler->unload(context->device.state, module);
        free(made);
    }
    pthread_mutex_unlock(&context->variants.lock);
    drop_key(&wanted);
    return status;
}

selv_status selvi_variant_load(const selv_call_ *call, selvi_binary binary) {
    const selvi_device *const device = call->stream->device;
    selvi_module module = {0};
    const selv_status status = device->can.compiler->load(device->state, binary, &module);
    return status ? status : keep(call, module);
}

void selvi_variants_keep_log(selv_context *context, char *log) {
    pthread_mutex_lock(&context->variants.lock);
    free(context->variants.log);
    context->variants.log = log;
    pthread_mutex_unlock(&context->variants.lock);
}

static selvi_build build_for(const selv_context *context) {
    return (selvi_build){context->device.can.compiler, context->device.state,
                         .folder = context->variants.cache};
}

selv_status selvi_variant_fingerprint(const selv_call_ *call, uint64_t *hash) {
    selvi_build build = build_for(call->stream->context);
    selvi_digest digest = {{0}};
    selv_status status = selvi_source_write(call, &build.source);
    if (!status) status = selvi_build_digest(&build, &digest);
    if (!status) *hash = digest.words[1];
    selvi_build_free(&build);
    return status;
}

selv_status selvi_variant_compile(const selv_call_ *call, selvi_binary *binary) {
    selv_context *const context = call->stream->context;
    selvi_build build = build_for(context);
    selvi_module module = {0};
    selv_status status = selvi_source_write(call, &build.source);
    if (!status) status = selvi_build_run(&build, &module);
    if (!status) status = keep(call, module);
    if (build.log) selvi_variants_keep_log(context, build.log);
    context->variants.compilations += build.compiled;
    *binary = build.binary;
    selvi_source_free(&build.source);
    return status;
}

selv_status selvi_variant_get(const selv_call_ *call, void *const **functions) {
    if (!selvi_variant_is_needed(call)) return SELV_OK;
    selv_status status = find(call, functions);
    if (status || *functions) return status;
    selvi_binary binary = {0};
    status = selvi_variant_compile(call, &binary);
    free(binary.bytes);
    return status ? status : find(call, functions);
}

selv_status selv_compile_(const selv_call_ *call) {
    void *const *functions = NULL;
    const selv_status status = selvi_call_check(call);
    return selvi_name_call(call->kernel->name, status ? status : selvi_variant_get(call, &functions));
}

selv_status selv_context_compile_log(selv_context *context, char *text, size_t size) {
    const selv_status status = context ? SELVI_GIVEN(text) : SELVI_GIVEN(context);
    if (status) return SELVI_RESULT(status);
    pthread_mutex_lock(&context->variants.lock);
    snprintf(text, size, "%s", context->variants.log ? context->variants.log : "");
    pthread_mutex_unlock(&context->variants.lock);
    return SELV_OK;
}
