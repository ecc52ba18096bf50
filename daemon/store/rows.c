#include "daemon/store/rows.h"

#include <stdio.h>
#include <string.h>

#define WIDEN "run 'pkseed widen'"

const char *rows_table(definition_kind kind) {
    return kind == KIND_LAYOUT ? "pk_mark" : "pk_seed";
}

void rows_id(const store *on, definition_kind kind, const char *row, char id[COUNTER_ID_SIZE]) {
    char *key = stpcpy(id, rows_table(kind));
    *key++ = '/';
    store_key(on->facts.ignores_case, row, key);
}

void rows_spec_named(const char *row, int64_t revision, counter_spec *spec) {
    *spec = (counter_spec){.revision = revision, .floor = 1, .ceiling = INT64_MAX};
    text_copy(spec->row, sizeof spec->row, row);
}

void rows_spec_of_id(const char *id, int64_t revision, counter_spec *spec) {
    const char *slash = strchr(id, '/');
    rows_spec_named(slash ? slash + 1 : id, revision, spec);
    if (text_starts(id, rows_table(KIND_LAYOUT)))
        spec->kind = KIND_LAYOUT;
}

static bool has_collation(const store *on) {
    const char *collation = on->facts.collation;
    return on->sql.driver == &db_mysql && strchr(collation, '_') && !strstr(collation, "_bin");
}

/* Adds a column of ours as an expression that compares as pk_seed.type does. */
static void add_as_name(const store *on, buffer *out, const char *column) {
    const char *collation = on->facts.collation;
    if (has_collation(on))
        buffer_printf(out, "CONVERT(%s USING %.*s) COLLATE %s", column,
                      (int)strcspn(collation, "_"), collation, collation);
    else
        buffer_add_text(out, column);
}

bool rows_check_spelling(store *on, definition_kind kind, const char *type_key, fault *why) {
    SCOPED_BUFFER name = {0};
    if (!has_collation(on))
        return true;
    add_as_name(on, &name, "name");
    const db_rows *other = db_query(
        &on->sql, "SELECT name FROM pk_definition WHERE kind = %s AND name <> %s AND %-s = %s",
        kind_names[kind], type_key, name.data, type_key);
    return other->count == 0 ||
           fail(why, PKSEED_CONFLICT,
                "pk_seed takes '%.200s' for the defined type '%.200s': spell it that way", type_key,
                db_text(other, 0, 0));
}

typedef struct {
    buffer names, ids; /* as SQL lists */
    guard_mark marks[2 * RULE_LEVELS];
    int count;
} twin_list;

static void add_twin(store *on, const counter_spec *spec, const char *row, twin_list *twins) {
    char id[COUNTER_ID_SIZE];
    const char *comma = twins->count ? "," : "";
    rows_id(on, spec->kind, row, id);
    db_add(&on->sql, &twins->names, "%-s%s", comma, row);
    db_add(&on->sql, &twins->ids, "%-s%s", comma, id);
    twins->marks[twins->count++] = guard_read(on->memory, &on->sql, id);
}

static void list_twins(store *on, const counter_spec *spec, twin_list *twins) {
    rule_row_parts parts;
    if (spec->kind != KIND_RULE || !rule_split_row(spec->row, &parts)) {
        add_twin(on, spec, spec->row, twins);
        return;
    }
    int fewest = spec->defined ? parts.depth + 1 : parts.grades.levels;
    for (int levels = parts.grades.levels; levels >= fewest; levels--) {
        char text[RULE_SIZE + 1], row[NAME_SIZE];
        fault too_long;
        rule_print(&parts.grades, levels, text);
        if (rule_row(parts.type, text, parts.parent, row, &too_long))
            add_twin(on, spec, row, twins);
        memcpy(text + strlen(text), "|", 2);
        if (rule_row(parts.type, text, parts.parent, row, &too_long))
            add_twin(on, spec, row, twins);
    }
}

