#include "daemon/admin/margin.h"

#include "daemon/admin/admin.h"
#include "daemon/admin/tree.h"
#include "daemon/generators/all/forecast.h"
#include "daemon/store/hold.h"
#include "daemon/store/seeds.h"

#include <math.h>
#include <sys/param.h>

enum { CAUTION = 10, LEAST_SUGGESTED = 100, ASSUMED_LOST_S = 86400 };

bool check_recovery(const issuer *issuer, task *task) {
    double top = 0;
    for (const counter *each = allocator_first(issuer->allocator, KIND_SERIAL); each;
         each = each->hh.next)
        top = MAX(top, forecast_top_rate(issuer, each));
    task->notes = json_pack("{sf}", "rate", top);
    return true;
}

int64_t margin_suggest(const task *task) {
    const store_state *state = &task->state;
    double lost_s = state->lost_since_ms ? (double)(state->held_ms - state->lost_since_ms) / 1000
                                         : ASSUMED_LOST_S;
    double most = json_number_value(json_object_get(task->notes, "rate")) * lost_s *
                  (double)state->owing * CAUTION;
    return (int64_t)llround(pow(10, ceil(log10(MIN(MAX(most, LEAST_SUGGESTED), 1e18)))));
}

static int64_t add_within(int64_t value, int64_t margin, int64_t ceiling) {
    return value + MAX(MIN(margin, ceiling - value), 0);
}

/* A mark that counts ahead of the clock may have begun anywhere up to the present. */
static void add_silent_marks(task *task, const char *key, const layout *layout, const bool *nodes,
                             json_t *marks) {
    for (int node = 0; node <= NODE_MAX && node >> layout->bits[ROLE_NODE] == 0; node++) {
        char row[NAME_SIZE];
        if (nodes[node] &&
            counter_row(&(counter_name){KIND_LAYOUT, key, .node = node}, row, &task->why))
            json_object_set_new(marks, row,
                                json_integer(layout_position_at(layout, task->state.now_ms)));
    }
}

static bool bring_marks_to_the_present(task *task) {
    bool nodes[NODE_MAX + 1] = {0};
    layout layout;
    hold_silent_nodes(task->store, nodes);

    json_auto_t *marks = json_object(), *defined = definitions_names(task->store, KIND_LAYOUT);
    for (const char *const *name = layout_builtin_names; *name; name++)
        if (layout_builtin(*name, &layout))
            add_silent_marks(task, *name, &layout, nodes, marks);
    for (size_t i = 0; i < json_array_size(defined); i++) {
        const char *key = json_string_value(json_array_get(defined, i));
        json_auto_t *stored = definitions_read(task->store, KIND_LAYOUT, key);
        if (layout_from_json(stored, &layout, &task->why))
            add_silent_marks(task, key, &layout, nodes, marks);
    }

    size_t count = 0;
    row_set **sets = task_new_sets(task, json_object_size(marks));
    const char *row;
    const json_t *position;
    json_object_foreach (marks, row, position) {
        sets[count]->spec = (counter_spec){KIND_LAYOUT, store_keep(task->store, row), .floor = 1,
                                           .ceiling = INT64_MAX};
        sets[count++]->target = json_integer_value(position);
    }
    return task_raise(task, sets, count, false);
}

/* A register could else fill in, or let be claimed, a code that was issued in the lost time. */
static void seal_registers(task *task) {
    json_auto_t *types = definitions_names(task->store, KIND_RULE);
    for (size_t i = 0; i < json_array_size(types); i++) {
        seed_row *rows;
        size_t count =
            seeds_of_type(task->store, KIND_RULE, json_string_value(json_array_get(types, i)),
                          SEEDS_PARTS, 0, &rows);
        row_set **sets = task_new_sets(task, count);
        for (size_t j = 0; j < count; j++)
            *sets[j] = (row_set){.spec.row = rows[j].name, .moving = true, .target = rows[j].value};
        tree_seal_counters(task, sets, count);
    }
}

int64_t margin_cover_all(task *task, int64_t margin) {
    if (!bring_marks_to_the_present(task))
        return -1;

    rows_step_all(task->store, KIND_LAYOUT, margin);
    int64_t count = rows_step_all(task->store, KIND_SERIAL, margin);
    seal_registers(task);

    /* What an earlier recovery could not see is still unseen. */
    hold_release(task->store, add_within(task->state.margin, margin, INT64_MAX),
                 task->state.now_ms);
    return count;
}
