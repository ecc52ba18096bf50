/* What one history has to choose from. */
#include "tests/explorer/generate/generate.h"

#include <string.h>

cast play;

/* Spellings that some store takes for one name, and others that only look like it. */
static const char *const *const spellings[] = {
    (const char *const[]){"caf\u00e9", "cafe\u0301", "CAF\u00c9", "Caf\u00e9", "cafe",
                          "caf\u00e9\u00a0", "ca\u200bf\u00e9", NULL},
    (const char *const[]){"acme", "ACME", "Acme", "\uff41cme", "\uff21\uff23\uff2d\uff25",
                          "acme\u00a0", "ac\u200bme", "acme ", NULL},
    (const char *const[]){"m\u00fcller", "M\u00dcLLER", "M\u00fcller", "mu\u0308ller", "muller",
                          NULL},
    (const char *const[]){"\u0447\u0435\u043a", "\u0427\u0435\u043a", "\u0427\u0415\u041a", NULL},
    (const char *const[]){"stra\u00dfe", "STRASSE", "Stra\u00dfe", "strasse", NULL},
};

/* Histories begin on 2025-02-24. Some of these share a day, a month or two digits with that. */
static const char *const dates[] = {"2024-02-25", "2024-06-01", "2024-12-31", "2025-01-24",
                                    "2025-01-26", "2025-02-10", "2025-02-24", "2025-02-25",
                                    "2025-02-26", "2025-03-01", NULL};

enum { DATES_OF_LAST_YEAR = 3 };

static const char *const digit_formats[] = {"{seq:2}",
                                            "{seq:3}",
                                            "{seq:6}",
                                            "{seq}",
                                            "1{seq:2}",
                                            "{seq}{check:luhn}",
                                            "{seq:1+}",
                                            "{seq:2+}",
                                            "{seq:2+}{check:mod10r}",
                                            "{seq}{check:731}",
                                            NULL};

static const char *const other_formats[] = {"{seq:5}",
                                            "{seq}",
                                            "{seq:3:base32}",
                                            "{scope}-{seq:5}",
                                            "{seq:3:letters}",
                                            "{scope}-{seq:1+}",
                                            "RF{check:rf}{seq:5}",
                                            NULL};

static const char *const dated_formats[] = {"{yyyy}-{seq:5}",       "{scope}/{yyyy}/{seq}",
                                            "{yy}{seq:5}",          "{yy}{MM}-{seq:5}",
                                            "{fy_start}-{seq:5}",   "{week_year}W{ww}-{seq}",
                                            "{yyyy}{MM}{dd}-{seq}", "{MM}{dd}-{seq:5}",
                                            "{dd}-{seq:5}",         "{yyyy+1}-{seq:5}",
                                            "{yy+543}{seq:5}",      "{yyyy-1911}{seq:5}",
                                            "{yyyy}{MMM}-{seq:1+}", NULL};

int below(int sides) {
    return roll(&play.luck, sides);
}

bool chance(int one_in_how_many) {
    return one_in(&play.luck, one_in_how_many);
}

const char *pick(const choices *from) {
    return from->of[below(from->count)];
}

const char *pick_listed(const char *const *list) {
    return list[below((int)g_strv_length((char **)list))];
}

void add_choice(choices *to, const char *text) {
    if (to->count < CHOICES_MAX)
        to->of[to->count++] = g_intern_string(text);
}

static void draw(choices *to, const char *const *from, int count) {
    for (int i = 0; i < count; i++)
        add_choice(to, pick_listed(from));
}

const char *some_day(void) {
    return pick_listed(dates);
}

static void draw_spellings(choices *to, bool several) {
    const char *const *all = spellings[below(COUNT_OF(spellings))];
    draw(to, all, 1);

    for (int more = several ? 1 + below(2) : 0; more > 0;) {
        const char *other = pick_listed(all);
        if (text_equal(other, to->of[0]))
            continue;
        add_choice(to, other);
        more--;
    }
}

