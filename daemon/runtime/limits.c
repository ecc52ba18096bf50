#include "daemon/runtime/limits.h"

#include "common/base/text.h"

#include <assert.h>

enum { PEAK_SHOWN_MS = 60000 };

static limit *find_or_add(limit_table *limits, const char *name) {
    for (int i = 0; i < limits->count; i++)
        if (text_equal(limits->all[i].name, name))
            return &limits->all[i];

    assert(limits->count < LIMITS_MAX);
    limit *added = &limits->all[limits->count];
    added->name = name;
    limits->count++;

    return added;
}

limit *limits_add(limit_table *limits, const char *name, int64_t most) {
    limit *found = find_or_add(limits, name);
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
    if (limit->most <= 0)
        return 0;

    return (double)limit->used / (double)limit->most;
}

const limit *limits_closest(const limit_table *limits) {
    const limit *closest = NULL;
    for (const limit *each = limits->all; each < limits->all + limits->count; each++)
        if (!closest || limit_share(each) > limit_share(closest))
            closest = each;

    return closest;
}
