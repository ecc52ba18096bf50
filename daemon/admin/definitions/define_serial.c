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
#include "daemon/store/records/closings.h"
#include "daemon/store/records/seeds.h"
#include "daemon/store/reserve/latest.h"

enum { LOOK_ALIKES_SHOWN = 3 };

static void note_look_alikes(const catalog *catalog, task *task, const definition *own) {
    format form;
    fault ignored;
    if (!format_parse(get_text(task->args->define.given, "format", ""), &form, &ignored) ||
        format_is_plain(&form) || (own && text_equal(own->as.serial.scheme.form.text, form.text)))
        return;

    task->notes = json_array();
    for (const definition *other = catalog->all[KIND_SERIAL];
         other && json_array_size(task->notes) < LOOK_ALIKES_SHOWN; other = other->hh.next) {
        const format *theirs = &other->as.serial.scheme.form;
        if (other != own && !other->unreadable && !format_is_plain(theirs) &&
            grant_reaches_type(task->request->grant, catalog->names, definition_name(other)) &&
            format_overlaps(theirs, 0, &form))
            json_array_append_new(task->notes, json_pack("[ss]", other->name, theirs->text));
    }
}

bool check_serial_definition(const issuer *issuer, task *task) {
    const define_arguments *args = &task->args->define;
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
    if ((!known || known->as.serial.mode == MODE_CACHED) &&
        strcasecmp(get_text(args->given, "mode", mode_names[MODE_CACHED]),
                   mode_names[MODE_CACHED]) != 0)
        series_give_up_caches(issuer, task, type, (name){0});
    if (!task->outer)
        note_look_alikes(issuer->catalog, task, known);
    return true;
}

typedef struct {
    name name;
    serial_type old, new;
    buffer old_name, new_name; /* of their numberings */
    const json_t *stored;
    json_t *earlier;

    unsigned rows; /* which are the type's */
    int64_t plain_value;
} redefinition;

static bool read_rows(task *task, redefinition *change) {
    seed_row *rows;
    bool any = seeds_of_type(task->store, KIND_SERIAL, change->name, SEEDS_PARTS, 1, &rows);
    change->rows =
        SEEDS_OWN | ((any && change->old.owns_split_rows) || change->old.pruned ? SEEDS_PARTS : 0);

    if (numbering_is_split(&change->new.scheme) && strchr(change->name.text, '#'))
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "a type with periods or scopes cannot have '#'");
    if (numbering_is_split(&change->new.scheme) && any && !(change->rows & SEEDS_PARTS))
        return fail(&task->why, PKSEED_CONFLICT,
                    "other types are named '%.200s#...', where its periods and scopes would go",
                    change->name.text);

    if (change->old.mode != change->new.mode || change->old.ordered != change->new.ordered ||
        change->old.start != change->new.start ||
        !text_equal(change->old_name.data, change->new_name.data))
        gate_touch(&task->gate, KIND_SERIAL, change->name, change->rows);

    seeds_of_type(task->store, KIND_SERIAL, change->name, SEEDS_OWN, 1, &rows);
    change->plain_value = rows->value;
    return true;
}

static bool check_numbering(task *task, redefinition *change) {
    if (text_equal(change->old_name.data, change->new_name.data))
        return true;

    bool split = numbering_is_split(&change->old.scheme);
    if (split ? change->rows & SEEDS_PARTS : change->plain_value > 0)
        json_object_set_new(change->earlier, change->old_name.data,
                            json_integer(snprintf(NULL, 0, "%jd",
                                                  split && format_is_plain(&change->old.scheme.form)
                                                      ? INT64_MAX
                                                      : change->plain_value)));
    if (json_object_size(change->earlier) > EARLIER_MAX)
        return fail(&task->why, PKSEED_BAD_REQUEST, "a type may use at most %d formats",
                    EARLIER_MAX);

    const char *name;
    const json_t *digits;
    json_object_foreach (change->earlier, name, digits) {
        numbering earlier;
        if (!numbering_from_name(name, &earlier, &task->why))
            return false;

        const char *text = earlier.form.text;
        if (numbering_could_repeat(&earlier, (int)json_integer_value(digits), &change->new.scheme))
            return fail(&task->why, PKSEED_CONFLICT,
                        "%s could print a number already issued for '%.200s' %s%s: make the format "
                        "differ in a literal or in length",
                        text_equal(text, change->new.scheme.form.text)
                            ? "with another 'reset', 'fiscal_start', 'unique' or 'scramble', this"
                            : "this format",
                        change->name.text, *text ? "under " : "as a plain number", text);
    }
    return true;
}

