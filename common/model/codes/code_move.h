/* Which codes a subtree gets when its top gets another. */
#pragma once

#include "common/model/codes/code_text.h"

typedef struct {
    grade_code from, to;
    size_t parent; /* its place in the list; the top has none */
} code_move;

/* `moves` is a whole subtree in order of depth and then code, and the first one's `to` is given.
 * Siblings keep their own parts if all of them fit their new level, and are else numbered afresh.
 */
bool code_move_plan(const rule *grades, code_move *moves, size_t count, fault *why);
