/* serial.define. A definition keeps every numbering that its type has issued under, and a new one
 * must be unable to print what any of them could. */
#include "daemon/admin/admin.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "daemon/admin/serials/series.h"
#include "daemon/counters/grant_reach.h"
#include "daemon/generators/serial/serial.h"
#include "daemon/store/planted.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/records/seeds.h"

enum { LOOK_ALIKES_SHOWN = 3 };

static bool looks_alike(const catalog *catalog, const task *task, const definition *other,
                        const format *form) {
    const format *theirs = &other->as.serial.scheme.form;
    if (other->unreadable || format_is_plain(theirs))
        return false;
    if (!grant_reaches_type(task->request->grant, catalog->names, definition_name(other)))
        return false;

    return format_overlaps(theirs, 0, form);
}

/* Notes [name, format] of other types that could print the same values as a new format. */
static void note_look_alikes(const catalog *catalog, task *task, const definition *own) {
    format form;
    fault ignored;
    if (!format_parse(get_text(task->args->given, "format", ""), &form, &ignored))
        return;

    bool is_unchanged = own && text_equal(own->as.serial.scheme.form.text, form.text);
    if (is_unchanged || format_is_plain(&form))
        return;

    task->notes = json_array();
    for (const definition *other = catalog->all[KIND_SERIAL]; other; other = other->hh.next) {
        if (other == own || !looks_alike(catalog, task, other, &form))
            continue;

        const char *theirs = other->as.serial.scheme.form.text;
        json_array_append_new(task->notes, json_pack("[ss]", other->name, theirs));
        if (json_array_size(task->notes) == LOOK_ALIKES_SHOWN)
            return;
    }
}

static void warn_of_look_alikes(task *task) {
    for (size_t i = 0; i < json_array_size(task->notes); i++) {
        const json_t *other = json_array_get(task->notes, i);
        task_warn(task,
                  "the type '%.200s' could print the same values, under %s: keep the two out of "
                  "one column",
                  json_string_value(json_array_get(other, 0)),
                  json_string_value(json_array_get(other, 1)));
    }
}

bool check_serial_definition(const issuer *issuer, task *task) {
    const arguments *args = task->args;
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

    if (!task->outer)
        note_look_alikes(issuer->catalog, task, known);
    return true;
}

typedef struct {
    name name;
    const json_t *stored;
    serial_type old;
    serial_type new;
    const char *old_numbering; /* its name */
    bool changes_numbering;
    json_t *earlier; /* the numberings that have been used, with the digits of a plain one */

    bool has_split_rows; /* it has counted in rows named TYPE#... */
    int64_t plain_value; /* of the row named TYPE */
} redefinition;

static const char *numbering_name(task *task, const numbering *scheme) {
    SCOPED_BUFFER text = {0};
    numbering_add_name(&text, scheme);
    return store_keep(task->store, buffer_text(&text));
}

/* The stored definition, with what the request gives in place of its own. */
static json_t *merge_given(const task *task, json_t *stored) {
    json_t *merged = json_object();
    json_object_update(merged, stored);

    /* A row of `apply` says all that there is to say. */
    if (task->outer) {
        for (const field *each = operations[OP_SERIAL_DEFINE].fields; each->name; each++)
            json_object_del(merged, each->name);
    }

    json_object_update_new(merged, json_deep_copy(task->args->given));
    return merged;
}

static bool read_change(task *task, const subject *named, redefinition *change) {
    *change = (redefinition){.name = named->type, .stored = named->stored};
    change->earlier = task_keep(task, json_object());
    json_object_update(change->earlier, json_object_get(named->stored, "earlier"));

    const json_t *merged = task_keep(task, merge_given(task, named->stored));
    if (!serial_type_from_json(named->stored, &change->old, &task->why))
        return false;
    if (!serial_type_from_json(merged, &change->new, &task->why))
        return false;

    const char *new_numbering = numbering_name(task, &change->new.scheme);
    change->old_numbering = numbering_name(task, &change->old.scheme);
    change->changes_numbering = !text_equal(change->old_numbering, new_numbering);

    return numbering_is_safe(&change->new.scheme, &task->why);
}

static unsigned which_rows(const redefinition *change) {
    if (change->has_split_rows)
        return SEEDS_OWN | SEEDS_PARTS;

    return SEEDS_OWN;
}

static bool is_used(const redefinition *change) {
    return change->has_split_rows || change->plain_value > 0;
}

