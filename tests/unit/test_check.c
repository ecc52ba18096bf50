#include "tests/unit/unit.h"

#include "common/base/text.h"
#include "common/model/printing/check.h"

#include <string.h>

typedef struct {
    char text[3];
} characters;

static characters characters_for(check_kind kind, const char *payload) {
    char value[64];
    char *start = stpcpy(value, payload);
    char *end = append_check(kind, value, start);
    assert_int_equal(end - start, check_length(kind));

    characters found = {""};
    memcpy(found.text, start, check_length(kind));

    return found;
}

static bool tells_apart(check_kind kind, const char *one, const char *other) {
    characters first = characters_for(kind, one);
    characters second = characters_for(kind, other);

    return !text_equal(first.text, second.text);
}

/* Returns how many, which is 2 or more. */
static int random_digits(dice *luck, char out[32]) {
    int count = 2 + roll(luck, 28);
    for (int i = 0; i < count; i++)
        out[i] = (char)('0' + roll(luck, 10));
    out[count] = '\0';

    return count;
}

TEST(well_known_numbers_get_their_checks) {
    static const struct {
        check_kind kind;
        const char *payload, *check;
    } cases[] = {
        {CHECK_NONE, "123", ""},
        {CHECK_LUHN, "7992739871", "3"},
        {CHECK_GS1, "400638133393", "1"},
        {CHECK_GS1, "03600029145", "2"},
        {CHECK_DAMM, "572", "4"},
        {CHECK_VERHOEFF, "236", "3"},
        {CHECK_VERHOEFF, "123456789012", "0"},
        {CHECK_MOD11, "000000021825009", "7"},
        {CHECK_MOD11, "11010519491231002", "X"},
        {CHECK_MOD97, "794", "44"},
        {CHECK_MOD10R, "21000000000313947143000901", "7"},
        {CHECK_731, "123456", "1"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        characters found = characters_for(cases[i].kind, cases[i].payload);
        assert_string_equal(found.text, cases[i].check);
    }
}

TEST(only_digits_count) {
    for (check_kind kind = CHECK_LUHN; kind < CHECK_KINDS; kind++)
        assert_false(tells_apart(kind, "INV-2025/00:42订", "20250042"));
}

TEST(every_check_catches_one_wrong_digit) {
    dice luck = dice_from(1);

    for (int i = 0; i < 5000; i++) {
        char right[32], wrong[32];
        int count = random_digits(&luck, right);
        int at = roll(&luck, count);

        text_copy(wrong, sizeof wrong, right);
        wrong[at] = (char)('0' + (right[at] - '0' + 1 + roll(&luck, 9)) % 10);

        for (check_kind kind = CHECK_LUHN; kind < CHECK_KINDS; kind++)
            assert_true(tells_apart(kind, right, wrong));
    }
}

/* Luhn misses 09 for 90, and GS1 and 731 digits that differ by 5. */
static bool should_catch_swap(check_kind kind, int difference) {
    if (kind == CHECK_LUHN)
        return difference != 9;
    if (kind == CHECK_GS1 || kind == CHECK_731)
        return difference != 5;

    return true;
}

TEST(swapped_neighbours_are_caught_but_for_the_known_gaps) {
    dice luck = dice_from(2);

    for (int i = 0; i < 5000; i++) {
        char right[32], wrong[32];
        int count = random_digits(&luck, right);
        int at = roll(&luck, count - 1);
        int difference = abs(right[at] - right[at + 1]);
        if (difference == 0)
            continue;

        text_copy(wrong, sizeof wrong, right);
        wrong[at] = right[at + 1];
        wrong[at + 1] = right[at];

        for (check_kind kind = CHECK_LUHN; kind < CHECK_KINDS; kind++) {
            if (kind == CHECK_MOD10R) /* which swaps it misses depends on the digits before */
                continue;

            assert_int_equal(tells_apart(kind, right, wrong), should_catch_swap(kind, difference));
        }
    }
}

TEST(an_rf_check_covers_letters_of_either_case_and_digits) {
    static const char *const references[] = {"18539007547034", "18 5390 0754 7034", "45G72UUR",
                                             "45g72uur"};

    for (size_t i = 0; i < COUNT_OF(references); i++) {
        char text[32] = "00";
        char *end = stpcpy(text + RF_LENGTH, references[i] + RF_LENGTH);

        put_rf_check(text, end);
        assert_string_equal(text, references[i]);
    }
}

RUN(CASE(an_rf_check_covers_letters_of_either_case_and_digits),
    CASE(well_known_numbers_get_their_checks), CASE(only_digits_count),
    CASE(every_check_catches_one_wrong_digit),
    CASE(swapped_neighbours_are_caught_but_for_the_known_gaps))
