/* pk_definition: serial types, rules and layouts, and broadcasts that every daemon must see. */
#pragma once

#include "daemon/store/meta.h"

#include "common/model/counter_name.h"

json_t *definitions_read(store *store, definition_kind kind, const char *key); /* or NULL */

/* Replaces each value of the object with the definition under its key, or removes it. */
void definitions_read_many(store *store, definition_kind kind, json_t *by_key);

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

json_t *definitions_names(store *store, definition_kind kind); /* their keys */
int64_t definitions_count(store *store, definition_kind kind);
int64_t definitions_max(definition_kind kind);

/* The state of the store, and what has changed in it. */
typedef struct {
    store_state state;
    int64_t since;   /* the revision that was known */
    bool whole;      /* every definition, in place of those held */
    json_t *changes; /* of {kind, key, body, revision}; NULL until it has been read */
} change_list;

typedef struct {
    int64_t known;
    const db_rows *state;
    const db_rows *changes;
} change_list_question;

/* What changed after revision `known`. A store that is behind it gives everything. */
change_list_question change_list_ask(store *store, int64_t known);
void change_list_take(store *store, change_list_question asked, change_list *change_list);
void change_list_read(store *store, int64_t known, change_list *change_list);
void change_list_free(change_list *change_list);