void draw_formats(void) {
    play.formats.count = 0;
    int count = 1 + below(3);
    if (uses("dated", 4))
        draw(&play.formats, dated_formats, count);
    else if (uses("digits", 3))
        draw(&play.formats, digit_formats, count);
    else
        draw(&play.formats, other_formats, count);

    /* These fields matter only under such a format. */
    if (uses("fiscal_start", 12))
        play.formats.of[0] = "{fy_start}-{seq:5}";
    if (uses("zone", 10))
        add_choice(&play.formats, "{yyyy}{MM}{dd}-{seq}");
    if (uses("scramble", 8))
        add_choice(&play.formats, PICK("{seq:2}", "{seq:3}", "{seq:2:letters}"));
}

static void draw_modes(void) {
    if (uses("keyless", 16))
        play.modes = (choices){{"cached", "strict"}, 2};
    else if (uses("serial.skip", 12))
        play.modes = (choices){{"gapless"}, 1};
    else if (uses("mode_changes", 4))
        play.modes = (choices){{"strict", PICK("strict", "cached", "gapless"), "gapless"}, 3};
    else if (uses("keyed", 4) || uses("range.add", 12))
        play.modes = (choices){{PICK("strict", "gapless", "gapless")}, 1};
    else
        draw(&play.modes, (const char *const[]){"cached", "strict", "gapless", NULL}, 1 + below(2));
}

static const char *pick_trimmed(const choices *from) {
    g_autofree char *copy = g_strdup(pick(from));
    return g_intern_string(g_strstrip(copy));
}

const char *some_row(void) {
    const char *existing = sim_row_at(&sim.stores[play.store], below(1000));
    if (existing && chance(3))
        return existing;

    const char *type = pick_trimmed(&play.types);
    const char *scope = pick_trimmed(&play.scopes);
    const char *day = pick(&play.dates);

    bool of_codes = play.subjects & ABOUT_CODES && (play.subjects == ABOUT_CODES || chance(2));
    int shape = below(6);
    SCOPED_BUFFER row = {0};
    if (of_codes && shape == 0)
        buffer_printf(&row, "%s-%s-#%s", type, play.rule, scope);
    else if (of_codes && shape < 4 && last_definition(CODES, "wide"))
        buffer_printf(&row, "wide-%s-", play.wide_rule);
    else if (of_codes)
        buffer_printf(&row, "%s-%s-", type, play.rule);
    else if (shape == 0)
        buffer_printf(&row, "%s#%.4s", type, day);
    else if (shape == 1)
        buffer_printf(&row, "%s#%.4s#%s", type, day, scope);
    else if (shape == 2)
        buffer_printf(&row, "%s##%s", type, scope);
    else
        buffer_add_text(&row, type);
    return g_intern_string(row.data);
}

/* A type that is named like a row, a period or a scope of another. */
static void draw_look_alike(void) {
    const char *type = pick_trimmed(&play.types);
    const char *scope = pick_trimmed(&play.scopes);
    const char *day = play.dates.of[0];
    const char *mark = chance(6) ? "\uff03" : "#";

    int shape = below(5);
    SCOPED_BUFFER text = {0};
    if (shape == 0)
        buffer_printf(&text, "%s%s%.4s", type, mark, day);
    else if (shape == 1)
        buffer_printf(&text, "%s%s%.4s#%s", type, mark, day, scope);
    else if (shape == 2)
        buffer_printf(&text, "%s%s#%s", type, mark, scope);
    else if (shape == 3)
        buffer_printf(&text, "%s-%s-", type, play.rule);
    else
        buffer_printf(&text, "%s%s", type, mark);
    add_choice(&play.types, text.data);
}

static void draw_rule(void) {
    static const struct {
        const char *rule, *wide;
    } rules[] = {{"2|2", "3|3"}, {"2|2", "3|2"}, {"2", "3"}, {"1|1", "2|2"}};

    int which = below(COUNT_OF(rules));
    play.rule = rules[which].rule;
    play.wide_rule = rules[which].wide;
    play.separator = chance(8) ? "." : "";
}

