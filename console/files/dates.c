#include "console/files/dates.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

/* For strptime: how each order reads a spelling. */
static const char *const spellings[][DATE_ORDERS] = {
    {"%Y-%m-%d", "%Y-%m-%d"}, {"%Y/%m/%d", "%Y/%m/%d"},         {"%Y.%m.%d", "%Y.%m.%d"},
    {"%d.%m.%Y", "%d.%m.%Y"}, {"%d/%m/%Y", "%m/%d/%Y"},         {"%d-%m-%Y", "%m-%d-%Y"},
    {"%d %b %Y", "%d %b %Y"}, {"%d-%b-%Y", "%d-%b-%Y"},         {"%b %d, %Y", "%b %d, %Y"},
    {"%b %d %Y", "%b %d %Y"}, {"%Y年%m月%d日", "%Y年%m月%d日"},
};

static bool is_time_of_day(const char *text) {
    if (*text != ' ' && *text != 'T')
        return false;

    return text[1 + strspn(text + 1, "0123456789:. APMapm")] == '\0';
}

static int read_as(const char *cell, const char *spelling) {
    struct tm parts = {0};
    const char *rest = strptime(cell, spelling, &parts);
    if (!rest || (*rest && !is_time_of_day(rest)))
        return NO_DAY;

    /* strptime takes 30 February, and a year of two digits. */
    char text[TIME_SIZE];
    snprintf(text, sizeof text, "%04d-%02d-%02d", parts.tm_year + 1900, parts.tm_mon + 1,
             parts.tm_mday);

    date day;
    if (!text_date(text, &day))
        return NO_DAY;

    return calendar_number(day);
}

static int read_in_order(const char *cell, date_order order) {
    int64_t digits;
    if (strlen(cell) == strlen("YYYYMMDD") && text_number(cell, &digits))
        return read_as(cell, "%Y%m%d");

    int day = NO_DAY;
    for (size_t i = 0; i < COUNT_OF(spellings) && day == NO_DAY; i++)
        day = read_as(cell, spellings[i][order]);

    return day;
}

bool dates_read(const char *cell, const char *zone, int days[DATE_ORDERS]) {
    int64_t unix_ms;
    fault ignored;
    if (calendar_read("date", cell, zone, &days[DAY_FIRST], &unix_ms, &ignored)) {
        days[MONTH_FIRST] = days[DAY_FIRST];
        return true;
    }

    days[DAY_FIRST] = read_in_order(cell, DAY_FIRST);
    days[MONTH_FIRST] = read_in_order(cell, MONTH_FIRST);
    return days[DAY_FIRST] != NO_DAY || days[MONTH_FIRST] != NO_DAY;
}
