#include "daemon/counters/counter.h"

#include "common/base/planted.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MINUTE_MS = 60000, SLOT_MS = MINUTE_MS / (METER_SLOTS - 1), SUSTAINED_MS = 2000 };

/* The texts are usually the same, and are then stored once. A row with a scope can be respelled,
 * and so is always apart from its key. */
counter *counter_new(definition_kind kind, const char *key, const char *row, name type) {
    size_t key_size = strlen(key) + 1;
    size_t row_size = 0;
    size_t type_size = 0;
    if (!text_equal(row, key) || strchr(row, '#'))
        row_size = strlen(row) + 1;
    if (!text_equal(type.text, row))
        type_size = strlen(type.text) + 1;

    counter *made = allocate(sizeof *made + key_size + row_size + 2 * type_size);
    made->kind = kind;
    made->ceiling = INT64_MAX;

    char *room = made->key;
    made->row = memcpy(room, key, key_size);
    room += key_size;
    if (row_size)
        made->row = memcpy(room, row, row_size);
    room += row_size;

    made->type = (name){made->row, made->key};
    if (type_size) {
        made->type.text = memcpy(room, type.text, type_size);
        made->type.key = memcpy(room + type_size, type.key, type_size);
    }

    return made;
}

const char *counter_scope(const counter *counter) {
    const char *after_type = counter->row + strlen(counter->type.text);
    if (counter->kind == KIND_SERIAL)
        return counter_scope_in(after_type);

    const char *mark = strchr(after_type, '#');
    if (!mark)
        return "";

    return mark + 1;
}

void counter_free(counter *counter) {
    free(counter);
}

void counter_respell(counter *counter, const char *scope) {
    stpcpy(counter->row + strlen(counter->row) - strlen(scope), scope);
}

bool counter_is_idle(const counter *counter) {
    return !counter->reserving && !counter->waiters.first;
}

int64_t counter_remaining(const counter *counter) {
    int64_t remaining = 0;
    for (int i = 0; i < counter->range_count; i++)
        remaining += counter->ranges[i].last - counter->ranges[i].below;

    return remaining;
}

static void remove_range(counter *counter, int index) {
    counter->range_count--;
    memmove(&counter->ranges[index], &counter->ranges[index + 1],
            (size_t)(counter->range_count - index) * sizeof(range));
}

/* A range that the one after it continues, or -1. */
static int joinable(const counter *counter) {
    for (int i = counter->range_count - 2; i >= 0; i--)
        if (counter->ranges[i].last == counter->ranges[i + 1].below)
            return i;

    return -1;
}

bool counter_has_room(const counter *counter) {
    return counter->range_count < RANGES_MAX || joinable(counter) >= 0;
}

/* Joins two ranges if it can, and else throws the first away. */
static void make_room(counter *counter) {
    int index = joinable(counter);
    if (index < 0) {
        remove_range(counter, 0);
        return;
    }

    counter->ranges[index].last = counter->ranges[index + 1].last;
    remove_range(counter, index + 1);
}

void counter_add(counter *counter, range reserved) {
    /* Only a counter that was started again comes back lower. */
    if (counter->range_count > 0 && reserved.below < counter->ranges[counter->range_count - 1].last)
        counter->range_count = 0;

    if (counter->range_count == RANGES_MAX)
        make_room(counter);

    counter->ranges[counter->range_count] = reserved;
    counter->range_count++;
}

void counter_clip(counter *counter, int64_t floor, int64_t ceiling) {
    for (int i = counter->range_count - 1; i >= 0; i--) {
        range *held = &counter->ranges[i];
        held->below = MAX(held->below, floor - 1);
        held->last = MIN(held->last, ceiling);
        if (held->below >= held->last)
            remove_range(counter, i);
    }
}

