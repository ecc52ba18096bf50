/* Holds each reply against the book. Where a promise may not apply, it is not enforced. */
#include "tests/explorer/oracle/book.h"

#include <stdio.h>
#include <string.h>

/* Keys last for seven days, by clocks that may be a day apart. */
#define KEYS_LAST_MS (5 * DAY_MS)

static const char *first_value(const deed *self) {
    const char *text = json_string_value(json_array_get(self->values, 0));
    return text ? text : "nothing";
}

static bool has_mode(const deed *self, const char *mode) {
    return self->definition && text_equal(get_text(self->definition, "mode", "cached"), mode);
}

/* The plain route passes over the key of a cached type. */
static bool key_counts(const deed *self) {
    if (!self->key || !self->values)
        return false;
    return !self->told->plain_route || has_mode(self, "strict") || has_mode(self, "gapless");
}

/* A key is found under a scope that its type has since gained or dropped. */
static bool may_share_key(const deed *a, const deed *b) {
    if (!a->key || !text_equal(a->key, b->key) || !may_be_same(a->type, b->type))
        return false;
    if (!a->scope || !b->scope || a->told->plain_route || b->told->plain_route)
        return true;
    return may_be_same(a->scope, b->scope);
}

static bool is_replay(const book *in, const deed *now) {
    EACH_DEED (each, in) {
        if (each == now || !each->values || !may_share_key(each, now))
            continue;

        /* A restored number may be one of several that its key was given. */
        bool restores = deed_is(now, "serial.restore") || deed_is(each, "serial.restore");
        if (restores && text_equal(first_value(each), first_value(now)))
            return true;
        if (json_equal(each->values, now->values))
            return true;
    }
    return false;
}

static bool share_field(const deed *a, const deed *b, const char *field) {
    const json_t *left = json_object_get(a->fields, field);
    const json_t *right = json_object_get(b->fields, field);
    return left == right || json_equal(left, right);
}

static void judge_key(const book *in, const deed *now) {
    if (java_may_split_name(in, now->type))
        return;

    EACH_DEED (each, in) {
        if (each == now || !text_equal(each->key, now->key) || !key_counts(each))
            continue;
        if (!same_type(each, now, FOR_RECORDS) || !same_scope(in, each, now, FOR_RECORDS))
            continue;
        if (book_has(in, DEED_IMPORT) && is_spelled_two_ways(in, now))
            continue;

        const deed *first = first_attempt(in, each);
        bool for_ever = has_mode(each, "gapless") && had_key_to_itself(in, each);
        if (!for_ever && sim.now_ms - first->told->sent_ms > KEYS_LAST_MS)
            continue;

        /* Only a gapless series stops for keys that were lost with the store. */
        if (each->lost && (!for_ever || judge_key_after_loss(in, each)))
            continue;

        violation("key", "the key %s was given %s, and then %s", now->key, first_value(each),
                  first_value(now));
    }
}

static bool share_space(const book *in, const deed *a, const deed *b, const char *value) {
    /* A code with letters, or above its level's `max`, is a record that no counter knows of. */
    bool counted = a->family != CODES ||
                   (!strpbrk(value, G_CSET_A_2_Z) && !was_ever_defined(in, a, "max", NULL));
    name_use use = counted ? FOR_COUNTERS : FOR_RECORDS;
    if (!same_type(a, b, use))
        return false;
    if (same_scope(in, a, b, use))
        return true;

    return a->family == SERIALS && !was_ever_defined(in, a, "unique", "scope");
}

static bool shares_snowflake(const deed *a, const deed *b, char *value, size_t size) {
    for (size_t i = 0; i < json_array_size(a->values); i++) {
        for (size_t j = 0; j < json_array_size(b->values); j++) {
            json_int_t first[2], last[2];
            json_unpack(json_array_get(a->values, i), "[II]", &first[0], &last[0]);
            json_unpack(json_array_get(b->values, j), "[II]", &first[1], &last[1]);
            if (MAX(first[0], first[1]) > MIN(last[0], last[1]))
                continue;

            snprintf(value, size, "%lld", MAX(first[0], first[1]));
            return true;
        }
    }
    return false;
}

