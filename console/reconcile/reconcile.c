#include "console/reconcile/reconciliation.h"

static size_t count_findings_with(const reconciliation *self, const char *field) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(self->findings); i++) {
        if (json_object_get(json_array_get(self->findings, i), field))
            count++;
    }

    return count;
}

/* Restoring fills holes, and can leave new ones. */
static int find_what_is_still_missing(reconciliation *self, const json_t *request,
                                      const json_t *summary) {
    if (count_findings_with(self, "done") == 0)
        return find_missing_numbers(self, request, summary);

    json_auto_t *afresh = NULL;
    int status = command_ask(self->call, request, &afresh);
    if (status != EXIT_DONE)
        return status;

    return find_missing_numbers(self, request, afresh);
}

static int report(const reconciliation *self, int64_t to_confirm) {
    size_t problems = json_array_size(self->findings) - count_findings_with(self, "done");
    json_auto_t *reply = json_pack("{sb sO sI sI}", "ok", true, "rows", self->findings, "stored",
                                   (json_int_t)self->listed->len, "problems", (json_int_t)problems);
    if (to_confirm > 0 && wants_json(self->call))
        json_object_set_new(reply, "confirm", json_integer(to_confirm));
    print_reply(self->call, reply);

    size_t planned = count_findings_with(self, "would");
    if (to_confirm == 0 && planned > 0 && !wants_json(self->call))
        complain(
            "this is a preview, and nothing was changed. It would put right %zu, and leave %zu",
            planned, problems - planned);

    if (to_confirm > 0)
        complain("nothing was changed. Check the file, and that it has every scope and date that "
                 "was asked for. If all is right, add --confirm %jd",
                 to_confirm);

    return problems > 0 ? EXIT_REFUSED : EXIT_DONE;
}

static int reconcile(reconciliation *self, const json_t *request) {
    const invocation *call = self->call;

    json_auto_t *summary = NULL;
    int status = command_ask(call, request, &summary);
    if (status != EXIT_DONE)
        return status;

    if (get_flag(summary, "rewound"))
        return command_refuse(call, PKSEED_STORE_REWOUND,
                              "a counter is rewound: run 'pkseed recover' first");

    if (get_flag(summary, "erased"))
        return command_refuse(call, PKSEED_CONFLICT,
                              "this scope is erased, so it has no ledger to compare with");

    scope_names_init(&self->scopes, call, self->type, summary);
    series_lines_init(&self->lines, summary);
    status = list_read(self, summary);
    if (status != EXIT_DONE)
        return status;

    status = compare_with_ledger(self, request, summary);
    if (status != EXIT_DONE)
        return status;

    int64_t to_confirm;
    apply_remedies(self, &to_confirm);

    status = find_what_is_still_missing(self, request, summary);
    int verdict = report(self, to_confirm);
    return status == EXIT_DONE ? verdict : status;
}

static json_t *audit_request(const invocation *call) {
    json_t *request = json_pack("{ss so sb}", "op", "serial.audit", "type",
                                text_json(operand(call, 0)), "by_counter", true);

    const char *const limits[] = {"scope", "period", "from", "to"};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        json_t *given = json_object_get(call->options, limits[i]);
        if (given)
            json_object_set(request, limits[i], given);
    }

    if (!json_object_get(request, "period") && !json_object_get(request, "from"))
        json_object_set_new(request, "from", json_string("1970-01-01"));
    return request;
}

int run_reconcile(invocation *call) {
    const json_t *options = call->options;
    bool restores = get_flag(options, "restore");
    bool writes = restores || get_flag(options, "void_unused");

    if (writes && get_flag(options, "readonly"))
        return command_refuse_readonly(call);
    if (restores && !get_text(options, "key_column", NULL))
        return command_misused(call, "--restore needs --key-column");
    if (restores && !get_text(options, "date_column", NULL))
        complain("warning: without --date-column, a restored number counts in every month that it "
                 "could belong to");

    json_auto_t *request = audit_request(call);
    reconciliation self = {
        .call = call,
        .type = get_text(request, "type", ""),
        .listed = g_ptr_array_new_with_free_func(g_free),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .counters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .text = g_string_chunk_new(1 << 20),
        .findings = json_array(),
        .lost = g_ptr_array_new_with_free_func(g_free),
        .unused = json_array(),
    };
    int status = reconcile(&self, request);

    scope_names_free(&self.scopes);
    series_lines_free(&self.lines);
    g_ptr_array_unref(self.listed);
    g_hash_table_unref(self.by_name);
    g_hash_table_unref(self.counters);
    g_string_chunk_free(self.text);
    json_decref(self.findings);
    g_ptr_array_unref(self.lost);
    json_decref(self.unused);

    return status;
}
