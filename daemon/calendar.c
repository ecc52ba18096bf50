#include "daemon/calendar.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The C library converts only in the zone that TZ names. Once the variable exists, setting it swaps
 * one pointer, which other threads' getenv can bear. */
void calendar_prepare(void) {
    setenv("TZ", "UTC", 1);
}

/* The library takes an unknown name for UTC, so the file is checked first. Every IANA name begins
 * with a capital, unlike localtime, posix/ and right/. */
static bool is_zone_file(const char *zone, const char *path) {
    char magic[5] = "";
    FILE *file = zone[0] >= 'A' && zone[0] <= 'Z' && !strchr(zone, '.') ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    bool found = fgets(magic, sizeof magic, file) && text_equal(magic, "TZif");
    fclose(file);
    return found;
}

bool calendar_day(const char *zone, int64_t wall_ms, date *day) {
    time_t seconds = (time_t)(wall_ms / 1000);
    struct tm parts;
    char setting[128];
    snprintf(setting, sizeof setting, ":/usr/share/zoneinfo/%s", zone);
    if (text_equal(zone, "UTC")) {
        gmtime_r(&seconds, &parts);
    } else if (is_zone_file(zone, setting + 1)) {
        setenv("TZ", setting, 1);
        tzset();
        localtime_r(&seconds, &parts);
    } else {
        return false;
    }
    *day = (date){parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday};
    return true;
}
