#include "common/model/layout.h"

#include <string.h>
#include <strings.h>
#include <time.h>

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, __VA_ARGS__)
#define SEPARATORS ",| "

enum { TICK_MAX_MS = 10000, TIME_BITS_MAX = 48 };

static const char *const role_names[] = {"time", "node", "sequence"};
const char *const layout_builtin_names[] = {"default", "twitter", "js53", NULL};

static int64_t mask(int bits) {
    return (int64_t)((UINT64_C(1) << bits) - 1);
}

static layout_role role_named(const char *name) {
    for (layout_role role = ROLE_TIME; role < ROLE_CALLER; role++)
        if (text_equal(name, role_names[role]))
            return role;

    return ROLE_CALLER;
}

/* False unless the `size` bytes are NAME:BITS. */
static bool parse_field(const char *text, size_t size, layout_field *field) {
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (length == 0 || length >= LAYOUT_NAME_SIZE || text[length] != ':')
        return false;

    int64_t bits;
    if (!text_digits(text + length + 1, size - length - 1, &bits))
        return false;
    if (bits < 1 || bits > 63)
        return false;

    text_copy(field->name, length + 1, text);
    field->role = role_named(field->name);
    field->bits = (int)bits;

    return true;
}

static bool add_field(layout *plan, const char *text, size_t size, fault *why) {
    layout_field field = {0};
    if (!parse_field(text, size, &field))
        return BAD("fields: '%.*s' is not NAME:BITS in lower case, such as shard:4", (int)size,
                   text);
    if (plan->count == LAYOUT_FIELDS)
        return BAD("fields: more than %d", LAYOUT_FIELDS);

    for (int i = 0; i < plan->count; i++)
        if (text_equal(plan->fields[i].name, field.name))
            return BAD("fields: '%s' appears twice", field.name);

    plan->fields[plan->count] = field;
    plan->count++;

    return true;
}

/* Gives each field its shift, from the last one up. Returns how many bits they have in all. */
static int place_fields(layout *plan) {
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

    return shift;
}

static bool read_fields(layout *plan, const char *text, fault *why) {
    text += strspn(text, SEPARATORS);
    while (*text) {
        size_t size = strcspn(text, SEPARATORS);
        if (!add_field(plan, text, size, why))
            return false;

        text += size;
        text += strspn(text, SEPARATORS);
    }

    int bits = place_fields(plan);
    if (bits > 63)
        return BAD("fields: %d bits in all; more than 63 would make IDs negative", bits);

    return true;
}

static bool read_epoch(const char *text, int64_t *unix_ms, fault *why) {
    date day;
    if (text_date(text, &day)) {
        struct tm parts = {.tm_year = day.year - 1900, .tm_mon = day.month - 1, .tm_mday = day.day};
        *unix_ms = (int64_t)timegm(&parts) * 1000;
        return true;
    }

    if (!text_number(text, unix_ms) || *unix_ms > mask(TIME_BITS_MAX))
        return BAD("'epoch' must be a day (2025-01-01) or Unix milliseconds");

    return true;
}

static bool check_roles(const layout *plan, fault *why) {
    for (int role = 0; role < ROLE_CALLER; role++)
        if (plan->bits[role] == 0)
            return BAD("fields: '%s' is missing", role_names[role]);

    if (plan->bits[ROLE_TIME] > TIME_BITS_MAX)
        return BAD("fields: 'time' has at most %d bits", TIME_BITS_MAX);
    if (plan->shift[ROLE_TIME] < plan->shift[ROLE_SEQUENCE])
        return BAD("fields: 'time' must come before 'sequence', so that IDs increase");

    return true;
}

bool layout_from_json(const json_t *object, layout *parsed, fault *why) {
    *parsed = (layout){.tick_ms = 1};

    if (json_object_get(object, "tick_ms")) /* what is not a number reads as 0, and is refused */
        parsed->tick_ms = get_number(object, "tick_ms", 0);
    if (parsed->tick_ms < 1 || parsed->tick_ms > TICK_MAX_MS)
        return BAD("'tick_ms' must be 1 to %d", TICK_MAX_MS);

    if (!read_fields(parsed, get_text(object, "fields", ""), why))
        return false;
    if (!read_epoch(get_text(object, "epoch", ""), &parsed->epoch_ms, why))
        return false;

    return check_roles(parsed, why);
}

json_t *layout_to_json(const layout *plan) {
    SCOPED_BUFFER fields = {0};
    for (int i = 0; i < plan->count; i++) {
        if (i > 0)
            buffer_add_text(&fields, ",");
        buffer_printf(&fields, "%s:%d", plan->fields[i].name, plan->fields[i].bits);
    }

    json_t *epoch = json_sprintf("%jd", plan->epoch_ms);
    return json_pack("{ss so sI}", "fields", buffer_text(&fields), "epoch", epoch, "tick_ms",
                     (json_int_t)plan->tick_ms);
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

        /* Its time field is no clock reading, so it is shown under another name. */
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

    *bits = node << plan->shift[ROLE_NODE];

    size_t used = 0;
    for (const layout_field *field = plan->fields; field < plan->fields + plan->count; field++) {
        if (field->role != ROLE_CALLER)
            continue;

        int64_t value = get_number(given, field->name, -1);
        if (value < 0 || value > mask(field->bits))
            return BAD("'fields' must give '%s', from 0 to %jd", field->name, mask(field->bits));

        *bits |= value << field->shift;
        used++;
    }

    if (json_object_size(given) != used)
        return BAD("'fields' has a name that the layout does not leave to the caller");

    return true;
}

int64_t layout_compose(const layout *plan, int64_t fixed_bits, int64_t position) {
    int64_t tick = position >> plan->bits[ROLE_SEQUENCE];
    int64_t sequence = position & mask(plan->bits[ROLE_SEQUENCE]);

    return fixed_bits | tick << plan->shift[ROLE_TIME] | sequence << plan->shift[ROLE_SEQUENCE];
}

bool layout_read_id(const layout *plan, const char *text, int64_t *id, fault *why) {
    int64_t largest = mask(plan->fields[0].shift + plan->fields[0].bits);
    if (!text_number(text, id) || *id > largest)
        return BAD("'id' must be decimal digits, at most %jd in this layout", largest);

    return true;
}

int64_t layout_field_of(const layout_field *field, int64_t id) {
    return id >> field->shift & mask(field->bits);
}

static int64_t role_of(const layout *plan, layout_role role, int64_t id) {
    return id >> plan->shift[role] & mask(plan->bits[role]);
}

int64_t layout_position_of(const layout *plan, int64_t id) {
    int64_t tick = role_of(plan, ROLE_TIME, id);
    int64_t sequence = role_of(plan, ROLE_SEQUENCE, id);

    return tick << plan->bits[ROLE_SEQUENCE] | sequence;
}

int64_t layout_node_of(const layout *plan, int64_t id) {
    return role_of(plan, ROLE_NODE, id);
}
