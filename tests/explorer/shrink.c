/* Makes a failing script shorter and plainer, for as long as it fails in the same way. */
#include "tests/explorer/script.h"

#include <string.h>

typedef struct {
    script *best;
    verdict found;
} shrinking;

/* With `count` lines from `first` on replaced by one line, or by none if that is NULL. */
static bool try_change(shrinking *self, guint first, guint count, const char *line) {
    script *changed = script_new();
    for (guint i = 0; i < self->best->len; i++) {
        if (i == first && line)
            g_ptr_array_add(changed, g_strdup(line));
        if (i < first || i >= first + count)
            g_ptr_array_add(changed, g_strdup(self->best->pdata[i]));
    }

    script_run(changed);
    if (!text_equal(history_verdict.kind, self->found.kind)) {
        g_ptr_array_unref(changed);
        return false;
    }

    g_ptr_array_unref(self->best);
    self->best = changed;
    self->found = history_verdict;
    return true;
}

static bool drop_lines(shrinking *self, guint count) {
    bool dropped = false;
    for (guint first = 0; first < self->best->len;) {
        if (try_change(self, first, count, NULL))
            dropped = true;
        else
            first += count;
    }
    return dropped;
}

static bool try_without_field(shrinking *self, guint place, const char *field) {
    const char *line = self->best->pdata[place];
    const char *start = strchr(line, '{');
    json_auto_t *request = json_loads(start, JSON_DISABLE_EOF_CHECK, NULL);
    json_object_del(request, field);

    char *text = json_dumps(request, JSON_COMPACT | JSON_ENSURE_ASCII);
    g_autofree char *plainer =
        g_strdup_printf("%.*s%s%s", (int)(start - line), line, text, strrchr(line, '}') + 1);
    free(text);

    return try_change(self, place, 1, plainer);
}

static bool simplify_request(shrinking *self, guint place) {
    const char *line = self->best->pdata[place];
    if (!text_starts(line, "ask ") && !text_starts(line, "plain ") &&
        !text_starts(line, "unkeyed "))
        return false;

    json_auto_t *request = json_loads(strchr(line, '{'), JSON_DISABLE_EOF_CHECK, NULL);
    g_autofree char *waiting = g_strndup(line, (gsize)(strrchr(line, '}') + 1 - line));
    bool simplified = g_str_has_suffix(line, "&") && try_change(self, place, 1, waiting);

    const char *field;
    const json_t *ignored;
    json_object_foreach (request, field, ignored) {
        if (!text_equal(field, "op") && !text_equal(field, "type"))
            simplified |= try_without_field(self, place, field);
    }
    return simplified;
}

script *script_shrink(script *failing) {
    shrinking self = {failing, history_verdict};
    for (guint count = failing->len / 2; count > 1; count /= 2)
        drop_lines(&self, count);

    for (bool changed = true; changed;) {
        changed = drop_lines(&self, 1);
        for (guint i = 0; i < self.best->len; i++)
            changed |= simplify_request(&self, i);
    }

    history_verdict = self.found;
    return self.best;
}
