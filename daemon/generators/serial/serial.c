/* Serves a request for serial numbers. */
#include "daemon/generators/serial/serial.h"

#include "common/base/planted.h"
#include "daemon/generators/keys.h"
#include "daemon/store/reserve/plan.h"

static bool make_shape(const issuer *issuer, const serial_reading *read, const char *scope,
                       shape *printed, fault *why) {
    char room[NAME_SIZE];
    if (*scope)
        scope = catalog_printed_scope(issuer->catalog, read->known, scope, room);

    return numbering_shape(&read->type->scheme, &read->type->key, &read->day, scope, printed, why);
}

static int plain_width(const request *request) {
    if (request->args.serial.width != ABSENT)
        return (int)request->args.serial.width;
    if (request->unpadded)
        return 1;

    return WIDTH_DEFAULT;
}

/* `*range` is NULL unless the series has those. */
static counter *find_counter(issuer *issuer, const request *request, const serial_reading *read,
                             const granted_range **range, fault *why) {
    *range = NULL;
    if (read->type->ranges)
        return serial_range_counter(issuer, request, read, range, why);

    counter_name rest = {KIND_SERIAL, .period = read->period};
    return allocator_counter(issuer->allocator, read->name, read->scope, rest, why);
}

/* Finds the counter, and how its values are printed. */
static counter *locate(issuer *issuer, const request *request, const serial_reading *read,
                       shape *printed, const granted_range **range, fault *why) {
    const format *form = &read->type->scheme.form;
    bool is_plain = format_is_plain(form);
    bool is_one_number = is_plain && !read->type->ranges && !read->type->is_dated;
    if (request->numeric && !is_one_number && !serial_check_numeric(issuer, read->name, why))
        return NULL;

    const char *scope = read->scope.text ? read->scope.text : "";
    if (!make_shape(issuer, read, scope, printed, why))
        return NULL;

    counter *counter = find_counter(issuer, request, read, range, why);
    if (!counter)
        return NULL;

    /* Of two new spellings that differ in letter case, the counter has the one that is recorded. */
    if (*scope && request->names.are_new) {
        if (!make_shape(issuer, read, counter_scope(counter), printed, why))
            return NULL;
    }

    if (is_plain)
        printed->width = plain_width(request);

    return counter;
}

/* The date is as given, so that a retry may cross midnight. */
static key_terms terms_of(const request *request, const serial_reading *read) {
    const numbering *scheme = &read->type->scheme;
    key_terms terms = {
        .kind = KIND_SERIAL,
        .count = request->args.count,
        .width = WIDTH_DEFAULT,
        .date = read->date_term,
        .scope = "",
        .takes_width = format_is_plain(&scheme->form),
        .takes_date = read->takes_date,
        .takes_scope = numbering_is_scoped(scheme),
    };

    if (request->args.serial.width != ABSENT)
        terms.width = request->args.serial.width;
    if (read->scope.key)
        terms.scope = read->scope.key;

    return terms;
}

static void key_space(name type, name scope, bool per_scope, char space[COUNTER_ID_SIZE]) {
    if (per_scope)
        ledger_space(KIND_SERIAL, type, scope, space);
    else
        ledger_space(KIND_SERIAL, type, (name){0}, space);
}

static void make_exact_request(const issuer *issuer, request *request, const serial_reading *read,
                               const shape *printed) {
    const serial_type *type = read->type;
    bool gapless = type->mode == MODE_GAPLESS;
    if (!read->key) {
        keys_make_exact_request(issuer, request, printed, NULL, gapless);
        return;
    }

    char space[COUNTER_ID_SIZE];
    key_space(read->name, read->scope, type->scheme.per_scope, space);

    /* The key may be where the other `unique` put it, even under a scope that is now passed over.
     */
    char room[COUNTER_ID_SIZE];
    const char *earlier_space = NULL;
    if (type->keys_moved && request->names.scope.text) {
        key_space(read->name, request->names.scope, !type->scheme.per_scope, room);
        earlier_space = room;
    }

    exact_request_key key = {read->key, space, earlier_space, terms_of(request, read)};
    keys_make_exact_request(issuer, request, printed, &key, gapless);
}

