/* Which repeats a restore accounts for. Each rule is as narrow as the fault that it stands for, so
 * that any other repeat after a restore is still a violation. */
#include "tests/explorer/oracle/book.h"

#include <string.h>

#define TWITTER_EPOCH_MS INT64_C(1288834974657)
#define JS53_EPOCH_MS INT64_C(1735689600000)

typedef struct {
    const book *in;
    const loss *lost;
    const deed *earlier, *later;
    const char *value;
} repeat;

static bool asked_between(const sim_store *on, const loss *lost, int least_state_dir) {
    for (guint i = 0; i < sim.exchanges->len; i++) {
        const exchange *each = sim.exchanges->pdata[i];
        if (each->store != on || each->answered < lost->restored || each->sent > lost->recovered)
            continue;

        const char *op = get_text(each->request, "op", "");
        bool recovers = text_equal(op, "seed.recover") || g_str_has_suffix(op, ".define");
        if (!recovers && each->state_dir >= least_state_dir)
            return true;
    }
    return false;
}

/* A daemon that has lost no heartbeat of its own is asked before any other has noticed. */
bool loss_goes_unnoticed(const sim_store *on, const loss *lost) {
    return asked_between(on, lost, lost->unwitnessed ? 1 : lost->runs + 1);
}

/* Histories define one layout, which has its time where twitter does. */
static int64_t time_in_snowflake(const char *layout, const char *value) {
    int64_t id = strtoll(value, NULL, 10);
    if (text_equal(layout, "default"))
        return id & ((INT64_C(1) << 56) - 1);
    if (text_equal(layout, "js53"))
        return JS53_EPOCH_MS + (id >> 15) * 10;
    return TWITTER_EPOCH_MS + (id >> 22);
}

/* The margin spares a period that begins after the recovery. */
static bool was_dated_ahead(const repeat *self) {
    const char *zone = "Etc/GMT+12";
    if (self->earlier->definition)
        zone = get_text(self->earlier->definition, "zone", "UTC");

    int today = 0;
    char day[DAY_SIZE];
    calendar_day(zone, MIN(self->lost->recovered_ms, sim.now_ms), &today);
    calendar_print(today, day);

    const char *dated = get_text(self->earlier->fields, "date", "");
    return strcmp(dated, day) > 0 || self->earlier->told->clock_shift_ms > 0;
}

static bool is_outside_the_promise(const repeat *self, const deed *losing) {
    const deed *earlier = self->earlier;
    bool imported_here = earlier->since != earlier->told && earlier->since != losing->since;
    if (earlier->lost && (earlier->kind != DEED_ISSUE || imported_here))
        return true; /* what came from a file must be imported again */
    if (earlier->lost && deed_is(earlier, "serial.restore"))
        return true;
    if (!self->lost->has_margin || earlier->family == SNOWFLAKES)
        return false;

    EACH_DEED (each, self->in) {
        if (each->kind == DEED_LIFT && each->told->answered > self->lost->restored)
            return true;
    }
    return was_dated_ahead(self);
}

static known_fault fault_of_lost_definition(const repeat *self) {
    known_fault found = KNOWN_FAULTS;
    EACH_DEED (each, self->in) {
        if (each->kind != DEED_DEFINE || each->family != self->later->family)
            continue;
        if (was_refused(each->told) || !may_be_same(each->type, self->later->type))
            continue;
        if (each->since->answered < self->lost->backed_up ||
            each->since->sent > self->lost->recovered)
            continue;

        if (each->lost && get_flag(each->fields, "scramble"))
            return KNOWN_LOST_SECRET;
        found = KNOWN_LOST_DEFINITION;
    }
    return found;
}

static bool may_number_otherwise(const deed *a, const deed *b) {
    static const char *const fields[] = {"format",       "zone",   "start",   "reset",
                                         "fiscal_start", "unique", "scramble"};
    if (a->family != SERIALS || !a->definition || !b->definition)
        return true;

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const json_t *left = json_object_get(a->definition, fields[i]);
        const json_t *right = json_object_get(b->definition, fields[i]);
        if (left != right && !json_equal(left, right))
            return true;
    }
    return false;
}

/* How this deed may have made a counter that lacks the margin. */
static known_fault way_round_margin(const repeat *self, const deed *each) {
    if (each->kind == DEED_IMPORT)
        return KNOWN_MARGIN_IMPORT;
    if (!may_be_row_of(each->type, self->later->type))
        return KNOWN_FAULTS;

    if (deed_is(each, "serial.continue"))
        return KNOWN_MARGIN_CONTINUE;
    if (each->kind == DEED_DECLARE ||
        (deed_is(each, "seed.import") && self->later->family == CODES))
        return KNOWN_MARGIN_IMPORT;
    if (deed_is(each, "seed.raise") || deed_is(each, "serial.start"))
        return KNOWN_MARGIN_RAISE;
    if (each->kind != DEED_DEFINE || each->family != self->later->family)
        return KNOWN_FAULTS;

    if (!may_number_otherwise(self->earlier, self->later))
        return KNOWN_FAULTS;

    bool moves_zone =
        json_object_get(each->fields, "zone") && !json_object_get(each->fields, "format");
    return moves_zone ? KNOWN_MARGIN_ZONE : KNOWN_MARGIN_DEFINITION;
}

static known_fault fault_of_margin(const repeat *self, const deed *losing) {
    if (losing->since != losing->told)
        return KNOWN_MARGIN_EXPORT;

    EACH_DEED (each, self->in) {
        if (each->since->sent < self->lost->recovered || was_refused(each->told))
            continue;

        known_fault found = way_round_margin(self, each);
        if (found != KNOWN_FAULTS)
            return found;
    }
    return KNOWN_FAULTS;
}

/* KNOWN_FAULTS if it is none of them. */
static known_fault name_fault(const repeat *self, const deed *losing) {
    const deed *earlier = self->earlier;
    if (loss_goes_unnoticed(losing->told->store, self->lost))
        return KNOWN_FAILOVER;

    if (earlier->family == SNOWFLAKES) {
        bool ahead = time_in_snowflake(earlier->type, self->value) > self->lost->recovered_ms;
        return ahead && self->lost->has_margin ? KNOWN_SNOWFLAKES_AHEAD : KNOWN_FAULTS;
    }
    if (earlier->lost && deed_is(earlier, "code.claim"))
        return KNOWN_LOST_CLAIM;

    known_fault found = fault_of_lost_definition(self);
    if (found == KNOWN_FAULTS && self->lost->has_margin)
        found = fault_of_margin(self, losing);
    return found;
}

bool judge_repeat_after_loss(const book *in, const deed *earlier, const deed *later,
                             const char *value) {
    if (earlier->lost && earlier->since != earlier->told && has_unfinished_import(in))
        return true;

    EACH_DEED (each, in) {
        const loss *lost = &each->loss;
        if (each->kind != DEED_LOSS || earlier->since->answered < lost->backed_up)
            continue;

        /* A cache may still hold what was reserved in the lost time. */
        if (!earlier->lost && first_attempt(in, earlier)->told->heard_ms > lost->recovered_ms)
            continue;

        repeat self = {in, lost, earlier, later, value};
        if (is_outside_the_promise(&self, each))
            return true;

        known_fault found = name_fault(&self, each);
        if (found != KNOWN_FAULTS) {
            known_violation(found, "%s of '%s' is given again after a restore", value, later->type);
            return true;
        }
    }
    return false;
}
