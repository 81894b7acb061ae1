/* Turns the C of a file of kernels into OpenCL C. */
#ifndef SELVI_BACKEND_OPENCL_SOURCE_H
#define SELVI_BACKEND_OPENCL_SOURCE_H

#include "backend/tokens.h"

#include <selvage/kernel.h>

/* Writes one text, with the files put in where they are included. Its lines keep their origins for the log.
 */
selv_status selvi_opencl_translate(FILE *out, const char *source, const selv_file_ *files);

/* Writes a driver's log of such a text, with each line number as that of the file it has come from. */
void selvi_opencl_write_log(FILE *out, const char *log, const char *text);

/* Marks the tokens that OpenCL would misread or refuse. `kernel` is the name of the one that is wanted, or
 * NULL. */
void selvi_opencl_mend(selvi_token *tokens, const selvi_token *kernel);

/* Writes the macros that free OpenCL's names for the program, and give C's mathematics C's types. */
void selvi_opencl_write_names(FILE *out);

#endif
