/* The gate's part for counters. */
#include "daemon/store/gate/gate.h"

#include "daemon/store/gate/writes/writes.h"
#include "daemon/store/ledger/ledger_sums.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/recovery/rewinds.h"

#include <assert.h>
#include <glib.h>
#include <string.h>

static const gate_policy *policy_for_moving(const gate *gate) {
    const gate_policy *policy = &gate_policies[gate->reason];
    assert(gate->is_open && policy->moves);
    return policy;
}

bool gate_lock(gate *gate, row_set **sets, size_t count) {
    const gate_policy *policy = policy_for_moving(gate);
    store *store = gate->store;
    if (!gate_resolve(gate, sets, count))
        return false;

    rows_read(store, sets, count, ROWS_WAIT);

    /* A batch keeps to open dates, but a task may name any period, used here or not. */
    for (size_t i = 0; i < count; i++)
        sets[i]->may_be_pruned = !sets[i]->spec.serial || sets[i]->spec.serial->pruned;
    closings_find_pruned(store, sets, count);

    for (size_t i = 0; i < count; i++) {
        row_set *set = sets[i];
        if (set->garbled)
            return rows_fit(&store->facts, set, 0, gate->why);

        /* Every daemon must hear of a rewind, though this task is refused. */
        bool flagged = policy->rewound == REWOUND_REFUSED && rewinds_flag(store, set);
        if (flagged && gate->moved.length == 0)
            store_commit(store);

        if (!policy_check_counter(policy, &gate->state, set, gate->why))
            return false;
        set->locked = true;
    }
    return true;
}

static bool is_cached(const row_set *set) {
    return !set->spec.serial || set->spec.serial->mode == MODE_CACHED;
}

/* Settles where the counter goes, and whether its row is written. */
static void aim(const gate *gate, const gate_policy *policy, row_set *set) {
    if (set->pruned && policy->pruned == PRUNED_LEFT) {
        set->moving = false;
        set->target = set->value;
        set->asked = set->value;
        return;
    }

    set->asked = set->target;
    set->target = policy_target_with_margin(policy, &gate->state, set);

    /* A row that is high enough still steps its version, or a daemon could return numbers below
     * the target that it has cached. */
    bool drops_segments = policy->caches != CACHES_KEPT && set->target > 0 && is_cached(set);
    bool making = set->needed && set->found == 0;
    set->moving = set->target > set->value || drops_segments || making;
    set->target = MAX(set->target, set->value);
}

static bool admit_move(gate *gate, const gate_policy *policy, const row_set *set) {
    if (!policy_check_move(policy, set, gate->why))
        return false;
    if (!rows_fit(&gate->store->facts, set, set->target, gate->why))
        return false;

    bool creates = set->found == 0 && set->spec.kind != KIND_LAYOUT;
    if (!creates || !policy->issues)
        return true;

    int64_t created = gate->state.created + gate->created;
    gate->created++;
    return policy_check_creation(gate->creation, &set->spec, created, gate->why);
}

static bool passes_gapless_numbers(const row_set *set) {
    const serial_type *type = set->spec.serial;
    return type && type->mode == MODE_GAPLESS && set->asked > set->value;
}

static bool check_all_void(gate *gate, row_set **sets, size_t count) {
    counter_sums *counters = store_allocate(gate->store, count * sizeof *counters);
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        if (!passes_gapless_numbers(sets[i]) || sets[i]->value == 0)
            continue;

        counters[used++] = (counter_sums){rows_key(sets[i]), .last = sets[i]->value,
                                          .floor = sets[i]->spec.serial->start};
    }
    ledger_sums_take(gate->store, counters, used, 1, NULL);

    for (const counter_sums *each = counters; each < counters + used; each++) {
        int64_t in_use = each->sums.issued + each->sums.missing;
        if (in_use > 0)
            return fail(gate->why, PKSEED_CONFLICT,
                        "'%.200s' is gapless, and has numbers that are not void (%jd): going on "
                        "from elsewhere would break the series",
                        each->counter, in_use);
    }
    return true;
}

/* The numbers passed over are entered as earlier ones, so that the audit stays whole. */
static void cover_passed_numbers(gate *gate, row_set **sets, size_t count) {
    store *store = gate->store;
    ledger_entry **entries = store_allocate(store, count * sizeof(ledger_entry *));
    size_t used = 0;

    for (size_t i = 0; i < count; i++) {
        const row_set *set = sets[i];
        if (!passes_gapless_numbers(set))
            continue;

        counter_parts parts = {.name.type = set->spec.row};
        if (set->spec.serial->owns_split_rows)
            counter_split(KIND_SERIAL, set->spec.row, &parts);
        entries[used++] =
            ledger_earlier_entry(store, names_own(store, parts.name.type), set->spec.row,
                                 set->value + 1, set->asked, gate->now_ms);
    }
    write_earlier_entries(store, entries, used);
}

void gate_hide_codes(gate *gate, row_set **sets, size_t count) {
    store *store = gate->store;
    reuse_floor *floors = store_allocate(store, count * sizeof *floors);
    size_t used = 0;

    for (size_t i = 0; i < count; i++) {
        const counter_spec *spec = &sets[i]->spec;
        if (!spec->rule || !spec->rule->registered)
            continue;

        grade_code parent;
        const code_tree *tree = code_tree_of_row(store, spec->row, spec->rule, &parent);
        if (tree)
            floors[used++] = register_floor(store, tree, &parent, sets[i]->target);
    }
    write_floors(store, floors, used);
}