/* `names_taken` is whether any row is named TYPE#..., whichever type it is of. */
static bool check_room_to_split(task *task, const redefinition *change, bool names_taken) {
    if (!numbering_is_split(&change->new.scheme))
        return true;

    if (strchr(change->name.text, '#'))
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "a type with periods or scopes cannot have '#'");
    if (names_taken && !change->has_split_rows)
        return fail(&task->why, PKSEED_CONFLICT,
                    "other types are named '%.200s#...', where its periods and scopes would go",
                    change->name.text);

    return true;
}

static bool affects_reservations(const redefinition *change) {
    if (change->changes_numbering || change->old.start != change->new.start)
        return true;

    return change->old.mode != change->new.mode || change->old.ordered != change->new.ordered;
}

/* Finds out what the type has issued. If the change affects reservations, its rows stay locked. */
static bool lock_and_read_rows(task *task, redefinition *change) {
    seed_row *rows;
    bool names_taken =
        seeds_of_type(task->store, KIND_SERIAL, change->name, SEEDS_PARTS, 1, &rows) > 0;
    bool owns_them = names_taken && change->old.owns_split_rows;
    change->has_split_rows = owns_them || change->old.pruned;
    if (!check_room_to_split(task, change, names_taken))
        return false;

    if (affects_reservations(change))
        gate_touch(&task->gate, KIND_SERIAL, change->name, which_rows(change));

    if (seeds_of_type(task->store, KIND_SERIAL, change->name, SEEDS_OWN, 1, &rows) > 0)
        change->plain_value = rows[0].value;
    return true;
}

/* While a margin is in force, the type may have been used in rows that were lost. */
static bool allow_for_margin(task *task, redefinition *change) {
    int64_t margin = task->gate.state.margin;
    if (margin == 0 || PLANTED(definition_gets_round_the_margin))
        return true;

    if (change->new.start < change->old.start)
        return fail(&task->why, PKSEED_CONFLICT,
                    "numbers from its 'start' on may have been lost: " MARGIN_ADVICE);

    if (numbering_is_split(&change->old.scheme))
        change->has_split_rows = true;
    else
        change->plain_value =
            MAX(change->plain_value, rows_add_within(change->old.start - 1, margin, INT64_MAX));
    return true;
}

/* The numbering that is given up joins the earlier ones, if anything was issued under it. */
static void remember_old_numbering(redefinition *change) {
    const numbering *old = &change->old.scheme;
    bool is_split = numbering_is_split(old);
    bool was_used = is_split ? change->has_split_rows : change->plain_value > 0;
    if (!was_used)
        return;

    /* Its counters are not read, so they may have reached any length. */
    int64_t highest = change->plain_value;
    if (is_split && format_is_plain(&old->form))
        highest = INT64_MAX;

    int digits = snprintf(NULL, 0, "%jd", highest);
    json_object_set_new(change->earlier, change->old_numbering, json_integer(digits));
}

static bool refuse_repeat(task *task, const redefinition *change, const char *earlier_format) {
    const char *culprit = "this format";
    if (text_equal(earlier_format, change->new.scheme.form.text))
        culprit = "with another 'reset', 'fiscal_start', 'unique' or 'scramble', this";

    const char *how = *earlier_format ? "under " : "as a plain number";
    return fail(&task->why, PKSEED_CONFLICT,
                "%s could print a number already issued for '%.200s' %s%s: make the format "
                "differ in a literal or in length",
                culprit, change->name.text, how, earlier_format);
}

static bool check_earlier_numberings(task *task, const redefinition *change) {
    if (json_object_size(change->earlier) > EARLIER_MAX)
        return fail(&task->why, PKSEED_BAD_REQUEST, "a type may use at most %d formats",
                    EARLIER_MAX);

    const char *name;
    const json_t *digits;
    json_object_foreach (change->earlier, name, digits) {
        numbering earlier;
        if (!numbering_from_name(name, &earlier, &task->why))
            return false;

        if (numbering_could_repeat(&earlier, (int)json_integer_value(digits), &change->new.scheme))
            return refuse_repeat(task, change, earlier.form.text);
    }

    return true;
}

/* Whether the period gains days that can still be issued for, though it may have been pruned. */
static bool revives_period(const json_t *before, const json_t *after, const char *period,
                           closing closed) {
    int first;
    int last;
    int was_last;
    if (!serial_type_span_of(after, period, &first, &last))
        return false;
    if (!serial_type_span_of(before, period, &first, &was_last))
        return false;

    bool gains_open_days = last > was_last && last >= closed.pruned;
    bool may_be_pruned = was_last < MAX(closed.pruned, closed.scopes_pruned);
    return gains_open_days && may_be_pruned;
}

