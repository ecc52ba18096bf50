/* Whether a numbering, or a change of one, could print a value twice. */
#include <stdlib.h>

#include "common/model/numbering.h"

/* One number for all that the format's tokens print of a day. */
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
    const printing *a = left, *b = right;
    return a->printed != b->printed ? (a->printed > b->printed) - (a->printed < b->printed)
                                    : a->number - b->number;
}

static bool share_a_period(const numbering *scheme, int one, int other) {
    char periods[2][PERIOD_SIZE];
    for (int i = 0; i < 2; i++) {
        day_facts day = calendar_facts(i ? other : one, scheme->fiscal_start);
        numbering_period(scheme, &day, periods[i]);
    }
    return text_equal(periods[0], periods[1]);
}

/* Which tokens settle which period depends on leap years, weekdays and where the fiscal year
 * starts. A century has every combination of those, so its days are simply compared. */
static bool date_settles_period(const numbering *scheme, fault *why) {
    enum { DAYS = DAY_2100 - DAY_2000 };
    printing *all = allocate(DAYS * sizeof *all);
    for (int i = 0; i < DAYS; i++) {
        day_facts day = calendar_facts(DAY_2000 + i, scheme->fiscal_start);
        all[i] = (printing){printed_date(&scheme->form, &day), day.number};
    }
    qsort(all, DAYS, sizeof *all, by_print);

    int i = 1;
    while (i < DAYS && (all[i].printed != all[i - 1].printed ||
                        share_a_period(scheme, all[i].number, all[i - 1].number)))
        i++;

    if (i < DAYS) {
        char one[DAY_SIZE], other[DAY_SIZE];
        calendar_print(all[i - 1].number, one);
        calendar_print(all[i].number, other);
        fault_set(
            why, PKSEED_BAD_REQUEST,
            "this could print one value twice: under its 'reset' the count starts again between %s "
            "and %s,"
            " and the format prints both days alike. Print more of the date, or reset less often",
            one, other);
    }
    free(all);
    return i == DAYS;
}

bool numbering_is_safe(const numbering *scheme, fault *why) {
    if (!scheme->per_scope && !format_keeps_scope_apart(&scheme->form))
        return fail(why, PKSEED_BAD_REQUEST,
                    "this could print one value twice: {scope} and {seq} both vary in length, so "
                    "digits could belong to"
                    " either, as in a1 with 1 and a with 11. Put a literal such as - between them, "
                    "or use {seq:N}");
    return scheme->reset <= RESET_NEVER || date_settles_period(scheme, why);
}

static bool depends_on_fiscal_start(const numbering *scheme) {
    return (scheme->form.fields | scheme->period_fields) &
           (1u << DATE_FISCAL_START | 1u << DATE_FISCAL_END | 1u << DATE_QUARTER);
}

/* Then any value that both could print is one number of one counter, which never goes back. */
static bool count_alike(const numbering *a, const numbering *b) {
    bool same_year = a->fiscal_start.month == b->fiscal_start.month &&
                     a->fiscal_start.day == b->fiscal_start.day;
    return format_reads_alike(&a->form, &b->form) && a->period_fields == b->period_fields &&
           numbering_is_scoped(a) == numbering_is_scoped(b) &&
           (same_year || !depends_on_fiscal_start(a)) && a->scrambled == b->scrambled &&
           (!a->scrambled || a->form.width == b->form.width);
}

bool numbering_could_repeat(const numbering *earlier, int plain_digits, const numbering *later) {
    return !count_alike(earlier, later) &&
           format_overlaps(&earlier->form, plain_digits, &later->form);
}
