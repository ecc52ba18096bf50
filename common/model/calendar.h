/* Days, and which day it is in an IANA time zone. */
#pragma once

#include "common/base/text.h"

#define DAY_MS INT64_C(86400000)

/* Days since 1970-01-01, and back. */
int calendar_number(date day);
date calendar_date(int number);

/* From the system's tzdata, which is read on a zone's first use. For one thread only. False if
 * there is no such zone. */
bool calendar_day(const char *zone, int64_t wall_ms, date *day);
