#include "tests/fuzz/fuzz.h"

#include "common/model/formats/numbering.h"

static void try_text(const char *text) {
    static const scramble_key key;
    char value[PKSEED_VALUE_SIZE];
    numbering parsed, other;
    value_reading reading;
    shape printed;
    fault why;

    assert(numbering_from_name("A{scope}-{fy_end:2}{ww}{seq}{check:mod11}", &other, &why));
    numbering_read(&other, &key, text, NULL, &reading);
    if (!numbering_from_name(text, &parsed, &why))
        return;

    day_facts day = calendar_facts(20144, parsed.fiscal_start);
    if (!numbering_shape(&parsed, &key, &day, "s", &printed, &why))
        return;

    shape_print(&printed, 7, value);
    bool read_back = numbering_read(&parsed, &key, value, "s", &reading) && reading.number == 7;
    assert(read_back || !numbering_is_safe(&parsed, &why));

    numbering_use earlier = {&parsed, {20000, 20144}, 5, false};
    numbering_use later = {&other, {20145, 20400}, 0, false};
    bool clash = numbering_uses_clash(earlier, later, value);
    assert(!clash || numbering_could_repeat(&parsed, 5, &other));
}
