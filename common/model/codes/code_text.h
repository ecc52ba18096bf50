/* Grade codes as they are printed. Counters and the register know a code by its plain form, which
 * is its levels run together, with no separator or padding. */
#pragma once

#include "common/model/codes/rule.h"
#include "common/model/printing/shape.h"

typedef struct {
    char plain[CODE_LENGTH + 1];
    int depth; /* 0 for the top, which is the empty code */
} grade_code;

/* The letters of a mask become capitals. Fails with bad_parent. */
bool code_read(const rule *grades, const char *printed, grade_code *code, fault *why);

void code_print(const rule *grades, const grade_code *code, char printed[PKSEED_VALUE_SIZE]);
json_t *code_json(const rule *grades, const grade_code *code);

grade_code code_ancestor(const rule *grades, const grade_code *code, int depth);
grade_code code_child(const rule *grades, const grade_code *parent, int64_t number);
bool code_is_within(const grade_code *code, const grade_code *ancestor); /* or is it */

/* The number in its last level, or 0 if no counter could give it. */
int64_t code_number(const rule *grades, const grade_code *code);

/* In the levels that have letters. A code that has been read does. */
bool code_fits_masks(const rule *grades, const grade_code *code);

/* Whether it is the first code of a level that starts at 0. */
bool code_is_zero(const rule *grades, const grade_code *code);

/* Whether it is issued in its turn, and so is not one that is only given by hand. */
bool code_is_counted(const rule *grades, const grade_code *code);

/* How the numbers of a parent's counter are printed, unless their level has letters. */
void code_child_shape(const rule *grades, const grade_code *parent, shape *out);
