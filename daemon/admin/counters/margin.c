#include "daemon/admin/counters/margin.h"

#include "common/base/planted.h"
#include "daemon/admin/admin.h"
#include "daemon/admin/codes/tree.h"
#include "daemon/generators/all/forecast.h"
#include "daemon/generators/snowflake/snowflake.h"
#include "daemon/store/records/seeds.h"
#include "daemon/store/recovery/freeze.h"

#include <math.h>
#include <sys/param.h>

enum { CAUTION = 10, LEAST_SUGGESTED = 100, ASSUMED_LOST_S = 86400 };

/* In a layout that runs ahead of the clock, a node gets as far as it is asked to, and nothing that
 * the others know says how far. Its 56 bits have room to skip more than any burst. */
#define BURST_SKIP (INT64_C(1) << 32)

bool check_recovery(const issuer *issuer, task *task) {
    double top = 0;
    for (const counter *each = allocator_first(issuer->allocator, KIND_SERIAL); each;
         each = each->newer)
        top = MAX(top, forecast_top_rate(issuer, each));

    task->notes =
        json_pack("{sf sI}", "rate", top, "lead_ms", (json_int_t)snowflake_lead_ms(issuer));
    return true;
}

int64_t margin_suggest(const task *task, int64_t unheard) {
    const store_state *state = &task->gate.state;
    double lost_s = ASSUMED_LOST_S;
    if (state->lost_since_ms)
        lost_s = (double)(state->held_ms - state->lost_since_ms) / 1000;

    double rate = json_number_value(json_object_get(task->notes, "rate"));
    double most = rate * lost_s * (double)unheard * CAUTION;
    most = MIN(MAX(most, LEAST_SUGGESTED), 1e18);

    /* The next power of ten. */
    return (int64_t)llround(pow(10, ceil(log10(most))));
}

/* A silent node may have issued ahead of the clock, and if it is only cut off, it still does. */
static void add_silent_marks(task *task, const char *key, const layout *layout, const bool *nodes,
                             int64_t margin, json_t *marks) {
    int64_t until_ms = task->gate.state.now_ms + get_number(task->notes, "lead_ms", 0);
    for (int node = 0; node <= NODE_MAX && node >> layout->bits[ROLE_NODE] == 0; node++) {
        if (!nodes[node])
            continue;

        char row[NAME_SIZE];
        counter_name mark = {KIND_LAYOUT, key, .node = node};
        if (!counter_row(&mark, row, &task->why))
            continue;

        json_int_t skip = 0;
        if (layout_runs_ahead(layout) && margin > 0 && !PLANTED(burst_gets_round_the_margin))
            skip = BURST_SKIP;

        json_int_t position = layout_position_at(layout, until_ms);
        json_object_set_new(marks, row, json_pack("{sI sI}", "position", position, "skip", skip));
    }
}

/* The positions that the silent nodes' marks must reach in every layout, by row. */
static json_t *find_silent_marks(task *task, int64_t margin) {
    bool nodes[NODE_MAX + 1];
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        nodes[i] = task->args->seed.all;

    awaited_daemon *silent;
    size_t count = freeze_awaited(task->store, &silent);
    for (size_t i = 0; i < count; i++) {
        if (silent[i].node >= 0)
            nodes[silent[i].node] = true;
    }

    json_t *marks = json_pack("{s{}}", MARGINS_MARK);
    layout layout;
    for (const char *const *name = layout_builtin_names; *name; name++) {
        if (layout_builtin(*name, &layout))
            add_silent_marks(task, *name, &layout, nodes, margin, marks);
    }

    json_auto_t *defined = definitions_names(task->store, KIND_LAYOUT);
    for (size_t i = 0; i < json_array_size(defined); i++) {
        const char *key = json_string_value(json_array_get(defined, i));
        json_auto_t *stored = definitions_read(task->store, KIND_LAYOUT, key);
        if (layout_from_json(stored, &layout, &task->why))
            add_silent_marks(task, key, &layout, nodes, margin, marks);
    }

    return marks;
}

