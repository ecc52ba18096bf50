/* The steps that both ways of running a batch share. */
#include "common/base/planted.h"
#include "daemon/store/reserve/reservation.h"

static void add_wanted_entries(store *store, batch_part *part, const reservation *item) {
    const char *counter = NULL; /* made only if some request has a key */

    for (size_t i = 0; i < item->exact_request_count; i++) {
        exact_request *request = item->exact_requests[i];
        if (!request->entry.key)
            continue;

        if (!counter)
            counter = store_kept_key(store, item->rows.spec.row);
        request->entry.counter = counter;
        part->entry_count += exact_request_wanted(request, part->entries + part->entry_count);
    }
}

batch_part batch_part_of(store *store, reservation *items, size_t count) {
    size_t most_entries = 0;
    for (size_t i = 0; i < count; i++)
        most_entries += 2 * items[i].exact_request_count; /* see exact_request_wanted */

    batch_part part = {.items = items, .count = count};
    part.sets = store_allocate(store, count * sizeof(row_set *));
    part.entries = store_allocate(store, most_entries * sizeof(ledger_entry *));

    for (size_t i = 0; i < count; i++) {
        part.sets[i] = &items[i].rows;
        items[i].rows.target = 0;
        add_wanted_entries(store, &part, &items[i]);
    }

    return part;
}

void batch_keep_new_entries(batch_part *part) {
    part->entry_count = 0;

    for (size_t i = 0; i < part->count; i++) {
        const reservation *item = &part->items[i];
        if (item->outcome != RESERVED)
            continue;

        for (size_t j = 0; j < item->exact_request_count; j++) {
            exact_request *request = item->exact_requests[j];
            if (request->entry.key && !request->replayed && !request->refusal)
                part->entries[part->entry_count++] = &request->entry;
        }
    }
}

void batch_fail_all(batch_part *part) {
    for (size_t i = 0; i < part->count; i++) {
        if (PLANTED(failed_commit_is_used) && part->items[i].outcome == RESERVED)
            continue;

        part->items[i].outcome = RESERVE_FAILED;
    }
}

static bool is_replayed_from_elsewhere(const reservation *item, const exact_request *request) {
    if (!request->replayed || request->refusal)
        return false;
    if (!item->one_row)
        return true;

    return !text_equal(request->replayed_from.row, request->entry.counter);
}

/* A key that is replayed hands out numbers too, which this daemon may not have reserved itself.
 * They are usually of the row that was just read. */
static void remember_replays(store *store, batch_part *part) {
    SCOPED_BUFFER elsewhere = {0}; /* of row_sighting */

    for (size_t i = 0; i < part->count; i++) {
        reservation *item = &part->items[i];
        if (item->outcome != RESERVED)
            continue;

        /* The writes are over, so this only has rows_remember take the row in. */
        if (item->one_row && item->last > item->rows.remembered)
            item->rows.moving = true;
        if (item->rows.moving)
            item->exists = true;

        for (size_t j = 0; j < item->exact_request_count; j++) {
            const exact_request *request = item->exact_requests[j];
            if (is_replayed_from_elsewhere(item, request))
                buffer_add(&elsewhere, (const char *)&request->replayed_from, sizeof(row_sighting));
        }
    }

    size_t count = elsewhere.length / sizeof(row_sighting);
    if (count > 0 && store_ok(store))
        rows_remember_seen(store, KIND_SERIAL, (row_sighting *)(void *)elsewhere.data, count);
}

void batch_remember(store *store, batch_part *part) {
    remember_replays(store, part);

    size_t count = part->count;
    if (PLANTED(batch_remembers_one_counter))
        count = 1;

    if (store_ok(store))
        rows_remember(store, part->sets, count);
    if (!store_ok(store))
        batch_fail_all(part);
}
