#include "context/context.h"

#include "backend/cache.h"
#include "backend/registry.h"
#include "backend/threads.h"
#include "base/options.h"
#include "base/settings.h"

#include <limits.h>
#include <strings.h>

static selv_status choose_backend(const char *option, selvi_setup *setup) {
    const selvi_setting setting = selvi_setting_text("SELV_BACKEND");
    const char *const name = option ? option : *setting.text ? setting.text : NULL;
    const char *const source = option ? "options->backend" : "SELV_BACKEND";
    setup->backend_named = name && strcasecmp(name, "auto") != 0;
    if (!setup->backend_named)
        return selvi_backend_default(&setup->backend, setup->backend_reason, sizeof setup->backend_reason);
    snprintf(setup->backend_reason, sizeof setup->backend_reason, "%s names the back end", source);
    return selvi_backend_find(name, source, option ? SELV_ERR_ARGUMENT : SELV_ERR_SETTING, &setup->backend);
}

static selv_status choose_device(int option, selvi_setup *setup) {
    const char *const source = option ? "options->device" : "SELV_DEVICE";
    int64_t device = (int64_t)option - 1;
    selv_status status = selvi_check_range("options->device", option, INT_MAX);
    if (!status && !option) status = selvi_setting_number("SELV_DEVICE", INT_MAX, &device);
    if (status) return status;
    /* A job script that numbers its GPUs should not stop a context that has none to choose from. */
    if (!option && setup->backend == &selvi_cpu_backend) device = -1;
    if (device >= setup->devices)
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "%s asks for device %d, but %s has %d, numbered from 0",
                          source, (int)device, setup->backend->name, setup->devices);
    setup->device = (int)device;
    if (device >= 0) snprintf(setup->chooser, sizeof setup->chooser, "%s names the device", source);
    selvi_setup_recall(setup);
    return SELV_OK;
}

selv_status selvi_setup_read(const selv_context_options *options, selvi_setup *setup) {
    selv_context_options given = SELVI_OR_DEFAULTS(options);
    *setup = (selvi_setup){.device = -1, .check_timeout = 60};
    selvi_threads_init();
    selv_status status =
        selvi_setting_choice("SELV_GPU_AWARE_MPI", given.gpu_aware_mpi, &setup->gpu_aware_mpi);
    if (!status) status = selvi_setting_choice("SELV_POOL", given.pool, &setup->pool);
    if (!status)
        status = selvi_setting_choice("SELV_OVERSUBSCRIBE", given.oversubscribe, &setup->oversubscribe);
    if (!status) status = selvi_setting_choice("SELV_REPORT_LEAKS", SELV_AUTO, &setup->report_leaks);
    if (!status) status = selvi_setting_choice("SELV_BIND", given.bind, &setup->bind);
    if (!status) status = selvi_setting_choice("SELV_CHECK", given.check, &setup->check);
    if (!status)
        status = selvi_setting_choice("SELV_STREAM_ORDERED", given.stream_ordered, &setup->stream_ordered);
    if (!status) status = selvi_setting_choice("SELV_PROFILE", SELV_AUTO, &setup->profile);
    if (!status) status = selvi_setting_choice("SELV_CACHE", SELV_AUTO, &(selv_choice){SELV_AUTO});
    if (!status) status = selvi_setting_seconds("SELV_CHECK_TIMEOUT", &setup->check_timeout);
    if (!status) status = choose_backend(given.backend, setup);
    if (!status) status = selvi_backend_count(setup->backend, &setup->devices);
    if (!status) status = choose_device(given.device, setup);
    return status;
}

static selv_status open_allocator(selv_context *context, int index) {
    static const selv_allocator_options kinds[SELVI_OWN_ALLOCATORS] = {
        {.space = SELV_SPACE_HOST},
        {.space = SELV_SPACE_PINNED},
        {.space = SELV_SPACE_DEVICE},
        {.space = SELV_SPACE_MANAGED},
        [SELVI_DEVICE_MESSAGES] = {.space = SELV_SPACE_DEVICE, .name = "messages"},
        [SELVI_PINNED_MESSAGES] = {.space = SELV_SPACE_PINNED, .name = "staged messages"},
        [SELVI_PEER_BUFFERS] = {.space = SELV_SPACE_DEVICE, .name = "peer buffers"},
        [SELVI_TABLES] = {.space = SELV_SPACE_DEVICE, .name = "plans"}};
    selv_allocator *const allocator = &context->allocators[index];
    allocator->context = context;
    allocator->built_in = true;
    allocator->lasting = index >= SELVI_DEVICE_MESSAGES;
    allocator->ipc = index == SELVI_PEER_BUFFERS ? &context->ipc : NULL;
    return selvi_allocator_open(&context->allocator_list, &kinds[index], allocator);
}

static void drop_variants(selv_context *context) {
    const selvi_device *const device = &context->device;
    for (int n = 0; n < SELVI_VARIANT_LISTS; n++) {
        for (selvi_variant *variant = context->variants.lists[n], *next = NULL; variant; variant = next) {
            next = variant->next;
            device->can.compiler->unload(device->state, variant->module);
            free(variant);
        }
    }
    free(context->variants.log);
    pthread_mutex_destroy(&context->variants.lock);
}