void counter_note_value(counter *counter, int64_t wall_ms, int64_t value) {
    enum { WEEK_MS = 7 * 24 * 3600 * 1000 };
    bool first = counter->seen[0].wall_ms == 0 || wall_ms < counter->seen[0].wall_ms;
    if (!first && wall_ms - counter->seen[1].wall_ms < WEEK_MS)
        return;

    counter->seen[0] = counter->seen[1];
    counter->seen[1].wall_ms = wall_ms;
    counter->seen[1].value = value;
    if (first)
        counter->seen[0] = counter->seen[1];
}

void counter_drop(counter *counter) {
    counter->seen[0].wall_ms = 0; /* a raise is not use */
    counter->range_count = 0;
    counter->reserved = 0;
    counter->retry_ms = 0;
    counter->one_row = false;
    counter->drops++;
}

/* The first range that does not continue the one before it, within `count` numbers; or -1. */
static int first_break(const counter *counter, int64_t count) {
    const range *ranges = counter->ranges;

    for (int i = 1; i < counter->range_count; i++) {
        if (ranges[i - 1].last - ranges[0].below >= count)
            return -1;
        if (ranges[i].below != ranges[i - 1].last)
            return i;
    }

    return -1;
}

void counter_skip_breaks(counter *counter, int64_t count) {
    int index = first_break(counter, count);
    while (index >= 0) {
        counter_clip(counter, counter->ranges[index].below + 1, INT64_MAX);
        index = first_break(counter, count);
    }
}

int64_t counter_take(counter *counter, int64_t most, int64_t *first) {
    range *held = &counter->ranges[0];
    int64_t count = MIN(most, held->last - held->below);
    *first = held->below + 1;

    held->spent += count;
    held->below += count;
    counter->passed = held->below;
    if (held->below == held->last)
        remove_range(counter, 0);

    return count;
}

bool counter_unused_range(const counter *counter, int64_t *back_to) {
    *back_to = counter->reserved;
    for (int i = counter->range_count - 1; i >= 0 && counter->ranges[i].last == *back_to; i--)
        *back_to = counter->ranges[i].below;

    /* Another daemon may have reserved in between and returned all of it. It remembers the row
     * as it left it, and would take anything lower for a rewind. */
    *back_to = MAX(*back_to, counter->alone_above);
    if (PLANTED(tail_takes_an_issued_number) && *back_to < counter->reserved)
        --*back_to;

    return *back_to < counter->reserved;
}

void meter_add(meter *traffic, int64_t now_ms, int64_t count) {
    int64_t slot = now_ms / SLOT_MS;
    int64_t gone = slot - traffic->last_ms / SLOT_MS;
    if (traffic->first_ms == 0 || gone >= METER_SLOTS) {
        *traffic = (meter){.first_ms = now_ms};
    } else {
        for (int64_t fresh = slot - gone + 1; fresh <= slot; fresh++)
            traffic->used[fresh % METER_SLOTS] = 0;
    }

    traffic->used[slot % METER_SLOTS] += count;
    traffic->last_ms = now_ms;
}

static int64_t recent_use(const meter *traffic, int64_t now_ms) {
    int64_t oldest = MAX(now_ms / SLOT_MS - (METER_SLOTS - 1), 0);
    int64_t newest = traffic->last_ms / SLOT_MS;

    int64_t used = 0;
    for (int64_t slot = oldest; slot <= newest; slot++)
        used += traffic->used[slot % METER_SLOTS];

    return used;
}

int64_t meter_minute(const meter *traffic, int64_t now_ms) {
    int64_t used = recent_use(traffic, now_ms);
    int64_t age = now_ms - traffic->first_ms;
    if (age < SUSTAINED_MS || age >= MINUTE_MS)
        return used;

    /* In tenths of a second, so that the product stays small. */
    return used * (MINUTE_MS / 100) / (age / 100);
}

double meter_rate(const meter *traffic, int64_t now_ms) {
    int64_t span = MIN(now_ms - traffic->first_ms, MINUTE_MS + now_ms % SLOT_MS);
    return (double)recent_use(traffic, now_ms) * 1000 / (double)MAX(span, SUSTAINED_MS);
}
