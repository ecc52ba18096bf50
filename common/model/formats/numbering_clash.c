/* Whether two numberings of one type could print one value. Formats that overlap can do so only on
 * two days that print alike wherever both formats have a date, so those days are searched for. */
#include <glib.h>

#include "common/model/formats/numbering.h"
#include "common/model/formats/numbering_memo.h"

enum {
    CYCLE_DAYS = 146097, /* 400 years, after which the calendar repeats */
    YEAR_SLACK = 1200,   /* days with one year's number, of whatever kinds, are closer than this */
    DATES_SIZE = 6 * FORMAT_PARTS,
    EARLIER = 0,
    LATER = 1,
};

static bool depends_on_fiscal_start(const numbering *scheme) {
    return (scheme->form.fields | scheme->period_fields) &
           (1u << DATE_FISCAL_START | 1u << DATE_FISCAL_END | 1u << DATE_QUARTER);
}

/* Of two that read alike: whether a value stands for one number under both, if its period has one
 * name, and that name for one counter. */
static bool number_alike(const numbering *a, const numbering *b) {
    if (numbering_is_scoped(a) != numbering_is_scoped(b))
        return false;
    if (a->scrambled != b->scrambled)
        return false;

    /* Each width has a permutation of its own. */
    return !a->scrambled || a->form.width == b->form.width;
}

/* Then any value that both could print is one number of one counter, which never goes back. */
static bool count_alike(const numbering *a, const numbering *b) {
    if (!format_reads_alike(&a->form, &b->form))
        return false;
    if (a->period_fields != b->period_fields)
        return false;

    bool same_fiscal_start = a->fiscal_start.month == b->fiscal_start.month &&
                             a->fiscal_start.day == b->fiscal_start.day;
    if (!same_fiscal_start && depends_on_fiscal_start(a))
        return false;

    return number_alike(a, b);
}

bool numbering_could_repeat(const numbering *earlier, int plain_digits, const numbering *later) {
    return !count_alike(earlier, later) &&
           format_overlaps(&earlier->form, plain_digits, &later->form);
}

/* One of the two, with the date parts that fall on the same bytes as the other's, in one order. */
typedef struct {
    const numbering *scheme;
    day_span days;
    const format_part *dates[FORMAT_PARTS];
} side;

typedef struct {
    side sides[2];
    int dates;
    bool shares_counters; /* days whose periods have one name cannot clash */
} search;

static void pair_dates(search *within, const format_part *earlier, const format_part *later) {
    if (earlier->kind != PART_DATE || later->kind != PART_DATE)
        return;

    /* The walk from the other end may have found it. */
    for (int i = 0; i < within->dates; i++)
        if (within->sides[EARLIER].dates[i] == earlier)
            return;

    within->sides[EARLIER].dates[within->dates] = earlier;
    within->sides[LATER].dates[within->dates] = later;
    within->dates++;
}

static bool is_fixed_part(const format *form, int i) {
    if (i < 0 || i >= form->count)
        return false;

    const format_part *part = &form->parts[i];
    if (part->kind == PART_SEQ)
        return !form->grows;

    return part->kind != PART_SCOPE && part->extra == 0;
}

/* Walks both formats from one end, `step` being 1 or -1, as far as their parts have one length. */
static void pair_dates_from_end(search *within, const format *a, const format *b, int step) {
    int i = step > 0 ? 0 : a->count - 1;
    int j = step > 0 ? 0 : b->count - 1;
    int a_ahead = 0; /* in bytes */

    while (is_fixed_part(a, i) && is_fixed_part(b, j)) {
        if (a_ahead == 0 && a->parts[i].length == b->parts[j].length)
            pair_dates(within, &a->parts[i], &b->parts[j]);

        if (a_ahead <= 0) {
            a_ahead += a->parts[i].length;
            i += step;
        } else {
            a_ahead -= b->parts[j].length;
            j += step;
        }
    }
}

static day_span intersect(day_span a, day_span b) {
    return (day_span){MAX(a.first, b.first), MIN(a.last, b.last)};
}

static bool is_empty(day_span days) {
    return days.first > days.last;
}

