/* Times the pool beside the vendor's allocators, and measures how much it reserves for a recorded run. */
#include "alloc.h"
#include "options.h"

static const char usage[] =
    "usage: alloc [--trace FILE]\n"
    "  FILE has the line id,lower,upper,size and then four whole numbers for each buffer\n";

int main(int argc, char **argv) {
    static const struct option options[] = {{"trace", required_argument, NULL, 't'}, STANDARD_OPTIONS};
    const char *trace = NULL;
    while (next_option(argc, argv, options, 0, usage) != -1) trace = optarg;
    selv_context *context = NULL;
    selv_context_info info = SELV_INIT(selv_context_info);
    selv_device_info device = SELV_INIT(selv_device_info);
    check(selv_context_create(NULL, &context));
    check(selv_context_query(context, &info));
    check(selv_device_query(info.backend, info.device, &device));
    printf("backend %s (%s)\n", info.backend, device.name);
    const bool good = !trace || replay_trace(context, trace);
    if (!trace) time_pairs(context, &info);
    if (!trace) measure_large_blocks(context);
    if (!trace && info.managed_hints && selv_stream_native(selv_context_stream(context)))
        time_prefetch(context);
    check(selv_context_destroy(context));
    return good ? 0 : 1;
}
