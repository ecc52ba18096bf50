/* What is left of a series' ranges. */
#pragma once

#include "daemon/admin/series/series.h"

/* For each of its ranges, the numbers that have not been taken. NULL if a name is too long. */
const int64_t *ranges_left(task *task, const series *series);

/* Why the series needs another range soon, or NULL. */
const char *ranges_shortage(task *task, const series *series);
