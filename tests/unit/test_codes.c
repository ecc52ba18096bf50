/* Printing and reading grade codes, and moving a subtree of them. */
#include "tests/unit/unit.h"

#include "common/model/codes/code_move.h"

#include <string.h>

enum { SUBTREE_MAX = 64 };

static rule rule_of(const char *widths, const char *separator, bool padded) {
    json_auto_t *object =
        json_pack("{ss ss* sb}", "rule", widths, "separator", separator, "pad", padded);
    rule grades;
    fault why;

    assert_true(rule_from_json(object, &grades, &why));
    return grades;
}

static rule random_rule(dice *luck) {
    static const char *const widths[] = {"2|2|2", "1|3|2|1", "3|1|1|2|2", "2|1|2|1"};
    static const char *const separators[] = {NULL, ".", "--"};

    const char *chosen = widths[roll(luck, COUNT_OF(widths))];
    const char *separator = separators[roll(luck, COUNT_OF(separators))];
    bool padded = one_in(luck, 2);

    return rule_of(chosen, separator, padded);
}

static grade_code random_code(dice *luck, const rule *grades, int depth) {
    grade_code code = {"", 0};
    while (code.depth < depth) {
        int number = 1 + roll(luck, (int)grades->max[code.depth]);
        code = code_child(grades, &code, number);
    }

    return code;
}

static grade_code code_of(const rule *grades, const char *printed) {
    grade_code code;
    fault why;

    assert_true(code_read(grades, printed, &code, &why));
    return code;
}

static void assert_prints(const rule *grades, const grade_code *code, const char *expected) {
    char printed[PKSEED_VALUE_SIZE];
    code_print(grades, code, printed);
    assert_string_equal(printed, expected);
}

static void assert_unreadable(const rule *grades, const char *printed) {
    grade_code code;
    fault why;

    assert_false(code_read(grades, printed, &code, &why));
    assert_int_equal(why.status, PKSEED_BAD_PARENT);
}

TEST(separators_and_padding_are_printed_and_not_kept) {
    rule plain = rule_of("1|2|3", NULL, false);
    rule dotted = rule_of("1|2|3", ".", false);
    rule padded = rule_of("1|2|3", ".", true);

    grade_code code = code_of(&padded, "4.A7.000");
    assert_string_equal(code.plain, "4A7");
    assert_int_equal(code.depth, 2);

    assert_prints(&plain, &code, "4A7");
    assert_prints(&dotted, &code, "4.A7");
    assert_prints(&padded, &code, "4.A7.000");
    assert_prints(&padded, &(grade_code){"", 0}, "");
}

TEST(what_fits_no_level_is_refused) {
    rule dotted = rule_of("1|2|3", ".", false);
    assert_unreadable(&dotted, "407");
    assert_unreadable(&dotted, "4.");
    assert_unreadable(&dotted, "4.7");
    assert_unreadable(&dotted, "4-07");
    assert_unreadable(&dotted, "4.07.001.1");

    rule padded = rule_of("1|2|3", ".", true);
    assert_unreadable(&padded, "4.07");
    assert_unreadable(&padded, "4.00.001");
}

TEST(a_code_reads_back_as_it_was_printed) {
    dice luck = dice_from(1);

    for (int i = 0; i < 3000; i++) {
        rule grades = random_rule(&luck);
        int depth = roll(&luck, grades.levels + 1);
        grade_code code = random_code(&luck, &grades, depth);

        char printed[PKSEED_VALUE_SIZE];
        code_print(&grades, &code, printed);

        grade_code back = code_of(&grades, printed);
        assert_string_equal(back.plain, code.plain);
        assert_int_equal(back.depth, depth);
    }
}

TEST(a_parents_counter_prints_its_children) {
    dice luck = dice_from(2);

    for (int i = 0; i < 3000; i++) {
        rule grades = random_rule(&luck);
        int depth = roll(&luck, grades.levels);
        grade_code parent = random_code(&luck, &grades, depth);
        int number = 1 + roll(&luck, (int)grades.max[depth]);
        grade_code child = code_child(&grades, &parent, number);

        shape form;
        char issued[PKSEED_VALUE_SIZE];
        code_child_shape(&grades, &parent, &form);
        shape_print(&form, number, issued);
        assert_prints(&grades, &child, issued);

        grade_code above = code_ancestor(&grades, &child, depth);
        assert_string_equal(above.plain, parent.plain);
        assert_int_equal(code_number(&grades, &child), number);
        assert_true(code_is_within(&child, &parent));
        assert_false(code_is_within(&parent, &child));
    }
}

