/* Decides whether templates can print one value in two ways. For two templates, each becomes a
 * pattern of byte ranges, and a search walks both patterns in step. The patterns allow a little
 * more than can be printed (month 19, say), so the answer errs only towards refusing. */
#include <string.h>
#include <sys/param.h>

#include "common/model/formats/format.h"

enum { ATOMS = 2 * PKSEED_VALUE_SIZE };

typedef enum { ONCE, OPTIONAL, REPEATED } occurrence;

/* One byte from `low` to `high`. */
typedef struct {
    uint8_t low, high;
    uint8_t occurs; /* an occurrence */
} atom;

typedef struct {
    int count;
    atom atoms[ATOMS];
} pattern;

static void add(pattern *to, int times, int low, int high, occurrence occurs) {
    for (int i = 0; i < times; i++) {
        to->atoms[to->count] = (atom){(uint8_t)low, (uint8_t)high, (uint8_t)occurs};
        to->count++;
    }
}

/* Two tokens have several forms, which one pattern can cover only loosely. A variant picks one. */
typedef struct {
    int month;                                 /* of {MMM}, from 1; 0 for any */
    enum { ANY_LENGTH, PADDED, GROWN } number; /* of {seq:N+} */
} variant;

enum { VARIANTS_MAX = 12 * 2 };

static void add_text(pattern *to, const char *text, size_t length) {
    /* Values are often kept in columns that ignore case, where inv-1 repeats INV-1. */
    char folded[FORMAT_LENGTH + 1];
    text_fold(folded, length + 1, text);

    for (size_t i = 0; i < length; i++)
        add(to, 1, folded[i], folded[i], ONCE);
}

static void add_date(pattern *to, const format_part *part, variant which) {
    if (format_is_month_name(part) && which.month > 0) {
        add_text(to, month_names[which.month - 1], part->length);
    } else if (format_is_month_name(part)) {
        add(to, part->length, 'a', 'z', ONCE);
    } else {
        add(to, 1, date_tokens[part->at].lowest, date_tokens[part->at].highest, ONCE);
        add(to, part->length - 1, '0', '9', ONCE);
        add(to, part->extra, '0', '9', OPTIONAL);
    }
}

static void add_number(pattern *to, const format *form, variant which) {
    if (form->base) {
        add(to, form->width, form->base == BASE_LETTERS ? 'a' : '0', 'z', ONCE);
        return;
    }

    /* A number that has outgrown its width has no zero in front. */
    if (form->width == 0 || which.number == GROWN)
        add(to, 1, '1', '9', ONCE);

    add(to, form->width, '0', '9', ONCE);
    if (form->grows && which.number != PADDED)
        add(to, 1, '0', '9', REPEATED);
}

static void add_part(pattern *to, const format *form, const format_part *part, variant which) {
    if (part->kind == PART_TEXT) {
        add_text(to, form->text + part->at, part->length);
    } else if (part->kind == PART_DATE) {
        add_date(to, part, which);
    } else if (part->kind == PART_SCOPE) {
        add(to, 1, ' ', UINT8_MAX, ONCE);
        add(to, 1, ' ', UINT8_MAX, REPEATED);
    } else if (part->kind == PART_SEQ) {
        add_number(to, form, which);
    } else if (part->kind == PART_CHECK && form->left_check == CHECK_MOD11) {
        add(to, part->length, '0', 'z', ONCE);
    } else {
        add(to, part->length, '0', '9', ONCE);
    }
}

static void build(pattern *to, const format *form, int plain_digits, variant which) {
    to->count = 0;
    if (format_is_plain(form)) {
        add(to, 1, '0', '0', REPEATED);
        add(to, MIN(plain_digits, DIGITS_MAX + 1), '0', '9', OPTIONAL);
    }

    for (int i = 0; i < form->count; i++)
        add_part(to, form, &form->parts[i], which);
}

/* Returns how many. */
static int list_variants(const format *form, variant all[VARIANTS_MAX]) {
    int months = 1;
    for (int i = 0; i < form->count; i++)
        if (format_is_month_name(&form->parts[i]))
            months = 12;

    int count = 0;
    for (int month = 1; month <= months; month++) {
        if (form->grows && form->width > 0) {
            all[count] = (variant){month, PADDED};
            all[count + 1] = (variant){month, GROWN};
            count += 2;
        } else {
            all[count] = (variant){month, ANY_LENGTH};
            count++;
        }
    }

    return count;
}

/* With `a` at atom i and `b` at atom j, marks where they can be after one step. `here` has the
 * places in `b` that go with i, and `next` those that go with i + 1. */
