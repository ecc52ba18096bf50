/* The rows of an audit that stand for numbers. */
#include "daemon/admin/audits/audit.h"

#include "daemon/store/ledger/voids.h"

json_t *audit_skipped_row(int64_t first, int64_t last, const char *reason) {
    json_int_t count = last - first + 1;
    return json_pack("{sI ss so sI sI}", "number", (json_int_t)first, "state", "skipped", "reason",
                     text_json(reason), "last", (json_int_t)last, "count", count);
}

int64_t audit_rows_end(const json_t *rows) {
    const json_t *row = json_array_get(rows, json_array_size(rows) - 1);
    return get_number(row, "last", get_number(row, "number", 0));
}

static bool is_skip(const ledger_entry *entry) {
    return text_starts(entry->key, SKIPPED_KEY);
}

static json_t *missing_row(int64_t number) {
    return json_pack("{sI ss}", "number", (json_int_t)number, "state", "missing");
}

static void fill_row(task *task, json_t *row, const series *series, const ledger_entry *entry,
                     int64_t number) {
    bool has_entry = !text_equal(get_text(row, "state", ""), "missing");
    if (has_entry)
        json_object_update_new(
            row, json_pack("{ss so}", "state", "doubled", "other_key", text_json(entry->key)));
    else
        json_object_update_new(row, entry_to_json(task, series, entry, number));
}

/* A row for each number of the run. */
static json_t *list_each(task *task, const series *series, number_run run,
                         const ledger_entry *entries, size_t count) {
    json_t *rows = json_array();
    if (run.last < run.first)
        return rows;

    for (int64_t i = 0; i <= run.last - run.first; i++)
        json_array_append_new(rows, missing_row(run.first + i));

    for (const ledger_entry *entry = entries; entry < entries + count; entry++) {
        int64_t end = MIN(entry->last, run.last) - run.first;
        for (int64_t i = MAX(entry->first - run.first, 0); i <= end; i++)
            fill_row(task, json_array_get(rows, (size_t)i), series, entry, run.first + i);
    }

    json_auto_t *voids = voids_list(task->store, run.counter, run.first - 1, run.last);
    for (size_t i = 0; i < json_array_size(voids); i++) {
        json_t *voided = json_array_get(voids, i);
        int64_t number = get_number(voided, "number", 0);
        json_object_update(json_array_get(rows, (size_t)(number - run.first)), voided);
    }

    return rows;
}

static const ledger_entry *find_skip(const ledger_entry *entries, size_t count, int64_t last) {
    for (const ledger_entry *entry = entries; entry < entries + count; entry++) {
        if (is_skip(entry) && entry->first <= last)
            return entry;
    }

    return NULL;
}

json_t *audit_numbers(task *task, const series *series, const char *counter, int64_t after,
                      int64_t last, size_t most) {
    json_t *rows = json_array();

    while (after < last && json_array_size(rows) < most && store_ok(task->store)) {
        int64_t room = MIN((int64_t)(most - json_array_size(rows)), last - after);
        number_run run = {counter, after + 1, after + room};

        /* With room for entries that share numbers, which a whole ledger has none of. */
        ledger_entry *entries;
        size_t count = ledger_read_above(task->store, counter, after, 3 * room, &entries);

        const ledger_entry *skip = find_skip(entries, count, run.last);
        if (skip)
            run.last = MAX(skip->first - 1, after);

        json_auto_t *each = list_each(task, series, run, entries, count);
        json_array_extend(rows, each);
        if (skip)
            json_array_append_new(
                rows, audit_skipped_row(run.last + 1, MIN(skip->last, last), skip->terms));

        after = audit_rows_end(rows);
    }

    return rows;
}

/* False if it does not go on where the rows end, or would take more than `room` of them. */
static bool add_entry(task *task, const series *series, const ledger_entry *entry, json_t *rows,
                      int64_t room) {
    bool is_first = json_array_size(rows) == 0;
    if (!is_first && entry->first - 1 != audit_rows_end(rows))
        return false;

    if (is_skip(entry)) {
        json_array_append_new(rows, audit_skipped_row(entry->first, entry->last, entry->terms));
        return true;
    }

    if (is_first && entry_is_earlier(entry))
        return true;
    if (entry->last - entry->first >= room)
        return false;

    json_auto_t *voids = NULL;
    if (entry->voided)
        voids = voids_list(task->store, entry->counter, entry->first - 1, entry->last);

    size_t start = json_array_size(rows);
    for (int64_t i = 0; i <= entry->last - entry->first; i++) {
        json_t *row = missing_row(entry->first + i);
        fill_row(task, row, series, entry, entry->first + i);
        json_array_append_new(rows, row);
    }

    for (size_t i = 0; i < json_array_size(voids); i++) {
        json_t *voided = json_array_get(voids, i);
        size_t place = start + (size_t)(get_number(voided, "number", 0) - entry->first);
        json_object_update(json_array_get(rows, place), voided);
    }

    return true;
}

/* NULL if they are not plain enough for this. */
static json_t *list_whole(task *task, const series *series, const ledger_entry *entries,
                          size_t count, int64_t room) {
    json_auto_t *rows = json_array();
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && entries[i].first <= entries[i - 1].last)
            return NULL;
        if (!add_entry(task, series, &entries[i], rows, room - (int64_t)json_array_size(rows)))
            return NULL;
    }

    return json_incref(rows);
}

json_t *audit_following(task *task, const series *series, const char *counter) {
    ledger_entry *entries;
    size_t count =
        ledger_read_following(task->store, series->named.type, counter, PAGE_MAX, &entries);

    json_t *by_key = json_object();
    int64_t room = PAGE_MAX;
    size_t first = 0;

    for (size_t end = 1; end <= count && room > 0; end++) {
        if (end < count && text_equal(entries[end].counter, entries[first].counter))
            continue;
        if (end == PAGE_MAX) /* it may have more entries */
            break;

        json_t *rows = list_whole(task, series, entries + first, end - first, room);
        if (rows) {
            room -= (int64_t)json_array_size(rows);
            json_object_set_new_nocheck(by_key, entries[first].counter, rows);
        }

        first = end;
    }

    return by_key;
}
