#include "daemon/generators/serial.h"

#include <stdio.h>
#include <string.h>

static const serial_type *type_of(const definition *known) {
    return known ? &known->serial : &plain_serial;
}

definition *serial_parent_type(const engine *core, const char *row) {
    char type[NAME_SIZE];
    if (!format_row_type(row, type))
        return NULL;
    definition *known = catalog_find(&core->known, KIND_SERIAL, type);
    return known && known->serial.owns_split_rows ? known : NULL;
}

bool serial_name_is_free(const engine *core, const char *type, fault *why) {
    rule_row_parts parts;
    if (rule_split_row(type, &parts))
        return fail(why, PKSEED_BAD_REQUEST,
                    "'%.200s' is the name of a grade-code counter (TYPE-RULE-PARENT)", type);
    return !serial_parent_type(core, type) ||
           fail(why, PKSEED_CONFLICT,
                "'%.200s' is the name of a period or scope of the type before its '#'", type);
}

static bool today(engine *core, definition *known, date *day) {
    int64_t minute = core->wall_ms / 60000; /* no zone changes its date within a minute */
    if (known->today_minute != minute &&
        !core->hooks.local_day(known->serial.zone, core->wall_ms, &known->today))
        return false;
    known->today_minute = minute;
    *day = known->today;
    return true;
}

bool serial_day(engine *core, definition *known, const json_t *args, date *day, fault *why) {
    const char *given = get_text(args, "date", NULL);
    *day = (date){0};
    if (!known || !format_is_dated(&known->serial.form))
        return !given || fail(why, PKSEED_BAD_REQUEST,
                              "'date' needs a format with {yyyy}, {yy}, {MM} or {dd}");
    if (given)
        return text_date(given, day) || fail(why, PKSEED_BAD_REQUEST,
                                             "'date' must be a real day from 1970 on, written as "
                                             "2025-02-25");
    return today(core, known, day) ||
           fail(why, PKSEED_NOT_FOUND, "this host has no time zone '%s': install tzdata",
                known->serial.zone);
}

bool serial_is_past_period(engine *core, const counter *tally) {
    definition *known = tally->kind == KIND_SERIAL ? serial_parent_type(core, tally->name) : NULL;
    char period[PERIOD_SIZE];
    date day;
    if (!known || !today(core, known, &day))
        return false;
    format_period(&known->serial.form, day, period);
    const char *own = strchr(tally->name, '#') + 1;
    return strcspn(own, "#") != strlen(period) || !text_starts(own, period);
}

int64_t serial_cushion(const engine *core, const counter *tally) {
    int64_t minute = meter_minute(&tally->traffic, core->now_ms);
    return (int64_t)((double)minute * (double)core->options.outage_seconds * (1.1 / 60));
}

/* Holds a size to the type's largest step, and to a small share of the numbers left. */
static int64_t capped(const engine *core, const counter *tally, const serial_type *type,
                      int64_t size) {
    int64_t largest = type->max_step ? type->max_step : MAX(core->options.max_step, type->step);
    int64_t share = (tally->ceiling - tally->reserved) / STEP_SHARE;
    return MAX(MIN(size, MIN(largest, share)), 1);
}

static int64_t first_step(const engine *core, const serial_type *type) {
    return type->step ? type->step : core->options.step;
}

int64_t serial_step(const engine *core, const counter *tally, const serial_type *type) {
    return capped(core, tally, type, MAX(first_step(core, type), serial_cushion(core, tally)));
}

bool serial_prepare(engine *core, const counter *tally, const definition *known,
                    reservation *asked) {
    const serial_type *type = type_of(known);
    asked->spec.floor = type->start;
    asked->spec.ceiling = format_ceiling(&type->form);
    asked->step = serial_step(core, tally, type);
    if (type->mode == MODE_GAPLESS)
        asked->keep_keys_ms = 0;
    return tally->exact == (type->mode != MODE_CACHED);
}

