/* Serial numbers: cached in segments, or committed for each request. */
#pragma once

#include "daemon/generators/generator.h"

extern const generator serial_generator;

issuing serial_issue; /* the operations `serial` and `serial.lease` */

/* segments.c */

/* The size of the next segment, as the traffic stands. */
int64_t serial_step(const issuer *issuer, const counter *counter, const serial_type *type);
void serial_keep_stocked(issuer *issuer, counter *counter, const serial_type *type);

/* periods.c */

/* The definition whose periods or scopes this row belongs to, or NULL. */
definition *serial_parent_type(const catalog *catalog, const char *row);

/* Refuses a name that belongs to another counter. */
bool serial_name_is_free(const catalog *catalog, const char *type, fault *why);

/* The day that a request's `date` names, or else today in the type's zone. */
bool serial_day(const issuer *issuer, definition *known, const char *given, date *day, fault *why);

void serial_look_ahead(issuer *issuer, counter *counter);
bool serial_is_stale(issuer *issuer, const counter *counter);
