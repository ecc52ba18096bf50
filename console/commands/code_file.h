/* Grade codes in CSV files. */
#pragma once

#include "common/model/rule.h"
#include "console/commands/sheet.h"

typedef struct {
    sheet sheet;
    const rule *grades;
    buffer codes; /* each ends with a NUL */
    size_t count;
} code_list;

/* Returns an exit status. */
int code_file_read(code_list *list, const invocation *call);
