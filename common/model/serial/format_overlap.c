/* Decides whether templates can print one value in two ways. For two templates, each becomes a
 * pattern of byte ranges, and a search walks both patterns in step. The patterns allow a little
 * more than can be printed (month 19, say), so the answer errs only towards refusing. */
#include <string.h>
#include <sys/param.h>

#include "common/model/serial/format.h"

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

static bool may_have_letters(const format *form, const format_part *part) {
    if (part->kind == PART_SEQ)
        return form->base != 0;

    return form->check == CHECK_MOD11;
}

static void add_part(pattern *to, const format *form, const char *folded, const format_part *part) {
    if (part->kind == PART_TEXT) {
        for (const char *at = folded + part->at; at < folded + part->at + part->length; at++)
            add(to, 1, *at, *at, ONCE);
    } else if (part->kind == PART_DATE) {
        add(to, 1, date_tokens[part->at].lowest, date_tokens[part->at].highest, ONCE);
        add(to, part->length - 1, '0', '9', ONCE);
    } else if (part->kind == PART_SCOPE) {
        add(to, 1, ' ', UINT8_MAX, ONCE);
        add(to, 1, ' ', UINT8_MAX, REPEATED);
    } else if (part->length == 0) { /* {seq} */
        add(to, 1, '1', '9', ONCE);
        add(to, 1, '0', '9', REPEATED);
    } else if (may_have_letters(form, part)) {
        add(to, part->length, '0', 'z', ONCE);
    } else {
        add(to, part->length, '0', '9', ONCE);
    }
}

static void build(pattern *to, const format *form, int plain_digits) {
    /* Values are often kept in columns that ignore case, where inv-1 repeats INV-1. */
    char folded[FORMAT_LENGTH + 1];
    text_fold(folded, sizeof folded, form->text);

    to->count = 0;
    if (format_is_plain(form)) {
        add(to, 1, '0', '0', REPEATED);
        add(to, plain_digits, '0', '9', OPTIONAL);
    }

    for (int i = 0; i < form->count; i++)
        add_part(to, form, folded, &form->parts[i]);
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
    pattern a, b;
    build(&a, earlier, MIN(plain_digits, DIGITS_MAX + 1));
    build(&b, later, DIGITS_MAX + 1);

    return intersect(&a, &b);
}

/* Whether a literal between the scope and the number shows where the number's digits end. */
static bool has_barrier(const format *form) {
    const char *digits = "0123456789";
    if (form->check == CHECK_MOD11)
        digits = "0123456789Xx";

    bool between = false;
    for (const format_part *part = form->parts; part < form->parts + form->count; part++) {
        if (part->kind == PART_SCOPE || part->kind == PART_SEQ)
            between = !between;
        if (!between || part->kind != PART_TEXT)
            continue;

        if (strspn(form->text + part->at, digits) < part->length)
            return true;
    }

    return false;
}

bool format_keeps_scope_apart(const format *form) {
    bool both_vary = format_is_scoped(form) && form->width == 0;
    return !both_vary || has_barrier(form);
}

/* The template with its {seq:N} as {seq}. */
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

    return !format_is_scoped(a) || has_barrier(a);
}
