/* Dates as people and spreadsheets write them. */
#pragma once

#include "common/model/formats/calendar.h"

/* 03/04/2025 has two readings, and only the rest of its file can tell which is meant. */
typedef enum { DAY_FIRST, MONTH_FIRST, DATE_ORDERS } date_order;

/* Sets each order's day, or NO_DAY. False if neither has one. A time of day is left out, unless it
 * has an offset: then it is read in the zone. */
bool dates_read(const char *cell, const char *zone, int days[DATE_ORDERS]);
