/* serial.void and serial.unvoid: whether gapless numbers stand on a document. */
#include "daemon/admin/admin.h"

#include "daemon/admin/serials/missing.h"

/* The numbers that a request names: one value, a run of them, or all of a key's. */
typedef struct {
    const series *series;
    series_number found; /* the first */
    correction numbers;
    char value[PKSEED_VALUE_SIZE];
    char to[PKSEED_VALUE_SIZE]; /* empty for one number */
} selection;

static bool select_key(task *task, selection *chosen) {
    if (!series_find_key(task, chosen->series, &chosen->found))
        return false;

    const ledger_entry *entry = chosen->found.entry;
    chosen->numbers.run = (number_run){entry->counter, entry->first, entry->last};

    entry_print(chosen->series, entry, entry->first, chosen->value);
    if (entry->last > entry->first)
        entry_print(chosen->series, entry, entry->last, chosen->to);
    return true;
}

static bool extend_run(task *task, selection *chosen) {
    const char *to = task->args->serial.to;
    series_number end;
    if (!series_find(task, chosen->series, to, &end))
        return false;

    number_run *run = &chosen->numbers.run;
    run->last = end.read.reading.number;
    if (!text_equal(rows_key(end.counter), run->counter) || run->last < run->first)
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "'to' must come after 'value', in the same period and scope");
    if (run->last - run->first >= COUNT_MAX)
        return fail(&task->why, PKSEED_BAD_REQUEST, "a run has at most %d numbers", COUNT_MAX);

    text_copy(chosen->to, sizeof chosen->to, to);
    return true;
}

static bool select_values(task *task, selection *chosen) {
    const serial_arguments *args = &task->args->serial;
    if (!series_find(task, chosen->series, args->value, &chosen->found))
        return false;

    int64_t number = chosen->found.read.reading.number;
    chosen->numbers.run = (number_run){rows_key(chosen->found.counter), number, number};
    text_copy(chosen->value, sizeof chosen->value, args->value);

    return !args->to || extend_run(task, chosen);
}

static bool begin_and_select(task *task, selection *chosen) {
    const serial_arguments *args = &task->args->serial;
    if (args->key && (args->value || args->to))
        return fail(&task->why, PKSEED_BAD_REQUEST, "give 'value' or 'key', and not both");
    if (!task_begin(task))
        return false;

    const series *series = series_load(task, SERIES_GAPLESS);
    if (!series || !series_check_scope(task, series))
        return false;

    *chosen = (selection){.series = series};
    bool selected = args->key ? select_key(task, chosen) : select_values(task, chosen);
    if (!selected)
        return false;

    chosen->numbers.type = series->named.type;
    chosen->numbers.scope = chosen->found.read.scope;
    chosen->numbers.definition = chosen->found.counter->spec.serial;
    chosen->numbers.counter = chosen->found.counter;
    return true;
}

static json_t *commit_and_reply(task *task, const selection *chosen, const char *was,
                                const char *state, int64_t changed) {
    const char *reason = task->args->serial.reason;
    const char *to = *chosen->to ? chosen->to : NULL;

    json_t *after =
        json_pack("{ss ss ss ss* ss*}", "state", state, "reason", reason, "type",
                  chosen->series->named.type.text, "scope", task->args->scope.given, "to", to);
    task_commit(task, changed > 0 ? chosen->value : NULL, json_pack("{ss}", "state", was), after);

    return json_pack("{ss ss* ss ss sI}", "value", chosen->value, "to", to, "state", state,
                     "reason", reason, "count", (json_int_t)changed);
}

json_t *void_numbers(task *task) {
    selection chosen;
    if (!begin_and_select(task, &chosen))
        return NULL;

    const char *reason = task->args->serial.reason;
    const number_run *run = &chosen.numbers.run;
    const char *earlier = voids_reason(task->store, run->counter, run->first);
    if (earlier && run->first == run->last && !text_equal(earlier, reason))
        return task_refuse(task, PKSEED_CONFLICT, "'%s' is already void: %.300s", chosen.value,
                           earlier);

    int64_t changed;
    const ledger_entry *blank =
        series_new_entry(task, chosen.series, run->counter, &chosen.found.read);
    if (!gate_void(&task->gate, &chosen.numbers, blank, reason, task_who(task), &changed))
        return NULL;

    json_t *reply = commit_and_reply(task, &chosen, "issued", "void", changed);
    missing_review(task, chosen.series, chosen.numbers.scope, chosen.found.counter, run->last);
    return reply;
}

json_t *unvoid_numbers(task *task) {
    selection chosen;
    if (!begin_and_select(task, &chosen))
        return NULL;
    if (!chosen.found.entry)
        return task_refuse(task, PKSEED_CONFLICT, "'%s' is missing, and not void", chosen.value);

    int64_t changed;
    if (!gate_unvoid(&task->gate, &chosen.numbers, &changed))
        return NULL;

    return commit_and_reply(task, &chosen, "void", "issued", changed);
}