static bool check_fields(const request *r, const serial_type *type, fault *why) {
    bool keyed = json_object_get(r->args, "key"), scoped = json_object_get(r->args, "scope");
    if (r->op == OP_SERIAL_LEASE && type->mode != MODE_CACHED)
        return fail(why, PKSEED_CONFLICT, "only a cached type can be leased, and this one is %s",
                    mode_names[type->mode]);
    if (r->op == OP_SERIAL_LEASE && format_is_dated(&type->form) &&
        !json_object_get(r->args, "date"))
        return fail(why, PKSEED_BAD_REQUEST,
                    "a lease on a dated format needs 'date', or it would outlive its period");
    if (keyed && type->mode == MODE_CACHED)
        return fail(why, PKSEED_BAD_REQUEST,
                    "'key' needs a strict or gapless type: a cached one cannot repeat a reply");
    if (!keyed && type->mode == MODE_GAPLESS)
        return fail(why, PKSEED_BAD_REQUEST,
                    "a gapless type needs 'key', so that a retry does not leave a hole");
    if (scoped != format_is_scoped(&type->form))
        return fail(why, PKSEED_BAD_REQUEST, "%s",
                    scoped ? "'scope' needs a format with {scope}, or scopes would print the same "
                             "numbers"
                           : "'scope' is missing, and the type's format has {scope}");
    return format_is_plain(&type->form) || !json_object_get(r->args, "width") ||
           fail(why, PKSEED_BAD_REQUEST, "'width' does not apply: the format's {seq:N} sets it");
}

/* Works out how the values are printed, and which counter they come from. */
static counter *locate(engine *core, request *r, const serial_type **type, shape *form,
                       fault *why) {
    const char *name = allocator_spelling(core, get_text(r->args, "type", ""));
    const char *scope = get_text(r->args, "scope", "");
    char period[PERIOD_SIZE], row[NAME_SIZE];
    definition *known;
    date day;
    if (!serial_name_is_free(core, name, why) ||
        !catalog_consult(&core->known, KIND_SERIAL, name, &known, why))
        return NULL;
    *type = type_of(known);
    const format *template = &(*type)->form;
    if (!check_fields(r, *type, why) || !serial_day(core, known, r->args, &day, why) ||
        !format_shape(template, day, scope, form, why))
        return NULL;
    if (format_is_plain(template))
        form->width = (int)get_number(r->args, "width", r->unpadded ? 1 : WIDTH_DEFAULT);
    format_period(template, day, period);
    if (!format_row(name, period, scope, row, why))
        return NULL;
    return allocator_counter(core, KIND_SERIAL, name, row, why);
}

static void reply_lease(engine *core, request *r, counter *tally, const shape *form) {
    json_t *ranges = json_array();
    for (int64_t wanted = r->count, first, count; wanted > 0; wanted -= count) {
        count = counter_take(tally, wanted, &first);
        json_array_append_new(ranges, json_pack("{so so}", "first", json_sprintf("%jd", first),
                                                "last", json_sprintf("%jd", first + (count - 1))));
    }
    request_reply(core, r,
                  json_pack("{so ss ss si}", "ranges", ranges, "prefix", form->prefix, "suffix",
                            form->suffix, "width", form->width));
}

static void reply_values(engine *core, request *r, counter *tally, const shape *form) {
    reply_begin_values(core);
    for (int64_t wanted = r->count, first, count; wanted > 0; wanted -= count) {
        count = counter_take(tally, wanted, &first);
        reply_add_run(core, r, form, first, count);
    }
    reply_send_values(core, r);
}

/* What a retry with the same key must repeat. The date is as given, so a retry may cross midnight.
 */
static void order_exactly(engine *core, request *r, counter *tally, const shape *form) {
    char arguments[400], scope[NAME_SIZE];
    catalog_key(&core->known, KIND_SERIAL, get_text(r->args, "scope", ""), scope);
    snprintf(arguments, sizeof arguments, "count=%jd width=%jd date=%.10s scope=%.256s", r->count,
             get_number(r->args, "width", WIDTH_DEFAULT), get_text(r->args, "date", ""), scope);
    allocator_order(core, tally, r, form, arguments);
}

void serial_issue(engine *core, request *r) {
    const serial_type *type;
    shape form;
    fault why;
    counter *tally = locate(core, r, &type, &form, &why);
    if (!tally) {
        request_fail(core, r, &why);
        return;
    }
    if (type->mode != MODE_CACHED) {
        order_exactly(core, r, tally, &form);
        return;
    }
    counter_clip(tally, type->start, format_ceiling(&type->form));
    if (!allocator_can_serve(core, tally, r))
        return;
    meter_add(&tally->traffic, core->now_ms, r->count);
    (r->op == OP_SERIAL_LEASE ? reply_lease : reply_values)(core, r, tally, &form);
    int64_t low = MAX((first_step(core, type) + 1) / 2, serial_cushion(core, tally));
    if (counter_remaining(tally) < capped(core, tally, type, low))
        allocator_refill(core, tally);
}