void cast_draw(uint64_t seed) {
    play = (cast){.luck = dice_from(seed), .lines = script_new()};
    themes_draw();
    play.subjects = themes_subjects();
    play.daemons = 1 + below(3);
    if (uses("races", 12) || uses("live_restores", 4) || uses("several_daemons", 16))
        play.daemons = MAX(play.daemons, 2);

    draw_spellings(&play.types, uses("type_spellings", 8));
    draw_spellings(&play.scopes, uses("scope_spellings", 8));
    if (chance(3))
        add_choice(&play.scopes, "b");

    draw(&play.dates, dates, 1 + below(3));
    if (uses("serial.prune", 12) || chance(3))
        play.dates.of[0] = dates[below(DATES_OF_LAST_YEAR)];
    draw(&play.zones, (const char *const[]){"UTC", "Asia/Tokyo", "America/Denver", NULL}, 3);
    draw(&play.layouts, (const char *const[]){"default", "twitter", "js53", "own", NULL},
         1 + below(2));
    draw_formats();
    draw_modes();
    draw_rule();

    if (uses("look_alikes", 16))
        draw_look_alike();
    if (chance(12))
        add_choice(&play.types, "other");
}

const deed *some_deed(deed_kind kind, family of) {
    const deed *chosen = NULL;
    int count = 0;
    EACH_DEED (each, book_of(&sim.stores[play.store])) {
        if (each->kind != kind || each->family != of || !succeeded(each->told))
            continue;
        if (kind == DEED_ISSUE && json_array_size(each->values) == 0)
            continue;

        count++;
        if (chance(count))
            chosen = each;
    }
    return chosen;
}

const json_t *last_definition(family of, const char *type) {
    const deed *last = NULL;
    EACH_DEED (each, book_of(&sim.stores[play.store])) {
        if (each->kind != DEED_DEFINE || each->family != of || !succeeded(each->told))
            continue;
        if (defines_a_part(each))
            continue;

        /* Another spelling may be the same type, or not. */
        bool exact = text_equal(each->type, type);
        bool better = exact || !last || !text_equal(last->type, type);
        if (better && may_be_same(each->type, type))
            last = each;
    }

    if (!last || (!text_equal(last->type, type) && chance(4)))
        return NULL;
    return definition_in(last);
}

json_t *value_after(const char *value) {
    size_t length = strlen(value);
    size_t digits = 0;
    while (digits < MIN(length, 2) && g_ascii_isdigit(value[length - digits - 1]))
        digits++;
    if (digits == 0)
        return json_string(value);

    long number = strtol(value + length - digits, NULL, 10) + 1 + below(4);
    return json_sprintf("%.*s%0*ld", (int)(length - digits), value, (int)digits,
                        number % (digits == 1 ? 10 : 100));
}

json_t *new_request(const char *op, const char *type) {
    return json_pack("{ss ss*}", "op", op, "type", type);
}

void set_text(json_t *request, const char *field, const char *text) {
    if (text)
        json_object_set_new(request, field, json_string(text));
}

void set_number(json_t *request, const char *field, int64_t number) {
    json_object_set_new(request, field, json_integer(number));
}

void set_flag(json_t *request, const char *field, bool flag) {
    json_object_set_new(request, field, json_boolean(flag));
}

/* Some histories have few keys, which tenants and types then have in common. */
void set_new_key(json_t *request) {
    int number = uses("few_keys", 4) ? below(4) : ++play.keys;
    json_object_set_new(request, "key", json_sprintf("k%d", number));
}

void set_some_count(json_t *request) {
    if (uses("large_counts", 8))
        set_number(request, "count", 1 + below(20));
    else if (chance(3))
        set_number(request, "count", 2 + below(chance(4) ? 20 : 3));
}
