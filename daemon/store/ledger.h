/* pk_ledger: what each keyed request was given, written in the transaction that reserved it. */
#pragma once

#include "daemon/store/reserve.h"

/* No request's key has a control character, so these can begin the keys of our own entries. */
#define EARLIER_KEY "\t" /* all that a counter gave before it became gapless */
#define MISSING_KEY "\v" /* a number that was missing until it was voided */

#define LEDGER_COLUMNS \
    "space, request_key, arguments, counter, first_number, last_number, prefix, suffix, width," \
    " issued_ms, expires_ms"

/* Keys are a type's own. */
void ledger_space(definition_kind kind, const char *type_key, char space[COUNTER_ID_SIZE]);

/* The entries that have these orders' keys; NULL if none has a key. */
const db_rows *ledger_find(store *on, const reservation *asked);

/* True if the key was used before, in the ledger or by an order ahead of this one. The order then
 * has the same values, or a refusal. */
bool ledger_replay(const reservation *asked, const db_rows *known, order *item);
void ledger_record(store *on, const reservation *asked);

/* Deletes the oldest of the expired keys. */
void ledger_expire(db *sql, int64_t now_ms);
