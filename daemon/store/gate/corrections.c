/* The gate's part for putting a gapless ledger right: voiding, unvoiding and restoring. A dry run
 * makes these writes too, since only they tell what changes. */
#include "daemon/store/gate/gate.h"

#include "daemon/store/gate/writes/writes.h"
#include "daemon/store/records/closings.h"

#include <assert.h>

/* Those of a run, in order. */
typedef struct {
    const ledger_entry *first;
    const ledger_entry *end;
} entry_list;

/* The lock on the counter's row keeps other corrections out, and its latest date still. */
static entry_list lock_and_read(gate *gate, const correction *numbers) {
    assert(gate->is_open);
    row_set *counter = numbers->counter;
    rows_read(gate->store, &counter, 1, ROWS_WAIT);

    const number_run *run = &numbers->run;
    ledger_entry *entries;
    size_t count = ledger_read_within(gate->store, run->counter, run->first, run->last, &entries);
    return (entry_list){entries, entries + count};
}

static bool check_open(gate *gate, const correction *numbers, entry_list entries) {
    int closed = closings_read_before(gate->store, numbers->type, numbers->scope);
    for (const ledger_entry *entry = entries.first; entry < entries.end; entry++) {
        int day = ledger_day(entry, numbers->definition->zone);
        if (day != NO_DAY && day < closed) {
            closings_refuse(numbers->type.text, closed, gate->why);
            return false;
        }
    }

    return true;
}

static ledger_entry *keyless_entry(store *store, const ledger_entry *blank, int64_t number) {
    SCOPED_BUFFER key = {0};
    buffer_printf(&key, MISSING_KEY "%s %jd", blank->counter, number);

    ledger_entry *entry = store_allocate(store, sizeof *entry);
    *entry = *blank;
    entry->key = store_keep(store, key.data);
    entry->terms = "missing";
    entry->first = number;
    entry->last = number;
    return entry;
}

/* So that the audit can account for numbers whose entries were lost. */
static void enter_missing(store *store, const number_run *run, entry_list entries,
                          const ledger_entry *blank) {
    int64_t count = run->last - run->first + 1;
    ledger_entry **added = store_allocate(store, (size_t)count * sizeof(ledger_entry *));
    size_t used = 0;

    const ledger_entry *next = entries.first;
    for (int64_t i = 0; i < count; i++) {
        int64_t number = run->first + i;
        while (next < entries.end && next->last < number)
            next++;

        if (next == entries.end || next->first > number)
            added[used++] = keyless_entry(store, blank, number);
    }

    write_entries(store, added, used);
}

static void raise_latest(store *store, const char *counter, int day) {
    if (day > dates_stored_latest(store, counter))
        write_latest_days(store, &(latest_day){counter, day}, 1);
}

/* A void number's date holds nothing back. */
static void lower_latest(store *store, const correction *numbers, entry_list voided) {
    const char *counter = numbers->run.counter;
    const char *zone = numbers->definition->zone;
    int stored = dates_stored_latest(store, counter);

    bool held_it = false;
    for (const ledger_entry *entry = voided.first; entry < voided.end; entry++)
        held_it |= ledger_day(entry, zone) >= stored;
    if (!held_it || dates_has_document_from(store, counter, stored))
        return;

    int day = dates_latest_of_counter(store, counter, zone);
    if (day == NO_DAY)
        write_no_latest_day(store, counter);
    else
        write_latest_days(store, &(latest_day){counter, day}, 1);
}

bool gate_void(gate *gate, const correction *numbers, const ledger_entry *blank, const char *reason,
               const char *who, int64_t *changed) {
    store *store = gate->store;
    entry_list entries = lock_and_read(gate, numbers);
    for (const ledger_entry *entry = entries.first; entry < entries.end; entry++) {
        if (text_starts(entry->key, EARLIER_KEY) && numbers->run.first < numbers->run.last)
            return fail(gate->why, PKSEED_CONFLICT,
                        "that run has numbers from before the ledger began");
    }

    *changed = write_voids(store, &numbers->run, reason, who, gate->now_ms);
    if (*changed > 0 && !check_open(gate, numbers, entries))
        return false;

    enter_missing(store, &numbers->run, entries, blank);
    if (numbers->definition->ordered)
        lower_latest(store, numbers, entries);
    return true;
}

static bool check_own_key(gate *gate, const ledger_entry *entry) {
    if (text_starts(entry->key, MISSING_KEY))
        return fail(gate->why, PKSEED_CONFLICT,
                    "the number %jd has no key to go back to: 'pkseed restore-serial' gives it one",
                    entry->first);

    if (ledger_key_has_other_number(gate->store, entry))
        return fail(gate->why, PKSEED_CONFLICT, "the key of the number %jd has another number",
                    entry->first);
    return true;
}

/* Among the documents around them, and among themselves. */
static bool check_date_order(gate *gate, const correction *numbers, entry_list entries) {
    const number_run *run = &numbers->run;
    const char *zone = numbers->definition->zone;
    int latest = dates_day_below(gate->store, run->counter, run->first, zone);
    int next = dates_day_above(gate->store, run->counter, run->last, zone);

    for (const ledger_entry *entry = entries.first; entry < entries.end; entry++) {
        int day = ledger_day(entry, zone);
        if (day == NO_DAY)
            continue;

        bool is_too_late = next != NO_DAY && day > next;
        if (day < latest || is_too_late)
            return fail(gate->why, PKSEED_CONFLICT,
                        "the series is ordered, and the number %jd would be out of date order",
                        entry->first);
        latest = day;
    }

    raise_latest(gate->store, run->counter, latest);
    return true;
}

bool gate_unvoid(gate *gate, const correction *numbers, int64_t *changed) {
    entry_list entries = lock_and_read(gate, numbers);
    *changed = write_unvoids(gate->store, &numbers->run);
    if (*changed == 0)
        return true;

    for (const ledger_entry *entry = entries.first; entry < entries.end; entry++) {
        if (!check_own_key(gate, entry))
            return false;
    }
    if (!check_open(gate, numbers, entries))
        return false;

    return !numbers->definition->ordered || check_date_order(gate, numbers, entries);
}

bool gate_restore(gate *gate, const serial_type *definition, ledger_entry *entry,
                  const ledger_entry *const *replaced, size_t count) {
    assert(gate->is_open);
    write_entry_deletions(gate->store, replaced, count);
    if (!gate_record(gate, entry))
        return false;

    number_run run = {entry->counter, entry->first, entry->last};
    bool is_document = voids_count(gate->store, &run) <= run.last - run.first;
    if (definition->ordered && is_document)
        raise_latest(gate->store, entry->counter, entry->day);
    return true;
}
