#include "common/model/layout.h"

#include <string.h>
#include <strings.h>
#include <time.h>

enum { TICK_MAX_MS = 10000, TIME_BITS_MAX = 48 };

static const char *const role_names[] = {"time", "node", "sequence"};
const char *const layout_builtin_names[] = {"default", "twitter", "js53", NULL};

static int64_t mask(int bits) {
    return (int64_t)((UINT64_C(1) << bits) - 1);
}

static bool add_field(layout *plan, const char *text, size_t size, fault *why) {
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_");
    int64_t bits;
    if (length == 0 || length >= LAYOUT_NAME_SIZE || text[length] != ':' ||
        !text_digits(text + length + 1, size - length - 1, &bits) || bits < 1 || bits > 63)
        return fail(why, PKSEED_BAD_REQUEST,
                    "fields: '%.*s' is not NAME:BITS in lower case, such as shard:4", (int)size,
                    text);
    if (plan->count == LAYOUT_FIELDS)
        return fail(why, PKSEED_BAD_REQUEST, "fields: more than %d", LAYOUT_FIELDS);

    layout_field *field = &plan->fields[plan->count];
    text_copy(field->name, length + 1, text);
    for (int i = 0; i < plan->count; i++)
        if (text_equal(plan->fields[i].name, field->name))
            return fail(why, PKSEED_BAD_REQUEST, "fields: '%s' appears twice", field->name);

    field->bits = (int)bits;
    field->role = ROLE_TIME;
    while (field->role < ROLE_CALLER && !text_equal(field->name, role_names[field->role]))
        field->role++;
    plan->count++;
    return true;
}

static bool read_fields(layout *plan, const char *text, fault *why) {
    for (text += strspn(text, ",| "); *text; text += strspn(text, ",| ")) {
        size_t size = strcspn(text, ",| ");
        if (!add_field(plan, text, size, why))
            return false;
        text += size;
    }

    int shift = 0;
    for (int i = plan->count - 1; i >= 0; i--) {
        layout_field *field = &plan->fields[i];
        field->shift = shift;
        shift += field->bits;
        if (field->role != ROLE_CALLER) {
            plan->bits[field->role] = field->bits;
            plan->shift[field->role] = field->shift;
        }
    }

    if (shift > 63)
        return fail(why, PKSEED_BAD_REQUEST,
                    "fields: %d bits in all; more than 63 would make IDs negative", shift);
    return true;
}

static bool read_epoch(const char *text, int64_t *unix_ms, fault *why) {
    date day;
    if (text_date(text, &day)) {
        struct tm parts = {.tm_year = day.year - 1900, .tm_mon = day.month - 1, .tm_mday = day.day};
        *unix_ms = (int64_t)timegm(&parts) * 1000;
        return true;
    }
    return (text_number(text, unix_ms) && *unix_ms <= mask(TIME_BITS_MAX)) ||
           fail(why, PKSEED_BAD_REQUEST, "'epoch' must be a day (2025-01-01) or Unix milliseconds");
}

bool layout_from_json(const json_t *object, layout *parsed, fault *why) {
    *parsed = (layout){
        .tick_ms = get_number(object, "tick_ms", json_object_get(object, "tick_ms") ? 0 : 1)};
    if (parsed->tick_ms < 1 || parsed->tick_ms > TICK_MAX_MS)
        return fail(why, PKSEED_BAD_REQUEST, "'tick_ms' must be 1 to %d", TICK_MAX_MS);
    if (!read_fields(parsed, get_text(object, "fields", ""), why) ||
        !read_epoch(get_text(object, "epoch", ""), &parsed->epoch_ms, why))
        return false;

    for (int role = 0; role < ROLE_CALLER; role++)
        if (parsed->bits[role] == 0)
            return fail(why, PKSEED_BAD_REQUEST, "fields: '%s' is missing", role_names[role]);

    if (parsed->bits[ROLE_TIME] > TIME_BITS_MAX)
        return fail(why, PKSEED_BAD_REQUEST, "fields: 'time' has at most %d bits", TIME_BITS_MAX);
    if (parsed->shift[ROLE_TIME] < parsed->shift[ROLE_SEQUENCE])
        return fail(why, PKSEED_BAD_REQUEST,
                    "fields: 'time' must come before 'sequence', so that IDs increase");
    return true;
}