/* Other services print a number as it is, or in six digits. */
static bool raise_covers(const deed *raise, const char *value) {
    int64_t number;
    if (!text_number(value, &number) || number == 0 || number > raise->number)
        return false;
    if (raise->family == CODES)
        return strlen(value) == (size_t)raise->width;
    return *value != '0' || strlen(value) == strlen("000001");
}

static bool holds_value(const deed *self, const char *value) {
    if (self->kind == DEED_RAISE)
        return raise_covers(self, value);

    for (size_t i = 0; i < json_array_size(self->values); i++)
        if (text_equal(json_string_value(json_array_get(self->values, i)), value))
            return true;
    return false;
}

static bool shares_value(const deed *earlier, const deed *now, char *value, size_t size) {
    if (earlier->family != now->family)
        return false;
    if (now->family == SNOWFLAKES)
        return shares_snowflake(earlier, now, value, size);

    for (size_t i = 0; i < json_array_size(now->values); i++) {
        text_copy(value, size, json_string_value(json_array_get(now->values, i)));
        if (holds_value(earlier, value))
            return true;
    }
    return false;
}

/* A reset repeats what was issued before it, or from a cache that had not heard of it. */
static bool reset_explains(const deed *reset, const book *in, const deed *earlier,
                           const deed *now) {
    if (was_refused(reset->told))
        return false;

    int64_t heard_ms =
        MIN(first_attempt(in, earlier)->told->heard_ms, first_attempt(in, now)->told->heard_ms);
    return heard_ms <= reset->since->answered_ms;
}

/* After an edit, a daemon can answer only for what it has itself reserved. */
static bool edit_explains(const deed *earlier, const deed *now) {
    if (earlier->kind != DEED_ISSUE || earlier->key || now->key || now->told->state_dir == 0)
        return true;
    if (now->family == CODES && !(deed_is(earlier, "code") && deed_is(now, "code")))
        return true;
    return earlier->told->state_dir != now->told->state_dir;
}

static bool was_lowered(const book *in, const deed *earlier, const deed *now) {
    EACH_DEED (each, in) {
        if (each->kind != DEED_RESET && each->kind != DEED_LOWER)
            continue;
        if (!may_be_row_of(each->type, now->type))
            continue;

        if (each->kind == DEED_RESET && reset_explains(each, in, earlier, now))
            return true;
        if (each->kind == DEED_LOWER && edit_explains(earlier, now))
            return true;
    }
    return false;
}

static bool rules_out_its_values(const book *in, const deed *earlier, const deed *now) {
    if (earlier == now || earlier->kind > DEED_RAISE)
        return false;
    if (earlier->kind == DEED_ISSUE && earlier->since == earlier->told)
        return true;

    /* What was issued elsewhere holds only from when the daemon has been told. */
    return deed_binds(earlier, first_attempt(in, now));
}

static void judge_repeats(const book *in, const deed *now) {
    EACH_DEED (each, in) {
        char value[PKSEED_VALUE_SIZE];
        if (!shares_value(each, now, value, sizeof value))
            continue;
        if (!rules_out_its_values(in, each, now) || !share_space(in, each, now, value))
            continue;
        if (deed_is(now, "serial.restore") && (each->lost || each->kind != DEED_ISSUE))
            continue;
        if (java_may_split_name(in, now->type))
            continue;
        if (was_lowered(in, each, now) || judge_repeat_after_loss(in, each, now))
            continue;

        violation("repeat", "%s of '%s' came from %s, and again from %s", value, now->type,
                  get_text(each->told->request, "op", ""), get_text(now->told->request, "op", ""));
    }
}

static void judge_batch(const deed *now) {
    size_t count = json_array_size(now->values);
    bool counted = deed_is(now, "serial") || deed_is(now, "code") || deed_is(now, "serial.lease");
    if (counted && now->told->run && count != (size_t)get_number(now->fields, "count", 1))
        violation("batch", "%zu values were given, and not as many as were asked for", count);

    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (json_equal(json_array_get(now->values, i), json_array_get(now->values, j)))
                violation("repeat", "one reply has a value twice");
}

