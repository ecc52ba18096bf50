#include "daemon/store/changes.h"

#include "daemon/store/columns.h"

#include "common/model/definition.h"

#include <stdlib.h>

static char *state_text(const json_t *state) {
    if (!state)
        return duplicate("null");

    return must_have(json_dumps(state, JSON_COMPACT));
}

/* Client writes share a revision, so one that also shares its millisecond takes the next one. */
void changes_record(store *store, const change_record *change) {
    char *before = state_text(change->before);
    char *after = state_text(change->after);
    db_later(&store->db,
             "INSERT INTO pk_log (at_ms, revision, who, action, subject, old_state, new_state)"
             " SELECT COALESCE(MAX(at_ms) + 1, %jd), %jd, %s, %s, %s, %s, %s FROM pk_log"
             " WHERE at_ms >= %jd AND revision = %jd",
             change->at_ms, change->revision, change->who, change->action, change->subject, before,
             after, change->at_ms, change->revision);

    free(before);
    free(after);
}

/* A definition is logged as it is stored, with parts that mean nothing to its readers. */
static void drop_internals(json_t *state) {
    definition_migrate(KIND_RULE, state);
    json_object_del(state, "earlier");
    json_object_del(state, "name");
}

json_t *changes_list(store *store, const list_arguments *page) {
    static const column columns[] = {
        {"revision", COLUMN_NUMBER, .sql = NULL},   {"time", COLUMN_TIME, .sql = "at_ms"},
        {"who", COLUMN_TEXT, .searched = true},     {"action", COLUMN_TEXT, .searched = true},
        {"subject", COLUMN_TEXT, .searched = true}, {"before", COLUMN_JSON, .sql = "old_state"},
        {"after", COLUMN_JSON, .sql = "new_state"}, {0}};

    const char *order = "at_ms DESC, revision DESC";
    if (page->reverse)
        order = "at_ms, revision";

    json_t *listed = columns_page(store, columns, "pk_log", NULL, order, page);

    const json_t *row;
    size_t index;
    json_array_foreach (json_object_get(listed, "rows"), index, row) {
        drop_internals(json_object_get(row, "before"));
        drop_internals(json_object_get(row, "after"));
    }

    return listed;
}
