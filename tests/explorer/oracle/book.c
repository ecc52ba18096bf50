/* Turns requests and replies into deeds. */
#include "tests/explorer/oracle/book.h"

#include <limits.h>
#include <string.h>

static book *books[STORES], *exported;

static void free_deed(void *TAKEN gone) {
    json_decref(((deed *)gone)->values);
    free(gone);
}

void books_open(void) {
    for (int i = 0; i < STORES; i++)
        books[i] = g_ptr_array_new_with_free_func(free_deed);
    exported = g_ptr_array_new_with_free_func(free_deed);
}

void books_close(void) {
    for (int i = 0; i < STORES; i++)
        g_ptr_array_unref(books[i]);
    g_ptr_array_unref(exported);
}

book *book_of(const sim_store *which) {
    return books[which - sim.stores];
}

bool succeeded(const exchange *asked) {
    return get_flag(asked->reply, "ok");
}

bool was_refused(const exchange *asked) {
    return json_is_false(json_object_get(asked->reply, "retry"));
}

bool may_have_run(const char *op) {
    for (guint i = 0; i < sim.exchanges->len; i++) {
        const exchange *each = sim.exchanges->pdata[i];
        if (text_equal(get_text(each->request, "op", ""), op) && !was_refused(each))
            return true;
    }
    return false;
}

bool deed_is(const deed *self, const char *op) {
    return text_equal(get_text(self->told->request, "op", ""), op);
}

bool book_has(const book *in, deed_kind kind) {
    EACH_DEED (each, in) {
        if (each->kind == kind)
            return true;
    }
    return false;
}

bool has_unfinished_import(const book *in) {
    EACH_DEED (each, in) {
        if (each->kind == DEED_IMPORT && each->lost)
            return true;
    }
    return false;
}

bool has_left_behind(const book *in) {
    EACH_DEED (each, in) {
        if (each->left_behind)
            return true;
    }
    return false;
}

static deed *enter(const exchange *asked, deed_kind kind, family of, const json_t *fields) {
    deed *made = allocate(sizeof *made);
    *made = (deed){.kind = kind,
                   .family = of,
                   .told = asked,
                   .since = asked,
                   .fields = fields,
                   .type = get_text(fields, "type", get_text(asked->request, "type", "")),
                   .scope = get_text(fields, "scope", NULL),
                   .key = get_text(fields, "key", NULL)};

    g_ptr_array_add(book_of(asked->store), made);
    return made;
}

static void enter_definition(const exchange *asked, const json_t *fields) {
    const char *op = get_text(fields, "op", "");
    if (text_equal(op, "serial.define"))
        enter(asked, DEED_DEFINE, SERIALS, fields);
    else if (text_equal(op, "rule.define"))
        enter(asked, DEED_DEFINE, CODES, fields);
    else
        enter(asked, DEED_DEFINE, SNOWFLAKES, fields)->type = get_text(fields, "layout", "");
}

static void enter_last_value(const exchange *asked, const json_t *fields) {
    deed *made = enter(asked, DEED_DECLARE, SERIALS, fields);
    made->values = json_pack("[s]", get_text(fields, "last", ""));
}

static void enter_taken_over(const exchange *asked, const json_t *row) {
    enter(asked, DEED_RAISE, SERIALS, row)->number = get_number(row, "value", 0);
}

static void enter_rows(const exchange *asked, void (*enter_row)(const exchange *, const json_t *)) {
    const json_t *rows = json_object_get(asked->request, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++)
        enter_row(asked, json_array_get(rows, i));
}

/* The row TYPE-RULE- counts a tree's top level. Of other rows, a raise promises no printed value.
 */
static void enter_raise(const exchange *asked) {
    deed *made = enter(asked, DEED_RAISE, CODES, asked->request);
    g_auto(GStrv) parts = g_strsplit(made->type, "-", 0);
    if (g_strv_length(parts) != 3 || *parts[2] || g_str_has_suffix(parts[0], " "))
        return;

    /* With a scope before its rule, it also names a scope of a serial type, if one is defined. */
    if (strstr(parts[0], "##") && book_has(book_of(asked->store), DEED_DEFINE))
        return;

    made->type = g_intern_string(parts[0]);
    made->width = (int)strtol(parts[1], NULL, 10);
    made->number = get_number(asked->request, "value", 0);
}

