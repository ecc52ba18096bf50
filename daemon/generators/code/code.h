/* Grade codes. They are few and a gap shows, so exactly what is asked for is reserved. */
#pragma once

#include "common/model/codes/code_text.h"
#include "daemon/generators/generator.h"

extern const generator code_generator;

issuing code_issue;

/* Whether the type has `fill`, so that its next code is looked for by a task and not reserved. */
bool code_is_filled(const issuer *issuer, const request *request);

/* What any request about codes must meet. */
bool code_check_fields(const arguments *args, name type, const rule *grades, fault *why);

/* One that has room for children. `printed` is NULL for the top. */
bool code_read_parent(const rule *grades, const char *printed, grade_code *parent, fault *why);