/* Four columns that ride on the read: stale, flagged, read-only, and the last reset. */
static void add_checks(const store *on, const counter_spec *spec, const char *ids, buffer *out) {
    char parent[NAME_SIZE]; /* a definition of TYPE may take over the names TYPE#... */
    format_row_type(spec->type_key, parent);
    db_add(&on->sql, out,
           "(SELECT COUNT(*) FROM pk_definition WHERE kind = %s AND name IN (%s, %s) AND revision "
           "> %jd),"
           " (SELECT COUNT(*) FROM pk_rewound WHERE ",
           kind_names[spec->kind], spec->type_key, parent, spec->revision);
    add_as_name(on, out, "counter");
    db_add(&on->sql, out,
           " IN (%-s)), %-s, (SELECT MAX(CAST(body AS SIGNED)) FROM pk_definition WHERE kind = %s "
           "AND name IN (%-s))",
           ids, on->sql.driver->read_only, kind_names[KIND_RESET], ids);
}

static int64_t column_ceiling(const store *on, const counter_spec *spec) {
    return spec->kind == KIND_LAYOUT ? spec->ceiling : MIN(spec->ceiling, on->facts.value_max);
}

void rows_read(store *on, const counter_spec *spec, bool lock, row_set *set) {
    db *sql = &on->sql;
    twin_list twins = {0};
    SCOPED_BUFFER checks = {0};
    *set = (row_set){.spec = spec};
    /* The guard is read first: read second, it could hold another worker's later reservation. */
    list_twins(on, spec, &twins);
    add_checks(on, spec, buffer_text(&twins.ids), &checks);
    set->found =
        db_query(sql, "SELECT type, value, version, type = %s, %-s FROM %-s WHERE type IN (%-s)%-s",
                 spec->row, checks.data, rows_table(spec->kind), buffer_text(&twins.names),
                 lock ? sql->driver->lock_to_write : "");
    buffer_free(&twins.names);
    buffer_free(&twins.ids);
    const db_rows *state =
        set->found->count || !lock ? set->found : db_query(sql, "SELECT 0,0,0,0, %-s", checks.data);
    set->stale = db_number(state, 0, 4);
    set->flagged = db_number(state, 0, 5);
    set->reset = db_number(state, 0, 7);
    for (int i = 0; i < twins.count; i++)
        if (twins.marks[i].reset >= set->reset)
            set->remembered = MAX(set->remembered, twins.marks[i].value);
    if (db_number(state, 0, 6)) { /* which would not stop a privileged account from writing */
        db_fail(sql, DB_FAILED, "the server is read-only");
        sql->dropped = true;
    }
    for (size_t i = 0; i < set->found->count; i++) {
        set->value = MAX(set->value, db_number(set->found, i, 1));
        if (db_number(set->found, i, 3)) {
            set->stored = db_text(set->found, i, 0);
            set->version = db_number(set->found, i, 2);
        }
    }
    if (on->facts.narrow && on->facts.value_max - set->value < on->facts.value_max / 2)
        store_describe(on); /* it may have been widened */
    set->ceiling = column_ceiling(on, spec);
}

/* Another of our workers may have handed a tail back while we waited for the row's lock. */
static bool just_handed_back(store *on, const row_set *set, const char *id) {
    return set->spec->kind != KIND_RULE && guard_read(on->memory, &on->sql, id).value <= set->value;
}

bool rows_check_rewind(store *on, row_set *set, fault *why) {
    db *sql = &on->sql;
    char id[COUNTER_ID_SIZE];
    rows_id(on, set->spec->kind, set->spec->row, id);
    bool behind = set->value < set->remembered && !just_handed_back(on, set, id);
    if (!behind && !set->flagged)
        return true;
    if (behind) {
        db_change(sql, "%-s INTO pk_rewound (counter, reached) VALUES (%s, 0)",
                  sql->driver->insert_new, id);
        db_change(sql, "UPDATE pk_rewound SET reached = %jd WHERE counter = %s AND reached < %jd",
                  set->remembered, id, set->remembered);
        db_commit(sql);
        return fail(
            why, PKSEED_STORE_REWOUND,
            "'%.200s' is at %jd in the store, but this daemon reserved up to %jd: the store "
            "was restored, failed over or edited. Run 'pkseed recover'",
            set->spec->row, set->value, set->remembered);
    }
    return fail(why, PKSEED_STORE_REWOUND,
                "'%.200s' was found below what a daemon had reserved. Run 'pkseed recover'",
                set->spec->row);
}

int64_t rows_count_rewound(db *sql) {
    return db_value(sql, "SELECT COUNT(*) FROM pk_rewound");
}

