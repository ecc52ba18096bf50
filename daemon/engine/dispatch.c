/* Hands a request to its operation. */
#include <string.h>

#include "daemon/admin/admin.h"
#include "daemon/engine/listings.h"
#include "daemon/engine/status.h"
#include "daemon/engine/upgrade.h"
#include "daemon/generators/code/code.h"
#include "daemon/generators/serial/serial.h"
#include "daemon/generators/snowflake/snowflake.h"

static void finish_recovery(void *context, json_t *reply) {
    if (!json_object_get(reply, "lifted"))
        ((engine *)context)->member.rewound =
            get_flag(reply, "dry_run") ? get_number(reply, "counters", 0) : 0;
}

static const struct {
    issuing *issue;    /* from memory, or by parking on a counter */
    answering *answer; /* or from the engine's own state */
    task_kind task;    /* or on a store worker */
    bool (*needs_task)(const issuer *issuer, const arguments *args); /* if it has both */
    bool storeless;                                                  /* needs no open store */
} handlers[OP_COUNT] = {
    [OP_ID] = {.issue = snowflake_issue},
    [OP_SERIAL] = {.issue = serial_issue},
    [OP_CODE] = {.issue = code_issue,
                 .task = {fill_codes, .lane = LANE_EDIT},
                 .needs_task = code_is_filled},
    [OP_PING] = {.answer = status_ping, .storeless = true},
    [OP_DECODE] = {.issue = snowflake_decode},
    [OP_SERIAL_LEASE] = {.issue = serial_issue},
    [OP_CODE_CLAIM] = {.task = {claim_code, .lane = LANE_EDIT}},
    [OP_CODE_EXPLAIN] = {.task = {explain_code, .lane = LANE_EDIT}},
    [OP_CODE_CHILDREN] = {.task = {list_children, .lane = LANE_READ}},
    [OP_CODE_FIND] = {.task = {find_codes, .lane = LANE_READ}},
    [OP_CODE_LABEL] = {.task = {label_code, .lane = LANE_EDIT}},
    [OP_CODE_RETIRE] = {.task = {retire_code, .lane = LANE_BULK}},
    [OP_CODE_RESTORE] = {.task = {restore_code, .lane = LANE_BULK}},
    [OP_CODE_MOVE] = {.task = {move_code, .lane = LANE_BULK}},
    [OP_CODE_EXPORT] = {.task = {export_codes, .lane = LANE_READ}},
    [OP_CODE_WIDEN] = {.task = {widen_codes, .lane = LANE_CHANGE}},
    [OP_SERIAL_DEFINE] = {.task = {define_serial, .lane = LANE_CHANGE,
                                   .check = check_serial_definition}},
    [OP_RULE_DEFINE] = {.task = {define_rule, .lane = LANE_CHANGE}},
    [OP_LAYOUT_DEFINE] = {.task = {define_layout, .lane = LANE_CHANGE}},
    [OP_DEFINITIONS_APPLY] = {.task = {apply_definitions, .lane = LANE_CHANGE,
                                       .check = check_apply}},
    [OP_TYPE_RETIRE] = {.task = {retire_type, .lane = LANE_CHANGE}},
    [OP_TYPE_RESTORE] = {.task = {restore_type, .lane = LANE_CHANGE}},
    [OP_SERIAL_VOID] = {.task = {void_number, .lane = LANE_EDIT}},
    [OP_SERIAL_AUDIT] = {.task = {audit_series, .lane = LANE_READ}},
    [OP_SERIAL_PEEK] = {.task = {peek_serial, .lane = LANE_EDIT, .check = check_peek}},
    [OP_SERIAL_LOOKUP] = {.task = {look_up_serial, .lane = LANE_EDIT}},
    [OP_SERIAL_CONTINUE] = {.task = {continue_serial, .lane = LANE_CHANGE,
                                     .check = check_continue}},
    [OP_SERIAL_IMPORT] = {.task = {import_serials, .lane = LANE_CHANGE, .check = check_continue}},
    [OP_SERIAL_RESTORE] = {.task = {restore_number, .lane = LANE_CHANGE}},
    [OP_SERIAL_CLOSE] = {.task = {close_serial, .lane = LANE_CHANGE}},
    [OP_SERIAL_PRUNE] = {.task = {prune_serial, .lane = LANE_CHANGE}},
    [OP_SERIAL_LAST] = {.issue = serial_last},
    [OP_SERIAL_START] = {.issue = serial_refuse_start,
                         .task = {start_serial, .lane = LANE_EDIT, .check = check_start},
                         .needs_task = serial_may_be_new},
    [OP_SEEDS] = {.task = {list_seeds, .lane = LANE_READ, .check = check_seeds,
                           .finish = listings_explain_seeds}},
    [OP_SEGMENTS] = {.answer = listings_segments, .storeless = true},
    [OP_RULES] = {.answer = listings_definitions},
    [OP_SERIALS] = {.answer = listings_definitions},
    [OP_LAYOUTS] = {.answer = listings_definitions},
    [OP_DAEMONS] = {.task = {list_daemons, .lane = LANE_READ}},
    [OP_LOG] = {.task = {list_log, .lane = LANE_READ}},
    [OP_EVENTS] = {.answer = listings_events, .storeless = true},
    [OP_STATUS] = {.answer = status_summary, .storeless = true},
    [OP_STATS] = {.answer = status_stats, .storeless = true},
    [OP_DOCTOR] = {.task = {run_doctor, .lane = LANE_READ}, .storeless = true},
    [OP_SEED_RAISE] = {.task = {raise_seed, .lane = LANE_CHANGE}},
    [OP_SEED_RECOVER] = {.task = {recover_counters, .lane = LANE_CHANGE, .check = check_recovery,
                                  .finish = finish_recovery}},
    [OP_SEED_RESET] = {.task = {reset_seed, .lane = LANE_CHANGE}},
    [OP_NODE_RAISE] = {.task = {raise_node, .lane = LANE_CHANGE}},
    [OP_CODE_IMPORT] = {.task = {import_codes, .lane = LANE_CHANGE}},
    [OP_SEED_IMPORT] = {.task = {take_over, .lane = LANE_CHANGE}},
    [OP_TABLE_WIDEN] = {.task = {widen_table, .lane = LANE_CHANGE}},
    [OP_STORE_EXPORT] = {.task = {export_page, .lane = LANE_READ}},
    [OP_STORE_IMPORT] = {.task = {import_page, .lane = LANE_CHANGE}},
    [OP_STORE_UPGRADE] = {.answer = upgrade_answer, .storeless = true},
};

