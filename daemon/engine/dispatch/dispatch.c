/* Hands a request to its operation. */
#include <string.h>

#include "daemon/admin/admin.h"
#include "daemon/engine/dispatch/admission.h"
#include "daemon/engine/dispatch/upgrade.h"
#include "daemon/engine/reports/listings.h"
#include "daemon/engine/reports/status.h"
#include "daemon/generators/code/code.h"
#include "daemon/generators/serial/serial.h"
#include "daemon/generators/snowflake/snowflake.h"

static void finish_recovery(void *context, json_t *reply) {
    engine *engine = context;
    if (json_object_get(reply, "lifted"))
        return;

    if (get_flag(reply, "dry_run")) {
        engine->member.rewound = get_number(reply, "counters", 0);
        return;
    }

    engine->member.rewound = 0;
    engine->member.met_rewind = false;
    engine->member.silent[0] = '\0';
    engine->member.state = engine->catalog.state;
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
#define CLIENT_WRITE(run, why) run, .pool = POOL_CLIENT_WRITE, .reason = (why)
#define BULK_WRITE(run, why) run, .pool = POOL_BULK, .reason = (why)
#define ADMIN_WRITE(run, why) run, .pool = POOL_ADMIN_WRITE, .reason = (why)
#define OF_CODES .kind = KIND_RULE

// clang-format off
static const handler handlers[OP_COUNT] = {
    [OP_ID] = {.issue = snowflake_issue},
    [OP_DECODE] = {.issue = snowflake_decode},
    [OP_NODE_RAISE] = {.task = {ADMIN_WRITE(raise_node, REASON_RAISE)}},

    [OP_SERIAL] = {.issue = serial_issue},
    [OP_SERIAL_LEASE] = {.issue = serial_issue},
    [OP_SERIAL_LAST] = {.issue = serial_last},
    [OP_SERIAL_START] = {.issue = serial_refuse_start, .needs_task = serial_start_needs_store,
                         .task = {CLIENT_WRITE(start_serial, REASON_TAKE), .check = check_start}},
    [OP_SERIAL_PEEK] = {.task = {READS(peek_serial, POOL_CLIENT_WRITE), .check = check_peek}},
    [OP_SERIAL_LOOKUP] = {.task = {READS(look_up_serial, POOL_CLIENT_WRITE)}},
    [OP_SERIAL_AUDIT] = {.task = {READS(audit_series, POOL_READ)}},
    [OP_SERIAL_VOID] = {.task = {CLIENT_WRITE(void_numbers, REASON_AMEND)}},
    [OP_SERIAL_UNVOID] = {.task = {CLIENT_WRITE(unvoid_numbers, REASON_AMEND)}},
    [OP_SERIAL_RESTORE] = {.task = {ADMIN_WRITE(restore_number, REASON_RESTORE_NUMBER)}},
    [OP_SERIAL_CONTINUE] = {.task = {ADMIN_WRITE(continue_serial, REASON_CONTINUE), .check = check_continue}},
    [OP_SERIAL_IMPORT] = {.task = {ADMIN_WRITE(import_serials, REASON_CONTINUE), .check = check_continue}},
    [OP_SERIAL_CLOSE] = {.task = {ADMIN_WRITE(close_serial, REASON_DEFINE)}},
    [OP_SERIAL_PRUNE] = {.task = {ADMIN_WRITE(prune_serial, REASON_PRUNE)}},

    [OP_CODE] = {OF_CODES, .issue = code_issue, .needs_task = code_needs_task,
                 .task = {CLIENT_WRITE(issue_codes, REASON_TAKE)}},
    [OP_CODE_CLAIM] = {OF_CODES, .task = {CLIENT_WRITE(claim_code, REASON_TAKE)}},
    [OP_CODE_MOVE] = {OF_CODES, .task = {BULK_WRITE(move_code, REASON_TAKE)}},
    [OP_CODE_EXPLAIN] = {OF_CODES, .task = {READS(explain_code, POOL_CLIENT_WRITE)}},
    [OP_CODE_CHILDREN] = {OF_CODES, .task = {READS(list_children, POOL_READ)}},
    [OP_CODE_FIND] = {OF_CODES, .task = {READS(find_codes, POOL_READ)}},
    [OP_CODE_EXPORT] = {OF_CODES, .task = {READS(export_codes, POOL_READ)}},
    [OP_CODE_LABEL] = {OF_CODES, .task = {CLIENT_WRITE(label_code, REASON_AMEND)}},
    [OP_CODE_RETIRE] = {OF_CODES, .task = {BULK_WRITE(retire_code, REASON_AMEND)}},
    [OP_CODE_RESTORE] = {OF_CODES, .task = {BULK_WRITE(restore_code, REASON_AMEND)}},
    [OP_CODE_IMPORT] = {OF_CODES, .task = {ADMIN_WRITE(import_codes, REASON_COPY_CODES)}},
    [OP_CODE_WIDEN] = {OF_CODES, .task = {ADMIN_WRITE(widen_codes, REASON_COPY_CODES)}},

    [OP_SERIAL_DEFINE] = {.task = {ADMIN_WRITE(define_serial, REASON_DEFINE), .check = check_serial_definition}},
    [OP_RULE_DEFINE] = {OF_CODES, .task = {ADMIN_WRITE(define_rule, REASON_DEFINE)}},
    [OP_LAYOUT_DEFINE] = {.task = {ADMIN_WRITE(define_layout, REASON_DEFINE)}},
    [OP_DEFINITIONS_APPLY] = {.task = {ADMIN_WRITE(apply_definitions, REASON_DEFINE), .check = check_apply}},
    [OP_TYPE_RETIRE] = {.task = {ADMIN_WRITE(retire_type, REASON_DEFINE)}},
    [OP_TYPE_RESTORE] = {.task = {ADMIN_WRITE(restore_type, REASON_DEFINE)}},

    [OP_SCOPE_ADD] = {.task = {ADMIN_WRITE(add_scope, REASON_SCOPE)}},
    [OP_SCOPE_RETIRE] = {.task = {ADMIN_WRITE(retire_scope, REASON_SCOPE)}},
    [OP_SCOPE_RESTORE] = {.task = {ADMIN_WRITE(restore_scope, REASON_SCOPE)}},
    [OP_SCOPE_ERASE] = {.task = {ADMIN_WRITE(erase_scope, REASON_SCOPE)}},
    [OP_SCOPE_SHOW] = {.task = {READS(show_scope, POOL_READ)}},
    [OP_SCOPES] = {.task = {READS(list_scopes, POOL_READ)}},
    [OP_SCOPE_SERIALS] = {.task = {READS(list_scope_serials, POOL_READ)}},
    [OP_RANGE_ADD] = {.task = {ADMIN_WRITE(add_range, REASON_DEFINE)}},
    [OP_RANGES] = {.task = {READS(list_ranges, POOL_READ)}},
    [OP_SERIAL_SKIP] = {.task = {ADMIN_WRITE(skip_numbers, REASON_SKIP)}},

    [OP_SEED_RAISE] = {.task = {ADMIN_WRITE(raise_seed, REASON_RAISE)}},
    [OP_SEED_RESET] = {.task = {ADMIN_WRITE(reset_seed, REASON_RESET)}},
    [OP_SEED_RECOVER] = {.task = {ADMIN_WRITE(recover_counters, REASON_RECOVER), .check = check_recovery,
                                  .finish = finish_recovery}},
    [OP_SEED_IMPORT] = {.task = {ADMIN_WRITE(take_over, REASON_TAKE_OVER)}},
    [OP_STORE_IMPORT] = {.task = {ADMIN_WRITE(import_page, REASON_IMPORT)}},
    [OP_STORE_EXPORT] = {.task = {READS(export_page, POOL_READ)}},
    [OP_TABLE_WIDEN] = {.task = {ADMIN_WRITE(widen_table, REASON_DEFINE)}},
    [OP_STORE_UPGRADE] = {.answer = upgrade_answer, .storeless = true},

    [OP_SEEDS] = {.task = {READS(list_seeds, POOL_READ), .check = check_seeds,
                           .finish = listings_explain_seeds}},
    [OP_DAEMONS] = {.task = {READS(list_daemons, POOL_READ)}},
    [OP_CLOSINGS] = {.task = {READS(list_closings, POOL_READ)}},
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
static bool read_leaf_path(request *request, fault *why) {
    const char *name = request->args.type.given;
    const char *slash = strchr(name, '/');
    if (slash && slash[1] && slash[1] != ';')
        return fail(why, PKSEED_NOT_FOUND, "no such path");

    size_t length = strcspn(name, ";/");
    const char *dot = memrchr(name, '.', length);
    if (dot && !slash)
        length = (size_t)(dot - name);

    return arguments_set(&request->args, "type", name, length, why);
}

static bool is_taken_over(const catalog *catalog, dialect service) {
    if (service == DIALECT_LEAF)
        return catalog->took_leaf;

    return catalog->took_tinyid;
}

/* `existing_only` also keeps a request that is run again from having its name cut twice. */
static bool read_dialect(const engine *engine, request *request, fault *why) {
    if (request->args.op != OP_SERIAL || request->existing_only)
        return true;
    if (!is_taken_over(&engine->catalog, request->dialect))
        return true;

    request->existing_only = true;
    if (request->dialect != DIALECT_LEAF)
        return true;

    return read_leaf_path(request, why);
}

static bool admit_type(engine *engine, request *request, fault *why) {
    operation_id op = request->args.op;
    name type = request->names.type;
    bool issues = operations[op].traits & TRAIT_ISSUES;
    if (!request->args.type.given || (!issues && op != OP_CODE_MOVE))
        return true;

    if (issues && op != OP_SERIAL_START)
        request->totals = issuer_totals(&engine->issuer, handlers[op].kind, type);
    if (catalog_is_retired(&engine->catalog, type)) {
        definitions_refuse_retired(type, why);
        return false;
    }

    name scope = request->names.scope;
    if (!scope.text || !engine->catalog.stopped)
        return true;

    return definitions_check_scope(scope.text, json_object_get(engine->catalog.stopped, scope.key),
                                   why);
}

/* Whether the request's series has yet to be looked up. */
static bool lacks_series(const engine *engine, const request *request, char key[NAME_SIZE]) {
    operation_id op = request->args.op;
    if (op != OP_SERIAL && op != OP_SERIAL_LEASE && op != OP_SERIAL_PEEK)
        return false;

    const definition *known = catalog_find(&engine->catalog, KIND_SERIAL, request->names.type);
    if (!known || known->unreadable || !catalog_needs_lookups(known))
        return false;

    catalog_series_key(known, request->names.scope.key, key);
    return !series_cache_find(&engine->series, key);
}

static bool hand_over(engine *engine, request *TAKEN_ON_SUCCESS request, fault *why) {
    const handler *handler = &handlers[request->args.op];
    if (handler->answer)
        return handler->answer(engine, request, why);

    /* Unlike the rest of an export, this may write: it marks a scope as moved. */
    static const task_kind scope_export = {ADMIN_WRITE(begin_scope_export, REASON_SCOPE)};
    const arguments *args = &request->args;
    if (args->op == OP_STORE_EXPORT && args->scope.given && !args->transfer.table)
        return task_start(&engine->tasks, request, &scope_export, why);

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
    if (admitted == ADMISSION_REFUSED)
        return false;
    if (!admit_type(engine, request, why))
        return false;

    char series[NAME_SIZE];
    if (lacks_series(engine, request, series))
        return series_lookups_wait(&engine->series_lookups, series, request, why);

    return hand_over(engine, request, why);
}

/* A parked request is simply run again when things change. */
static void run_request(request *TAKEN request) {
    fault why;
    bool taken = serve(request->owner, request, &why);
    if (!taken)
        request_fail(request, &why);
}

void engine_begin(engine *engine, request *request, const channel *channel) {
    request_init(request, channel, &engine->room);
    request->owner = engine;
    request->resume = run_request;
}

static const char *how_to_get_right(const request *request, const operation *op) {
    if (request->door == DOOR_ZEROMQ)
        return "";
    if (op->rights == RIGHT_ADMIN)
        return ": only ZeroMQ administers";

    return ": a token in tokens_file can have it";
}

void engine_submit(engine *engine, request *request) {
    const operation *op = &operations[request->args.op];
    bool has_right = request->rights & op->rights;
    if (has_right && engine->phase < DRAINING) {
        run_request(request);
        return;
    }

    fault why = {PKSEED_UNAVAILABLE, "the daemon is stopping"};
    if (!has_right)
        fault_set(&why, PKSEED_FORBIDDEN, "%s needs the right '%s', which this connection lacks%s",
                  op->name, rights_needed(op), how_to_get_right(request, op));
    request_fail(request, &why);
}
