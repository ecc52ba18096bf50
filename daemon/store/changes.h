/* pk_log: who changed what, and when. */
#pragma once

#include "daemon/store/store.h"

#include "common/protocol/arguments.h"

typedef struct {
    int64_t at_ms;
    int64_t revision;
    const char *who;
    const char *action;
    const char *subject;
    const json_t *before; /* may be NULL */
    const json_t *after;  /* likewise */
} change_record;

void changes_record(store *store, const change_record *change); /* queued */
json_t *changes_list(store *store, const list_arguments *page);
