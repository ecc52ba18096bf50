#include "console/tui/rules/ledger_pages.h"

#include "console/commands/audit_reader.h"

#include <glib.h>

void ledger_pages_start(ledger_pages *self, const json_t *request) {
    g_clear_pointer(&self->request, json_decref);
    g_clear_pointer(&self->summary, json_decref);
    g_clear_pointer(&self->counters, json_decref);
    g_clear_pointer(&self->rows, json_decref);

    self->request = json_deep_copy(request);
    self->is_reading = request != NULL;
    self->is_outdated = self->asking.asking;
    self->problem.status = PKSEED_OK;
}

static void begin_counter(ledger_pages *self) {
    self->after = MAX(get_number(json_array_get(self->counters, 0), "first", 1) - 1, 0);
}

static void take_summary(ledger_pages *self, json_t *summary) {
    json_auto_t *counters = audit_counters(summary);
    self->summary = json_incref(summary);
    self->counters = json_copy(counters);
    self->rows = json_array();
    begin_counter(self);
}

static void take_page(ledger_pages *self, const json_t *page) {
    const json_t *counter = json_array_get(self->counters, 0);
    const json_t *rows = json_object_get(page, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        self->after = audit_end_of(row);
        if (audit_is_within_dates(self->summary, row))
            json_array_append(self->rows, row);
    }

    if (json_array_size(rows) > 0 && self->after < get_number(counter, "last", 0))
        return;

    if (json_object_get(counter, "unused"))
        json_array_append(self->rows, json_object_get(counter, "unused"));
    json_array_remove(self->counters, 0);
    begin_counter(self);
}

static void take_reply(ledger_pages *self) {
    self->problem = self->asking.problem;
    if (self->problem.status != PKSEED_OK) {
        self->is_reading = false;
        return;
    }

    if (self->summary)
        take_page(self, self->asking.reply);
    else
        take_summary(self, self->asking.reply);

    self->is_reading =
        json_array_size(self->counters) > 0 && json_array_size(self->rows) < LEDGER_ROWS_MAX;
}

static json_t *next_request(const ledger_pages *self) {
    if (!self->summary) {
        json_t *request = json_copy(self->request);
        json_object_set_new(request, "by_counter", json_true());
        return request;
    }

    const json_t *counter = json_array_get(self->counters, 0);
    return json_pack("{ss sO sO* sO sI si}", "op", "serial.audit", "type",
                     json_object_get(self->request, "type"), "scope",
                     json_object_get(self->request, "scope"), "counter",
                     json_object_get(counter, "counter"), "after", (json_int_t)self->after, "limit",
                     PAGE_MAX);
}

void ledger_pages_advance(ledger_pages *self) {
    if (source_collect(&self->asking)) {
        if (!self->is_outdated)
            take_reply(self);
        self->is_outdated = false;
    }

    if (self->is_reading && !self->asking.asking)
        source_send(&self->asking, next_request(self));
}
