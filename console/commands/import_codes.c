/* pkseed import-codes: checks every file, tries the whole import, and only then makes it. */
#include <stdio.h>
#include <string.h>

#include "console/commands/command.h"
#include "console/files/code_file.h"

enum { PAGE_BYTES = REQUEST_BYTES - 32 * 1024, PUNCTUATION_BYTES = 8 };

typedef struct {
    int64_t raised, claimed, registered;
} change_counts;

static bool has_changes(change_counts changed) {
    return changed.raised + changed.claimed + changed.registered > 0;
}

/* In a request, if every character has to be escaped. */
static size_t most_bytes(const listed_code *code) {
    size_t length = strlen(code->printed);
    if (code->label)
        length += strlen(code->label);

    return 2 * length + PUNCTUATION_BYTES;
}

/* Adds as many as fit the request, from `first` on, and returns how many. */
static size_t add_page(json_t *request, const GArray *all, size_t first) {
    json_auto_t *codes = json_array();
    json_auto_t *labels = json_array();
    bool labelled = false;
    size_t bytes = 0;

    size_t end = MIN(all->len, first + IMPORT_MAX);
    for (size_t i = first; i < end && bytes < PAGE_BYTES; i++) {
        const listed_code *code = &g_array_index(all, listed_code, i);
        json_array_append_new(codes, json_string(code->printed));
        json_array_append_new(labels, text_json(code->label));

        bytes += most_bytes(code);
        if (code->label)
            labelled = true;
    }

    json_object_set(request, "codes", codes);
    if (labelled)
        json_object_set(request, "labels", labels);

    return json_array_size(codes);
}

static int send_all(const invocation *call, const GArray *codes, bool dry_run,
                    change_counts *changed) {
    int status = EXIT_DONE;
    size_t done = 0;
    *changed = (change_counts){0};

    while (done < codes->len && status == EXIT_DONE) {
        json_auto_t *request = json_copy(call->request);
        done += add_page(request, codes, done);
        json_object_set_new(request, "dry_run", json_boolean(dry_run));

        json_auto_t *reply = NULL;
        status = command_ask(call, request, &reply);

        changed->raised += get_number(reply, "raised", 0);
        changed->claimed += get_number(reply, "claimed", 0);
        changed->registered += get_number(reply, "registered", 0);
        print_import_progress(dry_run, done, codes->len);
    }

    if (status != EXIT_DONE && !dry_run)
        complain("the import stopped part way; it is safe to run it again");

    return status;
}

static void print_outcome(const invocation *call, const code_list *list, bool dry_run,
                          change_counts changed) {
    size_t count = list->codes->len;

    if (wants_json(call)) {
        json_auto_t *reply = json_pack("{sb sI sb sb sI}", "ok", true, "codes", (json_int_t)count,
                                       "dry_run", dry_run, "changes", has_changes(changed),
                                       "skipped", (json_int_t)list->sheet.problem_count);
        print_json(reply);
        return;
    }

    counted_noun codes = text_counted((int64_t)count, "code");
    if (!has_changes(changed))
        printf("%s read; nothing to change.\n", codes.text);
    else if (dry_run)
        printf("%s read, all valid. This was a dry run; an import would raise counters or "
               "record codes.\n",
               codes.text);
    else if (list->grades->registered)
        printf("%s imported: %jd recorded or renamed.\n", codes.text, changed.registered);
    else
        printf("%s imported: %s raised, %s recorded as given by hand.\n", codes.text,
               text_counted(changed.raised, "counter").text,
               text_counted(changed.claimed, "code").text);
}

static int import(const invocation *call, const code_list *list) {
    change_counts changed;
    int status = send_all(call, list->codes, true, &changed);
    if (status != EXIT_DONE)
        return status;

    bool dry_run = get_flag(call->request, "dry_run");
    if (!dry_run && has_changes(changed)) {
        status = send_all(call, list->codes, false, &changed);
        if (status != EXIT_DONE)
            return status;
    }

    print_outcome(call, list, dry_run, changed);
    return EXIT_DONE;
}

/* A dry run with no codes has the daemon say which rule applies. */
static int fetch_rule(const invocation *call, rule *grades, bool *in_use) {
    json_auto_t *request = json_copy(call->request);
    json_object_set_new(request, "codes", json_array());
    json_object_set_new(request, "dry_run", json_true());

    json_auto_t *reply = NULL;
    int status = command_ask(call, request, &reply);
    if (status != EXIT_DONE)
        return status;

    fault why;
    if (!rule_from_json(json_object_get(reply, "definition"), grades, &why))
        return command_fail(call, &why);

    *in_use = get_flag(reply, "in_use");
    return EXIT_DONE;
}

int run_import_codes(invocation *call) {
    rule grades = {0};
    bool in_use = false;
    int status = fetch_rule(call, &grades, &in_use);
    if (status != EXIT_DONE)
        return status;

    if (json_object_get(call->options, "label_column") && !grades.registered)
        return command_refuse(call, PKSEED_CONFLICT,
                              "--label-column needs a type that is defined with --register");

    code_list list;
    status = code_file_read(&list, &grades, in_use, call);
    if (status == EXIT_DONE)
        status = import(call, &list);

    code_list_free(&list);
    return status;
}
