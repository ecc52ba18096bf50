/* The gate's part for what is recorded of a value: its key, its claim, its label. */
#include "daemon/store/gate/gate.h"

#include "daemon/store/gate/writes/writes.h"

#include <assert.h>
#include <sys/param.h>

/* False in a dry run, which needs none of these to be written. */
static bool writes(const gate *gate) {
    assert(gate->is_open);
    return !gate->dry_run;
}

bool gate_record(gate *gate, ledger_entry *entry) {
    const ledger_entry *rival = NULL;
    bool is_gapless = entry->expires_ms == 0;
    if (is_gapless)
        ledger_find_overlaps(gate->store, &entry, 1, &rival);
    if (rival)
        return fail(gate->why, PKSEED_CONFLICT, "the ledger already has the number %jd of '%.200s'",
                    MAX(entry->first, rival->first), entry->counter);

    if (writes(gate))
        write_entries(gate->store, &entry, 1);
    return true;
}

void gate_record_earlier(gate *gate, name type, const seed_row *rows, size_t count) {
    ledger_entry **entries = store_allocate(gate->store, count * sizeof(ledger_entry *));
    size_t used = 0;
    for (const seed_row *row = rows; row < rows + count; row++) {
        if (row->value > 0)
            entries[used++] =
                ledger_earlier_entry(gate->store, type, row->name, 1, row->value, gate->now_ms);
    }

    if (writes(gate))
        write_earlier_entries(gate->store, entries, used);
}

void gate_fill_latest(gate *gate, name type, const char *zone) {
    latest_day *days;
    size_t count = dates_latest_of_type(gate->store, type, zone, &days);

    for (size_t done = 0; done < count && writes(gate); done += ROWS_AT_ONCE) {
        write_latest_days(gate->store, days + done, MIN(count - done, ROWS_AT_ONCE));
        store_send(gate->store);
    }
}

void gate_fill_latest_of(gate *gate, const seed_row *rows, size_t count, const char *zone) {
    for (size_t i = 0; i < count && writes(gate); i++) {
        latest_day latest = {.counter = store_kept_key(gate->store, rows[i].name)};
        latest.day = dates_latest_of_counter(gate->store, latest.counter, zone);
        if (latest.day != NO_DAY)
            write_latest_days(gate->store, &latest, 1);
    }
}

bool gate_skip(gate *gate, row_set *set, const char *space, int64_t last, const char *reason) {
    int64_t first = rows_base(set) + 1;
    SCOPED_BUFFER key = {0};
    buffer_printf(&key, SKIPPED_KEY "%s %jd", rows_key(set), first);

    set->target = last;
    if (!gate_raise(gate, &set, 1))
        return false;

    ledger_entry entry = {
        space,        key.data,     reason,       rows_key(set), first,
        last,         .prefix = "", .suffix = "", .width = 1,    .issued_ms = gate->now_ms,
        .day = NO_DAY};
    return gate_record(gate, &entry);
}

/* Only the write tells which are new, so a dry run makes it too. */
bool gate_claim(gate *gate, const code_tree *tree, json_t *codes, int64_t *added) {
    assert(gate->is_open);
    *added = write_claims(gate->store, tree, codes);
    if (*added == 0 || !gate_policies[gate->reason].issues)
        return true;

    /* Nothing else bounds how many of these an application can make. */
    counter_spec spec = {KIND_RULE, tree->type.text, .defined = tree->defined};
    gate->created += *added;
    return policy_check_creation(gate->creation, &spec, gate->state.created + gate->created - 1,
                                 gate->why);
}

static void list_trees(gate *gate, const tree_record *codes, size_t count) {
    const char **trees = store_allocate(gate->store, count * sizeof *trees);
    for (size_t i = 0; i < count; i++)
        trees[i] = codes[i].tree->key;

    tenants_add_trees(gate->store, trees, count);
}

void gate_register(gate *gate, db_writing how, const tree_record *codes, size_t count) {
    if (!writes(gate))
        return;

    list_trees(gate, codes, count);
    write_codes(gate->store, how, codes, count);
}

bool gate_register_if_new(gate *gate, const tree_record *codes, size_t count) {
    if (!writes(gate))
        return count == 0 || register_size(gate->store, codes->tree, 1) == 0;

    list_trees(gate, codes, count);
    return write_codes_if_new(gate->store, codes, count);
}

/* One that came from another store may not fit the masks, and is then never issued here. */
static bool read_claim(const json_t *claim, const rule *grades, grade_code *code) {
    fault ignored;
    text_copy(code->plain, sizeof code->plain, json_string_value(json_array_get(claim, 1)));
    if (!rule_depth(grades, code->plain, &code->depth, &ignored))
        return false;

    return code_fits_masks(grades, code);
}

void gate_register_claims(gate *gate, const json_t *claims, const rule *grades) {
    size_t room = MIN(json_array_size(claims), ROWS_AT_ONCE);
    code_tree *trees = store_allocate(gate->store, room * sizeof *trees);
    tree_record *codes = store_allocate(gate->store, room * sizeof *codes);
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(claims); i++) {
        const json_t *claim = json_array_get(claims, i);
        grade_code code = {0};
        if (!read_claim(claim, grades, &code))
            continue;

        trees[count] =
            (code_tree){.key = json_string_value(json_array_get(claim, 0)), .rule = *grades};
        codes[count] = (tree_record){&trees[count], {.code = code}};
        count++;

        if (count == ROWS_AT_ONCE) {
            gate_register(gate, WRITE_IF_NEW, codes, count);
            store_send(gate->store);
            count = 0;
        }
    }

    gate_register(gate, WRITE_IF_NEW, codes, count);
}

void gate_raise_floors(gate *gate, const reuse_floor *floors, size_t count) {
    if (writes(gate))
        write_floors(gate->store, floors, count);
}

void gate_set_retired(gate *gate, const code_tree *tree, const grade_code *top, bool retired) {
    if (writes(gate))
        write_retirement(gate->store, tree, top, retired);
}

void gate_set_copy_source(gate *gate, const code_tree *tree, const char *source) {
    if (writes(gate))
        write_copy_source(gate->store, tree, source);
}

void gate_expire_keys(store *store, int64_t now_ms) {
    write_expiry(store, now_ms);
}
