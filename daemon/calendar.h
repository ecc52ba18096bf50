/* Dates in IANA time zones, from the system's tzdata. */
#pragma once

#include "common/text.h"

/* Call before any thread starts. */
void calendar_prepare(void);

/* For one thread only. False if there is no such zone. */
bool calendar_day(const char *zone, int64_t wall_ms, date *day);
