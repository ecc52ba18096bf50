/* An audit must add up, and agree with what clients were given. */
#include "tests/explorer/oracle/book.h"

#include <string.h>

static bool may_have_doubles(const book *in, const deed *audit) {
    EACH_DEED (each, in) {
        if (each->kind == DEED_LOWER && may_be_row_of(each->type, audit->type))
            return true;
        if (each->kind == DEED_LOSS && loss_goes_unnoticed(each->told->store, &each->loss))
            return true;
    }
    return false;
}

/* Restoring a number from beyond its counter passes over others, and must say so. */
static bool may_have_skipped(const deed *each) {
    if (!deed_is(each, "serial.restore") || was_refused(each->told))
        return false;
    return !succeeded(each->told) || json_object_get(each->told->reply, "warnings");
}

static bool may_have_holes(const book *in, const deed *audit) {
    EACH_DEED (each, in) {
        if (each->kind == DEED_LOSS)
            return true;
        if (each->kind == DEED_IMPORT && each->lost)
            return true;
        if (!may_be_row_of(each->type, audit->type))
            continue;
        if (each->kind == DEED_LOWER || may_have_skipped(each))
            return true;
    }
    return false;
}

static void judge_counts(const book *in, const deed *audit) {
    const json_t *reply = audit->told->reply;
    int64_t doubled = get_number(reply, "doubled", 0);
    int64_t missing = get_number(reply, "missing", 0);

    if (doubled > 0 && !may_have_doubles(in, audit))
        violation("audit", "%jd numbers are doubled", doubled);
    if ((missing > 0 || get_flag(reply, "rewound")) && !may_have_holes(in, audit))
        violation("audit", "nothing was lost, but it is rewound or lacks %jd numbers", missing);

    int64_t skipped = get_number(reply, "skipped", 0);
    if (skipped > 0 && !may_have_run("serial.skip") && !may_have_run("range.add"))
        violation("audit", "%jd numbers are skipped, and no client asked for that", skipped);

    /* Only the audit of one counter says where that ends. */
    int64_t numbers = get_number(reply, "last", 0) - get_number(reply, "first", 1) + 1;
    int64_t counted = missing + get_number(reply, "issued", 0) + get_number(reply, "void", 0) +
                      get_number(reply, "earlier", 0) + skipped;
    if (numbers > 0 && counted != numbers && !may_have_holes(in, audit) && doubled == 0)
        violation("audit", "its counts add up to %jd, of %jd numbers", counted, numbers);
}

static bool was_asked(const book *in, const deed *audit, deed_kind kind, const char *field,
                      const char *text) {
    EACH_DEED (each, in) {
        if (each->kind != kind || was_refused(each->told) || !may_be_same(each->type, audit->type))
            continue;
        if (may_be_same(get_text(each->fields, field, NULL), text))
            return true;
    }
    return false;
}

static bool may_have_been_voided(const book *in, const deed *audit, const char *value,
                                 const char *key) {
    EACH_DEED (each, in) {
        bool is_run = each->kind == DEED_VOID && json_object_get(each->fields, "to");
        if (is_run && !was_refused(each->told) && may_be_same(each->type, audit->type))
            return true;
    }

    if (was_asked(in, audit, DEED_VOID, "key", key))
        return true;
    return was_asked(in, audit, DEED_VOID, "value", value);
}

static void judge_row(const book *in, const deed *audit, const json_t *row) {
    const char *state = get_text(row, "state", "");
    const char *value = get_text(row, "value", NULL);
    const char *key = get_text(row, "key", "");

    bool unasked = text_equal(state, "issued") && !was_asked(in, audit, DEED_ISSUE, "key", key);
    if (text_equal(state, "void") && value)
        unasked = !may_have_been_voided(in, audit, value, key);

    if (unasked)
        violation("audit", "%s is %s, and no client asked for that", value, state);
}

static bool is_listed(const json_t *rows, const char *value, const char *field, const char *text) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (may_be_same(get_text(row, "value", NULL), value) &&
            text_equal(get_text(row, field, NULL), text))
            return true;
    }
    return false;
}

static bool must_be_listed(const book *in, const deed *audit, const deed *each) {
    if (each->lost || !succeeded(each->told) || each->since->answered > audit->told->sent)
        return false;
    if (each->kind != DEED_ISSUE || each->told->plain_route || !had_key_to_itself(in, each))
        return false;
    if (!text_equal(get_text(each->definition, "mode", ""), "gapless"))
        return false;
    return same_type(each, audit, FOR_RECORDS) && same_scope(in, each, audit, FOR_RECORDS);
}

static void judge_listing(const book *in, const deed *audit, const json_t *rows) {
    EACH_DEED (each, in) {
        if (!must_be_listed(in, audit, each) || deed_is(each, "serial.restore"))
            continue;

        for (size_t i = 0; i < json_array_size(each->values); i++) {
            const char *value = json_string_value(json_array_get(each->values, i));
            if (!is_listed(rows, value, "key", each->key))
                violation("audit", "%s was given to the key %s, and is not listed so", value,
                          each->key);
        }
    }
}

void judge_audit(const book *in, const exchange *asked) {
    const deed audit = {.family = SERIALS,
                        .told = asked,
                        .type = get_text(asked->request, "type", ""),
                        .scope = get_text(asked->request, "scope", NULL)};
    bool is_erased = json_is_true(json_object_get(asked->reply, "erased")) ||
                     get_number(asked->reply, "erased", 0) > 0;
    if (is_erased && !may_have_run("scope.erase"))
        violation("audit", "it is erased, and no client asked for that");
    if (is_erased)
        return;

    judge_counts(in, &audit);

    const json_t *rows = json_object_get(asked->reply, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++)
        judge_row(in, &audit, json_array_get(rows, i));

    bool has_all_dates = text_equal(get_text(asked->request, "from", ""), "1970-01-01");
    bool lists_scopes = json_object_get(json_array_get(rows, 0), "whole");
    if (!has_all_dates || lists_scopes || get_flag(asked->reply, "more"))
        return;
    if (java_may_split_name(in, audit.type))
        return;
    if (!may_have_doubles(in, &audit) && !is_spelled_two_ways(in, &audit))
        judge_listing(in, &audit, rows);
}
