/* pkseed import-codes: checks every file, tries the whole import, and only then makes it. */
#include "console/commands/code_file.h"
#include "console/commands/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

typedef struct {
    int64_t raised, claimed;
} totals;

static int send_codes(const invocation *call, const char **codes, size_t count, bool dry_run,
                      json_t **reply) {
    json_auto_t *request = json_copy(call->request);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_string(codes[i]));
    json_object_set_new(request, "codes", list);
    json_object_set_new(request, "dry_run", json_boolean(dry_run));
    return command_ask(call, request, reply);
}

static int send_all(const invocation *call, const char **codes, size_t count, bool dry_run,
                    totals *changed) {
    int status = EXIT_DONE;
    *changed = (totals){0};
    for (size_t done = 0; done < count && status == EXIT_DONE;) {
        json_auto_t *reply = NULL;
        size_t part = MIN(count - done, IMPORT_MAX);
        status = send_codes(call, codes + done, part, dry_run, &reply);
        changed->raised += get_number(reply, "raised", 0);
        changed->claimed += get_number(reply, "claimed", 0);
        print_progress(dry_run ? "checking" : "importing", done += part, count);
    }

    if (status != EXIT_DONE && !dry_run)
        complain("the import stopped part way; it is safe to run it again");
    return status;
}

/* Highest first, so that each counter is raised once. */
static int descending(const void *a, const void *b) {
    return strcmp(*(const char *const *)b, *(const char *const *)a);
}

static void print_outcome(const invocation *call, size_t count, bool dry_run, totals changed) {
    bool any = changed.raised + changed.claimed > 0;
    json_auto_t *reply = json_pack("{sb sI sb sb}", "ok", true, "codes", (json_int_t)count,
                                   "dry_run", dry_run, "changes", any);
    if (wants_json(call))
        print_json(reply);
    else if (!any)
        printf("%zu codes read; nothing to change.\n", count);
    else if (dry_run)
        printf("%zu codes read, all valid. This was a dry run; an import would raise counters.\n",
               count);
    else
        printf("%zu codes imported: %jd counters raised, %jd codes recorded as given by hand.\n",
               count, changed.raised, changed.claimed);
}

static int import(const invocation *call, const code_list *list) {
    const char **codes = allocate(list->count * sizeof *codes), *at = list->codes.data;
    bool dry_run = get_flag(call->request, "dry_run");
    totals changed;
    for (size_t i = 0; i < list->count; i++, at += strlen(at) + 1)
        codes[i] = at;

    qsort(codes, list->count, sizeof *codes, descending);
    int status = send_all(call, codes, list->count, true, &changed);
    if (status == EXIT_DONE && !dry_run && changed.raised + changed.claimed > 0)
        status = send_all(call, codes, list->count, false, &changed);
    if (status == EXIT_DONE)
        print_outcome(call, list->count, dry_run, changed);

    free(codes);
    return status;
}

int run_import_codes(invocation *call) {
    json_auto_t *reply = NULL;
    rule grades;
    fault why;
    int status = send_codes(call, NULL, 0, true, &reply); /* which settles the rule */
    if (status != EXIT_DONE)
        return status;
    if (!rule_parse(get_text(reply, "rule", ""), &grades, &why))
        return command_fail(call, &why);

    code_list list = {.grades = &grades};
    if ((status = code_file_read(&list, call)) == EXIT_DONE)
        status = import(call, &list);
    buffer_free(&list.codes);
    return status;
}
