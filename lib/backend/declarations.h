/* Finds what a file of kernels declares for the host alone. Macros are not expanded, so one in capitals is
 * taken to stand for something that the device needs. */
#ifndef SELVI_BACKEND_DECLARATIONS_H
#define SELVI_BACKEND_DECLARATIONS_H

#include "backend/tokens.h"

/* One at file scope. It may have directives within it. */
typedef struct selvi_declaration {
    selvi_token *first, *last;
    selvi_token *head_end; /* its first initialiser's `=`, the `{` of its body, or `last` */
} selvi_declaration;

/* Steps to the next, from one whose `last` is the start of the tokens. False at their end. */
bool selvi_declaration_next(selvi_declaration *it);

/* The name of the function that it declares, if nothing marks that for the device; else NULL. */
selvi_token *selvi_host_function(const selvi_declaration *it);

/* The name of its next variable after `name`, which starts as NULL. NULL if there is none. */
selvi_token *selvi_next_variable(const selvi_declaration *it, selvi_token *name);

/* Whether it declares variables that are not const. A device would see only their first values. */
bool selvi_is_mutable(const selvi_declaration *it);

#define SELVI_MUTABLE_VARIABLE \
    "a kernel cannot see a variable of the host's: make it const, or pass it as an argument"

#endif
