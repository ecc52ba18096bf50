#include "common/model/codes/code_move.h"

#include <glib.h>
#include <string.h>

/* Writes a part in a level of any width. False if it does not fit. */
static bool carry_part(const char *part, level_mask mask, char *new_part) {
    int64_t number;
    if (!mask.letters && text_number(part, &number)) {
        mask_write(mask, number, new_part);
        return number <= largest_of_width(mask.width);
    }

    /* Letters cannot be padded, so they fit only a level of their own width. */
    if (strlen(part) != (size_t)mask.width)
        return false;
    if (mask.letters && !mask_fits(mask, part))
        return false;

    for (int place = 0; place < mask.width; place++) {
        new_part[place] = part[place];
        if (mask.letters)
            new_part[place] = g_ascii_toupper(part[place]);
    }

    return true;
}

/* Gives the code its own last part under its parent's new code. False if that does not fit. */
static bool keep_part(const rule *grades, const code_move *parent, code_move *move) {
    move->to = code_child(grades, &parent->to, 1);

    const char *part = move->from.plain + strlen(parent->from.plain);
    char *new_part = move->to.plain + strlen(parent->to.plain);
    if (!carry_part(part, rule_mask(grades, parent->to.depth), new_part))
        return false;

    /* A number that a counter gave must be one that its new counter could give. */
    bool was_counted = code_is_counted(grades, &move->from);
    return !was_counted || code_is_counted(grades, &move->to);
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

    int64_t first = rule_first(grades, level);
    int64_t room = grades->max[level] - first + 1;
    if ((int64_t)count > room)
        return fail(why, PKSEED_EXHAUSTED,
                    "it does not fit there: '%s' has %zu children, and level %d has room for %jd",
                    printed, count, level + 1, room);

    for (size_t i = 0; i < count; i++)
        siblings[i].to = code_child(grades, &parent->to, first + (int64_t)i);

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
