#include "daemon/generators/counter.h"

#include <stdlib.h>
#include <string.h>

enum { MINUTE_MS = 60000, SLOT_MS = MINUTE_MS / (METER_SLOTS - 1), SUSTAINED_MS = 2000 };

/* The three names are usually the same, and are then stored once. */
counter *counter_new(definition_kind kind, const char *key, const char *name, const char *type) {
    size_t key_size = strlen(key) + 1;
    size_t name_size = text_equal(name, key) ? 0 : strlen(name) + 1;
    size_t type_size = text_equal(type, name) ? 0 : strlen(type) + 1;
    counter *tally = allocate(sizeof *tally + key_size + name_size + type_size);
    tally->kind = kind;
    tally->ceiling = INT64_MAX;
    memcpy(tally->key, key, key_size);
    tally->name = name_size ? memcpy(tally->key + key_size, name, name_size) : tally->key;
    tally->type =
        type_size ? memcpy(tally->key + key_size + name_size, type, type_size) : tally->name;
    return tally;
}

void counter_free(counter *tally) {
    free(tally->alias);
    free(tally);
}

int64_t counter_remaining(const counter *tally) {
    int64_t remaining = 0;
    for (int i = 0; i < tally->range_count; i++)
        remaining += tally->ranges[i].last - tally->ranges[i].below;
    return remaining;
}

static void remove_range(counter *tally, int index) {
    tally->range_count--;
    memmove(&tally->ranges[index], &tally->ranges[index + 1],
            (size_t)(tally->range_count - index) * sizeof(range));
}

/* A range that the one after it continues, or -1. */
static int joinable(const counter *tally) {
    for (int i = tally->range_count - 2; i >= 0; i--)
        if (tally->ranges[i].last == tally->ranges[i + 1].below)
            return i;
    return -1;
}

bool counter_has_room(const counter *tally) {
    return tally->range_count < RANGES_MAX || joinable(tally) >= 0;
}

void counter_add(counter *tally, range reserved) {
    /* Only a counter that was started again comes back lower. */
    if (tally->range_count > 0 && reserved.below < tally->ranges[tally->range_count - 1].last)
        tally->range_count = 0;
    if (tally->range_count == RANGES_MAX) {
        int index = joinable(tally);
        if (index >= 0)
            tally->ranges[index].last = tally->ranges[index + 1].last;
        remove_range(tally, index + 1);
    }
    tally->ranges[tally->range_count++] = reserved;
}

void counter_clip(counter *tally, int64_t floor, int64_t ceiling) {
    for (int i = tally->range_count - 1; i >= 0; i--) {
        range *held = &tally->ranges[i];
        held->below = MAX(held->below, floor - 1);
        held->last = MIN(held->last, ceiling);
        if (held->below >= held->last)
            remove_range(tally, i);
    }
}

void counter_drop(counter *tally) {
    tally->range_count = 0;
    tally->reserved = tally->retry_ms = 0;
    tally->drops++;
}

int64_t counter_take(counter *tally, int64_t most, int64_t *first) {
    range *held = &tally->ranges[0];
    int64_t count = MIN(most, held->last - held->below);
    *first = held->below + 1;
    held->spent += count;
    tally->passed = held->below += count;
    if (held->below == held->last)
        remove_range(tally, 0);
    return count;
}

bool counter_tail(const counter *tally, int64_t *back_to) {
    *back_to = tally->reserved;
    for (int i = tally->range_count - 1; i >= 0 && tally->ranges[i].last == *back_to; i--)
        *back_to = tally->ranges[i].below;
    /* Another daemon may have reserved in between and handed all of it back. It remembers the row
     * as it left it, and would take anything lower for a rewind. */
    *back_to = MAX(*back_to, tally->alone_above);
    return *back_to < tally->reserved;
}

void meter_add(meter *traffic, int64_t now_ms, int64_t count) {
    int64_t slot = now_ms / SLOT_MS, gone = slot - traffic->last_ms / SLOT_MS;
    if (traffic->first_ms == 0 || gone >= METER_SLOTS)
        *traffic = (meter){.first_ms = now_ms};
    else
        for (; gone > 0; gone--)
            traffic->used[(slot - gone + 1) % METER_SLOTS] = 0;
    traffic->used[slot % METER_SLOTS] += count;
    traffic->last_ms = now_ms;
}

static int64_t recent_use(const meter *traffic, int64_t now_ms) {
    int64_t used = 0;
    for (int64_t slot = MAX(now_ms / SLOT_MS - (METER_SLOTS - 1), 0);
         slot <= traffic->last_ms / SLOT_MS; slot++)
        used += traffic->used[slot % METER_SLOTS];
    return used;
}

int64_t meter_minute(const meter *traffic, int64_t now_ms) {
    int64_t used = recent_use(traffic, now_ms), age = now_ms - traffic->first_ms;
    return age >= SUSTAINED_MS && age < MINUTE_MS ? used * 600 / (age / 100) : used;
}

double meter_rate(const meter *traffic, int64_t now_ms) {
    int64_t span = MIN(now_ms - traffic->first_ms, MINUTE_MS + now_ms % SLOT_MS);
    return (double)recent_use(traffic, now_ms) * 1000 / (double)MAX(span, SUSTAINED_MS);
}
