#include "daemon/generators/patrol.h"

#include "daemon/generators/allocator.h"
#include "daemon/generators/serial.h"

#include <stdlib.h>

enum {
    VISITS = 1000, /* a tick, and so also the most in one hand-back */
    PAST_PERIOD_IDLE_MS = 3000,
    CROWDED_IDLE_MS = 60000,
    UNCACHED_IDLE_MS = 600000,
};

static void note(fullest_counter *fullest, const counter *tally) {
    double share = (double)tally->reserved / (double)tally->ceiling;
    if (tally->kind == KIND_LAYOUT || share <= fullest->share)
        return;
    fullest->share = share;
    text_copy(fullest->name, sizeof fullest->name, tally->name);
}

void patrol_note_share(engine *core, const counter *tally) {
    note(&core->counters.fullest, tally);
    note(&core->counters.fullest_so_far, tally);
}

static void hand_back_done(job *work, engine *core) {
    hand_back *giving = (hand_back *)work;
    core->counters.handing_back--;
    for (int i = 0; i < giving->count; i++)
        free(giving->tails[i].row);
    free(giving->tails);
    free(giving);
}

static void retire(engine *core, counter *tally, hand_back **giving) {
    int64_t back_to;
    if (counter_tail(tally, &back_to)) {
        if (!*giving) {
            *giving = allocate(sizeof **giving);
            **giving = (hand_back){
                .work = {.lane = LANE_RESERVE, .run = hand_back_run, .done = hand_back_done},
                .tails = allocate(VISITS * sizeof(tail))};
        }
        (*giving)->tails[(*giving)->count++] =
            (tail){tally->kind, duplicate(tally->name), tally->reserved, tally->version, back_to};
    }
    allocator_remove(core, tally);
}

static void submit(engine *core, hand_back *giving) {
    if (!giving)
        return;
    core->counters.handing_back++;
    engine_submit(core, &giving->work);
}

static bool is_spent(engine *core, const counter *tally) {
    int64_t idle_ms = core->now_ms - tally->traffic.last_ms;
    bool crowded = HASH_COUNT(core->counters.seeds) > core->options.max_cached / 10 * 9;
    if (!allocator_is_idle(tally) || idle_ms < PAST_PERIOD_IDLE_MS)
        return false;
    return (crowded && idle_ms > CROWDED_IDLE_MS) ||
           (tally->range_count == 0 && idle_ms > UNCACHED_IDLE_MS) ||
           serial_is_past_period(core, tally);
}

void patrol_some(engine *core) {
    allocator *counters = &core->counters;
    hand_back *giving = NULL;
    if (!counters->patrol) {
        counters->fullest = counters->fullest_so_far;
        counters->fullest_so_far.share = 0;
        counters->patrol = counters->seeds;
    }
    for (int visits = 0; counters->patrol && visits < VISITS; visits++) {
        counter *tally = counters->patrol;
        counters->patrol = tally->hh.next;
        if (!counters->handing_back && is_spent(core, tally))
            retire(core, tally, &giving);
        else
            note(&counters->fullest_so_far, tally);
    }
    submit(core, giving);
}

bool patrol_retire_all(engine *core) {
    allocator *counters = &core->counters;
    hand_back *giving = NULL;
    while ((counters->marks || counters->seeds) && (!giving || giving->count < VISITS))
        retire(core, counters->marks ? counters->marks : counters->seeds, &giving);
    submit(core, giving);
    return giving != NULL;
}
