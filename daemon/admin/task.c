#include "daemon/admin/task.h"

#include "daemon/store/changes.h"
#include "daemon/store/reserve/return_unused.h"

#include <pwd.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>

enum { OPERATOR_TASKS_MAX = 64, APPLICATION_TASKS_MAX = 1000 };

static bool is_for_applications(const task_kind *kind) {
    return kind->pool == POOL_CLIENT_WRITE || kind->pool == POOL_BULK;
}

static void return_unused_first(task *task) {
    unused_range *ranges = (void *)task->unused_ranges.data;
    size_t count = task->unused_ranges.length / sizeof *ranges;

    for (size_t done = 0; done < count; done += ROWS_AT_ONCE) {
        return_unused page = {.known = task->known,
                              .unused_ranges = ranges + done,
                              .count = MIN(count - done, ROWS_AT_ONCE)};
        return_unused_run(&page.job, task->store);
        store_end_page(task->store);
    }
}

static void task_free(task *TAKEN task) {
    unused_range *ranges = (void *)task->unused_ranges.data;
    for (size_t i = 0; i < task->unused_ranges.length / sizeof *ranges; i++)
        free(ranges[i].row);

    change_list_free(&task->change_list);
    buffer_free(&task->unused_ranges);
    gate_free(&task->gate);
    json_decref(task->notes);
    json_decref(task->warnings);
    json_decref(task->kept);
    g_ptr_array_unref(task->owned);
    json_decref(task->reply);
    free(task->own_args);
    free(task);
}

/* So that whoever made a change finds it in force when the reply comes, and guard.db has every
 * definition that the reply rests on. */
static void follow_changes(task *task) {
    const gate *gate = &task->gate;
    bool has_written = gate->reason != REASON_NONE && gate->state.now_ms > 0;
    bool is_news = gate->state.revision != task->known.revision;
    if (task->job.pool != POOL_ADMIN_WRITE && !(has_written && is_news))
        return;

    change_list_read(task->store, &task->known, &task->change_list);
    if (has_written && meta_is_sound(&gate->state) && !meta_is_sound(&task->change_list.state))
        db_fail(&task->store->db, DB_FAILED, "it has changed server, or gone back, meanwhile");
}

/* It has committed nothing. Its reply rests on another daemon's change, which that one alone may
 * know of so far. */
static bool has_found_it_done(const task *task) {
    bool is_change = task->job.pool == POOL_ADMIN_WRITE && !task->args->dry_run;
    return is_change && store_ok(task->store) && task->store->db.in_transaction;
}

static void task_run(job *job, store *store) {
    task *task = (void *)job;
    task->store = store;
    task->gate.store = store;
    task->gate.is_open = false;
    task->gate.reason = task->kind->reason;

    /* A job may run more than once. */
    json_decref(task->reply);
    task->reply = NULL;
    json_array_clear(task->warnings);

    return_unused_first(task);
    if (store_ok(store) || job->diagnoses)
        task->reply = task->kind->run(task);
    if (json_array_size(task->warnings) > 0)
        json_object_set(task->reply, "warnings", task->warnings);

    if (task->reply && has_found_it_done(task))
        store_end_page(store);
    if (task->reply && !store->db.in_transaction)
        follow_changes(task);
}

static void explain_store_failure(task *task) {
    const job *job = &task->job;
    if (job->status == DB_UNFIT) {
        store_explain_unfit(job->error, &task->why);
        return;
    }

    bool writes = job->pool == POOL_ADMIN_WRITE || is_for_applications(task->kind);
    const char *advice = "";
    if (job->status == DB_FAILED && writes && !task->args->dry_run)
        advice = ". The outcome is unknown: look before you try again";

    fault_set(&task->why, PKSEED_UNAVAILABLE, "the store failed: %s%s", job->error, advice);
}

static void answer(task *task, request *TAKEN request) {
    const job *job = &task->job;
    if (job->status != DB_OK)
        explain_store_failure(task);

    if (job->status != DB_OK || !task->reply) {
        request_fail(request, &task->why);
        return;
    }

    if (task->kind->finish)
        task->kind->finish(task->host->context, task->reply);
    request_reply(request, json_incref(task->reply));
}

static void task_done(job *job) {
    task *task = (void *)job;
    task->host->running[is_for_applications(task->kind)]--;
    task->host->learn(task->host->context, &task->change_list);

    request *request = NULL;
    if (task->request)
        request = request_unhold(task->request);
    if (request)
        answer(task, request);

    bool has_own_result = !task->request && task->reply && job->status == DB_OK;
    if (has_own_result && task->kind->finish)
        task->kind->finish(task->host->context, task->reply);
    task_free(task);
}

