/* Capturing a stream's work in the vendor's graph. Without a GPU compiler both calls fail. */
#ifndef T_SUPPORT_GRAPH_H
#define T_SUPPORT_GRAPH_H

#include <selvage.h>

SELV_EXTERN_C_ selv_status graph_begin(selv_stream *on);

/* Ends the capture, counts the graph's nodes, launches it, and waits. */
SELV_EXTERN_C_ selv_status graph_replay(selv_stream *on, int times, size_t *nodes);

#endif
