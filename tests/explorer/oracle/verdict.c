/* The first violation of a history. */
#include "tests/explorer/oracle/book.h"

#include <stdio.h>

verdict history_verdict;

void verdict_reset(void) {
    history_verdict = (verdict){0};
}

void violation(const char *kind, const char *format, ...) {
    if (history_verdict.kind)
        return;

    va_list values;
    va_start(values, format);
    vsnprintf(history_verdict.message, sizeof history_verdict.message, format, values);
    va_end(values);

    history_verdict.kind = kind;
    sim_trace("VIOLATION %s: %s", kind, history_verdict.message);
}
