#include "daemon/listeners/redis/resp.h"

#include <ctype.h>
#include <glib.h>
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

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_line_end(const char *at) {
    return at[0] == '\r' && at[1] == '\n';
}

/* False with no problem means that more must come. */
static inline bool read_length(cursor *in, char mark, size_t *length) {
    if (in->at == in->end)
        return false;
    if (*in->at != mark)
        return broken(in, "expected '$' before each word");

    const char *first = in->at + 1;
    const char *at = first;
    size_t number = 0;
    while (at < in->end && is_digit(*at) && at - first < LENGTH_DIGITS) {
        number = number * 10 + (size_t)(*at - '0');
        at++;
    }

    if (in->end - at < 2)
        return false;
    if (at == first || !is_line_end(at))
        return broken(in, "invalid length");

    *length = number;
    in->at = at + 2;
    return true;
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
        if (!is_line_end(in->at + word->size))
            return broken(in, "a word is longer than its length");

        word->text = in->at;
        in->at += word->size + 2;
    }

    return true;
}

static bool is_blank(char byte) {
    switch (byte) {
    case ' ':
    case '\t':
    case '\r':
        return true;
    default:
        return false;
    }
}

static bool at_word_end(const cursor *line) {
    return line->at == line->end || is_blank(*line->at);
}

static void copy_byte(cursor *line, char **out) {
    **out = *line->at;
    (*out)++;
    line->at++;
}

static bool is_hex_escape(const cursor *line) {
    if (line->end - line->at < 3 || *line->at != 'x')
        return false;

    return g_ascii_isxdigit(line->at[1]) && g_ascii_isxdigit(line->at[2]);
}

/* What follows a backslash. */
static char read_escape(cursor *line) {
    static const char letters[] = "nrtba";
    static const char meanings[] = "\n\r\t\b\a";
    const char *at = line->at;

    if (is_hex_escape(line)) {
        line->at += 3;
        return (char)(g_ascii_xdigit_value(at[1]) * 16 + g_ascii_xdigit_value(at[2]));
    }

    line->at++;
    const char *known = memchr(letters, *at, sizeof letters - 1);
    if (known)
        return meanings[known - letters];

    return *at;
}

/* Within single quotes, only a quote is escaped. */
static bool at_escape(const cursor *line, char quote) {
    if (*line->at != '\\' || line->at + 1 == line->end)
        return false;

    return quote == '"' || line->at[1] == quote;
}

static bool read_quoted_word(cursor *line, char **out) {
    char quote = *line->at;
    line->at++;

    while (line->at < line->end && *line->at != quote) {
        if (at_escape(line, quote)) {
            line->at++;
            **out = read_escape(line);
            (*out)++;
        } else {
            copy_byte(line, out);
        }
    }

    if (line->at == line->end)
        return false;

    line->at++;
    return at_word_end(line);
}

/* Copies it to `*out`, and moves that on. False if its quotes are unbalanced. */
static bool read_word(cursor *line, char **out) {
    if (*line->at == '"' || *line->at == '\'')
        return read_quoted_word(line, out);

    while (!at_word_end(line))
        copy_byte(line, out);

    return true;
}

/* A web page can have a browser connect here, and put commands in what it sends: in the body of an
 * HTTP request, or amid the bytes of a handshake. Neither gets past its first line. */
static bool looks_like_http(const resp_command *command) {
    if (command->count == 0)
        return false;
    if (resp_is(command->words[0], "post") || resp_is(command->words[0], "host:"))
        return true;

    return command->count == 3 && resp_is(command->words[2], "http/1.1");
}

static bool looks_binary(const cursor *line) {
    for (const char *at = line->at; at < line->end; at++)
        if (g_ascii_iscntrl(*at) && !is_blank(*at))
            return true;

    return false;
}

static bool read_inline(cursor *in, resp_command *command) {
    size_t size = (size_t)(in->end - in->at);
    cursor line = {.at = in->at, .end = memchr(in->at, '\n', MIN(size, RESP_INLINE_BYTES))};
    if (!line.end && size >= RESP_INLINE_BYTES)
        return broken(in, "too big inline request");
    if (!line.end)
        return false;

    if (looks_binary(&line))
        return broken(in, "an inline command is text, and this port has no TLS");

    char *out = command->unquoted;
    command->count = 0;
    while (line.at < line.end) {
        if (is_blank(*line.at)) {
            line.at++;
            continue;
        }

        if (command->count == RESP_WORDS)
            return broken(in, "a command has at most 128 words");

        const char *start = out;
        if (!read_word(&line, &out))
            return broken(in, "unbalanced quotes in request");

        command->words[command->count] = (resp_word){start, (size_t)(out - start)};
        command->count++;
    }

    if (looks_like_http(command))
        return broken(in, "this is the Redis port, and not HTTP");

    in->at = line.end + 1;
    return true;
}

static bool read_command(cursor *in, resp_command *command) {
    if (in->at == in->end)
        return false;
    if (*in->at == '*')
        return read_array(in, command);

    return read_inline(in, command);
}

resp_outcome resp_read(const char *bytes, size_t size, resp_command *command, size_t *used,
                       const char **problem) {
    cursor in = {.at = bytes, .end = bytes + size};
    if (read_command(&in, command)) {
        *used = (size_t)(in.at - bytes);
        return RESP_WHOLE;
    }

    *problem = in.problem;
    return in.problem ? RESP_BROKEN : RESP_PARTIAL;
}

static int lower_case(char byte) {
    if (byte >= 'A' && byte <= 'Z')
        return byte - 'A' + 'a';

    return byte;
}

bool resp_is(resp_word word, const char *name) {
    for (size_t i = 0; i < word.size; i++)
        if (name[i] == '\0' || lower_case(word.text[i]) != name[i])
            return false;

    return name[word.size] == '\0';
}

/* It is written from its end, which is much faster than printf. */
void resp_add_number(buffer *out, char mark, int64_t number) {
    char text[24];
    char *end = text + sizeof text;
    char *first = end - 2;
    first[0] = '\r';
    first[1] = '\n';

    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        first--;
        *first = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);

    if (number < 0) {
        first--;
        *first = '-';
    }

    first--;
    *first = mark;
    buffer_add(out, first, (size_t)(end - first));
}

void resp_add_map(buffer *out, int version, int64_t pairs) {
    if (version == 3)
        resp_add_number(out, '%', pairs);
    else
        resp_add_number(out, '*', 2 * pairs);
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
    for (const char *at = code; *at; at++) {
        char capital = (char)toupper(*at);
        buffer_add(out, &capital, 1);
    }

    buffer_add(out, " ", 1);
    text_add_visible(out, message);
    buffer_add(out, "\r\n", 2);
}
