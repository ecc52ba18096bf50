/* Finding where the list and the ledger differ. Nothing is changed here. */
#include "console/reconcile/reconciliation.h"

#include <string.h>

#include "console/commands/audit_reader.h"

static void note_difference(reconciliation *self, const char *problem, const listed_number *listed,
                            const char *in_ledger) {
    SCOPED_BUFFER remark = {0};
    buffer_printf(&remark, "the ledger has %s", in_ledger);
    finding_add_at(self, problem, listed, remark.data);
    self->is_doubtful = true;
}

/* `row` is an audit's, or a lookup's. */
static void compare_number(reconciliation *self, listed_number *listed, const json_t *row) {
    listed->in_ledger = true;
    if (text_equal(get_text(row, "state", ""), "void"))
        finding_add_at(self, "stored though void", listed, NULL);

    const char *key = get_text(row, "key", NULL);
    if (key && self->file.sheet.columns[SERIAL_KEY] && !text_equal(key, listed->key))
        note_difference(self, "stored with another key", listed, key);

    const char *dated = get_text(row, "date", NULL);
    int day = listed->days[self->order];
    if (!dated || !self->file.sheet.columns[SERIAL_DATE])
        return;

    char stored[DAY_SIZE] = "";
    if (day != NO_DAY)
        calendar_print(day, stored);
    if (!text_equal(dated, stored))
        note_difference(self, "stored with another date", listed, dated);
}

static void note_unused(reconciliation *self, const json_t *row) {
    const char *issued_at = get_text(row, "issued_at", "");
    SCOPED_BUFFER detail = {0};
    buffer_printf(&detail, "key %s, at %s", get_text(row, "key", ""), issued_at);

    /* A restored number has stood on a document, and has no time. */
    bool is_settled = strcmp(issued_at, self->settled_before) < 0;
    if (!is_settled && g_ascii_isdigit(*issued_at))
        buffer_add_text(&detail, ", too recent to void");

    json_t *finding = finding_add(self, "issued and never stored", get_text(row, "value", ""),
                                  get_text(row, "scope", ""), detail.data);
    if (is_settled)
        json_array_append(self->unused, finding);
}

static int compare_ledger_row(void *context, json_t *row, bool within_dates) {
    reconciliation *self = context;
    const char *value = get_text(row, "value", NULL);
    const char *scope = get_text(row, "scope", "");
    const char *state = get_text(row, "state", "");
    if (!value)
        return EXIT_DONE;

    if (text_equal(state, "doubled"))
        finding_add(self, "issued twice", value, scope, get_text(row, "other_key", ""));

    listed_number *listed = list_find(self, value, scope);
    if (listed)
        compare_number(self, listed, row);
    else if (within_dates && text_equal(state, "issued"))
        note_unused(self, row);

    return EXIT_DONE;
}

static bool is_before_ledger(const listed_number *listed) {
    if (!listed->counter)
        return false;

    return listed->number < listed->counter->floor ||
           listed->number <= listed->counter->last_earlier;
}

/* It may be of other dates, or newer than the audit. */
static void look_beyond_audit(reconciliation *self, listed_number *listed) {
    json_auto_t *found = ask_about_number(self, json_pack("{ss}", "op", "serial.lookup"),
                                          listed->value, listed->scope, PKSEED_NOT_FOUND);
    const char *state = get_text(found, "state", "missing");
    if (text_equal(state, "erased")) {
        self->erased++;
        return;
    }

    if (text_equal(state, "skipped")) {
        finding_add_at(self, "stored though skipped", listed, NULL);
        self->is_doubtful = true;
        return;
    }

    if (!text_equal(state, "missing")) {
        compare_number(self, listed, found);
        return;
    }

    lost_number lost = {listed, finding_add_at(self, "stored and never issued", listed, NULL)};
    g_ptr_array_add(self->lost, g_memdup2(&lost, sizeof lost));
    self->is_doubtful = true;
}

int compare_with_ledger(reconciliation *self, const json_t *request, const json_t *summary) {
    int status = audit_visit(self->call, request, summary, compare_ledger_row, self);
    if (status != EXIT_DONE)
        return status;

    for (guint i = 0; i < self->listed->len; i++) {
        listed_number *listed = self->listed->pdata[i];
        if (!listed->in_ledger && !is_before_ledger(listed))
            look_beyond_audit(self, listed);
    }

    if (self->erased > 0)
        complain("numbers of erased scopes are not compared: the list has %zu", self->erased);

    return self->scopes.status;
}

/* Missing numbers that follow each other are one finding. */
typedef struct {
    reconciliation *all;
    json_t *finding;
    char counter[NAME_SIZE];
    int64_t first;
    int64_t last;
} missing_run;

static int note_if_missing(void *context, json_t *row, bool within_dates) {
    missing_run *run = context;
    if (!within_dates || !text_equal(get_text(row, "state", ""), "missing"))
        return EXIT_DONE;

    const char *counter = get_text(row, "counter", "");
    int64_t number = get_number(row, "number", 0);
    listed_counter *listed = list_find_counter(run->all, counter, get_text(row, "scope", ""));
    if (remedies_would_restore(run->all, listed, number))
        return EXIT_DONE;

    if (number != run->last + 1 || !text_equal(counter, run->counter)) {
        run->finding = finding_add(run->all, "missing", "", get_text(row, "scope", ""), "");
        run->first = number;
        text_copy(run->counter, sizeof run->counter, counter);
    }

    run->last = number;
    json_t *detail;
    if (run->last == run->first)
        detail = json_sprintf("number %jd of %s: restore or void it", number, counter);
    else
        detail = json_sprintf("%jd numbers of %s, from number %jd: restore or void them",
                              run->last - run->first + 1, counter, run->first);
    json_object_set_new(run->finding, "detail", detail);
    return EXIT_DONE;
}

int find_missing_numbers(reconciliation *self, const json_t *request, const json_t *summary) {
    if (get_number(summary, "missing", 0) == 0)
        return EXIT_DONE;

    missing_run run = {.all = self};
    return audit_visit(self->call, request, summary, note_if_missing, &run);
}
