#include "console/commands/audit_reader.h"

#include <string.h>
#include <sys/param.h>

#include "common/model/counter_name.h"
#include "console/base/ask.h"
#include "console/base/print.h"

typedef struct {
    const invocation *call;
    const json_t *request, *summary;
    number_visitor *visit;
    void *context;
    size_t done, total;
} audit_reader;

static bool is_within_dates(const json_t *summary, const json_t *row) {
    const char *day = get_text(row, "date", NULL);
    if (!day)
        return true;

    /* Dates sort as text. */
    const char *from = get_text(summary, "from", day);
    const char *to = get_text(summary, "to", day);

    return strcmp(day, from) >= 0 && strcmp(day, to) <= 0;
}

/* The number after which the reading begins. */
static int64_t start_of(const audit_reader *self, const json_t *counter) {
    int64_t before_first = MAX(get_number(counter, "first", 1) - 1, 0);
    int64_t asked = get_number(self->call->request, "after", 0);

    return MAX(before_first, asked);
}

static int visit_page(audit_reader *self, const json_t *entry, int64_t after, int64_t limit) {
    const char *counter = get_text(entry, "counter", "");
    const char *scope = get_text(entry, "scope", counter_scope_in(counter));

    json_auto_t *request = json_pack("{ss sO sO* ss sI sI}", "op", "serial.audit", "type",
                                     json_object_get(self->request, "type"), "scope",
                                     json_object_get(self->request, "scope"), "counter", counter,
                                     "after", (json_int_t)after, "limit", (json_int_t)limit);
    json_auto_t *page = NULL;
    int status = command_ask(self->call, request, &page);

    const json_t *rows = json_object_get(page, "rows");
    for (size_t i = 0; i < json_array_size(rows) && status == EXIT_DONE; i++) {
        json_t *row = json_array_get(rows, i);
        json_object_set_new(row, "scope", json_string(scope));
        json_object_set_new(row, "counter", json_string(counter));
        status = self->visit(self->context, row, is_within_dates(self->summary, row));
    }

    self->done += json_array_size(rows);
    print_progress("reading", self->done, self->total);

    return status;
}

/* Stops where the summary did, even if more has been issued since. */
static int visit_counter(audit_reader *self, const json_t *counter) {
    int64_t last = get_number(counter, "last", 0);

    for (int64_t after = start_of(self, counter); after < last; after += PAGE_MAX) {
        int status = visit_page(self, counter, after, MIN(last - after, PAGE_MAX));
        if (status != EXIT_DONE)
            return status;
    }

    return EXIT_DONE;
}

/* The summary of a single counter is that counter's entry itself. */
json_t *audit_counters(const json_t *summary) {
    if (json_object_get(summary, "counter"))
        return json_pack("[O]", summary);

    return json_incref(json_object_get(summary, "counters"));
}

static size_t count_numbers(const audit_reader *self, const json_t *counters) {
    size_t total = 0;

    for (size_t i = 0; i < json_array_size(counters); i++) {
        const json_t *counter = json_array_get(counters, i);
        int64_t count = get_number(counter, "last", 0) - start_of(self, counter);
        total += (size_t)MAX(count, 0);
    }

    return total;
}

int audit_visit(const invocation *call, const json_t *request, const json_t *summary,
                number_visitor *visit, void *context) {
    audit_reader self = {call, request, summary, visit, .context = context};
    json_auto_t *counters = audit_counters(summary);

    /* With no total there is no progress bar, which would get among printed rows. */
    if (!text_equal(get_text(call->options, "csv", NULL), "-"))
        self.total = count_numbers(&self, counters);

    for (size_t i = 0; i < json_array_size(counters); i++) {
        int status = visit_counter(&self, json_array_get(counters, i));
        if (status != EXIT_DONE)
            return status;
    }

    return EXIT_DONE;
}
