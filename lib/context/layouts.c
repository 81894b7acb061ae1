#include "context/layouts.h"

#include "base/settings.h"

#include <string.h>
#include <strings.h>

const char *selvi_layout_name(selv_layout layout) {
    static const char *const names[] = {"", "aos", "soa", "aosoa", "strided", "auto"};
    return names[layout];
}

static char *trimmed(char *text) {
    size_t length = 0;
    text += selvi_trim(text, &length) - text;
    text[length] = 0;
    return text;
}

static selvi_layout_rule *rule_for(const selvi_layouts *layouts, const char *name) {
    for (size_t n = 0; n < layouts->count; n++) {
        if (strcasecmp(layouts->at[n].name, name) == 0) return &layouts->at[n];
    }
    return NULL;
}

static selv_status add_rule(selvi_layouts *layouts, char *entry) {
    char *const colon = strchr(entry, ':');
    if (colon) *colon = 0;
    const char *const word = trimmed(colon ? colon + 1 : entry);
    const char *const name = colon && strcmp(trimmed(entry), "*") != 0 ? trimmed(entry) : "";
    selv_layout layout = SELV_LAYOUT_AUTO;
    while (layout && (layout == SELV_STRIDED || strcasecmp(word, selvi_layout_name(layout)) != 0)) layout--;
    if (!layout)
        return SELVI_FAIL(
            SELV_ERR_SETTING,
            "SELV_LAYOUT has \"%s\" in the place of aos, soa, aosoa or auto; write it like aos, or like "
            "atoms:aos,lattice:soa",
            word);
    const selvi_layout_rule *const earlier = rule_for(layouts, name);
    if (earlier && earlier->layout != layout)
        return SELVI_FAIL(SELV_ERR_SETTING, "SELV_LAYOUT gives both %s and %s for %s",
                          selvi_layout_name(earlier->layout), selvi_layout_name(layout),
                          *name ? name : "all arrays");
    if (!earlier) layouts->at[layouts->count++] = (selvi_layout_rule){name, layout, false};
    return SELV_OK;
}

selv_status selvi_layouts_read(selvi_layouts *layouts) {
    const char *const given = getenv("SELV_LAYOUT");
    if (!given) return SELV_OK;
    if (!(layouts->text = selvi_strdup(given)) || SELVI_NEW(layouts->at, strlen(given) / 2 + 1))
        return SELV_ERR_MEMORY;
    selv_status status = SELV_OK;
    for (char *rest = layouts->text, *entry = NULL; !status && (entry = strsep(&rest, ",;"));) {
        if (*trimmed(entry)) status = add_rule(layouts, entry);
    }
    return status;
}

void selvi_layouts_finish(selvi_layouts *layouts) {
    free(layouts->text);
    free(layouts->at);
}

/* SoA is the one layout that is never much slower than the others, on a GPU or on a CPU. */
selv_layout selvi_layouts_choose(const selvi_layouts *layouts, const char *name) {
    selvi_layout_rule *const own = rule_for(layouts, name), *const rule = own ? own : rule_for(layouts, "");
    if (rule) rule->used = true;
    return rule && rule->layout != SELV_LAYOUT_AUTO ? rule->layout : SELV_SOA;
}
