/* Printing numbers, and scrambling them. */
#include "tests/unit/unit.h"

#include "common/base/text.h"
#include "common/model/printing/shape.h"

#include <string.h>

static const scramble_key key = {{1, 2, 3}};

static void assert_prints(shape form, int64_t number, const char *expected) {
    char value[PKSEED_VALUE_SIZE];
    size_t length = shape_print(&form, number, value);

    assert_string_equal(value, expected);
    assert_int_equal(length, strlen(expected));
}

static shape_style random_style(dice *luck) {
    static const uint8_t bases[] = {0, 0, 32, 36, BASE_LETTERS};
    shape_style style = {0};

    style.base = bases[roll(luck, COUNT_OF(bases))];
    style.scrambled = one_in(luck, 3);
    if (one_in(luck, 3)) {
        style.check = (uint8_t)roll(luck, CHECK_KINDS);
        style.check_at = (uint8_t)roll(luck, 3);
    }

    if (one_in(luck, 3))
        style.rf_end = (uint8_t)(RF_LENGTH + roll(luck, 126));

    return style;
}

TEST(a_number_is_padded_and_never_cut) {
    assert_prints((shape){"A-", "/z", .width = 4}, 42, "A-0042/z");
    assert_prints((shape){.width = 2}, 12345, "12345");
    assert_prints((shape){.width = 0}, 0, "0");
    assert_prints((shape){.width = 1}, INT64_MAX, "9223372036854775807");
}

TEST(letters_stand_for_the_higher_digits) {
    assert_prints((shape){.width = 3, .style.base = 32}, 18 * 32 + 31, "0JZ");
    assert_prints((shape){.width = 3, .style.base = 36}, 18 * 36 + 35, "0IZ");
    assert_null(strpbrk(shape_alphabet(32), "ILOU"));
}

TEST(letters_alone_count_from_one) {
    shape form = {.width = 3, .style.base = BASE_LETTERS};

    assert_prints(form, 1, "AAA");
    assert_prints(form, 27, "ABA");
    assert_prints(form, 17576, "ZZZ");
}

TEST(scrambled_letters_read_back_up_to_the_last) {
    shape form = {.width = 2, .style = {.base = BASE_LETTERS, .scrambled = true}};
    form.scrambler = scrambler_for(&key, "");

    for (int number = 1; number <= 26 * 26; number++) {
        char value[PKSEED_VALUE_SIZE];
        assert_int_equal(shape_print(&form, number, value), 2);

        int printed = (value[0] - 'A') * 26 + value[1] - 'A';
        assert_int_equal(shape_number_of(&form, printed), number);
    }
}

TEST(a_check_covers_what_is_left_of_its_place) {
    shape form = {"799-", "1-55", .width = 6, .style = {.check = CHECK_LUHN, .check_at = 2}};
    assert_prints(form, 273987, "799-2739871-355");
}

TEST(a_style_survives_the_ledger) {
    dice luck = dice_from(1);

    for (int i = 0; i < 500; i++) {
        shape_style style = random_style(&luck);
        shape_style back = shape_style_unpack(shape_style_pack(style));
        assert_memory_equal(&back, &style, sizeof style);
        assert_in_range(shape_style_pack(style), 0, INT32_MAX);
    }

    /* Stores hold these numbers. */
    assert_int_equal(shape_style_pack((shape_style){0}), 0);
    assert_int_equal(shape_style_pack((shape_style){32, CHECK_DAMM, 5, true, 0}), 0x01050320);
    assert_int_equal(shape_style_pack((shape_style){26, CHECK_731, 5, false, 68}), 0x0805881a);
}

TEST(a_damaged_style_reads_as_plain_digits) {
    shape_style style = shape_style_unpack(CHECK_KINDS << 8 | 7);

    assert_int_equal(style.base, 0);
    assert_int_equal(style.check, CHECK_NONE);
}

TEST(a_run_in_any_style_is_json_of_its_values) {
    dice luck = dice_from(2);

    for (int i = 0; i < 300; i++) {
        shape form = {"\"7\\", "-1\"", .width = 4, .scrambler = scrambler_for(&key, "")};
        form.style = random_style(&luck);
        int first = 1 + roll(&luck, 9000);
        int count = 1 + roll(&luck, 120);

        SCOPED_BUFFER text = {0};
        buffer_add_text(&text, "[");
        shape_add_run(&form, first, count, &text);
        text.data[text.length - 1] = ']';

        json_auto_t *values = json_loads(text.data, 0, NULL);
        assert_int_equal(json_array_size(values), count);
        for (int n = 0; n < count; n++)
            assert_prints(form, first + n, json_string_value(json_array_get(values, (size_t)n)));
    }
}

TEST(wide_numbers_scramble_within_their_width_and_back) {
    static const struct { int base, widest; } kinds[] = {{10, 18}, {32, 12}, {36, 12}};
    dice luck = dice_from(3);
    scrambler with = scrambler_for(&key, "2025");

    for (int i = 0; i < 6000; i++) {
        int base = kinds[i % 3].base;
        int width = 1 + roll(&luck, kinds[i % 3].widest);

        int64_t size = 1;
        int64_t number = 0;
        for (int digit = 0; digit < width; digit++) {
            size *= base;
            number = number * base + roll(&luck, base);
        }
        number = MAX(number, 1);

        int64_t moved = scramble(&with, base, width, number);
        assert_in_range(moved, 1, size - 1);
        assert_int_equal(unscramble(&with, base, width, moved), number);
    }
}

static int64_t first_of(const scramble_key *secret, const char *period) {
    scrambler with = scrambler_for(secret, period);
    return scramble(&with, 10, 12, 1);
}

TEST(each_key_and_period_has_its_own_order_whatever_its_case) {
    static const scramble_key other = {{1, 2, 4}};

    assert_int_equal(first_of(&key, "FY25-Q1"), first_of(&key, "fy25-q1"));
    assert_int_not_equal(first_of(&key, "FY25-Q1"), first_of(&key, "FY25-Q2"));
    assert_int_not_equal(first_of(&key, "FY25-Q1"), first_of(&other, "FY25-Q1"));
}

RUN(CASE(letters_alone_count_from_one), CASE(scrambled_letters_read_back_up_to_the_last),
    CASE(a_number_is_padded_and_never_cut), CASE(letters_stand_for_the_higher_digits),
    CASE(a_check_covers_what_is_left_of_its_place), CASE(a_style_survives_the_ledger),
    CASE(a_damaged_style_reads_as_plain_digits), CASE(a_run_in_any_style_is_json_of_its_values),
    CASE(wide_numbers_scramble_within_their_width_and_back),
    CASE(each_key_and_period_has_its_own_order_whatever_its_case))
