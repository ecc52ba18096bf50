#include "tests/unit/unit.h"

#include "common/model/counter_name.h"

#include <regex.h>
#include <string.h>

TEST(accepts_exactly_the_grammar) {
    static const char *const pieces[] = {"1", "2", "9", "0", "|", "|", "|", ",", "-", " ", "a"};
    dice luck = dice_from(1);
    regex_t grammar;
    int accepted = 0;
    assert_int_equal(regcomp(&grammar, "^([1-9]|1[0-8])(\\|([1-9]|1[0-8]))*\\|?$", REG_EXTENDED),
                     0);

    for (int i = 0; i < 50000; i++) {
        char text[16], printed[RULE_SIZE];
        rule parsed;
        fault why;
        random_text(&luck, text, 7, pieces, COUNT_OF(pieces));
        bool is_rule = rule_parse(text, &parsed, &why);
        assert_int_equal(is_rule, regexec(&grammar, text, 0, NULL, 0) == 0);
        if (!is_rule)
            continue;
        accepted++;
        rule_print(&parsed, parsed.levels, printed);
        assert_true(text_starts(text, printed) && strlen(text) - strlen(printed) <= 1);
    }

    assert_true(accepted > 1000);
    regfree(&grammar);
}

TEST(a_row_splits_back_into_what_made_it) {
    static const char *const pieces[] = {"a", "-", "2", "|", "2|2", "订"};
    dice luck = dice_from(2);
    for (int i = 0; i < 5000; i++) {
        char type[32] = "t", row[NAME_SIZE];
        const char *parent = one_in(&luck, 2) ? "" : "A1";
        counter_parts parts = {0};
        fault why;
        random_text(&luck, type + 1, 6, pieces, COUNT_OF(pieces));
        assert_true(
            counter_row(&(counter_name){KIND_RULE, type, .rule = &(rule){2, .width = {2, 10}},
                                        .parent = parent},
                        row, &why) &&
            counter_split(KIND_RULE, row, &parts));
        assert_string_equal(parts.name.type, type);
        assert_string_equal(parts.name.parent, parent);
        assert_int_equal(parts.rule.width[1], 10);
    }
}

TEST(ordinary_names_are_not_rows) {
    static const char *const names[] = {"order-2025-01", "a-2-01", "-2-", "a--", "inv-2|2-0101"};
    counter_parts parts = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_false(counter_split(KIND_RULE, names[i], &parts));
}

RUN(CASE(accepts_exactly_the_grammar), CASE(a_row_splits_back_into_what_made_it),
    CASE(ordinary_names_are_not_rows))
