/* Reads grade codes from one column of CSV files, as people and spreadsheets save them. */
#pragma once

#include "common/model/rule.h"

typedef struct {
    const rule *grades;
    const char *column;
    buffer codes; /* each ends with a NUL */
    size_t count;
    json_t *problems; /* the first few, as "FILE:LINE: why" */
    size_t problem_count;
} code_list;

void code_file_read(code_list *list, const char *path);
