/* pkseed import: tries a whole export, stops the store from issuing, merges the file, and lets the
 * store issue again. */
#include "console/commands/command.h"

#include "console/transfer/import_pass.h"

static int pass_stage(const invocation *call, const char *stage, int64_t stamp, json_t **reply) {
    json_auto_t *request = json_copy(call->request);
    json_object_set_new(request, "stage", json_string(stage));
    if (stamp)
        json_object_set_new(request, "stamp", json_integer(stamp));

    json_decref(*reply);
    return command_ask(call, request, reply);
}

/* Before format 3, a store did not record a spelling that only found another's row. Folding covers
 * all of those but the accents. */
static void warn_of_accents(const import_pass *trial) {
    const export_file *source = trial->source;
    const spelling_list *spellings = &trial->census->spellings;
    bool may_lose_spellings = source->format < 3 && spellings->level == ALIKE_WITHOUT_ACCENTS;
    if (!may_lose_spellings || text_equal(source->collation, trial->collation))
        return;

    for (size_t i = 0; i < spellings->all->len; i++) {
        const exported_spelling *spelling = spellings->all->pdata[i];
        if (g_str_is_ascii(spelling->text))
            continue;

        complain("warning: the old store ignored accents, and this one may not. A name such as "
                 "'%.200s' with other accents may be a new name here. Have applications spell each "
                 "as 'pkseed seeds' does",
                 spelling->text);
        return;
    }
}

static int merge(const import_pass *trial, json_int_t *changed) {
    export_file *source = trial->source;
    int64_t stamp = source->stamp;
    json_auto_t *reply = NULL;
    int status = pass_stage(source->call, "begin", stamp, &reply);
    if (status != EXIT_DONE)
        return status;

    /* Types that are defined here too may have issued something since the trial. */
    if (trial->meets_definitions)
        status = import_pass_run(&(import_pass){source, trial->census, true, .stamp = stamp});
    if (status != EXIT_DONE && !get_flag(reply, "was_unfinished")) {
        pass_stage(source->call, "abandon", stamp, &reply);
        return status;
    }

    import_pass pass = {source, trial->census, .stamp = stamp};
    if (status == EXIT_DONE)
        status = import_pass_run(&pass);
    if (status == EXIT_DONE)
        status = pass_stage(source->call, "end", stamp, &reply);
    if (status != EXIT_DONE)
        complain(
            "the import has not finished, and nothing is issued until it has: run it again, or "
            "run 'pkseed import --abandon'");

    *changed = pass.changed;
    return status;
}

static int import(export_file *source, export_census *census) {
    bool dry_run = get_flag(source->call->request, "dry_run");
    import_pass trial = {source, census, .dry_run = true};
    int status = import_pass_run(&trial);
    if (status != EXIT_DONE)
        return status;

    warn_of_accents(&trial);
    json_int_t changed = trial.changed;
    if (!dry_run)
        status = merge(&trial, &changed);
    if (status != EXIT_DONE)
        return status;

    json_auto_t *reply = json_pack("{sb sI sI sb}", "ok", true, "read", source->rows, "changed",
                                   changed, "dry_run", dry_run);
    print_reply(source->call, reply);
    return EXIT_DONE;
}

static int abandon(const invocation *call) {
    json_auto_t *reply = NULL;
    int status = pass_stage(call, "abandon", 0, &reply);
    if (status == EXIT_DONE)
        print_reply(call, reply);
    return status;
}

int run_import(invocation *call) {
    bool abandons = get_flag(call->options, "abandon");
    if (abandons == (operand(call, 0) != NULL))
        return command_usage_error(call,
                                   &(fault){PKSEED_BAD_REQUEST, "give FILE, or else --abandon"});
    if (abandons)
        return abandon(call);

    export_file source;
    int status = export_file_open(&source, call);
    if (status != EXIT_DONE)
        return status;

    export_census census;
    status = export_census_take(&census, &source);
    if (status == EXIT_DONE)
        status = import(&source, &census);

    export_census_free(&census);
    export_file_close(&source);
    return status;
}