/* No daemon has cached from a row that is new, so a long list announces only the others. */
static void announce_each(gate *gate, row_set **sets, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const row_set *set = sets[i];
        if (set->moving && (set->value > 0 || count == 1))
            definitions_announce_raise(gate->store, gate->state.revision, set->id, set->target);
    }
}

static void write_all(gate *gate, const gate_policy *policy, row_set **sets, size_t count) {
    write_counters(gate->store, sets, count);
    buffer_add(&gate->moved, (const char *)sets, count * sizeof(row_set *));

    if (policy->gapless == GAPLESS_COVERED)
        cover_passed_numbers(gate, sets, count);
    if (policy->hides_codes || (policy->margin == MARGIN_ADDED && gate->state.margin > 0))
        gate_hide_codes(gate, sets, count);
    if (policy->caches == CACHES_DROPPED)
        announce_each(gate, sets, count);
    store_send(gate->store);
}

/* For locked counters that share no row. */
static bool raise_distinct(gate *gate, const gate_policy *policy, row_set **sets, size_t count) {
    for (size_t i = 0; i < count; i++) {
        aim(gate, policy, sets[i]);
        if (sets[i]->moving && !admit_move(gate, policy, sets[i]))
            return false;
    }
    if (policy->gapless == GAPLESS_COVERED && !check_all_void(gate, sets, count))
        return false;

    if (!gate->dry_run)
        write_all(gate, policy, sets, count);
    return true;
}

/* Notes the set's rows as taken. False if an earlier set has one of them. */
static bool take_rows(GHashTable *taken, const row_set *set) {
    for (int i = 0; i < set->equivalent_count; i++) {
        if (g_hash_table_contains(taken, set->equivalents[i].id))
            return false;
    }

    for (int i = 0; i < set->equivalent_count; i++)
        g_hash_table_add(taken, (char *)set->equivalents[i].id);
    return true;
}

/* Two spellings in a list, or two equivalent rows, can be one counter. The later ones must read it
 * again after the first has moved it. Puts the first ones first, and returns how many they are. */
static size_t set_repeats_aside(row_set **sets, size_t count) {
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    size_t distinct = 0;

    for (size_t i = 0; i < count; i++) {
        row_set *set = sets[i];
        if (!take_rows(taken, set)) {
            set->locked = false;
            continue;
        }

        sets[i] = sets[distinct];
        sets[distinct++] = set;
    }
    return distinct;
}

static bool lock_the_rest(gate *gate, row_set **sets, size_t count) {
    row_set **unlocked = store_allocate(gate->store, count * sizeof(row_set *));
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        if (!sets[i]->locked)
            unlocked[used++] = sets[i];
    }
    return gate_lock(gate, unlocked, used);
}

static bool raise_page(gate *gate, const gate_policy *policy, row_set **given, size_t count) {
    row_set **sets = store_allocate(gate->store, count * sizeof(row_set *));
    memcpy(sets, given, count * sizeof(row_set *));

    while (count > 0) {
        if (!lock_the_rest(gate, sets, count))
            return false;

        size_t distinct = set_repeats_aside(sets, count);
        if (!raise_distinct(gate, policy, sets, distinct))
            return false;

        sets += distinct;
        count -= distinct;
    }
    return true;
}

bool gate_raise(gate *gate, row_set **sets, size_t count) {
    const gate_policy *policy = policy_for_moving(gate);
    for (size_t done = 0; done < count; done += ROWS_AT_ONCE) {
        if (!raise_page(gate, policy, sets + done, MIN(count - done, ROWS_AT_ONCE)))
            return false;
    }

    /* An import that has begun drops them when it ends. */
    bool is_staged = gate->reason == REASON_IMPORT && gate->state.importing;
    if (policy->caches == ALL_CACHES_DROPPED && count > 0 && !is_staged)
        gate_drop_caches(gate);
    return true;
}

/* The stamp is a time, not a revision, because revisions start over after a restore. */
static void stamp_reset(gate *gate, const row_set *set) {
    json_auto_t *stamp = json_integer(MAX(gate->now_ms, set->reset + 1));
    for (const equivalent *each = set->equivalents; each < set->equivalents + set->equivalent_count;
         each++) {
        if (each > set->equivalents && !each->stored)
            continue;

        rewinds_clear(gate->store, &(rewound_counter){each->id, 0}, 1);
        definitions_write(gate->store, gate->state.revision, KIND_RESET, each->id, stamp);

        /* An earlier raise says nothing of what is cached from now on. */
        definitions_announce_raise(gate->store, gate->state.revision, each->id, 0);
    }
}

bool gate_reset(gate *gate, row_set *set) {
    assert(gate->reason == REASON_RESET && set->locked);
    if (!rows_fit(&gate->store->facts, set, 0, gate->why))
        return false;
    if (set->spec.rule && set->spec.rule->registered)
        return fail(gate->why, PKSEED_CONFLICT,
                    "the codes of '%.200s' are registered, and cannot be issued again",
                    set->spec.row);

    set->moving = true;
    set->target = 0;
    write_counters(gate->store, &set, 1);
    stamp_reset(gate, set);
    return true;
}

int64_t gate_skip_all(gate *gate, int64_t margin) {
    assert(gate->reason == REASON_RECOVER && gate->is_open);

    write_step_all(gate->store, KIND_LAYOUT, margin);
    return write_step_all(gate->store, KIND_SERIAL, margin);
}

void gate_prune(gate *gate, const seed_row *rows, size_t count) {
    assert(gate->reason == REASON_PRUNE && gate->is_open);
    write_deletions(gate->store, rows, count);
}

void gate_touch(gate *gate, definition_kind kind, name type, unsigned which) {
    assert(gate->is_open);
    write_versions(gate->store, kind, type, which);
}
