/* Whether a numbering, or a change of one, could print a value twice. */
#include <glib.h>
#include <stdlib.h>

#include "common/model/serial/numbering.h"

enum { CENTURY_DAYS = DAY_2100 - DAY_2000 };

/* One number for all that the format's tokens print of a day. Days that print alike get the same;
 * were others to do so once it overflows, that could only refuse a safe numbering. */
static uint64_t printed_date(const format *form, const day_facts *day) {
    uint64_t printed = 0;
    for (const format_part *part = form->parts; part < form->parts + form->count; part++)
        if (part->kind == PART_DATE)
            printed = printed * 1000003 + (uint64_t)format_date_number(&date_tokens[part->at], day);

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
static bool date_settles_period(const numbering *scheme, fault *why) {
    g_autofree printing *all = sort_century(scheme);

    for (int i = 1; i < CENTURY_DAYS; i++) {
        const printing *one = &all[i - 1];
        const printing *other = &all[i];

        if (one->printed == other->printed && !share_a_period(scheme, one->number, other->number))
            return refuse_days(one->number, other->number, why);
    }

    return true;
}

bool numbering_is_safe(const numbering *scheme, fault *why) {
    if (!scheme->per_scope && !format_keeps_scope_apart(&scheme->form))
        return fail(why, PKSEED_BAD_REQUEST,
                    "this could print one value twice: {scope} and {seq} both vary in length, so "
                    "digits could belong to either, as in a1 with 1 and a with 11. Put a literal "
                    "such as - between them, or use {seq:N}");

    /* Then the period is just what is printed of the date, or there is only one. */
    if (scheme->reset == RESET_AUTO || scheme->reset == RESET_NEVER)
        return true;

    return date_settles_period(scheme, why);
}

static bool depends_on_fiscal_start(const numbering *scheme) {
    return (scheme->form.fields | scheme->period_fields) &
           (1u << DATE_FISCAL_START | 1u << DATE_FISCAL_END | 1u << DATE_QUARTER);
}

/* Then any value that both could print is one number of one counter, which never goes back. */
static bool count_alike(const numbering *a, const numbering *b) {
    if (!format_reads_alike(&a->form, &b->form))
        return false;
    if (a->period_fields != b->period_fields)
        return false;
    if (numbering_is_scoped(a) != numbering_is_scoped(b))
        return false;

    bool same_fiscal_start = a->fiscal_start.month == b->fiscal_start.month &&
                             a->fiscal_start.day == b->fiscal_start.day;
    if (!same_fiscal_start && depends_on_fiscal_start(a))
        return false;

    if (a->scrambled != b->scrambled)
        return false;

    /* Each width has a permutation of its own. */
    return !a->scrambled || a->form.width == b->form.width;
}

bool numbering_could_repeat(const numbering *earlier, int plain_digits, const numbering *later) {
    return !count_alike(earlier, later) &&
           format_overlaps(&earlier->form, plain_digits, &later->form);
}

bool numbering_uses_clash(numbering_use earlier, numbering_use later, char example[PKSEED_VALUE_SIZE]) {
    example[0] = '\0';
    return numbering_could_repeat(earlier.scheme, earlier.plain_digits, later.scheme);
}
