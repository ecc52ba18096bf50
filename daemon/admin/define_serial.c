/* serial.define. A definition keeps every format that its type has issued under, and a new one
 * must be unable to print what any of them could. */
#include "daemon/admin/admin.h"

#include "daemon/generators/serial/serial.h"
#include "daemon/store/seeds.h"

#include "common/model/calendar.h"

#include <stdio.h>
#include <string.h>

enum { EARLIER_MAX = 32 };

bool check_serial_definition(const issuer *issuer, task *task) {
    const char *zone = get_text(task->args->define.given, "zone", plain_serial.zone);
    date day;
    if (!calendar_day(zone, task->now_ms, &day))
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "'zone' must be an IANA name such as Asia/Shanghai; '%s' is unknown", zone);

    return serial_name_is_free(issuer->catalog, task->args->define.name, &task->why);
}

typedef struct {
    const char *name;
    char key[NAME_SIZE];
    unsigned rows; /* which are the type's */
    serial_type old, new;
    json_t *earlier; /* format -> the digits that a plain number reached */
    int64_t plain_value;
} redefinition;

static bool read_rows(task *task, redefinition *change) {
    seed_row *rows;
    bool any = seeds_of_type(task->store, KIND_SERIAL, change->name, SEEDS_PARTS, 1, &rows);
    change->rows = SEEDS_OWN | (any && change->old.owns_split_rows ? SEEDS_PARTS : 0);
    if (format_is_split(&change->new.form) && strchr(change->name, '#'))
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "a type with periods or scopes cannot have '#'");
    if (format_is_split(&change->new.form) && any && !(change->rows & SEEDS_PARTS))
        return fail(&task->why, PKSEED_CONFLICT,
                    "other types are named '%.200s#...', where its periods and scopes would go",
                    change->name);

    if (change->old.mode != change->new.mode ||
        !text_equal(change->old.form.text, change->new.form.text))
        seeds_touch(task->store, KIND_SERIAL, change->name, change->rows);
    seeds_of_type(task->store, KIND_SERIAL, change->name, SEEDS_OWN, 1, &rows);
    change->plain_value = rows->value;
    return true;
}

static bool check_format(task *task, redefinition *change) {
    const format *old = &change->old.form, *new = &change->new.form;
    if (text_equal(old->text, new->text))
        return true;

    if (format_is_split(old) ? change->rows & SEEDS_PARTS : change->plain_value > 0)
        json_object_set_new(change->earlier, old->text,
                            json_integer(snprintf(NULL, 0, "%jd", change->plain_value)));
    if (json_object_size(change->earlier) > EARLIER_MAX)
        return fail(&task->why, PKSEED_BAD_REQUEST, "a type may use at most %d formats",
                    EARLIER_MAX);

    const char *text;
    const json_t *digits;
    json_object_foreach (change->earlier, text, digits) {
        format earlier;
        if (!format_parse(text, &earlier, &task->why))
            return false;
        if (format_overlaps(&earlier, (int)json_integer_value(digits), new))
            return fail(
                &task->why, PKSEED_CONFLICT,
                "this format could print a number already issued for '%.200s' %s%s: make it "
                "differ in a literal or in length",
                change->name, *text ? "under " : "as a plain number", text);
    }
    return true;
}

/* The audit can then tell numbers from before the ledger from holes in it. */
static void cover_earlier_numbers(task *task, const redefinition *change) {
    char space[COUNTER_ID_SIZE];
    ledger_space(KIND_SERIAL, change->key, space);

    seed_row *rows;
    size_t count = seeds_of_type(task->store, KIND_SERIAL, change->name, change->rows, 0, &rows),
           used = 0;
    ledger_entry **entries = store_allocate(task->store, count * sizeof(ledger_entry *));
    for (size_t i = 0; i < count; i++)
        if (rows[i].value > 0)
            entries[used++] =
                ledger_earlier_entry(task->store, space, rows[i].name, rows[i].value, task->now_ms);
    ledger_cover(task->store, task->state.format, entries, used);
}

static bool check_mode(task *task, const redefinition *change) {
    bool used = change->rows & SEEDS_PARTS || change->plain_value > 0;
    if (change->old.mode == MODE_GAPLESS)
        return !used ||
               (change->new.mode == MODE_GAPLESS && change->new.start == change->old.start) ||
               fail(&task->why, PKSEED_CONFLICT,
                    "'%.200s' is a gapless series in use: its mode and start cannot change",
                    change->name);

    if (change->new.mode == MODE_GAPLESS)
        cover_earlier_numbers(task, change);
    return true;
}

json_t *define_serial(task *task) {
    json_auto_t *earlier = json_object();
    redefinition change = {.name = task->args->define.name, .earlier = earlier};
    seed_row *own;
    task_begin(task);
    if (seeds_of_type(task->store, KIND_SERIAL, change.name, SEEDS_OWN, 1, &own))
        change.name = own->name;

    json_auto_t *stored = task_definition(task, KIND_SERIAL, change.name, change.key);
    json_auto_t *merged = json_object(), *given = json_deep_copy(task->args->define.given);
    json_object_update(merged, stored);
    json_object_update(merged, given);
    json_object_update(earlier, json_object_get(stored, "earlier"));
    if (!serial_type_from_json(stored, &change.old, &task->why) ||
        !serial_type_from_json(merged, &change.new, &task->why) || !read_rows(task, &change) ||
        !check_format(task, &change) || !check_mode(task, &change))
        return NULL;

    json_t *body = serial_type_to_json(&change.new);
    if (json_object_size(earlier) > 0)
        json_object_set(body, "earlier", earlier);
    return store_definition(task, KIND_SERIAL, change.key, stored, body);
}
