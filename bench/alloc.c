/* Times the pool beside the vendor's allocators, and measures how much it reserves for a recorded run. */
#include "alloc.h"

#include <string.h>

static const char usage[] = "usage: alloc [--trace FILE]\n"
                            "  FILE is CSV with the columns lower, upper and size\n";

int main(int argc, char **argv) {
    const bool trace = argc == 3 && strcmp(argv[1], "--trace") == 0,
               help = argc == 2 && strcmp(argv[1], "--help") == 0;
    if (argc > 1 && !trace) {
        fputs(usage, help ? stdout : stderr);
        return help ? 0 : 2;
    }
    selv_context *context = NULL;
    selv_context_info info = SELV_INIT(selv_context_info);
    selv_device_info device = SELV_INIT(selv_device_info);
    check(selv_context_create(NULL, &context));
    check(selv_context_query(context, &info));
    check(selv_device_query(info.backend, info.device, &device));
    printf("backend %s (%s)\n", info.backend, device.name);
    const bool good = !trace || replay_trace(context, argv[2]);
    if (!trace) time_pairs(context, &info);
    if (!trace && info.managed_hints && selv_stream_native(selv_context_stream(context)))
        time_prefetch(context);
    check(selv_context_destroy(context));
    return good ? 0 : 1;
}
