/* The names that a task is about. */
#include "daemon/admin/task.h"

static const char *keep_text(task *task, const char *text) {
    return json_string_value(task_keep(task, json_string_nocheck(text)));
}

/* A long task frees what it has read as it goes, so the name is copied out of that. */
static name keep_name(task *task, name found) {
    return (name){keep_text(task, found.text), keep_text(task, found.key)};
}

bool task_name_scopes(task *task, const subject *subject, const char *const *spellings,
                      size_t count, name *scopes) {
    bool exact = get_flag(subject->stored, "exact_scopes");
    name_question *questions = store_allocate(task->store, count * sizeof *questions);
    size_t asked = 0;

    for (size_t i = 0; i < count; i++) {
        const char *spelling = spellings[i];
        if (!spelling || !*spelling)
            continue;

        char marked[NAME_SIZE];
        if (exact) {
            name_mark_exact(spelling, marked);
            spelling = marked;
        }

        questions[asked++] =
            (name_question){NAME_SCOPE, .spelling = store_keep(task->store, spelling)};
    }

    if (!gate_name(&task->gate, questions, asked))
        return false;

    const name_question *answer = questions;
    for (size_t i = 0; i < count; i++) {
        scopes[i] = (name){0};
        if (!spellings[i] || !*spellings[i])
            continue;

        scopes[i] = keep_name(task, answer->name);
        answer++;
    }

    return gate_check_scopes(&task->gate, scopes, count, get_flag(subject->stored, "known_scopes"));
}

static bool reaches_letter_case(const task *task, const char *spelling) {
    if (!task->own_scope_only)
        return true;

    const json_t *limits = task->request->grant->scopes;
    for (size_t i = 0; i < json_array_size(limits); i++) {
        if (text_equal(json_string_value(json_array_get(limits, i)), spelling))
            return true;
    }

    return false;
}

bool task_name_tenant(task *task, const char *spelling, tenant *out) {
    char marked[NAME_SIZE];
    name_mark_exact(spelling, marked);
    name_question questions[] = {{NAME_SCOPE, .spelling = spelling},
                                 {NAME_SCOPE, .spelling = marked}};

    out->count = reaches_letter_case(task, spelling) ? 2 : 1;
    if (!gate_name(&task->gate, questions, out->count))
        return false;

    for (size_t i = 0; i < out->count; i++)
        out->names[i] = keep_name(task, questions[i].name);
    return true;
}

const json_t *task_scopes_asked(task *task) {
    if (task->args->scope.given)
        return task_keep(task, json_pack("[s]", task->args->scope.given));
    if (task->own_scope_only)
        return task->request->grant->scopes;

    return NULL;
}

/* The grant was checked against this daemon's definitions, which may lag the store's. */
static bool check_admitted_scope(task *task, name scope) {
    const request *request = task->request;
    if (!request->grant || !request->grant->scopes || !scope.text)
        return true;
    if (text_equal(scope.key, task->admitted_scope))
        return true;

    return fail(&task->why, PKSEED_UNAVAILABLE, "the type has just been defined: try again");
}

bool task_load_subject(task *task, definition_kind kind, spelling type, subject *out) {
    name_question question = {NAME_TYPE, type.given, .is_serial = kind == KIND_SERIAL};
    if (!gate_name(&task->gate, &question, 1))
        return false;

    out->type = keep_name(task, question.name);
    out->stored = task_keep(task, definitions_read(task->store, kind, out->type.key));
    if (!gate_check_type(&task->gate, out->type))
        return false;

    if (!task_name_scopes(task, out, &task->args->scope.given, 1, &out->scope))
        return false;

    return check_admitted_scope(task, out->scope);
}

static const char *shown_answer(task *task, const name_question *question) {
    char *shown = db_keep(&task->store->db, question->spelling);
    if (question->state != NAME_REFUSED)
        shown = db_keep(&task->store->db, question->name.text);

    if (question->kind == NAME_SCOPE)
        shown[name_length_unmarked(shown)] = '\0';
    return shown;
}

const shown_names *task_show_keys(task *task, const char *const *keys, size_t count) {
    store *store = task->store;
    name_question *questions = store_allocate(store, 2 * count * sizeof *questions);
    size_t asked = 0;

    for (size_t i = 0; i < count; i++) {
        char type[NAME_SIZE];
        counter_scope_type(keys[i], type);
        questions[asked++] = (name_question){NAME_TYPE, .spelling = store_keep(store, type)};

        if (!text_equal(type, keys[i]))
            questions[asked++] = (name_question){NAME_SCOPE, .spelling = counter_scope_in(keys[i])};
    }
    names_look_up(store, questions, asked);

    shown_names *shown = store_allocate(store, count * sizeof *shown);
    const name_question *answer = questions;
    for (size_t i = 0; i < count; i++) {
        shown[i].type = shown_answer(task, answer++);
        if (answer < questions + asked && answer->kind == NAME_SCOPE)
            shown[i].scope = shown_answer(task, answer++);
    }

    return shown;
}
