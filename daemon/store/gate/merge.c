/* The gate's part for an export's records. */
#include "daemon/store/gate/gate.h"

#include "daemon/store/gate/writes/writes.h"

#include <assert.h>
#include <glib.h>

static size_t read_gapless_entries(store *store, const json_t *rows, ledger_entry ***entries) {
    *entries = store_allocate(store, json_array_size(rows) * sizeof(ledger_entry *));
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (json_is_integer(json_object_get(row, "expires_ms")))
            continue;

        ledger_entry *entry = store_allocate(store, sizeof *entry);
        *entry = (ledger_entry){.key = get_text(row, "request_key", ""),
                                .counter = get_text(row, "counter", ""),
                                .first = get_number(row, "first_number", 0),
                                .last = get_number(row, "last_number", 0)};
        (*entries)[count++] = entry;
    }
    return count;
}

/* The entries' counters by their keys, each with its highest number as its target. */
static GHashTable *list_counters(store *store, ledger_entry **entries, size_t count,
                                 row_set **sets) {
    GHashTable *by_key = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++) {
        row_set *set = g_hash_table_lookup(by_key, entries[i]->counter);
        if (!set) {
            set = sets[g_hash_table_size(by_key)];
            set->spec = (counter_spec){KIND_SERIAL, store_keep(store, entries[i]->counter),
                                       .floor = 1, .ceiling = INT64_MAX};
            g_hash_table_insert(by_key, (char *)set->spec.row, set);
        }
        set->target = MAX(set->target, entries[i]->last);
    }
    return by_key;
}

/* Only a counter that is in use here can have a number under another key. */
static bool check_overlaps(gate *gate, ledger_entry **entries, size_t count, GHashTable *counters) {
    size_t suspects = 0;
    for (size_t i = 0; i < count; i++) {
        const row_set *set = g_hash_table_lookup(counters, entries[i]->counter);
        if (set->value > 0 || set->pruned)
            entries[suspects++] = entries[i];
    }

    const ledger_entry **found = store_allocate(gate->store, suspects * sizeof(ledger_entry *));
    ledger_find_overlaps(gate->store, entries, suspects, found);

    for (size_t i = 0; i < suspects; i++) {
        if (found[i])
            return fail(gate->why, PKSEED_CONFLICT,
                        "the gapless series '%.200s' is in use in both stores: its number %jd has "
                        "the key '%.130s' here, and '%.130s' in the export",
                        entries[i]->counter, MAX(entries[i]->first, found[i]->first), found[i]->key,
                        entries[i]->key);
    }
    return true;
}

/* An export is read table by table, so its ledger can be ahead of its counters. These sets name no
 * definition, since a gapless counter may move here: its numbers come with their entries. */
static bool admit_entries(gate *gate, const json_t *rows, bool tried) {
    ledger_entry **entries;
    size_t count = read_gapless_entries(gate->store, rows, &entries);
    row_set **sets = rows_new_sets(gate->store, count);
    g_autoptr(GHashTable) counters = list_counters(gate->store, entries, count, sets);

    size_t counter_count = g_hash_table_size(counters);
    if (!gate_lock(gate, sets, counter_count))
        return false;
    if (!tried && !check_overlaps(gate, entries, count, counters))
        return false;

    size_t behind = 0;
    for (size_t i = 0; i < counter_count; i++) {
        if (sets[i]->target > sets[i]->value)
            sets[behind++] = sets[i];
    }
    return gate_raise(gate, sets, behind);
}

/* Two stores may have different floors for one parent, and the higher holds. Returns the rest. */
static json_t *merge_floors(gate *gate, const json_t *rows) {
    reuse_floor *floors = store_allocate(gate->store, json_array_size(rows) * sizeof *floors);
    size_t count = 0;
    json_t *codes = json_array();

    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const char *row_name = get_text(row, "name", "");
        if (register_is_floor(row_name))
            floors[count++] =
                (reuse_floor){row_name, get_text(row, "code", ""), get_number(row, "number", 0)};
        else
            json_array_append(codes, row);
    }

    gate_raise_floors(gate, floors, count);
    return codes;
}

/* Most imports are into a new store, where no row needs looking up. */
static bool add_if_all_new(gate *gate, const table *table, const json_t *rows, bool tried) {
    if (gate->dry_run)
        return tables_is_empty(gate->store, table);
    if (!tried)
        return false;

    store_send(gate->store);
    return write_rows_if_new(gate->store, table, rows);
}

int gate_merge_rows(gate *gate, const table *table, const json_t *given, bool tried) {
    assert(gate->reason == REASON_IMPORT && gate->is_open);
    bool is_ledger = text_equal(table->name, "pk_ledger");
    bool is_register = text_equal(table->name, "pk_code");
    json_auto_t *rows = is_register ? merge_floors(gate, given) : json_incref((json_t *)given);

    if (add_if_all_new(gate, table, rows, tried)) {
        if (is_ledger && !gate->dry_run && !admit_entries(gate, rows, tried))
            return -1;
        return (int)json_array_size(rows);
    }

    json_auto_t *missing = tables_missing(gate->store, table, rows, gate->why);
    if (!missing)
        return -1;
    if (is_ledger && !admit_entries(gate, missing, tried))
        return -1;

    if (!gate->dry_run)
        write_rows(gate->store, table, missing);
    return (int)json_array_size(missing);
}

int gate_replace_rows(gate *gate, const table *table, const json_t *given) {
    assert(gate->reason == REASON_IMPORT && gate->is_open);
    assert(!text_equal(table->name, "pk_ledger"));

    bool is_register = text_equal(table->name, "pk_code");
    json_auto_t *rows = is_register ? merge_floors(gate, given) : json_incref((json_t *)given);
    if (!gate->dry_run)
        write_rows_over(gate->store, table, rows);
    return (int)json_array_size(rows);
}
