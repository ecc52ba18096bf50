/* Putting gapless series on hold when they have lost ledger rows, and letting them go on again. */
#pragma once

#include "daemon/admin/series/series.h"

/* For counters that a recovery has just raised. Returns how many have lost rows. */
int64_t missing_hold_series(task *task, row_set **sets, size_t count);

/* After a void or a restore, up to `last` of the counter, has been committed: releases the series
 * if that was the last of its lost numbers. */
void missing_review(task *task, const series *series, name scope, const row_set *counter,
                    int64_t last);
