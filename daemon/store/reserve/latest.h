/* pk_latest: the latest document date of each counter of an ordered type. A row is changed only
 * while its counter's row is locked. */
#pragma once

#include "daemon/store/reserve/reservation.h"

/* For those of the reservations that are `ordered`. Asking gives NULL if none is. */
const db_rows *latest_ask(store *store, const batch_part *part);
void latest_take(store *store, const batch_part *part, const db_rows *asked);
void latest_write(store *store, const batch_part *part); /* queued */