static level_mask mask_of(const char *text, bool from_zero) {
    level_mask mask;
    assert_true(mask_parse(text, &mask));

    mask.from_zero = from_zero;
    return mask;
}

static level_mask random_mask(dice *luck) {
    level_mask mask = {.width = 1 + roll(luck, 5), .from_zero = one_in(luck, 2)};
    mask.letters = (uint32_t)roll(luck, 1 << mask.width);
    return mask;
}

static void assert_writes(const char *mask, bool from_zero, int64_t number, const char *expected) {
    char part[MASK_SIZE] = "";
    mask_write(mask_of(mask, from_zero), number, part);
    assert_string_equal(part, expected);
}

TEST(letters_count_on_when_their_digits_are_used_up) {
    assert_writes("A", false, 26, "Z");
    assert_writes("AA", false, 27, "BA");
    assert_writes("A99", false, 99, "A99");
    assert_writes("A99", false, 100, "B01");
    assert_writes("A99", true, 0, "A00");
    assert_writes("A99", true, 100, "B00");
    assert_writes("9A", false, 27, "2A");

    assert_int_equal(mask_largest(mask_of("A99", false)), 26 * 99);
    assert_int_equal(mask_largest(mask_of("A99", true)), 26 * 100 - 1);
    assert_int_equal(mask_largest(mask_of("999999999999999999", true)), largest_of_width(18));
    assert_int_equal(mask_largest(mask_of("AAAAAAAAAAAAA", false)), 0);
    assert_int_equal(mask_largest(mask_of("AAAAAAAAAAAAAAAAAA", false)), 0);
}

/* So no two numbers have one part, and the register's order is that of the numbers. */
TEST(parts_rise_with_their_numbers_and_read_back) {
    dice luck = dice_from(4);

    for (int i = 0; i < 20000; i++) {
        level_mask mask = random_mask(&luck);
        int64_t first = mask.from_zero ? 0 : 1;
        int64_t number = first + roll(&luck, (int)(mask_largest(mask) - first));

        char part[MASK_SIZE] = "";
        char next[MASK_SIZE] = "";
        mask_write(mask, number, part);
        mask_write(mask, number + 1, next);
        assert_true(strcmp(part, next) < 0);

        char small[MASK_SIZE];
        int64_t back;
        text_fold(small, sizeof small, part);
        assert_true(mask_read(mask, small, &back));
        assert_int_equal(back, number);
    }
}

/* So a counter that is carried into a wider level still covers all that it had passed. */
TEST(widening_keeps_parts_counted_and_in_order) {
    dice luck = dice_from(5);

    for (int i = 0; i < 50000; i++) {
        level_mask narrow = random_mask(&luck);
        level_mask wide = random_mask(&luck);
        wide.from_zero |= narrow.from_zero;
        if (!mask_widens(narrow, wide))
            continue;

        int64_t number = 1 + roll(&luck, (int)mask_largest(narrow) - 1);
        int64_t widened[2];
        for (int step = 0; step < 2; step++) {
            char part[MASK_SIZE] = "";
            char wide_part[MASK_SIZE] = "";
            mask_write(narrow, number + step, part);
            mask_widen(narrow, part, wide, wide_part);
            assert_true(mask_read(wide, wide_part, &widened[step]));
        }

        assert_true(widened[0] < widened[1]);
    }
}

typedef struct {
    code_move moves[SUBTREE_MAX];
    size_t count;
} subtree;

/* `codes` has spaces between them, and the top first. */
static subtree subtree_of(const rule *grades, const char *codes, const char *new_top) {
    char words[256];
    text_copy(words, sizeof words, codes);

    subtree tree = {0};
    char *rest = words;
    while (rest) {
        const char *word = strsep(&rest, " ");
        tree.moves[tree.count].from = code_of(grades, word);
        tree.count++;
    }

    tree.moves[0].to = code_of(grades, new_top);
    return tree;
}

