/* Kernels that are compiled at run time: a variant for each set of layouts and constants. */
#ifndef SELVI_COMPUTE_VARIANT_H
#define SELVI_COMPUTE_VARIANT_H

#include "backend/prelude.h"
#include "compute/launch.h"

/* All of these take a call that has been checked. */

/* Whether the call runs a variant, and not an instance that was compiled with the program. */
bool selvi_variant_is_needed(const selv_call_ *call);

/* Whether the call needs a variant that its context lacks. */
selv_status selvi_variant_missing(const selv_call_ *call, bool *missing);

/* The same on every rank that would compile the same. */
selv_status selvi_variant_fingerprint(const selv_call_ *call, uint64_t *hash);

/* Compiles the variant, or finds it on disk, and loads it. The caller frees the binary's bytes. */
selv_status selvi_variant_compile(const selv_call_ *call, selvi_binary *binary);
selv_status selvi_variant_load(const selv_call_ *call, selvi_binary binary);

/* Compiles and loads it if need be. Leaves `*functions` alone if the compiled-in kernel serves. */
selv_status selvi_variant_get(const selv_call_ *call, void *const **functions);

/* Keeps a failed compilation's log, which it takes over. */
void selvi_variants_keep_log(selv_context *context, char *log);

/* What an array's view has as constants in a variant, for selv_view_known_(). */
void selvi_variant_constants(const selv_array *array, int32_t constants[2]);

/* The source is to be freed even if this fails. */
selv_status selvi_source_write(const selv_call_ *call, selvi_source *source);

#endif
