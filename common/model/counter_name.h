/* What a counter counts, and the name of its row. No other file builds or splits such a name.
 *
 *   serial      TYPE, TYPE#PERIOD or TYPE#PERIOD#SCOPE
 *   grade code  TYPE-RULE-PARENT or TYPE-RULE-PARENT#SCOPE, with the plain parent
 *   snowflake   LAYOUT:NODE */
#pragma once

#include "common/model/definition.h"

typedef struct {
    definition_kind kind;
    const char *type;
    const char *scope;  /* NULL or empty for none */
    const char *period; /* likewise */
    const rule *rule;
    const char *parent;
    int node;
} counter_name;

/* Fails when the name is too long for any store. */
bool counter_row(const counter_name *name, char row[NAME_SIZE], fault *why);

/* `name` points into the rest, so this is not copied. */
typedef struct {
    counter_name name;
    rule rule;
    int depth; /* of the parent */
    char text[NAME_SIZE];
} counter_parts;

/* False if the row does not have that kind's parts. For a serial that means it has no '#', and the
 * parts are then filled all the same. */
bool counter_split(definition_kind kind, const char *row, counter_parts *parts);

enum { EQUIVALENTS_MAX = 2 * RULE_LEVELS };

/* Visits the other rows that print a grade-code counter's codes: its rule with a last '|', and, if
 * the rule is `defined`, as it was before it gained levels. */
void counter_equivalents(const char *row, bool defined,
                         void (*visit)(void *context, const char *equivalent), void *context);

/* What comes after TYPE in the names of a type's rows: "#", "-" or ":". */
const char *counter_separator(definition_kind kind);

/* The scope in the name of a serial's row, or "". */
const char *counter_scope_in(const char *row);

/* The name that a type's scope goes by whatever the period: TYPE##SCOPE, or TYPE if it has none. */
void counter_scope_name(const char *type, const char *scope, char name[NAME_SIZE]);
void counter_scope_type(const char *name, char type[NAME_SIZE]); /* the TYPE of such a name */

/* Fails for a type whose counter_scope_names could be those of another. */
bool counter_check_scopable(const char *type, fault *why);

/* Why a serial type cannot have this name. */
void counter_refuse_code_row(const char *type, fault *why);
void counter_refuse_serial_row(const char *type, fault *why);

/* Listings gather the rows that begin alike up to a '#' or '|': a type's periods, scopes, parents.
 */
size_t counter_group_length(const char *row);
