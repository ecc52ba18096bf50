/* serial.define, for a whole type. */
#include "daemon/admin/admin.h"

#include <glib.h>
#include <string.h>
#include <strings.h>

#include "daemon/admin/definitions/look_alikes.h"
#include "daemon/admin/definitions/serial_change.h"
#include "daemon/generators/serial/serial.h"
#include "daemon/store/records/closings.h"

bool check_serial_definition(const issuer *issuer, task *task) {
    const arguments *args = task->args;
    if (!args->scope.given && !task->is_admin)
        return fail(&task->why, PKSEED_FORBIDDEN,
                    "defining a whole type needs the right 'admin'; 'configure' is for one scope");

    const char *zone = get_text(args->given, "zone", plain_serial.zone);
    int day;
    if (!calendar_day(zone, task->now_ms, &day))
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "'zone' must be an IANA name such as Asia/Shanghai; '%s' is unknown", zone);

    /* A row of `apply` has not been resolved yet. The task resolves it, and checks again. */
    char key[NAME_SIZE];
    name type = name_cache_guess(issuer->catalog->names, NAME_TYPE, task->args->type.given, key);
    if (!serial_name_is_free(issuer->catalog, type, &task->why))
        return false;

    const definition *known = catalog_find(issuer->catalog, KIND_SERIAL, type);
    const char *mode = get_text(args->given, "mode", mode_names[MODE_CACHED]);
    bool was_cached = !known || known->as.serial.mode == MODE_CACHED;
    if (was_cached && strcasecmp(mode, mode_names[MODE_CACHED]) != 0)
        series_give_up_caches(issuer, task, type, (name){0});

    if (!task->outer && !args->scope.given)
        look_alikes_note(issuer->catalog, task, known);
    return true;
}

static void keep_the_past(json_t *body, const json_t *stored) {
    static const char *const names[] = {"earlier",    "pruned",     "scramble_key",
                                        "has_series", "has_ranges", "splits_rows"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_t *value = json_object_get(stored, names[i]);
        if (value)
            json_object_set(body, names[i], value);
    }
}

/* The stored definition, with what the request gives in place of its own. */
static json_t *make_body(task *task, const series *old) {
    const json_t *stored = old->named.stored;
    json_auto_t *base = json_object();
    json_auto_t *dated = json_object();
    json_object_update(base, (json_t *)stored);
    json_object_update_new(dated, json_deep_copy(json_object_get(stored, "dated")));
    if (!serial_change_merge(task, old, base, dated))
        return NULL;

    serial_type first;
    if (!serial_type_from_json(base, &first, &task->why))
        return NULL;

    json_t *body = task_keep(task, serial_type_to_json(&first));
    keep_the_past(body, stored);
    if (json_object_size(dated) > 0)
        json_object_set(body, "dated", dated);

    /* A type keeps its key for ever, since the values that it has issued are read by it. */
    if (first.scheme.scrambled && !json_object_get(body, "scramble_key"))
        json_object_set_new(body, "scramble_key", scramble_new_key());

    return body;
}

static bool splits_rows(const timeline *line) {
    for (size_t i = 0; i < line->stage_count; i++) {
        if (line->stages[i].ranges || numbering_is_split(&line->stages[i].scheme))
            return true;
    }

    return false;
}

static bool has_split_rows(task *task, name type) {
    seed_row *rows;
    return seeds_of_type(task->store, KIND_SERIAL, type, SEEDS_PARTS, 1, &rows) > 0;
}

static bool check_room_to_split(task *task, const serial_change *change) {
    name type = change->old->named.type;
    if (!splits_rows(&change->new->line) || change->old->line.stages->owns_split_rows)
        return true;

    /* A collation takes a full-width '#' for the plain one. */
    g_autofree char *folded = name_fold(type.text);
    if (strchr(folded, '#'))
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "a type with periods, scopes or ranges cannot have '#'");
    if (has_split_rows(task, type))
        return fail(&task->why, PKSEED_CONFLICT,
                    "other types are named '%.200s#...', where its periods and scopes would go",
                    type.text);

    return true;
}

static void lock_and_read_rows(task *task, serial_change *change) {
    name type = change->old->named.type;
    unsigned which = SEEDS_OWN;
    if (change->old->line.stages->owns_split_rows)
        which |= SEEDS_PARTS;
    gate_touch(&task->gate, KIND_SERIAL, type, which);

    seed_row *rows;
    size_t count = seeds_of_type(task->store, KIND_SERIAL, type, which, 0, &rows);
    change->row_count = seeds_keep_used_serials(task->store, rows, count);
    change->rows = rows;
}

