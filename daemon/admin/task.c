#include "daemon/admin/task.h"

#include "daemon/store/changes.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/recovery/hold.h"
#include "daemon/store/recovery/rewinds.h"
#include "daemon/store/reserve/hand_back.h"

#include <pwd.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>

static const int tasks_max[] = {64, 1000};

static bool is_for_applications(const task_kind *kind) {
    return kind->lane == LANE_EDIT || kind->lane == LANE_BULK;
}

static void hand_back_first(task *task) {
    size_t count = task->tails.length / sizeof(tail);
    for (size_t done = 0; done < count; done += ROWS_AT_ONCE) {
        hand_back giving = {.tails = (tail *)(void *)task->tails.data + done,
                            .count = MIN(count - done, ROWS_AT_ONCE)};
        hand_back_run(&giving.job, task->store);
        store_end_page(task->store);
    }
}

static void task_free(task *TAKEN task) {
    for (size_t at = 0; at < task->tails.length; at += sizeof(tail))
        free(((tail *)(void *)(task->tails.data + at))->row);

    feed_free(&task->feed);
    buffer_free(&task->tails);
    buffer_free(&task->raised);
    json_decref(task->notes);
    json_decref(task->warnings);
    json_decref(task->held);
    json_decref(task->reply);
    free(task);
}

static void task_run(job *job, store *store) {
    task *task = (void *)job;
    task->store = store;
    buffer_cut(&task->raised, 0);
    json_decref(task->reply);
    json_array_clear(task->warnings);

    hand_back_first(task);
    task->reply = store_ok(store) || job->diagnoses ? task->kind->run(task) : NULL;
    if (json_array_size(task->warnings) > 0)
        json_object_set(task->reply, "warnings", task->warnings);

    /* So that whoever made a change finds it in force when the reply comes. */
    if (task->reply && job->lane == LANE_CHANGE && !store->db.in_transaction)
        feed_read(store, task->known.revision, &task->feed);
}

static void answer(task *task, request *TAKEN request) {
    const job *job = &task->job;
    bool writes = job->lane == LANE_CHANGE || is_for_applications(task->kind);
    bool unknown = job->status == DB_FAILED && writes && !task->args->dry_run;
    if (job->status == DB_UNFIT)
        store_explain_unfit(job->error, &task->why);
    else if (job->status != DB_OK)
        fault_set(&task->why, PKSEED_UNAVAILABLE, "the store failed: %s%s", job->error,
                  unknown ? ". The outcome is unknown: look before you try again" : "");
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
    task->host->learn(task->host->context, &task->feed);

    request *request = request_unhold(task->request);
    if (request)
        answer(task, request);
    task_free(task);
}

