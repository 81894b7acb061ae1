/* Fails the Nth host allocation or back-end call, and counts the host's live blocks. Link with
 * WRAP_ALLOCATIONS. */
#ifndef T_SUPPORT_FAULTY_H
#define T_SUPPORT_FAULTY_H

#include <selvage/backend.h>

typedef enum fault { NO_FAULT, ALLOCATION_FAULT, OPERATION_FAULT } fault;

/* Counts from 1; 0 plants none. */
void plant_fault(long calls_from_now);

/* Withdraws one that has not struck, and remembers one that has. */
void stop_faults(void);

/* Also withdraws one that has not struck. */
fault fault_that_struck(void);

/* A table that passes its calls on to `inner`. Each new one replaces the last. */
selv_backend faulty_backend(const char *name, const selv_backend *inner);

long live_host_blocks(void);

#endif
