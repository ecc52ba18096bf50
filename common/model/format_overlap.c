/* Decides whether templates can print one value in two ways. For two templates, each becomes a
 * pattern of byte ranges, and a search walks both patterns in step. The patterns allow a little
 * more than can be printed (month 19, say), so the answer errs only towards refusing. */
#include <string.h>
#include <sys/param.h>

#include "common/model/format.h"

enum { ATOMS = 2 * PKSEED_VALUE_SIZE };

typedef enum { ONCE, OPTIONAL, REPEATED } occurrence;

typedef struct {
    int count;
    struct {
        uint8_t low, high, occurs;
    } atoms[ATOMS];
} pattern;

static void add(pattern *to, int times, int low, int high, occurrence occurs) {
    for (; times > 0; times--, to->count++) {
        to->atoms[to->count].low = (uint8_t)low;
        to->atoms[to->count].high = (uint8_t)high;
        to->atoms[to->count].occurs = (uint8_t)occurs;
    }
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
    } else if (part->length == 0) {
        add(to, 1, '1', '9', ONCE);
        add(to, 1, '0', '9', REPEATED);
    } else {
        bool letters = part->kind == PART_SEQ ? form->base != 0 : form->check == CHECK_MOD11;
        add(to, part->length, '0', letters ? 'z' : '9', ONCE);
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

/* No step goes backwards in either pattern, so one pass in order finds every reachable pair. */
static bool intersect(const pattern *a, const pattern *b) {
    bool reached[2][ATOMS + 1] = {{true}};
    for (int i = 0;; i++) {
        bool *here = reached[i % 2], *next = reached[1 - i % 2], alive = false;
        memset(next, 0, (size_t)b->count + 1);

        for (int j = 0; j <= b->count; j++) {
            if (!here[j])
                continue;

            alive = true;
            if (i < a->count && a->atoms[i].occurs != ONCE)
                next[j] = true;
            if (j < b->count && b->atoms[j].occurs != ONCE)
                here[j + 1] = true;
            if (i < a->count && j < b->count && a->atoms[i].low <= b->atoms[j].high &&
                b->atoms[j].low <= a->atoms[i].high)
                (a->atoms[i].occurs == REPEATED ? here
                                                : next)[j + (b->atoms[j].occurs != REPEATED)] =
                    true;
        }
        if (!alive || i == a->count)
            return here[b->count];
    }
}

bool format_overlaps(const format *earlier, int plain_digits, const format *later) {
    pattern a, b;
    build(&a, earlier, MIN(plain_digits, DIGITS_MAX + 1));
    build(&b, later, DIGITS_MAX + 1);
    return intersect(&a, &b);
}

/* Whether a literal between the scope and the number shows where the number's digits end. */
static bool has_barrier(const format *form) {
    const char *digits = form->check == CHECK_MOD11 ? "0123456789Xx" : "0123456789";
    bool between = false;
    for (const format_part *part = form->parts; part < form->parts + form->count; part++) {
        between ^= part->kind == PART_SCOPE || part->kind == PART_SEQ;
        if (between && part->kind == PART_TEXT &&
            strspn(form->text + part->at, digits) < part->length)
            return true;
    }
    return false;
}

bool format_keeps_scope_apart(const format *form) {
    return !format_is_scoped(form) || form->width > 0 || has_barrier(form);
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

    char one[FORMAT_LENGTH + 1], other[FORMAT_LENGTH + 1];
    drop_width(a, one);
    drop_width(b, other);
    return text_equal(one, other) && !a->base && !b->base &&
           (!format_is_scoped(a) || has_barrier(a));
}
