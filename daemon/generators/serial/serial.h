/* Serial numbers: cached in segments, or committed for each request. */
#pragma once

#include "daemon/generators/generator.h"

extern const generator serial_generator;

issuing serial_issue; /* the operations `serial` and `serial.lease` */

/* reading.c */

/* A request, as its type's definition reads it. */
typedef struct {
    name name;
    name scope;
    const definition *known; /* or NULL */
    const timeline *line;
    series_view view;        /* if it is `known` */
    const serial_type *type; /* on the document's day, once that is known */
    const char *key;         /* NULL if not given */
    const char *date;        /* likewise */
    bool takes_date;
    char date_term[DATE_TERM_SIZE];

    day_facts day; /* its number is NO_DAY for a type that is not defined */
    int today;
    char period[PERIOD_SIZE];
} serial_reading;

/* `lenient` passes over fields that the type has no place for. If this fails, the fields before
 * `day` are set all the same. */
bool serial_read(const issuer *issuer, const request *request, bool lenient, serial_reading *read,
                 fault *why);

bool serial_check_scope(const numbering *scheme, name scope, bool needed, fault *why);

/* last.c */

/* Refuses a type whose values are not just its one counter's numbers. */
bool serial_check_numeric(const issuer *issuer, name type, fault *why);

issuing serial_last;

/* serial.start needs the store only if the counter may be new, or below `after`. */
bool serial_start_needs_store(const issuer *issuer, const request *request);
issuing serial_refuse_start;

/* segments.c */

/* The size of the next segment, as the traffic stands. */
int64_t serial_step(const issuer *issuer, const counter *counter, const serial_type *type);
void serial_keep_stocked(issuer *issuer, counter *counter, const serial_type *type);

/* periods.c */

/* The definition whose periods or scopes the row with this key belongs to, or NULL. */
definition *serial_parent_type(const catalog *catalog, const char *key);

/* Refuses a name that belongs to another counter. */
bool serial_name_is_free(const catalog *catalog, name type, fault *why);

/* In the series' zone; NULL if this host does not have that. */
const day_facts *serial_today(const issuer *issuer, series_rules *rules, fault *why);

/* What a counter's series issues by, and its period. False if that is not known here. */
bool serial_view_of(const catalog *catalog, const counter *counter, counter_parts *parts,
                    series_view *view);

/* ranges.c */

/* The counter of the lowest range that holds on the day, and may have room for the request. */
counter *serial_range_counter(issuer *issuer, const request *request, const serial_reading *read,
                              const granted_range **range, fault *why);
void serial_refuse_no_range(const timeline *line, int day, int64_t count, fault *why);

/* Whether the counter's period holds this time. True of one that has no period. */
bool serial_is_current(const issuer *issuer, const counter *counter, int64_t wall_ms);

void serial_look_ahead(issuer *issuer, counter *counter);
bool serial_is_stale(issuer *issuer, const counter *counter);
