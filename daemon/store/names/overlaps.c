#include "daemon/store/names/overlaps.h"

#include "daemon/store/definitions.h"
#include "daemon/store/names/collation.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

bool overlaps_are_hidden(const char *type) {
    if (g_str_is_ascii(type))
        return false;

    g_autofree char *folded = name_fold(type);
    counter_parts parts;
    if (counter_split(KIND_RULE, folded, &parts))
        return !counter_split(KIND_RULE, type, &parts);

    return strstr(type, "\uff03") || strstr(type, "\ufe5f");
}

static bool needs_examining(store *store, const name_question *question) {
    if (!question->is_serial || question->apart || question->state == NAME_REFUSED)
        return false;
    if (question->state != NAME_STORED)
        return true;

    bool may_share_row = question->lacks_row || collation_equates_more(store);
    return may_share_row && overlaps_are_hidden(question->name.text);
}

/* Refuses it if it is named like a grade-code counter. Returns what comes before its '#', or NULL.
 * Both go by the folded form, since a collation takes a full-width '#' or '-' for the plain one. */
static const char *examine_new_serial(store *store, name_question *question) {
    char *folded = name_fold(question->name.text);
    counter_parts parts;
    const char *head = NULL;

    if (counter_split(KIND_RULE, folded, &parts)) {
        fault why;
        counter_refuse_code_row(question->spelling, &why);
        names_refuse(store, question, &why);
    } else if (counter_split(KIND_SERIAL, folded, &parts) && *parts.name.type) {
        head = store_keep(store, parts.name.type);
    }

    free(folded);
    return head;
}

void overlaps_refuse_new(store *store, name_question *questions, size_t count) {
    name_question *heads = store_allocate(store, count * sizeof *heads);
    name_question **suspects = store_allocate(store, count * sizeof(name_question *));
    size_t doubtful = 0;
    for (size_t i = 0; i < count; i++) {
        if (!needs_examining(store, &questions[i]))
            continue;

        const char *head = examine_new_serial(store, &questions[i]);
        if (head) {
            heads[doubtful] = (name_question){NAME_TYPE, .spelling = head};
            suspects[doubtful++] = &questions[i];
        }
    }
    if (doubtful == 0)
        return;

    names_look_up(store, heads, doubtful);
    json_auto_t *definitions = json_object();
    for (size_t i = 0; i < doubtful; i++)
        json_object_set_new_nocheck(definitions, heads[i].name.key, json_null());
    definitions_read_many(store, KIND_SERIAL, definitions);

    for (size_t i = 0; i < doubtful; i++) {
        if (!serial_type_splits_rows(json_object_get(definitions, heads[i].name.key)))
            continue;

        fault why;
        counter_refuse_serial_row(suspects[i]->spelling, &why);
        names_refuse(store, suspects[i], &why);
    }
}

/* Types with a mark in their names. A search for the rows TYPE#... does not find them all, since
 * the mark or what comes before it may be spelled otherwise. */
static const db_rows *find_marked(store *store) {
    /* The last two fold to the first. */
    const char *has_mark = "(name LIKE '%#%' OR name LIKE '%\uff03%' OR name LIKE '%\ufe5f%')";

    return db_query(&store->db,
                    "SELECT name, 1 FROM pk_definition WHERE kind = %s AND %-s UNION ALL"
                    " SELECT name, 0 FROM pk_name WHERE kind = %s AND spelling = name AND %-s",
                    kind_names[KIND_SERIAL], has_mark, name_kind_names[NAME_TYPE], has_mark);
}

static bool has_row(store *store, const char *type) {
    return db_value(&store->db, "SELECT 1 FROM pk_seed WHERE %-s = %s", store_row_column(store),
                    ROW_TEXT(store, type));
}

static json_t *fold_keys(const json_t *written) {
    json_t *folded = json_object();
    const char *key;
    const json_t *ignored;
    json_object_foreach ((json_t *)written, key, ignored) {
        g_autofree char *text = name_fold(key);
        json_object_set_new_nocheck(folded, text, json_true());
    }

    return folded;
}

bool overlaps_check_defined(store *store, const json_t *written, fault *why) {
    const db_rows *marked = find_marked(store);
    json_auto_t *folded = fold_keys(written);

    for (size_t i = 0; i < marked->count; i++) {
        const char *key = db_text(marked, i, 0);
        bool is_defined = db_number(marked, i, 1);
        name_question whole = {NAME_TYPE, .name = {key, key}, .spelling = key};
        name_question head = {NAME_TYPE, .spelling = examine_new_serial(store, &whole)};
        if (!head.spelling)
            continue;

        /* Keys from Redis may have a '#' by the thousand, so most are passed over unasked. */
        bool is_remote = !is_defined && !overlaps_are_hidden(key);
        if (is_remote && !json_object_get(folded, head.spelling))
            continue;

        names_look_up(store, &head, 1);
        if (!json_object_get(written, key) && !json_object_get(written, head.name.key))
            continue;

        json_auto_t *definition = definitions_read(store, KIND_SERIAL, head.name.key);
        if (!serial_type_splits_rows(definition))
            continue;

        if (is_defined || has_row(store, key)) {
            counter_refuse_serial_row(key, why);
            return false;
        }
    }
    return true;
}
