/* Checks a request and hands it to its operation. */
#include "daemon/generators/code.h"
#include "daemon/generators/serial.h"
#include "daemon/generators/snowflake.h"
#include "daemon/operations/listings.h"
#include "daemon/operations/status.h"
#include "daemon/tasks/tasks.h"

static const struct {
    void (*answer)(engine *, request *); /* from memory, or by parking on a counter */
    task_kind task;                      /* or on a store worker */
    bool storeless;                      /* needs no open store */
} handlers[OP_COUNT] = {
    [OP_ID] = {.answer = snowflake_issue},
    [OP_SERIAL] = {.answer = serial_issue},
    [OP_CODE] = {.answer = code_issue},
    [OP_PING] = {.answer = status_ping, .storeless = true},
    [OP_DECODE] = {.answer = snowflake_decode},
    [OP_SERIAL_LEASE] = {.answer = serial_issue},
    [OP_CODE_CLAIM] = {.task = {task_claim_code, .lane = LANE_CHANGE}},
    [OP_CODE_EXPLAIN] = {.task = {task_explain_code, .lane = LANE_READ}},
    [OP_CODE_CHILDREN] = {.task = {task_list_children, .lane = LANE_READ}},
    [OP_SERIAL_DEFINE] = {.task = {task_define_serial, .lane = LANE_CHANGE,
                                   .check = check_serial_definition}},
    [OP_RULE_DEFINE] = {.task = {task_define_rule, .lane = LANE_CHANGE}},
    [OP_LAYOUT_DEFINE] = {.task = {task_define_layout, .lane = LANE_CHANGE}},
    [OP_SERIAL_VOID] = {.task = {task_void, .lane = LANE_CHANGE}},
    [OP_SERIAL_AUDIT] = {.task = {task_audit, .lane = LANE_READ, .check = check_audit}},
    [OP_SEEDS] = {.task = {task_list_seeds, .lane = LANE_READ, .finish = listings_explain_seeds}},
    [OP_SEGMENTS] = {.answer = listings_segments, .storeless = true},
    [OP_RULES] = {.answer = listings_definitions},
    [OP_SERIALS] = {.answer = listings_definitions},
    [OP_LAYOUTS] = {.answer = listings_definitions},
    [OP_DAEMONS] = {.task = {task_list_daemons, .lane = LANE_READ}},
    [OP_LOG] = {.task = {task_list_log, .lane = LANE_READ}},
    [OP_EVENTS] = {.answer = listings_events, .storeless = true},
    [OP_STATUS] = {.answer = status_summary, .storeless = true},
    [OP_STATS] = {.answer = status_stats, .storeless = true},
    [OP_DOCTOR] = {.task = {task_doctor, .lane = LANE_READ}},
    [OP_SEED_RAISE] = {.task = {task_raise_seed, .lane = LANE_CHANGE}},
    [OP_SEED_RECOVER] = {.task = {task_recover, .lane = LANE_CHANGE, .finish = finish_recovery}},
    [OP_SEED_RESET] = {.task = {task_reset_seed, .lane = LANE_CHANGE}},
    [OP_NODE_RAISE] = {.task = {task_raise_node, .lane = LANE_CHANGE}},
    [OP_CODE_IMPORT] = {.task = {task_import_codes, .lane = LANE_CHANGE}},
    [OP_SEED_IMPORT] = {.task = {task_take_over, .lane = LANE_CHANGE}},
    [OP_TABLE_WIDEN] = {.task = {task_widen, .lane = LANE_CHANGE}},
    [OP_STORE_EXPORT] = {.task = {task_export, .lane = LANE_READ}},
    [OP_STORE_IMPORT] = {.task = {task_import, .lane = LANE_CHANGE}},
};

static void begin(engine *core, request *r) {
    r->op = OP_COUNT;
    r->began_us = core->now_us;
}

void request_reject(engine *core, request *r, pkseed_status status, const char *message) {
    begin(core, r);
    request_refuse(core, r, status, "%s", message);
}

static bool check_tag(request *r, fault *why) {
    const json_t *tag = json_object_get(r->args, "tag");
    if (!tag || json_is_integer(tag) ||
        json_dumpb(tag, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY) <= TAG_BYTES)
        return true;
    json_object_del(r->args, "tag");
    return fail(why, PKSEED_BAD_REQUEST, "'tag' is longer than %d bytes", TAG_BYTES);
}

static bool admit(engine *core, request *r) {
    const operation *op = &operations[r->op];
    if (!(r->rights & op->rights))
        request_refuse(core, r, PKSEED_FORBIDDEN,
                       "%s needs the right '%s', which this connection lacks", op->name,
                       rights_needed(op));
    else if (core->phase != RUNNING)
        request_refuse(core, r, PKSEED_UNAVAILABLE, "the daemon is stopping");
    else
        return true;
    return false;
}

bool request_accept(engine *core, request *r, json_t *args) {
    fault why;
    begin(core, r);
    r->args = args;
    if (!check_tag(r, &why) || !protocol_check(args, &r->op, &why)) {
        request_fail(core, r, &why);
        return false;
    }
    r->count = get_number(args, "count", 1);
    return admit(core, r);
}

json_t *request_decode(const char *text, size_t size, fault *why) {
    json_error_t error;
    if (size > REQUEST_BYTES) {
        fault_set(why, PKSEED_BAD_REQUEST, "the request is too large: over %d bytes",
                  REQUEST_BYTES);
        return NULL;
    }
    json_t *args =
        json_loadb(size ? text : "", size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
    if (!args && json_error_code(&error) == json_error_null_character)
        fault_set(why, PKSEED_BAD_REQUEST, "a string has the control character \\u0000");
    else if (!args)
        fault_set(why, PKSEED_BAD_REQUEST, "not valid JSON at byte %d: %s", error.position,
                  error.text);
    return args;
}

bool request_parse(engine *core, request *r, const char *text, size_t size) {
    const memo_entry *known = memo_find(&core->parsed, text, size);
    if (known) {
        begin(core, r);
        r->args = json_incref(known->args);
        r->op = known->op;
        r->count = known->count;
        return admit(core, r);
    }
    fault why;
    json_t *args = request_decode(text, size, &why);
    if (!args)
        request_reject(core, r, why.status, why.message);
    if (!args || !request_accept(core, r, args))
        return false;
    memo_keep(&core->parsed, text, size, args, r->op);
    return true;
}

void request_run(engine *core, request *r) {
    if (!request_may_reply(core, r))
        return;
    if (!core->member.opened && !handlers[r->op].storeless) {
        if (request_park(core, r))
            request_wait_in(r, &core->room.early);
    } else if (handlers[r->op].answer) {
        handlers[r->op].answer(core, r);
    } else {
        task_start(core, r, &handlers[r->op].task);
    }
}
