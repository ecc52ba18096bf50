/* Taking counters over from Leaf or Tinyid, and widening an adopted table. */
#include "daemon/tasks/tasks.h"

#include <string.h>
#include <strings.h>

enum { SHOWN = 1000 };

static const struct {
    const char *name, *table, *column;
    int64_t to_last_reserved; /* Leaf's max_id is the first number that is not reserved */
} sources[] = {{"leaf", "leaf_alloc", "biz_tag", -1}, {"tinyid", "tiny_id_info", "biz_type", 0}};

static bool quote_table(const char *name, buffer *out) {
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$-";
    for (int part = 0; part < 2; part++) {
        size_t length = strspn(name, allowed);
        buffer_printf(out, "%s`%.*s`", part ? "." : "", (int)length, name);
        name += length;
        if (length == 0 || *name++ != '.')
            return length > 0 && name[-1] == '\0';
    }
    return false;
}

static bool take_counter(task *t, const char *given, int64_t value, json_t *rows, int *raised) {
    json_auto_t *as_request = json_pack("{ss so}", "op", "serial", "type", text_json(given));
    operation_id op;
    counter_spec spec;
    row_set set;
    fault problem;
    if (!protocol_check(as_request, &op, &problem))
        return fail(&t->why, PKSEED_BAD_REQUEST, "the row '%.200s' cannot be taken over: %.200s",
                    given ? given : "NULL", problem.message);
    rows_spec_named(get_text(as_request, "type", ""), t->revision, &spec);
    task_read_counter(t, &spec, &set);
    if (json_array_size(rows) < SHOWN)
        json_array_append_new(rows, json_pack("{so sI sI}", "type", text_json(spec.row), "was",
                                              (json_int_t)set.value, "value",
                                              (json_int_t)MAX(value, set.value)));
    *raised += value > set.value;
    return (value <= set.value || task_may_move(t, spec.row)) && task_cover(t, &set, value);
}

json_t *task_take_over(task *t) {
    size_t source = 0;
    while (source < COUNT_OF(sources) &&
           strcasecmp(sources[source].name, get_text(t->args, "source", "")) != 0)
        source++;
    if (source == COUNT_OF(sources))
        return task_refuse(t, PKSEED_BAD_REQUEST, "'source' is leaf or tinyid");
    const char *name = get_text(t->args, "table", sources[source].table);
    SCOPED_BUFFER table = {0};
    if (!quote_table(name, &table))
        return task_refuse(t, PKSEED_BAD_REQUEST, "'table' is TABLE or DATABASE.TABLE");
    const db_rows *theirs = db_query(t->sql, "SELECT %-s, max_id FROM %-s ORDER BY 1",
                                     sources[source].column, table.data);
    if (t->sql->status == DB_MISSING || t->sql->status == DB_REFUSED) {
        fault_set(&t->why, PKSEED_NOT_FOUND, "cannot read %s: %s", name, t->sql->error);
        db_reset(t->sql);
        return NULL;
    }
    json_auto_t *rows = json_array();
    int64_t margin = get_number(t->args, "margin", 0);
    int raised = 0;
    task_begin(t);
    for (size_t i = 0; i < theirs->count; i++) {
        int64_t last = MAX(db_number(theirs, i, 1), 0) + sources[source].to_last_reserved;
        if (!take_counter(t, db_text(theirs, i, 0), MIN(last, INT64_MAX - margin) + margin, rows,
                          &raised))
            return NULL;
    }
    if (theirs->count > 0) {
        task_announce_raise(t, EVERY_COUNTER, INT64_MAX);
        task_commit(t, name, NULL,
                    json_pack("{si sI}", "raised", raised, "margin", (json_int_t)margin));
    }
    return json_pack("{sO sI si sb}", "rows", rows, "counters", (json_int_t)theirs->count, "raised",
                     raised, "dry_run", t->dry_run);
}

/* The utf8mb4 collation that equates the same names, as nearly as there is one. */
static void add_wide_collation(buffer *out, const table_facts *facts) {
    if (text_starts(facts->collation, "utf8") && strstr(facts->collation, "_ci"))
        buffer_printf(out, "utf8mb4%s", strchr(facts->collation, '_'));
    else if (text_starts(facts->collation, "utf8mb4"))
        buffer_add_text(out, facts->collation);
    else
        buffer_add_text(out, facts->ignores_case ? "utf8mb4_general_ci" : "utf8mb4_bin");
}

static json_t *width_json(const table_facts *facts) {
    return json_pack("{si sI ss}", "type_length", facts->name_length, "value_max",
                     (json_int_t)facts->value_max, "collation", facts->collation);
}

json_t *task_widen(task *t) {
    store_describe(t->on);
    table_facts before = t->on->facts;
    if (!before.narrow)
        return json_pack("{sb sn sb}", "changed", false, "statement", "dry_run", t->dry_run);
    SCOPED_BUFFER statement = {0};
    buffer_add_text(&statement,
                    "ALTER TABLE pk_seed MODIFY value BIGINT NULL, MODIFY version BIGINT NULL");
    if (before.name_length < NAME_CHARACTERS || !text_starts(before.collation, "utf8mb4")) {
        buffer_printf(&statement, ", MODIFY type VARCHAR(%d) CHARACTER SET utf8mb4 COLLATE ",
                      NAME_CHARACTERS);
        add_wide_collation(&statement, &before);
        buffer_add_text(&statement, " NOT NULL");
    }
    if (!t->dry_run) {
        db_change(t->sql, "%-s", statement.data);
        if (t->sql->status == DB_REFUSED) {
            db_reset(t->sql);
            return task_refuse(t, PKSEED_FORBIDDEN,
                               "this account may not alter pk_seed. Have this "
                               "run: %s",
                               statement.data);
        }
        store_describe(t->on);
        task_begin(t);
        task_commit(t, "pk_seed", width_json(&before), width_json(&t->on->facts));
    }
    return json_pack("{sb ss sb}", "changed", !t->dry_run, "statement", statement.data, "dry_run",
                     t->dry_run);
}
