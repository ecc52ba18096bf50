/* Serves a request for serial numbers. */
#include "daemon/generators/serial/serial.h"

#include "daemon/generators/keys.h"
#include "daemon/store/planted.h"

/* Finds the counter, and how its values are printed. That is with the scope as the counter has it.
 */
static counter *locate(issuer *issuer, const request *request, const serial_reading *read,
                       shape *printed, fault *why) {
    const numbering *scheme = &read->type->scheme;
    if (request->numeric && !format_is_plain(&scheme->form) &&
        !serial_check_numeric(issuer, read->name, why))
        return NULL;
    if (read->scope && !format_shape(&scheme->form, &read->day, read->scope, printed, why))
        return NULL;

    counter_name name = {KIND_SERIAL, read->name, .scope = read->scope, .period = read->period};
    counter *counter = allocator_counter(issuer->allocator, &name, why);
    if (!counter ||
        !numbering_shape(scheme, &read->type->key, &read->day,
                         read->scope ? counter_scope_in(counter->row) : "", printed, why))
        return NULL;

    /* The table may take this scope for another spelling, which is closed. */
    if (read->scope && allocator_has_aliases(issuer->allocator) &&
        !serial_check_open(issuer, read, counter_scope_in(counter->row), why))
        return NULL;

    int64_t width = request->args.serial.width;
    if (format_is_plain(&scheme->form))
        printed->width = width != ABSENT ? (int)width : request->unpadded ? 1 : WIDTH_DEFAULT;
    return counter;
}

/* The date is as given, so that a retry may cross midnight. */
static void make_order(const issuer *issuer, request *request, const serial_reading *read,
                       const shape *printed) {
    const serial_type *type = read->type;
    bool gapless = type->mode == MODE_GAPLESS, per_scope = type->scheme.per_scope;
    if (!read->key) {
        keys_make_order(issuer, request, printed, NULL, gapless);
        return;
    }

    char scope[NAME_SIZE], space[COUNTER_ID_SIZE], moved[COUNTER_ID_SIZE];
    catalog_key(issuer->catalog, KIND_SERIAL, read->scope ? read->scope : "", scope);
    keys_space(issuer, KIND_SERIAL, read->name, per_scope ? scope : NULL, space);

    /* A scope that is now passed over may still hold the key. */
    const char *given = type->keys_moved ? request->args.serial.scope : NULL;
    if (given)
        keys_space(issuer, KIND_SERIAL, read->name, per_scope ? NULL : given, moved);

    int64_t width = request->args.serial.width;
    key_terms terms = {.kind = KIND_SERIAL,
                       .count = request->args.count,
                       .width = width == ABSENT ? WIDTH_DEFAULT : width,
                       .date = read->date_term,
                       .scope = scope,
                       .takes_width = format_is_plain(&type->scheme.form),
                       .takes_date = read->takes_date,
                       .takes_scope = numbering_is_scoped(&type->scheme)};
    keys_make_order(issuer, request, printed,
                    &(order_key){read->key, space, given ? moved : NULL, terms}, gapless);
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
    counter *counter = serial_read(issuer, &request->args, request->lenient, &read, why)
                           ? locate(issuer, request, &read, &printed, why)
                           : NULL;
    if (counter && (read.type->mode == MODE_CACHED || (PLANTED(strict_is_cached) && !read.key)))
        return serve_cached(issuer, request, counter, read.type, &printed, why);

    if (!counter && !read.key)
        return false;
    if (!counter) {
        make_order(issuer, request, &read, &(shape){.scrambler.key = read.type->key});
        return keys_recall(issuer, request, why);
    }

    make_order(issuer, request, &read, &printed);
    request->order->entry.day = read.day.number;
    request->order->unguessable |= read.type->ordered;
    return allocator_order(issuer->allocator, counter, request, why);
}
