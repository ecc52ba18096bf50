#include "common/model/code_move.h"

#include <string.h>

/* False if it cannot keep its part. */
static bool keep_part(const rule *grades, const code_move *parent, code_move *move) {
    const char *part = move->from.plain + strlen(parent->from.plain);
    int level = parent->to.depth;
    int64_t number;
    if (!text_number(part, &number)) {
        move->to = code_child(grades, &parent->to, 0);
        text_copy(move->to.plain + strlen(parent->to.plain), (size_t)grades->width[level] + 1,
                  part);
        return strlen(part) == (size_t)grades->width[level];
    }

    move->to = code_child(grades, &parent->to, number);
    return number <= largest_of_width(grades->width[level]) &&
           (code_number(grades, &move->to) || !code_number(grades, &move->from));
}

static bool plan_siblings(const rule *grades, const code_move *parent, code_move *siblings,
                          size_t count, fault *why) {
    char printed[PKSEED_VALUE_SIZE];
    int level = parent->to.depth;
    code_print(grades, &parent->from, printed);
    if (level == grades->levels)
        return fail(why, PKSEED_LAST_LEVEL,
                    "it does not fit there: '%s' would be at the last level, and it has children",
                    printed);

    bool kept = true;
    for (size_t i = 0; i < count; i++)
        kept &= keep_part(grades, parent, &siblings[i]);

    int64_t room = grades->max[level] - grades->start[level] + 1;
    if (!kept && (int64_t)count > room)
        return fail(why, PKSEED_EXHAUSTED,
                    "it does not fit there: '%s' has %zu children, and level %d has room for %jd",
                    printed, count, level + 1, room);

    for (size_t i = 0; !kept && i < count; i++)
        siblings[i].to = code_child(grades, &parent->to, grades->start[level] + (int64_t)i);
    return true;
}

bool code_move_plan(const rule *grades, code_move *moves, size_t count, fault *why) {
    for (size_t first = 1, end = 1, parent = 0; first < count; first = end) {
        while (moves[parent].from.depth != moves[first].from.depth - 1 ||
               !code_is_within(&moves[first].from, &moves[parent].from))
            parent++;
        for (; end < count && moves[end].from.depth == moves[first].from.depth &&
               code_is_within(&moves[end].from, &moves[parent].from);
             end++)
            moves[end].parent = parent;

        if (!plan_siblings(grades, &moves[parent], moves + first, end - first, why))
            return false;
    }
    return true;
}
