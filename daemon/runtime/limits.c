#include "daemon/runtime/limits.h"

#include "common/base/text.h"

#include <assert.h>

enum { PEAK_SHOWN_MS = 60000 };

limit *limits_add(limit_table *limits, const char *name, int64_t most) {
    limit *found = limits->all;
    while (found < limits->all + limits->count && !text_equal(found->name, name))
        found++;

    assert(found < limits->all + LIMITS_MAX);
    limits->count = MAX(limits->count, (int)(found - limits->all) + 1);
    found->name = name;
    found->most = most;
    return found;
}

void limit_note_peak(limit *limit, int64_t used, int64_t now_ms) {
    if (used < limit->used && now_ms < limit->until_ms)
        return;
    limit->used = used;
    limit->until_ms = now_ms + PEAK_SHOWN_MS;
}

/* A limit of nothing is a way to turn something off, and no cause for alarm. */
double limit_share(const limit *limit) {
    return limit->most > 0 ? (double)limit->used / (double)limit->most : 0;
}

const limit *limits_closest(const limit_table *limits) {
    const limit *closest = NULL;
    for (const limit *each = limits->all; each < limits->all + limits->count; each++)
        if (!closest || limit_share(each) > limit_share(closest))
            closest = each;
    return closest;
}
