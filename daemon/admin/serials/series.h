/* A serial type and its counters, as tasks see them. All of it lasts as long as the task runs. */
#pragma once

#include "daemon/admin/task.h"
#include "daemon/store/records/tallies.h"

typedef struct series {
    const char *name;
    char key[NAME_SIZE];
    json_t *stored; /* NULL if it is not defined */
    serial_type type;
    numbering numberings[1 + EARLIER_MAX]; /* the present one first */
    size_t numbering_count;
} series;

typedef enum { SERIES_ANY, SERIES_DEFINED, SERIES_GAPLESS } series_need;

/* The request's type, or NULL if it is not of that sort. */
series *series_load(task *task, series_need need);

/* Refuses a `scope` that the type has never had a place for, or none under `unique: scope`. */
bool series_check_scope(task *task, const series *series, const char *scope);

/* Where a scope's keys are. */
const char *series_space(task *task, const series *series, const char *scope, bool per_scope);

/* Not yet read. NULL if its name is too long. */
row_set *series_counter(task *task, const series *series, const char *period, const char *scope);

/* The name that the ledger knows a counter by, once it has been read. */
const char *series_counter_key(task *task, const row_set *set);

/* Reads a value as the type prints it now, or refuses it. */
bool series_read(task *task, const series *series, const char *value, const char *scope,
                 value_reading *reading);

/* A number that has been reserved. */
typedef struct {
    value_reading reading;
    const char *counter;
    const ledger_entry *entry; /* NULL if the ledger has none */
} series_number;

/* Under any numbering that the type has had. Refuses with not_found. */
bool series_find(task *task, const series *series, const char *value, const char *scope,
                 series_number *found);

/* An entry for numbers that no request was given. It still needs a key and terms. */
ledger_entry *series_new_entry(task *task, const series *series, const char *counter,
                               const value_reading *reading);

/* A `check`: takes what this daemon has cached of the type, for the task to hand back first. */
void series_give_up_caches(const issuer *issuer, task *task, const char *type, const char *scope);

bool entry_is_earlier(const ledger_entry *entry);
void entry_print(const series *series, const ledger_entry *entry, int64_t number,
                 char value[PKSEED_VALUE_SIZE]);
int entry_day(const series *series, const ledger_entry *entry);

/* `value`, `state`, and the rest that the audit shows of a number that is not void. */
json_t *entry_to_json(const series *series, const ledger_entry *entry, int64_t number);
