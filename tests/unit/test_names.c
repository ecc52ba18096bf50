#include "tests/unit/unit.h"

#include "common/model/name_places.h"
#include "daemon/store/names/choice.h"

#include <stdlib.h>
#include <string.h>

static bool fold_alike(const char *a, const char *b) {
    char left[NAME_DIGEST_SIZE];
    char right[NAME_DIGEST_SIZE];
    name_digest(a, left);
    name_digest(b, right);
    return text_equal(left, right);
}

TEST(folding_ignores_case_width_composition_and_blanks_but_not_accents) {
    assert_true(fold_alike("Caf\u00e9", "CAFE\u0301"));
    assert_true(fold_alike("acme", "\uff21\uff23\uff2d\uff25\u00a0"));
    assert_true(fold_alike("Stra\u00dfe", "STRA\u200bSSE"));
    assert_true(fold_alike("\u3392", "mhz"));
    assert_false(fold_alike("Caf\u00e9", "Cafe"));
    assert_false(fold_alike("a b", "ab"));
}

TEST(a_folded_name_folds_to_itself) {
    static const char *const pieces[] = {"a",      "Z",      " ",      "\u00a0",
                                         "\u0301", "\u0345", "\u00df", "\u0130",
                                         "\u200b", "\u3392", "\uff21", "\u03a3"};
    dice luck = dice_from(1);
    for (int round = 0; round < 20000; round++) {
        char spelling[64];
        random_text(&luck, spelling, 6, pieces, COUNT_OF(pieces));

        char *once = name_fold(spelling);
        char *twice = name_fold(once);
        assert_string_equal(once, twice);
        free(once);
        free(twice);
    }
}

static bool marked_alike(const char *a, const char *b) {
    char left[NAME_SIZE];
    char right[NAME_SIZE];
    name_mark_exact(a, left);
    name_mark_exact(b, right);
    assert_int_equal(name_length_unmarked(left), strlen(a));
    return fold_alike(left, right);
}

TEST(an_exact_mark_minds_letter_case_and_nothing_else) {
    assert_false(marked_alike("001aB", "001Ab"));
    assert_false(marked_alike("\u00e9", "\u00c9"));
    assert_true(marked_alike("\u00e9", "e\u0301"));
    assert_true(marked_alike("001aB", "001\uff41B\u00a0"));
}

static void assert_renamed(name_place place, const char *text, const char *expected) {
    name_spans spans = name_spans_find(place, text);
    SCOPED_BUFFER renamed = {0};
    name_spans_replace(text, &spans, "T", "S", &renamed);
    assert_string_equal(buffer_text(&renamed), expected);
}

TEST(names_are_found_in_each_kind_of_stored_text) {
    assert_renamed(PLACE_TYPE, "a#b", "T");
    assert_renamed(PLACE_ROW, "order  ", "T");
    assert_renamed(PLACE_ROW, "bill#2025#a#b", "T#2025#S");
    assert_renamed(PLACE_ROW, "my-dept-2|2-01#acme", "T-2|2-01#S");
    assert_renamed(PLACE_ROW, "bill#2025#x-2-", "T#2025#S");
    assert_renamed(PLACE_ID, "pk_seed/bill##acme", "pk_seed/T##S");
    assert_renamed(PLACE_ID, "pk_mark/default:1", "pk_mark/default:1");
    assert_renamed(PLACE_SPACE, "serial/bill##acme", "serial/T##S");
    assert_renamed(PLACE_TREE, "dept##acme\tb01", "T##S\tb01");
}

static const known_spelling lower = {"m\u00fcller", "M\u00fcller", true, true, NULL};
static const known_spelling upper = {"M\u00dcLLER", "M\u00dcLLER", true, true, &lower};

static void assert_choice(name_evidence evidence, name_state state, const char *chosen) {
    fault why;
    name_choice choice = name_choose(&evidence, &why);
    assert_int_equal(choice.state, state);
    assert_string_equal(choice.name ? choice.name : "", chosen);
}

TEST(a_stored_spelling_keeps_its_name_and_a_doubtful_one_is_refused) {
    assert_choice((name_evidence){upper.spelling, .folding_alike = &upper}, NAME_STORED,
                  upper.name);
    assert_choice((name_evidence){"Mu\u0308ller", .folding_alike = &lower}, NAME_NEW_SPELLING,
                  lower.name);
    assert_choice((name_evidence){"Mu\u0308ller", .folding_alike = &upper}, NAME_REFUSED, "");
    assert_choice((name_evidence){"Mu\u0308ller", .apart = true, .folding_alike = &lower}, NAME_NEW,
                  "");
}

TEST(the_collation_must_agree_with_folding_and_a_row_comes_before_it) {
    known_spelling plain = {"Muller", "Muller", true, true, NULL};
    assert_choice((name_evidence){"M\u00faller", .collating_alike = &plain}, NAME_NEW_SPELLING,
                  plain.name);
    assert_choice(
        (name_evidence){"M\u00dcller", .folding_alike = &lower, .collating_alike = &plain},
        NAME_REFUSED, "");
    assert_choice((name_evidence){"Mu\u0308ller", .folding_alike = &lower, .row = "MULLER"},
                  NAME_NEW, "MULLER");
}

TEST(a_name_that_does_not_fold_takes_no_other_spelling) {
    known_spelling plain = {"order", "order", .is_stored = true};
    assert_choice((name_evidence){"ORDER", .folding_alike = &plain}, NAME_NEW, "");
}

RUN(CASE(folding_ignores_case_width_composition_and_blanks_but_not_accents),
    CASE(a_folded_name_folds_to_itself), CASE(an_exact_mark_minds_letter_case_and_nothing_else),
    CASE(names_are_found_in_each_kind_of_stored_text),
    CASE(a_stored_spelling_keeps_its_name_and_a_doubtful_one_is_refused),
    CASE(the_collation_must_agree_with_folding_and_a_row_comes_before_it),
    CASE(a_name_that_does_not_fold_takes_no_other_spelling))
