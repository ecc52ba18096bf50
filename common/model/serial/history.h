/* The numberings that a series has issued under, and given up. A stored definition's `earlier` maps
 * each one's name to the digits that its plain number had reached or, if it held on some days only
 * or had ranges, to {digits, first, last, ranged}. */
#pragma once

#include "common/model/serial/timeline.h"

/* As `earlier` has it. To be freed with g_free. */
char *history_name(const serial_type *stage);

void history_add(json_t *earlier, const serial_type *stage, day_span days, int digits);

/* Refuses a timeline that could print what any of those has. `whose` begins the message.
 * The ranges are clear if no counter but their own has reached any of them. */
bool history_check(const json_t *earlier, const timeline *line, bool ranges_are_clear,
                   const char *whose, fault *why);

/* Those of the stages from the last back, and then the earlier ones. Either definition may be NULL.
 * To be freed with g_free. */
numbering *history_numberings(const json_t *of_type, const json_t *of_series, size_t *count);

/* numbering_add_spans, over all of those. */
json_t *history_spans(const json_t *of_type, const json_t *of_series);