/* Leaf's Spring routing drops what follows a ';', and then a last '/' or else an extension. */
static bool read_dialect(const engine *engine, request *request, fault *why) {
    bool leaf = request->dialect == DIALECT_LEAF;
    if (request->args.op != OP_SERIAL || request->existing_only ||
        !(leaf ? engine->catalog.took_leaf : engine->catalog.took_tinyid))
        return true;

    const char *name = request->args.serial.type, *slash = strchr(name, '/');
    size_t length = strcspn(name, ";/");
    const char *dot = slash ? NULL : memrchr(name, '.', length);
    request->existing_only = true;
    if (leaf && slash && slash[1] && slash[1] != ';')
        return fail(why, PKSEED_NOT_FOUND, "no such path");
    return !leaf ||
           arguments_set(&request->args, "type", name, dot ? (size_t)(dot - name) : length, why);
}

static bool admit_type(engine *engine, request *request, fault *why) {
    const arguments *args = &request->args;
    bool serial =
        args->op == OP_SERIAL || args->op == OP_SERIAL_LEASE || args->op == OP_SERIAL_START;
    if (!serial && args->op != OP_CODE && args->op != OP_CODE_CLAIM && args->op != OP_CODE_MOVE)
        return true;

    const char *type = serial ? args->serial.type : args->code.type;
    if (args->op != OP_SERIAL_START && args->op != OP_CODE_MOVE)
        request->tally = issuer_tally(&engine->issuer, serial ? KIND_SERIAL : KIND_RULE, type);
    return !catalog_is_retired(&engine->catalog, type) ||
           fail(why, PKSEED_CONFLICT,
                "'%.200s' has been retired; 'pkseed restore-type' brings it back", type);
}

static bool serve(engine *engine, request *TAKEN_ON_SUCCESS request, fault *why) {
    operation_id op = request->args.op;
    if (!request_is_heard(request, why))
        return false;
    if (!engine->member.opened && !handlers[op].storeless)
        return request_park(request, &engine->early, why);
    if (engine->catalog.state.importing && operations[op].traits & TRAIT_ISSUES)
        return fail(why, PKSEED_UNAVAILABLE, IMPORT_UNFINISHED);

    if ((request->dialect && !read_dialect(engine, request, why)) ||
        !grant_allows(request->grant, &request->args, engine->catalog.ignores_case, why) ||
        !admit_type(engine, request, why))
        return false;

    bool slow = handlers[op].needs_task && handlers[op].needs_task(&engine->issuer, &request->args);
    return handlers[op].issue && !slow ? handlers[op].issue(&engine->issuer, request, why)
           : handlers[op].answer       ? handlers[op].answer(engine, request, why)
                                 : task_start(&engine->tasks, request, &handlers[op].task, why);
}

/* A parked request is simply run again when things change. */
static void run_request(request *TAKEN request) {
    fault why;
    if (!serve(request->owner, request, &why))
        request_fail(request, &why);
}

void engine_begin(engine *engine, request *request, const channel *channel) {
    request_init(request, channel, &engine->room);
    request->owner = engine;
    request->resume = run_request;
}

void engine_submit(engine *engine, request *request) {
    const operation *op = &operations[request->args.op];
    if (request->rights & op->rights && engine->phase < DRAINING) {
        run_request(request);
        return;
    }

    fault why = {PKSEED_UNAVAILABLE, "the daemon is stopping"};
    if (!(request->rights & op->rights))
        fault_set(&why, PKSEED_FORBIDDEN, "%s needs the right '%s', which this connection lacks%s",
                  op->name, rights_needed(op),
                  request->door == DOOR_ZEROMQ ? ""
                  : op->rights == RIGHT_ADMIN  ? ": only ZeroMQ administers"
                                               : ": a token in tokens_file can have it");
    request_fail(request, &why);
}