/* Operations that are one deed, with nothing but the usual fields. */
static const struct {
    const char *op;
    deed_kind kind;
    family family;
} plain_deeds[] = {
    {"serial", DEED_ISSUE, SERIALS},         {"serial.lease", DEED_ISSUE, SERIALS},
    {"serial.restore", DEED_ISSUE, SERIALS}, {"serial.start", DEED_RAISE, SERIALS},
    {"serial.close", DEED_CLOSE, SERIALS},   {"serial.void", DEED_VOID, SERIALS},
    {"seed.reset", DEED_RESET, SERIALS},     {"code", DEED_ISSUE, CODES},
    {"code.claim", DEED_ISSUE, CODES},       {"code.move", DEED_ISSUE, CODES},
    {"code.import", DEED_DECLARE, CODES},
};

void book_note_request(const exchange *asked) {
    const json_t *fields = asked->request;
    const char *op = get_text(fields, "op", "");
    if (get_flag(fields, "dry_run"))
        return;

    for (size_t i = 0; i < COUNT_OF(plain_deeds); i++)
        if (text_equal(op, plain_deeds[i].op))
            enter(asked, plain_deeds[i].kind, plain_deeds[i].family, fields);

    if (text_equal(op, "id"))
        enter(asked, DEED_ISSUE, SNOWFLAKES, fields)->type = get_text(fields, "layout", "default");
    else if (g_str_has_suffix(op, ".define"))
        enter_definition(asked, fields);
    else if (text_equal(op, "definitions.apply"))
        enter_rows(asked, enter_definition);
    else if (text_equal(op, "serial.continue"))
        enter_last_value(asked, fields);
    else if (text_equal(op, "serial.import"))
        enter_rows(asked, enter_last_value);
    else if (text_equal(op, "seed.import"))
        enter_rows(asked, enter_taken_over);
    else if (text_equal(op, "seed.raise"))
        enter_raise(asked);
    else if (text_equal(op, "code.widen"))
        enter(asked, DEED_DECLARE, CODES, fields)->type = get_text(fields, "to", "");
    else if (text_equal(op, "seed.recover") && get_flag(fields, "lift"))
        enter(asked, DEED_LIFT, SERIALS, fields);
    else if (text_equal(op, "seed.recover") && get_flag(fields, "accept_missing"))
        enter(asked, DEED_ACCEPT, SERIALS, fields);
}

static json_t *values_of_lease(const json_t *reply) {
    json_t *values = json_array();
    const json_t *ranges = json_object_get(reply, "ranges");

    for (size_t i = 0; i < json_array_size(ranges); i++) {
        int64_t first = strtoll(get_text(json_array_get(ranges, i), "first", ""), NULL, 10);
        int64_t last = strtoll(get_text(json_array_get(ranges, i), "last", ""), NULL, 10);
        for (int64_t number = first; number <= last; number++)
            json_array_append_new(values, json_sprintf("%s%0*jd%s", get_text(reply, "prefix", ""),
                                                       (int)get_number(reply, "width", 0), number,
                                                       get_text(reply, "suffix", "")));
    }
    return values;
}

static json_t *new_codes_in(const json_t *map) {
    json_t *values = json_array();
    for (size_t i = 0; i < json_array_size(map); i++)
        json_array_append(values, json_object_get(json_array_get(map, i), "to"));
    return values;
}

/* NULL if the deed has none. */
static json_t *values_given(const deed *self) {
    const json_t *reply = self->told->reply;
    if (deed_is(self, "serial.lease"))
        return values_of_lease(reply);
    if (deed_is(self, "serial.restore"))
        return json_pack("[O]", json_object_get(self->fields, "value"));
    if (deed_is(self, "code.import"))
        return json_incref(json_object_get(self->fields, "codes"));
    if (json_object_get(reply, "map"))
        return new_codes_in(json_object_get(reply, "map"));

    return json_incref(json_object_get(reply, self->family == SNOWFLAKES ? "runs" : "ids"));
}

/* A ledger that a dump has yet to replace still answers a retry. */
static bool replays_what_is_being_lost(const book *in, const deed *now) {
    bool is_loading = false;
    bool was_lost = false;
    EACH_DEED (each, in) {
        if (each->kind == DEED_LOSS && each->loss.recovered == INT_MAX)
            is_loading = true;
        if (each->lost && now->key && text_equal(each->key, now->key))
            was_lost |= json_equal(each->values, now->values);
    }
    return is_loading && was_lost;
}

void book_note_reply(const exchange *asked) {
    if (!succeeded(asked))
        return;

    const book *in = book_of(asked->store);
    EACH_DEED (each, in) {
        if (each->told != asked)
            continue;

        if (!each->values)
            each->values = values_given(each);
        if (each->kind == DEED_ISSUE)
            each->definition = sure_definition(in, each);
        if (replays_what_is_being_lost(in, each))
            each->lost = true;
        if (deed_is(each, "serial.start"))
            each->number = get_number(each->fields, "after", 0);
    }
}

