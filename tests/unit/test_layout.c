#include "tests/unit/unit.h"

#include "common/model/layout.h"

static void random_layout(dice *luck, layout *plan) {
    static const char *const names[] = {"time", "node", "sequence", "shard"};
    for (bool valid = false; !valid;) {
        SCOPED_BUFFER fields = {0};
        fault why;
        for (int n = 3 + roll(luck, 2); n > 0; n--)
            buffer_printf(&fields, "%s:%d,", names[roll(luck, 4)], roll(luck, 30));
        json_auto_t *object = json_pack("{ss ss si}", "fields", fields.data, "epoch", "2020-01-01",
                                        "tick_ms", 1 + roll(luck, 1000));
        valid = layout_from_json(object, plan, &why);
    }
}

TEST(ids_rise_with_their_position_and_split_back) {
    dice luck = dice_from(1);
    for (int i = 0; i < 3000; i++) {
        layout plan, again;
        fault why;
        int64_t fixed = 0;
        random_layout(&luck, &plan);
        json_auto_t *given = plan.count == 4 ? json_pack("{si}", "shard", 1) : NULL;
        json_auto_t *stored = layout_to_json(&plan);
        int64_t last = layout_last_position(&plan), position = last / (1 + roll(&luck, 1000));
        assert_true(layout_fixed_bits(&plan, 1, given, &fixed, &why));
        int64_t id = layout_compose(&plan, fixed, position);
        assert_int_equal(layout_position_of(&plan, id), position);
        assert_int_equal(layout_node_of(&plan, id), 1);
        assert_true(position == 0 || layout_compose(&plan, fixed, position - 1) < id);
        assert_true(layout_compose(&plan, fixed, last) >= id);
        assert_true(layout_position_at(&plan, INT64_MAX) == last + 1);
        assert_false(
            layout_fixed_bits(&plan, INT64_C(1) << plan.bits[ROLE_NODE], given, &fixed, &why));
        assert_true(layout_from_json(stored, &again, &why));
        assert_int_equal(layout_compose(&again, fixed, position), id);
        assert_int_equal(layout_time_of(&again, position), layout_time_of(&plan, position));
    }
}

TEST(js53_fits_a_double_on_every_node) {
    layout plan;
    fault why;
    int64_t fixed = 0;
    assert_true(layout_builtin("js53", &plan) &&
                layout_fixed_bits(&plan, NODE_USUAL_MAX, NULL, &fixed, &why));
    assert_int_equal(layout_compose(&plan, fixed, layout_last_position(&plan)),
                     (INT64_C(1) << 53) - 1);
}

RUN(CASE(ids_rise_with_their_position_and_split_back), CASE(js53_fits_a_double_on_every_node))
