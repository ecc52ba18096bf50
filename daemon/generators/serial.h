/* Serial numbers: cached in segments, or committed one request at a time. */
#pragma once

#include "daemon/generators/allocator.h"

/* The operations `serial` and `serial.lease`. */
void serial_issue(engine *core, request *r);

bool serial_prepare(engine *core, const counter *tally, const definition *known,
                    reservation *asked);

/* The size of the next segment, as the traffic stands. */
int64_t serial_step(const engine *core, const counter *tally, const serial_type *type);

/* Enough numbers to outlast an outage at the last minute's rate. */
int64_t serial_cushion(const engine *core, const counter *tally);

/* The definition whose periods or scopes this row belongs to, or NULL. */
definition *serial_parent_type(const engine *core, const char *row);
bool serial_is_past_period(engine *core, const counter *tally);

/* Refuses a name that belongs to another counter. */
bool serial_name_is_free(const engine *core, const char *type, fault *why);

/* The day that a request's `date` names, or else today in the type's zone. */
bool serial_day(engine *core, definition *known, const json_t *args, date *day, fault *why);
