/* Whether a numbering could print a value twice. */
#include <glib.h>
#include <stdlib.h>

#include "common/model/formats/numbering.h"
#include "common/model/formats/numbering_memo.h"

enum { CENTURY_DAYS = DAY_2100 - DAY_2000 };

/* One number for all that the format's tokens print of a day. Days that print alike get the same;
 * were others to do so once it overflows, that could only refuse a safe numbering. */
static uint64_t printed_date(const format *form, const day_facts *day) {
    uint64_t printed = 0;
    for (const format_part *part = form->parts; part < form->parts + form->count; part++)
        if (part->kind == PART_DATE)
            printed = printed * 1000003 + (uint64_t)format_date_number(part, day);

    return printed;
}

typedef struct {
    uint64_t printed;
    int number;
} printing;

static int by_print(const void *left, const void *right) {
    const printing *a = left;
    const printing *b = right;

    if (a->printed < b->printed)
        return -1;
    if (a->printed > b->printed)
        return 1;

    return a->number - b->number;
}

static void name_period(const numbering *scheme, int number, char period[PERIOD_SIZE]) {
    day_facts day = calendar_facts(number, scheme->fiscal_start);
    numbering_period(scheme, &day, period);
}

static bool share_a_period(const numbering *scheme, int one, int other) {
    char period[PERIOD_SIZE], other_period[PERIOD_SIZE];
    name_period(scheme, one, period);
    name_period(scheme, other, other_period);

    return text_equal(period, other_period);
}

/* Every day from 2000 to 2099, with those that print alike together. For g_free. */
static printing *sort_century(const numbering *scheme) {
    printing *all = g_new(printing, CENTURY_DAYS);
    for (int i = 0; i < CENTURY_DAYS; i++) {
        day_facts day = calendar_facts(DAY_2000 + i, scheme->fiscal_start);
        all[i] = (printing){printed_date(&scheme->form, &day), day.number};
    }

    qsort(all, CENTURY_DAYS, sizeof *all, by_print);
    return all;
}

static bool refuse_days(int one, int other, fault *why) {
    char one_text[DAY_SIZE], other_text[DAY_SIZE];
    calendar_print(one, one_text);
    calendar_print(other, other_text);

    return fail(why, PKSEED_BAD_REQUEST,
                "this could print one value twice: under its 'reset' the count starts again "
                "between %s and %s, and the format prints both days alike. Print more of the "
                "date, or reset less often",
                one_text, other_text);
}

/* Which tokens settle which period depends on leap years, weekdays and where the fiscal year
 * starts. A century has every combination of those, so its days are simply compared. */
static day_pair find_unsettled_days(const numbering *scheme) {
    g_autofree printing *all = sort_century(scheme);

    for (int i = 1; i < CENTURY_DAYS; i++) {
        const printing *one = &all[i - 1];
        const printing *other = &all[i];

        if (one->printed == other->printed && !share_a_period(scheme, one->number, other->number))
            return (day_pair){one->number, other->number};
    }

    return NO_DAY_PAIR;
}

static bool date_settles_period(const numbering *scheme, fault *why) {
    SCOPED_BUFFER question = {0};
    buffer_add_text(&question, "safe");
    memo_describe(&question, scheme);

    day_pair days;
    if (!memo_recall(question.data, &days)) {
        days = find_unsettled_days(scheme);
        memo_remember(question.data, days);
    }

    if (days.one != NO_DAY)
        return refuse_days(days.one, days.other, why);

    return true;
}

static bool check_lengths(const numbering *scheme, fault *why) {
    const format *form = &scheme->form;
    if (!format_keeps_year_apart(form))
        return fail(why, PKSEED_BAD_REQUEST,
                    "this could print one value twice: the era's year and the number both vary in "
                    "length, so digits could belong to either, as in year 99 with 11 and year 991 "
                    "with 1. Put a literal such as - between them, or use {seq:N}");

    if (scheme->per_scope || format_keeps_scope_apart(form))
        return true;

    if (form->year_extra > 0)
        return fail(why, PKSEED_BAD_REQUEST,
                    "this could print one value twice: {scope} varies in length, as does the era's "
                    "year or the number beside it, so digits could belong to either, as in a1 with "
                    "114 and a with 1114. Put a literal such as - between them");

    return fail(why, PKSEED_BAD_REQUEST,
                "this could print one value twice: {scope} and {seq} both vary in length, so "
                "digits could belong to either, as in a1 with 1 and a with 11. Put a literal "
                "such as - between them, or use {seq:N}");
}

bool numbering_is_safe(const numbering *scheme, fault *why) {
    if (!check_lengths(scheme, why))
        return false;

    /* Then the period is just what is printed of the date, or there is only one. */
    if (scheme->reset == RESET_AUTO || scheme->reset == RESET_NEVER)
        return true;

    return date_settles_period(scheme, why);
}
