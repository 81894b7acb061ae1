/* Prefetch, advice and policies. A span is part of a live managed block, and is widened to whole pages. */
#ifndef SELVI_MEMORY_HINTS_H
#define SELVI_MEMORY_HINTS_H

#include "backend/device.h"

selv_status selvi_policy_check(unsigned policy, selv_space space, bool container);
selv_status selvi_policy_apply(selv_stream *stream, selv_span block, unsigned policy);

selv_status selvi_prefetch(selv_stream *stream, selv_span span, int location);
/* For a span that is known to be good: to the stream's own device. */
selv_status selvi_prefetch_here(selv_stream *stream, selv_span span);
selv_status selvi_advise(selvi_device *device, selv_span span, selv_advice advice, int location);
selv_status selvi_hints_query(selvi_device *device, selv_span span, selv_hints *hints);

#endif
