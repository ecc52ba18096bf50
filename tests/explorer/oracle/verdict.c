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
    [KNOWN_MOVED_KEY] = "moved_key",
    [KNOWN_NAMED_LIKE_A_ROW] = "named_like_a_row",
    [KNOWN_PRUNED_ROW_REMADE] = "pruned_row_remade",
    [KNOWN_SCRAMBLED_REPLAY] = "scrambled_replay",
    [KNOWN_TORN_SPELLING] = "torn_spelling",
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

    bool turns_on_names = text_equal(kind, "repeat") || text_equal(kind, "key") ||
                          text_equal(kind, "closed") || text_equal(kind, "audit");
    if (turns_on_names && history_has_torn_spelling()) {
        known_met[KNOWN_TORN_SPELLING] = true;
        if (fault_sought)
            record(known_names[KNOWN_TORN_SPELLING], format, values);
    } else {
        record(kind, format, values);
    }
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
