/* Grade codes. They are few and a gap shows, so exactly what is asked for is reserved. */
#pragma once

#include "common/model/codes/code_text.h"
#include "daemon/generators/generator.h"

extern const generator code_generator;

issuing code_issue;

/* Whether the next code is looked for by a task and not reserved: under `fill`, and in a level that
 * has letters or starts at 0. */
bool code_needs_task(const issuer *issuer, const request *request);

/* What any request about codes must meet. */
bool code_check_fields(const arguments *args, name type, const rule *grades, fault *why);

/* One that has room for children. `printed` is NULL for the top. */
bool code_read_parent(const rule *grades, const char *printed, grade_code *parent, fault *why);

/* A request's parent as its key records it, with the letters of masks as capitals. `grades` and
 * `given` may be NULL. */
void code_parent_term(const rule *grades, const char *given, char term[PKSEED_VALUE_SIZE]);
