#include "tests/fuzz/fuzz.h"

#include "common/rule.h"

static void try_text(const char *text) {
    char printed[RULE_SIZE];
    rule parsed, again;
    rule_row_parts parts;
    fault why;
    if (rule_split_row(text, &parts))
        assert(parts.depth < parts.grades.levels);
    if (!rule_parse(text, &parsed, &why))
        return;
    rule_print(&parsed, parsed.levels, printed);
    assert(rule_parse(printed, &again, &why) && again.levels == parsed.levels &&
           rule_begins(&again, &parsed));
}
