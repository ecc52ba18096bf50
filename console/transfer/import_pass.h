/* One passage of an export to the daemon, a page at a time: as a trial, or for good. */
#pragma once

#include "console/transfer/census.h"

typedef struct {
    export_file *source;
    export_census *census;
    bool dry_run;
    int64_t stamp; /* 0 until the import has begun */
    bool names_only;

    json_int_t changed;
    bool meets_definitions; /* of the store's own */
    char collation[64];     /* the store's */
} import_pass;

/* Returns an exit status. */
int import_pass_run(import_pass *self);
