/* What SELV_LAYOUT says of the arrays whose layout is left to the library. */
#ifndef SELVI_CONTEXT_LAYOUTS_H
#define SELVI_CONTEXT_LAYOUTS_H

#include "base/host.h"

#include <selvage/layout.h>

typedef struct selvi_layout_rule {
    const char *name; /* "" for all arrays that no other rule names */
    selv_layout layout;
    atomic_bool used;
} selvi_layout_rule;

typedef struct selvi_layouts {
    char *text; /* that the names point into */
    selvi_layout_rule *at;
    size_t count;
} selvi_layouts;

/* `layouts` comes zeroed, and is to be finished even if this fails. */
selv_status selvi_layouts_read(selvi_layouts *layouts);
void selvi_layouts_finish(selvi_layouts *layouts);

/* The layout that SELV_LAYOUT_AUTO stands for in an array of this name. */
selv_layout selvi_layouts_choose(const selvi_layouts *layouts, const char *name);

/* As SELV_LAYOUT spells it. */
const char *selvi_layout_name(selv_layout layout);

#endif
