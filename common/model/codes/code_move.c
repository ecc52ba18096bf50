#include "common/model/codes/code_move.h"

#include <string.h>

/* Gives the code its own last part under its parent's new code. False if that does not fit. */
static bool keep_part(const rule *grades, const code_move *parent, code_move *move) {
    const char *part = move->from.plain + strlen(parent->from.plain);
    int width = grades->width[parent->to.depth];

    int64_t number;
    if (!text_number(part, &number)) {
        /* Letters cannot be padded, so they fit only a level of their own width. */
        move->to = code_child(grades, &parent->to, 0);
        text_copy(move->to.plain + strlen(parent->to.plain), (size_t)width + 1, part);
        return strlen(part) == (size_t)width;
    }

    move->to = code_child(grades, &parent->to, number);
    if (number > largest_of_width(width))
        return false;

    /* A number that a counter gave must be one that its new counter could give. */
    bool was_counted = code_number(grades, &move->from) != 0;
    return !was_counted || code_number(grades, &move->to) != 0;
}

static bool plan_siblings(const rule *grades, const code_move *parent, code_move *siblings,
                          size_t count, fault *why) {
    char printed[PKSEED_VALUE_SIZE];
    code_print(grades, &parent->from, printed);

    int level = parent->to.depth;
    if (level == grades->levels)
        return fail(why, PKSEED_LAST_LEVEL,
                    "it does not fit there: '%s' would be at the last level, and it has children",
                    printed);

    bool all_kept = true;
    for (size_t i = 0; i < count; i++)
        if (!keep_part(grades, parent, &siblings[i]))
            all_kept = false;
    if (all_kept)
        return true;

    int64_t room = grades->max[level] - grades->start[level] + 1;
    if ((int64_t)count > room)
        return fail(why, PKSEED_EXHAUSTED,
                    "it does not fit there: '%s' has %zu children, and level %d has room for %jd",
                    printed, count, level + 1, room);

    for (size_t i = 0; i < count; i++)
        siblings[i].to = code_child(grades, &parent->to, grades->start[level] + (int64_t)i);

    return true;
}

static bool is_child_of(const code_move *child, const code_move *parent) {
    return child->from.depth == parent->from.depth + 1 &&
           code_is_within(&child->from, &parent->from);
}

/* In the list's order siblings stand together, and their groups follow the order of their parents.
 */
bool code_move_plan(const rule *grades, code_move *moves, size_t count, fault *why) {
    size_t parent = 0;
    size_t first = 1;

    while (first < count) {
        while (!is_child_of(&moves[first], &moves[parent]))
            parent++;

        size_t end = first;
        while (end < count && is_child_of(&moves[end], &moves[parent])) {
            moves[end].parent = parent;
            end++;
        }

        if (!plan_siblings(grades, &moves[parent], moves + first, end - first, why))
            return false;

        first = end;
    }

    return true;
}
