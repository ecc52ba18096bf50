/* scope.erase. Its counters, codes and name stay, and it can never issue again. */
#include "daemon/admin/admin.h"

#include "daemon/admin/scopes/holdings.h"
#include "daemon/admin/scopes/states.h"
#include "daemon/store/records/held_rows.h"

/* The changes that are logged with a reason, a label or a key. */
static const operation_id telling[] = {OP_SERIAL_VOID,    OP_SERIAL_UNVOID, OP_SERIAL_SKIP,
                                       OP_SERIAL_RESTORE, OP_CODE_LABEL,    OP_CODE_CLAIM};

/* Each pair of a type and a spelling is looked up once. */
static bool is_spelling_of(task *task, const holding *held, const char *spelling, json_t *known) {
    char asked[NAME_SIZE];
    text_copy(asked, sizeof asked, spelling);
    if (get_flag(held->stored, "exact_scopes"))
        name_mark_exact(spelling, asked);

    if (!json_object_get(known, asked)) {
        name_question question = {NAME_SCOPE, .spelling = asked};
        names_look_up(task->store, &question, 1);

        const char *key = question.state == NAME_REFUSED ? "" : question.name.key;
        json_object_set_new_nocheck(known, asked, json_string_nocheck(key));
    }

    return text_equal(get_text(known, asked, ""), held->scope.key);
}

/* A request need not name a scope that its value prints. */
static bool is_value_of(task *task, const holding *held, const char *value) {
    const series *series = held->kind == KIND_SERIAL ? holding_series(task, held) : NULL;
    series_number found;
    if (!series || !series_find(task, series, value, &found))
        return false;

    return text_equal(found.read.scope.key, held->scope.key);
}

static bool is_about(task *task, const holding *held, const json_t *entry, json_t *known) {
    const json_t *after = json_object_get(entry, "after");
    const char *subject = get_text(entry, "subject", "");
    if (!text_equal(store_kept_key(task->store, get_text(after, "type", subject)), held->type.key))
        return false;

    const char *scope = get_text(after, "scope", NULL);
    if (scope)
        return is_spelling_of(task, held, scope, known);

    return is_value_of(task, held, subject);
}

static bool erase_entry(task *task, const holdings *all, const json_t *entry, json_t *known) {
    for (size_t i = 0; i < all->count; i++) {
        if (is_about(task, &all->held[i], entry, known)) {
            gate_erase_logged(&task->gate, entry);
            return true;
        }
    }

    return false;
}

static json_int_t erase_logged(task *task, const holdings *all, operation_id op) {
    json_auto_t *known = json_object();
    json_auto_t *last = NULL;
    json_int_t count = 0;

    for (;;) {
        json_auto_t *page = tenants_log_page(task->store, operations[op].name, last);
        size_t size = json_array_size(page);
        if (size == 0)
            return count;

        for (size_t i = 0; i < size; i++)
            count += erase_entry(task, all, json_array_get(page, i), known);

        json_decref(last);
        last = json_incref(json_array_get(page, size - 1));
    }
}

static json_int_t count_in(task *task, const holdings *all, const char *table, const char *column) {
    json_int_t count = 0;
    for (size_t i = 0; i < all->count; i++)
        count += held_rows_count(task->store, tables_find(table), column, &all->held[i]);
    return count;
}

json_t *erase_scope(task *task) {
    holdings all;
    if (!task_begin(task) || !holdings_load(task, HELD_IF_CLOSED, &all))
        return NULL;
    if (!scope_check_stopped(task, &all.named))
        return NULL;

    json_int_t keys = count_in(task, &all, "pk_ledger", "request_key");
    json_int_t reasons = count_in(task, &all, "pk_void", "reason");
    json_int_t labels = count_in(task, &all, "pk_code", "label");
    if (!task->args->dry_run &&
        !task_check_confirmed(task, PKSEED_BAD_REQUEST, task->args->scope.given,
                              "this deletes the scope's ledger entries (%lld), reasons (%lld) and "
                              "labels (%lld) for good, and it can never issue again",
                              keys, reasons, labels))
        return NULL;

    /* First, since a value's scope is found by the ledger. */
    json_int_t logged = 0;
    for (size_t i = 0; i < COUNT_OF(telling); i++)
        logged += erase_logged(task, &all, telling[i]);

    for (size_t i = 0; i < all.count; i++)
        gate_erase(&task->gate, &all.held[i]);

    const char *scope = all.named.names[0].text;
    bool changed = !get_flag(scope_state(task, &all.named), "erased");
    if (changed)
        scope_write_state(task, &all.named,
                          json_pack("{sb sb sn}", "retired", true, "erased", true, "arriving"));
    task_commit(task, changed ? scope : NULL, NULL, json_pack("{sb}", "erased", true));

    return json_pack("{so sI sI sI sI sb sb}", "scope", text_json(scope), "ledger", keys, "reasons",
                     reasons, "labels", labels, "logged", logged, "changed", changed, "dry_run",
                     task->args->dry_run);
}
