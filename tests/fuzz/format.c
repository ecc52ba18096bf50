#include "tests/fuzz/fuzz.h"

#include "common/model/format.h"

static void try_text(const char *text) {
    char value[PKSEED_VALUE_SIZE];
    format parsed, other;
    format_reading reading;
    shape printed;
    fault why;

    assert(format_parse("A{scope}{yy}{seq:3}", &other, &why));
    format_read(&other, text, &reading);
    if (!format_parse(text, &parsed, &why) ||
        !format_shape(&parsed, (date){2025, 2, 25}, format_is_scoped(&parsed) ? "s" : "", &printed,
                      &why))
        return;

    shape_print(&printed, 7, value);
    assert(format_read(&parsed, value, &reading) && reading.number == 7);
    format_overlaps(&parsed, 5, &other);
}