/* Numberings share a counter where their periods have one name, and a pruned one cannot go on. */
static bool check_pruned(task *task, const redefinition *change) {
    if (!change->old.pruned || !change->new.scheme.period_fields ||
        text_equal(change->old_name.data, change->new_name.data))
        return true;

    closing closed = closings_read(task->store, change->name.key);
    json_auto_t *before = serial_type_spans(change->stored), *after = json_object();
    numbering_add_spans(&change->new.scheme, after);

    const char *period;
    const json_t *ignored;
    json_object_foreach (after, period, ignored) {
        int first, last, was_last;
        if (serial_type_span_of(after, period, &first, &last) && last >= closed.pruned &&
            serial_type_span_of(before, period, &first, &was_last) && last > was_last &&
            was_last < MAX(closed.pruned, closed.scopes_pruned))
            return fail(&task->why, PKSEED_CONFLICT,
                        "this would give later dates to the period %s of '%.200s', whose counter "
                        "may have been pruned: use another type",
                        period, change->name.text);
    }
    return true;
}

/* The audit can then tell numbers from before the ledger from holes in it. */
static void cover_earlier_numbers(task *task, const redefinition *change) {
    seed_row *rows;
    size_t count = seeds_of_type(task->store, KIND_SERIAL, change->name, change->rows, 0, &rows);
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        counter_parts parts;
        bool is_code_row = counter_split(KIND_RULE, rows[i].name, &parts);
        if (rows[i].value > 0 && !is_code_row)
            rows[used++] = rows[i];
    }
    gate_record_earlier(&task->gate, change->name, rows, used);

    if (used > 0 && change->old.mode == MODE_CACHED)
        task_warn(task,
                  "'%.200s' goes on after %jd%s. This daemon has handed back what it could; "
                  "numbers that other daemons had cached, or that a crash"
                  " lost, were never issued, and the audit counts them as earlier",
                  rows[0].name, rows[0].value,
                  used > 1 ? ", and the type's other counters likewise" : "");
}

static bool check_mode(task *task, const redefinition *change) {
    bool used = change->rows & SEEDS_PARTS || change->plain_value > 0;
    if (change->old.mode == MODE_GAPLESS && used &&
        (change->new.mode != MODE_GAPLESS || change->new.start != change->old.start))
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%.200s' is a gapless series in use: its mode and start cannot change",
                    change->name.text);
    if (change->rows & SEEDS_PARTS && change->new.exact_scopes != change->old.exact_scopes)
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%.200s' is in use, so 'exact_scopes' cannot change", change->name.text);

    if (change->new.mode == MODE_GAPLESS && change->old.mode != MODE_GAPLESS)
        cover_earlier_numbers(task, change);
    if (change->new.ordered && !change->old.ordered && used)
        latest_fill(task->store, change->name, change->new.zone);
    return true;
}

static bool check_change(task *task, redefinition *change) {
    numbering_add_name(&change->old_name, &change->old.scheme);
    numbering_add_name(&change->new_name, &change->new.scheme);
    bool allowed = numbering_is_safe(&change->new.scheme, &task->why) && read_rows(task, change) &&
                   check_numbering(task, change) && check_pruned(task, change) &&
                   check_mode(task, change);

    buffer_free(&change->old_name);
    buffer_free(&change->new_name);
    return allowed;
}

static json_t *new_scramble_key(void) {
    scramble_key key;
    char text[2 * SCRAMBLE_KEY_BYTES + 1];
    randombytes_buf(key.bytes, sizeof key.bytes);
    return json_string(sodium_bin2hex(text, sizeof text, key.bytes, sizeof key.bytes));
}

static json_t *make_body(const redefinition *change) {
    const json_t *stored = change->stored;
    json_t *body = serial_type_to_json(&change->new);
    if (json_object_size(change->earlier) > 0)
        json_object_set(body, "earlier", change->earlier);

    json_object_set(body, "pruned", json_object_get(stored, "pruned"));
    if (json_object_set(body, "scramble_key", json_object_get(stored, "scramble_key")) != 0 &&
        change->new.scheme.scrambled)
        json_object_set_new(body, "scramble_key", new_scramble_key());
    return body;
}

json_t *define_serial(task *task) {
    subject named;
    if (!task_begin(task) || !task_load_subject(task, KIND_SERIAL, task->args->type, &named))
        return NULL;

    json_t *stored = named.stored;
    json_auto_t *earlier = json_object();
    redefinition change = {.name = named.type, .earlier = earlier};
    json_auto_t *merged = json_object(), *given = json_deep_copy(task->args->define.given);
    change.stored = stored;
    json_object_update(merged, stored);
    for (const field *each = operations[OP_SERIAL_DEFINE].fields; task->outer && each->name; each++)
        json_object_del(merged, each->name); /* a file says all that there is to say */
    json_object_update(merged, given);
    json_object_update(earlier, json_object_get(stored, "earlier"));

    if (!serial_type_from_json(stored, &change.old, &task->why) ||
        !serial_type_from_json(merged, &change.new, &task->why) || !check_change(task, &change))
        return NULL;

    for (size_t i = 0; i < json_array_size(task->notes); i++) {
        const json_t *other = json_array_get(task->notes, i);
        task_warn(task,
                  "the type '%.200s' could print the same values, under %s: keep the two out of "
                  "one column",
                  json_string_value(json_array_get(other, 0)),
                  json_string_value(json_array_get(other, 1)));
    }
    return store_definition(task, KIND_SERIAL, change.name, stored, make_body(&change));
}