static void send_lease(request *TAKEN request, counter *counter, const shape *shape) {
    json_t *ranges = json_array();
    int64_t wanted = request->args.count;
    while (wanted > 0) {
        int64_t first;
        int64_t count = counter_take(counter, wanted, &first);
        wanted -= count;

        json_t *from = json_sprintf("%jd", first);
        json_t *to = json_sprintf("%jd", first + (count - 1));
        json_array_append_new(ranges, json_pack("{so so}", "first", from, "last", to));
    }

    request_reply(request, json_pack("{so ss ss si}", "ranges", ranges, "prefix", shape->prefix,
                                     "suffix", shape->suffix, "width", shape->width));
}

static void send_values(request *TAKEN request, counter *counter, const shape *shape) {
    int64_t wanted = request->args.count;
    while (wanted > 0) {
        int64_t first;
        int64_t count = counter_take(counter, wanted, &first);
        wanted -= count;

        request_add_run(request, first, count);
    }

    request_send_values(request, shape, NULL);
}

static bool has_room_below(const counter *counter, int64_t count, int64_t ceiling) {
    for (int i = 0; i < counter->range_count; i++)
        count -= MAX(MIN(counter->ranges[i].last, ceiling) - counter->ranges[i].below, 0);

    return count <= 0;
}

static bool serve_cached(issuer *issuer, request *request, counter *counter,
                         const serial_reading *read, const shape *printed, fault *why) {
    const serial_type *type = read->type;
    int64_t ceiling = format_ceiling(&type->scheme.form);
    int64_t counters_ceiling = ceiling;
    if (read->line->stage_count > 1)
        counters_ceiling = timeline_bounds(read->line, read->period).ceiling;

    counter_clip(counter, type->start, counters_ceiling);
    if (request->consecutive)
        counter_skip_breaks(counter, request->args.count);
    if (counter_remaining(counter) < request->args.count)
        return allocator_wait(issuer->allocator, counter, request, why);

    if (ceiling < counters_ceiling && !has_room_below(counter, request->args.count, ceiling)) {
        plan_explain_too_narrow(counter->row, why);
        return false;
    }

    if (request->copies > 0 && ceiling == counters_ceiling) {
        request->copies_served = MIN(request->copies, counter_remaining(counter) - 1);
        request->args.count += request->copies_served;
    }

    meter_add(&counter->traffic, issuer->runtime->now_ms, request->args.count);
    if (request->args.op == OP_SERIAL_LEASE)
        send_lease(request, counter, printed);
    else
        send_values(request, counter, printed);

    serial_keep_stocked(issuer, counter, type);
    return true;
}

static void prepare_recall(const issuer *issuer, request *request, const serial_reading *read) {
    shape unprinted = {.scrambler.key = read->type->key};
    make_exact_request(issuer, request, read, &unprinted);
}

/* A key returns its values even if the type now refuses the request, for the reason in `why`. */
static bool recall_or_refuse(issuer *issuer, request *request, const serial_reading *read,
                             fault *why) {
    if (!read->key)
        return false;

    prepare_recall(issuer, request, read);
    return keys_recall(issuer, request, why);
}

/* A plain route passes over a cached type's key, but that may date from before it was cached. */
static bool skips_possible_retry(const request *request, const serial_reading *read) {
    if (!request->args.serial.key || read->key || request->key_is_new)
        return false;

    return read->known && !read->known->has_no_keys;
}

bool serial_issue(issuer *issuer, request *request, fault *why) {
    serial_reading read;
    bool is_valid = serial_read(issuer, request, request->lenient, &read, why);

    if (skips_possible_retry(request, &read)) {
        read.key = request->args.serial.key;
        prepare_recall(issuer, request, &read);
        return keys_recall_or_go_on(issuer, request, why);
    }

    if (!is_valid)
        return recall_or_refuse(issuer, request, &read, why);

    shape printed;
    const granted_range *range;
    counter *counter = locate(issuer, request, &read, &printed, &range, why);
    if (!counter)
        return recall_or_refuse(issuer, request, &read, why);

    if (read.type->mode == MODE_CACHED || (PLANTED(strict_is_cached) && !read.key))
        return serve_cached(issuer, request, counter, &read, &printed, why);

    make_exact_request(issuer, request, &read, &printed);
    request->exact_request->entry.day = read.day.number;
    request->exact_request->must_be_read |= read.type->ordered;
    if (range)
        request->exact_request->reference = duplicate(range->reference);
    if (read.line->stage_count > 1)
        request->exact_request->ceiling = format_ceiling(&read.type->scheme.form);

    return allocator_exact_request(issuer->allocator, counter, request, why);
}
