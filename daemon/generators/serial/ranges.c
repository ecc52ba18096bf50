/* Choosing among a series' granted ranges. */
#include "daemon/generators/serial/serial.h"

void serial_refuse_no_range(const timeline *line, int day, int64_t count, fault *why) {
    char date[DAY_SIZE];
    calendar_print(day, date);

    const char *advice = "enter the next one with 'pkseed add-range'";
    if (line->range_count == 0)
        fault_set(why, PKSEED_EXHAUSTED, "this series has no range: %s", advice);
    else
        fault_set(why, PKSEED_EXHAUSTED, "no range that is valid on %s has %jd more: %s", date,
                  count, advice);
}

counter *serial_range_counter(issuer *issuer, const request *request, const serial_reading *read,
                              const granted_range **range, fault *why) {
    const timeline *line = read->line;
    int64_t count = request->args.count;
    for (const granted_range *each = line->ranges; each < line->ranges + line->range_count;
         each++) {
        if (each->used_up || !span_holds(each->valid, read->day.number))
            continue;
        if (each->last - each->first < count - 1 || each->first <= request->full_range)
            continue;

        char period[PERIOD_SIZE];
        granted_period(each, period);
        counter_name rest = {KIND_SERIAL, .period = period};
        counter *found = allocator_counter(issuer->allocator, read->name, read->scope, rest, why);

        *range = each;
        if (!found || each->last - found->reserved >= count)
            return found;
    }

    serial_refuse_no_range(line, read->day.number, count, why);
    return NULL;
}