/* Those of its days for which a request is not refused. */
static day_span usable_days(numbering_use use) {
    day_span days = intersect(use.days, format_days(&use.scheme->form));
    if (numbering_needs_one_century(use.scheme))
        return intersect(days, (day_span){DAY_2000, DAY_2100 - 1});

    return days;
}

static search plan_search(numbering_use earlier, numbering_use later) {
    const format *a = &earlier.scheme->form;
    const format *b = &later.scheme->form;
    search plan = {.sides = {{.scheme = earlier.scheme, .days = usable_days(earlier)},
                             {.scheme = later.scheme, .days = usable_days(later)}}};

    if (!format_reads_alike(a, b)) {
        pair_dates_from_end(&plan, a, b, 1);
        pair_dates_from_end(&plan, a, b, -1);
        return plan;
    }

    for (int i = 0; i < MIN(a->count, b->count); i++)
        pair_dates(&plan, &a->parts[i], &b->parts[i]);

    bool has_counters = !earlier.is_ranged && !later.is_ranged;
    plan.shares_counters = has_counters && number_alike(earlier.scheme, later.scheme);

    return plan;
}

static day_span near(day_span days, int years_on) {
    int shift = (int)((int64_t)years_on * CYCLE_DAYS / 400);
    return (day_span){days.first + shift - YEAR_SLACK, days.last + shift + YEAR_SLACK};
}

/* Leaves out days that cannot clash, or only as days 400 years before them do. */
static void narrow_days(search *within) {
    side *a = &within->sides[EARLIER];
    side *b = &within->sides[LATER];

    for (int i = 0; i < within->dates; i++) {
        if (!format_is_whole_year(a->dates[i]) || !format_is_whole_year(b->dates[i]))
            continue;

        int years_on = a->dates[i]->offset - b->dates[i]->offset;
        b->days = intersect(b->days, near(a->days, years_on));
        a->days = intersect(a->days, near(b->days, -years_on));
    }

    int enough = within->dates > 0 ? CYCLE_DAYS + 4 * YEAR_SLACK : 0;
    a->days.last = MIN(a->days.last, a->days.first + enough);
    b->days.last = MIN(b->days.last, b->days.first + enough);
}

static void print_dates(const side *of, int count, int number, char text[DATES_SIZE]) {
    day_facts day = calendar_facts(number, of->scheme->fiscal_start);

    char *end = text;
    for (int i = 0; i < count; i++) {
        end = format_put_date(end, of->dates[i], &day);
        end = stpcpy(end, " ");
    }

    *end = '\0';
}

/* Maps what a side prints to the first day that does. Its numbering is safe, so if these are all of
 * its dates, the other such days have the same period. */
static GHashTable *index_days(const side *of, int count) {
    GHashTable *days = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    for (int number = of->days.first; number <= of->days.last; number++) {
        char text[DATES_SIZE];
        print_dates(of, count, number, text);
        if (g_hash_table_contains(days, text))
            continue;

        int *kept = g_new(int, 1);
        *kept = number;
        g_hash_table_insert(days, g_strdup(text), kept);
    }

    return days;
}

static void name_period(const numbering *scheme, int number, char period[PERIOD_SIZE]) {
    day_facts day = calendar_facts(number, scheme->fiscal_start);
    numbering_period(scheme, &day, period);
}

static bool share_a_counter(const search *within, day_pair days) {
    if (!within->shares_counters)
        return false;

    char one[PERIOD_SIZE], other[PERIOD_SIZE];
    name_period(within->sides[EARLIER].scheme, days.one, one);
    name_period(within->sides[LATER].scheme, days.other, other);

    return text_equal(one, other);
}

static day_pair search_days(const search *within) {
    const side *later = &within->sides[LATER];
    g_autoptr(GHashTable) earlier_days = index_days(&within->sides[EARLIER], within->dates);

    for (int number = later->days.first; number <= later->days.last; number++) {
        char text[DATES_SIZE];
        print_dates(later, within->dates, number, text);

        const int *alike = g_hash_table_lookup(earlier_days, text);
        if (alike && !share_a_counter(within, (day_pair){*alike, number}))
            return (day_pair){*alike, number};
    }

    return NO_DAY_PAIR;
}

