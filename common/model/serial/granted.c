#include "common/model/serial/granted.h"

#include <stdio.h>

static bool read_day(const json_t *object, const char *name, int *day) {
    const char *text = get_text(object, name, NULL);
    if (!text)
        return true;

    date parsed;
    if (!text_date(text, &parsed))
        return false;

    *day = calendar_number(parsed);
    return true;
}

bool granted_from_json(const json_t *object, granted_range *parsed) {
    *parsed = (granted_range){get_number(object, "first", 0), get_number(object, "last", 0),
                              ALL_DAYS, .used_up = get_flag(object, "used_up")};
    text_copy(parsed->reference, sizeof parsed->reference, get_text(object, "reference", ""));

    if (!read_day(object, "valid_from", &parsed->valid.first))
        return false;
    if (!read_day(object, "valid_until", &parsed->valid.last))
        return false;

    return parsed->first >= 1 && parsed->first <= parsed->last;
}

json_t *granted_to_json(const granted_range *range) {
    json_t *object = json_pack("{sI sI so}", "first", (json_int_t)range->first, "last",
                               (json_int_t)range->last, "reference", text_json(range->reference));
    if (range->valid.first > 0)
        json_object_set_new(object, "valid_from", calendar_json(range->valid.first));
    if (range->valid.last < DAY_LAST)
        json_object_set_new(object, "valid_until", calendar_json(range->valid.last));

    return object;
}

void granted_period(const granted_range *range, char period[PERIOD_SIZE]) {
    snprintf(period, PERIOD_SIZE, "R%jd", range->first);
}

int64_t granted_first_of(const char *period) {
    int64_t first;
    bool is_marked = period[0] == 'R' || period[0] == 'r';
    if (!is_marked || !text_number(period + 1, &first))
        return 0;

    return first;
}
