/* pk_definition: serial types, rules and layouts, and broadcasts that every daemon must see. */
#pragma once

#include "daemon/store/meta.h"

#include "common/model/counter_name.h"

json_t *definitions_read(store *store, definition_kind kind, const char *key); /* or NULL */

/* Replaces each value of the object with the definition under its key, or removes it. */
void definitions_read_many(store *store, definition_kind kind, json_t *by_key);

/* For each of the keys that the kind has, the revision that wrote it. */
json_t *definitions_revisions(store *store, definition_kind kind, const char *const *keys,
                              size_t count);

/* Queued. A NULL body is an empty one. */
void definitions_write(store *store, int64_t revision, definition_kind kind, const char *key,
                       const json_t *body);

/* Queued: has every daemon drop what it has cached of a counter, or of EVERY_COUNTER, up to
 * `value`. It replaces any earlier such broadcast. */
void definitions_announce_raise(store *store, int64_t revision, const char *id, int64_t value);

/* Queued: has the type print the scope so, unless that is its own spelling or the type has one. */
void definitions_keep_printed(store *store, int64_t revision, name type, name scope,
                              const char *printed);

void definitions_refuse_retired(name type, fault *why);
void definitions_refuse_unknown_scope(const char *scope, fault *why);

/* Refuses a scope whose record of KIND_SCOPE, which may be NULL, stops it. */
bool definitions_check_scope(const char *scope, const json_t *record, fault *why);

/* The next bodies by their keys, of those that begin with `start`. */
json_t *definitions_page(store *store, definition_kind kind, const char *start, const char *after,
                         int64_t most);

/* Those of the keys that the kind has, as a change list has them. */
json_t *definitions_as_changes(store *store, definition_kind kind, const char *const *keys,
                               size_t count);

json_t *definitions_names(store *store, definition_kind kind); /* their keys */
int64_t definitions_count(store *store, definition_kind kind);
int64_t definitions_max(definition_kind kind);

/* The state of the store, and what has changed in it. */
typedef struct {
    store_state state;
    int64_t since;   /* the revision that was known */
    bool whole;      /* every definition, in place of those held */
    json_t *changes; /* of {kind, key, body, revision}; NULL unless it has been read, and is good */
} change_list;

typedef struct {
    const store_state *known;
    state_question state;
    const db_rows *changes;
} change_list_question;

/* What has changed since the `known` state, which guard.db notes too. After a recovery that is
 * everything but the records of single series, which are many, and are looked up as they are
 * needed. A store that is not sound gives only its state, unless nothing is known. */
change_list_question change_list_ask(store *store, const store_state *known);
void change_list_take(store *store, const change_list_question *asked, change_list *change_list);
void change_list_read(store *store, const store_state *known, change_list *change_list);
void change_list_free(change_list *change_list);
