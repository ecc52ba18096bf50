/* Hands a request to its operation. */
#include <string.h>

#include "daemon/admin/admin.h"
#include "daemon/engine/admission.h"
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

typedef struct {
    issuing *issue;    /* from memory, or by parking on a counter */
    answering *answer; /* or from the engine's own state */
    task_kind task;    /* or on a store worker */
    bool (*needs_task)(const issuer *issuer, const request *request); /* if it has both */

    definition_kind kind; /* of its type, if it has one; a serial's unless it says so */
    bool storeless;       /* needs no open store */
} handler;

#define READS(run, in_pool) run, .pool = (in_pool)
#define EDITS(run, why) run, .pool = POOL_CLIENT_WRITE, .reason = (why)
#define EDITS_MANY(run, why) run, .pool = POOL_BULK, .reason = (why)
#define CHANGES(run, why) run, .pool = POOL_ADMIN_WRITE, .reason = (why)
#define OF_CODES .kind = KIND_RULE

// clang-format off
static const handler handlers[OP_COUNT] = {
    [OP_ID] = {.issue = snowflake_issue},
    [OP_DECODE] = {.issue = snowflake_decode},
    [OP_NODE_RAISE] = {.task = {CHANGES(raise_node, REASON_RAISE)}},

    [OP_SERIAL] = {.issue = serial_issue},
    [OP_SERIAL_LEASE] = {.issue = serial_issue},
    [OP_SERIAL_LAST] = {.issue = serial_last},
    [OP_SERIAL_START] = {.issue = serial_refuse_start, .needs_task = serial_may_be_new,
                         .task = {EDITS(start_serial, REASON_TAKE), .check = check_start}},
    [OP_SERIAL_PEEK] = {.task = {READS(peek_serial, POOL_CLIENT_WRITE), .check = check_peek}},
    [OP_SERIAL_LOOKUP] = {.task = {READS(look_up_serial, POOL_CLIENT_WRITE)}},
    [OP_SERIAL_AUDIT] = {.task = {READS(audit_series, POOL_READ)}},
    [OP_SERIAL_VOID] = {.task = {EDITS(void_number, REASON_AMEND)}},
    [OP_SERIAL_RESTORE] = {.task = {CHANGES(restore_number, REASON_RESTORE_NUMBER)}},
    [OP_SERIAL_CONTINUE] = {.task = {CHANGES(continue_serial, REASON_CONTINUE), .check = check_continue}},
    [OP_SERIAL_IMPORT] = {.task = {CHANGES(import_serials, REASON_CONTINUE), .check = check_continue}},
    [OP_SERIAL_CLOSE] = {.task = {CHANGES(close_serial, REASON_DEFINE)}},
    [OP_SERIAL_PRUNE] = {.task = {CHANGES(prune_serial, REASON_PRUNE)}},

    [OP_CODE] = {OF_CODES, .issue = code_issue, .needs_task = code_is_filled,
                 .task = {EDITS(fill_codes, REASON_TAKE)}},
    [OP_CODE_CLAIM] = {OF_CODES, .task = {EDITS(claim_code, REASON_TAKE)}},
    [OP_CODE_MOVE] = {OF_CODES, .task = {EDITS_MANY(move_code, REASON_TAKE)}},
    [OP_CODE_EXPLAIN] = {OF_CODES, .task = {READS(explain_code, POOL_CLIENT_WRITE)}},
    [OP_CODE_CHILDREN] = {OF_CODES, .task = {READS(list_children, POOL_READ)}},
    [OP_CODE_FIND] = {OF_CODES, .task = {READS(find_codes, POOL_READ)}},
    [OP_CODE_EXPORT] = {OF_CODES, .task = {READS(export_codes, POOL_READ)}},
    [OP_CODE_LABEL] = {OF_CODES, .task = {EDITS(label_code, REASON_AMEND)}},
    [OP_CODE_RETIRE] = {OF_CODES, .task = {EDITS_MANY(retire_code, REASON_AMEND)}},
    [OP_CODE_RESTORE] = {OF_CODES, .task = {EDITS_MANY(restore_code, REASON_AMEND)}},
    [OP_CODE_IMPORT] = {OF_CODES, .task = {CHANGES(import_codes, REASON_COPY_CODES)}},
    [OP_CODE_WIDEN] = {OF_CODES, .task = {CHANGES(widen_codes, REASON_COPY_CODES)}},

    [OP_SERIAL_DEFINE] = {.task = {CHANGES(define_serial, REASON_DEFINE), .check = check_serial_definition}},
    [OP_RULE_DEFINE] = {OF_CODES, .task = {CHANGES(define_rule, REASON_DEFINE)}},
    [OP_LAYOUT_DEFINE] = {.task = {CHANGES(define_layout, REASON_DEFINE)}},
    [OP_DEFINITIONS_APPLY] = {.task = {CHANGES(apply_definitions, REASON_DEFINE), .check = check_apply}},
    [OP_TYPE_RETIRE] = {.task = {CHANGES(retire_type, REASON_DEFINE)}},
    [OP_TYPE_RESTORE] = {.task = {CHANGES(restore_type, REASON_DEFINE)}},

    [OP_SEED_RAISE] = {.task = {CHANGES(raise_seed, REASON_RAISE)}},
    [OP_SEED_RESET] = {.task = {CHANGES(reset_seed, REASON_RESET)}},
    [OP_SEED_RECOVER] = {.task = {CHANGES(recover_counters, REASON_RECOVER), .check = check_recovery,
                                  .finish = finish_recovery}},
    [OP_SEED_IMPORT] = {.task = {CHANGES(take_over, REASON_TAKE_OVER)}},
    [OP_STORE_IMPORT] = {.task = {CHANGES(import_page, REASON_IMPORT)}},
    [OP_STORE_EXPORT] = {.task = {READS(export_page, POOL_READ)}},
    [OP_TABLE_WIDEN] = {.task = {CHANGES(widen_table, REASON_DEFINE)}},
    [OP_STORE_UPGRADE] = {.answer = upgrade_answer, .storeless = true},

    [OP_SEEDS] = {.task = {READS(list_seeds, POOL_READ), .check = check_seeds,
                           .finish = listings_explain_seeds}},
    [OP_DAEMONS] = {.task = {READS(list_daemons, POOL_READ)}},
    [OP_LOG] = {.task = {READS(list_log, POOL_READ)}},
    [OP_DOCTOR] = {.task = {READS(run_doctor, POOL_READ)}, .storeless = true},
    [OP_RULES] = {.answer = listings_definitions},
    [OP_SERIALS] = {.answer = listings_definitions},
    [OP_LAYOUTS] = {.answer = listings_definitions},
    [OP_SEGMENTS] = {.answer = listings_segments, .storeless = true},
    [OP_EVENTS] = {.answer = listings_events, .storeless = true},
    [OP_PING] = {.answer = status_ping, .storeless = true},
    [OP_STATUS] = {.answer = status_summary, .storeless = true},
    [OP_STATS] = {.answer = status_stats, .storeless = true},
};
// clang-format on

