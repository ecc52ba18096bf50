/* Serves a request for serial numbers. */
#include "daemon/generators/serial/serial.h"

#include "daemon/generators/keys.h"
#include "daemon/store/planted.h"

#include "common/model/calendar.h"

/* A request, as its type's definition reads it. */
typedef struct {
    const char *name;
    const serial_type *type;
    date day;
    shape shape;
} reading;

static bool check_fields(const arguments *all, const serial_type *type, fault *why) {
    const serial_arguments *args = &all->serial;
    if (all->op == OP_SERIAL_LEASE && type->mode != MODE_CACHED)
        return fail(why, PKSEED_CONFLICT, "only a cached type can be leased, and this one is %s",
                    mode_names[type->mode]);
    if (all->op == OP_SERIAL_LEASE && format_is_dated(&type->form) && !args->date)
        return fail(why, PKSEED_BAD_REQUEST,
                    "a lease on a dated format needs 'date', or it would outlive its period");

    if (args->key && type->mode == MODE_CACHED)
        return fail(why, PKSEED_BAD_REQUEST,
                    "'key' needs a strict or gapless type: a cached one cannot repeat a reply");
    if (!args->key && type->mode == MODE_GAPLESS)
        return fail(why, PKSEED_BAD_REQUEST,
                    "a gapless type needs 'key', so that a retry does not leave a hole");

    if (!args->scope == format_is_scoped(&type->form))
        return fail(why, PKSEED_BAD_REQUEST, "%s",
                    args->scope ? "'scope' needs a format with {scope}, or scopes would print the "
                                  "same numbers"
                                : "'scope' is missing, and the type's format has {scope}");
    return format_is_plain(&type->form) || args->width == ABSENT ||
           fail(why, PKSEED_BAD_REQUEST, "'width' does not apply: the format's {seq:N} sets it");
}

/* Works out how the values are printed, and which counter they come from. */
static counter *locate(issuer *issuer, const request *request, reading *read, fault *why) {
    const serial_arguments *args = &request->args.serial;
    definition *known;
    if (!serial_name_is_free(issuer->catalog, read->name, why) ||
        !catalog_consult(issuer->catalog, KIND_SERIAL, read->name, &known, why))
        return NULL;

    read->type = known ? &known->as.serial : &plain_serial;
    const format *form = &read->type->form;
    if (!check_fields(&request->args, read->type, why) ||
        !serial_day(issuer, known, args->date, &read->day, why) ||
        !format_shape(form, read->day, args->scope ? args->scope : "", &read->shape, why))
        return NULL;
    if (format_is_plain(form))
        read->shape.width = args->width != ABSENT ? (int)args->width
                            : request->unpadded   ? 1
                                                  : WIDTH_DEFAULT;

    char period[PERIOD_SIZE];
    format_period(form, read->day, period);
    counter_name name = {KIND_SERIAL, read->name, .scope = args->scope, .period = period};
    return allocator_counter(issuer->allocator, &name, why);
}

/* The date is as given, so that a retry may cross midnight. */
static void make_order(const issuer *issuer, request *request, const reading *read) {
    const serial_arguments *args = &request->args.serial;
    const format *form = &read->type->form;
    char scope[NAME_SIZE];
    catalog_key(issuer->catalog, KIND_SERIAL, args->scope ? args->scope : "", scope);

    key_terms terms = {.kind = KIND_SERIAL,
                       .count = request->args.count,
                       .width = args->width == ABSENT ? WIDTH_DEFAULT : args->width,
                       .date = args->date ? args->date : "",
                       .scope = scope,
                       .takes_width = format_is_plain(form),
                       .takes_date = format_is_dated(form),
                       .takes_scope = format_is_scoped(form)};
    keys_make_order(issuer, request, &read->shape, read->name, args->key, &terms,
                    read->type->mode == MODE_GAPLESS);
    if (read->day.year)
        request->order->entry.day = calendar_number(read->day);
}

static void send_lease(request *TAKEN request, counter *counter, const shape *shape) {
    json_t *ranges = json_array();
    for (int64_t wanted = request->args.count, first, count; wanted > 0; wanted -= count) {
        count = counter_take(counter, wanted, &first);
        json_array_append_new(ranges, json_pack("{so so}", "first", json_sprintf("%jd", first),
                                                "last", json_sprintf("%jd", first + (count - 1))));
    }

    request_reply(request, json_pack("{so ss ss si}", "ranges", ranges, "prefix", shape->prefix,
                                     "suffix", shape->suffix, "width", shape->width));
}

static void send_values(request *TAKEN request, counter *counter, const shape *shape) {
    for (int64_t wanted = request->args.count, first, count; wanted > 0; wanted -= count) {
        count = counter_take(counter, wanted, &first);
        request_add_run(request, first, count);
    }
    request_send_values(request, shape, NULL);
}

static bool serve_cached(issuer *issuer, request *request, counter *counter, const reading *read,
                         fault *why) {
    counter_clip(counter, read->type->start, format_ceiling(&read->type->form));
    if (counter_remaining(counter) < request->args.count)
        return allocator_wait(issuer->allocator, counter, request, why);

    meter_add(&counter->traffic, issuer->runtime->now_ms, request->args.count);
    (request->args.op == OP_SERIAL_LEASE ? send_lease : send_values)(request, counter,
                                                                     &read->shape);
    serial_keep_stocked(issuer, counter, read->type);
    return true;
}

bool serial_issue(issuer *issuer, request *request, fault *why) {
    reading read;
    read.name = allocator_spelling(issuer->allocator, request->args.serial.type);
    read.type = &plain_serial;

    counter *counter = locate(issuer, request, &read, why);
    if (counter && (read.type->mode == MODE_CACHED ||
                    (PLANTED(strict_is_cached) && !request->args.serial.key)))
        return serve_cached(issuer, request, counter, &read, why);
    if (!counter && !request->args.serial.key)
        return false;

    if (!counter)
        read = (reading){read.name, read.type, .day = {0}};
    make_order(issuer, request, &read);
    return counter ? allocator_order(issuer->allocator, counter, request, why)
                   : keys_recall(issuer, request, why);
}
