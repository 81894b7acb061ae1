#include "support/kernels.h"
#include "support/tap.h"

static void devices_are_listed(void) {
    int count = 0;
    selv_device_info info = SELV_INIT(selv_device_info);
    must(selv_device_count(ctx_info.backend, &count));
    must(selv_device_query(ctx_info.backend, ctx_info.device, &info));
    expect(count > ctx_info.device && *info.name);
    if (selv_stream_native(stream)) expect(strlen(info.pci_id) >= 12 && info.memory > 1 << 28);
    refused(selv_device_query(ctx_info.backend, count, &info), SELV_ERR_ARGUMENT,
            "selv_device_query: device is");
    refused(selv_device_count("abacus", &count), SELV_ERR_ARGUMENT, "the choices are");
    expect(!selv_backend_name(-1) && !selv_backend_name(99));
}

static selv_status create_with(const char *name, const char *value, const selv_context_options *options,
                               selv_context_info *info) {
    const char *const current = getenv(name);
    char *const before = current ? strdup(current) : NULL;
    selv_context *made = NULL;
    setenv(name, value, 1);
    const selv_status status = selv_context_create(options, &made);
    expect(!status == !!made);
    if (made && info) must(selv_context_query(made, info));
    must(selv_context_destroy(made));
    if (before) setenv(name, before, 1);
    if (!before) unsetenv(name);
    free(before);
    return status;
}

static void settings_choose(void) {
    selv_context_info info = SELV_INIT(selv_context_info);
    must(create_with("SELV_BACKEND", "StRiCt", NULL, &info));
    expect(!info.host_memory);
    must(create_with("SELV_BACKEND", "strict", &SELV_CONTEXT(.backend = "cpu"), &info));
    expect(info.host_memory);
    setenv("SELV_STRICT_DEVICES", "3", 1);
    must(create_with("SELV_DEVICE", "2", &SELV_CONTEXT(.backend = "strict"), &info));
    expect(info.device == 2);
    must(create_with("SELV_DEVICE", "2", &SELV_CONTEXT(.backend = "strict", .device = SELV_DEVICE_INDEX(0)),
                     &info));
    expect(info.device == 0);
    refused(create_with("SELV_DEVICE", "3", &SELV_CONTEXT(.backend = "strict"), NULL), SELV_ERR_UNAVAILABLE,
            "strict has 3");
    unsetenv("SELV_STRICT_DEVICES");
}

static void bad_settings_are_refused(void) {
    refused(create_with("SELV_BACKEND", "cdua", NULL, NULL), SELV_ERR_SETTING, "cpu, strict");
    refused(create_with("SELV_POOL", "maybe", NULL, NULL), SELV_ERR_SETTING, "the choices are auto, yes, no");
    refused(create_with("SELV_DEVICE", "1x", NULL, NULL), SELV_ERR_SETTING, "not a whole number");
    refused(create_with("SELV_DEVICE", "-1", NULL, NULL), SELV_ERR_SETTING, "not a whole number");
}

static void settings_take_the_usual_spellings(void) {
    static const struct {
        const char *text;
        size_t bytes;
    } sizes[] = {{"4096", 4096},          {"4096B", 4096},     {"2G", 2UL << 30},      {"2GB", 2UL << 30},
                 {" 2 gib\r", 2UL << 30}, {"1.5G", 3UL << 29}, {"512Mi", 512UL << 20}, {".5T", 1UL << 39}};
    static const char *const no_sizes[] = {"1,5G", "1.5", "2GG", "G", "-1G", "2iB", "1e9", "99999999T"};
    selv_device_info device;
    selv_context_info info;
    for (size_t n = 0; n < LENGTH(sizes); n++) {
        setenv("SELV_STRICT_MEMORY", sizes[n].text, 1);
        must(selv_device_query("strict", 0, &device));
        expect(device.memory == sizes[n].bytes);
    }
    for (size_t n = 0; n < LENGTH(no_sizes); n++) {
        setenv("SELV_STRICT_MEMORY", no_sizes[n], 1);
        refused(selv_device_query("strict", 0, &device), SELV_ERR_SETTING, "such as 512M, 1.5G or 2GiB");
    }
    unsetenv("SELV_STRICT_MEMORY");
    must(create_with("SELV_BACKEND", "\tstrict \r", NULL, &info));
    expect(strcmp(info.backend, "strict") == 0);
    for (const char *const *name = (const char *const[]){"SELV_DEVICE", "SELV_POOL", "SELV_CHECK_TIMEOUT",
                                                         "SELV_STRICT_MEMORY", "SELV_STRICT_DEVICES", NULL};
         *name; name++)
        must(create_with(*name, " Auto ", &SELV_CONTEXT(.backend = "strict"), NULL));
    must(create_with("SELV_CHECK_TIMEOUT", "3000m", NULL, NULL));
    refused(create_with("SELV_CHECK_TIMEOUT", "1G", NULL, NULL), SELV_ERR_SETTING, "such as 90s, 2.5m or 1h");
    refused(create_with("SELV_CHECK_TIMEOUT", "5M", NULL, NULL), SELV_ERR_SETTING, "not a time");
    refused(create_with("SELV_DEVICE", "0K", NULL, NULL), SELV_ERR_SETTING, "not a whole number");
}

