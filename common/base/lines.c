#include "common/base/lines.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_BYTES = 1 << 20 };

/* Returns what is wrong, or NULL. */
static const char *read_text(const char *path, buffer *text) {
    FILE *file = fopen(path, "re");
    if (!file)
        return strerror(errno);

    char *bytes = buffer_extend(text, FILE_BYTES + 1);
    size_t size = fread(bytes, 1, FILE_BYTES + 1, file);
    buffer_cut(text, size);

    const char *problem = NULL;
    if (ferror(file))
        problem = strerror(errno);
    else if (size > FILE_BYTES)
        problem = "it is larger than 1 MB";
    else if (memchr(bytes, '\0', size))
        problem = "it is not UTF-8 text";

    fclose(file);
    return problem;
}

json_t *lines_read(const char *path, fault *why) {
    SCOPED_BUFFER text = {0};
    const char *problem = read_text(path, &text);
    if (problem) {
        fault_set(why, PKSEED_BAD_REQUEST, "cannot read %.300s: %s", path, problem);
        return NULL;
    }

    json_t *lines = json_array();
    const char *at = text_after_byte_order_mark(buffer_text(&text));

    while (*at) {
        size_t length = strcspn(at, "\r\n");
        json_array_append_new(lines, json_stringn_nocheck(at, length));
        at = text_after_line_end(at + length);
    }

    return lines;
}

char *lines_read_secret(const char *path, fault *why) {
    json_auto_t *lines = lines_read(path, why);
    if (!lines)
        return NULL;

    for (size_t i = 0; i < json_array_size(lines); i++) {
        const char *line = json_string_value(json_array_get(lines, i));
        if (*line)
            return duplicate(line);
    }

    fault_set(why, PKSEED_BAD_REQUEST, "%.300s is empty", path);
    return NULL;
}

bool lines_visit(const char *path, bool (*take)(void *context, char *line, fault *why),
                 void *context, fault *why) {
    json_auto_t *lines = lines_read(path, why);
    if (!lines)
        return false;

    for (size_t i = 0; i < json_array_size(lines); i++) {
        SCOPED_BUFFER line = {0};
        buffer_add_text(&line, json_string_value(json_array_get(lines, i)));

        fault problem;
        if (!take(context, line.data, &problem))
            return fail(why, PKSEED_BAD_REQUEST, "%.300s, line %zu: %.200s", path, i + 1,
                        problem.message);
    }

    return true;
}