bool task_start(task_host *host, request *request, const task_kind *kind, fault *why) {
    int *running = &host->running[is_for_applications(kind)];
    if (*running >= tasks_max[is_for_applications(kind)])
        return fail(why, PKSEED_BUSY, "too many listings and changes are waiting for the store");

    task *made = allocate(sizeof *made);
    *made = (task){.job = {.lane = kind->lane,
                           .run = task_run,
                           .done = task_done,
                           .diagnoses = request->args.op == OP_DOCTOR},
                   .kind = kind,
                   .host = host,
                   .request = request,
                   .args = &request->args,
                   .who = request->who,
                   .user = request->user,
                   .own_scope_only = request->grant && request->grant->scopes,
                   .now_ms = host->issuer->runtime->wall_ms,
                   .known = host->issuer->catalog->state,
                   .creation = host->creation,
                   .key_days = host->issuer->options.key_days,
                   .warnings = json_array(),
                   .held = json_array()};
    text_copy(made->owner, sizeof made->owner, host->owner);
    if ((kind->check && !kind->check(host->issuer, made)) ||
        !request_park(request, NULL, &made->why)) {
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

void task_begin(task *task) {
    if (!task->outer)
        (is_for_applications(task->kind) ? meta_begin_edit : meta_begin_change)(task->store,
                                                                                &task->state);
}

bool task_begin_issuing(task *task) {
    task_begin(task);
    task->issuing = true;
    return (!task->state.importing || fail(&task->why, PKSEED_UNAVAILABLE, IMPORT_UNFINISHED)) &&
           hold_allows(&task->state, &task->why);
}

/* Looked up here, on a worker, because a name service can be slow. */
const char *task_who(task *task) {
    if (task->user == NO_USER)
        return task->who ? task->who : "unknown";

    char room[4096];
    struct passwd account, *found = NULL;
    if (getpwuid_r((uid_t)task->user, &account, room, sizeof room, &found) == 0 && found)
        return store_keep(task->store, found->pw_name);

    SCOPED_BUFFER number = {0};
    buffer_printf(&number, "uid %jd", task->user);
    return store_keep(task->store, number.data);
}

void task_commit(task *task, const char *subject, json_t *before, json_t *after) {
    bool commits = !task->args->dry_run && !task->outer;
    if (subject && commits)
        changes_record(task->store,
                       &(change_record){task->now_ms, task->state.revision, task_who(task),
                                        operations[task->args->op].name, subject, before, after});
    json_decref(before);
    json_decref(after);

    if (commits && store_commit(task->store))
        rows_remember(task->store, (row_set **)(void *)task->raised.data,
                      task->raised.length / sizeof(row_set *));
}

void task_warn(task *task, const char *format, ...) {
    char text[MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    json_array_append_new(task->warnings, text_json(text));
}

json_t *task_hold(task *task, json_t *value) {
    if (value)
        json_array_append_new(task->held, value);
    return value;
}

json_t *task_definition(task *task, definition_kind kind, const char *name, char key[NAME_SIZE]) {
    store_key(task->store->facts.ignores_case || kind == KIND_LAYOUT, name, key);
    return definitions_read(task->store, kind, key);
}

row_set **task_new_sets(task *task, size_t count) {
    row_set *all = store_allocate(task->store, count * sizeof *all);
    row_set **sets = store_allocate(task->store, count * sizeof(row_set *));
    for (size_t i = 0; i < count; i++)
        sets[i] = &all[i];
    return sets;
}

/* Nothing may have been written yet, since a rewind that is found is committed. */
bool task_lock_counters(task *task, row_set **sets, size_t count) {
    rows_read(task->store, sets, count, ROWS_WAIT);
    closings_find_pruned(task->store, sets, count);

    for (size_t i = 0; i < count; i++)
        if (!sets[i]->pruned && !rewinds_check(task->store, sets[i], &task->why)) {
            store_commit(task->store);
            return false;
        }

    for (size_t i = 0; task->issuing && i < count; i++) {
        if (task->state.margin > 0 && sets[i]->found == 0 && sets[i]->spec.kind != KIND_LAYOUT)
            return fail(&task->why, PKSEED_CONFLICT,
                        "a restore may have lost the counter '%.200s'. Raise it, or run 'pkseed "
                        "recover --lift'",
                        sets[i]->spec.row);
        sets[i]->premise = (row_premise){true, sets[i]->found, sets[i]->value};
    }
    return true;
}

bool task_raise(task *task, row_set **sets, size_t count, bool covering) {
    if (count > 0)
        buffer_add(&task->raised, (const char *)sets, count * sizeof(row_set *));
    return rows_raise(task->store, sets, count, (raising){task->args->dry_run, covering},
                      &task->why);
}

void task_announce_raise(task *task, const char *id, int64_t value) {
    json_auto_t *body = json_pack("{sI}", "value", (json_int_t)value);
    definitions_write(task->store, task->state.revision, KIND_RAISED, id, body);
}

/* A row is its type's own, or one of the type before its '#'. */
static void owners_of(const task *task, const char *row, char keys[2][NAME_SIZE]) {
    counter_parts parts;
    counter_split(KIND_SERIAL, row, &parts);
    store_key(task->store->facts.ignores_case, row, keys[0]);
    store_key(task->store->facts.ignores_case, parts.name.type, keys[1]);
}

json_t *task_owning_serials(task *task, row_set **sets, size_t count) {
    json_t *serials = json_object();
    for (size_t done = 0; done < count;) {
        json_t *some = json_object();
        for (size_t end = MIN(done + ROWS_AT_ONCE, count); done < end; done++) {
            char keys[2][NAME_SIZE];
            owners_of(task, sets[done]->spec.row, keys);
            json_object_set_new_nocheck(some, keys[0], json_null());
            json_object_set_new_nocheck(some, keys[1], json_null());
        }

        definitions_read_many(task->store, KIND_SERIAL, some);
        json_object_update_new(serials, some);
    }
    return serials;
}

bool task_may_move(task *task, const json_t *serials, const char *row) {
    char keys[2][NAME_SIZE];
    owners_of(task, row, keys);

    for (int i = 0; i < 2; i++)
        if (text_equal(get_text(json_object_get(serials, keys[i]), "mode", ""),
                       mode_names[MODE_GAPLESS]))
            return fail(&task->why, PKSEED_CONFLICT,
                        "'%.200s' is gapless: moving its counter would break the series", row);
    return true;
}
