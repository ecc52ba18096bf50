/* Redis's protocol: reading commands, and writing replies. */
#pragma once

#include "common/protocol/protocol.h"

enum { RESP_WORDS = 128, RESP_INLINE_BYTES = 16 * 1024 };

typedef struct {
    const char *text; /* not terminated */
    size_t size;
} resp_word;

typedef struct {
    size_t count;
    resp_word words[RESP_WORDS];
    char unquoted[RESP_INLINE_BYTES]; /* the words of an inline command */
} resp_command;

typedef enum { RESP_WHOLE, RESP_PARTIAL, RESP_BROKEN } resp_outcome;

/* Reads one command, which may have no words, and sets `*used`. What is broken cannot be read past.
 */
resp_outcome resp_read(const char *bytes, size_t size, resp_command *command, size_t *used,
                       const char **problem);

bool resp_is(resp_word word, const char *name); /* in any letter case */

void resp_add_number(buffer *out, char mark, int64_t number); /* ':', or '*' or '%' before items */
void resp_add_map(buffer *out, int version, int64_t pairs);   /* before its keys and values */
void resp_add_bytes(buffer *out, const char *bytes, size_t size);
void resp_add_text(buffer *out, const char *text);
void resp_add_null(buffer *out, int version);

/* The message cannot break its line, whatever it quotes. */
void resp_add_error(buffer *out, const char *code, const char *format, ...) PRINTF_LIKE(3);
