#include "common/model/codes/mask.h"

#include <glib.h>
#include <string.h>

enum { ALPHABET = 26 };

/* Neighbouring places of one kind. */
typedef struct {
    int place;
    int length;
    bool is_letters;
} run;

bool mask_parse(const char *text, level_mask *mask) {
    size_t length = strlen(text);
    if (length == 0 || length > DIGITS_MAX || strspn(text, "A9") != length)
        return false;

    *mask = (level_mask){.width = (int)length};
    for (int place = 0; place < mask->width; place++) {
        if (text[place] == 'A')
            mask->letters |= 1U << place;
    }

    return true;
}

void mask_print(level_mask mask, char text[MASK_SIZE]) {
    for (int place = 0; place < mask.width; place++)
        text[place] = mask_has_letter_at(mask, place) ? 'A' : '9';

    text[mask.width] = '\0';
}

int mask_run_length(level_mask mask, int place) {
    bool is_letter = mask_has_letter_at(mask, place);

    int end = place;
    while (end < mask.width && mask_has_letter_at(mask, end) == is_letter)
        end++;

    return end - place;
}

/* Returns how many there are. */
static int split_runs(level_mask mask, run runs[DIGITS_MAX]) {
    int count = 0;
    int place = 0;

    while (place < mask.width) {
        runs[count] = (run){place, mask_run_length(mask, place), mask_has_letter_at(mask, place)};
        place += runs[count].length;
        count++;
    }

    return count;
}

static int base_of(run each) {
    return each.is_letters ? ALPHABET : 10;
}

static char lowest_character(run each) {
    return each.is_letters ? 'A' : '0';
}

static int first_number(level_mask mask) {
    return mask.from_zero ? 0 : 1;
}

/* As a number in its own base, in which A is 0. */
static int first_value(level_mask mask, run each) {
    return each.is_letters ? 0 : first_number(mask);
}

/* 0 if they are too many to count. */
static int64_t count_values(level_mask mask, run each) {
    int64_t count = 1;
    for (int i = 0; i < each.length; i++) {
        if (count > INT64_MAX / base_of(each))
            return 0;
        count *= base_of(each);
    }

    return count - first_value(mask, each);
}

int64_t mask_largest(level_mask mask) {
    run runs[DIGITS_MAX];
    int run_count = split_runs(mask, runs);

    int64_t parts = 1;
    for (int i = 0; i < run_count; i++) {
        int64_t values = count_values(mask, runs[i]);
        if (values == 0 || parts > INT64_MAX / values)
            return 0;
        parts *= values;
    }

    int64_t largest = parts - 1 + first_number(mask);
    if (largest > largest_of_width(DIGITS_MAX))
        return 0;

    return largest;
}

static void write_run(run each, int64_t value, char *part) {
    for (int i = each.length - 1; i >= 0; i--) {
        part[each.place + i] = (char)(lowest_character(each) + value % base_of(each));
        value /= base_of(each);
    }
}

void mask_write(level_mask mask, int64_t number, char *part) {
    if (!mask.letters) {
        write_run((run){0, mask.width, false}, number, part);
        return;
    }

    run runs[DIGITS_MAX];
    int64_t rest = number - first_number(mask);

    for (int i = split_runs(mask, runs) - 1; i >= 0; i--) {
        int64_t values = MAX(count_values(mask, runs[i]), 1);
        write_run(runs[i], first_value(mask, runs[i]) + rest % values, part);
        rest /= values;
    }
}

bool mask_fits(level_mask mask, const char *part) {
    for (int place = 0; place < mask.width; place++) {
        bool wants_letter = mask_has_letter_at(mask, place);
        if (wants_letter && !g_ascii_isalpha(part[place]))
            return false;
        if (!wants_letter && !g_ascii_isdigit(part[place]))
            return false;
    }

    return true;
}

static int64_t read_run(run each, const char *part) {
    int64_t value = 0;
    for (int i = 0; i < each.length; i++) {
        char character = g_ascii_toupper(part[each.place + i]);
        value = value * base_of(each) + (character - lowest_character(each));
    }

    return value;
}

bool mask_read(level_mask mask, const char *part, int64_t *number) {
    if (!mask.letters)
        return text_digits(part, (size_t)mask.width, number);
    if (!mask_fits(mask, part))
        return false;

    run runs[DIGITS_MAX];
    int run_count = split_runs(mask, runs);

    int64_t earlier_parts = 0;
    for (int i = 0; i < run_count; i++) {
        int64_t earlier_values = read_run(runs[i], part) - first_value(mask, runs[i]);
        if (earlier_values < 0)
            return false;

        earlier_parts = earlier_parts * count_values(mask, runs[i]) + earlier_values;
    }

    *number = earlier_parts + first_number(mask);
    return true;
}

bool mask_widens(level_mask narrow, level_mask wide) {
    run narrow_runs[DIGITS_MAX];
    run wide_runs[DIGITS_MAX];
    int count = split_runs(narrow, narrow_runs);
    int added = split_runs(wide, wide_runs) - count;
    if (added < 0)
        return false;

    for (int i = 0; i < count; i++) {
        run from = narrow_runs[i];
        run to = wide_runs[added + i];
        if (from.is_letters != to.is_letters || from.length > to.length)
            return false;
    }

    return true;
}

void mask_widen(level_mask narrow, const char *part, level_mask wide, char *wide_part) {
    run narrow_runs[DIGITS_MAX];
    run wide_runs[DIGITS_MAX];
    int count = split_runs(narrow, narrow_runs);
    int added = split_runs(wide, wide_runs) - count;

    for (int i = 0; i < added; i++)
        write_run(wide_runs[i], first_value(wide, wide_runs[i]), wide_part);

    for (int i = 0; i < count; i++) {
        run from = narrow_runs[i];
        run to = wide_runs[added + i];

        write_run(to, 0, wide_part);
        memcpy(wide_part + to.place + (to.length - from.length), part + from.place,
               (size_t)from.length);
    }
}