selv_status selvi_context_open(const selvi_setup *setup, selv_context **context) {
    selv_context *made = NULL;
    if (SELVI_NEW(made, 1)) return SELV_ERR_MEMORY;
    made->refs = 1;
    pthread_mutex_init(&made->variants.lock, NULL);
    pthread_mutex_init(&made->progress.lock, NULL);
    pthread_mutex_init(&made->access_lock, NULL);
    made->placement = setup->placement;
    snprintf(made->reason, sizeof made->reason, "%s", setup->backend_reason);
    if (setup->placement.device >= 0)
        selvi_append(made->reason, sizeof made->reason, "; %s", setup->placement.reason);
    made->allocator_list.pooled = setup->pool != SELV_NO;
    made->allocator_list.oversubscribe = setup->oversubscribe == SELV_YES;
    made->allocator_list.report_leaks = setup->report_leaks == SELV_YES;
    selvi_allocators_init(&made->allocator_list, &made->device);
    selvi_ipc_init(&made->ipc, &made->device);
    made->flag_pages.device = &made->device;
    selv_status status = selvi_device_open(setup->backend, SELVI_MAX(setup->device, 0), made, &made->device);
    selvi_cache_find(made->variants.cache);
    if (!status) status = selvi_layouts_read(&made->layouts);
    if (!status && setup->profile == SELV_YES) status = selvi_profile_create(&made->profile);
    if (!status) status = selvi_stream_create(&made->device, &made->stream);
    if (!status) status = selvi_checks_open(&made->checks, &made->device);
    for (int i = 0; !status && i < SELVI_OWN_ALLOCATORS; i++) status = open_allocator(made, i);
    if (status)
        selvi_context_release(made);
    else
        *context = made;
    return status;
}

void selvi_context_release(selv_context *context) {
    if (!context || !selvi_refs_drop(&context->refs)) return;
    if (context->attachment) context->attachment->close(context->attachment);
    for (int i = 0; i < SELVI_OWN_ALLOCATORS; i++) selvi_allocator_close(&context->allocators[i]);
    selvi_allocators_finish(&context->allocator_list);
    selvi_ipc_finish(&context->ipc);
    selvi_stream_destroy(context->stream);
    selvi_flag_pages_finish(&context->flag_pages);
    drop_variants(context);
    selvi_layouts_finish(&context->layouts);
    selvi_profile_destroy(context->profile, &context->device);
    selvi_checks_close(&context->checks, &context->device);
    selvi_device_close(&context->device);
    pthread_mutex_destroy(&context->progress.lock);
    pthread_mutex_destroy(&context->access_lock);
    free(context->attachment);
    free(context);
}

selv_status selv_context_create(const selv_context_options *options, selv_context **context) {
    selvi_setup setup;
    selv_status status = SELVI_GIVEN(context);
    if (!status) status = selvi_setup_read(options, &setup);
    if (!status) status = selvi_setup_place_alone(&setup);
    if (!status) status = selvi_context_open(&setup, context);
    if (!status) selvi_context_list(*context);
    return SELVI_RESULT(status);
}

static selv_status destroy(selv_context *context, bool waits) {
    if (!context) return SELV_OK;
    selvi_context_unlist(context);
    selvi_recording_discard(context->stream);
    const selv_status status = selvi_name_call("selv_context_destroy", selv_context_synchronize(context));
    if (context->attachment) {
        context->attachment->detach(context->attachment, waits);
    } else if (context->profile) {
        selvi_profile_table table = selvi_profile_close(context);
        selvi_profile_print(&table);
    }
    selvi_context_release(context);
    return status;
}

selv_status selv_context_leave_(selv_context *context) {
    return destroy(context, false);
}

selv_status selv_context_destroy(selv_context *context) {
    return destroy(context, true);
}

selv_status selv_context_query(const selv_context *context, selv_context_info *info) {
    if (!context) return SELVI_RESULT(SELVI_GIVEN(context));
    const selvi_device *const device = &context->device;
    const selv_context_info ours = {.backend = device->ops->name,
                                    .reason = context->reason,
                                    .device = device->index,
                                    .threads = selvi_threads(),
                                    .host_memory = selvi_host_reaches(device, SELV_SPACE_DEVICE),
                                    .managed = device->managed,
                                    .managed_hints = device->hints,
                                    .variants = context->variants.count,
                                    .compilations = context->variants.compilations};
    return SELVI_RESULT(SELVI_WRITE(info, &ours));
}

selv_status selv_context_synchronize(selv_context *context) {
    const selv_status status = context ? selvi_device_synchronize(&context->device) : SELVI_GIVEN(context);
    return SELVI_RESULT(status ? status : selvi_fault_take(context));
}

selv_stream *selv_context_stream(selv_context *context) {
    return context ? context->stream : NULL;
}
