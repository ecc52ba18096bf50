/* Serves a request for serial numbers. */
#include "daemon/generators/serial/serial.h"

#include "daemon/generators/keys.h"
#include "daemon/store/planted.h"

static bool make_shape(const issuer *issuer, const serial_reading *read, const char *scope,
                       shape *printed, fault *why) {
    char room[NAME_SIZE];
    if (*scope)
        scope = catalog_printed_scope(issuer->catalog, read->known, scope, room);

    return numbering_shape(&read->type->scheme, &read->type->key, &read->day, scope, printed, why);
}

/* Finds the counter, and how its values are printed. */
static counter *locate(issuer *issuer, const request *request, const serial_reading *read,
                       shape *printed, fault *why) {
    const format *form = &read->type->scheme.form;
    bool is_plain = format_is_plain(form);
    if (request->numeric && !is_plain && !serial_check_numeric(issuer, read->name, why))
        return NULL;

    const char *scope = read->scope.text ? read->scope.text : "";
    if (!make_shape(issuer, read, scope, printed, why))
        return NULL;

    counter_name rest = {KIND_SERIAL, .period = read->period};
    counter *counter = allocator_counter(issuer->allocator, read->name, read->scope, rest, why);
    if (!counter)
        return NULL;

    /* Of two new spellings that differ in letter case, the counter has the one that is recorded. */
    if (*scope && request->names.are_new &&
        !make_shape(issuer, read, counter_scope(counter), printed, why))
        return NULL;

    int64_t width = request->args.serial.width;
    if (is_plain && width != ABSENT)
        printed->width = (int)width;
    else if (is_plain)
        printed->width = request->unpadded ? 1 : WIDTH_DEFAULT;
    return counter;
}

/* The date is as given, so that a retry may cross midnight. */
static void make_exact_request(const issuer *issuer, request *request, const serial_reading *read,
                               const shape *printed) {
    const serial_type *type = read->type;
    bool gapless = type->mode == MODE_GAPLESS, per_scope = type->scheme.per_scope;
    if (!read->key) {
        keys_make_exact_request(issuer, request, printed, NULL, gapless);
        return;
    }

    name no_scope = {0};
    char space[COUNTER_ID_SIZE];
    ledger_space(KIND_SERIAL, read->name, per_scope ? read->scope : no_scope, space);

    /* A scope that is now passed over may still hold the key. */
    name given = request->names.scope;
    bool may_have_moved = type->keys_moved && given.text;
    char moved[COUNTER_ID_SIZE];
    if (may_have_moved)
        ledger_space(KIND_SERIAL, read->name, per_scope ? no_scope : given, moved);

    int64_t width = request->args.serial.width;
    key_terms terms = {.kind = KIND_SERIAL,
                       .count = request->args.count,
                       .width = width == ABSENT ? WIDTH_DEFAULT : width,
                       .date = read->date_term,
                       .scope = read->scope.key ? read->scope.key : "",
                       .takes_width = format_is_plain(&type->scheme.form),
                       .takes_date = read->takes_date,
                       .takes_scope = numbering_is_scoped(&type->scheme)};
    keys_make_exact_request(
        issuer, request, printed,
        &(exact_request_key){read->key, space, may_have_moved ? moved : NULL, terms}, gapless);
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

static bool serve_cached(issuer *issuer, request *request, counter *counter,
                         const serial_type *type, const shape *printed, fault *why) {
    counter_clip(counter, type->start, format_ceiling(&type->scheme.form));
    if (request->consecutive)
        counter_skip_breaks(counter, request->args.count);
    if (counter_remaining(counter) < request->args.count)
        return allocator_wait(issuer->allocator, counter, request, why);

    meter_add(&counter->traffic, issuer->runtime->now_ms, request->args.count);
    (request->args.op == OP_SERIAL_LEASE ? send_lease : send_values)(request, counter, printed);
    serial_keep_stocked(issuer, counter, type);
    return true;
}

bool serial_issue(issuer *issuer, request *request, fault *why) {
    serial_reading read;
    shape printed;
    counter *counter = serial_read(issuer, request, request->lenient, &read, why)
                           ? locate(issuer, request, &read, &printed, why)
                           : NULL;
    if (counter && (read.type->mode == MODE_CACHED || (PLANTED(strict_is_cached) && !read.key)))
        return serve_cached(issuer, request, counter, read.type, &printed, why);

    if (!counter && !read.key)
        return false;
    if (!counter) {
        make_exact_request(issuer, request, &read, &(shape){.scrambler.key = read.type->key});
        return keys_recall(issuer, request, why);
    }

    make_exact_request(issuer, request, &read, &printed);
    request->exact_request->entry.day = read.day.number;
    request->exact_request->must_be_read |= read.type->ordered;
    return allocator_exact_request(issuer->allocator, counter, request, why);
}
