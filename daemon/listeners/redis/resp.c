#include "daemon/listeners/redis/resp.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

enum { LENGTH_DIGITS = 9 };

typedef struct {
    const char *at, *end;
    const char *problem;
} cursor;

static bool broken(cursor *in, const char *problem) {
    in->problem = problem;
    return false;
}

/* False with no problem means that more must come. */
static inline bool read_length(cursor *in, char mark, size_t *length) {
    if (in->at == in->end)
        return false;
    if (*in->at != mark)
        return broken(in, "expected '$' before each word");

    const char *first = in->at + 1, *at = first;
    for (*length = 0; at < in->end && *at >= '0' && *at <= '9' && at - first < LENGTH_DIGITS; at++)
        *length = *length * 10 + (size_t)(*at - '0');
    if (in->end - at < 2)
        return false;

    in->at = at + 2;
    return (at > first && at[0] == '\r' && at[1] == '\n') || broken(in, "invalid length");
}

static bool read_array(cursor *in, resp_command *command) {
    const char *start = in->at;
    if (!read_length(in, '*', &command->count))
        return false;
    if (command->count > RESP_WORDS)
        return broken(in, "a command has at most 128 words");

    for (resp_word *word = command->words; word < command->words + command->count; word++) {
        if (!read_length(in, '$', &word->size))
            return false;
        if ((size_t)(in->at - start) + word->size > REQUEST_BYTES)
            return broken(in, "a command has at most 256 KB");
        if ((size_t)(in->end - in->at) < word->size + 2)
            return false;

        word->text = in->at;
        in->at += word->size + 2;
        if (in->at[-2] != '\r' || in->at[-1] != '\n')
            return broken(in, "a word is longer than its length");
    }
    return true;
}

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r';
}

/* Within quotes, a backslash keeps the next character. */
static bool read_word(cursor *line, char **out) {
    int quote = *line->at == '"' || *line->at == '\'' ? *line->at++ : '\0';
    for (; line->at < line->end && (quote ? *line->at != quote : !is_blank(*line->at));
         line->at++) {
        line->at += quote && *line->at == '\\' && line->at + 1 < line->end;
        *(*out)++ = *line->at;
    }
    return !quote || (line->at++ < line->end && (line->at == line->end || is_blank(*line->at)));
}

static bool read_inline(cursor *in, resp_command *command) {
    size_t size = (size_t)(in->end - in->at);
    cursor line = {in->at, memchr(in->at, '\n', MIN(size, RESP_INLINE_BYTES)), NULL};
    if (!line.end)
        return size >= RESP_INLINE_BYTES && broken(in, "too big inline request");

    char *out = command->unquoted;
    for (command->count = 0; line.at < line.end;) {
        if (is_blank(*line.at)) {
            line.at++;
            continue;
        }

        const char *start = out;
        if (command->count == RESP_WORDS)
            return broken(in, "a command has at most 128 words");
        if (!read_word(&line, &out))
            return broken(in, "unbalanced quotes in request");
        command->words[command->count++] = (resp_word){start, (size_t)(out - start)};
    }

    /* A web page can have a browser post its body here. */
    in->at = line.end + 1;
    return command->count == 0 ||
           !(resp_is(command->words[0], "post") || resp_is(command->words[0], "host:")) ||
           broken(in, "this is the Redis port, and not HTTP");
}

resp_outcome resp_read(const char *bytes, size_t size, resp_command *command, size_t *used,
                       const char **problem) {
    cursor in = {bytes, bytes + size, NULL};
    if (size > 0 && (*bytes == '*' ? read_array : read_inline)(&in, command)) {
        *used = (size_t)(in.at - bytes);
        return RESP_WHOLE;
    }

    *problem = in.problem;
    return in.problem ? RESP_BROKEN : RESP_PARTIAL;
}

bool resp_is(resp_word word, const char *name) {
    size_t i = 0;
    while (i < word.size && name[i] &&
           (word.text[i] >= 'A' && word.text[i] <= 'Z' ? word.text[i] | ' ' : word.text[i]) ==
               name[i])
        i++;
    return i == word.size && !name[i];
}

void resp_add_number(buffer *out, char mark, int64_t number) {
    char text[24], *end = text + sizeof text, *first = end - 2;
    first[0] = '\r';
    first[1] = '\n';

    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--first = '-';

    *--first = mark;
    buffer_add(out, first, (size_t)(end - first));
}

void resp_add_bytes(buffer *out, const char *bytes, size_t size) {
    resp_add_number(out, '$', (int64_t)size);
    buffer_add(out, bytes, size);
    buffer_add(out, "\r\n", 2);
}

void resp_add_text(buffer *out, const char *text) {
    resp_add_bytes(out, text, strlen(text));
}

void resp_add_null(buffer *out, int version) {
    buffer_add_text(out, version == 3 ? "_\r\n" : "$-1\r\n");
}

void resp_add_error(buffer *out, const char *code, const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);

    buffer_add(out, "-", 1);
    for (; *code; code++)
        *buffer_extend(out, 1) = (char)toupper(*code);
    buffer_add(out, " ", 1);
    text_add_visible(out, message);
    buffer_add(out, "\r\n", 2);
}
