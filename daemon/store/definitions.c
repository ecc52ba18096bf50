#include "daemon/store/definitions.h"

#include <stdlib.h>

enum { MANY_KEYS = 500 };

/* Types are far fewer than counters, so listing them costs less than looking up every row. */
static void keep_defined(store *store, definition_kind kind, json_t *by_key) {
    json_auto_t *names = definitions_names(store, kind);
    json_auto_t *kept = json_object();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *key = json_string_value(json_array_get(names, i));
        if (json_object_get(by_key, key))
            json_object_set_new(kept, key, json_null());
    }

    json_object_clear(by_key);
    json_object_update(by_key, kept);
}

void definitions_read_many(store *store, definition_kind kind, json_t *by_key) {
    if (kind < KIND_RAISED && json_object_size(by_key) > MANY_KEYS)
        keep_defined(store, kind, by_key);

    SCOPED_BUFFER keys = {0};
    const char *key;
    const json_t *ignored;
    json_object_foreach (by_key, key, ignored) {
        db_add_item(&store->db, &keys, key);
    }

    json_object_clear(by_key);
    if (!keys.length)
        return;

    const db_rows *rows = db_query(
        &store->db, "SELECT name, body FROM pk_definition WHERE kind = %s AND name IN (%-s)",
        kind_names[kind], keys.data);
    for (size_t i = 0; i < rows->count; i++) {
        const char *name = db_text(rows, i, 0);
        json_t *body = json_loads(db_text(rows, i, 1), 0, NULL);
        if (body)
            json_object_set_new_nocheck(by_key, name, body);
        else
            db_fail(&store->db, DB_REFUSED, "the row '%.200s' of pk_definition is not JSON", name);
    }
}

json_t *definitions_read(store *store, definition_kind kind, const char *key) {
    json_auto_t *by_key = json_object();
    json_object_set_new_nocheck(by_key, key, json_null());
    definitions_read_many(store, kind, by_key);
    return json_incref(json_object_get(by_key, key));
}

json_t *definitions_revisions(store *store, definition_kind kind, const char *const *keys,
                              size_t count) {
    json_t *revisions = json_object();
    if (count == 0)
        return revisions;

    SCOPED_BUFFER names = {0};
    for (size_t i = 0; i < count; i++)
        db_add_item(&store->db, &names, keys[i]);

    const db_rows *rows = db_query(
        &store->db, "SELECT name, written_in FROM pk_definition WHERE kind = %s AND name IN (%-s)",
        kind_names[kind], names.data);
    for (size_t i = 0; i < rows->count; i++)
        json_object_set_new_nocheck(revisions, db_text(rows, i, 0),
                                    json_integer(db_number(rows, i, 1)));

    return revisions;
}

static void put_definition(store *store, db_writing how, int64_t revision, definition_kind kind,
                           const char *key, const json_t *body) {
    char *text = must_have(json_dumps(body, JSON_COMPACT | JSON_ENCODE_ANY));
    SCOPED_BUFFER row = {0};
    db_add(&store->db, &row, "(%s,%s,%s,%jd)", kind_names[kind], key, text, revision);
    free(text);

    db_insert(&store->db, how, "pk_definition", "kind, name, body, written_in", &row);
}

void definitions_write(store *store, int64_t revision, definition_kind kind, const char *key,
                       const json_t *body) {
    json_auto_t *empty = json_object();
    put_definition(store, WRITE_OVER, revision, kind, key, body ? body : empty);
}

void definitions_announce_raise(store *store, int64_t revision, const char *id, int64_t value) {
    json_auto_t *body = json_pack("{sI}", "value", (json_int_t)value);
    definitions_write(store, revision, KIND_RAISED, id, body);
}

void definitions_keep_printed(store *store, int64_t revision, name type, name scope,
                              const char *printed) {
    if (text_equal(printed, scope.text))
        return;

    char key[NAME_SIZE];
    counter_scope_name(type.key, scope.key, key);
    json_auto_t *body = json_pack("{so}", "scope", text_json(printed));
    put_definition(store, WRITE_IF_NEW, revision, KIND_PRINTED, key, body);
}

bool definitions_check_scope(const char *scope, const json_t *record, fault *why) {
    int length = (int)name_length_unmarked(scope);
    if (get_flag(record, "erased"))
        return fail(why, PKSEED_CONFLICT, "the scope '%.*s' has been erased", length, scope);
    if (get_flag(record, "retired"))
        return fail(why, PKSEED_CONFLICT,
                    "the scope '%.*s' has been retired; 'pkseed restore-scope' brings it back",
                    length, scope);

    return true;
}

void definitions_refuse_unknown_scope(const char *scope, fault *why) {
    fault_set(
        why, PKSEED_NOT_FOUND,
        "the scope '%.*s' has never been added. If it is spelled right, run 'pkseed add-scope'",
        (int)name_length_unmarked(scope), scope);
}

void definitions_refuse_retired(name type, fault *why) {
    fault_set(why, PKSEED_CONFLICT,
              "'%.200s' has been retired; 'pkseed restore-type' brings it back", type.text);
}