static bool fits(const table_facts *facts, const row_set *set, int64_t value, fault *why) {
    const char *row = set->spec->row;
    const char *advice = facts->narrow ? ": " WIDEN : "";
    if (!set->stored && text_characters(row) > (size_t)facts->name_length)
        return fail(why, PKSEED_BAD_REQUEST,
                    "'%.200s' is longer than the %d characters that pk_seed.type holds%s", row,
                    facts->name_length, advice);
    if (value > facts->value_max)
        return fail(why, PKSEED_EXHAUSTED, "pk_seed.value holds at most %jd%s", facts->value_max,
                    advice);
    for (size_t i = 0; i < set->found->count; i++)
        if (db_number(set->found, i, 2) >= facts->version_max)
            return fail(why, PKSEED_EXHAUSTED, "the version of '%.200s' has run out%s", row,
                        advice);
    return true;
}

static void add_unchanged(const db *sql, buffer *out, const char *column, const char *read,
                          int64_t number) {
    if (read)
        db_add(sql, out, " AND %-s = %jd", column, number);
    else
        db_add(sql, out, " AND %-s IS NULL", column);
}

bool rows_fit(store *on, const row_set *set, int64_t value, fault *why) {
    if (set->spec->kind == KIND_LAYOUT || fits(&on->facts, set, value, why))
        return true;
    store_describe(on); /* it may have been widened */
    return fits(&on->facts, set, value, why);
}

bool rows_may_create(store *on, const counter_spec *spec, creation_policy policy, fault *why) {
    if (!spec->defined && !policy.undefined_too)
        return fail(why, PKSEED_NOT_FOUND,
                    "'%.200s' does not exist, and auto_create is off: define it first", spec->row);
    if (!spec->defined && !rows_check_spelling(on, spec->kind, spec->type_key, why))
        return false;
    return db_change(&on->sql,
                     "UPDATE pk_meta SET value = value + 1 WHERE name = 'created' AND value < %jd",
                     policy.most) == 1 ||
           fail(why, PKSEED_FORBIDDEN, "requests have created %jd counters, which is max_counters",
                policy.most);
}

bool rows_write(store *on, row_set *set, int64_t value, fault *why) {
    db *sql = &on->sql;
    const char *table = rows_table(set->spec->kind);
    if (!rows_fit(on, set, value, why))
        return false;
    for (size_t i = 0; i < set->found->count; i++) {
        int64_t version = db_number(set->found, i, 2);
        SCOPED_BUFFER unchanged = {0};
        add_unchanged(sql, &unchanged, "version", db_text(set->found, i, 2), version);
        add_unchanged(sql, &unchanged, "value", db_text(set->found, i, 1),
                      db_number(set->found, i, 1));
        if (db_change(sql, "UPDATE %-s SET value = %jd, version = %jd WHERE type = %s%-s", table,
                      value, version + 1, db_text(set->found, i, 0), unchanged.data) != 1)
            db_fail(sql, DB_RACE, "other writers keep changing '%.200s'", set->spec->row);
    }
    if (!set->stored)
        db_change(sql, "INSERT INTO %-s (type, value, version) VALUES (%s, %jd, 1)", table,
                  set->spec->row, value);
    set->version++;
    return true;
}

void rows_remember(store *on, const row_set *set, int64_t value) {
    char id[COUNTER_ID_SIZE];
    rows_id(on, set->spec->kind, set->spec->row, id);
    guard_raise(on->memory, &on->sql, id, (guard_mark){value, set->reset});
}

int64_t rows_base(const row_set *set) {
    return MAX(set->value, set->spec->floor - 1);
}

void rows_exhausted(const row_set *set, int64_t base, int64_t wanted, fault *why) {
    int64_t left = MAX(set->ceiling - base, 0);
    char amount[80] = "no numbers left";
    if (left > 0)
        snprintf(amount, sizeof amount, "only %jd left to reserve, not %jd", left, wanted);
    fault_set(why, PKSEED_EXHAUSTED, "'%.200s' has %s: its last is %jd%s", set->spec->row, amount,
              set->ceiling,
              set->ceiling < set->spec->ceiling ? ", the most that pk_seed.value holds: " WIDEN
                                                : "");
}

bool rows_unfit(const job *work, fault *why) {
    if (work->status == DB_UNFIT)
        fault_set(why, PKSEED_BAD_REQUEST, "pk_seed.type cannot hold this name: " WIDEN " (%s)",
                  work->error);
    return work->status == DB_UNFIT;
}
