/* The margin of a recovery that cannot hear from every daemon: it has to cover every counter. */
#pragma once

#include "daemon/admin/task.h"
#include "daemon/store/recovery/rewinds.h"

/* Raises every row of pk_seed and every node's mark. Returns how many, or -1. */
int64_t margin_cover_all(task *task, int64_t margin);

/* The margins of earlier recoveries that the restore has undone. */
int64_t margin_lost(task *task, const rewound_counter *flagged, size_t count);

/* From the `rate` that check_recovery noted, and the time that was lost. */
int64_t margin_suggest(const task *task, int64_t unheard);
