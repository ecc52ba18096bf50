/* The end of every history. Harm that was done shows only when someone asks for the wrong thing,
 * so clients now try to get again whatever has been given, and the books are audited. */
#include "tests/explorer/generate/generate.h"

enum { DEEDS_TRIED = 6 };

/* The caller frees the list. Steps add to the book, so it cannot be walked meanwhile. */
static GPtrArray *sample_deeds(family of, deed_kind first_kind, deed_kind last_kind) {
    GPtrArray *sample = g_ptr_array_new();
    EACH_DEED (each, book_of(&sim.stores[play.store])) {
        if (each->family != of || each->kind < first_kind || each->kind > last_kind)
            continue;
        if (!was_refused(each->told))
            g_ptr_array_add(sample, each);
    }

    while (sample->len > DEEDS_TRIED)
        g_ptr_array_remove_index(sample, (guint)below((int)sample->len));
    return sample;
}

static const char *respelled(const char *name, const choices *spellings) {
    const char *other = pick(spellings);
    return may_be_same(name, other) ? other : name;
}

static void issue_like(const deed *earlier, const char *day) {
    const char *scope = earlier->scope ? earlier->scope : pick(&play.scopes);
    const char *type = respelled(earlier->type, &play.types);
    json_t *request = fitting_serial_request(type, respelled(scope, &play.scopes), day);

    set_number(request, "count", uses("large_counts", 8) ? 20 : 3);
    send_request(request, true);
}

static void retry_serials(void) {
    g_autoptr(GPtrArray) issues = sample_deeds(SERIALS, DEED_ISSUE, DEED_RAISE);
    EACH_DEED (each, issues) {
        if (each->key && deed_is(each, "serial"))
            send_request(json_deep_copy(each->fields), true);
        issue_like(each, get_text(each->fields, "date", NULL));
    }

    g_autoptr(GPtrArray) closings = sample_deeds(SERIALS, DEED_CLOSE, DEED_CLOSE);
    EACH_DEED (each, closings) {
        issue_like(each, get_text(each->fields, "before", NULL));
        issue_like(each, pick(&play.dates));
    }
}

/* Whatever definition is accepted, it must not bring an old value or an old counter back. */
static void redefine_serials(void) {
    g_autoptr(GPtrArray) closings = sample_deeds(SERIALS, DEED_CLOSE, DEED_CLOSE);
    g_autoptr(GPtrArray) issues = sample_deeds(SERIALS, DEED_ISSUE, DEED_RAISE);

    for (int round = 0; round < 3 && issues->len > 0; round++) {
        draw_formats();
        send_request(define_some_part(), true);

        const deed *earlier = issues->pdata[below((int)issues->len)];
        issue_like(earlier, get_text(earlier->fields, "date", NULL));
        issue_like(earlier, some_day());
        EACH_DEED (each, closings) {
            issue_like(each, get_text(each->fields, "before", NULL));
        }
    }
}

static void retry_codes(void) {
    g_autoptr(GPtrArray) deeds = sample_deeds(CODES, DEED_ISSUE, DEED_RAISE);
    EACH_DEED (each, deeds) {
        if (deed_is(each, "code"))
            send_request(json_deep_copy(each->fields), true);

        size_t place = (size_t)below((int)json_array_size(each->values));
        json_auto_t *code = json_incref(json_array_get(each->values, place));
        if (each->number > 0)
            code = json_sprintf("%0*jd", each->width, each->number);
        if (!code)
            continue;

        const char *type = respelled(each->type, &play.types);
        const char *scope = each->scope ? respelled(each->scope, &play.scopes) : NULL;
        send_request(claim_of(type, scope, json_string_value(code)), true);
    }
}

static void retry_snowflakes(void) {
    g_autoptr(GPtrArray) issues = sample_deeds(SNOWFLAKES, DEED_ISSUE, DEED_ISSUE);
    EACH_DEED (each, issues) {
        json_t *request = json_deep_copy(each->fields);
        set_number(request, "count", 50);
        send_request(request, true);
    }
}

static void audit(const char *type) {
    const json_t *definition = last_definition(SERIALS, type);
    if (!text_equal(get_text(definition, "mode", ""), "gapless"))
        return;

    const char *scope = takes_scope(definition) ? pick(&play.scopes) : NULL;
    send_request(audit_of(type, NULL, NULL), true);
    if (scope)
        send_request(audit_of(type, scope, NULL), true);
    for (int i = 0; i < play.dates.count; i++)
        send_request(audit_of(type, scope, play.dates.of[i]), true);
}

void reckon_up(void) {
    if (play.subjects & ABOUT_SERIALS && uses("serial.prune", 12)) {
        send_request(close_periods(), true);
        send_request(prune_periods(), true);
    }

    retry_serials();
    retry_codes();
    retry_snowflakes();

    if (chance(2))
        redefine_serials();
    if (play.subjects & ABOUT_CODES && chance(2)) {
        send_request(define_some_rule(), true);
        retry_codes();
    }

    for (int i = 0; i < play.types.count; i++)
        audit(play.types.of[i]);
}
