/* Small text files that people write by hand: keys, tokens, passwords. */
#pragma once

#include "common/base/text.h"

/* The file's lines as a JSON array, without a byte order mark or line ends. */
json_t *lines_read(const char *path, fault *why);

/* The first line that is not empty, to be freed. The message never quotes the file. */
char *lines_read_secret(const char *path, fault *why);
