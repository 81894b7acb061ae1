/* What every compilation at run time starts with: a stand-in for the C library. */
#ifndef SELVI_BACKEND_PRELUDE_H
#define SELVI_BACKEND_PRELUDE_H

#include "backend/compiler.h"
#include "base/host.h"

/* The text that is compiled, and the files that it may include. */
typedef struct selvi_source {
    selvi_text main;
    selv_file_ *files;
} selvi_source;

/* Writes the prelude, and leaves `main` open for the rest. The source is to be freed even if this fails. */
selv_status selvi_source_begin(const selvi_compiler *compiler, const selv_file_ *files, selvi_source *source);

void selvi_source_free(selvi_source *source);

#endif
