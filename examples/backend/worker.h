#ifndef EXAMPLES_WORKER_H
#define EXAMPLES_WORKER_H

#include <selvage/base.h>

/* Adds the back end "worker": a device with its own heap, whose work a thread of its own does. */
selv_status worker_register(void);

#endif