static task *task_new(task_host *host, const task_kind *kind, const arguments *args) {
    task *made = allocate(sizeof *made);
    *made = (task){.job = {.pool = kind->pool,
                           .run = task_run,
                           .done = task_done,
                           .diagnoses = args->op == OP_DOCTOR},
                   .kind = kind,
                   .host = host,
                   .args = args,
                   .who = "pkseedd",
                   .user = NO_USER,
                   .now_ms = host->issuer->runtime->wall_ms,
                   .known = host->issuer->catalog->state,
                   .key_days = host->issuer->options.key_days,
                   .sole_writer = host->sole_writer,
                   .warnings = json_array(),
                   .kept = json_array(),
                   .owned = g_ptr_array_new_with_free_func(g_free)};

    made->gate = (gate){.reason = kind->reason,
                        .dry_run = args->dry_run,
                        .creation = host->creation,
                        .now_ms = made->now_ms,
                        .why = &made->why};
    text_copy(made->owner, sizeof made->owner, host->owner);

    return made;
}

static void set_client(task *task, request *request) {
    task->request = request;
    task->who = request->who;
    task->user = request->user;
    task->is_admin = request->rights & RIGHT_ADMIN;
    task->own_scope_only = request->grant && request->grant->scopes;

    /* The request's names may be freed before a worker runs the task. */
    if (task->own_scope_only && request->names.scope.key)
        text_copy(task->admitted_scope, sizeof task->admitted_scope, request->names.scope.key);
}

void task_start_own(task_host *host, const task_kind *kind, operation_id op) {
    arguments *args = allocate(sizeof *args);
    arguments_init(args);
    arguments_begin(args, op);

    task *made = task_new(host, kind, args);
    made->own_args = args;
    if (kind->check)
        kind->check(host->issuer, made);

    host->running[is_for_applications(kind)]++;
    runtime_submit(host->issuer->runtime, &made->job);
}

static bool admit(task *task) {
    if (task->kind->check && !task->kind->check(task->host->issuer, task))
        return false;

    return request_park(task->request, NULL, &task->why);
}

bool task_start(task_host *host, request *request, const task_kind *kind, fault *why) {
    int *running = &host->running[is_for_applications(kind)];
    int most = is_for_applications(kind) ? APPLICATION_TASKS_MAX : OPERATOR_TASKS_MAX;
    if (*running >= most)
        return fail(why, PKSEED_BUSY, "too many listings and changes are waiting for the store");

    task *made = task_new(host, kind, &request->args);
    set_client(made, request);
    if (!admit(made)) {
        *why = made->why;
        task_free(made);
        return false;
    }

    request->held = true;
    request->job = &made->job;
    ++*running;

    runtime_submit(host->issuer->runtime, &made->job);
    return true;
}

bool task_begin(task *task) {
    if (task->outer)
        return true;

    return gate_begin(&task->gate);
}

/* Looked up here, on a worker, because a name service can be slow. */
const char *task_who(task *task) {
    if (task->user == NO_USER)
        return task->who ? task->who : "unknown";

    char room[4096];
    struct passwd account;
    struct passwd *found = NULL;
    int error = getpwuid_r((uid_t)task->user, &account, room, sizeof room, &found);
    if (error == 0 && found)
        return store_keep(task->store, found->pw_name);

    SCOPED_BUFFER number = {0};
    buffer_printf(&number, "uid %jd", task->user);
    return store_keep(task->store, number.data);
}

void task_commit(task *task, const char *subject, json_t *before, json_t *after) {
    bool commits = !task->args->dry_run && !task->outer;
    if (subject && commits) {
        change_record record = {task->now_ms,   task->gate.state.revision,
                                task_who(task), operations[task->args->op].name,
                                subject,        before,
                                after};
        gate_commit(&task->gate, &record);
    } else if (commits) {
        gate_commit(&task->gate, NULL);
    }

    json_decref(before);
    json_decref(after);
}

bool task_check_confirmed(task *task, pkseed_status status, const char *word, const char *format,
                          ...) {
    if (text_equal(task->args->confirm, word))
        return true;

    char effect[MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(effect, sizeof effect, format, values);
    va_end(values);

    return fail(&task->why, status, "%.300s. " CONFIRM_ADVICE "%.200s", effect, word);
}

void task_warn(task *task, const char *format, ...) {
    char text[MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);

    json_array_append_new(task->warnings, text_json(text));
}

void *task_own(task *task, void *memory) {
    g_ptr_array_add(task->owned, memory);
    return memory;
}

json_t *task_keep(task *task, json_t *value) {
    if (value)
        json_array_append_new(task->kept, value);
    return value;
}
