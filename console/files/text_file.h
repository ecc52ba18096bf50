/* A whole file of text, in whatever encoding a spreadsheet saved it. */
#pragma once

#include "common/base/text.h"

#define NOT_UTF8 \
    "not UTF-8 text: save it as CSV in UTF-8, or give --encoding, such as GBK or UTF-16"

/* The path `-` stands for standard input. */
bool text_file_is_input(const char *path);
const char *text_file_name(const char *path); /* for messages */

/* Converts it to UTF-8, unless `encoding` is NULL. The text is to be freed with g_free. Returns
 * NULL with the reason added to `problem`. */
char *text_file_read(const char *path, const char *encoding, buffer *problem);
