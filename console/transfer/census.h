/* The names in an export. They are imported before anything else, so that each row finds its name
 * in the new store, however that store compares. Formats 1 and 2 have no list of them. */
#pragma once

#include "console/transfer/export_file.h"
#include "console/transfer/spellings.h"

typedef struct {
    spelling_list spellings;
    json_t *definitions; /* the rows of types, rules and layouts */
    json_t *series;      /* the keys of those that have records of their own */
    bool was_upgraded;   /* from an earlier format, by its log */

    GArray *spaces; /* of keys, each with its names */
} export_census;

/* Returns an exit status. The census must be freed whatever that is. */
int export_census_take(export_census *self, export_file *source);
void export_census_free(export_census *self);

/* The spaces of keys that differ only in spelling, each with the first of its like. To be freed. */
GHashTable *export_census_merged_spaces(const export_census *self);
