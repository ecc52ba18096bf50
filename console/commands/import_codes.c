/* pkseed import-codes: checks every file, tries the whole import, and only then makes it. */
#include <stdio.h>
#include <string.h>

#include "console/files/code_file.h"

enum { PAGE_BYTES = REQUEST_BYTES - 32 * 1024 };

typedef struct {
    int64_t raised, claimed, registered;
} totals;

/* Sends as many as fit a request, from `*done` on. */
static int send_codes(const invocation *call, const GArray *all, size_t *done, bool dry_run,
                      json_t **reply) {
    json_auto_t *request = json_copy(call->request), *codes = json_array(), *labels = json_array();
    bool labelled = false;
    for (size_t bytes = 0;
         all && *done < all->len && json_array_size(codes) < IMPORT_MAX && bytes < PAGE_BYTES;) {
        const listed_code *next = &g_array_index(all, listed_code, (*done)++);
        json_array_append_new(codes, json_string(next->printed));
        json_array_append_new(labels, text_json(next->label));
        labelled |= next->label != NULL;
        bytes += 2 * (strlen(next->printed) + (next->label ? strlen(next->label) : 0)) +
                 8; /* if all is escaped */
    }

    json_object_update_new(request, json_pack("{sO sO* sb}", "codes", codes, "labels",
                                              labelled ? labels : NULL, "dry_run", dry_run));
    return command_ask(call, request, reply);
}

static int send_all(const invocation *call, const GArray *codes, bool dry_run, totals *changed) {
    int status = EXIT_DONE;
    *changed = (totals){0};
    for (size_t done = 0; done < codes->len && status == EXIT_DONE;) {
        json_auto_t *reply = NULL;
        status = send_codes(call, codes, &done, dry_run, &reply);
        changed->raised += get_number(reply, "raised", 0);
        changed->claimed += get_number(reply, "claimed", 0);
        changed->registered += get_number(reply, "registered", 0);
        print_progress(dry_run ? "checking" : "importing", done, codes->len);
    }

    if (status != EXIT_DONE && !dry_run)
        complain("the import stopped part way; it is safe to run it again");
    return status;
}

static bool any(totals changed) {
    return changed.raised + changed.claimed + changed.registered > 0;
}

static void print_outcome(const invocation *call, const code_list *list, bool dry_run,
                          totals changed) {
    size_t count = list->codes->len;
    json_auto_t *reply =
        json_pack("{sb sI sb sb sI}", "ok", true, "codes", (json_int_t)count, "dry_run", dry_run,
                  "changes", any(changed), "skipped", (json_int_t)list->sheet.problem_count);
    if (wants_json(call))
        print_json(reply);
    else if (!any(changed))
        printf("%zu codes read; nothing to change.\n", count);
    else if (dry_run)
        printf("%zu codes read, all valid. This was a dry run; an import would raise counters or "
               "record codes.\n",
               count);
    else if (list->grades->registered)
        printf("%zu codes imported: %jd recorded or renamed.\n", count, changed.registered);
    else
        printf("%zu codes imported: %jd counters raised, %jd codes recorded as given by hand.\n",
               count, changed.raised, changed.claimed);
}

static int import(const invocation *call, const code_list *list) {
    bool dry_run = get_flag(call->request, "dry_run");
    totals changed;
    int status = send_all(call, list->codes, true, &changed);
    if (status == EXIT_DONE && !dry_run && any(changed))
        status = send_all(call, list->codes, false, &changed);

    if (status == EXIT_DONE)
        print_outcome(call, list, dry_run, changed);
    return status;
}

int run_import_codes(invocation *call) {
    json_auto_t *reply = NULL;
    int status = send_codes(call, NULL, &(size_t){0}, true, &reply); /* which settles the rule */
    if (status != EXIT_DONE)
        return status;

    rule grades;
    fault why;
    if (!rule_from_json(json_object_get(reply, "definition") ? json_object_get(reply, "definition")
                                                             : reply,
                        &grades, &why))
        return command_fail(call, &why);
    if (json_object_get(call->options, "label_column") && !grades.registered)
        return command_fail(
            call, &(fault){PKSEED_CONFLICT,
                           "--label-column needs a type that is defined with --register"});

    code_list list;
    if ((status = code_file_read(&list, &grades, call)) == EXIT_DONE)
        status = import(call, &list);
    code_list_free(&list);
    return status;
}