static bool may_have_reopened(const book *in, const deed *closing, const char *day) {
    EACH_DEED (each, in) {
        if (each->kind != DEED_CLOSE || was_refused(each->told))
            continue;
        if (!may_be_same(each->type, closing->type) || !may_be_same(each->scope, closing->scope))
            continue;
        if (each->told->answered > closing->told->sent &&
            strcmp(get_text(each->fields, "before", ""), day) <= 0)
            return true;
    }
    return false;
}

/* Where names go as given, a closing reaches another spelling through the counter that they share.
 * That counter has the closing's spelling if no other had been used before the day was. */
static bool closes_shared_counter(const book *in, const deed *closing, const deed *now) {
    if (!same_scope(in, closing, now, FOR_COUNTERS) || book_has(in, DEED_LOSS))
        return false;

    EACH_DEED (each, in) {
        if (each->kind == DEED_RAISE || (each->kind == DEED_DECLARE && each->family == SERIALS))
            return false;
        if (each->kind != DEED_ISSUE || !may_be_same(each->scope, closing->scope))
            continue;
        if (!text_equal(each->scope, closing->scope))
            return false;

        bool same_day =
            text_equal(get_text(each->fields, "date", NULL), get_text(now->fields, "date", NULL));
        if (same_day && each->values && each->definition && each->definition == now->definition)
            return true;
    }
    return false;
}

static bool may_be_exempt(const book *in, const deed *now) {
    EACH_DEED (each, in) {
        if (each->kind != DEED_CLOSE || was_refused(each->told) ||
            !get_flag(each->fields, "exempt"))
            continue;
        if (may_be_same(each->type, now->type) && may_be_same(each->scope, now->scope))
            return true;
    }
    return false;
}

static bool closing_covers(const book *in, const deed *closing, const deed *now) {
    if (!same_type(closing, now, FOR_RECORDS))
        return false;
    if (!closing->scope && may_be_exempt(in, now))
        return false;
    if (!closing->scope || same_scope(in, closing, now, FOR_RECORDS))
        return true;
    return closes_shared_counter(in, closing, now);
}

/* A scope's file may have brought its key along, though the book has not kept the values. */
static bool may_replay_unseen(const book *in, const deed *now) {
    EACH_DEED (each, in) {
        if (each->left_behind && may_share_key(each, now))
            return true;
    }
    return false;
}

static void judge_closings(const book *in, const deed *now) {
    const char *day = get_text(now->fields, "date", NULL);
    if (!day || now->told->plain_route || deed_is(now, "serial.restore"))
        return;
    if (java_may_split_name(in, now->type) || may_replay_unseen(in, now))
        return;

    EACH_DEED (each, in) {
        const char *before = get_text(each->fields, "before", "");
        if (each->kind != DEED_CLOSE || strcmp(day, before) >= 0)
            continue;
        if (!deed_binds(each, first_attempt(in, now)) || !closing_covers(in, each, now))
            continue;
        if (may_have_reopened(in, each, day))
            continue;

        if (!each->lost || !judge_closing_after_loss(in, each))
            violation("closed", "%s is dated %s, which was closed", first_value(now), day);
    }
}

/* Whether the two are surely from one counter, and printed so that text order is their order. */
static bool are_comparable(const deed *a, const deed *b) {
    static const char *const fields[] = {"type", "scope", "date", "width"};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!share_field(a, b, fields[i]))
            return false;

    if (a->definition != b->definition || a->since != a->told || !a->values)
        return false;
    return strlen(first_value(a)) == strlen(first_value(b));
}

/* A lower range may be added at any time, and is then used first. */
static bool may_print_out_of_order(const book *in, const deed *now) {
    if (was_ever_defined(in, now, "ranges", NULL) || java_may_split_name(in, now->type))
        return true;

    bool has_date = json_object_get(now->fields, "date");
    EACH_DEED (each, in) {
        if (each->kind != DEED_DEFINE || was_refused(each->told))
            continue;
        if (!may_be_same(each->type, now->type))
            continue;

        /* Then the type's definition does not say how this value was printed. */
        if (defines_a_part(each))
            return true;
    }

    /* These check digits come before the number. */
    const char *format = get_text(now->definition, "format", "");
    return strstr(format, "{check:rf}") || (strpbrk(format, "yd") && !has_date);
}

