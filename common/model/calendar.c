#include "common/model/calendar.h"

#include <glib.h>
#include <string.h>

enum { UNIX_JULIAN = 719163 }; /* 1970-01-01, as GLib counts days */

int calendar_number(date day) {
    GDate held;
    g_date_clear(&held, 1);
    g_date_set_dmy(&held, (GDateDay)day.day, (GDateMonth)day.month, (GDateYear)day.year);
    return (int)g_date_get_julian(&held) - UNIX_JULIAN;
}

date calendar_date(int number) {
    GDate held;
    g_date_clear(&held, 1);
    g_date_set_julian(&held, (guint32)(number + UNIX_JULIAN));
    return (date){g_date_get_year(&held), (int)g_date_get_month(&held), g_date_get_day(&held)};
}

/* GLib also takes paths, offsets and POSIX rules. An IANA name is a file, and begins with a capital
 * unlike localtime, posix/ and right/. */
static GTimeZone *load_zone(const char *name) {
    if (text_equal(name, "UTC"))
        return g_time_zone_new_utc();
    if (name[0] < 'A' || name[0] > 'Z' || strchr(name, '.'))
        return NULL;

    g_autofree char *path = g_build_filename("/usr/share/zoneinfo", name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_time_zone_new_identifier(path) : NULL;
}

bool calendar_day(const char *zone, int64_t wall_ms, date *day) {
    static GHashTable *loaded;
    if (!loaded)
        loaded = g_hash_table_new(g_str_hash, g_str_equal);

    GTimeZone *rules = g_hash_table_lookup(loaded, zone);
    if (!rules && (rules = load_zone(zone)))
        g_hash_table_insert(loaded, g_strdup(zone), rules);
    if (!rules)
        return false;

    int interval = g_time_zone_find_interval(rules, G_TIME_TYPE_UNIVERSAL, wall_ms / 1000);
    int64_t local_ms = wall_ms + (int64_t)g_time_zone_get_offset(rules, interval) * 1000;
    *day = calendar_date((int)(MAX(local_ms, 0) / DAY_MS));
    return true;
}
