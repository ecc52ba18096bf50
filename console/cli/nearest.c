#include "console/cli/nearest.h"

#include <string.h>
#include <sys/param.h>

#include "console/base/spelling.h"

enum { LETTERS_COMPARED = 32 };

/* Letters added, dropped, changed or swapped: the optimal string alignment distance. */
static size_t edits_between(const char *a, const char *b) {
    size_t rows = strnlen(a, LETTERS_COMPARED);
    size_t columns = strnlen(b, LETTERS_COMPARED);

    /* From the first i letters of `a` to the first j of `b`. */
    size_t cost[LETTERS_COMPARED + 1][LETTERS_COMPARED + 1];

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }

            size_t added_or_dropped = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            size_t kept_or_changed = cost[i - 1][j - 1];
            if (spelling_of_letter(a[i - 1]) != spelling_of_letter(b[j - 1]))
                kept_or_changed++;
            cost[i][j] = MIN(added_or_dropped, kept_or_changed);

            bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            if (swapped)
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }

    return cost[rows][columns];
}

void nearest_offer(nearest_name *search, const char *name) {
    size_t distance = edits_between(search->typed, name);
    size_t allowed = (strlen(name) + 2) / 4; /* about one mistake in four letters */
    if (distance > allowed)
        return;

    if (!search->best || distance < search->distance) {
        search->best = name;
        search->distance = distance;
    }
}
