/* For tests that look inside the library. */
#ifndef T_SUPPORT_CAPABLE_H
#define T_SUPPORT_CAPABLE_H

#include "backend/capabilities.h"
#include "backend/registry.h"
#include "tap.h"

/* Registers a back end with capabilities that a program could not give it. */
static inline void register_with(const selv_backend *table, const selvi_capabilities *can) {
    const selv_backend *kept = NULL;
    must(selv_backend_register(table));
    must(selvi_backend_find(table->name, "the test", SELV_ERR_ARGUMENT, &kept));
    ((selv_backend *)kept)->capabilities_ = can;
}

#endif