deed *book_note_event(sim_store *on, deed_kind kind, const char *name) {
    json_auto_t *fields = json_pack("{ss}", "type", name);
    exchange *event = sim_new_exchange(on, fields);
    sim_answer(event, json_pack("{sb}", "ok", true));

    return enter(event, kind, SERIALS, event->request);
}

static deed *copy_into(book *to, const deed *original) {
    deed *copy = allocate(sizeof *copy);
    *copy = *original;
    json_incref(copy->values);

    g_ptr_array_add(to, copy);
    return copy;
}

/* The plain route passes over a scope that the type has no use for. */
static bool is_surely_of_scope(const deed *self, const char *scope) {
    return text_equal(self->scope, scope) && !self->told->plain_route;
}

/* Of what is not the scope's own, any part may come along, and nothing is promised. */
void book_note_export(const sim_store *from, const char *scope) {
    g_ptr_array_set_size(exported, 0);
    EACH_DEED (each, book_of(from)) {
        deed *copy = copy_into(exported, each);
        if (!scope || is_surely_of_scope(each, scope) || each->kind > DEED_CLOSE)
            continue;

        g_clear_pointer(&copy->values, json_decref);
        copy->number = 0;
        copy->lost = true;
        copy->left_behind = true;
    }
}

/* Of an import that did not finish, any part may have arrived. */
void book_note_import(sim_store *into, bool finished) {
    deed *event = book_note_event(into, DEED_IMPORT, "");
    event->lost = !finished;

    EACH_DEED (each, exported) {
        deed *copy = copy_into(book_of(into), each);
        copy->since = event->told;
        copy->lost |= !finished;
        if (!import_splits_name(exported, each, into->kind))
            continue;

        g_clear_pointer(&copy->values, json_decref);
        copy->number = 0;
    }
}

bool deed_binds(const deed *fact, const deed *asked) {
    const exchange *done = fact->since;
    if (fact->left_behind || !succeeded(fact->told) || done->answered > asked->told->sent)
        return false;

    /* A daemon that was past the number already has told no other. */
    const json_t *reply = fact->told->reply;
    bool moved = get_flag(reply, "started") || get_flag(reply, "raised");
    if (deed_is(fact, "serial.start") && !moved)
        return done->run == asked->told->run;

    bool never_cached = asked->family == CODES || (asked->key && !asked->told->plain_route);
    if (never_cached && fact->kind != DEED_DEFINE)
        return true;

    /* A daemon knows at once of a change that it has made, but not of one that it found made. */
    bool made_it =
        done->run == asked->told->run && !json_is_false(json_object_get(done->reply, "changed"));
    return made_it || done->answered_ms <= asked->told->heard_ms;
}

const deed *first_attempt(const book *in, const deed *asked) {
    const deed *first = asked;
    EACH_DEED (each, in) {
        if (!asked->key || !text_equal(each->key, asked->key) || was_refused(each->told))
            continue;
        if (each->told->sent < first->told->sent && may_be_same(each->type, asked->type))
            first = each;
    }
    return first;
}

bool had_key_to_itself(const book *in, const deed *asked) {
    EACH_DEED (each, in) {
        if (each == asked || !text_equal(each->key, asked->key) || was_refused(each->told))
            continue;
        if (each->told->sent < asked->told->answered && may_be_same(each->type, asked->type))
            return false;
    }
    return true;
}

bool defines_a_part(const deed *defining) {
    return defining->scope || json_object_get(defining->fields, "effective");
}

/* A reply shows a whole definition, and a row of definitions.apply is one. */
const json_t *definition_in(const deed *defining) {
    return deed_is(defining, "definitions.apply") ? defining->fields : defining->told->reply;
}

static bool may_define(const deed *each, const deed *like) {
    if (each->kind != DEED_DEFINE || each->family != like->family)
        return false;
    return !was_refused(each->told) && may_be_same(each->type, like->type);
}

const json_t *sure_definition(const book *in, const deed *asked) {
    const deed *last = NULL;
    int others_ended = 0;
    EACH_DEED (each, in) {
        if (!may_define(each, asked) || defines_a_part(each))
            continue;
        if (last)
            others_ended = MAX(others_ended, last->told->answered);
        last = each;
    }

    if (!last || last->lost || others_ended > last->told->sent)
        return NULL;
    if (!deed_binds(last, asked) || !same_type(last, asked, FOR_RECORDS))
        return NULL;
    return definition_in(last);
}

/* Whether a definition may ever have had this field, and with this text if one is given. */
bool was_ever_defined(const book *in, const deed *like, const char *field, const char *value) {
    EACH_DEED (each, in) {
        const json_t *given = json_object_get(each->fields, field);
        if (!given || !may_define(each, like))
            continue;
        if (!value || text_equal(json_string_value(given), value))
            return true;
    }
    return false;
}
