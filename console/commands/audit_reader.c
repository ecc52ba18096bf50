#include "console/commands/audit_reader.h"

#include <string.h>
#include <sys/param.h>

#include "common/model/counter_name.h"
#include "console/base/ask.h"
#include "console/base/print.h"

/* Rows that were read ahead and never wanted are dropped, once so many counters have them. */
enum { AHEAD_MAX = 20000 };

typedef struct {
    const invocation *call;
    const json_t *request, *summary;
    number_visitor *visit;
    void *context;
    json_t *ahead; /* the rows of counters that are yet to come, by key */
    bool reads_ahead;
    size_t done, total;
} audit_reader;

bool audit_is_within_dates(const json_t *summary, const json_t *row) {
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

int64_t audit_end_of(const json_t *row) {
    return get_number(row, "last", get_number(row, "number", 0));
}

static int visit_row(audit_reader *self, const json_t *entry, json_t *row) {
    const char *counter = get_text(entry, "counter", "");
    const char *scope = get_text(entry, "scope", counter_scope_in(counter));
    json_object_set_new(row, "scope", json_string(scope));
    json_object_set_new(row, "counter", json_string(counter));

    return self->visit(self->context, row, audit_is_within_dates(self->summary, row));
}

/* Moves `*after` past them. It stops where the summary did, even if more has been issued since. */
static int visit_rows(audit_reader *self, const json_t *entry, const json_t *rows, int64_t *after) {
    int64_t last = get_number(entry, "last", 0);

    for (size_t i = 0; i < json_array_size(rows) && *after < last; i++) {
        json_t *row = json_array_get(rows, i);
        if (audit_end_of(row) <= *after)
            continue;

        int status = visit_row(self, entry, row);
        if (status != EXIT_DONE)
            return status;

        self->done += (size_t)(audit_end_of(row) - *after);
        *after = audit_end_of(row);
    }

    return EXIT_DONE;
}

static int visit_page(audit_reader *self, const json_t *entry, int64_t *after) {
    int64_t left = get_number(entry, "last", 0) - *after;
    json_auto_t *request = json_pack(
        "{ss sO sO* sO sI sI sb}", "op", "serial.audit", "type",
        json_object_get(self->request, "type"), "scope", json_object_get(self->request, "scope"),
        "counter", json_object_get(entry, "counter"), "after", (json_int_t)*after, "limit",
        (json_int_t)MIN(left, PAGE_MAX), "by_counter", self->reads_ahead && left <= PAGE_MAX);

    json_auto_t *page = NULL;
    int status = command_ask(self->call, request, &page);
    if (status != EXIT_DONE)
        return status;

    if (json_object_size(self->ahead) > AHEAD_MAX)
        json_object_clear(self->ahead);
    json_object_update(self->ahead, json_object_get(page, "following"));

    const json_t *rows = json_object_get(page, "rows");
    status = visit_rows(self, entry, rows, after);
    print_progress("reading", self->done, self->total);

    /* The counter ends sooner than it did, as it does if its scope has been erased since. */
    if (json_array_size(rows) == 0)
        *after = INT64_MAX;

    return status;
}

static int visit_read_ahead(audit_reader *self, const json_t *counter, int64_t *after) {
    const char *key = get_text(counter, "key", get_text(counter, "counter", ""));
    json_auto_t *rows = json_incref(json_object_get(self->ahead, key));
    json_object_del(self->ahead, key);

    int64_t first = get_number(json_array_get(rows, 0), "number", INT64_MAX);
    if (first - 1 > *after)
        return EXIT_DONE;

    return visit_rows(self, counter, rows, after);
}

static int visit_counter(audit_reader *self, const json_t *counter) {
    int64_t after = start_of(self, counter);
    int status = visit_read_ahead(self, counter, &after);
    while (status == EXIT_DONE && after < get_number(counter, "last", 0))
        status = visit_page(self, counter, &after);

    json_auto_t *unused = json_copy(json_object_get(counter, "unused"));
    if (status != EXIT_DONE || audit_end_of(unused) <= get_number(self->call->request, "after", 0))
        return status;

    return visit_row(self, counter, unused);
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
    json_auto_t *ahead = json_object();
    json_auto_t *counters = audit_counters(summary);
    audit_reader self = {call, request, summary, visit, context, .ahead = ahead};
    self.reads_ahead = json_array_size(counters) > 1;

    /* With no total there is no progress bar, which would get among printed rows. */
    if (!text_equal(get_text(call->options, "csv", NULL), "-"))
        self.total = count_numbers(&self, counters);

    for (size_t i = 0; i < json_array_size(counters); i++) {
        int status = visit_counter(&self, json_array_get(counters, i));
        if (status != EXIT_DONE)
            return status;
    }

    print_progress("reading", self.done, self.total);

    return EXIT_DONE;
}
