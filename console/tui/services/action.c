#include "console/tui/services/action.h"

#include "console/tui/services/notice.h"
#include "console/tui/services/outcomes.h"
#include "console/tui/services/popup.h"
#include "console/tui/widgets/source.h"
#include "console/tui/widgets/words.h"

static struct {
    form *shown;
    source request;
    form *sender; /* whose request that is, if any; it may have been closed since */
    reply_handler *done;
    int64_t changes;
} action;

void action_send(json_t *request, reply_handler *done) {
    if (!source_send(&action.request, request)) {
        notice_show(STYLE_WARNING, "Not sent: the last request is still waiting for the daemon.");
        return;
    }

    action.done = done;
    action.sender = action.shown;
    if (action.sender)
        action.sender->waiting = true;

    notice_show(STYLE_FAINT, "Waiting for the daemon...");
}

int64_t action_count_changes(void) {
    return action.changes;
}

bool action_is_under_way(void) {
    return action.request.asking;
}

static void report_refusal(const source *request) {
    const fault *problem = &request->problem;
    if (problem->status == PKSEED_NO_REPLY) {
        notice_show(STYLE_BAD, "No reply, so the outcome is unknown. Look before you try again.");
        return;
    }

    SCOPED_BUFFER text = {0};
    words_add_message(&text, operation_find(get_text(request->asked, "op", "")), problem->message);
    notice_show(STYLE_BAD, "Refused: %s", buffer_text(&text));
    if (status_allows_retry(problem->status) || problem->status == PKSEED_UNREACHABLE)
        notice_blame_outage();
}

static void report_outcome(const source *request) {
    if (request->problem.status != PKSEED_OK) {
        report_refusal(request);
        return;
    }

    SCOPED_BUFFER text = {0};
    outcome_add(&text, request->asked, request->reply);
    notice_show(STYLE_GOOD, "%s", buffer_text(&text));
}

static void show_warnings(const source *request) {
    operation_id op = operation_find(get_text(request->asked, "op", ""));
    const json_t *warnings = json_object_get(request->reply, "warnings");
    SCOPED_BUFFER all = {0};
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        words_add_message(&all, op, json_string_value(json_array_get(warnings, i)));
        buffer_add_text(&all, "\n");
    }

    if (all.length > 0)
        popup_show_text("Done, with a warning", all.data);
}

static void answer_form(form *sender, pkseed_status status) {
    sender->waiting = false;
    fault_set(&sender->refusal, status, "%s", notice_text());

    /* After an unknown outcome the form closes too, so that one more Enter does not repeat it. */
    bool finished = status == PKSEED_OK || status == PKSEED_NO_REPLY;
    if (finished && action.shown == sender)
        action.shown = NULL;
}

void action_collect(void) {
    if (!source_collect(&action.request))
        return;

    pkseed_status status = action.request.problem.status;
    report_outcome(&action.request);

    if (action.sender)
        answer_form(action.sender, status);
    if (status == PKSEED_OK && action.done)
        action.done(action.request.asked, action.request.reply);
    if (status == PKSEED_OK && !get_flag(action.request.asked, "dry_run"))
        show_warnings(&action.request);

    const operation *op = &operations[operation_find(get_text(action.request.asked, "op", ""))];
    bool only_looks = op->traits & TRAIT_REPEATABLE && !(op->traits & TRAIT_ISSUES);
    if (!only_looks) {
        action.changes++;
        sources_hurry();
    }
}

void action_open_form(form *dialog) {
    dialog->confirming = false;
    dialog->was_submitted = false;
    dialog->refusal.status = PKSEED_OK;
    action.shown = dialog;
}

void action_open_filled(form *dialog, json_t *fields) {
    form_fill(dialog, fields);
    form_focus_on_gap(dialog);
    json_decref(fields);

    action_open_form(dialog);
}

bool action_form_is_open(void) {
    return action.shown != NULL;
}

static void submit_form(form *dialog) {
    SCOPED_BUFFER preview = {0};
    fault why;
    json_t *request = form_request(dialog, &preview, &why);
    if (!request)
        return;

    form_drop_unchanged(dialog, request);
    if (dialog->submit) {
        action.shown = NULL;
        dialog->submit(request);
        json_decref(request);
    } else {
        action_send(request, dialog->done);
    }
}

void action_form_key(int key) {
    if (action.shown->refusal.status)
        notice_clear();

    form_outcome outcome = form_key(action.shown, key);

    if (outcome == FORM_CANCELLED)
        action.shown = NULL;
    else if (outcome == FORM_SUBMITTED)
        submit_form(action.shown);
}

void action_draw_form(void) {
    form_draw(action.shown);

    if (action.shown->confirming)
        draw_key_bar(" Tab Choose   Enter Accept   Esc Cancel");
    else
        draw_key_bar(" Enter Send   Tab Next field   Ctrl-U Clear   Esc Cancel");
}
