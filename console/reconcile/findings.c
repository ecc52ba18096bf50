#include "console/reconcile/reconciliation.h"

static const char *null_if_empty(const char *text) {
    return *text ? text : NULL;
}

json_t *finding_add(reconciliation *self, const char *problem, const char *value, const char *scope,
                    const char *detail) {
    json_t *finding = json_pack("{ss ss* ss ss}", "problem", problem, "scope", null_if_empty(scope),
                                "value", value, "detail", detail);
    json_array_append_new(self->findings, finding);
    return finding;
}

json_t *finding_add_at(reconciliation *self, const char *problem, const listed_number *number,
                       const char *remark) {
    SCOPED_BUFFER place = {0};
    text_add_visible(&place, number->path);
    buffer_printf(&place, ":%zu", number->line);
    if (remark)
        buffer_printf(&place, ", %s", remark);

    return finding_add(self, problem, number->value, number->scope, place.data);
}

json_t *ask_about_number(const reconciliation *self, json_t *request, const char *value,
                         const char *scope, pkseed_status expected) {
    json_auto_t *whole =
        json_pack("{ss ss ss*}", "type", self->type, "value", value, "scope", null_if_empty(scope));
    json_object_update_new(whole, request);

    json_auto_t *reply = NULL;
    pkseed_status status = client_ask(self->call->client, whole, PKSEED_REPEATABLE, &reply);
    if (status == PKSEED_OK)
        return json_incref(reply);

    if (status != expected)
        complain("%s: %s: %s", value, pkseed_status_name(status), pkseed_message());
    return NULL;
}
