#include "backend/tokens.h"

#include <string.h>

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_in_name(char c) {
    return is_digit(c) || c == '_' || c == '$' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c & 0x80;
}

/* Passes white space and comments, and notes whether a line has ended. */
static const char *skip_space(const char *at, bool *new_line) {
    for (;; at++) {
        if (at[0] == '/' && at[1] == '/') {
            while (at[1] && (at[1] != '\n' || *at == '\\')) at++;
        } else if (at[0] == '/' && at[1] == '*') {
            const char *const end = strstr(at + 2, "*/");
            at = end ? end + 1 : at + strlen(at) - 1;
        } else if (at[0] == '\\' && at[1] == '\n') {
            at++;
        } else if (*at && strchr(" \t\n\r\f\v", *at)) {
            *new_line |= *at == '\n';
        } else {
            return at;
        }
    }
}

/* An apostrophe in the text of an #error has no partner. */
static const char *end_of_literal(const char *start) {
    const char *at = start + 1;
    while (*at && *at != *start && *at != '\n') at += *at == '\\' && at[1] ? 2 : 1;
    return *at == *start ? at + 1 : at;
}

static const char *end_of(const char *start, selvi_token_kind kind) {
    const char *at = start;
    if (kind == SELVI_LITERAL) return end_of_literal(start);
    if (kind == SELVI_MARK) return start + 1;
    while (is_in_name(*at) || (kind == SELVI_NUMBER && *at == '.')) at++;
    return at;
}

static selvi_token_kind kind_of(char first) {
    if (!first) return SELVI_END;
    if (first == '"' || first == '\'') return SELVI_LITERAL;
    return is_digit(first) ? SELVI_NUMBER : is_in_name(first) ? SELVI_NAME : SELVI_MARK;
}

static selvi_token token_after(const selvi_token *last) {
    selvi_token next = {.line = last->line, .first = last->kind == SELVI_END};
    next.start = skip_space(last->start + last->length, &next.first);
    next.kind = kind_of(*next.start);
    next.length = (int)(end_of(next.start, next.kind) - next.start);
    next.directive = next.first ? *next.start == '#' : last->directive && next.kind;
    for (const char *at = last->start; at < next.start; at++) next.line += *at == '\n';
    return next;
}

selv_status selvi_tokens_read(const char *text, selvi_token **tokens) {
    SELVI_LIST(selvi_token) all = {0};
    selvi_token token = {.start = text, .line = 1};
    selv_status status = SELVI_PUSH(&all, token);
    do {
        token = token_after(&token);
        if (!status) status = SELVI_PUSH(&all, token);
    } while (!status && token.kind);
    if (status) free(all.at);
    if (!status) *tokens = all.at;
    return status;
}

bool selvi_token_is(const selvi_token *token, const char *text) {
    return *token->start == *text && strncmp(token->start, text, (size_t)token->length) == 0 &&
           !text[token->length];
}

bool selvi_token_is_one_of(const selvi_token *token, const char *marks) {
    return token->kind == SELVI_MARK && strchr(marks, *token->start);
}

void selvi_token_write(FILE *out, const selvi_token *token) {
    const char *const gap = token[-1].start + token[-1].length + token[-1].skipped;
    fwrite(gap, 1, (size_t)(token->start - gap), out);
    if (token->prefix) fputs(token->prefix, out);
    if (token->replacement)
        fputs(token->replacement, out);
    else
        fwrite(token->start, 1, (size_t)token->length, out);
}

selvi_token *selvi_token_closing(selvi_token *opening) {
    const char open = *opening->start, close = strchr("()[]{}", open)[1];
    selvi_token *it = opening;
    for (int depth = 0; it->kind; it++) {
        if (it->kind == SELVI_MARK && !(depth += (*it->start == open) - (*it->start == close))) break;
    }
    return it;
}