/* Numberings share a counter where their periods have one name, and a pruned one cannot go on. */
static bool check_pruned(task *task, const redefinition *change) {
    if (!change->old.pruned || !change->new.scheme.period_fields)
        return true;

    closing closed = closings_read(task->store, change->name.key);
    json_auto_t *before = serial_type_spans(change->stored);
    json_auto_t *after = json_object();
    numbering_add_spans(&change->new.scheme, after);

    const char *period;
    const json_t *ignored;
    json_object_foreach (after, period, ignored) {
        if (revives_period(before, after, period, closed))
            return fail(&task->why, PKSEED_CONFLICT,
                        "this would give later dates to the period %s of '%.200s', whose counter "
                        "may have been pruned: use another type",
                        period, change->name.text);
    }

    return true;
}

static bool has_known_scopes(task *task, const redefinition *change) {
    json_auto_t *closings = closings_of_type(task->store, change->name);
    json_object_del(closings, change->name.key);

    return change->has_split_rows || json_object_size(closings) > 0;
}

static bool check_settings(task *task, const redefinition *change) {
    const serial_type *old = &change->old;
    const serial_type *new = &change->new;

    bool is_gapless_in_use = old->mode == MODE_GAPLESS && is_used(change);
    bool stays_gapless = new->mode == MODE_GAPLESS &&new->start == old->start;
    if (is_gapless_in_use && !stays_gapless)
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%.200s' is a gapless series in use: its mode and start cannot change",
                    change->name.text);

    if (new->exact_scopes != old->exact_scopes && has_known_scopes(task, change))
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%.200s' is in use, so 'exact_scopes' cannot change", change->name.text);

    return true;
}

static bool check_change(task *task, const redefinition *change) {
    if (change->changes_numbering) {
        if (!check_earlier_numberings(task, change))
            return false;
        if (!check_pruned(task, change))
            return false;
    }

    return check_settings(task, change);
}

/* The audit can then tell numbers from before the ledger from holes in it. */
static void cover_earlier_numbers(task *task, const redefinition *change) {
    seed_row *rows;
    size_t count =
        seeds_of_type(task->store, KIND_SERIAL, change->name, which_rows(change), 0, &rows);

    size_t used = seeds_keep_used_serials(task->store, rows, count);
    gate_record_earlier(&task->gate, change->name, rows, used);

    if (used > 0 && change->old.mode == MODE_CACHED)
        task_warn(task,
                  "'%.200s' goes on after %jd%s. This daemon has handed back what it could; "
                  "numbers that other daemons had cached, or that a crash"
                  " lost, were never issued, and the audit counts them as earlier",
                  rows[0].name, rows[0].value,
                  used > 1 ? ", and the type's other counters likewise" : "");
}

/* What a gapless or an ordered type needs to know of the numbers that came before. */
static void record_the_past(task *task, const redefinition *change) {
    if (change->new.mode == MODE_GAPLESS && change->old.mode != MODE_GAPLESS)
        cover_earlier_numbers(task, change);

    bool becomes_ordered = change->new.ordered && !change->old.ordered;
    if (becomes_ordered && is_used(change))
        gate_fill_latest(&task->gate, change->name, change->new.zone);
}

static json_t *new_scramble_key(void) {
    scramble_key key;
    randombytes_buf(key.bytes, sizeof key.bytes);

    char text[2 * SCRAMBLE_KEY_BYTES + 1];
    sodium_bin2hex(text, sizeof text, key.bytes, sizeof key.bytes);
    return json_string(text);
}

static json_t *make_body(const redefinition *change) {
    json_t *body = serial_type_to_json(&change->new);
    if (json_object_size(change->earlier) > 0)
        json_object_set(body, "earlier", change->earlier);

    json_t *pruned = json_object_get(change->stored, "pruned");
    if (pruned)
        json_object_set(body, "pruned", pruned);

    /* A type keeps its key for ever, since the values that it has issued are read by it. */
    json_t *key = json_object_get(change->stored, "scramble_key");
    if (key)
        json_object_set(body, "scramble_key", key);
    else if (change->new.scheme.scrambled)
        json_object_set_new(body, "scramble_key", new_scramble_key());

    return body;
}

json_t *define_serial(task *task) {
    if (!task_begin(task))
        return NULL;

    subject named;
    if (!task_load_subject(task, KIND_SERIAL, task->args->type, &named))
        return NULL;

    redefinition change;
    if (!read_change(task, &named, &change))
        return NULL;
    if (!lock_and_read_rows(task, &change))
        return NULL;

    if (!allow_for_margin(task, &change))
        return NULL;

    if (change.changes_numbering)
        remember_old_numbering(&change);
    if (!check_change(task, &change))
        return NULL;

    record_the_past(task, &change);
    warn_of_look_alikes(task);

    return store_definition(task, KIND_SERIAL, named.type, named.stored, make_body(&change));
}
