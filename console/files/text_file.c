#include "console/files/text_file.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>

enum { FILE_BYTES = 256 << 20 };

static bool read_bytes(const char *path, buffer *bytes, buffer *problem) {
    FILE *file = fopen(path, "re");
    if (!file) {
        buffer_add_text(problem, strerror(errno));
        return false;
    }

    while (bytes->length <= FILE_BYTES && !feof(file) && !ferror(file)) {
        char block[65536];
        size_t size = fread(block, 1, sizeof block, file);
        buffer_add(bytes, block, size);
    }

    bool whole = false;
    if (ferror(file))
        buffer_add_text(problem, strerror(errno));
    else if (bytes->length > FILE_BYTES)
        buffer_add_text(problem, "larger than 256 MB: split it");
    else
        whole = true;

    fclose(file);
    return whole;
}

char *text_file_read(const char *path, const char *encoding, buffer *problem) {
    SCOPED_BUFFER bytes = {0};
    if (!read_bytes(path, &bytes, problem))
        return NULL;

    size_t size = bytes.length;
    g_autoptr(GError) error = NULL;
    char *text;
    if (encoding)
        text = g_convert(buffer_text(&bytes), (gssize)size, "UTF-8", encoding, NULL, &size, &error);
    else
        text = g_memdup2(buffer_text(&bytes), size + 1);

    if (error) {
        buffer_printf(problem, "it cannot be read with this --encoding: %s", error->message);
        return NULL;
    }

    /* A NUL in the text is most often a sign of UTF-16. */
    if (!text || strlen(text) != size) {
        buffer_add_text(problem, NOT_UTF8);
        g_free(text);
        return NULL;
    }

    return text;
}
