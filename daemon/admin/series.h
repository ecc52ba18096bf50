/* One counter of a gapless type, as voiding and auditing see it. */
#pragma once

#include "daemon/admin/task.h"

typedef struct {
    char row[NAME_SIZE], key[NAME_SIZE];
    int64_t value;
} series;

/* The stored definition of the request's type, if that is gapless. */
json_t *series_definition(task *task, serial_type *type);
bool series_find(task *task, const char *period, const char *scope, series *found);

bool entry_is_earlier(const ledger_entry *entry);
void entry_print(const ledger_entry *entry, int64_t number, char value[PKSEED_VALUE_SIZE]);
