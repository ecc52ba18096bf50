#include "daemon/settings_file.h"

#include "common/base/lines.h"
#include "daemon/runtime/files.h"
#include "daemon/settings_table.h"

#include <glib.h>
#include <ini.h>
#include <string.h>
#include <strings.h>

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, __VA_ARGS__)

enum { CONFIG_LINE = 190 }; /* inih would cut a longer one silently */

typedef struct {
    settings *all;
    fault why;
    const json_t *lines;
    size_t line;
} config_reader;

/* Text that was pasted off a web page has them. */
static void replace_no_break_spaces(char *line) {
    char *at = strstr(line, NO_BREAK_SPACE);
    while (at) {
        memset(at, ' ', strlen(NO_BREAK_SPACE));
        at = strstr(at, NO_BREAK_SPACE);
    }
}

/* After a value, inih takes only ';' to start a comment. */
static void replace_comment_marks(char *line) {
    for (char *at = line; *at; at++)
        if ((at[0] == ' ' || at[0] == '\t') && at[1] == '#')
            at[1] = ';';
}

static char *next_line(char *out, int size, void *context) {
    config_reader *reader = context;
    const char *line = json_string_value(json_array_get(reader->lines, reader->line));
    if (!line || reader->why.status)
        return NULL;
    reader->line++;

    /* Indentation is dropped, because inih would read it as continuing the line before. */
    line += strspn(line, " \t");

    bool is_comment = *line == '#' || *line == ';';
    if (strlen(line) > CONFIG_LINE && !is_comment) {
        fault_set(&reader->why, PKSEED_BAD_REQUEST, "it is longer than %d bytes", CONFIG_LINE);
        line = "";
    }

    text_copy(out, (size_t)size, line);
    replace_no_break_spaces(out);
    replace_comment_marks(out);

    return out;
}

static bool is_quoted(const char *value) {
    size_t length = strlen(value);
    if (length < 2 || value[length - 1] != value[0])
        return false;

    return value[0] == '"' || value[0] == '\'';
}

static bool apply_key(settings *all, const char *section, const char *name, const char *value,
                      fault *why) {
    if (*section && strcasecmp(section, "pkseedd") != 0)
        return BAD("unknown section [%.40s]; the only one is [pkseedd]", section);

    const setting *which = setting_find(name);
    if (!which && strcasestr(name, "password"))
        return BAD("unknown setting '%.40s'; use password_file", name);
    if (!which)
        return BAD("unknown setting '%.40s'", name);

    if (!is_quoted(value))
        return setting_apply(all, which, value, why);

    g_autofree char *unquoted = g_strndup(value + 1, strlen(value) - 2);
    return setting_apply(all, which, unquoted, why);
}

static int on_key(void *context, const char *section, const char *name, const char *value) {
    config_reader *reader = context;
    return apply_key(reader->all, section, name, value, &reader->why);
}

bool settings_read_file(settings *all, const char *path, fault *why) {
    if (!files_check_protected(path, why))
        return false;

    json_auto_t *lines = lines_read(path, why);
    if (!lines)
        return false;

    config_reader reader = {.all = all, .lines = lines};
    int bad_line = ini_parse_stream(next_line, &reader, on_key, &reader);

    /* inih reads on past a line that it cannot parse, so that may come before our own refusal. */
    if (reader.why.status && (bad_line == 0 || (size_t)bad_line == reader.line))
        return BAD("%.200s, line %zu: %.300s", path, reader.line, reader.why.message);
    if (bad_line != 0)
        return BAD("%.200s, line %d: write NAME = VALUE", path, bad_line);

    return true;
}