static void describe_side(buffer *question, const side *of, int count) {
    memo_describe(question, of->scheme);
    buffer_printf(question, " %d-%d", of->days.first, of->days.last);

    for (int i = 0; i < count; i++)
        buffer_printf(question, ";%d%+d", of->dates[i]->at, of->dates[i]->offset);
}

static day_pair find_clashing_days(numbering_use earlier, numbering_use later) {
    search plan = plan_search(earlier, later);
    narrow_days(&plan);
    if (is_empty(plan.sides[EARLIER].days) || is_empty(plan.sides[LATER].days))
        return NO_DAY_PAIR;

    SCOPED_BUFFER question = {0};
    buffer_printf(&question, "clash %d", plan.shares_counters);
    describe_side(&question, &plan.sides[EARLIER], plan.dates);
    describe_side(&question, &plan.sides[LATER], plan.dates);

    day_pair days;
    if (!memo_recall(question.data, &days)) {
        days = search_days(&plan);
        memo_remember(question.data, days);
    }

    return days;
}

/* Leaves the number unscrambled: scrambling prints the same values, in another order. */
static bool print_sample(const numbering *scheme, int day, int64_t number,
                         char value[PKSEED_VALUE_SIZE]) {
    day_facts facts = calendar_facts(day, scheme->fiscal_start);
    shape printed;
    fault ignored;
    if (!format_shape(&scheme->form, &facts, "1", &printed, &ignored))
        return false;

    shape_print(&printed, number, value);
    return true;
}

static bool could_print(const numbering *scheme, const char *value) {
    static const scramble_key any_key;
    numbering of_any_scope = *scheme;
    of_any_scope.per_scope = false;

    value_reading reading;
    return numbering_read(&of_any_scope, &any_key, value, NULL, &reading) && reading.number > 0;
}

/* Tries the numbers 1, 11, 111 and so on, which give its values every length. */
static bool find_shared_value(const numbering *scheme, int day, const numbering *other,
                              char value[PKSEED_VALUE_SIZE]) {
    int64_t most = MIN(format_ceiling(&scheme->form), largest_of_width(DIGITS_MAX - 1));

    for (int64_t number = 1; number <= most; number = number * 10 + 1)
        if (print_sample(scheme, day, number, value) && could_print(other, value))
            return true;

    return false;
}

static void give_example(const numbering *earlier, const numbering *later, day_pair days,
                         char example[PKSEED_VALUE_SIZE]) {
    if (find_shared_value(later, days.other, earlier, example))
        return;
    if (find_shared_value(earlier, days.one, later, example))
        return;

    print_sample(later, days.other, 1, example);
}

/* Whether the numbers that they take keep them apart, on whatever days. */
static bool numbers_differ(numbering_use earlier, numbering_use later) {
    const numbering *a = earlier.scheme;
    const numbering *b = later.scheme;
    if (earlier.is_ranged != later.is_ranged)
        return false;

    /* Ranges are disjoint whatever the periods, but each period scrambles in its own way. */
    if (earlier.is_ranged && !a->scrambled)
        return format_reads_alike(&a->form, &b->form) && number_alike(a, b);

    return count_alike(a, b);
}

static bool counts_on_all_days(numbering_use use) {
    return !use.is_ranged && use.days.first <= 0 && use.days.last >= DAY_LAST;
}

static int ordinary_day(const numbering *scheme) {
    return MAX(format_days(&scheme->form).first, calendar_number((date){2025, 1, 1}));
}

bool numbering_uses_clash(numbering_use earlier, numbering_use later,
                          char example[PKSEED_VALUE_SIZE]) {
    example[0] = '\0';
    if (is_empty(earlier.days) || is_empty(later.days))
        return false;
    if (numbers_differ(earlier, later))
        return false;
    if (!format_overlaps(&earlier.scheme->form, earlier.plain_digits, &later.scheme->form))
        return false;

    day_pair days = {ordinary_day(earlier.scheme), ordinary_day(later.scheme)};
    if (!counts_on_all_days(earlier) || !counts_on_all_days(later))
        days = find_clashing_days(earlier, later);
    if (days.one == NO_DAY)
        return false;

    give_example(earlier.scheme, later.scheme, days, example);
    return true;
}