json_t *definitions_names(store *store, definition_kind kind) {
    const db_rows *rows =
        db_query(&store->db, "SELECT name FROM pk_definition WHERE kind = %s ORDER BY name",
                 kind_names[kind]);
    json_t *names = json_array();
    for (size_t i = 0; i < rows->count; i++)
        json_array_append_new(names, text_json(db_text(rows, i, 0)));

    return names;
}

json_t *definitions_page(store *store, definition_kind kind, const char *start, const char *after,
                         int64_t most) {
    const db_rows *rows =
        db_query(&store->db,
                 "SELECT name, body FROM pk_definition WHERE kind = %s AND name > %s"
                 " AND name >= %s ORDER BY name LIMIT %jd",
                 kind_names[kind], after, start, most);

    json_t *page = json_object();
    for (size_t i = 0; i < rows->count && text_starts(db_text(rows, i, 0), start); i++)
        json_object_set_new_nocheck(page, db_text(rows, i, 0),
                                    json_loads(db_text(rows, i, 1), 0, NULL));

    return page;
}

int64_t definitions_count(store *store, definition_kind kind) {
    return db_value(&store->db, "SELECT COUNT(*) FROM pk_definition WHERE kind = %s",
                    kind_names[kind]);
}

int64_t definitions_max(definition_kind kind) {
    if (kind == KIND_LAYOUT)
        return 100;

    return 10000;
}

static const db_rows *ask_all(store *store) {
    SCOPED_BUFFER kinds = {0};
    for (definition_kind kind = 0; kind < KIND_COUNT; kind++) {
        if (kind != KIND_SERIES && kind != KIND_ADDED)
            db_add_item(&store->db, &kinds, kind_names[kind]);
    }

    return db_later(&store->db,
                    "SELECT kind, name, body, written_in FROM pk_definition WHERE kind IN (%-s)"
                    " ORDER BY written_in",
                    kinds.data);
}

static const db_rows *ask_changes(store *store, int64_t known) {
    if (known < 0)
        return ask_all(store);

    return db_later(&store->db,
                    "SELECT kind, name, body, written_in FROM pk_definition WHERE written_in > %jd"
                    " ORDER BY written_in",
                    known);
}

/* The state is read first: what commits between the two is then listed twice, not never. */
change_list_question change_list_ask(store *store, const store_state *known) {
    state_question state = meta_ask_state(store);
    const db_rows *changes = ask_changes(store, known->revision);
    return (change_list_question){known, state, changes};
}

static json_t *change_to_json(const db_rows *rows, size_t row) {
    json_t *kind = text_json(db_text(rows, row, 0));
    json_t *key = text_json(db_text(rows, row, 1));
    json_t *body = json_loads(db_text(rows, row, 2), 0, NULL);
    json_int_t revision = db_number(rows, row, 3);

    return json_pack("{so so so? sI}", "kind", kind, "key", key, "body", body, "revision",
                     revision);
}

json_t *definitions_as_changes(store *store, definition_kind kind, const char *const *keys,
                               size_t count) {
    json_t *changes = json_array();
    SCOPED_BUFFER names = {0};
    for (size_t i = 0; i < count; i++)
        db_add_item(&store->db, &names, keys[i]);
    if (count == 0)
        return changes;

    const db_rows *rows = db_query(
        &store->db,
        "SELECT kind, name, body, written_in FROM pk_definition WHERE kind = %s AND name IN (%-s)",
        kind_names[kind], names.data);
    for (size_t i = 0; i < rows->count; i++)
        json_array_append_new(changes, change_to_json(rows, i));

    return changes;
}

static void remember_changes(store *store, const change_list *list) {
    high_water_changes seen = {list->changes, list->whole, list->state.revision,
                               list->state.recoveries};
    high_water_follow(store->high_water, &store->db, store->fence, &seen);
}

void change_list_take(store *store, const change_list_question *asked, change_list *list) {
    const store_state *known = asked->known;
    change_list_free(list);
    meta_take_state(store, &asked->state, &list->state);

    bool is_sound = meta_is_sound(&list->state);
    bool knows_any = known->revision >= 0;
    if (!store_ok(store) || (knows_any && !is_sound))
        return;

    /* What was read from a store that was not sound, guard.db has yet to see. */
    list->since = known->revision;
    list->whole =
        !knows_any || !meta_is_sound(known) || list->state.recoveries != known->recoveries;

    const db_rows *rows = asked->changes;
    if (list->whole && knows_any) {
        rows = ask_all(store);
        db_send(&store->db);
    }

    list->changes = json_array();
    for (size_t i = 0; i < rows->count; i++)
        json_array_append_new(list->changes, change_to_json(rows, i));

    if (is_sound && store_ok(store))
        remember_changes(store, list);
    if (!store_ok(store))
        change_list_free(list);
}

void change_list_read(store *store, const store_state *known, change_list *change_list) {
    change_list_question asked = change_list_ask(store, known);
    db_send(&store->db);
    change_list_take(store, &asked, change_list);
}

void change_list_free(change_list *change_list) {
    json_decref(change_list->changes);
    change_list->changes = NULL;
}
