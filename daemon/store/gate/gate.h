/* The gate: the one way in which a task moves a counter or records a value.
 *
 * A task gives its reason, and says what it wants. The reason selects a row of gate_policies, and
 * the gate makes every check that the row asks for, writes whatever must go with the change, and
 * notes it in the high-water marks once it is committed. Each function that returns false has set
 * `why`. In a dry run, all is checked and nothing is committed. */
#pragma once

#include "daemon/store/changes.h"
#include "daemon/store/gate/policy.h"
#include "daemon/store/ledger/ledger.h"
#include "daemon/store/ledger/voids.h"
#include "daemon/store/names/cells.h"
#include "daemon/store/records/seeds.h"
#include "daemon/store/records/tables.h"
#include "daemon/store/trees/register.h"

typedef struct {
    store *store;
    gate_reason reason;
    bool dry_run;
    creation_policy creation;
    int64_t now_ms;
    fault *why;

    bool is_open;
    store_state state; /* as it began */
    int64_t created;   /* counters, and claims by hand */
    buffer moved;      /* row sets */
} gate;

/* gate.c */

/* Begins a transaction. One that is never committed is rolled back when the job ends. */
bool gate_begin(gate *gate);
void gate_free(gate *gate);

/* False if the store has failed. `change` is for the log, and may be NULL. */
bool gate_commit(gate *gate, const change_record *change);

/* Resolves them, and records the new ones if the gate is open. */
bool gate_name(gate *gate, name_question *questions, size_t count);

/* Refuses a type that is retired, if the reason is one that issues. */
bool gate_check_type(gate *gate, name type);

/* Refuses a scope that is retired, or that has not been added where it must be. A name without text
 * is passed over. */
bool gate_check_scopes(gate *gate, const name *scopes, size_t count, bool must_be_added);

/* Has every daemon drop all that it has cached. */
void gate_drop_caches(gate *gate);

/* owners.c */

/* Gives rows that were named from outside their own spellings and their definitions. New names are
 * recorded. Locking does this too. */
bool gate_resolve(gate *gate, row_set **sets, size_t count);

/* counters.c. The sets of one call are of one table. */

/* Reads and locks them. A counter that is found rewound is flagged, and that is committed, so lock
 * before writing anything. */
bool gate_lock(gate *gate, row_set **sets, size_t count);

/* Raises each to its `target`, and locks it first if need be. Afterwards `value` is what it was,
 * `target` what it is, and `moving` whether its row was written. */
bool gate_raise(gate *gate, row_set **sets, size_t count);

/* Keeps the registers of these counters from giving any code up to their targets. */
void gate_hide_codes(gate *gate, row_set **sets, size_t count);

/* Starts a locked counter again. */
bool gate_reset(gate *gate, row_set *set);

/* Moves every counter of both tables on, for a recovery. Returns how many pk_seed has. */
int64_t gate_skip_all(gate *gate, int64_t margin);

/* Rows whose periods are closed for good. They no longer count against max_counters. */
void gate_prune(gate *gate, const seed_row *rows, size_t count);

/* Locks a type's rows and steps their versions. A reservation that comes after must then see the
 * new definition, and nothing that was cached before can be returned. */
void gate_touch(gate *gate, definition_kind kind, name type, unsigned which);

/* records.c */

/* A key that exists is a DB_RACE. A gapless number that has an entry already is refused. */
bool gate_record(gate *gate, ledger_entry *entry);

/* Enters all that these counters have given as earlier numbers, for a type that becomes gapless. */
void gate_record_earlier(gate *gate, name type, const seed_row *rows, size_t count);

/* For a type that becomes ordered: notes each counter's latest date, from the ledger. */
void gate_fill_latest(gate *gate, name type, const char *zone);

/* The same for these counters alone. */
void gate_fill_latest_of(gate *gate, const seed_row *rows, size_t count, const char *zone);

/* Has a locked gapless counter go on after `last`, and enters the numbers between as skipped. */
bool gate_skip(gate *gate, row_set *set, const char *space, int64_t last, const char *reason);

/* Codes that no counter covers, as the object's keys. `*added` is how many were new. */
bool gate_claim(gate *gate, const code_tree *tree, json_t *codes, int64_t *added);

void gate_register(gate *gate, db_writing how, const tree_record *codes, size_t count);
bool gate_register_if_new(gate *gate, const tree_record *codes, size_t count); /* all, or none */

/* Enters claims in the register that their type has gained. Each is [tree's key, plain code]. */
void gate_register_claims(gate *gate, const json_t *claims, const rule *grades);

void gate_raise_floors(gate *gate, const reuse_floor *floors, size_t count);

/* Covers the code and its subtree. What was retired apart from it stays so. */
void gate_set_retired(gate *gate, const code_tree *tree, const grade_code *top, bool retired);

/* While a tree is being copied in, its top is a retired row, labelled with where it comes from.
 * NULL ends that. */
void gate_set_copy_source(gate *gate, const code_tree *tree, const char *source);

/* Deletes the oldest of the keys that have expired. It needs no transaction. */
void gate_expire_keys(store *store, int64_t now_ms);

/* corrections.c */

/* Gapless numbers of one counter. */
typedef struct {
    name type, scope;
    const serial_type *definition;
    row_set *counter; /* which need not be read yet */
    number_run run;
} correction;

/* `*changed` is how many were not so already. A number that has no entry gets one like `blank`,
 * without a key. */
bool gate_void(gate *gate, const correction *numbers, const ledger_entry *blank, const char *reason,
               const char *who, int64_t *changed);
bool gate_unvoid(gate *gate, const correction *numbers, int64_t *changed);

/* Records a lost entry of a locked counter, in place of the `replaced` ones. */
bool gate_restore(gate *gate, const serial_type *definition, ledger_entry *entry,
                  const ledger_entry *const *replaced, size_t count);

/* merge.c */

/* Adds an export's rows of a table of records, whose names are resolved. `tried` says that they
 * have passed a dry run since anything was issued. Returns how many were new, or -1. */
int gate_merge_rows(gate *gate, const table *table, const json_t *rows, bool tried);

/* The same for records of a scope that has come back, which stand in place of those here. */
int gate_replace_rows(gate *gate, const table *table, const json_t *rows);

/* erasure.c */

/* Deletes its ledger, keys, reasons and labels. */
void gate_erase(gate *gate, const holding *held);

/* Takes those out of an entry that tenants_log_page has given. */
void gate_erase_logged(gate *gate, const json_t *entry);

/* put_back.c */

/* Writes the names, definitions and claims that this daemon remembers and a frozen store lacks, in
 * transactions of its own. Counters follow when the freeze ends, since they go by all of these. */
void gate_put_back(store *store, const store_state *state);