static void step_from(const pattern *a, int i, const pattern *b, int j, bool *here, bool *next) {
    bool a_has_more = i < a->count;
    bool b_has_more = j < b->count;

    /* Either may pass over an atom that need not occur. */
    if (a_has_more && a->atoms[i].occurs != ONCE)
        next[j] = true;
    if (b_has_more && b->atoms[j].occurs != ONCE)
        here[j + 1] = true;
    if (!a_has_more || !b_has_more)
        return;

    /* Or both take one byte, after which a repeated atom may take another. */
    const atom *in_a = &a->atoms[i];
    const atom *in_b = &b->atoms[j];
    if (in_a->low > in_b->high || in_b->low > in_a->high)
        return;

    int j_after = in_b->occurs == REPEATED ? j : j + 1;
    if (in_a->occurs == REPEATED)
        here[j_after] = true;
    else
        next[j_after] = true;
}

/* No step goes backwards in either pattern, so one pass in order finds every reachable pair. */
static bool intersect(const pattern *a, const pattern *b) {
    bool reached[2][ATOMS + 1] = {{true}};

    for (int i = 0; i <= a->count; i++) {
        bool *here = reached[i % 2];
        bool *next = reached[1 - i % 2];
        memset(next, 0, (size_t)b->count + 1);

        bool any_reached = false;
        for (int j = 0; j <= b->count; j++) {
            if (here[j]) {
                any_reached = true;
                step_from(a, i, b, j, here, next);
            }
        }

        if (!any_reached)
            return false;
    }

    return reached[a->count % 2][b->count];
}

bool format_overlaps(const format *earlier, int plain_digits, const format *later) {
    /* The loose patterns tell most formats apart, in one search. */
    pattern a, b;
    build(&a, earlier, plain_digits, (variant){0});
    build(&b, later, DIGITS_MAX + 1, (variant){0});
    if (!intersect(&a, &b))
        return false;

    variant of_a[VARIANTS_MAX], of_b[VARIANTS_MAX];
    int a_count = list_variants(earlier, of_a);
    int b_count = list_variants(later, of_b);

    for (int i = 0; i < a_count; i++) {
        build(&a, earlier, plain_digits, of_a[i]);

        for (int j = 0; j < b_count; j++) {
            build(&b, later, DIGITS_MAX + 1, of_b[j]);
            if (intersect(&a, &b))
                return true;
        }
    }

    return false;
}

/* Whether the part always has a character that no run of digits beside it could have. */
static bool is_barrier(const format *form, const format_part *part) {
    bool mixes_letters_in = form->base != 0 && form->base != BASE_LETTERS;
    if (part->kind == PART_SEQ)
        return form->base == BASE_LETTERS;
    if (part->kind != PART_TEXT)
        return format_is_month_name(part) && !mixes_letters_in;

    const char *digits = "0123456789";
    if (form->left_check == CHECK_MOD11)
        digits = "0123456789Xx";
    if (mixes_letters_in)
        digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

    return strspn(form->text + part->at, digits) < part->length;
}

/* Whether a barrier stands between each two parts that vary in length. Then each run of digits can
 * be measured from an end of the value, and the scope is what they leave. A year varies if it has
 * `extra`, and `varying` has a bit for each other part_kind that does. */
static bool splits_one_way(const format *form, unsigned varying) {
    bool is_open = false;

    for (const format_part *part = form->parts; part < form->parts + form->count; part++) {
        bool varies = part->extra > 0 || varying & 1u << part->kind;
        if (varies && is_open)
            return false;

        if (varies)
            is_open = true;
        else if (is_barrier(form, part))
            is_open = false;
    }

    return true;
}

static unsigned growing_number(const format *form) {
    return form->grows ? 1u << PART_SEQ : 0;
}

bool format_keeps_scope_apart(const format *form) {
    if (!format_is_scoped(form))
        return true;

    return splits_one_way(form, 1u << PART_SCOPE | growing_number(form));
}

bool format_keeps_year_apart(const format *form) {
    return splits_one_way(form, growing_number(form));
}

/* The template with its {seq:N} or {seq:N+} as {seq}. */
static void drop_width(const format *form, char out[FORMAT_LENGTH + 1]) {
    const char *seq = strstr(form->text, "{seq");
    if (!seq) {
        text_copy(out, FORMAT_LENGTH + 1, "{seq}");
        return;
    }

    char *end = mempcpy(out, form->text, (size_t)(seq - form->text) + strlen("{seq"));
    stpcpy(end, strchr(seq, '}'));
}

bool format_reads_alike(const format *a, const format *b) {
    if (text_equal(a->text, b->text))
        return true;
    if (a->base || b->base)
        return false;

    char one[FORMAT_LENGTH + 1], other[FORMAT_LENGTH + 1];
    drop_width(a, one);
    drop_width(b, other);
    if (!text_equal(one, other))
        return false;

    return splits_one_way(a, 1u << PART_SCOPE | 1u << PART_SEQ);
}