static bool bring_marks_past_the_present(task *task, int64_t margin) {
    json_auto_t *marks = find_silent_marks(task, margin);
    row_set **sets = rows_new_sets(task->store, json_object_size(marks));
    size_t count = 0;

    const char *row;
    const json_t *mark;
    json_object_foreach (marks, row, mark) {
        row_set *set = sets[count++];
        set->spec = (counter_spec){KIND_LAYOUT, store_keep(task->store, row), .floor = 1,
                                   .ceiling = INT64_MAX};
        set->needed = true;
    }

    if (!gate_lock(&task->gate, sets, count))
        return false;

    for (size_t i = 0; i < count; i++) {
        mark = json_object_get(marks, sets[i]->spec.row);
        int64_t base = MAX(sets[i]->value, get_number(mark, "position", 0));
        sets[i]->target = rows_add_within(base, get_number(mark, "skip", 0), INT64_MAX);
    }

    return gate_raise(&task->gate, sets, count);
}

/* A row below its `start` gives numbers from there, so that is where the margin must begin. */
static bool raise_to_floors(task *task, row_set **sets, size_t count) {
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        row_set *set = sets[i];
        if (set->target >= set->spec.floor - 1)
            continue;

        set->target = MIN(set->spec.floor - 1, task->store->facts.value_max);
        sets[below++] = set;
    }

    return gate_raise(&task->gate, sets, below);
}

static bool bring_serials_to_their_start(task *task, const char *key) {
    json_auto_t *stored = definitions_read(task->store, KIND_SERIAL, key);
    bool has_other_starts = get_flag(stored, "has_series") || json_object_get(stored, "dated");
    if (get_number(stored, "start", 1) <= 1 && !has_other_starts)
        return true;

    name type = names_own(task->store, key);
    seed_row *rows;
    size_t count = seeds_of_type(task->store, KIND_SERIAL, type, SEEDS_OWN | SEEDS_PARTS, 0, &rows);

    row_set **sets = rows_new_sets(task->store, count);
    size_t own = 0;
    for (size_t i = 0; i < count; i++) {
        if (!name_spans_find(PLACE_ROW, rows[i].name).is_serial)
            continue;

        row_set *set = sets[own++];
        set->spec = rows_spec_named(rows[i].name);
        set->target = rows[i].value;
    }

    if (!gate_resolve(&task->gate, sets, own))
        return false;
    for (size_t i = 0; i < own; i++) {
        if (sets[i]->spec.serial)
            sets[i]->spec.floor = sets[i]->spec.serial->start;
    }

    return raise_to_floors(task, sets, own);
}

static bool bring_counters_to_their_start(task *task) {
    json_auto_t *types = definitions_names(task->store, KIND_SERIAL);
    for (size_t i = 0; i < json_array_size(types); i++) {
        if (!bring_serials_to_their_start(task, json_string_value(json_array_get(types, i))))
            return false;
    }

    row_set **sets;
    size_t count = tree_all_counters(task, &sets);
    return raise_to_floors(task, sets, count);
}

int64_t margin_cover_all(task *task, int64_t margin) {
    if (!bring_marks_past_the_present(task, margin))
        return -1;
    if (!bring_counters_to_their_start(task))
        return -1;

    int64_t count = gate_skip_all(&task->gate, margin);

    /* A register could else fill in, or let be claimed, a code that was issued in the lost time. */
    row_set **sets;
    size_t code_counters = tree_all_counters(task, &sets);
    gate_hide_codes(&task->gate, sets, code_counters);

    /* What an earlier recovery could not see is still unseen. */
    int64_t all_margins = rows_add_within(task->gate.state.margin, margin, INT64_MAX);
    meta_set_margin(task->store, all_margins);

    return count;
}

int64_t margin_lost(task *task, const rewound_counter *flagged, size_t count) {
    row_set *mark = *rows_new_sets(task->store, 1);
    mark->spec = (counter_spec){KIND_LAYOUT, MARGINS_MARK, .floor = 1, .ceiling = INT64_MAX};
    rows_read(task->store, &mark, 1, ROWS_PEEK);

    for (size_t i = 0; i < count; i++) {
        if (text_equal(flagged[i].id, mark->id))
            return MAX(flagged[i].reached - mark->value, 0);
    }

    return 0;
}
