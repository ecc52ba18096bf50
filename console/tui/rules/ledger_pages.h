/* Reading on through an audit that has more numbers than one reply, while it is on screen. */
#pragma once

#include "console/tui/widgets/source.h"

enum { LEDGER_ROWS_MAX = 200000 };

/* Starts zeroed. */
typedef struct {
    json_t *request;
    json_t *summary;  /* its reply `by_counter` */
    json_t *counters; /* that are yet to be read */
    int64_t after;    /* in the first of those */
    json_t *rows;
    source asking;
    bool is_outdated; /* the request under way is for an earlier audit */
    bool is_reading;
    fault problem;
} ledger_pages;

/* NULL stops it. */
void ledger_pages_start(ledger_pages *self, const json_t *request);
void ledger_pages_advance(ledger_pages *self); /* on every draw */
