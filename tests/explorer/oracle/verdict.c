/* The first violation of a history, and the known faults that it has met. */
#include "tests/explorer/oracle/book.h"

#include <stdio.h>
#include <string.h>

const char *const known_names[KNOWN_FAULTS] = {
    [KNOWN_FAILOVER] = "failover",
    [KNOWN_LOST_SECRET] = "lost_secret",
    [KNOWN_LOST_KEY] = "lost_key",
    [KNOWN_SNOWFLAKES_AHEAD] = "snowflakes_ahead",
    [KNOWN_MARGIN_IMPORT] = "margin_import",
    [KNOWN_MARGIN_CONTINUE] = "margin_continue",
    [KNOWN_MARGIN_ZONE] = "margin_zone",
    [KNOWN_MARGIN_EXPORT] = "margin_export",
    [KNOWN_MARGIN_DEFINITION] = "margin_definition",
    [KNOWN_MARGIN_RAISE] = "margin_raise",
    [KNOWN_REOPENED] = "reopened",
    [KNOWN_LOST_DEFINITION] = "lost_definition",
    [KNOWN_LOST_CLAIM] = "lost_claim",
};

const char *fault_sought;
verdict history_verdict;
bool known_met[KNOWN_FAULTS];

void verdict_reset(void) {
    history_verdict = (verdict){0};
    memset(known_met, 0, sizeof known_met);
}

static void record(const char *kind, const char *format, va_list values) {
    if (history_verdict.kind || (fault_sought && !text_equal(kind, fault_sought)))
        return;

    history_verdict.kind = kind;
    vsnprintf(history_verdict.message, sizeof history_verdict.message, format, values);
    sim_trace("VIOLATION %s: %s", kind, history_verdict.message);
}

void violation(const char *kind, const char *format, ...) {
    va_list values;
    va_start(values, format);
    record(kind, format, values);
    va_end(values);
}

void known_violation(known_fault which, const char *format, ...) {
    known_met[which] = true;
    if (!fault_sought)
        return;

    va_list values;
    va_start(values, format);
    record(known_names[which], format, values);
    va_end(values);
}
