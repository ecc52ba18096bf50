/* pk_name: every spelling of a type or a scope that has been used, with its name. This is the one
 * place that decides whether two spellings are the same. Rows are only ever added. */
#pragma once

#include "daemon/store/meta.h"
#include "daemon/store/names/choice.h"

typedef struct {
    name_kind kind;
    const char *spelling;
    bool apart;     /* see name_evidence */
    bool is_serial; /* so a new type must not be named like another type's row */
    bool lacks_row; /* a serial's counter is about to be made */

    /* The answer, which lasts until the job ends. A new name is the one that it would get. */
    name_state state;
    name name;
    const fault *refusal;
    const char *collated; /* see collation.h */
    bool folds;           /* see known_spelling */
} name_question;

/* Each question by itself. */
void names_look_up(store *store, name_question *questions, size_t count);

/* As if each were recorded before the next is asked. That holds for as long as the caller has the
 * lock on creation. */
void names_resolve(store *store, name_question *questions, size_t count);

/* Queued, under that lock: adds those of the answers that are new. */
void names_insert(store *store, const name_question *questions, size_t count);

/* In a transaction: all of that, taking the lock if a name is new. False if one is refused. */
bool names_record(store *store, name_question *questions, size_t count, fault *why);

/* In a transaction of its own: records those that are new spellings of a name, and no new name. */
void names_add_spellings(store *store, name_question *questions, size_t count);

void names_refuse(store *store, name_question *question, const fault *why);

/* False, with the first refusal, if there is one. */
bool names_check(const name_question *questions, size_t count, fault *why);

/* For text that is known to be a name's own, such as a part of a counter's row. NULL or "" gives no
 * name. */
name names_own(store *store, const char *text);

/* Up to `most` lists of names that fold alike and are apart. */
json_t *names_list_alike(store *store, int64_t most);

/* Whether they are all recorded, so that an answer given without the lock stays true. */
bool names_are_settled(const name_question *questions, size_t count);