static void judge_order(const book *in, const deed *now) {
    if (!has_mode(now, "strict") || get_flag(now->definition, "scramble") || now->key)
        return;
    if (book_has(in, DEED_LOSS) || book_has(in, DEED_LOWER) || book_has(in, DEED_RESET))
        return;
    if (may_print_out_of_order(in, now))
        return;

    EACH_DEED (each, in) {
        if (each->kind != DEED_ISSUE || each->told->answered > now->told->sent)
            continue;
        if (each->key && !had_key_to_itself(in, each))
            continue;
        if (are_comparable(each, now) && strcmp(first_value(each), first_value(now)) > 0)
            violation("order", "a strict type gave %s after %s", first_value(now),
                      first_value(each));
    }
}

static void judge_values(const book *in, deed *now) {
    if (now->family == SNOWFLAKES) {
        judge_repeats(in, now);
        return;
    }

    judge_batch(now);
    if (is_replay(in, now))
        return;

    /* The ledger has that number under that key already. */
    if (deed_is(now, "serial.restore") &&
        json_is_false(json_object_get(now->told->reply, "changed")))
        return;

    /* A restored number may be its key's earlier one. */
    if (key_counts(now) && !deed_is(now, "serial.restore"))
        judge_key(in, now);
    judge_repeats(in, now);
    judge_closings(in, now);
    judge_order(in, now);
}

/* A retry gets its values whatever has been closed or redefined since. */
static void judge_refused_retry(const book *in, const deed *now) {
    if (!now->key || !deed_is(now, "serial") || now->told->plain_route)
        return;
    if (may_have_run("type.retire") || is_spelled_two_ways(in, now))
        return;
    if (now->scope && (may_have_run("scope.retire") || has_left_behind(in)))
        return;

    EACH_DEED (each, in) {
        if (!each->values || each->told->plain_route || !json_equal(each->fields, now->fields))
            continue;
        /* A daemon that has not heard of a definition refuses what only that allows. */
        if (each->since->answered_ms > now->told->heard_ms || !had_key_to_itself(in, each))
            continue;

        if (sim.now_ms - each->told->sent_ms < KEYS_LAST_MS)
            violation("key", "the key %s was given %s, and its retry is refused: %s", now->key,
                      first_value(each), get_text(now->told->reply, "message", ""));
    }
}

static bool is_past_every_recovery(const book *in, const exchange *asked) {
    EACH_DEED (each, in) {
        if (each->kind == DEED_LOSS && asked->sent < each->loss.recovered)
            return false;
    }
    return true;
}

/* Refusing is safe, but a daemon that refuses for no reason would pass every other check. */
static void judge_refusal(const book *in, const exchange *asked) {
    const char *op = get_text(asked->request, "op", "");
    const char *error = get_text(asked->reply, "error", "");
    const char *message = get_text(asked->reply, "message", "");

    /* No step damages a definition, so a daemon has written one that none can read. */
    if (strstr(message, "is damaged"))
        violation("service", "nothing was damaged, but %s says: %s", op, message);

    if (book_has(in, DEED_LOWER) || has_unfinished_import(in))
        return;

    /* A gapless series rightly waits after a recovery, until its lost keys are accounted for. */
    bool awaits_keys = book_has(in, DEED_LOSS) && strstr(message, "lost ledger rows");
    if (text_equal(error, "store_rewound") && !awaits_keys && is_past_every_recovery(in, asked))
        violation("alarm", "nothing is rewound, but %s says: %s", op, message);
    if (book_has(in, DEED_LOSS))
        return;

    bool issues = text_equal(op, "serial") || text_equal(op, "code");
    if (issues && asked->untroubled && text_equal(error, "unavailable"))
        violation("service", "nothing is wrong, but %s says: %s", op, message);

    EACH_DEED (each, in) {
        if (each->told == asked && was_refused(asked) && !text_equal(error, "store_rewound"))
            judge_refused_retry(in, each);
    }
}

void judge_reply(const exchange *asked) {
    const book *in = book_of(asked->store);
    if (!succeeded(asked)) {
        judge_refusal(in, asked);
        return;
    }

    if (text_equal(get_text(asked->request, "op", ""), "serial.audit"))
        judge_audit(in, asked);

    EACH_DEED (each, in) {
        if (each->told == asked && each->kind == DEED_ISSUE)
            judge_values(in, each);
    }
}
