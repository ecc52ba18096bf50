/* --void-unused and --restore. A wrong file must do no lasting harm, so all is counted before
 * anything changes. */
#include "console/reconcile/reconciliation.h"

#include <stdio.h>
#include <stdlib.h>

#include "console/base/confirm.h"

/* As many as a few rolled-back transactions leave. */
enum { VOIDS_UNASKED = 10 };

/* So that sums of mistyped numbers cannot overflow. */
#define COUNT_CAP (INT64_MAX / 2)

static bool wants(const reconciliation *self, const char *option) {
    return get_flag(self->call->options, option);
}

/* Whether the list leaves no doubt that it covers them. */
static bool are_plainly_unused(reconciliation *self) {
    if (self->is_doubtful || json_array_size(self->unused) > VOIDS_UNASKED)
        return false;

    const json_t *finding;
    size_t index;
    json_array_foreach (self->unused, index, finding) {
        if (!list_surrounds(self, get_text(finding, "value", ""), get_text(finding, "scope", "")))
            return false;
    }

    return true;
}

static void tell_voids_by_scope(const reconciliation *self) {
    json_auto_t *counts = json_object();
    const json_t *finding;
    size_t index;
    json_array_foreach (self->unused, index, finding) {
        const char *scope = get_text(finding, "scope", self->type);
        json_object_set_new(counts, scope, json_integer(get_number(counts, scope, 0) + 1));
    }

    const char *scope;
    const json_t *count;
    json_object_foreach (counts, scope, count) {
        complain("would void %lld of %s", json_integer_value(count), scope);
    }
}

static int64_t count_doubtful_voids(reconciliation *self) {
    if (!wants(self, "void_unused") || are_plainly_unused(self))
        return 0;

    tell_voids_by_scope(self);
    return (int64_t)json_array_size(self->unused);
}

static json_t *restore_number(const reconciliation *self, const listed_number *listed,
                              bool confirmed, bool dry_run) {
    json_t *request = json_pack("{ss ss so* ss* sb}", "op", "serial.restore", "key", listed->key,
                                "date", calendar_json(listed->days[self->order]), "confirm",
                                confirmed ? listed->value : NULL, "dry_run", dry_run);

    return ask_about_number(self, request, listed->value, listed->scope, PKSEED_OK);
}

static const listed_number *lost_at(const reconciliation *self, guint place) {
    const lost_number *lost = self->lost->pdata[place];
    return lost->listed;
}

static int by_counter_and_number(const void *left, const void *right) {
    const listed_number *a = (*(lost_number *const *)left)->listed;
    const listed_number *b = (*(lost_number *const *)right)->listed;
    if (a->counter != b->counter)
        return (uintptr_t)a->counter < (uintptr_t)b->counter ? -1 : 1;

    return (a->number > b->number) - (a->number < b->number);
}

/* For one counter's lost numbers, from `first` up to `end`. Only the store knows where the counter
 * stands. */
static int64_t count_left_missing(const reconciliation *self, guint first, guint end) {
    const listed_number *highest = lost_at(self, end - 1);
    if (!highest->counter || !*highest->key)
        return 0;

    json_auto_t *trial = restore_number(self, highest, true, true);
    int64_t missing = get_number(trial, "passed_over", 0);
    int64_t counter_at = highest->number - 1 - missing;
    for (guint i = first; i < end - 1; i++) {
        if (lost_at(self, i)->number > counter_at)
            missing--;
    }

    if (missing > 0)
        complain("%s:%zu: restoring %s would leave %s missing for good", highest->path,
                 highest->line, highest->value, text_counted(missing, "number").text);
    return missing;
}

static int64_t count_all_left_missing(reconciliation *self) {
    if (!wants(self, "restore"))
        return 0;

    g_ptr_array_sort(self->lost, by_counter_and_number);
    int64_t missing = 0;
    guint first = 0;

    for (guint end = 1; end <= self->lost->len; end++) {
        if (end < self->lost->len && lost_at(self, end)->counter == lost_at(self, first)->counter)
            continue;

        int64_t more = count_left_missing(self, first, end);
        missing += MIN(more, COUNT_CAP - missing);
        first = end;
    }

    return missing;
}

static void void_unused(const reconciliation *self) {
    json_t *finding;
    size_t index;
    json_array_foreach (self->unused, index, finding) {
        json_t *request =
            json_pack("{ss ss}", "op", "serial.void", "reason", "never stored by the application");
        json_auto_t *reply = ask_about_number(self, request, get_text(finding, "value", ""),
                                              get_text(finding, "scope", ""), PKSEED_OK);
        if (reply)
            json_object_set_new(finding, "done", json_string("voided"));
    }
}

static void restore_lost(const reconciliation *self, bool confirmed) {
    for (guint i = 0; i < self->lost->len; i++) {
        const lost_number *lost = self->lost->pdata[i];
        json_auto_t *reply = restore_number(self, lost->listed, confirmed, false);
        if (reply)
            json_object_set_new(lost->finding, "done", json_string("restored"));
    }
}

static void mark_planned(const reconciliation *self) {
    for (size_t i = 0; wants(self, "void_unused") && i < json_array_size(self->unused); i++)
        json_object_set_new(json_array_get(self->unused, i), "would", json_string("void"));

    for (guint i = 0; wants(self, "restore") && i < self->lost->len; i++) {
        const lost_number *lost = self->lost->pdata[i];
        json_object_set_new(lost->finding, "would", json_string("restore"));
    }
}

static bool is_confirmed(const reconciliation *self, int64_t count) {
    if (json_object_get(self->call->options, "confirm"))
        return get_number(self->call->options, "confirm", 0) == count;
    if (wants(self, "dry_run") || !confirm_can_ask(self->call))
        return false;

    char word[24];
    snprintf(word, sizeof word, "%jd", count);
    return confirm_by_typing(word);
}

void apply_remedies(reconciliation *self, int64_t *needed) {
    int64_t left_missing = count_all_left_missing(self);
    int64_t count = count_doubtful_voids(self) + left_missing;

    *needed = 0;
    if (count > 0 && !is_confirmed(self, count))
        *needed = count;

    if (*needed > 0 || wants(self, "dry_run")) {
        mark_planned(self);
        return;
    }

    if (wants(self, "restore"))
        restore_lost(self, left_missing > 0);
    if (wants(self, "void_unused"))
        void_unused(self);
}

bool remedies_would_restore(const reconciliation *self, listed_counter *counter, int64_t number) {
    if (!counter || self->lost->len == 0 || !wants(self, "restore") || !wants(self, "dry_run"))
        return false;

    const listed_number listed = {.counter = counter, .number = number};
    const lost_number lost = {.listed = &listed};
    const lost_number *wanted = &lost;
    return bsearch(&wanted, self->lost->pdata, self->lost->len, sizeof(gpointer),
                   by_counter_and_number);
}
