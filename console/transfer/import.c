/* pkseed import: tries a whole export, stops the store from issuing, merges the file, and lets the
 * store issue again. The file of one scope stops only that scope. */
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

static bool has_other_than_ascii(const spelling_list *spellings) {
    for (size_t i = 0; i < spellings->all->len; i++) {
        const exported_spelling *spelling = spellings->all->pdata[i];
        if (!g_str_is_ascii(spelling->text))
            return true;
    }
    return false;
}

/* A spelling that only found another's row was not recorded before format 3, and never is by the
 * Java service. Folding covers most of those, but not all that a collation equates. */
static bool may_lose_spellings(const import_pass *trial) {
    const export_file *source = trial->source;
    if (text_equal(source->collation, trial->collation))
        return false;

    if (likeness_ignores_accents(source->collation))
        return true;
    if (likeness_of_collation(source->collation) < ALIKE_WHEN_FOLDED)
        return false;

    bool is_old = source->format < 3 || trial->census->was_upgraded;
    return is_old && has_other_than_ascii(&trial->census->spellings);
}

/* Only a store with the old collation can tell whether two such spellings were one name. */
static int check_accents(const import_pass *trial) {
    const export_file *source = trial->source;
    if (source->format >= 3 || text_equal(source->collation, trial->collation))
        return EXIT_DONE;

    const exported_spelling *pair[2];
    if (!likeness_ignores_accents(source->collation) ||
        !spellings_find_pair(&trial->census->spellings, ALIKE_WITHOUT_ACCENTS, pair))
        return EXIT_DONE;

    fault why;
    fault_set(&why, PKSEED_CONFLICT,
              "this export does not say whether '%.100s' and '%.100s' were one name. Start this "
              "pkseedd on the old store, or import into one whose pk_seed has %s, and export again",
              pair[0]->text, pair[1]->text, source->collation);
    return command_fail(source->call, &why);
}

static int merge(const import_pass *trial, json_int_t *changed) {
    export_file *source = trial->source;
    int64_t stamp = source->stamp;
    if (source->margin > 0)
        json_object_set_new(source->call->request, "margin", json_integer(source->margin));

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

/* Other scopes issue all the while, so every page is checked again as it is merged. */
static int merge_scope(const import_pass *trial, json_int_t *changed) {
    export_file *source = trial->source;
    if (source->margin > 0)
        json_object_set_new(source->call->request, "margin", json_integer(source->margin));

    json_auto_t *reply = NULL;
    int status = import_pass_run(&(import_pass){source, trial->census, .names_only = true});
    if (status == EXIT_DONE)
        status = pass_stage(source->call, "begin", source->stamp, &reply);
    if (status != EXIT_DONE)
        return status;

    import_pass pass = {source, trial->census, .stamp = source->stamp};
    status = import_pass_run(&pass);
    if (status == EXIT_DONE)
        status = pass_stage(source->call, "end", source->stamp, &reply);
    if (status != EXIT_DONE)
        complain("the import has not finished, and this scope issues nothing here until it has: "
                 "run it again");

    *changed = pass.changed;
    return status;
}

static void report(const export_file *source, json_int_t changed) {
    json_auto_t *reply = json_pack("{sb sI sI sb}", "ok", true, "read", source->rows, "changed",
                                   changed, "dry_run", get_flag(source->call->request, "dry_run"));
    if (*source->scope)
        json_object_update_new(reply, json_pack("{so sb}", "scope", text_json(source->scope),
                                                "move", source->move > 0));
    print_reply(source->call, reply);
}

/* `*arrived` is whether this very file has been imported already. */
static int ask_about_scope(const export_file *source, bool *arrived) {
    if (source->erased) {
        fault why;
        fault_set(&why, PKSEED_CONFLICT, "the scope '%.200s' had been erased when it was exported",
                  source->scope);
        return command_fail(source->call, &why);
    }

    json_object_update_new(
        source->call->request,
        json_pack("{so sI}", "scope", text_json(source->scope), "move", (json_int_t)source->move));

    json_auto_t *reply = NULL;
    int status = pass_stage(source->call, "ask", source->stamp, &reply);
    *arrived = get_flag(reply, "arrived");
    return status;
}

static int import(export_file *source, export_census *census) {
    bool dry_run = get_flag(source->call->request, "dry_run");
    import_pass trial = {source, census, .dry_run = true};
    int status = import_pass_run(&trial);
    if (status == EXIT_DONE)
        status = check_accents(&trial);
    if (status != EXIT_DONE)
        return status;

    if (may_lose_spellings(&trial))
        complain(
            "warning: the old store may have taken more spellings for one name than the export "
            "lists, such as those with other accents. Here they may be new names, and repeat "
            "numbers: have applications spell each name as 'pkseed seeds' does");

    json_int_t changed = trial.changed;
    if (!dry_run)
        status = *source->scope ? merge_scope(&trial, &changed) : merge(&trial, &changed);
    if (status == EXIT_DONE)
        report(source, changed);
    return status;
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

    bool arrived = false;
    if (status == EXIT_DONE && *source.scope)
        status = ask_about_scope(&source, &arrived);

    if (arrived)
        report(&source, 0);
    else if (status == EXIT_DONE)
        status = import(&source, &census);

    export_census_free(&census);
    export_file_close(&source);
    return status;
}