static void assert_moves(const char *widths, const char *codes, const char *new_top,
                         const char *expected) {
    rule grades = rule_of(widths, ".", false);
    subtree tree = subtree_of(&grades, codes, new_top);
    fault why;
    assert_true(code_move_plan(&grades, tree.moves, tree.count, &why));

    subtree wanted = subtree_of(&grades, expected, new_top);
    assert_int_equal(wanted.count, tree.count);
    for (size_t i = 0; i < tree.count; i++)
        assert_string_equal(tree.moves[i].to.plain, wanted.moves[i].from.plain);
}

static void assert_cannot_move(const char *widths, const char *codes, const char *new_top,
                               pkseed_status status) {
    rule grades = rule_of(widths, ".", false);
    subtree tree = subtree_of(&grades, codes, new_top);
    fault why;

    assert_false(code_move_plan(&grades, tree.moves, tree.count, &why));
    assert_int_equal(why.status, status);
}

TEST(siblings_keep_their_parts_only_if_all_fit) {
    assert_moves("1|2|1", "1 1.03 1.A7 1.03.5", "2", "2 2.03 2.A7 2.03.5");
    assert_moves("1|2|1", "1 1.03 1.07", "2.05", "2.05 2.05.3 2.05.7");
    assert_moves("1|2|1", "1 1.03 1.12", "2.05", "2.05 2.05.1 2.05.2");
    assert_moves("1|2|1", "1 1.03 1.A7", "2.05", "2.05 2.05.1 2.05.2");
}

TEST(a_subtree_that_is_too_deep_or_too_wide_stays) {
    assert_cannot_move("1|2|1", "1 1.03 1.03.5", "2.05", PKSEED_LAST_LEVEL);
    assert_cannot_move("1|2|1", "1 1.01 1.02 1.03 1.04 1.05 1.06 1.07 1.08 1.09 1.10", "2.05",
                       PKSEED_EXHAUSTED);
}

/* Two levels below its top, with up to four children for each code, so that it fits any level. */
static subtree random_subtree(dice *luck, const rule *grades) {
    subtree tree = {.count = 1};
    int from_depth = 1 + roll(luck, grades->levels - 2);
    int to_depth = 1 + roll(luck, grades->levels - 2);
    tree.moves[0].from = random_code(luck, grades, from_depth);
    tree.moves[0].to = random_code(luck, grades, to_depth);

    for (size_t i = 0; i < tree.count && tree.moves[i].from.depth < from_depth + 2; i++) {
        const grade_code *parent = &tree.moves[i].from;
        int64_t widest_step = MIN(grades->max[parent->depth] / 4, 6);
        int number = 0;

        for (int left = roll(luck, 5); left > 0; left--) {
            number += 1 + roll(luck, (int)widest_step);
            tree.moves[tree.count].from = code_child(grades, parent, number);
            tree.count++;
        }
    }

    return tree;
}

TEST(a_moved_subtree_keeps_its_parents_and_its_order) {
    dice luck = dice_from(3);

    for (int round = 0; round < 2000; round++) {
        rule grades = random_rule(&luck);
        subtree tree = random_subtree(&luck, &grades);
        fault why;
        assert_true(code_move_plan(&grades, tree.moves, tree.count, &why));

        for (size_t i = 1; i < tree.count; i++) {
            const code_move *move = &tree.moves[i];
            const code_move *parent = &tree.moves[move->parent];
            assert_int_equal(move->from.depth, parent->from.depth + 1);
            assert_int_equal(move->to.depth, parent->to.depth + 1);
            assert_true(code_is_within(&move->from, &parent->from));
            assert_true(code_is_within(&move->to, &parent->to));
            assert_true(code_number(&grades, &move->to) > 0);

            /* So no two have the same code. */
            const code_move *before = &tree.moves[i - 1];
            if (before->to.depth == move->to.depth)
                assert_true(strcmp(before->to.plain, move->to.plain) < 0);
        }
    }
}

RUN(CASE(letters_count_on_when_their_digits_are_used_up),
    CASE(parts_rise_with_their_numbers_and_read_back),
    CASE(widening_keeps_parts_counted_and_in_order),
    CASE(separators_and_padding_are_printed_and_not_kept), CASE(what_fits_no_level_is_refused),
    CASE(a_code_reads_back_as_it_was_printed), CASE(a_parents_counter_prints_its_children),
    CASE(siblings_keep_their_parts_only_if_all_fit),
    CASE(a_subtree_that_is_too_deep_or_too_wide_stays),
    CASE(a_moved_subtree_keeps_its_parents_and_its_order))
