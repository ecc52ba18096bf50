/* Requests about snowflakes, rows and the whole store. */
#include "tests/explorer/generate/generate.h"

enum { ABOUT_ROWS = ABOUT_SERIALS | ABOUT_CODES };

static json_t *issue_snowflakes(void) {
    json_t *request = new_request("id", NULL);
    const char *layout = pick(&play.layouts);
    set_text(request, "layout", layout);
    if (text_equal(layout, "own"))
        json_object_set_new(request, "fields", json_pack("{si}", "shard", below(2)));

    /* A burst takes a node ahead of its clock. */
    if (text_equal(layout, "default") && uses("bursts", 3) && chance(4))
        set_number(request, "count", COUNT_MAX);
    else
        set_number(request, "count", 1 + below(chance(2) ? 3 : 2000));
    return request;
}

static json_t *define_layout(void) {
    return json_pack(
        "{ss ss ss ss}", "op", "layout.define", "layout", "own", "fields",
        PICK("time:41,shard:3,node:7,sequence:12", "time:41,node:7,shard:3,sequence:12"), "epoch",
        "1288834974657");
}

static json_t *raise_node(void) {
    const deed *earlier = some_deed(DEED_ISSUE, SNOWFLAKES);
    if (!earlier)
        return NULL;

    json_int_t id = json_integer_value(json_array_get(json_array_get(earlier->values, 0), 1));
    return json_pack("{ss ss so}", "op", "node.raise", "layout", earlier->type, "id",
                     json_sprintf("%lld", id + below(5000)));
}

static json_t *apply_definitions(void) {
    json_t *rows = json_array();
    if (play.subjects & ABOUT_SERIALS)
        json_array_append_new(rows, define_some_serial());
    if (play.subjects & ABOUT_SERIALS && chance(2))
        json_array_append_new(rows, define_some_part());
    if (play.subjects & ABOUT_CODES)
        json_array_append_new(rows, define_some_rule());

    return json_pack("{ss so}", "op", "definitions.apply", "rows", rows);
}

static json_t *retire_or_restore_type(void) {
    const char *type = pick(&play.types);
    json_t *request = new_request(chance(3) ? "type.retire" : "type.restore", type);
    set_text(request, "confirm", type);
    return request;
}

static json_t *raise_row(void) {
    json_t *request = new_request("seed.raise", some_row());
    set_number(request, "value", chance(6) ? 0 : below(9));
    return request;
}

static json_t *reset_row(void) {
    const char *row = some_row();
    json_t *request = new_request("seed.reset", row);
    set_text(request, "confirm", row);
    return request;
}

static json_t *take_over(void) {
    json_t *rows = json_array();
    for (int count = 1 + below(2); count > 0; count--) {
        const char *row = chance(3) ? some_row() : pick(&play.types);
        int value = below(chance(2) ? 20 : 400);
        json_array_append_new(rows, json_pack("{ss si}", "type", row, "value", value));
    }

    return json_pack("{ss ss so}", "op", "seed.import", "source", "redis", "rows", rows);
}

static json_t *recover_or_lift(void) {
    json_t *request = new_request("seed.recover", NULL);
    if (chance(3))
        set_flag(request, "lift", true);
    return request;
}

static json_t *abandon_import(void) {
    return json_pack("{ss ss}", "op", "store.import", "stage", "abandon");
}

static json_t *widen_table(void) {
    return new_request("table.widen", NULL);
}

static json_t *upgrade_store(void) {
    return new_request("store.upgrade", NULL);
}

const request_maker other_makers[] = {
    {"id", ABOUT_SNOWFLAKES, 25, 1, issue_snowflakes},
    {"layout.define", ABOUT_SNOWFLAKES, 3, 1, define_layout},
    {"node.raise", ABOUT_SNOWFLAKES, 2, 2, raise_node},
    {"definitions.apply", ABOUT_ROWS, 3, 12, apply_definitions},
    {"type.retire", ABOUT_ROWS, 4, 16, retire_or_restore_type},
    {"seed.raise", ABOUT_ROWS, 8, 10, raise_row},
    {"seed.reset", ABOUT_ROWS, 2, 16, reset_row},
    {"seed.import", ABOUT_ROWS, 6, 12, take_over},
    {"seed.recover", ABOUT_ANY, 1, 16, recover_or_lift},
    {"abandon", ABOUT_ANY, 1, 16, abandon_import},
    {"table.widen", ABOUT_ANY, 1, 12, widen_table},
    {"store.upgrade", ABOUT_ANY, 1, 16, upgrade_store},
    {0},
};
