#include "daemon/store/records/spellings.h"

#include <sys/param.h>

static const definition_kind kinds[OWNINGS] = {KIND_SERIAL, KIND_RULE, KIND_SERIAL};

static void want(store *store, spelling_question *question, owning how, const char *type) {
    if (!question->keys[how])
        question->keys[how] = json_object();
    json_object_set_new_nocheck(question->keys[how], store_kept_key(store, type), json_null());
}

void spellings_want(store *store, spelling_question *question, definition_kind kind,
                    const char *type) {
    counter_parts parts;
    if (!store_has_collation(store))
        return;

    want(store, question, kind == KIND_RULE ? OWNED_AS_RULE : OWNED_AS_SERIAL, type);
    if (kind == KIND_SERIAL && counter_split(KIND_SERIAL, type, &parts))
        want(store, question, OWNED_AS_PERIOD, parts.name.type);
}

static const db_rows *ask(store *store, definition_kind kind, json_t *TAKEN wanted) {
    json_auto_t *all = wanted;
    SCOPED_BUFFER keys = {0};
    const char *key;
    const json_t *ignored;
    json_object_foreach (all, key, ignored) {
        db_add_item(&store->db, &keys, key);
    }
    if (!keys.length)
        return NULL;

    SCOPED_BUFFER name = {0};
    store_add_as_name(store, &name, "name");
    return db_later(&store->db,
                    "SELECT name, body FROM pk_definition WHERE kind = %s AND name NOT IN (%-s)"
                    " AND %-s IN (%-s)",
                    kind_names[kind], keys.data, name.data, keys.data);
}

void spellings_ask(store *store, spelling_question *question) {
    for (owning how = 0; how < OWNINGS; how++) {
        question->asked[how] = ask(store, kinds[how], question->keys[how]);
        question->keys[how] = NULL;
    }
}

static bool has_periods(const char *body) {
    json_auto_t *stored = json_loads(body, 0, NULL);
    serial_type type;
    fault ignored;
    return !serial_type_from_json(stored, &type, &ignored) || type.owns_split_rows;
}

const char *spellings_taken_for(const spelling_question *question) {
    for (owning how = 0; how < OWNINGS; how++) {
        const db_rows *found = question->asked[how];
        for (size_t i = 0; found && i < found->count; i++)
            if (how != OWNED_AS_PERIOD || has_periods(db_text(found, i, 1)))
                return db_text(found, i, 0);
    }
    return NULL;
}

bool spellings_refuse(const char *name, const char *defined, fault *why) {
    return name
               ? fail(why, PKSEED_CONFLICT,
                      "pk_seed takes '%.200s' for the defined type '%.200s': spell it that way",
                      name, defined)
               : fail(why, PKSEED_CONFLICT,
                      "pk_seed takes one of these for the defined type '%.200s': spell it that way",
                      defined);
}

static bool settle(store *store, spelling_question *question, const char *name, fault *why) {
    spellings_ask(store, question);
    db_send(&store->db);
    const char *defined = spellings_taken_for(question);
    return !defined || spellings_refuse(name, defined, why);
}

bool spellings_check(store *store, definition_kind kind, const char *type, fault *why) {
    spelling_question question = {0};
    spellings_want(store, &question, kind, type);
    return settle(store, &question, type, why);
}

/* A name that is defined would hide another spelling of itself from the question. */
static void drop_defined(store *store, spelling_question *question) {
    for (owning how = 0; how < OWNINGS; how++) {
        json_auto_t *defined = json_copy(question->keys[how]);
        const char *key;
        const json_t *ignored;
        definitions_read_many(store, kinds[how], defined);
        json_object_foreach (defined, key, ignored) {
            json_object_del(question->keys[how], key);
        }
    }
}

bool spellings_check_rows(store *store, row_set **sets, size_t count, fault *why) {
    if (!store_has_collation(store))
        return true;

    for (size_t done = 0; done < count;) {
        spelling_question question = {0};
        for (size_t end = MIN(done + ROWS_AT_ONCE, count); done < end; done++) {
            const counter_spec *spec = &sets[done]->spec;
            counter_parts parts;
            if (spec->defined || spec->kind == KIND_LAYOUT)
                continue;

            spellings_want(store, &question, KIND_SERIAL, spec->row);
            if (counter_split(KIND_RULE, spec->row, &parts))
                spellings_want(store, &question, KIND_RULE, parts.name.type);
        }

        drop_defined(store, &question);
        if (!settle(store, &question, count == 1 ? sets[0]->spec.row : NULL, why))
            return false;
    }
    return true;
}
