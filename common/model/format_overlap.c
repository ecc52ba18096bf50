/* Decides whether two templates can print the same value. Each becomes a pattern of byte ranges,
 * and a search walks both patterns in step. The patterns allow a little more than can be printed
 * (month 19, say), so the answer errs only towards refusing. */
#include "common/model/format.h"

#include <stdlib.h>

enum { ATOMS = 2 * PKSEED_VALUE_SIZE };

typedef enum { ONCE, OPTIONAL, REPEATED } occurrence;

typedef struct {
    int count;
    struct {
        uint8_t low, high, occurs;
    } atoms[ATOMS];
} pattern;

static void add(pattern *to, int times, uint8_t low, uint8_t high, occurrence occurs) {
    for (; times > 0; times--, to->count++) {
        to->atoms[to->count].low = low;
        to->atoms[to->count].high = high;
        to->atoms[to->count].occurs = (uint8_t)occurs;
    }
}

static void add_part(pattern *to, const char *folded, const format_part *part) {
    static const uint8_t first_digit[][2] = {[PART_YYYY] = {'1', '9'},
                                             [PART_YY] = {'0', '9'},
                                             [PART_MM] = {'0', '1'},
                                             [PART_DD] = {'0', '3'},
                                             [PART_SEQ] = {'0', '9'}};

    if (part->kind == PART_TEXT) {
        for (const char *at = folded + part->at; at < folded + part->at + part->length; at++)
            add(to, 1, (uint8_t)*at, (uint8_t)*at, ONCE);
    } else if (part->kind == PART_SCOPE) {
        add(to, 1, ' ', UINT8_MAX, ONCE);
        add(to, 1, ' ', UINT8_MAX, REPEATED);
    } else {
        add(to, 1, first_digit[part->kind][0], first_digit[part->kind][1], ONCE);
        add(to, part->length - 1, '0', '9', ONCE);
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
        add_part(to, folded, &form->parts[i]);
}

/* No step goes backwards in either pattern, so one pass in order finds every reachable pair. */
static bool intersect(const pattern *a, const pattern *b) {
    bool(*reached)[ATOMS + 1] = allocate(sizeof(bool[ATOMS + 1][ATOMS + 1]));
    reached[0][0] = true;
    for (int i = 0; i <= a->count; i++)
        for (int j = 0; j <= b->count; j++) {
            if (!reached[i][j])
                continue;
            if (i < a->count && a->atoms[i].occurs != ONCE)
                reached[i + 1][j] = true;
            if (j < b->count && b->atoms[j].occurs != ONCE)
                reached[i][j + 1] = true;
            if (i < a->count && j < b->count && a->atoms[i].low <= b->atoms[j].high &&
                b->atoms[j].low <= a->atoms[i].high)
                reached[i + (a->atoms[i].occurs != REPEATED)]
                       [j + (b->atoms[j].occurs != REPEATED)] = true;
        }

    bool both_end = reached[a->count][b->count];
    free(reached);
    return both_end;
}

bool format_overlaps(const format *earlier, int plain_digits, const format *later) {
    /* These print the same number of the same counter alike, and the counter never goes back. */
    if (text_equal(earlier->text, later->text) || (earlier->count <= 1 && later->count <= 1))
        return false;
    pattern a, b;
    build(&a, earlier, MIN(plain_digits, DIGITS_MAX + 1));
    build(&b, later, DIGITS_MAX + 1);
    return intersect(&a, &b);
}
