#include "console/files/text_file.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "console/files/workbook.h"

enum { FILE_BYTES = 256 << 20 };

bool text_file_is_input(const char *path) {
    return text_equal(path, "-");
}

const char *text_file_name(const char *path) {
    if (text_file_is_input(path))
        return "standard input";

    return path;
}

static FILE *open_input(buffer *problem) {
    if (isatty(STDIN_FILENO)) {
        buffer_add_text(problem, "it is a terminal: pipe the list in, or name a file");
        return NULL;
    }
    if (feof(stdin)) {
        buffer_add_text(problem, "it can be read only once, and '-' is given twice");
        return NULL;
    }

    return stdin;
}

static FILE *open_file(const char *path, buffer *problem) {
    if (text_file_is_input(path))
        return open_input(problem);

    FILE *file = fopen(path, "re");
    if (!file)
        buffer_add_text(problem, strerror(errno));

    return file;
}

static bool read_bytes(const char *path, buffer *bytes, buffer *problem) {
    FILE *file = open_file(path, problem);
    if (!file)
        return false;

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

    if (file != stdin)
        fclose(file);

    return whole;
}

char *text_file_read(const char *path, const char *encoding, buffer *problem) {
    SCOPED_BUFFER bytes = {0};
    if (!read_bytes(path, &bytes, problem))
        return NULL;

    const char *workbook = workbook_kind(buffer_text(&bytes), bytes.length);
    if (workbook) {
        buffer_printf(
            problem,
            "this is %s, not text: open it, save the sheet with the list as CSV in UTF-8, "
            "and give that file",
            workbook);
        return NULL;
    }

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