json_t *layout_to_json(const layout *plan) {
    SCOPED_BUFFER fields = {0};
    for (int i = 0; i < plan->count; i++)
        buffer_printf(&fields, "%s%s:%d", i ? "," : "", plan->fields[i].name, plan->fields[i].bits);
    return json_pack("{ss so sI}", "fields", buffer_text(&fields), "epoch",
                     json_sprintf("%jd", plan->epoch_ms), "tick_ms", (json_int_t)plan->tick_ms);
}

bool layout_builtin(const char *name, layout *plan) {
    static const struct {
        const char *fields;
        int64_t epoch_ms, tick_ms;
    } builtins[] = {{"node:7,time:56", 0, 1},
                    {"time:41,node:10,sequence:12", 1288834974657, 1},
                    {"time:38,node:7,sequence:8", 1735689600000, 10}};

    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (strcasecmp(name, layout_builtin_names[i]) != 0)
            continue;
        fault ignored;
        *plan = (layout){.epoch_ms = builtins[i].epoch_ms, .tick_ms = builtins[i].tick_ms};
        read_fields(plan, builtins[i].fields, &ignored);
        if (layout_runs_ahead(plan))
            text_copy(plan->fields[1].name, LAYOUT_NAME_SIZE, "count");
        return true;
    }
    return false;
}

bool layout_runs_ahead(const layout *plan) {
    return plan->bits[ROLE_SEQUENCE] == 0;
}

double layout_top_rate(const layout *plan) {
    return (double)(mask(plan->bits[ROLE_SEQUENCE]) + 1) * 1000 / (double)plan->tick_ms;
}

int64_t layout_last_position(const layout *plan) {
    return mask(plan->bits[ROLE_TIME] + plan->bits[ROLE_SEQUENCE]);
}

int64_t layout_position_at(const layout *plan, int64_t unix_ms) {
    int64_t tick = MAX(unix_ms - plan->epoch_ms, 0) / plan->tick_ms;
    return MIN(tick, mask(plan->bits[ROLE_TIME]) + 1) << plan->bits[ROLE_SEQUENCE];
}

int64_t layout_time_of(const layout *plan, int64_t position) {
    return plan->epoch_ms + (position >> plan->bits[ROLE_SEQUENCE]) * plan->tick_ms;
}

bool layout_fixed_bits(const layout *plan, int64_t node, const json_t *given, int64_t *bits,
                       fault *why) {
    if (node > mask(plan->bits[ROLE_NODE]))
        return fail(why, PKSEED_CONFLICT, "node %jd does not fit the layout's %d node bits", node,
                    plan->bits[ROLE_NODE]);

    size_t used = 0;
    *bits = node << plan->shift[ROLE_NODE];
    for (const layout_field *field = plan->fields; field < plan->fields + plan->count; field++) {
        if (field->role != ROLE_CALLER)
            continue;
        int64_t value = get_number(given, field->name, -1);
        if (value < 0 || value > mask(field->bits))
            return fail(why, PKSEED_BAD_REQUEST, "'fields' must give '%s', from 0 to %jd",
                        field->name, mask(field->bits));
        *bits |= value << field->shift;
        used++;
    }

    return json_object_size(given) == used ||
           fail(why, PKSEED_BAD_REQUEST,
                "'fields' has a name that the layout does not leave to the caller");
}

int64_t layout_compose(const layout *plan, int64_t fixed_bits, int64_t position) {
    int sequence_bits = plan->bits[ROLE_SEQUENCE];
    return fixed_bits | (position >> sequence_bits) << plan->shift[ROLE_TIME] |
           (position & mask(sequence_bits)) << plan->shift[ROLE_SEQUENCE];
}

bool layout_read_id(const layout *plan, const char *text, int64_t *id, fault *why) {
    int64_t largest = mask(plan->fields[0].shift + plan->fields[0].bits);
    return (text_number(text, id) && *id <= largest) ||
           fail(why, PKSEED_BAD_REQUEST, "'id' must be decimal digits, at most %jd in this layout",
                largest);
}

int64_t layout_field_of(const layout_field *field, int64_t id) {
    return id >> field->shift & mask(field->bits);
}

static int64_t role_of(const layout *plan, layout_role role, int64_t id) {
    return id >> plan->shift[role] & mask(plan->bits[role]);
}

int64_t layout_position_of(const layout *plan, int64_t id) {
    return role_of(plan, ROLE_TIME, id) << plan->bits[ROLE_SEQUENCE] |
           role_of(plan, ROLE_SEQUENCE, id);
}

int64_t layout_node_of(const layout *plan, int64_t id) {
    return role_of(plan, ROLE_NODE, id);
}