static void missing_gpus_are_clear(void) {
    static const char *const names[] = {"cuda", "hip", "opencl"};
    bool any = false;
    for (size_t n = 0; n < LENGTH(names); n++) {
        int count = 0;
        const bool built = selv_device_count(names[n], &count) == SELV_OK;
        selv_device_info first = SELV_INIT(selv_device_info);
        if (count) must(selv_device_query(names[n], 0, &first));
        any |= *first.pci_id;
        if (!count)
            refused(create_with("SELV_BACKEND", names[n], NULL, NULL), SELV_ERR_UNAVAILABLE,
                    built ? "has no device on this node" : "configured without --with-");
    }
    selv_context_info info = SELV_INIT(selv_context_info);
    must(create_with("SELV_BACKEND", "", NULL, &info));
    expect(info.host_memory == !any);
}

static void events_order_streams(void) {
    selv_allocator *const pinned = selv_context_allocator(ctx, SELV_SPACE_PINNED);
    selv_stream *other = NULL;
    selv_event *written = NULL;
    int32_t *words = NULL;
    int complete = 0;
    must(selv_stream_create(ctx, &other));
    must(selv_event_create(ctx, &written));
    must(selv_event_test(written, &complete));
    expect(complete);
    must(selv_alloc(pinned, 2 * sizeof *words, &SELV_BLOCK(.zero = 1), NULL, (void **)&words));
    must(write_slowly(stream, selv_range_1d(1), words, 5, 200000));
    must(selv_event_record(written, stream));
    must(selv_stream_wait(other, written));
    must(look_for_other(other, selv_range_1d(1), words, 5, words + 1));
    must(selv_stream_synchronize(other));
    expect(words[0] == 5 && words[1] == 0);
    must(write_slowly(other, selv_range_1d(1), words, 6, 200000));
    must(selv_event_record(written, other));
    for (complete = 0; !complete;) must(selv_event_test(written, &complete));
    expect(words[0] == 6);
    must(write_slowly(other, selv_range_1d(1), words, 7, 200000));
    must(selv_event_record(written, other));
    must(selv_event_synchronize(written));
    expect(words[0] == 7);
    must(selv_free(pinned, words, NULL));
    must(selv_stream_destroy(other));
    must(selv_event_destroy(written));
}

static void native_streams_wrap(void) {
    selv_stream *wrapped = NULL;
    selv_array *visits = NULL;
    int32_t count = 0;
    must(selv_stream_wrap(ctx, selv_stream_native(stream), &wrapped));
    expect(selv_stream_native(wrapped) == selv_stream_native(stream));
    must(selv_array_create(ctx, &SELV_ARRAY(.record = &selv_i32_record, .extent = {1}), &visits));
    must(visit_1d(wrapped, selv_range_1d(1), visits));
    must(selv_stream_destroy(wrapped));
    must(selv_array_export(visits, NULL, &count, stream));
    expect(count == 1);
    must(selv_array_release(visits));
    if (!selv_stream_native(stream))
        refused(selv_stream_wrap(ctx, &count, &wrapped), SELV_ERR_UNAVAILABLE, "no native streams");
    refused(selv_stream_destroy(stream), SELV_ERR_ARGUMENT, "the context's own");
}

static void objects_outlive_their_context(void) {
    selv_context *brief = NULL;
    selv_stream *its = NULL;
    selv_allocator *pool = NULL;
    selv_array *visits = NULL;
    int32_t count = 0;
    must(selv_context_create(NULL, &brief));
    must(selv_stream_create(brief, &its));
    must(selv_allocator_create(brief, NULL, &pool));
    must(selv_array_create(brief, &SELV_ARRAY(.record = &selv_i32_record, .extent = {1}, .allocator = pool),
                           &visits));
    refused(visit_1d(stream, selv_range_1d(1), visits), SELV_ERR_ARGUMENT, "another context");
    must(selv_context_destroy(brief));
    must(selv_allocator_destroy(pool));
    must(visit_1d(its, selv_range_1d(1), visits));
    must(selv_array_export(visits, NULL, &count, its));
    expect(count == 1);
    must(selv_stream_destroy(its));
    must(selv_array_release(visits));
}

static void null_is_handled(void) {
    refused(selv_context_create(NULL, NULL), SELV_ERR_ARGUMENT, "selv_context_create: context is NULL");
    refused(selv_stream_synchronize(NULL), SELV_ERR_ARGUMENT, "stream is NULL");
    refused(selv_event_record(NULL, stream), SELV_ERR_ARGUMENT, "event is NULL");
    refused(selv_context_query(ctx, NULL), SELV_ERR_ARGUMENT, "info is NULL");
    expect(!selv_context_destroy(NULL) && !selv_stream_destroy(NULL) && !selv_event_destroy(NULL));
    expect(!selv_allocator_destroy(NULL) && !selv_array_release(NULL) && !selv_context_stream(NULL));
}

int main(void) {
    start();
    test(devices_are_listed, "devices are counted and described, without MPI");
    test(settings_choose, "options outrank settings, and letter case does not matter");
    test(bad_settings_are_refused, "a mistyped setting is an error that lists the choices");
    test(settings_take_the_usual_spellings,
         "settings take blanks, auto, and the usual units of a size or a time");
    test(missing_gpus_are_clear,
         "the default falls back to the CPU, and asking for a missing GPU is an error");
    test_if(has_pinned(), "it needs pinned memory", events_order_streams,
            "events order one stream after another, and the host after both");
    test(native_streams_wrap, "a native stream can be unwrapped and wrapped");
    test(objects_outlive_their_context,
         "a context, its allocator, stream and array are released in any order");
    test(null_is_handled, "NULL is an error that names the argument, and destroying it is not");
    return done();
}