static bool has_scopes_in_use(task *task, const series *old) {
    name type = old->named.type;
    if (old->type.has_series || old->type.pruned || task->gate.state.margin > 0)
        return true;
    if (old->line.stages->owns_split_rows && has_split_rows(task, type))
        return true;

    json_auto_t *closings = closings_of_type(task->store, type);
    json_object_del(closings, type.key);
    return json_object_size(closings) > 0;
}

static bool check_scope_settings(task *task, const serial_change *change) {
    const serial_type *old = &change->old->type;
    const serial_type *new = &change->new->type;
    bool mends_spelling = new->exact_scopes != old->exact_scopes;
    bool gains_list = new->known_scopes && !old->known_scopes;
    if (!change->old->named.stored || !(mends_spelling || gains_list))
        return true;
    if (!has_scopes_in_use(task, change->old))
        return true;

    if (mends_spelling)
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%.200s' is in use, so 'exact_scopes' cannot change",
                    change->old->named.type.text);

    task_warn(task,
              "scopes that are in use are refused too, until 'pkseed add-scope' has added them");
    return true;
}

/* The audit can then tell numbers from before the ledger from holes in it. */
static void cover_earlier_numbers(task *task, const serial_change *change) {
    const seed_row *rows = change->rows;
    gate_record_earlier(&task->gate, change->old->named.type, rows, change->row_count);

    if (change->row_count > 0 && change->old->type.mode == MODE_CACHED)
        task_warn(task,
                  "'%.200s' goes on after %jd%s. This daemon has handed back what it could; "
                  "numbers that other daemons had cached, or that a crash"
                  " lost, were never issued, and the audit counts them as earlier",
                  rows[0].name, rows[0].value,
                  change->row_count > 1 ? ", and the type's other counters likewise" : "");
}

/* What a gapless or an ordered type needs to know of the numbers that came before. */
static void record_the_past(task *task, const serial_change *change) {
    const serial_type *new = &change->new->type;
    if (new->mode == MODE_GAPLESS && change->old->type.mode != MODE_GAPLESS)
        cover_earlier_numbers(task, change);

    if (serial_change_brings_order(change) && change->row_count > 0)
        gate_fill_latest(&task->gate, change->old->named.type, new->zone);
}

static bool check_and_record(task *task, serial_change *change) {
    if (!check_room_to_split(task, change) || !check_scope_settings(task, change))
        return false;

    /* A scope's own dates may meet the type's in ways that the type alone does not show. */
    bool reserves_otherwise = serial_change_affects_reservations(change);
    if (!reserves_otherwise && !change->new->type.is_dated)
        return true;

    lock_and_read_rows(task, change);
    serial_change of_all_rows = *change;
    if (!define_every_series(task, change) || !serial_change_check(task, change))
        return false;

    record_the_past(task, &of_all_rows);
    return true;
}

static json_t *define_type(task *task, const series *old) {
    json_t *body = make_body(task, old);
    if (!body)
        return NULL;

    subject becomes = {old->named.type, .stored = body};
    const series *new = series_make(task, becomes, NULL);
    if (!new)
        return NULL;

    serial_change change = {old,
                            new,
                            .is_of_type = true,
                            .earlier = task_keep(task, json_object()),
                            .has_ranges = get_flag(body, "has_ranges"),
                            .spans = task_keep(task, json_object())};
    json_object_update(change.earlier, json_object_get(body, "earlier"));
    if (!check_and_record(task, &change))
        return NULL;

    if (json_object_size(change.earlier) > 0)
        json_object_set(body, "earlier", change.earlier);
    if (splits_rows(&new->line) && !serial_type_splits_rows(body))
        json_object_set_new(body, "splits_rows", json_true());

    look_alikes_warn(task);
    return store_definition(task, KIND_SERIAL, old->named.type, old->named.stored,
                            json_incref(body));
}

/* The reply has the definition as it is on the day that the request is about. */
static void show_stage(task *task, json_t *reply, const series *old) {
    int day;
    if (!reply || !task->args->serial.date)
        return;
    if (!series_read_day(task, old, "effective", task->args->serial.date, &day))
        return;

    timeline line;
    fault ignored;
    if (timeline_read(reply, NULL, &line, &ignored)) {
        for (const char *const *field = stage_fields; *field; field++)
            json_object_del(reply, *field);
        json_object_update_new(reply, serial_type_to_json(timeline_on(&line, day)));
    }
    timeline_free(&line);

    json_object_set_new(reply, "effective", calendar_json(day));
    if (task->outer)
        json_object_set_new(reply, "before", serial_type_to_json(timeline_on(&old->line, day)));
}

json_t *define_serial(task *task) {
    if (!task_begin(task))
        return NULL;

    const series *old = series_load(task, SERIES_ANY);
    if (!old)
        return NULL;
    if (task->args->scope.given)
        return define_series(task, old);

    json_t *reply = define_type(task, old);
    show_stage(task, reply, old);
    return reply;
}