/* Leaf's Spring routing drops what follows a ';', and then a last '/' or else an extension. */
static bool read_dialect(const engine *engine, request *request, fault *why) {
    bool leaf = request->dialect == DIALECT_LEAF;
    if (request->args.op != OP_SERIAL || request->existing_only ||
        !(leaf ? engine->catalog.took_leaf : engine->catalog.took_tinyid))
        return true;

    const char *name = request->args.type.given, *slash = strchr(name, '/');
    size_t length = strcspn(name, ";/");
    const char *dot = slash ? NULL : memrchr(name, '.', length);
    request->existing_only = true;
    if (leaf && slash && slash[1] && slash[1] != ';')
        return fail(why, PKSEED_NOT_FOUND, "no such path");
    return !leaf ||
           arguments_set(&request->args, "type", name, dot ? (size_t)(dot - name) : length, why);
}

static bool admit_type(engine *engine, request *request, fault *why) {
    operation_id op = request->args.op;
    name type = request->names.type;
    bool issues = operations[op].traits & TRAIT_ISSUES;
    if (!request->args.type.given || (!issues && op != OP_CODE_MOVE))
        return true;

    if (issues && op != OP_SERIAL_START)
        request->totals = issuer_totals(&engine->issuer, handlers[op].kind, type);
    if (!catalog_is_retired(&engine->catalog, type))
        return true;

    definitions_refuse_retired(type, why);
    return false;
}

static bool hand_over(engine *engine, request *TAKEN_ON_SUCCESS request, fault *why) {
    const handler *handler = &handlers[request->args.op];
    if (handler->answer)
        return handler->answer(engine, request, why);

    bool needs_task = handler->needs_task && handler->needs_task(&engine->issuer, request);
    if (handler->issue && !needs_task)
        return handler->issue(&engine->issuer, request, why);

    return task_start(&engine->tasks, request, &handler->task, why);
}

static bool serve(engine *engine, request *TAKEN_ON_SUCCESS request, fault *why) {
    operation_id op = request->args.op;
    if (!request_is_heard(request, why))
        return false;
    if (!engine->member.opened && !handlers[op].storeless)
        return request_park(request, &engine->early, why);
    if (engine->catalog.state.importing && operations[op].traits & TRAIT_ISSUES)
        return fail(why, PKSEED_UNAVAILABLE, IMPORT_UNFINISHED);

    if (request->dialect && !read_dialect(engine, request, why))
        return false;

    admission admitted = admission_run(engine, request, handlers[op].kind, why);
    if (admitted == ADMISSION_WAITS)
        return name_lookups_wait(&engine->lookups, request, why);
    if (admitted == ADMISSION_REFUSED || !admit_type(engine, request, why))
        return false;

    return hand_over(engine, request, why);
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
