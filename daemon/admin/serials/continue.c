/* serial.continue and serial.import: going on after numbers that were issued elsewhere. */
#include "daemon/admin/admin.h"

#include "daemon/admin/series/series.h"
#include "daemon/generators/serial/serial.h"

#include <glib.h>

/* What this daemon has cached is returned first, so that the type can go on without a gap. */
bool check_continue(const issuer *issuer, task *task) {
    const request_names *names = &task->request->names;
    if (!serial_name_is_free(issuer->catalog, names->type, &task->why))
        return false;

    const char *value = task->args->serial.value;
    if (!value || names->scope.text) {
        series_give_up_caches(issuer, task, names->type, names->scope);
        return true;
    }

    const definition *known = catalog_find(issuer->catalog, KIND_SERIAL, names->type);
    const serial_type *type = &plain_serial;
    if (known && !known->unreadable)
        type = &known->as.serial;

    value_reading reading;
    char key[NAME_SIZE];
    if (numbering_read(&type->scheme, &type->key, value, NULL, &reading)) {
        name printed = name_cache_guess(issuer->catalog->names, NAME_SCOPE, reading.scope, key);
        series_give_up_caches(issuer, task, names->type, printed);
    }
    return true;
}

/* The counters to move, each with the highest number given for it as its target. */
typedef struct {
    const series *series;
    row_set **sets;
    size_t count;
    int moved;
} continuation;

static bool gather_counters(task *task, continuation *all, const series_value *values,
                            size_t count) {
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    all->sets = store_allocate(task->store, count * sizeof(row_set *));

    for (const series_value *each = values; each < values + count; each++) {
        row_set *set = series_counter(task, each->series, each->reading.period, each->scope);
        if (!set)
            return false;

        const char *key = store_kept_key(task->store, set->spec.row);
        if (!g_hash_table_contains(by_key, key)) {
            g_hash_table_insert(by_key, (char *)key, set);
            all->sets[all->count++] = set;
        }

        row_set *first = g_hash_table_lookup(by_key, key);
        first->target = MAX(first->target, each->reading.number);
    }
    return true;
}

/* A number below the type's `start` gets a row too, since that can be lowered. A cached counter
 * that is past its target is still raised to it, since any daemon may hold lower numbers. */
static bool move_counters(task *task, continuation *all) {
    if (!gate_lock(&task->gate, all->sets, all->count))
        return false;

    for (size_t i = 0; i < all->count; i++) {
        const row_set *set = all->sets[i];
        if (!set->pruned && set->target > rows_base(set))
            all->moved++;
    }

    return gate_raise(&task->gate, all->sets, all->count);
}

static bool go_on_after(task *task, series_value *values, size_t count, continuation *all) {
    if (!task_begin(task))
        return false;

    *all = (continuation){.series = series_load(task, SERIES_ANY)};
    if (!all->series)
        return false;
    if (all->series->type.scheme.scrambled)
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%.200s' is scrambled, so its numbers have no order to go on in: give it a "
                    "format that the earlier values do not fit",
                    all->series->named.type.text);

    if (!series_read(task, all->series, values, count))
        return false;
    if (!gather_counters(task, all, values, count))
        return false;

    return move_counters(task, all);
}

static json_t *value_state(int64_t value) {
    return json_pack("{sI}", "value", (json_int_t)value);
}

json_t *continue_serial(task *task) {
    series_value last = {task->args->serial.value, .given_scope = task->args->scope.given};
    continuation all;
    if (!go_on_after(task, &last, 1, &all))
        return NULL;

    const row_set *set = all.sets[0];
    const char *subject = set->moving ? set->spec.row : NULL;
    task_commit(task, subject, value_state(set->value), value_state(set->target));

    int64_t base = MAX(set->target, set->spec.floor - 1);
    char printed[PKSEED_VALUE_SIZE];
    const char *next = NULL;
    if (base < set->ceiling && !set->pruned) {
        shape_print(&last.reading.printed, base + 1, printed);
        next = printed;
    }

    return json_pack("{so sI sI so sb sb}", "counter", text_json(set->spec.row), "was",
                     (json_int_t)set->value, "value", (json_int_t)set->target, "next",
                     text_json(next), "changed", all.moved > 0, "dry_run", task->args->dry_run);
}

json_t *import_serials(task *task) {
    const json_t *rows = task->args->serial.rows;
    size_t count = json_array_size(rows);

    series_value *values = store_allocate(task->store, count * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i].value = get_text(json_array_get(rows, i), "last", "");
        values[i].given_scope = get_text(json_array_get(rows, i), "scope", NULL);
    }

    continuation all;
    if (!go_on_after(task, values, count, &all))
        return NULL;

    const char *subject = all.moved ? all.series->named.type.text : NULL;
    task_commit(task, subject, NULL, json_pack("{si}", "continued", all.moved));

    const serial_type *type = &all.series->type;
    return json_pack("{si si so sb}", "counters", (int)all.count, "continued", all.moved,
                     "definition", serial_type_to_json(type), "varies",
                     type->has_series || type->is_dated);
}
