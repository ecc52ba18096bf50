#include "console/reconcile/scope_names.h"

#include "console/commands/audit_reader.h"

static const char *remember(scope_names *self, const char *spelling, const char *name) {
    char *kept = g_strdup(name);
    g_hash_table_insert(self->by_spelling, g_strdup(spelling), kept);

    return kept;
}

void scope_names_init(scope_names *self, const invocation *call, const char *type,
                      const json_t *summary) {
    *self = (scope_names){call, type, .status = EXIT_DONE};
    self->by_spelling = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    remember(self, "", "");

    json_auto_t *counters = audit_counters(summary);
    for (size_t i = 0; i < json_array_size(counters); i++) {
        const char *scope = get_text(json_array_get(counters, i), "scope", "");
        remember(self, scope, scope);
    }
}

void scope_names_free(scope_names *self) {
    g_clear_pointer(&self->by_spelling, g_hash_table_unref);
}

const char *scope_names_find(scope_names *self, const char *spelling) {
    const char *known = g_hash_table_lookup(self->by_spelling, spelling);
    if (known)
        return known;
    if (self->status != EXIT_DONE)
        return spelling;

    json_auto_t *request =
        json_pack("{ss so so ss sb}", "op", "serial.audit", "type", text_json(self->type), "scope",
                  text_json(spelling), "from", "1970-01-01", "by_counter", true);
    json_auto_t *reply = NULL;
    pkseed_status status = client_ask(self->call->client, request, PKSEED_REPEATABLE, &reply);

    /* These say that it is none of the scopes that this client audits. */
    bool is_unknown = status == PKSEED_NOT_FOUND || status == PKSEED_BAD_REQUEST;
    if (status != PKSEED_OK && status != PKSEED_FORBIDDEN && !is_unknown)
        self->status = command_fail(self->call, client_fault());

    const json_t *counter = json_array_get(json_object_get(reply, "counters"), 0);
    return remember(self, spelling, get_text(counter, "scope", spelling));
}
