/* Grade codes and their labels in CSV files. */
#pragma once

#include <glib.h>

#include "console/files/code_survey.h"
#include "console/files/sheet.h"

typedef struct {
    const char *printed, *label; /* `label` may be NULL */
    int depth;
} listed_code;

typedef struct {
    sheet sheet; /* first, so that its callbacks can find the rest */
    const rule *grades;
    size_t code_columns; /* which come first in the sheet; the label's follows */
    grade_code last;     /* for a row that gives only its own level */
    code_survey survey;
    size_t headings; /* rows with no code in any of several columns */
    size_t misfits;  /* codes that the rule does not allow */
    bool not_padded; /* the user says so */
    bool in_use;     /* the type is, so its masks cannot change */

    GArray *codes;      /* of listed_code, each once, in order of depth and then code */
    GHashTable *places; /* by folded code, its place in `codes`, from 1 */
    GStringChunk *text;
} code_list;

/* Returns an exit status. The list is to be freed either way. */
int code_file_read(code_list *list, const rule *grades, bool in_use, const invocation *call);
void code_list_free(code_list *list);
