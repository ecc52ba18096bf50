/* Small text files that people write by hand: keys, tokens, passwords. */
#pragma once

#include "common/base/text.h"

/* The file's lines as a JSON array, without a byte order mark or line ends. */
json_t *lines_read(const char *path, fault *why);

/* The first line that is not empty, to be freed. The message never quotes the file. */
char *lines_read_secret(const char *path, fault *why);

/* Has `take` read each line, which it may change. Its refusal comes back with the file and line. */
bool lines_visit(const char *path, bool (*take)(void *context, char *line, fault *why),
                 void *context, fault *why);
