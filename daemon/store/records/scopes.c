#include "daemon/store/records/scopes.h"

#include <string.h>
#include <strings.h>

#include "daemon/store/records/closings.h"

scope_book scopes_open(const store *store) {
    return (scope_book){.kept = store->facts.ignores_case,
                        .known = json_object(),
                        .added = json_object()};
}

void scopes_close(scope_book *book) {
    buffer_free(&book->wanted);
    json_decref(book->known);
    json_decref(book->added);
}

static bool name_of(const store *store, const scope_book *book, const char *row,
                    char name[NAME_SIZE]) {
    counter_parts parts;
    if (!book->kept || !counter_split(KIND_SERIAL, row, &parts) || !*parts.name.scope)
        return false;

    closings_key(store, parts.name.type, parts.name.scope, name);
    return true;
}

void scopes_want(store *store, scope_book *book, const char *row) {
    char name[NAME_SIZE];
    if (name_of(store, book, row, name))
        db_add_item(&store->db, &book->wanted, name);
}

void scopes_ask(store *store, scope_book *book) {
    if (book->wanted.length)
        book->asked =
            db_later(&store->db, "SELECT name, spelling FROM pk_scope WHERE name IN (%-s)",
                     book->wanted.data);
}

const char *scopes_spelling(store *store, scope_book *book, const char *row) {
    if (book->asked && !book->asked->done)
        db_send(&store->db);
    for (size_t i = 0; book->asked && i < book->asked->count; i++)
        json_object_set_new_nocheck(book->known, db_text(book->asked, i, 0),
                                    text_json(db_text(book->asked, i, 1)));
    book->asked = NULL;

    char name[NAME_SIZE];
    const char *spelling =
        name_of(store, book, row, name) ? get_text(book->known, name, NULL) : NULL;
    return spelling && strcasecmp(spelling, counter_scope_in(row)) == 0 ? spelling : NULL;
}

void scopes_add(store *store, scope_book *book, const char *row) {
    char name[NAME_SIZE];
    if (scopes_spelling(store, book, row) || !name_of(store, book, row, name))
        return;

    json_object_set_new_nocheck(book->known, name, text_json(counter_scope_in(row)));
    json_object_set_nocheck(book->added, name, json_object_get(book->known, name));
}

void scopes_write(store *store, scope_book *book) {
    SCOPED_BUFFER values = {0};
    const char *name;
    const json_t *spelling;
    json_object_foreach (book->added, name, spelling) {
        db_add(&store->db, &values, "%-s(%s,%s)", values.length ? "," : "", name,
               json_string_value(spelling));
    }

    if (values.length)
        db_later(&store->db, "%-s INTO pk_scope (name, spelling) VALUES %-s",
                 store->db.driver->insert_new, values.data);
}

const char *scopes_respell(store *store, scope_book *book, const char *row) {
    char *copy = db_keep(&store->db, row);
    const char *spelling = scopes_spelling(store, book, row);
    if (spelling)
        stpcpy(copy + strlen(copy) - strlen(spelling), spelling);
    return copy;
}
