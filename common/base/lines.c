#include "common/base/lines.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_BYTES = 1 << 20 };

json_t *lines_read(const char *path, fault *why) {
    SCOPED_BUFFER text = {0};
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(buffer_extend(&text, FILE_BYTES + 1), 1, FILE_BYTES + 1, file) : 0;
    const char *problem = !file || ferror(file)           ? strerror(errno)
                          : size > FILE_BYTES             ? "it is larger than 1 MB"
                          : memchr(text.data, '\0', size) ? "it is not UTF-8 text"
                                                          : NULL;

    if (file)
        fclose(file);
    if (problem) {
        fault_set(why, PKSEED_BAD_REQUEST, "cannot read %.300s: %s", path, problem);
        return NULL;
    }

    buffer_cut(&text, size);
    json_t *lines = json_array();
    const char *at = buffer_text(&text);

    for (at += text_starts(at, BYTE_ORDER_MARK) ? 3 : 0; *at;) {
        size_t length = strcspn(at, "\r\n");
        json_array_append_new(lines, json_stringn_nocheck(at, length));
        at += length;
        at += text_starts(at, "\r\n") ? 2 : *at != '\0';
    }
    return lines;
}

char *lines_read_secret(const char *path, fault *why) {
    json_auto_t *lines = lines_read(path, why);
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (json_string_length(json_array_get(lines, i)) > 0)
            return duplicate(json_string_value(json_array_get(lines, i)));
    if (lines)
        fault_set(why, PKSEED_BAD_REQUEST, "%.300s is empty", path);
    return NULL;
}

bool lines_visit(const char *path, bool (*take)(void *context, char *line, fault *why),
                 void *context, fault *why) {
    json_auto_t *lines = lines_read(path, why);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        SCOPED_BUFFER line = {0};
        fault problem;
        buffer_add_text(&line, json_string_value(json_array_get(lines, i)));
        if (!take(context, line.data, &problem))
            return fail(why, PKSEED_BAD_REQUEST, "%.300s, line %zu: %.200s", path, i + 1,
                        problem.message);
    }
    return lines != NULL;
}
