/* Linked into a program, this gives it the example back end. */
#include "../../examples/backend/worker.h"

#include <stdlib.h>

__attribute__((constructor)) static void add_worker(void) {
    if (worker_register() != SELV_OK) abort();
}
