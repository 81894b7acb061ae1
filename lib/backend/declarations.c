#include "backend/declarations.h"

#include <string.h>

/* The next token of the same depth that is not in a directive. */
static selvi_token *after(selvi_token *it) {
    if (selvi_token_is_one_of(it, "([{")) it = selvi_token_closing(it);
    if (it->kind) it++;
    while (it->directive) it++;
    return it;
}

bool selvi_declaration_next(selvi_declaration *it) {
    selvi_token *at = it->last + 1;
    while (at->directive) at++;
    *it = (selvi_declaration){.first = at};
    for (const selvi_token *before = at; at->kind; before = at, at = after(at)) {
        const bool brace = selvi_token_is_one_of(at, "{") && !it->head_end;
        const bool body = brace && selvi_token_is_one_of(before, "(");
        if (!it->head_end && (body || selvi_token_is_one_of(at, "="))) it->head_end = at;
        if (body) at = selvi_token_closing(at);
        /* The last of these is the start of an extern "C". */
        if (body || selvi_token_is_one_of(at, ";}") || (brace && before->kind == SELVI_LITERAL)) break;
    }
    it->last = at;
    if (!it->head_end) it->head_end = at;
    return at->kind;
}

static bool is_in_capitals(const selvi_token *it) {
    return strspn(it->start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") >= (size_t)it->length &&
           !selvi_token_is(it, "FILE");
}

static bool is_the_compilers(const selvi_token *it) {
    return *it->start == '_' || selvi_token_is(it, "typedef") || selvi_token_is(it, "template") ||
           selvi_token_is(it, "using") || selvi_token_is(it, "namespace") || selvi_token_is(it, "constexpr");
}

selvi_token *selvi_host_function(const selvi_declaration *it) {
    selvi_token *at = it->first, *name = NULL;
    for (; at->kind == SELVI_NAME || selvi_token_is_one_of(at, "*"); name = at, at = after(at)) {
        if (is_in_capitals(at) || is_the_compilers(at) || selvi_token_is(at, "inline")) return NULL;
    }
    return name && name != it->first && name->kind == SELVI_NAME && selvi_token_is_one_of(at, "(") &&
                   !selvi_token_is_one_of(at + 1, "*")
               ? name
               : NULL;
}

static bool starts_tag(const selvi_token *it) {
    return selvi_token_is(it, "struct") || selvi_token_is(it, "union") || selvi_token_is(it, "enum");
}

selvi_token *selvi_next_variable(const selvi_declaration *it, selvi_token *name) {
    bool in_value = false;
    for (selvi_token *before = name ? name : it->first, *at = after(before); at < it->last;
         before = at, at = after(at)) {
        if (is_the_compilers(before) && !in_value) return NULL;
        if (selvi_token_is_one_of(at, "=,")) in_value = selvi_token_is_one_of(at, "=");
        if (!in_value && (selvi_token_is_one_of(at, "(") || (!name && selvi_token_is_one_of(at, ","))))
            return NULL;
        if (!in_value && at->kind == SELVI_NAME && !starts_tag(before) &&
            selvi_token_is_one_of(after(at), "=,;["))
            return at;
    }
    return NULL;
}

bool selvi_is_mutable(const selvi_declaration *it) {
    const selvi_token *const name = selvi_next_variable(it, NULL);
    bool constant = false;
    for (selvi_token *at = it->first; name && at < name; at = after(at))
        constant = selvi_token_is(at, "const") || (constant && !selvi_token_is_one_of(at, "*"));
    return name && !constant;
}
