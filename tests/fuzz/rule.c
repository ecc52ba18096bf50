#include "tests/fuzz/fuzz.h"

#include "common/model/counter_name.h"

static void try_text(const char *text) {
    char printed[RULE_SIZE];
    rule parsed, again;
    counter_parts parts;
    fault why;
    if (counter_split(KIND_RULE, text, &parts))
        assert(parts.depth < parts.rule.levels);

    if (!rule_parse(text, &parsed, &why))
        return;

    rule_print(&parsed, parsed.levels, printed);
    assert(rule_parse(printed, &again, &why) && again.levels == parsed.levels &&
           rule_begins(&again, &parsed));
}
