#include "daemon/store/names/overlaps.h"

#include "daemon/store/definitions.h"

#include <stdlib.h>

/* The characters that fold to '#'. */
#define HAS_MARK "(INSTR(name, '#') OR INSTR(name, '\uff03') OR INSTR(name, '\ufe5f'))"

static bool is_new_serial(const name_question *question) {
    if (!question->is_serial || question->apart)
        return false;

    return question->state == NAME_NEW || question->state == NAME_NEW_SPELLING;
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
    name_question **unused_ranges = store_allocate(store, count * sizeof(name_question *));
    size_t doubtful = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_new_serial(&questions[i]))
            continue;

        const char *head = examine_new_serial(store, &questions[i]);
        if (head) {
            heads[doubtful] = (name_question){NAME_TYPE, .spelling = head};
            unused_ranges[doubtful++] = &questions[i];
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
        counter_refuse_serial_row(unused_ranges[i]->spelling, &why);
        names_refuse(store, unused_ranges[i], &why);
    }
}

bool overlaps_check_defined(store *store, const json_t *written, fault *why) {
    const db_rows *marked =
        db_query(&store->db, "SELECT name FROM pk_definition WHERE kind = %s AND " HAS_MARK,
                 kind_names[KIND_SERIAL]);

    for (size_t i = 0; i < marked->count; i++) {
        const char *key = db_text(marked, i, 0);
        name_question whole = {NAME_TYPE, .name = {key, key}, .spelling = key};
        name_question head = {NAME_TYPE, .spelling = examine_new_serial(store, &whole)};
        if (!head.spelling)
            continue;

        names_look_up(store, &head, 1);
        if (!json_object_get(written, key) && !json_object_get(written, head.name.key))
            continue;

        json_auto_t *definition = definitions_read(store, KIND_SERIAL, head.name.key);
        if (serial_type_splits_rows(definition)) {
            counter_refuse_serial_row(key, why);
            return false;
        }
    }
    return true;
}
