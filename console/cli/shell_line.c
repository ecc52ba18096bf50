#include "console/cli/shell_line.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define SPECIAL_IN_DOUBLE_QUOTES "$`\"\\"

static bool escapes(char quote, const char *at) {
    if (*at != '\\' || quote == '\'')
        return false;

    return !quote || strchr(SPECIAL_IN_DOUBLE_QUOTES, at[1]);
}

static void finish_word(shell_line *line) {
    g_ptr_array_add(line->words, g_strdup(line->last->str));
    g_string_truncate(line->last, 0);
}

shell_line shell_line_read(const char *text, size_t length) {
    shell_line line = {g_ptr_array_new_with_free_func(g_free), g_string_new(""), 0};
    bool in_word = false;

    for (const char *at = text; at < text + length; at++) {
        bool is_blank = !line.quote && g_ascii_isspace(*at);

        if (is_blank) {
            if (in_word)
                finish_word(&line);
        } else if (escapes(line.quote, at)) {
            at++;
            if (at < text + length)
                g_string_append_c(line.last, *at);
        } else if (*at == line.quote) {
            line.quote = 0;
        } else if (!line.quote && strchr("'\"", *at)) {
            line.quote = *at;
        } else {
            g_string_append_c(line.last, *at);
        }

        in_word = !is_blank;
    }

    return line;
}

void shell_line_free(shell_line *line) {
    g_ptr_array_unref(line->words);
    g_string_free(line->last, true);
}

static bool is_plain(char letter) {
    return (unsigned char)letter > 127 || g_ascii_isalnum(letter) || strchr("-_./+%", letter);
}

void shell_line_print_literal(const shell_line *line, const char *text) {
    char quote = line->quote;

    for (const char *at = text; *at; at++) {
        bool needs_no_quotes = (quote == '\'' && *at == '\'') || (quote == '"' && *at == '!');
        bool needs_backslash = quote == '"' && strchr(SPECIAL_IN_DOUBLE_QUOTES, *at);

        if (needs_no_quotes)
            printf("%c\\%c%c", quote, *at, quote);
        else if (needs_backslash || (!quote && !is_plain(*at)))
            printf("\\%c", *at);
        else
            putchar(*at);
    }

    /* The shell closes the quote, except after text that seems to have done so. */
    if (quote && *text && text[strlen(text) - 1] == quote)
        putchar(quote);
}
