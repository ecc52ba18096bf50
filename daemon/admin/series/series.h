/* A serial type and its counters, as tasks see them. All of it lasts as long as the task runs. */
#pragma once

#include "daemon/admin/task.h"
#include "daemon/store/ledger/ledger_sums.h"

#include "common/model/serial/history.h"

typedef struct series {
    subject named;
    const json_t *own; /* its record of KIND_SERIES, or NULL */
    timeline line;
    serial_type type;            /* as it is today */
    const numbering *numberings; /* as history_numberings gives them */
    size_t numbering_count;
} series;

typedef enum { SERIES_ANY, SERIES_DEFINED, SERIES_GAPLESS } series_need;

/* The request's type, or NULL if it is not of that sort. */
series *series_load(task *task, series_need need);

/* Of that type and scope, with this record. NULL if the definitions are damaged. */
series *series_make(task *task, subject named, const json_t *own);

/* The same type's series of another scope. */
const series *series_of_scope(task *task, const series *any, name scope);

/* Where a series' own record is. */
void series_key(const series *series, char key[NAME_SIZE]);

/* Writes it, and has its type's definition say that there are such. */
void series_write_own(task *task, const series *series, const json_t *own);

/* Its rows that have been used. */
size_t series_rows(task *task, const series *series, seed_row **rows);

bool series_today(task *task, const series *series, int *day);
bool series_read_day(task *task, const series *series, const char *name, const char *text,
                     int *day);

/* Refuses the request's `scope` if the type has never had a place for one, or none under `unique:
 * scope`. */
bool series_check_scope(task *task, const series *series);

/* Where a scope's keys are. */
const char *series_space(task *task, const series *series, name scope, bool per_scope);

/* Not yet read. Its `spec.serial` has its floor as `start`. NULL if its name is too long. */
row_set *series_counter(task *task, const series *series, const char *period, name scope);

/* For a row named TYPE or TYPE#..., which may be another serial type's or a code type's. The series
 * must be gapless. */
bool series_owns_row(task *task, const series *series, const char *row);

/* As people know it, without the mark of an exact scope. */
const char *series_scope_shown(task *task, const series *series, const char *scope);

/* As its values have it; "" for none. */
const char *series_printed_scope(task *task, const series *series);

/* A printed value, and its scope as it was given beside it, or NULL. */
typedef struct {
    const char *value;
    const char *given_scope;

    value_reading reading;
    name scope;
    const series *series; /* of that scope */
    const serial_type *stage;
} series_value;

/* Reads values as their series print them now, or refuses one. */
bool series_read(task *task, const series *series, series_value *values, size_t count);

/* A number that has been reserved. */
typedef struct {
    series_value read;
    row_set *counter;
    const ledger_entry *entry; /* NULL if the ledger has none */
} series_number;

/* Under any numbering that the type has had. Refuses with not_found. */
bool series_find(task *task, const series *series, const char *value, series_number *found);

/* The first number of the request's key, in the request's scope. Refuses with not_found. */
bool series_find_key(task *task, const series *series, series_number *found);

/* An entry for numbers that no request was given. It still needs a key and terms. */
ledger_entry *series_new_entry(task *task, const series *series, const char *counter,
                               const series_value *read);

/* A `check`: takes what this daemon has cached of the type, for the task to return first. */
void series_give_up_caches(const issuer *issuer, task *task, name type, name scope);

bool entry_is_earlier(const ledger_entry *entry);
void entry_print(const series *series, const ledger_entry *entry, int64_t number,
                 char value[PKSEED_VALUE_SIZE]);

/* `value`, `state`, and the rest that the audit shows of a number that is not void. */
json_t *entry_to_json(task *task, const series *series, const ledger_entry *entry, int64_t number);
