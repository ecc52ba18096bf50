/* What commands print: replies, complaints and progress. */
#pragma once

#include "console/base/invocation.h"

void complain(const char *format, ...) PRINTF_LIKE(1);
void print_json(const json_t *reply);

/* As people read it: values one a line, rows as a table, and the rest as name: value. */
void print_reply(const invocation *call, const json_t *reply);

/* The rest print on a terminal only. */

void print_progress(const char *doing, size_t done, size_t total);
void print_import_progress(bool dry_run, size_t done, size_t total);
void print_count(const char *doing, size_t done, bool last); /* with no known end */

/* Shows how long one request has taken. 0 takes that away again. */
void print_waiting(int seconds);
