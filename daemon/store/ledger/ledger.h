/* pk_ledger: what each keyed request was given, written in the transaction that reserved it. */
#pragma once

#include "daemon/store/records/rows.h"

/* No request's key has a control character, so these can begin the keys of our own entries. */
#define EARLIER_KEY "\t"             /* all that a counter gave before it became gapless */
#define SKIPPED_KEY EARLIER_KEY "\t" /* likewise no document's; the reason is in its terms */
#define MISSING_KEY "\v"             /* a number that was missing until it was voided */

#define LEDGER_COLUMNS \
    "space, request_key, arguments, counter, first_number, last_number, prefix, suffix, width," \
    " issued_ms, expires_ms, day, style, reference"

typedef struct {
    const char *space;
    const char *key;     /* keys are a space's own */
    const char *terms;   /* as key_terms_print gives them; "" for an EARLIER_KEY entry */
    const char *counter; /* the store_key of its row */
    int64_t first;
    int64_t last;
    const char *prefix;
    const char *suffix;
    int width;
    int64_t issued_ms;  /* 0 is unknown: it was lost, and has been restored */
    int64_t expires_ms; /* 0 never expires, which is what makes it gapless */
    int day;            /* the document's */
    shape_style style;
    const char *reference; /* of the range that it came from, or NULL */
    bool voided;           /* some number of it; known only when it is found by its key */
} ledger_entry;

/* Where a type's keys are, or one scope's. */
void ledger_space(definition_kind kind, name type, name scope, char space[COUNTER_ID_SIZE]);
void ledger_shape(const ledger_entry *entry, const scramble_key *key, shape *out);

int ledger_day(const ledger_entry *entry, const char *zone); /* its document's, or NO_DAY */

/* The key as its request had it, without the mark of a superseded one. */
void ledger_plain_key(const ledger_entry *entry, char key[NAME_SIZE]);

/* Entries by space and key. It starts zeroed, and does not own them. */
typedef struct {
    struct ledger_slot *slots;
} ledger_index;

const ledger_entry *ledger_index_find(const ledger_index *index, const char *space,
                                      const char *key);
void ledger_index_add(ledger_index *index, const ledger_entry *entry);
void ledger_index_free(ledger_index *index);

/* Looks up the entries with these spaces and keys. NULL if there is nothing to ask. */
const db_rows *ledger_ask(store *store, ledger_entry *const *wanted, size_t count);
void ledger_take(store *store, const db_rows *asked, ledger_index *index);

/* The entry with this key, or with this number of a counter; or NULL. */
const ledger_entry *ledger_read_key(store *store, const char *space, const char *key);
const ledger_entry *ledger_read_number(store *store, const char *counter, int64_t number);

/* The same for each of a list of spaces, or of counters. */
const ledger_entry **ledger_read_key_in_each(store *store, const json_t *spaces, const char *key);
const ledger_entry **ledger_read_number_in_each(store *store, const json_t *counters,
                                                int64_t number);

/* An entry for numbers from before the ledger. */
ledger_entry *ledger_earlier_entry(store *store, name type, const char *row, int64_t first,
                                   int64_t last, int64_t now_ms);

/* A gapless counter's entries that end above `after`, in order. */
size_t ledger_read_above(store *store, const char *counter, int64_t after, int64_t most,
                         ledger_entry **entries);

/* The gapless entries of the type's counters whose keys follow this one's, in order. */
size_t ledger_read_following(store *store, name type, const char *counter, int64_t most,
                             ledger_entry **entries);

/* Those that have any of the numbers from `first` to `last`. */
size_t ledger_read_within(store *store, const char *counter, int64_t first, int64_t last,
                          ledger_entry **entries);

/* The entries that had this one's key before it. */
size_t ledger_read_superseded(store *store, const ledger_entry *entry, ledger_entry **entries);

/* Whether a retry of its key gets another number, or an earlier one of that key is not void. */
bool ledger_key_has_other_number(store *store, const ledger_entry *entry);

/* For each of these entries' numbers, the first gapless entry here that shares one, or NULL. */
void ledger_find_overlaps(store *store, ledger_entry *const *entries, size_t count,
                          const ledger_entry **found);

/* Queues the question for these columns of them. */
const db_rows *ledger_ask_above(store *store, const char *columns, const char *counter,
                                int64_t after, int64_t most);

/* The counters, or the spaces, that have entries and begin with `prefix`. */
json_t *ledger_counters(store *store, const char *prefix);
json_t *ledger_spaces(store *store, const char *prefix);

/* Where the gapless entries of a counter end, for one whose row has been pruned. */
int64_t ledger_last_number(store *store, const char *counter);
