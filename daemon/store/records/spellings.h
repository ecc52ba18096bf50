/* Names that are not defined, and that the table's collation takes for a type that is. The two
 * would share rows, and not their definition. */
#pragma once

#include "daemon/store/records/rows.h"

/* The ways in which a row can be a type's. */
typedef enum { OWNED_AS_SERIAL, OWNED_AS_RULE, OWNED_AS_PERIOD, OWNINGS } owning;

/* It starts zeroed, and lasts as long as the job's rows once it has been asked. */
typedef struct {
    json_t *keys[OWNINGS];
    const db_rows *asked[OWNINGS];
} spelling_question;

/* Adds a serial or grade-code type that has no definition under this name. */
void spellings_want(store *store, spelling_question *question, definition_kind kind,
                    const char *type);
void spellings_ask(store *store, spelling_question *question); /* queued */

/* After the trip: the key of a defined type that one of them is taken for, or NULL. */
const char *spellings_taken_for(const spelling_question *question);
bool spellings_refuse(const char *name, const char *defined, fault *why); /* always false */

/* All of that, for one type, or for the types of counters that may or may not be defined. */
bool spellings_check(store *store, definition_kind kind, const char *type, fault *why);
bool spellings_check_rows(store *store, row_set **sets, size_t count, fault *why);
