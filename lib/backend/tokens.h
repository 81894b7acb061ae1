/* Cuts C source into tokens, as far as a translation needs that. */
#ifndef SELVI_BACKEND_TOKENS_H
#define SELVI_BACKEND_TOKENS_H

#include "base/host.h"

typedef enum selvi_token_kind {
    SELVI_END,
    SELVI_NAME,
    SELVI_NUMBER,
    SELVI_LITERAL,
    SELVI_MARK
} selvi_token_kind;

/* A mark is one character. Comments and white space lie between the tokens. */
typedef struct selvi_token {
    selvi_token_kind kind;
    const char *start;
    int length, line;
    bool first;     /* of its line, where a backslash joins two lines */
    bool directive; /* its line starts with # */
    /* For the translation: what is written before it, and in its place. Either may be NULL. */
    const char *prefix, *replacement;
    int skipped; /* the characters behind it that are left out */
} selvi_token;

/* The list starts and ends with a SELVI_END. Release it with free(). */
selv_status selvi_tokens_read(const char *text, selvi_token **tokens);

bool selvi_token_is(const selvi_token *token, const char *text);

bool selvi_token_is_one_of(const selvi_token *token, const char *marks);

/* Writes what lies before the token, and then the token as the translation has marked it. */
void selvi_token_write(FILE *out, const selvi_token *token);

/* The bracket that closes one, or the last SELVI_END. */
selvi_token *selvi_token_closing(selvi_token *opening);

#endif
